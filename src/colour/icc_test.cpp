#include "colour/icc.h"

#include <gmock/gmock.h>
#include <lcms2.h>

#include "colour/colour_codes.h"

namespace pixmoor::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

std::array<double, 3> xyz_of(const std::vector<std::uint8_t>& profile, std::array<double, 3> rgb) {
  cmsHPROFILE source = cmsOpenProfileFromMem(profile.data(), profile.size());
  cmsHPROFILE target = cmsCreateXYZProfile();
  cmsHTRANSFORM transform =
      cmsCreateTransform(source, TYPE_RGB_DBL, target, TYPE_XYZ_DBL, INTENT_RELATIVE_COLORIMETRIC, 0);
  std::array<double, 3> xyz{};
  cmsDoTransform(transform, rgb.data(), xyz.data(), 1);
  cmsDeleteTransform(transform);
  cmsCloseProfile(source);
  cmsCloseProfile(target);
  return xyz;
}

TEST(Icc, ProfilesHaveThePublishedColorantsAndCurves) {
  const auto red = [](ColourPrimaries primaries) { return xyz_of(icc_profile_of({primaries}), {1, 0, 0}); };
  EXPECT_THAT(red(ColourPrimaries::unspecified), Pointwise(DoubleNear(3e-4), {0.4361, 0.2225, 0.0139}));
  EXPECT_THAT(red(ColourPrimaries::adobe_rgb), Pointwise(DoubleNear(3e-4), {0.6097, 0.3111, 0.0195}));
  EXPECT_THAT(red(ColourPrimaries::display_p3), Pointwise(DoubleNear(3e-4), {0.5151, 0.2412, -0.0011}));
  EXPECT_THAT(red(ColourPrimaries::prophoto), Pointwise(DoubleNear(3e-4), {0.7977, 0.2880, 0.0}));
  const auto light = [](TransferCurve transfer, double value) {
    return xyz_of(icc_profile_of({ColourPrimaries::bt2020, transfer}), {value, value, value})[1];
  };
  EXPECT_NEAR(light(TransferCurve::srgb, 0.5), 0.2140, 2e-4);
  EXPECT_NEAR(light(TransferCurve::gamma22, 0.5), 0.2178, 2e-4);
  EXPECT_NEAR(light(TransferCurve::bt709, 0.5), 0.2596, 2e-4);
  EXPECT_NEAR(light(TransferCurve::linear, 0.5), 0.5, 2e-4);
  // An 18% grey card has a signal of 0.38 in HLG, and 26 cd/m2 has that signal in PQ.
  EXPECT_NEAR(light(TransferCurve::hlg, 0.38), 0.18, 0.012);
  EXPECT_NEAR(light(TransferCurve::pq, 0.38), 26.0 / 203, 0.005);
}

TEST(Icc, AProfileTellsWhatItWasMadeOfAndNotWhen) {
  for (const ColourPrimaries primaries : all_named_primaries)
    EXPECT_EQ(icc_chromaticities(icc_profile_of({primaries})), chromaticities_of(primaries));
  const ColourEncoding hdr{ColourPrimaries::bt2020, TransferCurve::pq};
  const std::vector<std::uint8_t> profile = icc_profile_of(hdr);
  EXPECT_EQ(icc_stated_encoding(profile), hdr);
  EXPECT_EQ(profile[24] * 256 + profile[25], 2000);
  EXPECT_EQ(icc_colour_space(grey_icc_profile_of(TransferCurve::linear)), "GRAY");
  EXPECT_TRUE(icc_profile_of(Chromaticities(), ResponseCurve()).empty());
  EXPECT_FALSE(icc_chromaticities(std::span(profile).first(140)));
}

}  // namespace
}  // namespace pixmoor::testing
