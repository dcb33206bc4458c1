// Multi-band blending with Laplacian pyramids (Burt and Adelson, "A Multiresolution Spline with Application
// to Image Mosaics", ACM Transactions on Graphics, 1983). With G_k the Gaussian pyramid of a layer and W_k
// that of its weights, level k of the result is
//   B_k = expand(B_k+1) + sum(W_k * (G_k - expand(G_k+1))) / sum(W_k),  summed over the layers.
// The filter is the binomial 1 4 6 4 1. Laplacian levels are formed during the collapse and are never stored.
#pragma once

#include "runtime/memory/buffer.h"
#include "stitch/blend/blend.shared.h"
#include "stitch/rect.h"

namespace pixmoor {

/// The number in layer.shared.h of the format for layers of u8, u16 or f16.
inline int layer_format(ElementType type) {
  return type == ElementType::f16 ? kernels::layer_f16 : static_cast<int>(element_bytes(type));
}

/// The layers to blend, in one allocation. A layer is a rectangle of a warped photo, in the pixel format that
/// layer.shared.h describes. Its colours must be sensible everywhere, also where its mask is 0, and its
/// weights should fall to zero blend_margin() pixels inside its edge.
class LayerStack {
 public:
  /// Each layer lies inside `area`.
  LayerStack(Stream& stream, std::vector<Rect> layers, const Rect& area, ElementType type = ElementType::u8);
  /// Puts the layers at the start of `pixels`, which must be large enough, instead of allocating.
  LayerStack(Buffer<std::uint32_t> pixels, std::vector<Rect> layers, const Rect& area,
             ElementType type = ElementType::u8);

  ElementType type() const { return type_; }
  int words_per_pixel() const { return static_cast<int>(element_bytes(type_)); }

  const std::vector<Rect>& layers() const { return layers_; }
  const Rect& area() const { return area_; }
  const Buffer<std::uint32_t>& pixels() const { return pixels_; }
  Buffer<std::uint32_t> pixels_of(std::size_t layer) const {
    return pixels_.slice(offsets_[layer], offsets_[layer + 1] - offsets_[layer]);
  }

 private:
  std::vector<Rect> layers_;
  Rect area_;
  ElementType type_;
  std::vector<int> offsets_;
  Buffer<std::uint32_t> pixels_;
};

/// How many pixels a weight spreads by the coarsest level.
constexpr int blend_margin(int bands) { return 2 << bands; }

/// A pixel of the blend depends on no layer's pixel that is further away than this.
constexpr int blend_reach(int bands) { return 4 << bands; }

/// One level of the pyramids. Each of its `layers` has a layer's rectangle at this level and at the next
/// coarser.
struct BlendLevel {
  std::vector<kernels::LayerLevel> layers;
  kernels::Patch area{};
  /// The layers' Gaussian level, and the blended result at this level. Both are empty at the finest level,
  /// which reads the stack and writes the target instead.
  Buffer<kernels::float4> pixels;
  Buffer<kernels::float4> blended;
};

/// Lays out and allocates the levels. Coordinates count from the area's corner, so they are never negative.
std::vector<BlendLevel> plan_levels(Stream& stream, std::span<const Rect> layers, const Rect& area, int bands,
                                    const Shape& target);

/// A multi-band blend with `bands` levels (1 to 12) below the finest. It owns all the memory that it needs.
class Blender {
 public:
  /// The target is RGB or RGBA of the stack's type, and its first pixel is (0, 0) of the stack's area.
  Blender(Stream& stream, LayerStack stack, int bands, const Shape& target);

  /// Enqueues the blend. Pixels that no mask covers are black and transparent.
  void run(Stream& stream, const DeviceArray& target) const;

 private:
  void run_on_gpu(Stream& stream, const DeviceArray& target) const;

  LayerStack stack_;
  Shape shape_;
  std::vector<BlendLevel> levels_;
  Buffer<kernels::LayerLevel> table_;
};

inline void blend(Stream& stream, const LayerStack& stack, int bands, const DeviceArray& target) {
  Blender(stream, stack, bands, target.shape()).run(stream, target);
}

void blend_cpu(Stream& stream, const LayerStack& stack, const std::vector<BlendLevel>& levels,
               const Image& target);

}  // namespace pixmoor
