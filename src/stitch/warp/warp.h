// Inverse warping of a photo onto the canvas, with Catmull-Rom bicubic interpolation (Keys, "Cubic
// Convolution Interpolation for Digital Image Processing", 1981). The same pass applies the photometric
// correction and writes the blend's weights from the label map.
#pragma once

#include "runtime/memory/buffer.h"
#include "stitch/photo_store.h"
#include "stitch/photometry/photo_tone.h"
#include "stitch/warp/canvas.h"
#include "stitch/warp/warp.shared.h"

namespace pixmoor {

/// How photos become layers.
struct LayerEncoding {
  ElementType type = ElementType::u8;  ///< u8 or u16 for encoded values, or f16 for linear light.
  double photo_range = 65535;          ///< The value of white in photos of u16.
  double layer_range = 65535;          ///< The same in layers of u16.
  ResponseCurve response{};            ///< The photos', for linear layers.
};

/// The shape in which a photo is sampled. It has the photo's own size, or the canvas's scale where that is
/// much coarser, since sampling alone would alias.
Shape sampled_shape(const Shape& photo, const Camera& camera, const Canvas& canvas, ElementType layer_type);

/// A photo, ready to be warped.
struct WarpSource {
  /// The map is in the canvas's frame. For linear layers, the tone must be that of a linear response.
  WarpSource(Stream& stream, const DevicePhoto& photo, const WarpMap& map, const Canvas& canvas,
             const PhotoTone& tone, const LayerEncoding& encoding);

  ElementType layer_type;
  DeviceArray pixels;
  DeviceArray mask;
  Buffer<float> nodes;
  kernels::WarpParameters parameters{};
};

/// The columns and rows (see surface.shared.h) of a rectangle, which may pass the canvas's edges. Each w
/// holds the pixel's coordinate in a label map on `grid`, whose divided cells have `parts` each way.
class DirectionTable {
 public:
  DirectionTable(Stream& stream, const Canvas& canvas, const Rect& area, const Canvas& grid, int parts = 1);

  Buffer<kernels::float4> columns(const Rect& part) const {
    return columns_.slice(part.x - area_.x, part.width);
  }
  Buffer<kernels::float4> rows(const Rect& part) const { return rows_.slice(part.y - area_.y, part.height); }

 private:
  Rect area_;
  Buffer<kernels::float4> columns_;
  Buffer<kernels::float4> rows_;
};

/// The photo to take each pixel from, as fine_labels.shared.h describes it.
struct LabelMap {
  Buffer<int> labels;
  int width = 0;
};

/// One cell with the label 0.
inline LabelMap uniform_label_map(Stream& stream) { return {Buffer<int>(stream, std::array{0}), 1}; }

/// The pixels at which a layer has weight: those with one label, within a rectangle.
struct SeamMask {
  LabelMap label_map;
  int label = 0;
  Rect within;
};

/// Warps into `area`, in the form that layer.shared.h describes.
void warp_layer(Stream& stream, const WarpSource& source, const DirectionTable& directions, const Rect& area,
                const SeamMask& seam_mask, const Buffer<std::uint32_t>& target);

}  // namespace pixmoor
