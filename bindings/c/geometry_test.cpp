#include "pixmoor/geometry.h"

#include <random>
#include <tuple>

#include "fixture_test.h"
#include "synthetic/scene.h"

namespace pixmoor::testing {
namespace {

using GeometryFromC = FromC;
INSTANTIATE_TEST_SUITE_P(On, GeometryFromC, ::testing::ValuesIn(device_ids_of("cpu")), test_name);

/// Two cameras a step apart along x. Every third match is wrong.
std::vector<Correspondence> stereo_matches(const Intrinsics& a, const Intrinsics& b) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-1, 1);
  std::vector<Correspondence> matches;
  for (int i = 0; i < 90; ++i) {
    const Vector3 point{2 * within(random), within(random), 6 + 2 * within(random)};
    const double fault = i % 3 == 0 ? 90 + 60 * within(random) : 0;
    matches.push_back({{a.cx + a.fx * point.x / point.z, a.cy + a.fy * point.y / point.z},
                       {b.cx + b.fx * (point.x - 1) / point.z, b.cy + b.fy * point.y / point.z + fault}});
  }
  return matches;
}

TEST_P(GeometryFromC, FitsAreThoseOfTheLibrary) {
  const pixmoor_intrinsics a{sizeof a, 500, 510, 320, 240, {}};
  const pixmoor_intrinsics b{sizeof b, 600, 590, 300, 250, {}};
  const CameraPair cameras{{500, 510, 320, 240}, {600, 590, 300, 250}};
  const std::vector<Correspondence> matches = stereo_matches(cameras.a, cameras.b);
  std::vector<pixmoor_correspondence> points;
  for (const Correspondence& match : matches)
    points.push_back({match.a.x, match.a.y, match.b.x, match.b.y, 0, 0});
  const pixmoor_geometry_options options{sizeof options, PIXMOOR_GEOMETRY_ESSENTIAL, 1, 0.99, 500, 7};
  const Geometry expected = fit_geometry(matches, {GeometryModel::essential, 1, 0.99, 500, 7, cameras});

  auto* fit = made<pixmoor_geometry>(pixmoor_fit_geometry, points.data(), 90, &options, &a, &b);
  auto info = sized<pixmoor_geometry_info>();
  EXPECT_C_OK(pixmoor_geometry_describe(fit, &info));
  EXPECT_EQ(std::tuple(info.found, info.inliers, info.samples), std::tuple(1, 60, expected.samples));
  EXPECT_EQ(std::to_array(info.matrix), expected.matrix.values);
  EXPECT_EQ(std::to_array(info.rotation), expected.rotation.values);
  EXPECT_NEAR(info.translation[0], -1, 1e-6);
  EXPECT_EQ(listed<int32_t>(pixmoor_geometry_inliers, fit), expected.inliers);
  EXPECT_EQ(listed<double>(pixmoor_geometry_points, fit).at(3 * 59 + 2), expected.points.at(59).z);

  const std::array counts{3, 87};
  std::array<pixmoor_geometry, 2> fits{};
  EXPECT_C_OK(pixmoor_fit_geometries(points.data(), counts.data(), 2, &options, &a, &b, fits.data()));
  EXPECT_EQ(listed<int32_t>(pixmoor_geometry_inliers, kept(fits[0])).size(), 0);
  EXPECT_EQ(listed<int32_t>(pixmoor_geometry_inliers, kept(fits[1])).size(), 58);
  EXPECT_EQ(pixmoor_fit_geometry(points.data(), 90, &options, nullptr, nullptr, &fit), PIXMOOR_BAD_INPUT);
}

TEST_P(GeometryFromC, MatchedPointsAreThoseOfTheLibrary) {
  const std::vector<Photo> photos = render_views(paint_scene(1536, 1), sweep({241, 181, 240}, 2, 25));
  const auto theirs = [&](int i) {
    return made<pixmoor_features>(pixmoor_sift, own_stream, sent(photos[i].image), nullptr);
  };
  const auto ours = [&](int i) { return sift(stream, upload(stream, photos[i].image)); };
  const auto points = listed<pixmoor_correspondence>(
      pixmoor_matched_points, own_stream,
      made<pixmoor_matches>(pixmoor_match_features, own_stream, theirs(0), theirs(1), 0.8F, 0));
  const std::vector<Correspondence> expected =
      matched_points(stream, match(stream, ours(0), ours(1), {0.8F, false}));
  ASSERT_EQ(points.size(), expected.size());
  const Correspondence& match = expected.at(5);
  EXPECT_EQ(std::tuple(points[5].ay, points[5].bx, points[5].sigma, points[5].ambiguity),
            std::tuple(match.a.y, match.b.x, match.sigma, match.ambiguity));
}

}  // namespace
}  // namespace pixmoor::testing
