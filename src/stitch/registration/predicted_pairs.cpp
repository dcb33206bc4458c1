#include "stitch/registration/predicted_pairs.h"

#include "camera/footprint.h"
#include "stitch/registration/model_selection.h"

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
      radius = std::max(radius, angle_to(rays.back()));
    }
  }

  double angle_to(Vector3 ray) const { return std::acos(std::clamp(dot(middle, ray), -1.0, 1.0)); }
  double share_seen_by(const Camera& other) const {
    return static_cast<double>(std::ranges::count_if(rays, [&](Vector3 ray) { return other.sees(ray); })) /
           static_cast<double>(rays.size());
  }

  Vector3 middle;
  double radius = 0;
  std::vector<Vector3> rays;
};

}  // namespace

std::vector<WeightedEdge> overlapping_pairs(std::span<const Camera> cameras, double margin) {
  std::vector<Coverage> covered;
  std::vector<WeightedEdge> pairs;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    covered.emplace_back(cameras[b], margin);
    for (int a = 0; a < b; ++a) {
      if (covered[a].angle_to(covered[b].middle) > covered[a].radius + covered[b].radius) continue;
      const double share =
          std::max(covered[a].share_seen_by(cameras[b]), covered[b].share_seen_by(cameras[a]));
      if (share > 0) pairs.push_back({a, b, share});
    }
  }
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
