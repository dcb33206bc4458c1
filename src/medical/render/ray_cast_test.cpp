#include "base/linear_algebra.h"
#include "medical/render/bricks.h"
#include "testing/images.h"
#include "testing/volumes.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_VOLUME_SUITE(RayCast);

/// Balls far apart, so that there is space to skip.
double balls(Vector3 at) {
  const double nearest =
      std::min({length(at - Vector3{-14, 9, -12}) - 7, length(at - Vector3{12, -11, 10}) - 9,
                length(at - Vector3{3, 17, 16}) - 2.5});
  return std::clamp(300 - 500 * nearest, -1000.0, 1200.0);
}

TEST_P(RayCast, AUniformSlabAbsorbsAsItsLengthSays) {
  // 20 mm thick, from z = -10 to 10.
  const HostVolume host(even_layout(90, 90, 8, {1, 1, 2.5}), ElementType::i16, [](Vector3) { return 500; });
  const RayCaster caster(stream, on_device(host), {{0, {1, 0.5F, 0}, 0}, {1000, {1, 0.5F, 0}, 0.1F}});
  const auto expect_length = [&](Vector3 normal, const std::vector<Clip>& clips, double mm) {
    Plane camera = fit_plane(host.layout, normal, 5, 3);
    camera.pixel_mm = 1;
    const double absorbed = 255 * (1 - std::pow(0.95, mm));
    const Image expected =
        make_image({5, 3, 4}, [&](int, int, int c) { return c == 3 ? 255 : absorbed * (1 - c / 2.0); });
    for (const double step : {0.5, 3.0}) {
      const DeviceArray target = padded_array(expected.shape());
      caster.render(stream, camera, {.clips = clips, .step_voxels = step}, target);
      EXPECT_LE(max_difference(to_host(stream, target), expected), 1) << mm;
    }
  };
  expect_length(axial, {}, 20);
  expect_length({1, 0, 1}, {}, 20 * std::sqrt(2));
  expect_length(axial, {{{0, 0, -3}, {0, 0, 1}}}, 7);
  expect_length(axial, {{{-9, 0, 0}, {1, 0, 0}}}, 0);
  // Clips along the faces do not count towards the limit, and the tightest holds.
  std::vector<Clip> crop{{{0, 0, -6}, {0, 0, -1}}};
  for (const double z : {9, 4, 2, 3, 5, 6, 7, 30}) crop.push_back({{0, 0, z}, {0, 0, 1}});
  expect_length(axial, crop, 8);
}

TEST_P(RayCast, SkippingChangesNoPixelByMoreThanALevel) {
  VolumeLayout drifting = even_layout(61, 59, 31, {1, 1, 2});
  for (int k = 10; k < 20; ++k) drifting.slices[k].origin.y += 4.3;
  for (const VolumeLayout& layout :
       {even_layout(61, 59, 57), awkward_layout(67, 75, 45, 0.9, {2, 0.5, 1.7}), drifting}) {
    RayCaster caster(stream, on_device(HostVolume(layout, ElementType::i16, balls)), transfer_preset("skin"));
    caster.set_transfer(stream, transfer_preset("bone"));
    for (const Vector3 normal : {axial, Vector3{-1, 0.7, 0.4}}) {
      const Plane camera = fit_plane(layout, normal, 57, 43);
      for (RayOptions options : {RayOptions{}, RayOptions{.mip = DisplayOptions{.window = {0, 2000}}}}) {
        const Image skipped = to_host(stream, caster.render(stream, camera, options));
        options.skip_empty = false;
        EXPECT_LE(max_difference(skipped, to_host(stream, caster.render(stream, camera, options))), 1);
        EXPECT_GT(std::count_if(skipped.row(0), skipped.row(43), [](int level) { return level > 100; }),
                  57 * 43 + 150);
      }
    }
  }
}

TEST_P(RayCast, EachBrickKnowsHowFarTheNearestMatterIs) {
  const kernels::Bricks bricks{23, 3, 5};
  std::vector<std::uint32_t> ranges(23 * 3 * 5, 0x1000'0000);
  ranges[(4 * 3 + 1) * 23 + 2] = 0x9000'0000;
  // As with every preset, the table starts where the matter does.
  std::vector<kernels::float4> transfer(kernels::transfer_entries, {1, 1, 1, 1});
  transfer[0].w = 0;
  const std::vector<int> found =
      find_clearances(stream, bricks, {stream, ranges}, transfer, {0.5F, 4000}).read(stream);
  for (int i = 0; i < 23 * 3 * 5; ++i) {
    const int away = std::max({std::abs(i % 23 - 2), std::abs(i / 23 % 3 - 1), 4 - i / 69});
    ASSERT_EQ(found[i], std::min(away, kernels::max_clearance)) << i;
  }
}

TEST_P(RayCast, ATiltedScanOfABallIsRoundAndLitFromTheEye) {
  VolumeLayout layout = awkward_layout(50, 56, 27, 0.8, {2, 0.6, 2.5});
  layout.slices[13].slope = 0.25;
  const HostVolume host(layout, ElementType::i16, [](Vector3 at) { return 100 * (14 - length(at)); });
  const RayCaster caster(stream, on_device(host), {{0, {0.5F, 0.5F, 0.5F}, 0}, {1, {0.5F, 0.5F, 0.5F}, 1}});
  for (const Vector3 normal : {coronal, Vector3{1, -1, 2}}) {
    Plane camera = fit_plane(layout, normal, 33, 33);
    camera.pixel_mm = 1;
    const Image lit = to_host(stream, caster.render(stream, camera));
    const Image peaks =
        to_host(stream, caster.render(stream, camera, {.mip = DisplayOptions{.window = {0, 2550}}}));
    for (int y = 0; y < 33; ++y) {
      for (int x = 0; x < 33; ++x) {
        const double radius = std::hypot(x - 16, y - 16);
        const double facing = std::sqrt(std::max(1 - radius * radius / (14 * 14), 0.0));
        const double level = 255 * (0.5 * (0.25 + 0.75 * facing) + 0.2 * std::pow(facing, 32));
        if (radius < 13 || radius > 14.1) {
          ASSERT_NEAR(element(lit, x, y, 0), radius < 14 ? level : 0, 9) << x << ", " << y;
        }
        if (radius > 6 && radius < 17) {
          ASSERT_NEAR(element(peaks, x, y, 0), 127.5 + 10 * (14 - radius), 2) << x << ", " << y;
        }
      }
    }
  }
}

TEST_P(RayCast, ColourCountsAsLumaAndPaddingAsTheLowestValue) {
  const RayOptions peaks{.mip = DisplayOptions{.window = {}}};
  const Plane camera{.width = 2, .height = 1};
  const HostVolume colour(even_layout(2, 1, 2),
                          make_image({2, 2, 3}, [](int x, int, int c) { return c == x ? 200 : 0; }));
  HostVolume padded(even_layout(2, 1, 2),
                    make_image({2, 2}, [](int x, int y, int) { return x == 0 ? 250 : 60 + 57 * y; }));
  padded.layout.padding = {250, 250};
  for (const HostVolume& host : {colour, padded}) {
    const Image picture =
        to_host(stream, RayCaster(stream, on_device(host), {{0}}).render(stream, camera, peaks));
    EXPECT_NEAR(element(picture, 0, 0, 0), 60, 1);
    EXPECT_NEAR(element(picture, 1, 0, 0), 117, 1);
  }
}

TEST_P(RayCast, PlanesAndRaysLeaveAHoleInTheStackBlack) {
  VolumeLayout layout = even_layout(5, 5, 8);
  for (int k = 0; k < 8; ++k) layout.slices[k].origin.z = k < 4 ? k - 8 : k + 1;
  layout.unscanned = {{-4.5, 4.5}};
  const Volume volume =
      on_device(HostVolume(layout, ElementType::i16, [](Vector3 at) { return 300 + at.z; }));
  const Plane plane{.right = {1, 0, 0}, .down = {0, 0, -1}, .width = 3, .height = 17};
  Plane slab = plane;
  slab.thickness_mm = 2;
  const DisplayOptions white{.window = {0, 10}};
  const RayCaster caster(stream, volume, {{0, {1, 1, 1}, 1}});
  for (const DeviceArray& drawn :
       {render_plane(stream, volume, plane, white), render_plane(stream, volume, slab, white),
        caster.render(stream, plane, {.shade = false}), caster.render(stream, plane, {.mip = white})}) {
    const Image picture = to_host(stream, drawn);
    for (int y = 0; y < 17; ++y) ASSERT_EQ(element(picture, 1, y, 0), std::abs(y - 8) < 5 ? 0 : 255) << y;
  }
}

TEST_P(RayCast, RefusesWhatItCannotDraw) {
  const Volume volume =
      on_device(HostVolume(even_layout(3, 1, 1), ElementType::f32, [](Vector3) { return NAN; }));
  EXPECT_THAT([&] { RayCaster(stream, volume, {}); }, throws<InputError>("no points"));
  EXPECT_THAT([&] { RayCaster(stream, volume, {{1}, {0}}); }, throws<InputError>("must rise"));
  const RayCaster caster(stream, volume, transfer_preset("bone"));
  EXPECT_THAT([&] { caster.render(stream, {}, {.step_voxels = 0}); }, throws<InputError>("step_voxels"));
  EXPECT_THAT([&] { caster.render(stream, {}, {.clips = {{}}}); }, throws<InputError>("clip"));
  EXPECT_TRUE(caster.render(stream, {.height = 0}).shape().empty());
  EXPECT_EQ(element(to_host(stream, caster.render(stream, {.width = 1, .height = 1})), 0, 0, 0), 0);
}

}  // namespace
}  // namespace pixmoor::testing
