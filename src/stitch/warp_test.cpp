#include "stitch/warp.h"

#include "synthetic/scene.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Warp);

Vector3 direction_at(Projection projection, double u, double v) {
  if (projection == Projection::planar) return {u, v, 1};
  return {std::sin(u), projection == Projection::cylindrical ? v : std::tan(v), std::cos(u)};
}

double bilinear(const Image& photo, Point at, int channel) {
  const double x = std::clamp(at.x, 0.0, photo.width() - 1.0);
  const double y = std::clamp(at.y, 0.0, photo.height() - 1.0);
  double sum = 0;
  for (int row = static_cast<int>(y); row <= std::ceil(y); ++row) {
    for (int column = static_cast<int>(x); column <= std::ceil(x); ++column) {
      sum += (1 - std::abs(x - column)) * (1 - std::abs(y - row)) * element(photo, column, row, channel);
    }
  }
  return sum;
}

TEST_P(Warp, FollowsTheCameraOnEveryProjection) {
  const Image photo = make_image(
      {83, 61, 3}, [](int x, int y, int channel) { return (x * 37 + y * 91 + channel * 50) % 170; });
  const Camera camera{83, 61, 70, -0.07, rotation_from(12, 9, 20)};
  const Gain gain{1, 0.7, 1.25};
  for (const Projection projection : {Projection::planar, Projection::cylindrical, Projection::spherical}) {
    const Canvas canvas{projection, 150, 120, {-0.9, -0.9}, {1 / 70.0, 1 / 70.0}, false};
    const Rect area{5, 3, 141, 113};
    const Canvas grid = canvas.resampled(2, 1);
    const Buffer<std::uint32_t> target(stream, area.width * area.height);
    WarpSource source(stream, upload_padded(photo), camera, canvas);
    source.set_gain(gain);
    warp_layer(stream, source, Directions(stream, canvas, area, grid), area,
               {{Buffer<int>(stream, std::array{7, 3}), 2}, 7, {45, 30, 40, 50}}, target);
    std::vector<std::uint32_t> pixels = target.read(stream);

    const Image expected = make_image({area.width, area.height, 4}, [&](int x, int y, int channel) {
      const Vector3 direction =
          direction_at(projection, -0.9 + (area.x + x + 0.5) / 70, -0.9 + (area.y + y + 0.5) / 70);
      const Point seen = camera.project(direction).value_or(Point());
      if (channel < 3) return bilinear(photo, seen, channel) * gain[channel];
      const bool within = !Rect{45, 30, 40, 50}.intersection({area.x + x, area.y + y, 1, 1}).empty();
      const double share = within ? std::clamp(1.5 - (area.x + x + 0.5) / 75, 0.0, 1.0) : 0;
      return camera.contains(seen) ? 1 + 254 * std::pow(share, 4) : 0;
    });
    EXPECT_LE(max_difference(Image::wrap(pixels.data(), expected.shape()), expected), 1)
        << name_of(projection);
  }
}

TEST_P(Warp, SeesNothingBehindTheCamera) {
  const Canvas canvas{Projection::spherical, 64, 32, {-pi, -pi / 2}, {pi / 32, pi / 32}, true};
  const Rect area{0, 0, 64, 32};
  const Buffer<std::uint32_t> target(stream, 64 * 32);
  const WarpSource source(stream, upload(stream, flat_image({9, 9, 3}, 50)), {9, 9, 9}, canvas);
  warp_thumbnail(stream, source, Directions(stream, canvas, area, canvas), area, target);
  const std::vector<std::uint32_t> pixels = target.read(stream);
  for (int i = 0; i < 64 * 32; ++i) {
    ASSERT_EQ(pixels[i] & 0xFFFFFF, 0x323232U);
    if (std::abs(i % 64 - 31.5) > 8) {
      ASSERT_EQ(kernels::top_byte(pixels[i]), 0) << i;
    }
  }
  EXPECT_GT(kernels::top_byte(pixels[16 * 64 + 32]), 200);
}

TEST(ToneCurve, IsAPlainGainThatEndsAtWhite) {
  for (const float gain : {0.3F, 0.8F, 1.0F, 1.3F, 3.0F}) {
    const kernels::ToneCurve curve = kernels::tone_curve(gain);
    EXPECT_NEAR(kernels::apply_tone(curve, 60), 60 * gain, 1e-3);
    EXPECT_NEAR(kernels::apply_tone(curve, 255), 255, 1e-3);
    for (int value = 1; value < 256; ++value) {
      EXPECT_GT(kernels::apply_tone(curve, value), kernels::apply_tone(curve, value - 1));
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
