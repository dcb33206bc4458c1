#include "stitch/warp/warp.h"

#include "camera/footprint.h"
#include "pixmoor/names.h"
#include "stitch/photometry/tone.h"
#include "synthetic/scene.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Warp);

Vector3 direction_at(Projection projection, double u, double v) {
  if (projection == Projection::planar) return {u, v, 1};
  if (projection == Projection::stereographic) {
    const double angle = 2 * std::atan(std::hypot(u, v) / 2);
    return {u / std::hypot(u, v) * std::sin(angle), std::cos(angle), -v / std::hypot(u, v) * std::sin(angle)};
  }
  const double latitude = projection == Projection::spherical     ? v
                          : projection == Projection::cylindrical ? std::atan(v)
                                                                  : 2 * std::atan(std::exp(v)) - pi / 2;
  return {std::sin(u), std::tan(latitude), std::cos(u)};
}

// Keys's kernel.
double bicubic(const Image& photo, Point at, int channel) {
  const auto kernel = [](double distance) {
    const double d = std::abs(distance);
    return d < 1 ? 1.5 * d * d * d - 2.5 * d * d + 1 : d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2 : 0;
  };
  const double x = std::clamp(at.x, 0.0, photo.width() - 1.0);
  const double y = std::clamp(at.y, 0.0, photo.height() - 1.0);
  double sum = 0;
  for (int row = static_cast<int>(y) - 1; row < y + 2; ++row) {
    for (int column = static_cast<int>(x) - 1; column < x + 2; ++column) {
      sum += kernel(x - column) * kernel(y - row) *
             element(photo, std::clamp(column, 0, photo.width() - 1), std::clamp(row, 0, photo.height() - 1),
                     channel);
    }
  }
  return sum;
}

constexpr Rect area{5, 3, 141, 113};
constexpr Rect weighted{25, 20, 110, 80};

/// Warps a layer and unpacks it to four channels. The grid has two cells. The layer's label, 7, has the left
/// one, and two of the nine parts of the right.
Image warped(Stream& stream, const DevicePhoto& photo, const WarpMap& map, const Canvas& canvas,
             const kernels::Tone& tone, const GainGrid& gains = {}) {
  const ElementType type = photo.pixels.shape().type;
  const int words = static_cast<int>(element_bytes(type));
  const Buffer<std::uint32_t> target(stream, area.area() * words);
  warp_layer(stream, WarpSource(stream, photo, map, canvas, {tone, gains, gains}, {type}),
             DirectionTable(stream, canvas, area, canvas.resampled(2, 1), 3), area,
             {{Buffer<int>(stream, std::array{7, -2, 3, 7, 0, 1, 1}), 2}, 7, weighted}, target);
  const std::vector<std::uint32_t> pixels = target.read(stream);
  return make_image({area.width, area.height, 4, type}, [&](int x, int y, int channel) {
    const auto byte = [&](int word) {
      return pixels[(y * area.width + x) * words + word] >> 8 * channel & 255;
    };
    return words == 1 || channel == 3 ? byte(0) : byte(0) << 8 | byte(1);
  });
}

void expect_follows_camera(Stream& stream, const Image& photo, const DeviceArray& pixels, const WarpMap& map,
                           Projection projection) {
  const Camera& camera = map.camera;
  SCOPED_TRACE(name_of(projection));
  const kernels::Tone tone{{1, 0.7F, 1.1F}, {0.2F, 0, 0}, 0, 0, 0, 256, 256, 0, 0, 0};
  const Image mask =
      make_image({83, 61}, [](int x, int y, int) { return x > 20 && x < 30 && y > 25 && y < 31 ? 0 : 255; });
  const Image actual = warped(stream, {pixels, upload(stream, mask)}, map,
                              {projection, 150, 120, {-0.9, -0.9}, {1 / 70.0, 1 / 70.0}}, tone);
  int wrong = 0;
  for (int i = 0; i < area.area(); ++i) {
    const int x = area.x + i % area.width;
    const int y = area.y + i / area.width;
    const Vector3 direction = direction_at(projection, -0.9 + (x + 0.5) / 70, -0.9 + (y + 0.5) / 70);
    const Point seen = within_circle(camera, map.project(direction).value_or(Point()));
    const Point nearest{std::clamp(std::round(seen.x), 0.0, 82.0), std::clamp(std::round(seen.y), 0.0, 60.0)};
    const double falloff =
        1 + 0.2 * std::min(1.0, squared_distance(seen, camera.centre()) / camera.squared_half_diagonal());
    const bool has_weight = weighted.holds(x, y) && (x < 75 || (x < 100 && y >= 40));
    for (int channel = 0; channel < 4; ++channel) {
      const bool is_shown = map.sees(direction) && bicubic(mask, nearest, 0) > 0;
      const double expected =
          channel == 3 ? (is_shown ? 1 + 254 * has_weight : 0)
                       : std::max(0.0, bicubic(photo, weighted.holds(x, y) ? seen : nearest, channel)) *
                             tone.gain[channel] * falloff;
      const double tolerance = channel < 3 && photo.shape().type == ElementType::u16 ? 8 : 1;
      wrong += std::abs(element(actual, x - area.x, y - area.y, channel) - expected) > tolerance ? 1 : 0;
    }
  }
  EXPECT_LE(wrong, 9) << "only a place midway between pixels may round the other way";
}

TEST_P(Warp, FollowsTheCameraOnEveryProjection) {
  using enum Projection;
  for (const ElementType type : {ElementType::u8, ElementType::u16}) {
    const Image photo = make_image({83, 61, 3, type}, [&](int x, int y, int channel) {
      return (x * 37 + y * 91 + channel * 50) % 150 * full_scale(type) / 255;
    });
    const DeviceArray pixels = upload_padded(photo);
    for (const Projection projection : {planar, cylindrical, spherical, mercator, stereographic}) {
      expect_follows_camera(
          stream, photo, pixels,
          {{83, 61, 70, -0.07, rotation_from(12, projection == stereographic ? -81 : 9, 20)}}, projection);
    }
    for (const Lens lens : {Lens::fisheye, Lens::equisolid, Lens::stereographic}) {
      SCOPED_TRACE(name_of(lens));
      expect_follows_camera(
          stream, photo, pixels,
          {{83, 61, 50, 0.02, rotation_from(12, 9, 20), lens, false, {0.01, -0.01}, {2, -3}}}, spherical);
      // The canvas lies beside this camera, across the edge of a circle that is wider than a hemisphere.
      expect_follows_camera(stream, photo, pixels,
                            {{83, 61, 13, 0, rotation_from(-80, 0, 0), lens, false, {}, {5, 0}, 22.7}},
                            spherical);
    }
    const DisplacementGrid bend{3, 2, {{2, 0}, {-3, 1}, {0, 4}, {1, -2}, {5, 5}, {0, 0}}};
    expect_follows_camera(stream, photo, pixels, {{83, 61, 70, -0.07, rotation_from(12, 9, 20)}, bend},
                          cylindrical);
    expect_follows_camera(stream, photo, pixels,
                          {{83, 61, 70, 0, with_determinant_one({{1, 0.1, 0.1, 0, 1.1, 0, 0.2, 0, 1}}),
                            Lens::rectilinear, true}},
                          planar);
  }
}

// The photo's red and green are ramps, which bicubic sampling keeps, so they tell where each pixel was read.
// The CPU interpolates these places from a mesh, which must give way at kinks, edges and poles.
TEST_P(Warp, ReadsALargePhotoWithinASixteenthOfAPixel) {
  constexpr Shape shape{1021, 767, 3, ElementType::u16};
  constexpr int slope = 64;
  const DevicePhoto photo{
      upload_padded(
          make_image(shape, [](int x, int y, int c) { return c == 2 ? 20000 : slope * (c == 0 ? x : y); })),
      {}};
  DisplacementGrid bend{9, 7, {}};
  for (int i = 0; i < 63; ++i) bend.cells.push_back({i * 7 % 5 * 2.0, i * 3 % 7 * -1.5});
  const GainGrid gains{3, 2, {{1, 1, 1}, {1, 1, 2}, {1, 1, 1}, {1, 1, 0.5F}, {1, 1, 1}, {1, 1, 1.5F}}};
  const Camera camera{shape.width, shape.height, 900, -0.03, rotation_from(3, 5, 25)};
  Camera upwards = camera;
  upwards.pose = rotation_from(10, 80, 0);
  const Camera round{shape.width,   shape.height, 900, 0,  rotation_from(9, 0, 0),
                     Lens::fisheye, false,        {},  {}, 350};
  constexpr Rect part{-13, 3, 611, 301};
  for (const auto& [map, top] :
       {std::pair(WarpMap{camera, bend}, -0.5), {{upwards}, -pi / 2}, {{round}, -0.3}}) {
    const Canvas canvas{Projection::spherical, 700, 400, {-0.6, top}, {1 / 900.0, 1 / 900.0}};
    const WarpSource source(stream, photo, map, canvas, {identity_tone, {}, gains}, {ElementType::u16});
    const auto words_of = [&](const Rect& rect) {
      const Buffer<std::uint32_t> target(stream, 2 * rect.area());
      warp_layer(stream, source, DirectionTable(stream, canvas, rect, canvas.resampled(1, 1)), rect,
                 {uniform_label_map(stream), 0, part}, target);
      return target.read(stream);
    };
    const std::vector<std::uint32_t> words = words_of(part);
    int inside = 0;
    for (int i = 0; i < part.area(); ++i) {
      const auto [y, x] = std::div(i, part.width);
      const Point seen = map.project(canvas.direction(part.x + x, part.y + y)).value();
      const double clearance =
          std::min({seen.x + 0.5, seen.y + 0.5, shape.width - 0.5 - seen.x, shape.height - 0.5 - seen.y,
                    map.camera.usable_radius() - std::sqrt(squared_distance(seen, map.camera.centre()))});
      ASSERT_TRUE(std::abs(clearance) < 0.07 || words[2 * i] >> 24 == (clearance > 0 ? 255U : 0U)) << i;
      if (clearance < 2) continue;
      ++inside;
      const auto value = [&](int c) {
        return (words[2 * i] >> 8 * c & 255) << 8 | (words[2 * i + 1] >> 8 * c & 255);
      };
      ASSERT_NEAR(value(0), slope * seen.x, slope / 16.0 + 0.5) << i;
      ASSERT_NEAR(value(1), slope * seen.y, slope / 16.0 + 0.5) << i;
      const auto gain = gains_in(gains, static_cast<float>((seen.x + 0.5) / shape.width),
                                 static_cast<float>((seen.y + 0.5) / shape.height));
      ASSERT_NEAR(value(2) / 20000.0 / gain[2], 1, 1.0 / 512) << i;
    }
    EXPECT_GT(inside, part.area() / 4);

    constexpr Rect smaller{301, 150, 77, 59};
    const std::vector<std::uint32_t> again = words_of(smaller);
    for (int y = 0; y < smaller.height; ++y) {
      const int first = (smaller.y + y - part.y) * part.width + smaller.x - part.x;
      ASSERT_TRUE(
          std::equal(&words[2 * first], &words[2 * (first + smaller.width)], &again[2 * y * smaller.width]))
          << y;
    }
  }
}

TEST_P(Warp, AppliesGridsOfGainsBeforeAndAfterTheTone) {
  const Canvas canvas{Projection::planar, 150, 120, {-0.75, -0.6}, {0.01, 0.01}};
  const GainGrid gains{
      3, 2, {{1, 1, 1}, {1.2F, 1, 1}, {1.4F, 1, 1}, {1, 0.6F, 1}, {1.2F, 0.6F, 1}, {1.4F, 0.6F, 1}}};
  for (const int level : {100, 240}) {
    const Image layer = warped(stream, {upload(stream, flat_image({150, 120, 3}, level)), {}},
                               {{150, 120, 100}}, canvas, identity_tone, gains);
    const Image expected = make_image({area.width, area.height, 3}, [&](int x, int y, int c) {
      const std::array factors{1 + 0.4 * (area.x + x + 0.5) / 150, 1 - 0.4 * (area.y + y + 0.5) / 120, 1.0};
      return std::min(255.0, level * factors[c] * factors[c]);
    });
    EXPECT_LE(max_difference(
                  make_image(expected.shape(), [&](int x, int y, int c) { return element(layer, x, y, c); }),
                  expected),
              1);
  }
}

TEST_P(Warp, AppliesTheToneThatTheHostWorksOut) {
  const Canvas canvas{Projection::planar, 150, 120, {-0.75, -0.6}, {0.01, 0.01}};
  kernels::Tone tone = tone_of({{1.6, 0.8, 0.5}}, {2.4, 0.055, 0.9});
  tone.noise_floor = 8;
  set_top(tone, 1.2F * tone.white);
  const auto value = [](int x, int y, int c) {
    return std::clamp((y - 10) * 3 + (x / 9 % 3 == c ? -x / 3 : 0), 0, 255);
  };
  const Image layer =
      warped(stream, {upload_padded(make_image({150, 120, 3}, value)), {}}, {{150, 120, 100}}, canvas, tone);
  for (int i = 0; i < area.area(); ++i) {
    const auto [y, x] = std::div(i, area.width);
    const auto own = [&, at = std::array{area.x + x, area.y + y}](int c) {
      return static_cast<float>(value(at[0], at[1], c));
    };
    const kernels::float4 expected =
        kernels::apply_tone(tone, PhotoTone{tone}.gains_at(0, 0, 0), {own(0), own(1), own(2), 0});
    for (int c = 0; c < 3; ++c)
      ASSERT_NEAR(element(layer, x, y, c),
                  std::min(255.0F, std::array{expected.x, expected.y, expected.z}[c]), 1.01)
          << x << " " << y;
    ASSERT_THAT(element(layer, x, y, 3), ::testing::AnyOf(1, 255));
  }
}

TEST_P(Warp, SeesNothingBehindTheCamera) {
  const Canvas canvas{Projection::spherical, 150, 120, {-pi, -pi / 2}, {pi / 75, pi / 120}, true};
  const Image layer =
      warped(stream, {upload(stream, flat_image({9, 9, 3}, 50)), {}}, {{9, 9, 9}}, canvas, identity_tone);
  for (int i = 0; i < area.area(); ++i) {
    const auto [y, x] = std::div(i, area.width);
    ASSERT_EQ(element(layer, x, y, 1), 50);
    ASSERT_TRUE(std::abs(area.x + x - 74.5) < 13 || element(layer, x, y, 3) == 0) << x;
  }
  EXPECT_GT(element(layer, 70, 57, 3), 0);
}

TEST_P(Warp, AveragesAwayDetailThatACoarseCanvasCannotShow) {
  const Image stripes = make_image({400, 300}, [](int x, int, int) { return x % 2 * 200; });
  const Canvas canvas{Projection::planar, 150, 120, {-0.75, -0.6}, {0.01, 0.01}};
  const Image layer = warped(stream, {upload(stream, stripes), {}}, {{400, 300, 390}}, canvas, identity_tone);
  for (int x = 30; x < 110; ++x) ASSERT_NEAR(element(layer, x, 57, 0), 100, 6);
}

TEST(Tone, IsAFactorInTheLinearLightOfSrgb) {
  const auto light = [](double value) {
    return value > 10.31 ? std::pow((value / 255 + 0.055) / 1.055, 2.4) : value / 255 / 12.92;
  };
  for (const double factor : {0.5, 1.8}) {
    const kernels::Tone tone = tone_of({{factor, factor, factor}}, {});
    for (int value = 0; value < 190; ++value) {
      const double result =
          kernels::apply_tone(tone, PhotoTone{tone}.gains_at(0, 0, 0), {static_cast<float>(value), 0, 0, 0})
              .x;
      ASSERT_LE(light(result - 1), factor * light(value)) << value;
      ASSERT_GE(light(result + 1), factor * light(value)) << value;
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
