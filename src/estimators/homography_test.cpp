#include "estimators/homography.h"

#include <gtest/gtest.h>

#include <random>

#include "estimators/match_graph.h"

namespace pixmoor {
namespace {

const Matrix3 truth{{0.9, -0.2, 120, 0.15, 1.05, -40, 1e-4, -5e-5, 1}};
const Size photo{1000, 800};

Point mapped(const Matrix3& homography, Point point) {
  return transform(homography, point).value_or(Point{1e9, 1e9});
}

/// Makes matches for a known homography, with the inliers before the outliers.
std::vector<Correspondence> make_matches(int inliers, int outliers, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> anywhere(0, 800);
  std::normal_distribution<double> noise(0, 0.5);
  std::vector<Correspondence> matches;
  for (int i = 0; i < inliers + outliers; ++i) {
    const Point a{anywhere(random), anywhere(random)};
    const Point b = i < inliers ? mapped(truth, a) : Point{anywhere(random), anywhere(random)};
    matches.push_back({a, {b.x + noise(random), b.y + noise(random)}, 1, anywhere(random)});
  }
  return matches;
}

Homography found_in(const std::vector<Correspondence>& matches) {
  return find_homography(matches, 3).value_or(Homography());
}

TEST(Ransac, RecoversTheModelAmongManyOutliers) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Homography found = found_in(make_matches(100, 300, seed));
    EXPECT_NEAR(found.inliers.size(), 100, 2);
    for (const Point corner : {Point{0, 0}, {800, 0}, {0, 800}, {800, 800}}) {
      EXPECT_LT(squared_distance(mapped(found.a_to_b, corner), mapped(truth, corner)), 1);
    }
  }
}

TEST(Ransac, DrawsFewerSamplesFromCleanerMatches) {
  EXPECT_LT(found_in(make_matches(300, 30, 1)).samples, 50);
  EXPECT_GT(found_in(make_matches(100, 230, 1)).samples, 500);
}

TEST(Ransac, FindsNothingInTooFewOrCollinearPoints) {
  EXPECT_FALSE(find_homography(make_matches(3, 0, 1), 3));
  std::vector<Correspondence> line(50);
  for (int i = 0; i < 50; ++i) line[i] = {{1.0 * i, 2.0 * i}, {1.0 * i, 2.0 * i}};
  EXPECT_FALSE(find_homography(line, 3));
}

TEST(MatchGraph, VerifiesTrueOverlapsOnly) {
  EXPECT_TRUE(verify_overlap(make_matches(30, 40, 1), photo, photo, 3));
  for (unsigned seed = 0; seed < 10; ++seed) {
    EXPECT_FALSE(verify_overlap(make_matches(0, 200, seed), photo, photo, 3));
  }

  std::vector<Correspondence> few_spots;
  for (const Correspondence& match : make_matches(6, 0, 1)) few_spots.insert(few_spots.end(), 5, match);
  EXPECT_FALSE(verify_overlap(few_spots, photo, photo, 3));
}

TEST(MatchGraph, KeepsPhotosThatOverlapWholly) {
  std::vector<Correspondence> matches = make_matches(500, 0, 1);
  for (Correspondence& match : matches) match.b = match.a;
  EXPECT_TRUE(verify_overlap(matches, photo, photo, 3));
}

TEST(MatchGraph, GroupsAndSpansByVerifiedPairs) {
  const auto geometry = [](int a, int b, int inliers) {
    return TwoViewGeometry{a, b, {}, std::vector<int>(inliers)};
  };
  const std::array geometries{geometry(0, 5, 20), geometry(1, 2, 30), geometry(2, 4, 40), geometry(1, 4, 10),
                              geometry(3, 4, 0)};
  EXPECT_EQ(connected_groups(6, geometries), (std::vector<std::vector<int>>{{1, 2, 4}, {0, 5}, {3}}));
  EXPECT_EQ(maximum_spanning_tree(3, std::vector<WeightedEdge>{{0, 1, 2}, {0, 2, 5}, {1, 2, 9}}),
            (std::vector{2, 1}));
}

}  // namespace
}  // namespace pixmoor
