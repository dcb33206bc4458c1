#pragma once

#include "pixmoor/colour.h"
#include "pixmoor/image.h"

namespace pixmoor {

inline bool is_hdr(const ColourEncoding& encoding) {
  return encoding.transfer == TransferCurve::pq || encoding.transfer == TransferCurve::hlg;
}

/// Converts RGB of u8 or u16, whose encoding is_hdr(), to sRGB in place.
void tone_map_to_srgb(const Image& picture, const ColourEncoding& encoding);

}  // namespace pixmoor
