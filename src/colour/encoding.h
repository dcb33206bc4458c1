// What follows from a ColourEncoding.
#pragma once

#include "colour/response.shared.h"
#include "pixmoor/colour.h"

namespace pixmoor {

/// Gives `common` what `other` specifies and it does not. Returns false if they contradict each other.
inline bool merge_encoding(ColourEncoding& common, const ColourEncoding& other) {
  const auto merge = []<class Enum>(Enum& known, Enum stated) {
    if (known == Enum::unspecified) known = stated;
    return stated == Enum::unspecified || stated == known;
  };
  const bool has_same_primaries = merge(common.primaries, other.primaries);
  return merge(common.transfer, other.transfer) && has_same_primaries;
}

/// PQ and HLG are no powers. They get sRGB's curve, which is near enough to even out a small difference of
/// exposure.
inline ResponseCurve response_of(TransferCurve transfer) {
  if (transfer == TransferCurve::linear) return {1, 0};
  if (transfer == TransferCurve::gamma22) return {563.0 / 256, 0};
  return transfer == TransferCurve::bt709 ? ResponseCurve{1 / 0.45, 0.099} : ResponseCurve();
}

inline kernels::Response to_kernel_response(const ResponseCurve& curve) {
  const auto [gamma, offset, shoulder] = curve;
  const double toe_end = offset > 0 ? offset / (gamma - 1) : 1;
  return {static_cast<float>(gamma), static_cast<float>(offset),
          static_cast<float>(std::pow((toe_end + offset) / (1 + offset), gamma) / toe_end),
          static_cast<float>(shoulder)};
}

}  // namespace pixmoor
