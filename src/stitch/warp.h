#pragma once

#include "runtime/buffer.h"
#include "stitch/canvas.h"
#include "stitch/warp.shared.h"

namespace pixmoor {

/// Factors for red, green and blue.
using Gain = std::array<double, 3>;

/// An 8-bit RGB photo of at least 2 x 2 pixels, ready to be warped.
struct WarpSource {
  /// Shrinks the photo first where the canvas is much coarser, since sampling alone would alias.
  WarpSource(Stream& stream, const DeviceArray& photo, const Camera& original, const Canvas& canvas);

  void set_gain(const Gain& gain);

  DeviceArray pixels;
  kernels::WarpCamera camera{};
};

/// The factors of the directions of a rectangle of a canvas, which may lie past its edges. They are computed
/// on the host, so kernels need no trigonometry and no variant for each projection. Each w holds the
/// pixel's coordinate in a coarser grid of cells over the same canvas.
class Directions {
 public:
  Directions(Stream& stream, const Canvas& canvas, const Rect& area, const Canvas& grid);

  Buffer<kernels::float4> columns(const Rect& part) const {
    return columns_.slice(part.x - area_.x, part.width);
  }
  Buffer<kernels::float4> rows(const Rect& part) const { return rows_.slice(part.y - area_.y, part.height); }

 private:
  Rect area_;
  Buffer<kernels::float4> columns_;
  Buffer<kernels::float4> rows_;
};

/// Which photo each cell of a grid shows; -1 for none.
struct Ownership {
  Buffer<int> owners;
  int width = 0;
};

/// The pixels that a layer has weight at: those of one owner, within a rectangle.
struct Share {
  Ownership ownership;
  int owner = 0;
  Rect within;
};

/// Warps into `area`, with each pixel's claim in its top byte.
void warp_thumbnail(Stream& stream, const WarpSource& source, const Directions& directions, const Rect& area,
                    const Buffer<std::uint32_t>& target);

/// Warps into `area`, with the blender's mask in each top byte.
void warp_layer(Stream& stream, const WarpSource& source, const Directions& directions, const Rect& area,
                const Share& share, const Buffer<std::uint32_t>& target);

/// One warp, in host memory.
struct HostWarp {
  const std::uint8_t* photo;
  kernels::WarpCamera camera;
  std::span<const kernels::float4> columns;
  std::span<const kernels::float4> rows;
  std::uint32_t* target;
};
struct HostShare {
  const int* owners;
  int grid_width;
  int owner;
  Rect within;  ///< From the corner of the warp.
};
void warp_thumbnail_cpu(const HostWarp& warp);
void warp_layer_cpu(const HostWarp& warp, const HostShare& share);

}  // namespace pixmoor
