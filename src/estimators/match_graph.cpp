#include "estimators/match_graph.h"

#include <algorithm>
#include <set>

namespace pixmoor {
namespace {

// Counts each position once, since many keypoints can match the same one, and one position can have keypoints
// of several orientations.
std::size_t count_distinct_points(std::span<const Correspondence> matches, const std::vector<int>& chosen) {
  std::set<std::pair<double, double>> in_a;
  std::set<std::pair<double, double>> in_b;
  for (const int i : chosen) {
    in_a.emplace(matches[i].a.x, matches[i].a.y);
    in_b.emplace(matches[i].b.x, matches[i].b.y);
  }
  return std::min(in_a.size(), in_b.size());
}

// A homography that fits by chance tends to mirror the picture or to squeeze it into a corner, which shows in
// the determinant of its Jacobian.
bool has_plausible_scale(const Matrix3& homography, Point at) {
  constexpr double max_area_ratio = 100;
  const double ratio = homography.determinant() / std::pow(dot(homography.row(2), {at.x, at.y, 1}), 3);
  return ratio > 1 / max_area_ratio && ratio < max_area_ratio;
}

}  // namespace

// Theirs is inliers > 8 + 0.3 * matches. The factor is halved here, since parallax and lens distortion cost
// true inliers.
bool has_enough_inliers(std::span<const Correspondence> matches, const std::vector<int>& inliers,
                        std::ptrdiff_t matches_in_overlap) {
  const std::size_t distinct = count_distinct_points(matches, inliers);
  return distinct >= min_inliers &&
         static_cast<double>(distinct) >= 8 + 0.15 * static_cast<double>(matches_in_overlap);
}

std::optional<Homography> verify_overlap(std::span<const Correspondence> matches, Size a, Size b,
                                         double threshold) {
  if (matches.size() < min_inliers) return std::nullopt;
  std::optional<Homography> found = find_homography(matches, threshold);
  if (!found || !has_plausible_scale(found->a_to_b, matches[found->inliers.front()].a)) return std::nullopt;

  const Matrix3 b_to_a = found->a_to_b.adjugate();
  const auto in_overlap = std::ranges::count_if(matches, [&](const Correspondence& match) {
    const std::optional<Point> in_b = transform(found->a_to_b, match.a);
    const std::optional<Point> in_a = transform(b_to_a, match.b);
    return in_a && in_b && Camera{a.width, a.height}.contains(*in_a) &&
           Camera{b.width, b.height}.contains(*in_b);
  });
  return has_enough_inliers(matches, found->inliers, in_overlap) ? found : std::nullopt;
}

std::vector<std::vector<int>> verified_neighbours(int photo_count,
                                                  std::span<const TwoViewGeometry> geometries) {
  std::vector<std::vector<int>> neighbours(photo_count);
  for (const TwoViewGeometry& geometry : geometries) {
    if (geometry.inliers.empty()) continue;
    neighbours[geometry.a].push_back(geometry.b);
    neighbours[geometry.b].push_back(geometry.a);
  }
  return neighbours;
}

std::vector<std::vector<int>> connected_groups(int photo_count, std::span<const TwoViewGeometry> geometries) {
  const std::vector<std::vector<int>> neighbours = verified_neighbours(photo_count, geometries);
  std::vector<std::vector<int>> groups;
  std::vector<bool> grouped(photo_count);
  for (int root = 0; root < photo_count; ++root) {
    if (grouped[root]) continue;
    std::vector<int>& members = groups.emplace_back(1, root);
    grouped[root] = true;
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (const int neighbour : neighbours[members[next]]) {
        if (!grouped[neighbour]) members.push_back(neighbour);
        grouped[neighbour] = true;
      }
    }
    std::ranges::sort(members);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const std::vector<int>& group) { return group.size(); });
  return groups;
}

std::vector<int> maximum_spanning_tree(int photo_count, std::span<const WeightedEdge> edges) {
  std::vector<bool> reached(photo_count);
  if (!edges.empty()) reached[std::ranges::max(edges, {}, &WeightedEdge::weight).a] = true;
  std::vector<int> tree;
  while (true) {
    int best = -1;
    for (int i = 0; i < std::ssize(edges); ++i) {
      if (reached[edges[i].a] != reached[edges[i].b] && (best < 0 || edges[i].weight > edges[best].weight))
        best = i;
    }
    if (best < 0) return tree;
    reached[edges[best].a] = reached[edges[best].b] = true;
    tree.push_back(best);
  }
}

}  // namespace pixmoor
