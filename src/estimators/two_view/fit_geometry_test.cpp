#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "base/linear_algebra.h"
#include "estimators/two_view/epipolar_solvers.h"
#include "estimators/two_view/matrices.h"
#include "pixmoor/error.h"
#include "pixmoor/geometry.h"

namespace pixmoor {
namespace {

using enum GeometryModel;

constexpr std::array all_models{homography, affine, similarity, fundamental, essential};
constexpr std::array sample_sizes{4, 3, 2, 7, 5};
const CameraPair cameras{{900, 920, 640, 480}, {1100, 1100, 600, 500}};

struct SceneOptions {
  int count = 400;
  double wrong = 0.7;
  double noise = 0.5;
  double on_plane = 0;
  Vector3 translation = normalized({0.8, -0.3, 0.4});
  Matrix3 rotation = rotation_about({0.05, -0.12, 0.2});
  unsigned seed = 1;
};

struct TwoViews {
  std::vector<Correspondence> matches;  // The wrong ones come first.
  std::vector<Correspondence> exact;
  std::vector<Vector3> points;
  int wrong = 0;
};

Vector2 divided(Vector3 point) { return {point.x / point.z, point.y / point.z}; }
Matrix3 matrix_of(const Intrinsics& camera) {
  return {{camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1}};
}

Matrix3 true_map(GeometryModel model) {
  if (model == similarity) return {{0.6, -0.9, 700, 0.9, 0.6, -300, 0, 0, 1}};
  if (model == affine) return {{1.1, 0.3, -90, -0.2, 0.8, 150, 0, 0, 1}};
  return {{0.9, 0.2, 30, -0.1, 1.1, 60, 2e-4, -1e-4, 1}};
}

TwoViews make_views(GeometryModel model, const SceneOptions& options = {}) {
  std::mt19937 random(options.seed);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  std::normal_distribution normal;
  const auto noisy = [&](Vector2 point) {
    return Vector2{point.x + options.noise * normal(random), point.y + options.noise * normal(random)};
  };
  TwoViews views;
  views.wrong = static_cast<int>(options.wrong * options.count);
  for (int i = 0; i < options.count; ++i) {
    const Vector2 a{uniform(0, 1280), uniform(0, 960)};
    const Vector3 ray = inverse(matrix_of(cameras.a)) * homogeneous(a);
    views.points.push_back(
        ray * (uniform(0, 1) < options.on_plane ? 7 / dot(ray, {0.2, -0.1, 1}) : uniform(3, 12)));
    const Vector2 b =
        divided(model < fundamental
                    ? true_map(model) * homogeneous(a)
                    : matrix_of(cameras.b) * (options.rotation * views.points.back() + options.translation));
    views.exact.push_back({a, b});
    views.matches.push_back(
        {noisy(a), i < views.wrong ? Vector2{uniform(0, 1280), uniform(0, 960)} : noisy(b)});
  }
  return views;
}

double error_of(GeometryModel model, Matrix3 matrix, const Correspondence& match) {
  if (model < fundamental)
    return std::sqrt(squared_distance(divided(matrix * homogeneous(match.a)), match.b));
  if (model == essential)
    matrix = inverse(matrix_of(cameras.b)).transposed() * matrix * inverse(matrix_of(cameras.a));
  const Vector3 in_b = matrix * homogeneous(match.a);
  const Vector3 in_a = matrix.transposed() * homogeneous(match.b);
  return std::abs(dot(in_b, homogeneous(match.b))) / std::hypot(std::hypot(in_a.x, in_a.y), in_b.x, in_b.y);
}

double mean_error(GeometryModel model, const Geometry& fit, const TwoViews& views) {
  double sum = 0;
  for (const Correspondence& match : views.exact) sum += error_of(model, fit.matrix, match);
  return sum / static_cast<double>(views.exact.size());
}

double difference(const Matrix3& a, const Matrix3& b) {
  const Matrix3 apart = add_scaled(a, b, -1);
  return std::sqrt(dot_entries(apart.values, apart.values));
}

Geometry fit(GeometryModel model, const std::vector<Correspondence>& matches) {
  return fit_geometry(matches, {.model = model, .cameras = cameras});
}

class EachGeometry : public ::testing::TestWithParam<GeometryModel> {};
INSTANTIATE_TEST_SUITE_P(Models, EachGeometry, ::testing::ValuesIn(all_models),
                         [](const auto& test) { return std::to_string(test.index); });

TEST_P(EachGeometry, IsFoundAmongMostlyWrongMatches) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const TwoViews views = make_views(GetParam(), {.seed = seed});
    const Geometry found = fit(GetParam(), views.matches);
    ASSERT_TRUE(found.found);
    EXPECT_FALSE(found.is_planar);
    EXPECT_LT(mean_error(GetParam(), found, views), 0.3);
    const auto wrong = std::ranges::count_if(found.inliers, [&](int i) { return i < views.wrong; });
    EXPECT_LE(wrong, 6);
    EXPECT_GE(std::ssize(found.inliers) - wrong, 116);
  }
}

TEST_P(EachGeometry, ListsExactlyTheMatchesWithinTheThreshold) {
  const TwoViews views = make_views(GetParam(), {.count = 333, .wrong = 0});
  const Geometry found =
      fit_geometry(views.matches, {.model = GetParam(), .threshold = 0.8, .cameras = cameras});
  std::vector<int> expected;
  double sum = 0;
  for (int i = 0; i < 333; ++i) {
    const double error = error_of(GetParam(), found.matrix, views.matches[i]);
    if (error >= 0.8) continue;
    expected.push_back(i);
    sum += error * error;
  }
  EXPECT_EQ(found.inliers, expected);
  EXPECT_LT(expected.size(), 333);
  EXPECT_NEAR(found.rms_error, std::sqrt(sum / static_cast<double>(expected.size())), 1e-9);
}

TEST_P(EachGeometry, IsExactWithoutNoiseEvenBesideAWildPoint) {
  TwoViews views = make_views(GetParam(), {.count = 41, .wrong = 0.1, .noise = 0});
  views.matches[0].a = {1e30, -1e200};
  EXPECT_LT(mean_error(GetParam(), fit(GetParam(), views.matches), views), 1e-6);
}

TEST_P(EachGeometry, NeedsAMinimalSampleInGeneralPosition) {
  const int least = sample_sizes[static_cast<std::size_t>(GetParam())];
  for (int count = 0; count <= least; ++count) {
    const Geometry found =
        fit(GetParam(), make_views(GetParam(), {.count = count, .wrong = 0, .noise = 0}).matches);
    EXPECT_EQ(found.found, count == least);
    EXPECT_EQ(std::ssize(found.inliers), count == least ? least : 0);
  }
  EXPECT_FALSE(fit(GetParam(), std::vector<Correspondence>(20, {{3, 4}, {5, 6}})).found);
}

TEST_P(EachGeometry, IsNotFixedByTooFewPlacesOrByALine) {
  const int least = sample_sizes[static_cast<std::size_t>(GetParam())];
  const std::vector<Correspondence> exact = make_views(GetParam(), {.count = 60}).exact;
  std::vector<Correspondence> matches = exact;
  for (int i = 0; i < 60; ++i) matches[i].b = exact[i % (least - 1)].b;
  EXPECT_FALSE(fit(GetParam(), matches).found);
  for (Correspondence& match : matches) match = {{match.a.x, match.a.x / 2}, {match.a.x + 5, match.a.x / 2}};
  EXPECT_EQ(fit(GetParam(), matches).found, GetParam() == similarity);
}

TEST_P(EachGeometry, GivesTheSameInABatchAsSingly) {
  std::vector<std::vector<Correspondence>> pairs;
  for (const int count : {90, 0, 200, 3, 61})
    pairs.push_back(make_views(GetParam(), {.count = count, .wrong = 0.4}).matches);
  const std::vector<Geometry> batch =
      fit_geometries(pairs, {.model = GetParam(), .seed = 5}, std::vector(pairs.size(), cameras));
  ASSERT_EQ(batch.size(), pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Geometry single = fit_geometry(pairs[i], {.model = GetParam(), .seed = 5, .cameras = cameras});
    EXPECT_EQ(batch[i].matrix.values, single.matrix.values);
    EXPECT_EQ(batch[i].inliers, single.inliers);
    EXPECT_EQ(batch[i].points, single.points);
  }
}

TEST_P(EachGeometry, FindsDistinctiveMatchesInFewSamples) {
  TwoViews views = make_views(GetParam(), {.count = 1500, .wrong = 0.96});
  for (int i = 0; i < views.wrong; ++i) views.matches[i].ambiguity = 0.9;
  const Geometry found =
      fit_geometry(views.matches, {.model = GetParam(), .max_samples = 100, .cameras = cameras});
  EXPECT_EQ(found.samples, 100);
  EXPECT_LT(mean_error(GetParam(), found, views), 0.5);
}

TEST_P(EachGeometry, TrustsPreciseMatchesMore) {
  TwoViews views = make_views(GetParam(), {.wrong = 0});
  for (std::size_t i = 0; i < views.matches.size(); i += 2) {
    const auto nearer = [](Vector2 exact, Vector2 noisy) {
      return Vector2{exact.x + (noisy.x - exact.x) / 5, exact.y + (noisy.y - exact.y) / 5};
    };
    views.matches[i] = {nearer(views.exact[i].a, views.matches[i].a),
                        nearer(views.exact[i].b, views.matches[i].b), 0.2};
  }
  const double weighted = mean_error(GetParam(), fit(GetParam(), views.matches), views);
  for (Correspondence& match : views.matches) match.sigma = 1;
  EXPECT_LT(weighted, mean_error(GetParam(), fit(GetParam(), views.matches), views));
}

TEST(Geometry, KeepsEachMapOfItsKind) {
  const auto s = fit(similarity, make_views(similarity).matches).matrix.values;
  EXPECT_NEAR(s[0], s[4], 1e-12);
  EXPECT_NEAR(s[1], -s[3], 1e-12);
  EXPECT_EQ(fit(affine, make_views(affine).matches).matrix.row(2), (Vector3{0, 0, 1}));
  EXPECT_EQ(fit(homography, make_views(homography).matches).matrix.values[8], 1);
  const Matrix3 f = fit(fundamental, make_views(fundamental, {.wrong = 0.2}).matches).matrix;
  EXPECT_NEAR(difference(f, zero_matrix), 1, 1e-12);
  EXPECT_LT(length(f * null_vector(f)), 1e-14);
}

TEST(Geometry, FitsAMirrorButNotALine) {
  for (const GeometryModel model : {homography, affine}) {
    std::vector<Correspondence> matches = make_views(model, {.count = 50, .wrong = 0}).exact;
    for (Correspondence& match : matches) match.b.x = -match.b.x;
    EXPECT_EQ(fit(model, matches).inliers.size(), 50);
    for (Correspondence& match : matches) match = {{match.a.x, 2 * match.a.x}, {match.a.x + 5, match.a.x}};
    EXPECT_FALSE(fit(model, matches).found);
  }
}

TEST(Geometry, RecoversThePoseAndThePointsOfAnyMotion) {
  for (const Vector3 translation : {Vector3{1, 0, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}, {-0.6, 0, 0.8}}) {
    for (const Matrix3& rotation : {Matrix3(), rotation_about({0.1, 0.2, 2.5})}) {
      const TwoViews views = make_views(
          essential,
          {.count = 60, .wrong = 0.3, .noise = 0, .translation = translation, .rotation = rotation});
      const Geometry found = fit(essential, views.matches);
      EXPECT_LT(difference(found.rotation, rotation), 1e-6);
      EXPECT_LT(length(found.translation - translation), 1e-6);
      EXPECT_LT(difference(found.matrix, cross_matrix(translation) * rotation), 1e-6);
      ASSERT_EQ(found.points.size(), found.inliers.size());
      ASSERT_GE(found.points.size(), 42);
      for (std::size_t i = found.points.size() - 42; i < found.points.size(); ++i)
        EXPECT_LT(length(found.points[i] - views.points[found.inliers[i]]), 1e-3);
    }
  }
}

TEST(Geometry, SeesPastADominantPlane) {
  for (const GeometryModel model : {fundamental, essential}) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      const TwoViews views = make_views(model, {.count = 600, .wrong = 0.3, .on_plane = 0.95, .seed = seed});
      const Geometry found = fit(model, views.matches);
      EXPECT_FALSE(found.is_planar);
      EXPECT_LT(mean_error(model, found, make_views(model)), 0.5) << seed;
    }
  }
}

TEST(Geometry, ReportsAFlatSceneAndATurningCamera) {
  for (const GeometryModel model : {fundamental, essential}) {
    for (const double noise : {0.0, 0.5}) {
      for (const double wrong : {0.0, 0.4}) {
        EXPECT_TRUE(
            fit(model, make_views(model, {.wrong = wrong, .noise = noise, .on_plane = 1}).matches).is_planar);
        const Geometry turned =
            fit(model, make_views(model, {.wrong = wrong, .noise = noise, .translation = {}}).matches);
        EXPECT_TRUE(turned.is_planar) << noise << " " << wrong;
        EXPECT_LT(difference(turned.rotation, model == essential ? SceneOptions().rotation : Matrix3()),
                  0.01);
      }
    }
  }
}

TEST(Geometry, MinimalSolversFindTheTrueMatrix) {
  const SceneOptions truth;
  const Matrix3 expected = with_norm(cross_matrix(truth.translation) * truth.rotation, 1);
  for (const int count : {5, 7}) {
    int found = 0;
    for (unsigned seed = 0; seed < 1000; ++seed) {
      std::vector<Correspondence> sample;
      for (const Vector3 point : make_views(essential, {.count = count, .seed = seed}).points)
        sample.push_back({divided(point), divided(truth.rotation * point + truth.translation)});
      std::vector<Matrix3> solutions;
      (count == 5 ? solve_five_point : solve_seven_point)(sample, solutions);
      found += std::ranges::any_of(solutions, [&](const Matrix3& matrix) {
        return std::min(difference(with_norm(matrix, 1), expected),
                        difference(with_norm(matrix, -1), expected)) < 1e-5;
      });
    }
    // A nearly double root can be lost, which costs RANSAC one sample.
    EXPECT_GE(found, 980) << count;
  }
}

TEST(Geometry, RefusesBadInput) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::vector<Correspondence> good = make_views(homography).matches;
  for (const GeometryOptions& options : {GeometryOptions{.threshold = -1},
                                         {.threshold = nan},
                                         {.confidence = 0},
                                         {.confidence = 1.5},
                                         {.max_samples = -1},
                                         {.model = essential},
                                         {.model = essential, .cameras = {{900, 900, nan, 0}}}}) {
    EXPECT_THROW(fit_geometry(good, options), InputError);
    EXPECT_THROW(fit_geometries(std::vector{good, good}, options), InputError);
  }
  for (const Correspondence& bad : {Correspondence{{nan, 0}, {}}, {{}, {}, 0}, {{}, {}, 1, nan}})
    EXPECT_THROW(fit_geometry(std::vector{bad}), InputError);
  EXPECT_THROW(fit_geometries(std::vector{good, good}, {}, std::vector{cameras}), InputError);
}

}  // namespace
}  // namespace pixmoor
