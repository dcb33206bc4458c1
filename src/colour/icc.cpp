#include "colour/icc.h"

#include <fmt/format.h>
#include <lcms2.h>

#include <memory>

#include "base/parallel.h"
#include "colour/colour_codes.h"
#include "colour/hdr_curves.h"
#include "pixmoor/names.h"

namespace pixmoor {
namespace {

struct Release {
  void operator()(cmsHPROFILE profile) const { cmsCloseProfile(profile); }
  void operator()(cmsToneCurve* curve) const { cmsFreeToneCurve(curve); }
};
using Profile = std::unique_ptr<void, Release>;
using Curve = std::unique_ptr<cmsToneCurve, Release>;

// Little CMS has a name for this tag only from version 2.14 on.
const auto cicp_tag = static_cast<cmsTagSignature>(0x63696370);
constexpr std::size_t cicp_bytes = 12;

Profile open(IccBytes bytes) {
  return Profile(bytes.empty() ? nullptr : cmsOpenProfileFromMem(bytes.data(), bytes.size()));
}

Curve owned(cmsToneCurve* curve) {
  if (curve == nullptr) throw std::bad_alloc();
  return Curve(curve);
}

/// A power with an offset, and below `toe_end` a line through zero.
Curve power_curve(double gamma, double offset, double toe_end) {
  if (offset <= 0) return owned(cmsBuildGamma(nullptr, gamma));
  const double slope = std::pow((toe_end + offset) / (1 + offset), gamma) / toe_end;
  const std::array parameters{gamma, 1 / (1 + offset), offset / (1 + offset), slope, toe_end};
  return owned(cmsBuildParametricToneCurve(nullptr, 4, parameters.data()));
}

Curve curve_of(const ResponseCurve& curve) {
  return power_curve(curve.gamma, curve.offset, curve.offset / (curve.gamma - 1));
}

/// In units of diffuse white.
double hdr_light(TransferCurve transfer, double signal) {
  return transfer == TransferCurve::pq ? pq_to_light(signal)
                                       : hlg_to_scene_light(signal) / hlg_to_scene_light(hlg_white_signal);
}

Curve hdr_curve(TransferCurve transfer) {
  constexpr double knee = 0.6;
  std::array<cmsUInt16Number, 1024> table{};
  const auto compressed = [](double light) {
    return light <= knee ? light : 1 - (1 - knee) * (1 - knee) / (light + 1 - 2 * knee);
  };
  for (std::size_t i = 0; i < table.size(); ++i) {
    const double light = hdr_light(transfer, static_cast<double>(i) / (table.size() - 1));
    table[i] = std::lround(65535 * compressed(light) / compressed(hdr_light(transfer, 1)));
  }
  return owned(cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()));
}

Curve curve_of(TransferCurve transfer) {
  if (is_hdr(transfer)) return hdr_curve(transfer);
  if (transfer == TransferCurve::linear) return power_curve(1, 0, 0);
  if (transfer == TransferCurve::gamma22) return power_curve(563.0 / 256, 0, 0);
  return transfer == TransferCurve::bt709 ? power_curve(1 / 0.45, 0.099, 0.081)
                                          : power_curve(2.4, 0.055, 0.04045);
}

Profile rgb_profile(const Chromaticities& xy, const Curve& curve) {
  const auto point = [&](int i) { return cmsCIExyY{xy[i][0], xy[i][1], 1}; };
  const cmsCIExyY white = point(3);
  const cmsCIExyYTRIPLE primaries{point(0), point(1), point(2)};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return Profile(cmsCreateRGBProfile(&white, &primaries, curves.data()));
}

Profile grey_profile(const Curve& curve) { return Profile(cmsCreateGrayProfile(cmsD50_xyY(), curve.get())); }

std::vector<std::uint8_t> saved(const Profile& profile, const std::string& description) {
  if (!profile) return {};
  const std::unique_ptr<cmsMLU, decltype(&cmsMLUfree)> text(cmsMLUalloc(nullptr, 1), cmsMLUfree);
  cmsMLUsetASCII(text.get(), "en", "US", description.c_str());
  cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, text.get());
  cmsUInt32Number size = 0;
  if (cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) return {};
  std::vector<std::uint8_t> bytes(size);
  if (cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == 0) return {};
  // The header's date would make each run's file differ, so it becomes 1 January 2000.
  constexpr std::ptrdiff_t date_at = 24;
  std::ranges::copy(std::array<std::uint8_t, 12>{2000 >> 8, 2000 & 255, 0, 1, 0, 1}, bytes.begin() + date_at);
  return bytes;
}

std::string_view curve_name(TransferCurve transfer) {
  return name_of(std::max(transfer, TransferCurve::srgb));
}

/// The chromaticities of the profile's matrix, whose white is D50.
std::optional<Chromaticities> colorants_of(const Profile& profile) {
  if (!profile || cmsGetColorSpace(profile.get()) != cmsSigRgbData || cmsIsMatrixShaper(profile.get()) == 0)
    return std::nullopt;
  Chromaticities xy{{{}, {}, {}, {cmsD50_xyY()->x, cmsD50_xyY()->y}}};
  const std::array tags{cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag};
  for (std::size_t i = 0; i < tags.size(); ++i) {
    const auto* colorant = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), tags[i]));
    const double sum = colorant != nullptr ? colorant->X + colorant->Y + colorant->Z : 0;
    if (!(sum > 0)) return std::nullopt;
    xy[i] = {colorant->X / sum, colorant->Y / sum};
  }
  return xy;
}

/// They belong to the profile. There are none if it lacks one.
std::vector<const cmsToneCurve*> curves_of(const Profile& profile, int channels) {
  if (!profile) return {};
  std::vector<const cmsToneCurve*> curves;
  for (const cmsTagSignature tag : channels < 3
                                       ? std::vector{cmsSigGrayTRCTag}
                                       : std::vector{cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag}) {
    if (curves.emplace_back(static_cast<const cmsToneCurve*>(cmsReadTag(profile.get(), tag))) == nullptr)
      return {};
  }
  return curves;
}

}  // namespace

std::vector<std::uint8_t> icc_profile_of(const ColourEncoding& encoding) {
  const Profile profile = rgb_profile(chromaticities_of(encoding.primaries), curve_of(encoding.transfer));
  if (!profile) throw std::bad_alloc();
  if (is_hdr(encoding.transfer)) {
    const auto [primaries, transfer] = codes_of(encoding);
    std::array<std::uint8_t, cicp_bytes> tag{'c', 'i', 'c', 'p', 0, 0, 0, 0, 0, 0, 0, 1};  // RGB, full range
    tag[8] = primaries;
    tag[9] = transfer;
    cmsSetProfileVersion(profile.get(), 4.4);
    cmsWriteRawTag(profile.get(), cicp_tag, tag.data(), tag.size());
  }
  return saved(profile, fmt::format("{} primaries, {} curve",
                                    name_of(std::max(encoding.primaries, ColourPrimaries::bt709)),
                                    curve_name(encoding.transfer)));
}

std::vector<std::uint8_t> icc_profile_of(const Chromaticities& chromaticities, const ResponseCurve& curve) {
  const auto is_sensible = [](const auto& xy) { return std::abs(xy[0]) < 2 && std::abs(xy[1]) < 2; };
  if (!std::ranges::all_of(chromaticities, is_sensible) || chromaticities[3][1] < 0.01) return {};
  return saved(rgb_profile(chromaticities, curve_of(curve)), fmt::format("RGB, gamma {:.3g}", curve.gamma));
}

std::vector<std::uint8_t> grey_icc_profile_of(TransferCurve transfer) {
  return saved(grey_profile(curve_of(transfer)), fmt::format("grey, {} curve", curve_name(transfer)));
}

std::vector<std::uint8_t> grey_icc_profile_of(const ResponseCurve& curve) {
  return saved(grey_profile(curve_of(curve)), fmt::format("grey, gamma {:.3g}", curve.gamma));
}

std::string_view icc_colour_space(IccBytes profile) {
  constexpr std::size_t header_bytes = 128;
  constexpr std::size_t colour_space_at = 16;
  if (profile.size() < header_bytes) return {};
  return {reinterpret_cast<const char*>(&profile[colour_space_at]), 4};
}

ColourEncoding icc_stated_encoding(IccBytes profile) {
  const Profile opened = open(profile);
  std::array<std::uint8_t, cicp_bytes> tag{};
  if (!opened || cmsReadRawTag(opened.get(), cicp_tag, tag.data(), tag.size()) != tag.size()) return {};
  return encoding_of({tag[8], tag[9]});
}

std::optional<Chromaticities> icc_chromaticities(IccBytes profile) {
  const std::optional<Chromaticities> own = colorants_of(open(profile));
  if (!own) return std::nullopt;
  const Curve line = power_curve(1, 0, 0);
  for (const ColourPrimaries primaries : all_named_primaries) {
    const Chromaticities named = chromaticities_of(primaries);
    if (are_same_chromaticities(*own, colorants_of(rgb_profile(named, line)).value())) return named;
  }
  return own;
}

bool has_icc_curves(IccBytes profile, int channels) {
  return !std::ranges::all_of(curves_of(open(profile), channels), cmsIsToneCurveLinear);
}

void undo_icc_curves(IccBytes profile, const Image& floats) {
  const Profile opened = open(profile);
  const std::vector<const cmsToneCurve*> curves = curves_of(opened, floats.channels());
  parallel_for(floats.height(), [&](int y) {
    auto* pixel = floats.row<float>(y);
    for (int x = 0; x < floats.width(); ++x, pixel += floats.channels()) {
      for (std::size_t c = 0; c < curves.size(); ++c) pixel[c] = cmsEvalToneCurveFloat(curves[c], pixel[c]);
    }
  });
}

Image cmyk_to_srgb(IccBytes profile, const Image& inks, bool inverted) {
  const Profile source = open(profile);
  const Profile target(cmsCreate_sRGBProfile());
  if (!source || !target) return {};
  const bool is_deep = inks.shape().type == ElementType::u16;
  // Without its cache of the last pixel, one transform serves all threads.
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(source.get(), (is_deep ? TYPE_CMYK_16 : TYPE_CMYK_8) | FLAVOR_SH(inverted ? 1 : 0),
                         target.get(), is_deep ? TYPE_RGB_16 : TYPE_RGB_8, INTENT_PERCEPTUAL,
                         cmsFLAGS_NOCACHE),
      cmsDeleteTransform);
  if (!transform) return {};
  Image result({inks.width(), inks.height(), 3, inks.shape().type});
  parallel_for(inks.height(),
               [&](int y) { cmsDoTransform(transform.get(), inks.row(y), result.row(y), inks.width()); });
  return result;
}

std::string icc_library() {
  const int version = cmsGetEncodedCMMversion();
  return fmt::format("Little CMS {}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace pixmoor
