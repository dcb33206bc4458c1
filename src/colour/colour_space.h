// An RGB colour space as numbers: a curve for each channel, and a matrix.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "colour/curve.shared.h"
#include "pixmoor/colour.h"
#include "pixmoor/image.h"
#include "pixmoor/vector.h"

namespace pixmoor {

/// A rising function from 0 to 1, tabulated as curve.shared.h describes.
struct Curve {
  Curve() = default;
  explicit Curve(const std::function<double(double)>& function);
  /// From values to light.
  explicit Curve(const ResponseCurve& response);

  double operator()(double x) const { return kernels::curve_at(table.data(), 0, static_cast<float>(x)); }
  double white() const { return table.back(); }
  /// The inverse, as a function of that root of the share of white().
  Curve inverse(double root) const;

  std::vector<float> table;
};

struct ColourSpace {
  /// What is unspecified is sRGB's. PQ and HLG give 1 at their reference white.
  explicit ColourSpace(const ColourEncoding& encoding);
  /// That of an ICC profile, unless it is empty or unreadable.
  ColourSpace(std::span<const std::uint8_t> profile, const ColourEncoding& otherwise);

  /// The response that comes nearest to its green curve.
  ResponseCurve response() const;

  std::array<Curve, 3> to_light;
  Matrix3 to_xyz;  ///< Under D50, as in ICC profiles.
  /// Its profile has tables in three dimensions, so the members above are only stand-ins.
  bool needs_profile = false;
};

/// Both allow for the rounding by which profiles of one space differ.
bool have_like_curves(const ColourSpace& a, const ColourSpace& b);
bool have_like_primaries(const ColourSpace& a, const ColourSpace& b);

/// The smallest of the common sets of primaries that holds all the colours of these spaces.
ColourPrimaries primaries_holding(std::span<const ColourSpace* const> spaces);

/// Converts RGB of u8 or u16 between two ICC profiles on the host, to u16.
Image convert_by_profiles(const Image& image, std::span<const std::uint8_t> from,
                          std::span<const std::uint8_t> to);

}  // namespace pixmoor
