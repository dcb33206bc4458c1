#include "estimators/match_graph.h"

#include <algorithm>
#include <queue>

namespace pixmoor {
namespace {

// Counts each position once, since many keypoints can match the same one, and one position can have keypoints
// of several orientations.
std::size_t count_distinct_points(std::span<const Correspondence> matches, std::span<const int> chosen) {
  const auto count_on = [&](Point Correspondence::* side) {
    std::vector<std::pair<double, double>> points;
    points.reserve(chosen.size());
    for (const int i : chosen) points.emplace_back((matches[i].*side).x, (matches[i].*side).y);
    std::ranges::sort(points);
    return points.size() - std::ranges::unique(points).size();
  };
  return std::min(count_on(&Correspondence::a), count_on(&Correspondence::b));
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
  const std::size_t needed = std::max(
      min_inliers, static_cast<std::size_t>(std::ceil(8 + 0.15 * static_cast<double>(matches_in_overlap))));
  if (inliers.size() < needed) return false;
  // A part of the inliers mostly settles it.
  const auto part = std::span(inliers).first(std::min(inliers.size(), needed + needed / 2));
  return count_distinct_points(matches, part) >= needed || count_distinct_points(matches, inliers) >= needed;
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
  return connected_groups(verified_neighbours(photo_count, geometries));
}

std::vector<std::vector<int>> connected_groups(std::span<const std::vector<int>> neighbours) {
  const int photo_count = static_cast<int>(neighbours.size());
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
  if (edges.empty()) return {};
  std::vector<std::vector<int>> edges_at(photo_count);
  for (int i = 0; i < std::ssize(edges); ++i) {
    edges_at[edges[i].a].push_back(i);
    edges_at[edges[i].b].push_back(i);
  }
  std::vector<bool> reached(photo_count);
  std::priority_queue<std::pair<double, int>> frontier;  // indices are negated, so that the first wins a tie
  const auto reach = [&](int photo) {
    reached[photo] = true;
    for (const int i : edges_at[photo]) {
      if (!reached[edges[i].a] || !reached[edges[i].b]) frontier.emplace(edges[i].weight, -i);
    }
  };
  std::vector<int> tree;
  for (reach(std::ranges::max(edges, {}, &WeightedEdge::weight).a); !frontier.empty();) {
    const int best = -frontier.top().second;
    frontier.pop();
    if (reached[edges[best].a] && reached[edges[best].b]) continue;
    reach(reached[edges[best].a] ? edges[best].b : edges[best].a);
    tree.push_back(best);
  }
  return tree;
}

}  // namespace pixmoor
