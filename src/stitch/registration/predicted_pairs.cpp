#include "stitch/registration/predicted_pairs.h"

#include <numeric>

#include "base/parallel.h"
#include "camera/footprint.h"
#include "stitch/registration/model_selection.h"
#include "stitch/views/key_views.h"

namespace pixmoor {
namespace {

/// A grid of a photo's unit rays, and the cap of the sphere that holds them.
struct Coverage {
  Coverage(const Camera& camera, double margin) : middle(normalized(camera.ray(camera.centre()))) {
    constexpr int side = 7;
    const double extra = margin * camera.diagonal();
    for (int i = 0; i < side * side; ++i) {
      const auto [row, column] = std::div(i, side);
      const Point pixel{std::lerp(-extra, camera.width + extra, column / (side - 1.0)),
                        std::lerp(-extra, camera.height + extra, row / (side - 1.0))};
      rays.push_back(normalized(camera.ray(within_circle(camera, pixel))));
      cosine = std::clamp(dot(middle, rays.back()), -1.0, cosine);
    }
    radius = std::acos(cosine);
    sine = std::sin(radius);
  }

  bool may_overlap(const Coverage& other) const {
    return radius + other.radius >= pi ||
           dot(middle, other.middle) >= cosine * other.cosine - sine * other.sine;
  }
  bool is_close_to(const Coverage& other) const {
    const double spare =
        key_view_spacing * 2 * std::min(radius, other.radius) - std::abs(radius - other.radius);
    return spare > 0 && dot(middle - other.middle, middle - other.middle) < spare * spare;
  }
  double share_seen_by(const Camera& other) const {
    const Matrix3 to_other = other.inverse_pose();
    const auto is_seen = [&](Vector3 ray) {
      const std::optional<Point> pixel = other.project_local(to_other * ray);
      return pixel && other.contains(*pixel);
    };
    return static_cast<double>(std::ranges::count_if(rays, is_seen)) / static_cast<double>(rays.size());
  }

  Vector3 middle;
  double radius = 0;
  double cosine = 1;  ///< With `sine`, of the radius.
  double sine = 0;
  std::vector<Vector3> rays;
};

}  // namespace

std::vector<WeightedEdge> overlapping_pairs(std::span<const Camera> cameras, double margin) {
  std::vector<Coverage> covered;
  for (const Camera& camera : cameras) covered.emplace_back(camera, margin);
  std::vector<int> order(cameras.size());
  std::iota(order.begin(), order.end(), 0);
  const auto near = pairs_with_key_views(
      order, [&](int a, int b) { return covered[a].may_overlap(covered[b]); },
      [&](int a, int b) { return covered[a].is_close_to(covered[b]); });
  std::vector<WeightedEdge> pairs(near.size());
  parallel_strips(static_cast<int>(pairs.size()), 8, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto [a, b] = near[i];
      pairs[i] = {a, b, std::max(covered[a].share_seen_by(cameras[b]), covered[b].share_seen_by(cameras[a]))};
    }
  });
  std::erase_if(pairs, [](const WeightedEdge& pair) { return pair.weight == 0; });
  return pairs;
}

std::vector<WeightedEdge> predict_overlaps(const AlignmentProblem& graph) {
  constexpr double drift = 0.02;  // in diagonals
  std::vector<WeightedEdge> pairs;
  for (const std::vector<int>& group :
       connected_groups(static_cast<int>(graph.priors.size()), graph.geometries)) {
    if (group.size() < 3) break;
    const auto place_of = [&](int photo) {
      return static_cast<int>(std::ranges::lower_bound(group, photo) - group.begin());
    };
    std::vector<TwoViewGeometry> geometries;
    for (const TwoViewGeometry& pair : graph.geometries) {
      if (!pair.inliers.empty() && std::ranges::binary_search(group, pair.a))
        geometries.push_back(
            {place_of(pair.a), place_of(pair.b), pair.matches, pair.inliers, pair.photometric_score});
    }
    AlignmentProblem part{{}, geometries, graph.model, graph.lens};
    for (const int photo : group) part.priors.push_back(graph.priors[photo]);
    for (const auto [a, b, share] : overlapping_pairs(select_rough_model(part).cameras, drift))
      pairs.push_back({group[a], group[b], share});
  }
  std::ranges::stable_sort(pairs, std::greater(), &WeightedEdge::weight);
  return pairs;
}

}  // namespace pixmoor
