#pragma once

#include "pixmoor/device_array.h"

namespace pixmoor {

/// Cross-correlates each of the two f32 channels of `a` with the same one of `b`, at every shift at which
/// they overlap. They may have any sizes, and are zero outside. Pixel (x, y) of the result is the sum of
/// their products when the first pixel of `b` lies on pixel (x + 1 - b.width(), y + 1 - b.height()) of `a`.
DeviceArray cross_correlate(Stream& stream, const DeviceArray& a, const DeviceArray& b);

enum class Whitening : std::uint8_t { off, on };

/// Correlates the two channels of `pair`, which has packed rows and sides that fft() takes, and is
/// overwritten. The first channel of the result is the sum over p of first(p + shift) * second(p), where
/// places wrap round. Whitening keeps only the phases of the spectra, so that a pure shift gives a peak of 1.
DeviceArray correlate_circularly(Stream& stream, const DeviceArray& pair, Whitening whitening);

}  // namespace pixmoor
