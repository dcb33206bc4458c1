#include "io/image/metadata/colour_tags.h"

#include "colour/colour_codes.h"
#include "colour/icc.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {

void adopt_profile(Tags& tags, ByteSpan profile) {
  const std::string_view space = icc_colour_space(profile);
  if (space == "CMYK") tags.cmyk_profile.assign(profile.begin(), profile.end());
  if (space != "RGB " && space != "GRAY") return;
  const ColourEncoding stated = icc_stated_encoding(profile);
  tags.metadata.encoding = is_hdr(stated.transfer) ? stated : ColourEncoding();
  if (!is_hdr(stated.transfer)) tags.metadata.icc_profile.assign(profile.begin(), profile.end());
}

Image cmyk_to_rgb(const Image& inks, bool inverted, Tags& tags) {
  Image managed = cmyk_to_srgb(tags.cmyk_profile, inks, inverted);
  tags.metadata.icc_profile.clear();
  tags.metadata.encoding = {};
  if (managed.shape().empty()) return subtract_inks(inks, inverted);
  tags.metadata.encoding = {ColourPrimaries::bt709, TransferCurve::srgb};
  return managed;
}

void tag_as_linear(Metadata& metadata, const Chromaticities& chromaticities) {
  metadata.encoding = {named_primaries(chromaticities), TransferCurve::linear};
  metadata.icc_profile.clear();
  if (metadata.encoding.primaries == ColourPrimaries::unspecified)
    metadata.icc_profile = icc_profile_of(chromaticities, {.gamma = 1, .offset = 0});
}

Chromaticities chromaticities_of(const Metadata& metadata) {
  return icc_chromaticities(metadata.icc_profile).value_or(chromaticities_of(metadata.encoding.primaries));
}

Metadata with_profile_for(const Shape& shape, Metadata metadata) {
  const bool is_grey = shape.channels < 3;
  if (is_float(shape.type)) tag_as_linear(metadata, chromaticities_of(metadata));
  // A profile of another colour space than the pixels' would make the file invalid.
  if (icc_colour_space(metadata.icc_profile) == (is_grey ? "GRAY" : "RGB ")) {
    metadata.encoding = {};
    return metadata;
  }
  if (is_grey) metadata.encoding.primaries = ColourPrimaries::unspecified;
  // Players show ordinary video like sRGB, and a profile of the camera's curve would wash its frames out.
  if (metadata.encoding.transfer == TransferCurve::bt709 &&
      metadata.encoding.primaries <= ColourPrimaries::bt709)
    metadata.encoding = {};
  metadata.icc_profile = is_plain_srgb(metadata.encoding) ? Bytes()
                         : is_grey                        ? grey_icc_profile_of(metadata.encoding.transfer)
                                                          : icc_profile_of(metadata.encoding);
  return metadata;
}

}  // namespace pixmoor
