#include "stitch/composition.h"

#include "geometry/levelling.h"
#include "synthetic/scene.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Composing);

const Camera lens{161, 121, 130};

struct Result {
  Image image;
  std::vector<Gain> gains;
};

Result compose_views(Stream& stream, const std::vector<Camera>& cameras,
                     const std::function<Image(int)>& view, const StitchOptions& options = {}) {
  std::vector<DeviceArray> photos(cameras.size());
  for (int i = 0; i < std::ssize(cameras); ++i) photos[i] = upload(stream, view(i));
  Stages stages;
  const Composition composition = compose(stream, photos, cameras, plan_canvas(cameras, options), stages);
  return {to_host(stream, composition.image), composition.gains};
}

int count_pixels(const Image& image, const std::function<bool(const std::uint8_t*)>& test) {
  int count = 0;
  for (int i = 0; i < image.width() * image.height(); ++i) count += test(image.row(0) + 3 * i) ? 1 : 0;
  return count;
}

TEST_P(Composing, FlatGreyGivesFlatGreyWhereverAPhotoIsSeen) {
  std::vector<Camera> cameras = sweep(lens, 8, 45);
  cameras.push_back({161, 121, 60, 0, rotation_from(20, 75, 10)});  // over the pole
  const StitchOptions options{Projection::automatic, true, 701, {}};
  const Image image =
      compose_views(stream, cameras, [](int) { return flat_image({161, 121, 3}, 128); }, options).image;
  EXPECT_EQ(count_pixels(image, [](const std::uint8_t* pixel) { return pixel[1] != 0 && pixel[1] != 128; }),
            0);

  const Canvas canvas = plan_canvas(cameras, options);
  int wrong = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Vector3 column = canvas.column_factor(x);
      const Vector3 row = canvas.row_factor(y);
      const auto sees = [&](const Camera& camera) {
        return camera.sees({column.x * row.x, column.y * row.y, column.z * row.z});
      };
      wrong += std::ranges::any_of(cameras, sees) != (element(image, x, y, 1) > 0) ? 1 : 0;
    }
  }
  EXPECT_LE(wrong, 3) << "only rounding at an edge may differ";
}

TEST_P(Composing, GainsUndoExposureAndColourCasts) {
  const Image scene = paint_scene(1024);
  std::vector<Camera> cameras = sweep(lens, 3, 35);
  level(cameras);
  const std::array<Gain, 3> exposures{{{0.6, 0.6, 0.6}, {0.9, 0.8, 0.7}, {1, 1, 1}}};
  const std::vector<Gain> gains = compose_views(stream, cameras, [&](int i) {
                                    const Image view = render_view(scene, cameras[i]);
                                    return make_image(view.shape(), [&](int x, int y, int c) {
                                      return element(view, x, y, c) * exposures[i][c];
                                    });
                                  }).gains;
  for (int channel = 0; channel < 3; ++channel) {
    for (int i = 0; i < 2; ++i) {
      EXPECT_NEAR(gains[i][channel] * exposures[i][channel] / gains[2][channel], 1, 0.02);
    }
  }
}

TEST_P(Composing, TheJoinOfAFullCircleIsAsSmoothAsAnyOtherSeam) {
  // A seam lies on the join, and each photo is brighter on its right, which no gain can undo.
  std::vector<Camera> cameras(7, lens);
  for (int i = 0; i < 7; ++i) cameras[i].rotation = rotation_from(i * 360.0 / 7, 0, 0);
  Image ramp = make_image({161, 121, 3}, [](int x, int, int) { return 100 + x / 4.0; });
  const Image image =
      compose_views(stream, cameras, [&](int) { return ramp; }, {Projection::cylindrical, false, 819, {}})
          .image;
  const int y = image.height() / 2;
  for (int x = 0; x < image.width(); ++x) {
    ASSERT_NEAR(element(image, x, y, 0), element(image, (x + 1) % image.width(), y, 0), 2) << x;
  }
}

TEST_P(Composing, SeamsGoRoundAnObjectThatOnlyOnePhotoShows) {
  const Image scene = paint_scene(1024);
  for (const bool vertical : {false, true}) {
    std::vector<Camera> cameras(2, lens);
    cameras[0].rotation = vertical ? rotation_from(0, 10, 0) : rotation_from(-15, 0, 0);
    cameras[1].rotation = cameras[0].rotation.transposed();
    const Point midway = cameras[0].project({0, 0, 1}).value_or(Point());
    const Image image = compose_views(stream, cameras, [&](int i) {
                          const Image view = render_view(scene, cameras[i]);
                          return make_image(view.shape(), [&](int x, int y, int c) {
                            const bool on_object =
                                i == 0 && squared_distance({1.0 * x, 1.0 * y}, midway) < 100;
                            return !on_object ? element(view, x, y, c) : c == 1 ? 0 : 255;
                          });
                        }).image;
    const int magenta = count_pixels(
        image, [](const std::uint8_t* pixel) { return std::min(pixel[0], pixel[2]) > pixel[1] + 100; });
    EXPECT_TRUE(magenta == 0 || magenta > 260) << magenta << " of about 290 pixels";
  }
}

}  // namespace
}  // namespace pixmoor::testing
