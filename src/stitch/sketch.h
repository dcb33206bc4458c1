#pragma once

#include "runtime/buffer.h"
#include "stitch/canvas.h"
#include "stitch/sketch.shared.h"
#include "stitch/warp.h"

namespace pixmoor {

/// Every photo warped onto a coarse grid over the canvas. Gains and seams are found here.
struct Sketch {
  Canvas grid;
  std::vector<WarpSource> sources;
  std::vector<kernels::Thumbnail> thumbnails;
  std::vector<kernels::Overlap> overlaps;
  Buffer<std::uint32_t> pixels;
};

Sketch make_sketch(Stream& stream, std::span<const DeviceArray> photos, std::span<const Camera> cameras,
                   const Canvas& canvas);

/// Warps the photos again, with gains.
void apply_gains(Stream& stream, Sketch& sketch, std::span<const Gain> gains);

}  // namespace pixmoor
