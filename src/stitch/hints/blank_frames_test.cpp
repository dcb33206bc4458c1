#include "stitch/hints/blank_frames.h"

#include <gmock/gmock.h>

#include "camera/footprint.h"
#include "testing/cameras.h"
#include "testing/hints.h"
#include "testing/panoramas.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Rough ground below the horizon, and a clear sky above it.
double landscape(Vector3 ray) {
  return ray.y > 0 ? 90 + 50 * std::sin(90 * ray.x) * std::sin(70 * ray.z + 80 * ray.y) : 200 + 40 * ray.y;
}

/// A shoot whose `lost` photos matched nothing.
struct Shoot {
  Shoot(const std::vector<Vector2>& yaws_and_pitches, const std::vector<int>& lost) {
    for (const auto& [yaw, pitch] : yaws_and_pitches) {
      const double shake = std::sin(7.0 * static_cast<double>(truth.size()));
      truth.push_back({800, 600, 650, -0.02, rotation_from(yaw + shake, pitch - 0.7 * shake, 0)});
    }
    graph.photos = layout_of(truth).photos;
    graph.hints = hints_from(landscape, truth, 120);
    project.layouts = {layout_of(truth)};
    for (const int photo : lost) {
      std::erase_if(project.layouts[0].photos, [&](const PlacedPhoto& one) { return one.index == photo; });
      project.left_out.push_back({graph.photos[photo].name, "no detail", photo});
    }
  }

  void record_gimbal() {
    for (std::size_t i = 0; i < truth.size(); ++i) {
      const Vector3 axis = truth[i].axis();
      graph.hints[i].gimbal_degrees = {longitude_of(axis) * 180 / pi + 140, -latitude_of(axis) * 180 / pi, 0};
    }
  }

  void expect_all_placed(double degrees, const std::string& means) {
    const std::size_t lost = project.left_out.size();
    const std::string name = project.left_out.at(0).name;
    CaughtWarnings warnings;
    place_blank_frames(graph, project);
    ASSERT_TRUE(project.left_out.empty()) << project.left_out[0].name;
    const std::vector<Camera> found = cameras_of(project.layouts[0]);
    EXPECT_LT(worst_rotation_error(found, truth), degrees);
    EXPECT_EQ(worst_focal_error(found, truth), 0);
    EXPECT_EQ(warnings.codes, std::vector<std::string>(lost, "blank_frame"));
    EXPECT_THAT(warnings.messages, ::testing::Contains(::testing::AllOf(HasSubstr(name), HasSubstr(means))));
  }

  void expect_unchanged() {
    const Project before = project;
    place_blank_frames(graph, project);
    EXPECT_TRUE(project == before);
  }

  std::vector<Camera> truth;
  MatchGraph graph;
  Project project;
};

std::vector<Vector2> rows(int columns, const std::vector<double>& pitches, bool is_serpentine = false) {
  std::vector<Vector2> angles;
  for (std::size_t row = 0; row < pitches.size(); ++row) {
    for (int i = 0; i < columns; ++i)
      angles.push_back({40.0 * (is_serpentine && row % 2 == 1 ? columns - 1 - i : i), pitches[row]});
  }
  return angles;
}

TEST(BlankFrames, AreFoundInRowsAndColumns) {
  Shoot(rows(5, {35}), {2}).expect_all_placed(3, "pattern");
  Shoot(rows(4, {-25, 5, 35}), {8, 9, 10, 11}).expect_all_placed(3, "pattern");
  Shoot(rows(4, {35, 5, -25}, true), {0, 3}).expect_all_placed(3, "pattern");
  Shoot(rows(9, {5, 35}), {9, 13, 14}).expect_all_placed(3, "pattern");

  std::vector<Vector2> columns;
  for (const double yaw : {0, 40, 80, 120}) {
    for (const double pitch : {35, 5, -25}) columns.push_back({yaw, pitch});
  }
  Shoot(columns, {0, 3, 6, 9}).expect_all_placed(3, "pattern");
}

TEST(BlankFrames, AreFoundInARowOfItsOwnLength) {
  std::vector<Vector2> angles = rows(9, {5});
  for (int i = 0; i < 6; ++i) angles.push_back({60.0 * i, 40});
  Shoot(angles, {11}).expect_all_placed(3, "pattern");
}

TEST(BlankFrames, FollowTheTimesBeforeTheNames) {
  Shoot shoot(rows(4, {5, 35}), {5});
  for (int i = 0; i < 8; ++i) {
    shoot.graph.photos[i].name = std::to_string(i * 5 % 8);
    shoot.graph.hints[i].taken = "2024:05:31 18:02:0" + std::to_string(i);
  }
  shoot.project.left_out[0].name = shoot.graph.photos[5].name;
  shoot.expect_all_placed(3, "pattern");
}

TEST(BlankFrames, NeedAGimbalWhereThereIsNoPattern) {
  Shoot shoot({{0, 5}, {75, 0}, {20, 75}, {30, 40}, {35, -10}, {50, 8}}, {2, 3});
  shoot.expect_unchanged();
  shoot.record_gimbal();
  shoot.project.layouts[0].overlaps = {{1, 3, 50, 0.5}};
  shoot.expect_all_placed(0.01, "gimbal");
  EXPECT_THAT(shoot.project.layouts[0].overlaps, ElementsAre(Overlap{1, 5, 50, 0.5}));
}

TEST(BlankFrames, MayBeExposedDifferently) {
  Shoot shoot(rows(4, {5, 35}), {5});
  for (std::uint8_t& level : shoot.graph.hints[5].preview.cells) level = level * 6 / 10;
  shoot.expect_all_placed(3, "pattern");
}

TEST(BlankFrames, StayOutIfTheyShowSomethingElse) {
  for (const bool has_gimbal : {false, true}) {
    const auto expect_refused = [&](int photo, const Scene& shown) {
      Shoot shoot(rows(4, {5, 35}), {photo});
      if (has_gimbal) shoot.record_gimbal();
      shoot.graph.hints[photo].preview = hints_from(shown, shoot.truth[photo], 120).preview;
      shoot.expect_unchanged();
    };
    expect_refused(5, [](Vector3) { return 6.0; });                      // a lens cap
    expect_refused(5, [](Vector3) { return 40.0; });                     // too dark for this sky
    expect_refused(5, [](Vector3 ray) { return landscape(ray * -1); });  // another scene
    expect_refused(1, [](Vector3) { return 190.0; });  // sky, where the neighbours show ground
  }
}

TEST(BlankFrames, StayOutIfNoPhotoIsLikeThem) {
  Shoot shoot(rows(4, {5, 35}), {5});
  shoot.graph.photos[5].focal_px *= 2;
  shoot.expect_unchanged();
}

}  // namespace
}  // namespace pixmoor::testing
