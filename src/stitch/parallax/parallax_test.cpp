// Stitches of a scene with depth, whose cameras are known but do not share one centre.
#include "stitch/parallax/seam_points.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"
#include "testing/room.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Bending);

struct Shoot {
  Shoot(Room scene, std::vector<Camera> turned, double arm)
      : room(std::move(scene)), cameras(std::move(turned)) {
    for (const Camera& camera : cameras) {
      positions.push_back(on_arm(camera, arm));
      photos.push_back({room.view(camera, positions.back())});
    }
  }

  Room room;
  std::vector<Camera> cameras;
  std::vector<Vector3> positions;
  std::vector<Photo> photos;
};

/// At points of the seams, how far the second photo's pixel is from the one that shows what the first's does.
/// In ascending order.
std::vector<double> true_steps(const Shoot& shoot, const Layout& layout) {
  const Seams& seams = layout.seams.value();
  const auto [left, top, width, height] = seams.extent;
  const Canvas grid{seams.projection,
                    seams.labels.width,
                    seams.labels.height,
                    {left, top},
                    {width / seams.labels.width, height / seams.labels.height},
                    width > 2 * pi - 1e-6,
                    {seams.orientation}};
  const std::vector<WarpMap> maps = with_warps(warp_maps_of(layout, grid), seams.warps);
  std::vector<double> steps;
  for (const SeamPoint& point : find_seam_points(grid, seams.labels.cells, maps)) {
    const auto [a, b] = point.views;
    const Vector3 seen =
        shoot.room.hit(shoot.positions[a], shoot.cameras[a].ray(maps[a].project(point.direction).value()));
    steps.push_back(std::sqrt(squared_distance(shoot.cameras[b].project(seen - shoot.positions[b]).value(),
                                               maps[b].project(point.direction).value())));
  }
  std::ranges::sort(steps);
  return steps;
}

double percentile(const std::vector<double>& sorted, int percent) {
  return sorted.at((sorted.size() - 1) * percent / 100);
}

/// The largest change of length in any photo, as a fraction.
double largest_strain(const Layout& layout) {
  double largest = 0;
  for (std::size_t i = 0; i < layout.seams->warps.size(); ++i) {
    const DisplacementGrid& grid = layout.seams->warps[i];
    for (int y = 1; y < grid.height; ++y) {
      for (int x = 1; x < grid.width; ++x) {
        largest = std::max(
            {largest,
             std::abs(grid.at(x, y).x - grid.at(x - 1, y).x) * (grid.width - 1) / layout.photos[i].width,
             std::abs(grid.at(x, y).y - grid.at(x, y - 1).y) * (grid.height - 1) / layout.photos[i].height});
      }
    }
  }
  return largest;
}

void expect_seams_meet(Stream& stream, const Shoot& shoot, const Layout& given) {
  const std::vector<double> before =
      true_steps(shoot, Stitcher(stream, shoot.photos, {.parallax = Parallax::off}).complete(given));
  const Layout layout = Stitcher(stream, shoot.photos).complete(given);
  const std::vector<double> after = true_steps(shoot, layout);
  std::cout << "median, 95% and worst step: " << percentile(before, 50) << ", " << percentile(before, 95)
            << ", " << before.back() << " px become " << percentile(after, 50) << ", "
            << percentile(after, 95) << ", " << after.back() << "\n";
  EXPECT_GT(percentile(before, 50), 3);
  EXPECT_LT(percentile(after, 50), 0.25);
  EXPECT_LT(percentile(after, 95), 1);
  EXPECT_LT(largest_strain(layout), 1.0 / 3) << "far from a fold";
}

const Camera lens{400, 300, 380};

TEST_P(Bending, PhotosMeetWhereThreeSeamsJoin) {
  std::vector<Camera> cameras(3, lens);
  cameras[0].pose = rotation_from(-18, -20, 1);
  cameras[1].pose = rotation_from(18, -21, -1);
  cameras[2].pose = rotation_from(1, 5, 0);
  expect_seams_meet(stream, {{}, cameras, 0.25}, layout_of(cameras));
}

TEST_P(Bending, PhotosMeetAcrossTheWrapAndAtThePoles) {
  const Camera disc{420, 420, 112, 0, {}, Lens::fisheye, false, {}, {}, 208};
  std::vector<Camera> cameras(2, disc);
  cameras[0].pose = rotation_from(90, 0, 0);
  cameras[1].pose = rotation_from(-90, 0, 0);
  expect_seams_meet(stream, {{}, cameras, 0.07}, layout_of(cameras));
}

TEST_P(Bending, PhotosOfANearlyFlatSceneMeet) {
  Shoot shoot({}, {lens, lens}, 0);
  shoot.positions[1] = {0.7, 0.2, 0};
  shoot.cameras[1].pose = rotation_from(20, 0, 0);
  shoot.photos[1] = {shoot.room.view(shoot.cameras[1], shoot.positions[1])};
  std::vector<Camera> flat = shoot.cameras;
  flat[1].pose = rotation_from(27, -2, 0);
  for (Camera& camera : flat) camera.is_flat = true;
  expect_seams_meet(stream, shoot, layout_of(flat));
}

TEST_P(Bending, LargePhotosMeetThoughTheirReducedCopiesAreMeasured) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const Shoot shoot({}, sweep({800, 3600, 3600}, 2, 6), 0.3);
  const Layout given = layout_of(shoot.cameras);
  const std::vector<double> before =
      true_steps(shoot, Stitcher(stream, shoot.photos, {.parallax = Parallax::off}).complete(given));
  const Layout layout = Stitcher(stream, shoot.photos).complete(given);
  const std::vector<double> after = true_steps(shoot, layout);
  EXPECT_GT(percentile(before, 50), 12);
  EXPECT_LT(percentile(after, 50), 1);
  EXPECT_LT(percentile(after, 95), 4);
  // With no room for the copies, they are made again for each pass.
  EXPECT_EQ(Stitcher(stream, shoot.photos, {.max_memory_bytes = 64 << 20}).complete(given).seams,
            layout.seams);
}

TEST_P(Bending, NothingMovesWithoutParallax) {
  const Shoot shoot({{{0.3, 2}}}, sweep(lens, 3, 30), 0);
  Stitcher stitcher(stream, shoot.photos);
  const Layout layout = stitcher.complete(layout_of(shoot.cameras));
  EXPECT_THAT(layout.seams->warps, ::testing::IsEmpty());
  EXPECT_THAT(stitcher.render(layout).worst_steps, ::testing::IsEmpty());
}

/// The length of each run of a row's pixels that pass a test.
std::vector<int> runs_in_row(const Image& image, int y,
                             const std::function<bool(const std::uint8_t*)>& test) {
  std::vector<int> runs;
  for (int x = 0; x < image.width(); ++x) {
    if (!test(image.row(y) + 3 * x)) continue;
    if (x == 0 || !test(image.row(y) + 3 * (x - 1))) runs.push_back(0);
    ++runs.back();
  }
  return runs;
}

/// The largest jump of the upper red line between columns that are four apart, beyond its own slope.
double worst_break(const Image& image) {
  std::vector<double> heights;
  for (int x = image.width() / 5; x < image.width() * 4 / 5; ++x) {
    double sum = 0;
    double total = 0;
    for (int y = 0; y < image.height() / 2; ++y) {
      const std::uint8_t* pixel = image.row(y) + 3 * x;
      const int redness = std::max(0, pixel[0] - pixel[2] - 20);
      sum += y * redness;
      total += redness;
    }
    heights.push_back(sum / total);
  }
  double worst = 0;
  for (std::size_t x = 4; x + 4 < heights.size(); ++x)
    worst = std::max(worst, std::abs(heights[x - 4] + heights[x + 4] - 2 * heights[x]));
  return worst;
}

TEST_P(Bending, ANearPostIsShownOnceAndWholeAndLinesAreUnbroken) {
  std::vector<Camera> cameras(2, lens);
  cameras[0].pose = rotation_from(-15, 3, 0);
  cameras[1].pose = rotation_from(15, -4, 0);
  for (const double across : {-0.2, 0.0, 0.15}) {
    SCOPED_TRACE(across);
    const Shoot shoot({{{across, 2.3}}}, cameras, 0.45);
    const Image image = to_host(stream, Stitcher(stream, shoot.photos).render(layout_of(cameras)).image);
    const double true_width = 2 * Room::post_radius * lens.focal / 1.86;
    for (int y = image.height() * 6 / 10; y < image.height() * 8 / 10; ++y) {
      ASSERT_THAT(runs_in_row(image, y, [](const std::uint8_t* pixel) { return pixel[2] > pixel[1] + 60; }),
                  ::testing::ElementsAre(
                      ::testing::AllOf(::testing::Gt(0.85 * true_width), ::testing::Lt(1.15 * true_width))))
          << y;
    }
    EXPECT_LT(worst_break(image), 0.8);
  }
}

TEST_P(Bending, APostOnAFloorThatIsBentStaysUpright) {
  std::vector<Camera> cameras(2, lens);
  cameras[0].pose = rotation_from(-15, -14, 0);
  cameras[1].pose = rotation_from(15, -14, 0);
  // Neither is in the overlap, where the seam would see it.
  const Shoot shoot({{{-1.1, 3.2}, {1.1, 3.2}}}, cameras, 0.5);
  const Layout layout = Stitcher(stream, shoot.photos).complete(layout_of(cameras));
  ASSERT_GT(largest_strain(layout), 0.02);
  for (const int view : {0, 1}) {
    const auto offset_of = [&](double height) {
      const Vector3 point{shoot.room.posts[view].x, height, shoot.room.posts[view].y};
      return offset_at(layout.seams->warps[view], cameras[view],
                       cameras[view].project(point - shoot.positions[view]).value());
    };
    constexpr double pixels_high = 180;
    EXPECT_LT(std::abs(offset_of(0.1).x - offset_of(1.5).x) / pixels_high, radians(1)) << view;
  }
}

TEST_P(Bending, TheStepsThatRemainAreListed) {
  const Shoot shoot({}, sweep(lens, 2, 30), 0.15);
  const Layout layout = layout_of(shoot.cameras);
  Stitcher straight(stream, shoot.photos, {.parallax = Parallax::off});
  const Panorama broken = straight.render(layout);
  ASSERT_GT(broken.worst_steps.size(), 3U);
  const std::vector<double> truth = true_steps(shoot, straight.complete(layout));
  EXPECT_THAT(broken.worst_steps[0].step_px,
              ::testing::AllOf(::testing::Gt(truth.back() / 2), ::testing::Lt(truth.back() + 0.5)));
  EXPECT_TRUE(std::ranges::is_sorted(broken.worst_steps, std::greater(), &SeamStep::step_px));
  for (const SeamStep& step : broken.worst_steps) EXPECT_NEAR(step.x, broken.width / 2.0, 100);
  for (const SeamStep& step : Stitcher(stream, shoot.photos).render(layout).worst_steps)
    EXPECT_LT(step.step_px, 1.5);
}

TEST_P(Bending, NeitherAProjectNorLittleMemoryChangesAPixel) {
  const Shoot shoot({{{0.2, 2.3}}}, sweep(lens, 3, 30), 0.3);
  const Layout given = layout_of(shoot.cameras);
  const auto picture = [&](const Layout& layout, const StitchOptions& options) {
    return to_host(stream, Stitcher(stream, shoot.photos, options).render(layout).image);
  };
  const Image direct = picture(given, {});
  const ScratchFolder folder;
  const Layout completed = Stitcher(stream, shoot.photos).complete(given);
  Project{{completed}, {}}.save(folder.path / "p.json");
  Layout loaded = Project::load(folder.path / "p.json").layouts[0];
  EXPECT_EQ(loaded.seams, completed.seams);
  EXPECT_EQ(max_difference(picture(loaded, {}), direct), 0);
  EXPECT_EQ(max_difference(picture(given, {.max_memory_bytes = 6 << 20}), direct), 0);

  const Image straight = picture(loaded, {.parallax = Parallax::off});
  EXPECT_GT(max_difference(straight, direct), 50);
  loaded.seams->warps.clear();
  EXPECT_EQ(max_difference(picture(loaded, {}), straight), 0);
  loaded.seams->warps.resize(2);
  EXPECT_THAT([&] { picture(loaded, {}); }, throws<InputError>("2 warps, for 3 photos"));
}

}  // namespace
}  // namespace pixmoor::testing
