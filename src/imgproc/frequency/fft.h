#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// The value is the sign of the exponent.
enum class FftDirection : std::int8_t { forward = -1, inverse = 1 };

/// The smallest product of 2, 3 and 5 that is at least `least`, and at least 2.
int fft_length(int least);

/// The two-dimensional discrete Fourier transform of complex pixels, which are two channels of f32. Each side
/// must be one that fft_length() gives. Neither direction divides by the number of pixels.
DeviceArray fft(Stream& stream, const DeviceArray& source, FftDirection direction,
                const DeviceArray& target = {});

/// Transforms each column, and writes it as a row of `target`. `twiddles` has the cosine and sine of the
/// roots of unity, for the source's height.
void fft_columns_cpu(const Image& source, const Image& target, const float* twiddles, FftDirection direction);

}  // namespace pixmoor
