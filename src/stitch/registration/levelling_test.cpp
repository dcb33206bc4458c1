#include "stitch/registration/levelling.h"

#include <gtest/gtest.h>

#include "camera/footprint.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"

namespace pixmoor::testing {
namespace {

double tilt_after_levelling(const std::vector<Camera>& truth) {
  std::vector<Camera> cameras = truth;
  for (Camera& camera : cameras) camera.pose = rotation_from(130, 40, -70) * camera.pose;
  level(cameras);
  return std::acos(std::min(1.0, frame_change(cameras, truth).values[4])) * 180 / pi;
}

TEST(Levelling, FindsTheHorizonOfRowsAndColumns) {
  EXPECT_LT(tilt_after_levelling(sweep({800, 600, 650, 0, rotation_from(0, 20, 0)}, 5, 30)), 1.5);
  EXPECT_LT(tilt_after_levelling(sweep({800, 600, 650, 0, rotation_from(0, -35, 0)}, 10, 36)), 0.5);

  std::vector<Camera> column(4, {800, 600, 650});
  for (int i = 0; i < 4; ++i) column[i].pose = rotation_from(0, 25 * i - 37.5, i % 2 == 0 ? 0.5 : -0.5);
  EXPECT_LT(tilt_after_levelling(column), 1.5);
}

TEST(Levelling, AllowsForAPhotoOnItsSide) {
  std::vector<Camera> cameras = sweep({800, 600, 650}, 4, 30);
  cameras[1].pose = cameras[1].pose * rotation_from(0, 0, 90);
  EXPECT_LT(tilt_after_levelling(cameras), 1.5);
}

TEST(Levelling, CentresThePanorama) {
  std::vector<Camera> cameras = sweep({800, 600, 650}, 7, 40);
  level(cameras);
  EXPECT_NEAR(footprint_of({cameras.front()}).west, -footprint_of({cameras.back()}).east, 1e-9);
}

}  // namespace
}  // namespace pixmoor::testing
