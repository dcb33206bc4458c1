// Writes runs of pixels of a blend's result on the CPU. The result is RGB or RGBA of the layers' type.
#pragma once

#include "pixmoor/image.h"
#include "stitch/blend/layer.shared.h"

namespace pixmoor {

/// Copies pixels of a layer. Those outside its photo become transparent black.
void put_layer_pixels(const std::uint32_t* layer, int count, const Shape& result, std::uint8_t* target);

/// Adds colours in the pyramids' unit, rounding and saturating.
void add_colours(const kernels::float4* colours, int count, const Shape& result, std::uint8_t* target);

/// Adding colours of at most this size changes no pixel.
inline float negligible_colour(ElementType type) {
  return type == ElementType::u8 ? 0.49F : type == ElementType::u16 ? 0.49F / 256 : 0;
}

}  // namespace pixmoor
