#include "pixmoor/segments.h"

#include <numeric>
#include <random>

#include "medical/segments/rasterise.h"
#include "testing/images.h"
#include "testing/volumes.h"

namespace pixmoor::testing {
namespace {

std::vector<std::uint8_t> colour_at(const Image& rgba, int x, int y) {
  return {rgba.row(y) + 4 * x, rgba.row(y) + 4 * x + 3};
}

PIXMOOR_VOLUME_SUITE(Segments);

Segment segment_where(const VolumeLayout& layout, std::array<std::uint8_t, 3> colour,
                      const std::function<bool(Vector3)>& holds) {
  Segment segment{"made up", colour};
  for (int slice = 0; slice < std::ssize(layout.slices); ++slice) {
    for (int row = 0; row < layout.rows; ++row) {
      for (int column = 0; column < layout.columns; ++column) {
        if (holds(layout.position(column, row, slice))) add_voxel(segment.voxels, slice, row, column);
      }
    }
  }
  return segment;
}

TEST_P(Segments, StatisticsAreOfTheirVoxels) {
  const HostVolume host(awkward_layout(37, 23, 9, 0.7, {1, 2}), ElementType::i16, 1);
  const Volume volume = on_device(host);
  const Segment ball = segment_where(host.layout, {}, [](Vector3 point) { return length(point) < 6; });
  double sum = 0;
  std::uint64_t count = 0;
  for (const auto& [slice, row, first, end] : ball.voxels) {
    for (int column = first; column < end; ++column, ++count) sum += host.value(column, row, slice);
  }
  const Statistics found = segment_statistics(stream, volume, ball);
  EXPECT_EQ(found.count, count);
  EXPECT_NEAR(found.mean, sum / static_cast<double>(count), 0.05);
  EXPECT_EQ(segment_statistics(stream, volume, {}).count, 0);
  EXPECT_THAT([&] { segment_statistics(stream, volume, {"wide", {}, {{0, 0, 30, 38}}}); },
              throws<InputError>("wide"));
}

// There are more segments than one layer has levels.
TEST_P(Segments, EachPixelHasTheColourOfTheSmallestThatIsShown) {
  const VolumeLayout layout = even_layout(31, 19, 3);
  std::vector<Segment> segments{
      segment_where(layout, {1, 2, 3}, [](Vector3 point) { return point.x < 10.5; })};
  for (int i = 0; i < 300; ++i)
    segments.push_back({"dot",
                        {static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(i / 256), 200},
                        {{1, i / 31, i % 31, i % 31 + 1}}});
  const Plane plane = slice_plane(layout, 1, 31, 19);
  const DeviceArray target =
      render_plane(stream, on_device({layout, ElementType::u8, [](Vector3) { return 0; }}), plane, {});
  SegmentOverlay(stream, layout, segments).draw(stream, {&plane, 1}, 1, target, std::array{8});
  SegmentOverlay(stream, layout, {}).draw(stream, {&plane, 1}, 1, target);
  const Image picture = to_host(stream, target);
  for (int i = 0; i < 31 * 19; ++i) {
    const std::array<std::uint8_t, 3> under =
        i % 31 <= 25 ? segments[0].colour : std::array<std::uint8_t, 3>{};
    ASSERT_THAT(colour_at(picture, i % 31, i / 31),
                ::testing::ElementsAreArray(i < 300 && i != 7 ? segments[i + 1].colour : under))
        << i;
  }
}

TEST_P(Segments, InThreeDimensionsBallsAreRoundAndFainterBehindTheVolume) {
  VolumeLayout drifting = even_layout(61, 59, 41, {1, 1, 1.2});
  for (int k = 10; k < 25; ++k) drifting.slices[k].origin.x += 3.3;
  for (const VolumeLayout& layout :
       {even_layout(61, 59, 47), awkward_layout(67, 75, 45, 0.9, {1, 1.4}), drifting}) {
    const auto ball = [&](Vector3 centre, double radius, std::array<std::uint8_t, 3> colour) {
      return segment_where(layout, colour, [=](Vector3 at) { return length(at - centre) < radius; });
    };
    // The camera looks along y at a wall from y = -2 to 2. The red ball is before it, and the others behind.
    const std::array balls{ball({-10, -12, 0}, 9, {200, 0, 0}), ball({10, 17, 0}, 6, {0, 200, 0}),
                           ball({-10, 17, 0}, 6, {0, 0, 200})};
    const HostVolume wall(layout, ElementType::i16, [](Vector3 at) { return 100 * (2 - std::abs(at.y)); });
    const RayCaster caster(stream, on_device(wall), {{0, {0, 0, 0}, 0}, {1, {0, 0, 0}, 1}});
    const SegmentOverlay overlay(stream, layout, balls);
    const Plane camera{
        .centre = {0, -100, 0}, .right = {1, 0, 0}, .down = {0, 0, -1}, .width = 45, .height = 23};
    const DeviceArray depths = padded_array({45, 23, 1, ElementType::f32});
    const auto draw = [&](const RayOptions& options, const std::vector<int>& hidden = {}) {
      const DeviceArray target = padded_array({45, 23, 4});
      caster.render(stream, camera, {.shade = false, .clips = options.clips}, target, depths);
      overlay.draw_surfaces(stream, camera, options, 1, target, depths, hidden);
      return to_host(stream, target);
    };
    const Image picture = draw({});
    EXPECT_NEAR(element(to_host(stream, depths), 22, 11, 0), 98, 0.6);
    EXPECT_EQ(max_difference(picture, draw({.skip_empty = false})), 0);
    // The ball is made of voxels, so its shading follows a sphere's on average, not at each pixel.
    std::vector<double> errors;
    for (int y = 0; y < 23; ++y) {
      for (int x = 0; x < 23; ++x) {
        const double radius = std::hypot(x - 12, y - 11);
        const double red = element(picture, x, y, 0);
        if (radius < 7.5) errors.push_back(std::abs(red - 50 - 150 * std::sqrt(1 - radius * radius / 81)));
        ASSERT_TRUE(red > 0 ? radius < 10.5 : radius > 7.5) << x << ", " << y;
      }
    }
    EXPECT_LT(std::reduce(errors.begin(), errors.end()) / std::ssize(errors), 10);
    const Image flat = draw({.shade = false});
    EXPECT_THAT(colour_at(flat, 12, 11), ::testing::ElementsAre(200, 0, 0));
    EXPECT_THAT(colour_at(flat, 32, 11), ::testing::ElementsAre(0, 100, 0));
    EXPECT_EQ(element(draw({.shade = false}, {0}), 12, 11, 2), 100);
    EXPECT_EQ(element(draw({.shade = false, .clips = {{{0, 5, 0}, {0, -1, 0}}}}), 12, 11, 2), 200);
    overlay.draw_surfaces(stream, {.height = 0}, {}, 1, DeviceArray(stream, {Plane().width, 0, 4}));
    EXPECT_THAT(
        [&] {
          overlay.draw_surfaces(stream, camera, {}, 1, padded_array({45, 23, 4}), padded_array({45, 23}));
        },
        throws<InputError>("depths"));
  }
}

TEST(Contours, OfABoxHoldItsVoxelsOnAnyGrid) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> side(2, 6);
  const VolumeLayout layout = awkward_layout(31, 29, 17, 0.8, {1, 1.5});
  for (int trial = 0; trial < 10; ++trial) {
    const double x = side(random);
    const double y = side(random);
    Contours box;
    for (const double z : {-3, -1, 1, 3}) box.push_back({{-x, -y, z}, {x, -y, z}, {x, y, z}, {-x, y, z}});
    const Segment expected = segment_where(layout, {}, [&](Vector3 point) {
      return std::abs(point.x) < x && std::abs(point.y) < y && std::abs(point.z + 0.001) < 4;
    });
    EXPECT_EQ(rasterise_contours({&box, 1}, layout, false)[0], expected.voxels) << trial;
  }
}

}  // namespace
}  // namespace pixmoor::testing
