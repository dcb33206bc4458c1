// The chromaticities of each named set of primaries, from ITU-T H.273, Adobe RGB (1998) and ISO 22028-2.
#pragma once

#include <array>

#include "pixmoor/colour.h"

namespace pixmoor {

/// The CIE x and y of red, green, blue and white.
using Chromaticities = std::array<std::array<double, 2>, 4>;

/// Unspecified primaries are taken to be sRGB's.
constexpr Chromaticities chromaticities_of(ColourPrimaries primaries) {
  constexpr std::array d65{0.3127, 0.3290};
  switch (primaries) {
    case ColourPrimaries::bt601_625:
      return {{{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}, d65}};
    case ColourPrimaries::bt601_525:
      return {{{0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}, d65}};
    case ColourPrimaries::bt2020:
      return {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, d65}};
    case ColourPrimaries::display_p3:
      return {{{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, d65}};
    case ColourPrimaries::adobe_rgb:
      return {{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, d65}};
    case ColourPrimaries::prophoto:
      return {{{0.7347, 0.2653}, {0.1596, 0.8404}, {0.0366, 0.0001}, {0.3457, 0.3585}}};
    default:
      return {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, d65}};
  }
}

}  // namespace pixmoor
