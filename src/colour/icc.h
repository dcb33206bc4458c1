// Makes and reads ICC profiles, through Little CMS. The same arguments always give the same bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "colour/primaries.h"
#include "pixmoor/image.h"

namespace pixmoor {

using IccBytes = std::span<const std::uint8_t>;

/// An RGB display profile. What is unspecified is taken to be sRGB's. ICC's curves end at white, so those of
/// PQ and HLG compress the highlights, and the profile states the true curve in its `cicp` tag.
std::vector<std::uint8_t> icc_profile_of(const ColourEncoding& encoding);
/// Empty if the chromaticities span no gamut. The curve's shoulder is ignored.
std::vector<std::uint8_t> icc_profile_of(const Chromaticities& chromaticities, const ResponseCurve& curve);
std::vector<std::uint8_t> grey_icc_profile_of(TransferCurve transfer);
std::vector<std::uint8_t> grey_icc_profile_of(const ResponseCurve& curve);

/// "RGB ", "GRAY", "CMYK" and so on; empty if the bytes are too few for a profile.
std::string_view icc_colour_space(IccBytes profile);
/// What the profile's `cicp` tag says, if it has one.
ColourEncoding icc_stated_encoding(IccBytes profile);
/// Those of a named set if the profile's match it, and otherwise as adapted to ICC's white. Nothing unless
/// the profile is a matrix with curves.
std::optional<Chromaticities> icc_chromaticities(IccBytes profile);

/// Whether the profile has curves for a picture of that many channels, and they are not linear.
bool has_icc_curves(IccBytes profile, int channels);
/// Undoes those curves in the first channel or three of an f32 image.
void undo_icc_curves(IccBytes profile, const Image& floats);

/// Converts CMYK of u8 or u16, in which 0 means no ink unless it is `inverted`, to sRGB. The result is empty
/// if the profile is not a valid one for CMYK.
Image cmyk_to_srgb(IccBytes profile, const Image& inks, bool inverted);

/// The name and version of the library.
std::string icc_library();

}  // namespace pixmoor
