// Reads a TIFF page's samples from its strips or tiles, whatever their width and format.
#pragma once

#include "io/image/tiff/libtiff.h"

namespace pixmoor::tiff {

/// Throws InputError with libtiff's first error.
[[noreturn]] void refuse(const File& file);

bool has_float_samples(const File& file);

/// The `count` samples of each pixel from `first` on. Floats become f16 or f32. Integers keep their values,
/// in u8 or u16 if all fit, and otherwise in f32. If 0 is white, the first sample is inverted.
Image read_samples(const File& file, int first, int count);

}  // namespace pixmoor::tiff
