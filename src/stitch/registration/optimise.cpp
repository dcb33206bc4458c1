// The optimising stage: each connected component of the match graph is a panorama, and is aligned by itself.
#include <numeric>

#include "base/awake_cores.h"
#include "base/fail.h"
#include "base/parallel.h"
#include "base/warn.h"
#include "estimators/control_points.h"
#include "io/image/photo_files.h"
#include "stitch/hints/blank_frames.h"
#include "stitch/options.h"
#include "stitch/project/layout.h"
#include "stitch/registration/alignment.h"
#include "stitch/registration/photo_pairs.h"
#include "stitch/registration/stacked_photos.h"
#include "stitch/registration/verdict.h"
#include "stitch/warp/canvas.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

// A photo with fewer features than this cannot have enough inliers to be verified.
constexpr int min_features = 10;

/// A note on the files that could not be read, to append to an error message, since they may be its cause.
std::string mention_of(const std::vector<LeftOut>& left_out) {
  if (left_out.empty()) return {};
  return fmt::format("; left out {}{}: {}",
                     left_out.size() > 1 ? fmt::format("{} files, such as ", left_out.size()) : "",
                     left_out[0].name, left_out[0].reason);
}

void require_usable(const MatchGraph& graph, const StitchOptions& options) {
  if (graph.photos.size() < 2) {
    fail<InputError>("a panorama needs at least two photos, and {}{}",
                     graph.photos.empty() ? "there is none" : graph.photos[0].name + " is the only one",
                     mention_of(graph.left_out));
  }
  require_photo_count(graph.photos.size());
  require_valid_pairs(graph.pairs, graph.photos);
  if (!graph.hints.empty() && graph.hints.size() != graph.photos.size())
    fail<InputError>("the graph has hints for {} of its {} photos", graph.hints.size(), graph.photos.size());
  for (std::size_t i = 0; i < graph.hints.size(); ++i) {
    const auto& [width, height, cells] = graph.hints[i].preview;
    if (width < 0 || height < 0 || std::ssize(cells) != std::int64_t{width} * height)
      fail<InputError>("{}: its preview's cells do not fill {}x{}", graph.photos[i].name, width, height);
  }
  for (const PlacedPhoto& photo : graph.photos) {
    if (options.lens != Lens::automatic) require_valid({.model = options.model, .lens = photo.lens});
    if (!options.optimisation.refine.focal && options.model != Model::flat && photo.focal_px == 0)
      fail<InputError>("{}: it has no focal length, and `refine.focal` is off", photo.name);
  }
}

int entry_or(const std::vector<int>& optional_list, int photo, int otherwise) {
  return photo < std::ssize(optional_list) ? optional_list[photo] : otherwise;
}

/// The pair with its manual points and a sample of its inliers. Those are rounded, to keep project files
/// short.
PhotoPair thinned(PhotoPair pair, std::vector<int> chosen) {
  const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
  std::ranges::sort(chosen);
  std::vector<ControlPoint> kept;
  kept.reserve(chosen.size());
  for (const int i : chosen) {
    ControlPoint& point = kept.emplace_back(pair.points[i]);
    if (point.kind == PointKind::manual) continue;
    for (double* value : {&point.a.x, &point.a.y, &point.b.x, &point.b.y, &point.ambiguity})
      *value = rounded(*value);
    point.sigma_px = std::max(0.001, rounded(point.sigma_px));
  }
  pair.points = std::move(kept);
  return pair;
}

/// One connected component. Its members are places in the graph's photos, in the order of their ranks.
class Component {
 public:
  Component(const MatchGraph& graph, std::vector<int> members) : graph_(graph), members_(std::move(members)) {
    std::vector<int> places(graph.photos.size(), -1);
    for (const int photo : members_) {
      places[photo] = static_cast<int>(priors_.size());
      priors_.push_back(prior_camera_of(graph.photos[photo]));
      if (graph.hints.size() == graph.photos.size()) hints_.push_back(&graph.hints[photo]);
    }
    geometries_ = geometries_of(graph.pairs, places);
  }

  Layout align(const StitchOptions& options) const {
    const Model model =
        options.model == Model::automatic && needs_rotation(options) ? Model::rotation : options.model;
    const AlignmentProblem problem{priors_,      geometries_,          model,
                                   options.lens, options.optimisation, graph_.is_tiled};
    const Alignment alignment = align_cameras(problem, hints_);
    Layout layout;
    parallel_for(2, [&](int task) {
      if (task == 0) plan_canvas(alignment.cameras, {.width = 1});  // throws if the cameras are degenerate
      if (task == 1) layout = layout_in_given_order(alignment);
    });
    std::vector<std::string> names;
    for (const int photo : members_) names.push_back(graph_.photos[photo].name);
    judge_alignment(alignment, problem, hints_, names);
    warn_of_conflicts(alignment, options.optimisation.max_consistent_error);
    return layout;
  }

 private:
  /// A manual point that is wrong is either outvoted, or overrules matches. The person is told of both.
  void warn_of_conflicts(const Alignment& alignment, double max_error) const {
    if (std::ranges::all_of(geometries_, [](const TwoViewGeometry& pair) { return pair.manual.empty(); }))
      return;
    for (std::size_t i = 0; i < geometries_.size(); ++i) {
      const TwoViewGeometry& pair = geometries_[i];
      const Camera& b = alignment.cameras[pair.b];
      const auto report = [&](const std::string& conflict) {
        warn("control_point_conflict", "{} and {}: {}", graph_.photos[members_[pair.a]].name,
             graph_.photos[members_[pair.b]].name, conflict);
      };
      for (const int index : pair.manual) {
        const Correspondence& point = pair.matches[index];
        if (error_px(alignment.cameras[pair.a], b, point) <= max_error * b.diagonal()) continue;
        report(
            fmt::format("the manual point from ({:g}, {:g}) to ({:g}, {:g}) disagrees with the other points",
                        point.a.x, point.a.y, point.b.x, point.b.y));
      }
      if (!alignment.is_consistent[i] && pair.inliers.size() > pair.manual.size())
        report("their matches are not used, since they disagree with the other points");
    }
  }

  Layout layout_in_given_order(const Alignment& alignment) const {
    std::vector<int> sorted = members_;
    std::ranges::sort(sorted);
    Layout layout{
        model_of(alignment.cameras[0]), alignment.rms_px, std::vector<PlacedPhoto>(sorted.size()), {}};
    std::vector<int> places;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const PlacedPhoto& given = graph_.photos[members_[i]];
      places.push_back(static_cast<int>(std::ranges::lower_bound(sorted, members_[i]) - sorted.begin()));
      place(layout.photos[places.back()] = {given.name, given.index}, alignment.cameras[i]);
    }
    for (const Overlap& overlap : alignment.overlaps) {
      const auto [a, b] = std::minmax(places[overlap.a], places[overlap.b]);
      layout.overlaps.push_back({a, b, overlap.matches, overlap.rms_px});
    }
    std::ranges::sort(layout.overlaps, {},
                      [](const Overlap& overlap) { return std::pair(overlap.a, overlap.b); });

    // The total is bounded, so that the project of a large mosaic can still be opened.
    const std::size_t per_pair = std::clamp<std::size_t>(100'000 / (alignment.overlaps.size() + 1), 4, 48);
    layout.control_points.resize(geometries_.size());
    parallel_for(static_cast<int>(geometries_.size()), [&](int i) {
      const TwoViewGeometry& geometry = geometries_[i];
      if (!alignment.is_consistent[i] && geometry.manual.empty()) return;
      layout.control_points[i] =
          thinned(photo_pair_of(geometry, places),
                  spread_inliers(geometry, priors_[geometry.a], alignment.is_consistent[i] ? per_pair : 0));
    });
    std::erase_if(layout.control_points, [](const PhotoPair& pair) { return pair.points.empty(); });
    return layout;
  }

  const MatchGraph& graph_;
  std::vector<int> members_;
  std::vector<Camera> priors_;
  std::vector<const ViewHints*> hints_;
  std::vector<TwoViewGeometry> geometries_;
};

/// The graph's connected components, the largest first.
std::vector<std::vector<int>> components_of(const MatchGraph& graph) {
  const int count = static_cast<int>(graph.photos.size());
  std::vector<int> by_rank(count);
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::ranges::stable_sort(by_rank, {}, [&](int photo) { return entry_or(graph.ranks, photo, count); });
  std::vector<int> ranks(count);
  for (int rank = 0; rank < count; ++rank) ranks[by_rank[rank]] = rank;
  std::vector<std::vector<int>> groups = connected_groups(verified_neighbours(graph.pairs, ranks));
  for (std::vector<int>& group : groups) {
    for (int& member : group) member = by_rank[member];
  }
  return groups;
}

std::string why_alone(const MatchGraph& graph, int photo) {
  const int found = entry_or(graph.feature_counts, photo, min_features);
  return found < min_features ? fmt::format("it has too little detail to match ({} features)", found)
                              : "it overlaps no other photo";
}

/// With `has_brackets` there may be no layout, since a bracket is a picture by itself.
Project align_components(const MatchGraph& graph, const StitchOptions& options, bool has_brackets) {
  const std::vector<std::vector<int>> groups = components_of(graph);
  if (groups.size() == graph.photos.size() && !has_brackets) {
    fail<NoAnswerError>("the photos do not overlap: no two of {}{}{} share enough detail",
                        graph.photos.front().name, groups.size() == 2 ? " and " : " to ",
                        graph.photos.back().name);
  }
  Project project;
  for (const std::vector<int>& group : groups) {
    try {
      if (group.size() == 1) throw NoAnswerError(why_alone(graph, group[0]));
      project.layouts.push_back(Component(graph, group).align(options));
    } catch (const NoAnswerError& error) {
      if (project.layouts.empty() && group.size() > 1) throw;
      for (const int photo : group)
        project.left_out.push_back({graph.photos[photo].name, error.what(), graph.photos[photo].index});
    }
  }
  return project;
}

}  // namespace

Project optimise(const MatchGraph& graph, const StitchOptions& options) try {
  require_valid(options);
  require_usable(graph, options);
  const AwakeCores awake;
  const MatchGraph references = graph.stacked_on.empty() ? MatchGraph() : without_stacked_photos(graph);
  const bool has_brackets = !graph.stacked_on.empty() && references.photos.size() < graph.photos.size();
  Project project = align_components(has_brackets ? references : graph, options, has_brackets);
  place_blank_frames(has_brackets ? references : graph, project);
  if (has_brackets) place_stacked_photos(graph, options, project);
  std::ranges::stable_sort(project.layouts, {}, [](const Layout& layout) {
    return std::pair(-std::ssize(layout.photos), layout.photos[0].index);
  });
  std::ranges::sort(project.left_out, {}, &LeftOut::index);
  std::ranges::copy(graph.left_out, std::back_inserter(project.left_out));
  for (const LeftOut& photo : project.left_out) warn_of_left_out(photo.name, photo.reason);
  return project;
} catch (const NoAnswerError& error) {
  throw NoAnswerError(error.what() + mention_of(graph.left_out));
}

}  // namespace pixmoor
