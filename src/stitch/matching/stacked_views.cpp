#include "stitch/matching/stacked_views.h"

#include <numeric>

#include "camera/warp_map.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

std::vector<ControlPoint> shared_points(const Camera& camera, const DisplacementGrid& displacement) {
  constexpr int side = 6;
  std::vector<ControlPoint> points;
  for (int i = 0; i < side * side; ++i) {
    const auto [row, column] = std::div(i, side);
    const Point own{(column + 0.5) * camera.width / side, (row + 0.5) * camera.height / side};
    const Point other = WarpMap{camera, displacement}.displaced(own);
    const bool is_in_circle = camera.circle_radius == 0 || squared_distance(own, camera.centre()) <
                                                               std::pow(0.9 * camera.circle_radius, 2);
    if (is_in_circle && Camera{camera.width, camera.height}.contains(other))
      points.push_back({own, other, PointKind::inlier});
  }
  return points;
}

void sort_by_index(MatchGraph& graph) {
  std::vector<int> order(graph.photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return graph.photos[i].index; });
  std::vector<int> places(order.size());
  for (int place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  const auto permute = [&](auto& list) {
    auto before = list;
    for (std::size_t i = 0; i < order.size(); ++i) list[i] = std::move(before[order[i]]);
  };
  permute(graph.photos);
  permute(graph.feature_counts);
  permute(graph.ranks);
  permute(graph.hints);
  permute(graph.stacked_on);
  for (int& reference : graph.stacked_on) reference = reference < 0 ? -1 : places[reference];
  for (PhotoPair& pair : graph.pairs)
    pair = {places[pair.a], places[pair.b], std::move(pair.points), pair.photometric_score};
}

}  // namespace

void add_stacked_views(const PhotoStore& store, std::span<const Bracket> brackets, MatchGraph& graph) {
  if (brackets.empty()) return;
  const int count = static_cast<int>(graph.photos.size());
  graph.stacked_on.assign(count, -1);
  for (int view = 0; view < count; ++view) {
    const auto bracket = std::ranges::find(brackets, graph.photos[view].index, &Bracket::reference);
    if (bracket == brackets.end()) continue;
    for (const BracketFrame& frame : bracket->frames) {
      if (frame.photo == bracket->reference) continue;
      PlacedPhoto photo = graph.photos[view];
      graph.pairs.push_back({view, static_cast<int>(graph.photos.size()),
                             shared_points(prior_camera_of(photo), frame.displacement)});
      photo.name = store.name(frame.photo);
      photo.index = frame.photo;
      graph.ranks.push_back(static_cast<int>(graph.photos.size()));
      graph.photos.push_back(photo);
      graph.feature_counts.push_back(graph.feature_counts[view]);
      graph.hints.emplace_back();
      graph.stacked_on.push_back(view);
    }
  }
  sort_by_index(graph);
}

}  // namespace pixmoor
