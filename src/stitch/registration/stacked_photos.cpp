#include "stitch/registration/stacked_photos.h"

#include <numeric>

#include "base/fail.h"
#include "estimators/flat_scene.h"
#include "estimators/linear_solvers.h"
#include "stitch/project/layout.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

template <class Pair>
void renumber(std::vector<Pair>& pairs, std::span<const int> places) {
  for (Pair& pair : pairs) {
    pair.a = places[pair.a];
    pair.b = places[pair.b];
  }
  std::erase_if(pairs, [](const Pair& pair) { return std::min(pair.a, pair.b) < 0; });
}

// With no overlap, nothing tells a bracket's lens. It is shown as it is, unless the options ask for a
// surface.
Layout layout_of_one(const PlacedPhoto& given, const StitchOptions& options) {
  Camera camera = prior_camera_of(given);
  const bool turns = options.model == Model::rotation || needs_rotation(options);
  if (!turns) camera = {.width = camera.width, .height = camera.height, .is_flat = true};
  if (camera.focal == 0)
    camera.focal = camera.circle_radius > 0 ? camera.circle_radius / (pi / 2) : camera.diagonal();
  Layout layout{model_of(camera), 0, {{given.name, given.index}}, {}};
  place(layout.photos[0], camera);
  return layout;
}

/// Appends a photo that shares these points with the layout's photo `reference`, whose are the first.
void append(Layout& layout, const Camera& from, int reference, const PlacedPhoto& given, PhotoPair pair) {
  Camera camera = from;
  std::vector<Correspondence> on_plane;
  Matrix3 correlation{{}};
  for (const ControlPoint& point : pair.points) {
    const Vector3 a = from.local_ray(point.a);
    const Vector3 b = from.local_ray(point.b);
    add_outer_product(correlation, normalized(a), normalized(b));
    if (from.is_flat) on_plane.push_back({{b.x / b.z, b.y / b.z}, {a.x / a.z, a.y / a.z}});
  }
  if (pair.points.size() > 2)
    camera.pose = from.pose * (from.is_flat ? with_determinant_one(fit_similarity(on_plane))
                                            : nearest_rotation(correlation));
  pair.a = reference;
  pair.b = static_cast<int>(layout.photos.size());
  place(layout.photos.emplace_back(PlacedPhoto{given.name, given.index}), camera);
  layout.control_points.push_back(std::move(pair));
}

/// The points that a stacked photo shares with its reference, whose are the first.
PhotoPair points_of(const MatchGraph& graph, int photo) {
  PhotoPair shared;
  for (const PhotoPair& pair : graph.pairs) {
    if (std::minmax(pair.a, pair.b) != std::minmax(photo, graph.stacked_on[photo])) continue;
    for (ControlPoint point : pair.points) {
      if (pair.a == photo) std::swap(point.a, point.b);
      shared.points.push_back(point);
    }
  }
  return shared;
}

void sort_photos(Layout& layout) {
  std::vector<int> order(layout.photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return layout.photos[i].index; });
  std::vector<int> places(order.size());
  for (int place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  std::ranges::stable_sort(layout.photos, {}, &PlacedPhoto::index);
  renumber(layout.overlaps, places);
  renumber(layout.control_points, places);
}

}  // namespace

MatchGraph without_stacked_photos(const MatchGraph& graph) {
  const int count = static_cast<int>(graph.photos.size());
  const auto is_valid = [&](int reference) {
    return reference == -1 || (reference >= 0 && reference < count && graph.stacked_on[reference] == -1);
  };
  if (std::ssize(graph.stacked_on) != count || !std::ranges::all_of(graph.stacked_on, is_valid))
    fail<InputError>("the graph's `stacked_on` must have, for each photo, -1 or a photo that has -1");
  MatchGraph reduced{{}, graph.pairs, graph.left_out};
  reduced.is_tiled = graph.is_tiled;
  std::vector<int> places(count, -1);
  for (int photo = 0; photo < count; ++photo) {
    if (graph.stacked_on[photo] >= 0) continue;
    places[photo] = static_cast<int>(reduced.photos.size());
    const auto keep = [&](auto list) {
      if (photo < std::ssize(graph.*list)) (reduced.*list).push_back((graph.*list)[photo]);
    };
    keep(&MatchGraph::photos);
    keep(&MatchGraph::feature_counts);
    keep(&MatchGraph::ranks);
    keep(&MatchGraph::hints);
  }
  renumber(reduced.pairs, places);
  return reduced;
}

void place_stacked_photos(const MatchGraph& graph, const StitchOptions& options, Project& project) {
  const int count = static_cast<int>(graph.photos.size());
  for (const int reference : graph.stacked_on) {
    if (reference >= 0 && std::erase_if(project.left_out, [&](const LeftOut& photo) {
                            return photo.index == graph.photos[reference].index;
                          }) > 0)
      project.layouts.push_back(layout_of_one(graph.photos[reference], options));
  }
  for (Layout& layout : project.layouts) {
    const std::vector<Camera> cameras = cameras_of(layout);
    // The views of one file keep their order.
    std::vector<bool> is_taken(count);
    for (int position = 0; position < std::ssize(cameras); ++position) {
      int reference = 0;
      while (graph.photos[reference].index != layout.photos[position].index || is_taken[reference])
        ++reference;
      is_taken[reference] = true;
      for (int photo = 0; photo < count; ++photo) {
        if (graph.stacked_on[photo] == reference)
          append(layout, cameras[position], position, graph.photos[photo], points_of(graph, photo));
      }
    }
    sort_photos(layout);
  }
}

}  // namespace pixmoor
