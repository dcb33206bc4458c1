// Decides what a file's colour tags mean for its pixels, and which tags an output gets.
#pragma once

#include "colour/primaries.h"
#include "io/image/codec.h"

namespace pixmoor {

/// Takes a file's ICC profile, if it has one, in place of any other tag. One that only stands in for PQ or
/// HLG becomes that encoding.
void adopt_profile(Tags& tags, ByteSpan profile);

/// Converts inks to RGB, through the file's profile if it has one, and tags the result. 0 means no ink, but
/// JPEG files from Adobe's programs store the inks `inverted`.
Image cmyk_to_rgb(const Image& inks, bool inverted, Tags& tags);

/// Tags pixels as linear light of these primaries: by name if they have one, and otherwise by a profile.
void tag_as_linear(Metadata& metadata, const Chromaticities& chromaticities);
/// Those of the profile, if it has any, or else of the encoding.
Chromaticities chromaticities_of(const Metadata& metadata);

/// The metadata with the ICC profile that a file of this shape should hold, if it needs one. The encoding
/// stays only if the profile was made from it. Floats are linear light, whatever curve is stated.
Metadata with_profile_for(const Shape& shape, Metadata metadata);

}  // namespace pixmoor
