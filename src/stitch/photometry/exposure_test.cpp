#include "io/image/photo_files.h"
#include "stitch/warp/canvas.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/exposures.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Exposing);

const std::vector<Camera> row = sweep({161, 121, 130}, 6, 32);

/// From -1 at the first camera of the row to 1 at the last.
double along_row(Vector3 direction) {
  const Vector3 middle = normalized(row[2].axis() + row[3].axis());
  return std::atan2(cross(middle, direction).y, dot(middle, direction)) / radians(80);
}

struct Rendering {
  Rendering(Stream& stream, const Layout& layout, const std::vector<Photo>& photos,
            const StitchOptions& options = {})
      : cameras(cameras_of(layout)),
        panorama(Stitcher(stream, photos, options).render(layout)),
        image(to_host(stream, panorama.image)),
        canvas(plan_canvas(cameras, options)) {}

  /// The panorama's colour where a photo has that pixel.
  Vector3 at(int photo, Point pixel) const {
    const Point place = canvas.pixel_of(canvas.local(cameras[photo]).ray(pixel));
    const auto value = [&](int c) {
      return element(image, std::clamp<int>(std::lround(place.x), 0, image.width() - 1),
                     std::clamp<int>(std::lround(place.y), 0, image.height() - 1), c);
    };
    return {value(0), value(1), value(2)};
  }

  std::vector<Camera> cameras;
  Panorama panorama;
  Image image;
  Canvas canvas;
};

double brightest_of(Vector3 colour) { return std::max({colour.x, colour.y, colour.z}); }

struct Departure {
  double burnt = 0;   ///< The share that is white where the photo was not near it.
  double levels = 0;  ///< Of the mean green.
};

/// How the middle of the worst photo differs in the panorama.
Departure departure_of(const Rendering& result, const std::vector<Photo>& photos) {
  Departure worst;
  for (int i = 0; i < std::ssize(photos); ++i) {
    const Image& image = photos[i].image;
    Departure sum;
    constexpr int side = 40;
    for (int k = 0; k < side * side; ++k) {
      const auto [down, across] = std::div(k, side);
      const int x = image.width() / 4 + across * image.width() / 2 / side;
      const int y = image.height() / 10 + down * image.height() * 8 / 10 / side;
      const Vector3 shot{element(image, x, y, 0), element(image, x, y, 1), element(image, x, y, 2)};
      const Vector3 shown = result.at(i, {1.0 * x, 1.0 * y});
      sum.burnt += brightest_of(shown) >= 250 && brightest_of(shot) < 225 ? 1 : 0;
      sum.levels += shown.y - shot.y;
    }
    worst = {std::max(worst.burnt, sum.burnt / side / side),
             std::max(worst.levels, std::abs(sum.levels) / side / side)};
  }
  return worst;
}

TEST_P(Exposing, ASceneThatFitsGetsOneExposureThroughTheCamerasCurve) {
  const Light light = town_light([](Vector3) { return -1; });
  std::vector<Photo> photos;
  for (const Camera& camera : row) {
    const double side = along_row(camera.axis());
    photos.push_back(photograph(
        light, camera, {.stops = 1.2 * side, .contrast = 0.6, .warmth = 0.1 * side, .has_exif = true}));
  }
  const Layout layout = Stitcher(stream, photos).complete(layout_of(row));
  const auto& [exposures, response, checksum] = layout.photometry.value();
  EXPECT_GT(response.shoulder, 0.3);
  for (const Exposure& exposure : exposures) EXPECT_EQ(exposure.local_gain, (std::array{1.0, 1.0, 1.0}));
  EXPECT_NEAR(std::log2(exposures[0].gain[1] / exposures[5].gain[1]), 2.4, 0.1);

  const Shot common{.stops = 1.2 * along_row(row[0].axis()) + std::log2(exposures[0].gain[1]),
                    .contrast = 0.6};
  for (int i = 0; i < 6; ++i) photos[i].metadata = {};
  std::vector<Photo> alike;
  for (const Camera& camera : row) alike.push_back(photograph(light, camera, common));
  EXPECT_LT(departure_of({stream, layout, photos}, alike).levels, 4);
}

TEST_P(Exposing, ASceneThatDoesNotFitStaysAsItWasShotUnlessOneExposureIsAskedFor) {
  const Light light = town_light([](Vector3 direction) { return 2 * along_row(direction); });
  std::vector<Photo> photos;
  for (const Camera& camera : row)
    photos.push_back(
        photograph(light, camera, {.stops = -0.4 - 2 * along_row(camera.axis()), .contrast = 0.4}));
  const Departure varied = departure_of({stream, layout_of(row), photos}, photos);
  EXPECT_LT(varied.burnt, 0.005);
  EXPECT_LT(varied.levels, 25);
  const Departure global =
      departure_of({stream, layout_of(row), photos, {.exposure = ExposureMode::global}}, photos);
  EXPECT_LT(global.burnt, 0.02);
  EXPECT_GT(global.levels, 50);
}

TEST_P(Exposing, AClearSkyKeepsItsHueAndShowsNoBand) {
  const Light sky = [](Vector3 direction) {
    return Vector3{0.1, 0.25, 0.6} * std::exp2(2 * along_row(direction));
  };
  std::vector<Photo> photos;
  for (const Camera& camera : row)
    photos.push_back(photograph(sky, camera, {.stops = -2 * along_row(camera.axis()) - 0.2}));
  for (const ExposureMode mode : {ExposureMode::automatic, ExposureMode::global}) {
    const Image image = Rendering(stream, layout_of(row), photos, {.exposure = mode}).image;
    const auto at = [&](int x, int c) { return element(image, x, image.height() / 2, c); };
    for (int x = 25; x < image.width() - 25; ++x) {
      ASSERT_NEAR((at(x, 1) - at(x, 0)) / (at(x, 2) - at(x, 0)), 0.42, 0.04) << x;
      ASSERT_NEAR(at(x - 15, 1) + at(x + 15, 1), 2 * at(x, 1), 4) << x;
    }
  }
}

TEST_P(Exposing, BurntWhiteStaysWhiteAndBlackStaysBlack) {
  const std::vector<Camera> pair(row.begin(), row.begin() + 2);
  const auto striped = [](double middle) {
    return Photo{make_image({161, 121, 3}, [=](int, int y, int) {
      return y < 30 ? 255 : y < 90 ? middle : 2;
    })};
  };
  Layout layout = layout_of(pair);
  layout.photometry = Photometry{{{{0.4, 0.5, 0.6}}, {{4, 4, 4}}}};
  const Rendering result(stream, layout, {striped(150), striped(50)});
  for (const auto& [photo, x] : {std::pair(0, 20.0), {1, 140}}) {
    const Vector3 white = result.at(photo, {x, 12});
    EXPECT_GE(std::min({white.x, white.y, white.z}), 253);
    EXPECT_LE(brightest_of(result.at(photo, {x, 108})), 4);
  }
}

TEST_P(Exposing, ThePhotoThatHasTheDetailIsPreferred) {
  const std::vector<Camera> pair = sweep({321, 241, 260}, 2, 25);
  const Vector3 lamp = pair[0].ray({195, 100});
  const Light light = [&, town = town_light([](Vector3) { return -2; })](Vector3 direction) {
    const Point place = pair[0].project(direction).value_or(Point());
    return squared_distance(place, {195, 100}) < 30 * 30
               ? Vector3{0.7, 0.7, 0.7} * (1 + 0.3 * std::sin(place.x / 2))
               : town(direction);
  };
  const Rendering result(stream, layout_of(pair),
                         {photograph(light, pair[0], {.stops = 1.2}), photograph(light, pair[1])});
  ASSERT_LT(length(normalized(lamp) - pair[0].axis()), length(normalized(lamp) - pair[1].axis()));
  std::vector<double> greens;
  for (int x = 175; x < 215; ++x) greens.push_back(result.at(0, {1.0 * x, 100}).y);
  EXPECT_GT(std::ranges::max(greens) - std::ranges::min(greens), 15);
}

TEST_P(Exposing, OffAndTilesOfCountsChangeNoValue) {
  std::vector<Camera> tiles(2, {200, 150, 250, 0, {}, Lens::rectilinear, true});
  tiles[1].pose.values[2] = 160 / 250.0;
  for (const bool is_counts : {false, true}) {
    const Shape shape{200, 150, is_counts ? 1 : 3, is_counts ? ElementType::u16 : ElementType::u8};
    const auto tile = [&](int left, double gain) {
      return Photo{make_image(shape, [&](int x, int y, int) {
        return gain * full_scale(shape.type) * (0.5 + 0.45 * std::sin((x + left) / 9.0 + y / 7.0));
      })};
    };
    const std::vector photos{tile(0, 1), tile(160, 0.7)};
    const auto changed = [&](ExposureMode mode) {
      const Image image = Rendering(stream, layout_of(tiles), photos, {.exposure = mode}).image;
      double most = 0;
      for (int i = 0; i < 150 * 150; ++i) {
        const auto [y, x] = std::div(i, 150);
        most = std::max({most, std::abs(element(image, x, y, 0) - element(photos[0].image, x, y, 0)),
                         std::abs(element(image, x + 210, y, 0) - element(photos[1].image, x + 50, y, 0))});
      }
      return most;
    };
    EXPECT_EQ(changed(is_counts ? ExposureMode::automatic : ExposureMode::off), 0);
    EXPECT_GT(changed(ExposureMode::global), 10);
  }
}

TEST_P(Exposing, RealSetsStayTrueToTheirPhotos) {
  PIXMOOR_NEEDS_DATA("difficult");
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  for (const char* set : {"difficult/cmu1", "difficult/uav"}) {
    const std::vector<Photo> photos = read_photos(find_photo_files(std::array{data_path(set)}).photos);
    const Layout layout = Stitcher(stream, photos).align().layouts[0];
    const Departure departure = departure_of({stream, layout, photos, {.parallax = Parallax::off}}, photos);
    EXPECT_LT(departure.burnt, 0.02) << set;
    EXPECT_LT(departure.levels, 25) << set;
  }
}

}  // namespace
}  // namespace pixmoor::testing
