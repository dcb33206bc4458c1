#pragma once

#include "pixmoor/image.h"

namespace pixmoor::cli {

/// OpenEXR, camera raw and some TIFF files are read as floats.
inline bool is_float(const Image& image) {
  return image.shape().type == ElementType::f16 || image.shape().type == ElementType::f32;
}

}  // namespace pixmoor::cli
