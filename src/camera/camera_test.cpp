#include "camera/camera.h"

#include <gtest/gtest.h>

#include "camera/footprint.h"
#include "pixmoor/names.h"
#include "synthetic/scene.h"

namespace pixmoor::testing {
namespace {

/// Each lens's radius as the textbooks give it.
double textbook_radius(Lens lens, double angle) {
  switch (lens) {
    case Lens::rectilinear:
      return std::tan(angle);
    case Lens::fisheye:
      return angle;
    case Lens::equisolid:
      return 2 * std::sin(angle / 2);
    case Lens::stereographic:
      return 2 * std::tan(angle / 2);
    default:
      return NAN;
  }
}

class EachLens : public ::testing::TestWithParam<std::size_t> {
 protected:
  /// Rays of several lengths, from the axis out to 130 degrees where the lens reaches so far.
  std::vector<Vector3> rays() const {
    std::vector<Vector3> all{{0, 0, 2}};
    for (int degrees = 1; degrees <= (is_fisheye(lens) ? 130 : 70); degrees += 13) {
      const double sine = std::sin(radians(degrees));
      all.push_back(Vector3{sine * std::cos(degrees), sine * std::sin(degrees), std::cos(radians(degrees))} *
                    (0.1 * degrees));
    }
    return all;
  }

  Lens lens = static_cast<Lens>(GetParam());
  Camera distorted{800, 600, 150, -0.04, {}, lens, false, {0.01, -0.008}, {7, -4}};
};
INSTANTIATE_TEST_SUITE_P(Of, EachLens,
                         ::testing::Range<std::size_t>(0, static_cast<std::size_t>(Lens::automatic)),
                         [](const auto& lens) { return std::string(names_of<Lens>[lens.param]); });

TEST_P(EachLens, ProjectsAsTheTextbookSays) {
  const Camera camera{801, 601, 150, 0, {}, lens};
  for (const Vector3 ray : rays()) {
    const double sideways = std::hypot(ray.x, ray.y);
    const double angle = std::atan2(sideways, ray.z);
    const double scale = sideways > 0 ? 150 * textbook_radius(lens, angle) / sideways : 0;
    EXPECT_LT(squared_distance(camera.project(ray).value(), {400 + scale * ray.x, 300 + scale * ray.y}),
              1e-18);
    EXPECT_NEAR(lens_radius(lens, angle), textbook_radius(lens, angle), 1e-12);
    EXPECT_NEAR(lens_angle(lens, textbook_radius(lens, angle)), angle, 1e-9);
  }
  EXPECT_FALSE(camera.project({0, 0, -1}));
}

TEST_P(EachLens, UnprojectsWhatItProjects) {
  for (const Vector3 ray : rays())
    EXPECT_LT(length(normalized(distorted.ray(distorted.project(ray).value())) - normalized(ray)), 1e-9);
}

TEST(Camera, AFisheyeStopsAtARightAngleUnlessItsCircleIsLarger) {
  Camera camera{600, 600, 160, 0, {}, Lens::fisheye};
  const auto sees = [&](double yaw) { return camera.sees(rotation_from(yaw, 0, 0).column(2)); };
  EXPECT_TRUE(sees(89) && !sees(91));
  EXPECT_NEAR(footprint_of({camera}).east, pi / 2, 1e-3);
  camera.circle_radius = 160 * radians(100);
  EXPECT_TRUE(sees(99) && !sees(101));
  EXPECT_EQ(footprint_of({camera}).top, -pi / 2);
}

TEST(WarpMap, AddsItsGridsOffsetsAndFindsItsWayBack) {
  const WarpMap map{{100, 50, 80}, {3, 2, {{0, 0}, {8, -4}, {0, 0}, {0, 0}, {4, 0}, {0, 0}}}};
  EXPECT_EQ(map.project({0, 0, 1}), (Point{49.5 + 6, 24.5 - 2}));
  EXPECT_EQ(map.displaced({24.5, -20}), (Point{24.5 + 4, -20 - 2}));
  for (const Point pixel : {Point{0, 0}, {55, 20}, {70, 49}})
    EXPECT_LT(squared_distance(map.project(map.ray(pixel)).value(), pixel), 1e-6);
  const WarpMap shifted{map.camera, {2, 2, std::vector<Point>(4, {-10, 0})}};
  EXPECT_NEAR(footprint_of(shifted).east, std::atan(60 / 80.0), 1e-5);
}

}  // namespace
}  // namespace pixmoor::testing
