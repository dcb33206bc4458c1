// Finds our names for what files state: chromaticities, and the code points of ITU-T H.273.
#pragma once

#include <algorithm>
#include <cmath>

#include "colour/primaries.h"

namespace pixmoor {

inline constexpr std::array all_named_primaries{ColourPrimaries::bt709,      ColourPrimaries::bt601_625,
                                                ColourPrimaries::bt601_525,  ColourPrimaries::bt2020,
                                                ColourPrimaries::display_p3, ColourPrimaries::adobe_rgb,
                                                ColourPrimaries::prophoto};

/// Allows for the rounding of files, and for the several values that are in use for one white.
inline bool are_same_chromaticities(const Chromaticities& one, const Chromaticities& other) {
  return std::ranges::equal(
      one, other, [](const auto& a, const auto& b) { return std::hypot(a[0] - b[0], a[1] - b[1]) < 0.002; });
}

/// Unspecified unless they match a named set.
inline ColourPrimaries named_primaries(const Chromaticities& given) {
  for (const ColourPrimaries primaries : all_named_primaries) {
    if (are_same_chromaticities(given, chromaticities_of(primaries))) return primaries;
  }
  return ColourPrimaries::unspecified;
}

/// The ColourPrimaries and TransferCharacteristics of H.273, which HEIF's nclx and PNG's cICP hold.
struct ColourCodes {
  int primaries;
  int transfer;
};

/// In the order of our enumerations. 2 means unspecified.
inline constexpr std::array primaries_codes{2, 1, 5, 6, 9, 12, 2, 2};
inline constexpr std::array transfer_codes{2, 13, 8, 4, 1, 16, 18};

inline ColourCodes codes_of(const ColourEncoding& encoding) {
  return {encoding.primaries == ColourPrimaries::unspecified
              ? 1
              : primaries_codes.at(static_cast<std::size_t>(encoding.primaries)),
          transfer_codes.at(static_cast<std::size_t>(encoding.transfer))};
}

/// Whether viewers show it as sRGB, which is what they assume of a file without tags.
inline bool is_plain_srgb(const ColourEncoding& encoding) {
  return encoding.primaries <= ColourPrimaries::bt709 && encoding.transfer <= TransferCurve::srgb;
}

inline bool is_hdr(TransferCurve transfer) {
  return transfer == TransferCurve::pq || transfer == TransferCurve::hlg;
}

/// The encoding of a still picture. It is unspecified for sRGB, which writers often give BT.709's curve.
inline ColourEncoding encoding_of(ColourCodes codes) {
  // These codes have the same values as others, or for DCI's P3 the same primaries.
  if (codes.primaries == 7) codes.primaries = 6;
  if (codes.primaries == 11) codes.primaries = 12;
  if (codes.transfer == 6 || codes.transfer == 14 || codes.transfer == 15) codes.transfer = 1;
  if (codes.transfer == 1 && codes.primaries <= 2) codes.transfer = 13;
  const auto index_in = [](const auto& table, int code) {
    return static_cast<std::size_t>(std::ranges::find(table, code) - table.begin()) % table.size();
  };
  const ColourEncoding encoding{static_cast<ColourPrimaries>(index_in(primaries_codes, codes.primaries)),
                                static_cast<TransferCurve>(index_in(transfer_codes, codes.transfer))};
  return is_plain_srgb(encoding) ? ColourEncoding() : encoding;
}

}  // namespace pixmoor
