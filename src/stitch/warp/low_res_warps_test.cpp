#include "stitch/warp/low_res_warps.h"

#include <gtest/gtest.h>

#include "stitch/photometry/cell_tones.h"
#include "stitch/photometry/tone.h"
#include "stitch/thumbnail.h"
#include "synthetic/scene.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

LowResWarps warped(const ImageInfo& photo, const WarpMap& map, Projection projection) {
  const Canvas canvas = plan_canvas(std::array{map.camera}, {.projection = projection});
  return warp_thumbnails(std::array{&photo}, std::array{WarpMap{canvas.local(map.camera), map.displacement}},
                         canvas);
}

ImageInfo photo_with(Size thumbnail) {
  ImageInfo photo;
  photo.shape = {803, 601, 3};
  photo.thumbnail = random_image({thumbnail.width, thumbnail.height, 3}, 1);
  return photo;
}

void expect_cells_follow(const ImageInfo& photo, WarpMap map, Projection projection) {
  const LowResWarps low_res = warped(photo, map, projection);
  const Camera& camera = map.camera = low_res.grid.local(map.camera);
  const Rect area = low_res.images[0].area;
  int covered = 0;
  int wrong = 0;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) {
      const Cell& cell = *low_res.find(0, low_res.wrapped(x), y);
      const Point pixel = map.project(low_res.grid.direction(x, y)).value_or(Point{-9, -9});
      wrong +=
          cell.is_covered() != (camera.contains(pixel) && Thumbnail(photo).mask_at(pixel) >= 128) ? 1 : 0;
      if (!cell.is_covered()) continue;
      ++covered;
      const std::array<float, 3> colour = Thumbnail(photo).colour(pixel);
      for (int c = 0; c < 3; ++c) ASSERT_NEAR(cell.colour[c], colour[c], 0.6);
      ASSERT_NEAR(cell.across + 0.5, 256 * (pixel.x + 0.5) / camera.width, 0.51);
      ASSERT_NEAR(cell.down + 0.5, 256 * (pixel.y + 0.5) / camera.height, 0.51);
      ASSERT_NEAR(
          cell.squared_radius,
          255 * std::min(1.0, squared_distance(pixel, camera.centre()) / camera.squared_half_diagonal()),
          0.51);
    }
  }
  EXPECT_GT(covered, 5000);
  EXPECT_LE(wrong, covered / 1000);  // floats may put a cell on the other side of an edge
}

TEST(LowResWarps, CellsFollowTheWarpMap) {
  Camera camera{803, 601, 600, -0.03, rotation_from(0, 10, 7), Lens::rectilinear, false, {0.01, 0}, {5, -3}};
  for (const Projection projection : {Projection::planar, Projection::cylindrical, Projection::stereographic})
    expect_cells_follow(photo_with({101, 75}), {camera}, projection);
  expect_cells_follow(photo_with({1, 1}), {camera}, Projection::spherical);
  ImageInfo masked = photo_with({101, 75});
  masked.thumbnail_mask = make_image({101, 75}, [](int x, int y, int) { return x > y ? 255 : 0; });
  camera.lens = Lens::equisolid;
  expect_cells_follow(masked, {camera, {2, 2, {{3, 0}, {-2, 1}, {0, 4}, {1, 1}}}}, Projection::spherical);
}

TEST(LowResWarps, ColumnsWrapFromBeyondTheRightEdge) {
  LowResWarps low_res;
  low_res.grid.width = 10;
  for (int x = -10; x < 30; ++x) EXPECT_EQ(low_res.wrapped(x), (x + 10) % 10);
}

TEST(LowResWarps, CellsTakeThePhotosTone) {
  PhotoTone tone{tone_of({{1.8, 1.5, 0.7}, {-0.3, 0.1}}, {2.2, 0.05, 0.4}), {2, 3}};
  set_top(tone.curve, 340);
  for (int node = 0; node < 6; ++node)
    tone.exposure_gains.cells.push_back({0.8F + 0.1F * static_cast<float>(node), 1, 1.1F});
  const std::vector<Cell> before =
      warped(photo_with({101, 75}), {{803, 601, 600}}, Projection::planar).images[0].cells;
  std::vector<Cell> after = before;
  correct_cells(after, tone);
  const auto fraction = [](int byte) { return static_cast<float>(byte) / 255; };
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Cell& cell = before[i];
    const kernels::float4 colour = kernels::apply_tone(
        tone.curve, tone.gains_at(fraction(cell.across), fraction(cell.down), fraction(cell.squared_radius)),
        {255 * fraction(cell.colour[0]), 255 * fraction(cell.colour[1]), 255 * fraction(cell.colour[2]), 0});
    const std::array levels{colour.x, colour.y, colour.z};
    for (int c = 0; c < 3; ++c) ASSERT_NEAR(after[i].colour[c], std::min(levels[c], 255.0F), 0.51);
    ASSERT_EQ(after[i].weight, cell.weight);
  }
}

}  // namespace
}  // namespace pixmoor::testing
