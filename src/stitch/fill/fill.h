// Makes up what no photo saw. How is decided once, on a small copy of the panorama (inpainting.cpp). Each
// tile then copies its texture at full size from the pixels round it, so the size of the tiles changes no
// byte.
#pragma once

#include "runtime/memory/buffer.h"
#include "stitch/fill/fill.shared.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {

class Fill {
 public:
  /// The canvas of the small copy of that window.
  static Canvas small_canvas(const Canvas& canvas, const Rect& window, std::span<const WarpMap> maps);

  /// `small` is the panorama on that canvas, as RGBA. It waits. Throws NoAnswerError if it is empty.
  Fill(Stream& stream, const DeviceArray& small, const Canvas& canvas, const Rect& window, double white);

  /// How much of the window is made up, to within a cell along its edge.
  double share() const { return share_; }
  std::uint64_t bytes() const { return cells_.bytes().size; }
  /// The pixels that a tile's fill may copy from. Both are on the full-size canvas.
  Rect source_of(const Rect& tile) const;
  /// `source` is those pixels as packed RGBA. The target is RGB or RGBA.
  void apply(Stream& stream, const DeviceArray& source, const Rect& tile, const DeviceArray& target) const;

 private:
  Rect window_;
  kernels::FillSource form_;
  kernels::FillLevel level_{};
  Buffer<kernels::FillCell> cells_;
  double share_ = 0;
};

}  // namespace pixmoor
