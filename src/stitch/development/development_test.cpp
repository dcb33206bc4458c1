#include "colour/icc.h"
#include "stitch/development/conversion.h"
#include "stitch/development/tone_map.h"
#include "stitch/photometry/tone.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/exposures.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Developing);

constexpr ColourEncoding srgb{ColourPrimaries::bt709, TransferCurve::srgb};
constexpr ColourEncoding adobe{ColourPrimaries::adobe_rgb, TransferCurve::gamma22};
constexpr ColourEncoding p3{ColourPrimaries::display_p3, TransferCurve::srgb};

const std::vector<Camera> three = sweep({121, 91, 100}, 3, 30);

Image by_little_cms(const Image& image, const std::vector<std::uint8_t>& from, const ColourEncoding& to) {
  return converted(convert_by_profiles(image, from, icc_profile_of(to)), 3, image.shape().type);
}

TEST_P(Developing, AConversionAgreesWithLittleCms) {
  constexpr ColourEncoding wide{ColourPrimaries::prophoto, TransferCurve::srgb};
  for (const ElementType type : {ElementType::u8, ElementType::u16}) {
    const Image image = random_image({37, 11, 3, type}, 3);
    for (const ColourEncoding& from : {srgb, adobe, p3}) {
      const ColourSpace space(icc_profile_of(from), {});
      EXPECT_TRUE(have_like_primaries(space, ColourSpace(from)) &&
                  have_like_curves(space, ColourSpace(from)));
      const DeviceArray result =
          convert_space(stream, upload_padded(image), full_scale(type), space, ColourSpace(wide), type);
      EXPECT_LE(max_difference(to_host(stream, result), by_little_cms(image, icc_profile_of(from), wide)),
                full_scale(type) / 255);
    }
  }
  const Image grey = make_image({256, 3}, [](int x, int, int) { return x; });
  const Image linear =
      to_host(stream, convert_space(stream, upload_padded(grey), 255, ColourSpace(srgb),
                                    ColourSpace({adobe.primaries, TransferCurve::linear}), ElementType::u16));
  EXPECT_LE(
      max_difference(linear, make_image(linear.shape(),
                                        [](int x, int, int) { return 65535 * srgb_to_light(x / 255.0); })),
      1);
  EXPECT_TRUE(convert_space(stream, DeviceArray(stream, {0, 2, 3}), 255, ColourSpace(srgb), ColourSpace(p3),
                            ElementType::u8)
                  .shape()
                  .empty());
}

TEST_P(Developing, AToneMapSlicesItsGridByPlaceAndBrightness) {
  PhotoToneMap map{{}, Curve([](double x) { return x * x; }).table};
  map.parameters = {tone_of({}, {}), 37, 11, 0, 0, 18, 5, 400, 2, 2, 2, 0.25F, -0.5F, 0, 0};
  map.parameters.tone.offset = 0;
  // The gain is 1 in the darker bin. In the brighter it is 0.9 on the left and 0.5 on the right.
  map.numbers.insert(map.numbers.end(), {1, 0.9F, 1, 0.5F, 1, 0.9F, 1, 0.5F});
  for (const auto& [channels, type] : {std::pair(1, ElementType::u8), {3, ElementType::u16}}) {
    const Image light = make_image({37, 11, channels, ElementType::u16},
                                   [](int x, int y, int) { return 2000 + 5000 * y + 100 * x; });
    const Image expected = make_image({37, 11, 3, type}, [&, white = full_scale(type)](int x, int y, int) {
      const double value = element(light, x, y, 0) / 65535;
      return white *
             std::pow(value * std::lerp(1, 0.9 - 0.4 * (x + 0.5) / 37, std::log(255 * value) / 4 - 0.5), 2);
    });
    EXPECT_LE(max_difference(to_host(stream, map_tones(stream, upload_padded(light), map, type)), expected),
              1);
  }
  map.parameters.width = 0;
  EXPECT_TRUE(map_tones(stream, DeviceArray(stream, {0, 11, 3, ElementType::u16}), map, ElementType::u8)
                  .shape()
                  .empty());
}

TEST_P(Developing, PhotosKeepTheSpaceThatTheyShareAndMixedOnesGetOneThatHoldsAll) {
  std::vector<Photo> plain;
  for (const Camera& camera : three) plain.push_back(photograph(town_light(), camera));
  const Image expected = to_host(stream, Stitcher(stream, plain).render(layout_of(three)).image);
  const auto expect_result = [&](const std::array<ColourEncoding, 3>& spaces, bool is_embedded,
                                 const ColourEncoding& common) {
    std::vector<Photo> photos = plain;
    for (int i = 0; i < 3; ++i) {
      photos[i].image = by_little_cms(plain[i].image, icc_profile_of(srgb), spaces[i]);
      if (is_embedded) photos[i].metadata.icc_profile = icc_profile_of(spaces[i]);
      if (!is_embedded) photos[i].metadata.encoding = spaces[i];
    }
    const Panorama panorama = Stitcher(stream, photos).render(layout_of(three));
    const std::vector<std::uint8_t>& own = panorama.metadata.icc_profile;
    const std::vector<std::uint8_t> profile = own.empty() ? icc_profile_of(panorama.metadata.encoding) : own;
    EXPECT_EQ(profile, icc_profile_of(common));
    EXPECT_GT(
        psnr(blurred(by_little_cms(to_host(stream, panorama.image), profile, srgb), 1), blurred(expected, 1)),
        42);
  };
  expect_result({adobe, adobe, adobe}, false, adobe);
  expect_result({p3, p3, p3}, true, p3);
  expect_result({{{}, p3, {}}}, true, p3);
  expect_result({{{}, adobe, p3}}, false, {ColourPrimaries::bt2020, TransferCurve::srgb});
}

TEST_P(Developing, LightInFloatsOrPqComesBackLinearAndIsShownAsSrgbWouldShowIt) {
  const Light light = town_light([](Vector3) { return -0.3; });
  std::vector<Photo> plain;
  for (const Camera& camera : three) plain.push_back(photograph(light, camera));
  const auto render = [&](const std::vector<Photo>& photos, const StitchOptions& options) {
    return Stitcher(stream, photos, options).render(layout_of(three));
  };
  const Image shown = to_host(stream, render(plain, {}).image);
  const Image linear = to_host(
      stream, convert(stream, render(plain, {.rendering = {.linear = true}}).image, ElementType::f32, 255));
  const auto pq = [](double amount) {
    const double power = std::pow(amount * 203 / 10000, 2610.0 / 16384);
    return std::pow((3424.0 / 4096 + 2413.0 / 128 * power) / (1 + 2392.0 / 128 * power), 2523.0 / 32);
  };
  // A unit of 0 stands for PQ.
  for (const double unit : {0.0, 1.0, 1e-9, 1e7}) {
    SCOPED_TRACE(unit);
    std::vector<Photo> photos = plain;
    for (Photo& photo : photos) {
      photo.image = make_image({121, 91, 3, unit > 0 ? ElementType::f32 : ElementType::u16},
                               [&, view = photo.image](int x, int y, int c) {
                                 const double amount = srgb_to_light(element(view, x, y, c) / 255);
                                 return unit > 0 ? unit * amount : 65535 * pq(amount);
                               });
      if (unit == 0) photo.metadata.encoding = {ColourPrimaries::bt709, TransferCurve::pq};
    }
    const Panorama panorama = render(photos, {.rendering = {.linear = true}});
    const double scale = 255 / (unit > 0 ? unit : 1);
    EXPECT_GT(psnr(blurred(to_host(stream, convert(stream, panorama.image, ElementType::f32, scale)), 1),
                   blurred(linear, 1)),
              42);
    const Image image = converted(to_host(stream, render(photos, {}).image), 3, ElementType::u8);
    // Light in an unknown unit is given some fair exposure.
    EXPECT_GT(psnr(blurred(image, 1), blurred(shown, 1)), unit == 0 || unit == 1 ? 40 : 15);
  }
}

TEST_P(Developing, SignedCountsComeBackAsTheyWere) {
  std::vector<Camera> tiles(2, {100, 70, 125, 0, {}, Lens::rectilinear, true});
  tiles[1].pose.values[2] = 80 / 125.0;
  // The second tile has no negative count, and so may come as plain integers.
  const auto counts = [](int x, int y, int) {
    return std::round(x < 70 ? 30000 * std::sin(x * y) : 15000 + 15000 * std::sin(x * y));
  };
  const std::vector<Photo> photos{
      {make_image({100, 70, 1, ElementType::f32}, counts)},
      {make_image({100, 70, 1, ElementType::u16}, [&](int x, int y, int) { return counts(x + 80, y, 0); })}};
  const ScratchFolder folder;
  Stitcher stitcher(stream, photos);
  stitcher.write(layout_of(tiles), folder.path / "written.tif");
  stitcher.render(layout_of(tiles)).save(stream, folder.path / "saved.tif");
  for (const char* name : {"written.tif", "saved.tif"})
    EXPECT_LE(max_difference(read_photo(folder.path / name).image,
                             make_image({180, 70, 1, ElementType::f32}, counts)),
              2)
        << name;
}

}  // namespace
}  // namespace pixmoor::testing
