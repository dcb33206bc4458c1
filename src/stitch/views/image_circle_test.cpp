#include "stitch/views/image_circle.h"

#include <gtest/gtest.h>

#include "synthetic/scene.h"

namespace pixmoor::testing {
namespace {

/// A view of the painted town, times `light` at each pixel.
Raster<std::uint8_t> picture(int width, int height, const std::function<double(Point)>& light,
                             unsigned seed = 1) {
  const Image view = render_view(paint_scene(512, seed), {width, height, 0.4 * width, 0, {}, Lens::fisheye});
  Raster<std::uint8_t> grey{width, height};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x)
      grey.cells.push_back(static_cast<std::uint8_t>(view.row(y)[3 * x + 1] * light({1.0 * x, 1.0 * y})));
  }
  return grey;
}

TEST(ImageCircle, IsFoundInsideItsSoftRimWhetherWholeOrCutOrFlared) {
  for (const auto& [width, height, radius] :
       {std::tuple(600, 600, 290.0), {750, 500, 220.0}, {400, 600, 280.0}, {600, 400, 330.0}}) {
    SCOPED_TRACE(radius);
    const Point centre{width / 2.0 + 7.3, height / 2.0 - 4.6};
    const Raster<std::uint8_t> grey = picture(width, height, [&](Point at) {
      const bool is_flare = radius == 290 && at.x + at.y < 200;
      return std::clamp((radius - std::sqrt(squared_distance(at, centre))) / 6, is_flare ? 0.7 : 0.0, 1.0);
    });
    EXPECT_TRUE(has_dark_corners(grey, {0, 0, width, height}));
    const ImageCircle found = find_image_circle(grey, {0, 0, width, height}).value_or(ImageCircle());
    EXPECT_LT(squared_distance(found.centre, centre), 1);
    EXPECT_NEAR(found.radius, radius - 7, 2);
  }
}

TEST(ImageCircle, IsNotFoundInVignettingOrADarkFrameOrANightScene) {
  const Rect whole{0, 0, 300, 200};
  const auto finds = [&](const std::function<double(Point)>& light, unsigned seed) {
    return find_image_circle(picture(300, 200, light, seed), whole).has_value();
  };
  for (unsigned seed = 1; seed < 5; ++seed) {
    EXPECT_FALSE(finds([](Point at) { return std::exp(-squared_distance(at, {150, 100}) / 12000); }, seed));
    EXPECT_FALSE(finds(
        [](Point at) { return std::abs(at.x - 150) < 135 && std::abs(at.y - 100) < 85 ? 1 : 0; }, seed));
    EXPECT_FALSE(finds([](Point at) { return std::abs(at.y - 100) < 40 ? 1 : 0.05; }, seed));
    EXPECT_FALSE(finds([](Point) { return 0; }, seed));
  }
  EXPECT_FALSE(find_image_circle({}, {}));
}

}  // namespace
}  // namespace pixmoor::testing
