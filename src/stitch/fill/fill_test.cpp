#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Filling);

/// A ring of photos that see neither pole, of a smooth sky over smooth ground.
struct Ring {
  Image sphere = paint_pixels(256, 128, [](int x, int y) {
    return Vector3{130 + 40 * std::sin(x * pi / 128) * std::sin(y * pi / 128), 190.0 - y,
                   y < 64 ? 220.0 : 60.0};
  });
  std::vector<Camera> cameras = sweep({91, 81, 60}, 7, 360.0 / 7);
  std::vector<Photo> photos = render_views(sphere, cameras);
};

TEST_P(Filling, ClosesASphereWithNoEdgeNoPinchAndNoChangeToWhatWasSeen) {
  const Ring ring;
  StitchOptions options{.full_sphere = true,
                        .width = 302,
                        .alpha = true,
                        .parallax = Parallax::off,
                        .exposure = ExposureMode::off};
  const Image seen =
      to_host(stream, Stitcher(stream, ring.photos, options).render(layout_of(ring.cameras)).image);
  options.fill = true;
  const Panorama panorama = Stitcher(stream, ring.photos, options).render(layout_of(ring.cameras));
  const Image filled = to_host(stream, panorama.image);
  int made_up = 0;
  for (int y = 0; y < 151; ++y) {
    for (int x = 0; x < 302; ++x) {
      const bool was_seen = element(seen, x, y, 3) == 255;
      made_up += was_seen ? 0 : 1;
      ASSERT_EQ(element(filled, x, y, 3), was_seen ? 255 : 254);
      for (int c = 0; c < 3; ++c) {
        const double level = element(filled, x, y, c);
        if (was_seen) {
          ASSERT_EQ(level, element(seen, x, y, c));
          continue;
        }
        for (const auto& [column, row] : {std::pair{(x + 1) % 302, y}, {x, y < 75 ? y + 1 : y - 1}})
          ASSERT_NEAR(level, element(filled, column, row, c), 5) << x << ", " << y;
        if (y == 0 || y == 150) {
          ASSERT_NEAR(level, element(filled, 0, y, c), 4) << x << ", " << y;
        }
      }
    }
  }
  EXPECT_NEAR(element(filled, 0, 0, 2), 220, 4);
  EXPECT_NEAR(element(filled, 0, 150, 2), 60, 4);
  EXPECT_NEAR(panorama.filled_share, made_up / (302.0 * 151), 0.01);
}

TEST_P(Filling, ContinuesStripesThroughASmallHoleInEveryType) {
  const auto stripes = [](int x, int y) { return 0.5 + 0.3 * std::sin((x + 0.5 * y) * 0.45); };
  Layout layout = layout_of({{161, 123, 400}});
  layout.photos[0].masks = {{MaskKind::remove, {{70, 60}, {85, 60}}, 9}};
  for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f16}) {
    const bool is_linear = type == ElementType::f16;
    const ElementType given = is_linear ? ElementType::u8 : type;
    const std::vector<Photo> photos{{make_image(
        {161, 123, 3, given}, [&](int x, int y, int) { return full_scale(given) * stripes(x, y); })}};
    Stitcher stitcher(stream, photos,
                      {.rendering = {.linear = is_linear}, .exposure = ExposureMode::off, .fill = true});
    const Image filled = to_host(stream, stitcher.render(layout).image);
    ASSERT_EQ(filled.shape(), (Shape{161, 123, 3, type}));
    double squares = 0;
    for (int x = 62; x < 94; ++x) {
      const double value =
          is_linear ? kernels::from_half(filled.row<std::uint16_t>(60)[3 * x]) : element(filled, x, 60, 1);
      squares += std::pow((is_linear ? 1.055 * std::pow(value, 1 / 2.4) - 0.055 : value / full_scale(type)) -
                              stripes(x, 60),
                          2) /
                 32;
    }
    // A smooth fill would miss by 0.21.
    EXPECT_LT(std::sqrt(squares), 0.04) << element_bytes(type);
  }
}

TEST(FilledTiles, ChangeNoByte) {
  Stream stream(Device::open("cpu"));
  const std::vector<Camera> cameras = sweep({401, 301, 600}, 8, 22);
  const std::vector<Photo> photos = render_views(paint_scene(1024), cameras);
  const auto render = [&](std::uint64_t bytes) {
    Stitcher stitcher(stream, photos, {.max_memory_bytes = bytes, .parallax = Parallax::off, .fill = true});
    return to_host(stream, stitcher.render(layout_of(cameras)).image);
  };
  EXPECT_EQ(max_difference(render(0), render(44 << 20)), 0);
}

}  // namespace
}  // namespace pixmoor::testing
