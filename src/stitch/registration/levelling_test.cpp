#include "stitch/registration/levelling.h"

#include <gtest/gtest.h>

#include <random>

#include "camera/footprint.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/hints.h"

namespace pixmoor::testing {
namespace {

double tilt_after_levelling(const std::vector<Camera>& truth, const std::vector<ViewHints>& hints = {}) {
  std::vector<Camera> cameras = truth;
  for (Camera& camera : cameras) camera.pose = rotation_from(130, 40, -70) * camera.pose;
  level(cameras, pointers_to(hints));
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

TEST(Levelling, StandsUpARingOfPhotosOnTheirSidesAndAThetasDiscs) {
  for (const double roll : {-90, 90}) {
    std::vector<Camera> ring = sweep({800, 600, 650}, 10, 36);
    for (Camera& camera : ring) camera.pose = camera.pose * rotation_from(0, 0, roll);
    EXPECT_LT(tilt_after_levelling(ring, hints_from([](Vector3 ray) { return 128 - 60 * ray.y; }, ring)),
              1.5);
  }
  const Camera left{1280, 720, 190, 0, rotation_from(0, 0, 90), Lens::fisheye, false, {}, {-320, -40}, 315};
  Camera right = left;
  right.pose = rotation_from(180, 0, -90);
  right.centre_offset.x = 320;
  EXPECT_LT(tilt_after_levelling({left, right}), 0.1);
  EXPECT_LT(tilt_after_levelling({right, left}), 0.1);
}

TEST(Levelling, CentresThePanorama) {
  std::vector<Camera> cameras = sweep({800, 600, 650}, 7, 40);
  level(cameras);
  EXPECT_NEAR(footprint_of({cameras.front()}).west, -footprint_of({cameras.back()}).east, 1e-9);
}

/// Dark posts all round the horizon, each turned about its middle by the degrees that `lean` gives for it.
Scene posts(int count, const std::function<double(int)>& lean) {
  std::vector<Matrix3> to_post(count);
  for (int i = 0; i < count; ++i) to_post[i] = rotation_from(360.0 * i / count, 0, lean(i)).transposed();
  return [=](Vector3 ray) {
    const auto nearest = std::lround((longitude_of(ray) / (2 * pi) + 1) * count) % count;
    const Vector3 local = to_post[nearest] * ray;
    return std::abs(local.x) < 0.015 * local.z && std::abs(local.y) < 0.4 ? 60.0 : 180.0;
  };
}

Scene plumb_posts() {
  return posts(40, [](int) { return 0.0; });
}

std::vector<Camera> slanted(std::vector<Camera> cameras, double pitch, double roll) {
  for (Camera& camera : cameras) camera.pose = rotation_from(0, pitch, roll) * camera.pose;
  return cameras;
}

TEST(Levelling, StandsVerticalLinesUpright) {
  for (const auto& [pitch, roll] : {std::pair(0, 0), {0, 4}, {-10, 25}, {15, -30}}) {
    const std::vector<Camera> truth =
        slanted(sweep({800, 600, 650, -0.03, rotation_from(-30, 0, 0)}, 3, 30), pitch, roll);
    EXPECT_GT(tilt_after_levelling(truth), std::abs(roll) - 2);
    EXPECT_LT(tilt_after_levelling(truth, hints_from(plumb_posts(), truth)), 0.3) << "roll " << roll;
  }
}

TEST(Levelling, OnlyUnrollsANarrowSweepThatLooksUp) {
  std::vector<Camera> cameras(3, {800, 600, 500});
  for (int i = 0; i < 3; ++i) cameras[i].pose = rotation_from(0, 25, 7) * rotation_from(0, 20 * i - 20, 0);
  level(cameras, pointers_to(hints_from(plumb_posts(), cameras)));
  EXPECT_LT(degrees_between(cameras[1].pose, rotation_from(0, 0, 7)), 1);
}

TEST(Levelling, RightsOneFrameOfTwoFisheyes) {
  std::vector<Camera> truth(2, {.width = 2000, .height = 1000, .focal = 290, .lens = Lens::fisheye});
  for (int i = 0; i < 2; ++i) {
    truth[i].pose = rotation_from(0, 18, -22) * rotation_from(180 * i, 0, 0);
    truth[i].centre_offset.x = 1000 * i - 500;
    truth[i].circle_radius = 490;
  }
  std::vector<ViewHints> hints = hints_from(plumb_posts(), truth, 700);
  std::ranges::transform(hints[0].preview.cells, hints[1].preview.cells, hints[0].preview.cells.begin(),
                         std::ranges::max);
  hints[1] = hints[0];
  EXPECT_LT(tilt_after_levelling(truth, hints), 0.3);
}

TEST(Levelling, IsNotTiltedByWhatLeans) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 4, 30);
  const auto expect_unmoved = [&](const Scene& scene, const char* what) {
    EXPECT_NEAR(tilt_after_levelling(truth, hints_from(scene, truth)), tilt_after_levelling(truth), 1e-6)
        << what;
  };
  std::mt19937 random(1);
  expect_unmoved(posts(40, [&](int) { return 3 + std::uniform_real_distribution(-8.0, 8.0)(random); }),
                 "trunks");
  const Vector3 across = rotation_from(45, 0, 8).column(0);
  expect_unmoved(
      [&](Vector3 ray) {
        return std::fmod(std::abs(dot(ray, across)), 0.03) < 0.015 && std::abs(dot(ray, across)) < 0.025
                   ? 60.0
                   : 180.0;
      },
      "one mast");
  expect_unmoved(
      [](Vector3 ray) { return ray.y > 0.1 && std::fmod(100 + ray.x / ray.y, 0.5) < 0.25 ? 60.0 : 180.0; },
      "stripes on the ground");
}

TEST(Levelling, TakesNoLinesFromTheEdgesOfMasks) {
  const std::vector<Camera> truth = sweep({800, 600, 650}, 4, 30);
  const Scene fence = [scene = plumb_posts()](Vector3 ray) {
    return scene(rotation_from(0, 0, 10) * ray) < 100 ? 0.0 : 180.0;
  };
  std::vector<ViewHints> hints = hints_from(fence, truth);
  for (ViewHints& view : hints)
    std::ranges::replace_if(view.preview.cells, [](int cell) { return cell < 180; }, 0);
  EXPECT_NEAR(tilt_after_levelling(truth, hints), tilt_after_levelling(truth), 1e-6);
}

TEST(Levelling, LeavesARealParkAsItIs) {
  PIXMOOR_NEEDS_DATA("equirect/rhein.jpg");
  const Image park = read_photo(data_path("equirect/rhein.jpg")).image;
  for (int yaw = 0; yaw < 360; yaw += 90) {
    const std::vector<Camera> truth = sweep({800, 600, 900, 0, rotation_from(yaw, 5, 0)}, 4, 25);
    const auto hints = hints_from([&](Vector3 ray) { return colour_towards(park, ray).y; }, truth);
    EXPECT_NEAR(tilt_after_levelling(truth, hints), tilt_after_levelling(truth), 1e-6);
  }
}

TEST(Levelling, FollowsAGimbalThatAgreesWithTheCameras) {
  std::vector<Camera> truth(3, {800, 600, 650});
  std::vector<ViewHints> hints(3);
  for (int i = 0; i < 3; ++i) {
    truth[i].pose = rotation_from(20, -20 - 25 * i, 0);
    hints[i].gimbal_degrees = {-110.0 + i, -20.0 - 25 * i, 0};
  }
  const double without = tilt_after_levelling(truth);
  EXPECT_GT(without, 40);
  EXPECT_LT(tilt_after_levelling(truth, hints), 0.01);

  hints[2].gimbal_degrees = hints[0].gimbal_degrees;
  EXPECT_NEAR(tilt_after_levelling(truth, hints), without, 1e-6) << "a stuck reading";
  hints[2].gimbal_degrees.reset();
  EXPECT_NEAR(tilt_after_levelling(truth, hints), without, 1e-6) << "a missing reading";
}

TEST(Levelling, JoinsACircleWhereItIsPlainInAnyOrder) {
  const Scene scene = [posts = plumb_posts()](Vector3 ray) {
    return std::abs(longitude_of(ray) - radians(100)) < radians(20) ? 180.0 : posts(ray);
  };
  const std::vector<Camera> truth = slanted(sweep({800, 600, 500}, 7, 360.0 / 7), 0, 6);
  std::vector<ViewHints> hints = hints_from(scene, truth);
  std::vector<Camera> cameras = truth;
  level(cameras, pointers_to(hints));
  const Vector3 join = frame_change(cameras, truth) * Vector3{0, 0, -1};
  EXPECT_NEAR(longitude_of(join), radians(100), radians(3));

  std::vector<Camera> shuffled = truth;
  for (Camera& camera : shuffled) camera.pose = rotation_from(33, 70, 5) * camera.pose;
  std::ranges::rotate(shuffled, shuffled.begin() + 3);
  std::ranges::rotate(hints, hints.begin() + 3);
  level(shuffled, pointers_to(hints));
  EXPECT_LT(degrees_between(shuffled[0].pose, cameras[3].pose), 1e-3);
}

TEST(Levelling, FacesTheFirstCameraOfACircleWithoutPreviews) {
  for (const int hint_count : {0, 8}) {
    std::vector<Camera> cameras = sweep({800, 600, 500, 0, rotation_from(77, 0, 0)}, 8, 45);
    level(cameras, pointers_to(std::vector<ViewHints>(hint_count)));
    EXPECT_NEAR(longitude_of(cameras[0].axis()), 0, 1e-9);
  }
}

}  // namespace
}  // namespace pixmoor::testing
