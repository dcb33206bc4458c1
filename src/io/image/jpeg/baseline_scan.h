// Prepares a JPEG for decoding on a device.
#pragma once

#include "base/integer_math.h"
#include "io/image/codec.h"
#include "io/image/jpeg/huffman.shared.h"

namespace pixmoor::jpeg {

inline kernels::BlockLayout block_layout(const Shape& shape, int luma_across, int luma_down) {
  return {shape.width,
          shape.height,
          luma_across,
          luma_down,
          luma_across * luma_down + shape.channels - 1,
          divide_up(shape.width, 8 * luma_across),
          divide_up(shape.height, 8 * luma_down)};
}

struct BaselineScan {
  Shape shape;  ///< As stored, not yet upright.
  Tags tags;
  kernels::BlockLayout blocks{};
  std::vector<kernels::ComponentTables> tables;
  std::vector<std::uint16_t> lookups;
  Bytes bits;  ///< Without byte stuffing and restart markers, in whole words, and with some to spare.
  std::vector<kernels::Subsequence> subsequences;
};

/// Takes the file's bytes if it is grey or YCbCr in one sequential Huffman scan, with a usual subsampling.
/// It leaves any other file as it is, also one whose headers or markers are at fault.
std::optional<BaselineScan> take_baseline_scan(Bytes& file);

}  // namespace pixmoor::jpeg
