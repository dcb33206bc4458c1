#pragma once

#include "runtime/memory/buffer.h"
#include "stitch/parallax/pair_surface.h"

namespace pixmoor {

inline constexpr int max_block_side = 48;

/// A square of samples from one view. Its points are in the photo's pixels.
struct BlockRequest {
  int view = 0;
  int side = 0;
  Point middle{};
  Point across{};  ///< From one sample to the next.
  Point down{};
  /// If it is set, the block's usual colour is taken out, and replaced by this level.
  std::optional<float> level{};
};

/// Enqueues the sampling. The blocks follow each other, row by row, in levels from 1 to 255 with the view's
/// tone, and 0 where the photo shows nothing. `channels` is 3, or 1 for green.
Buffer<std::uint8_t> sample_blocks(const ViewSources& sources, std::span<const WarpMap> maps,
                                   std::span<const BlockRequest> requests, int channels,
                                   Resolution resolution);

}  // namespace pixmoor
