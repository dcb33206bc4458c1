// The matching stage of panorama recognition (Brown and Lowe, "Automatic Panoramic Image Stitching using
// Invariant Features", IJCV 2007): detect features, and match and verify image pairs. Large sets match only a
// shortlist of pairs, and photos that remain unconnected get a second pass with more features.
#include "stitch/registration/matching.h"

#include <numeric>

#include "base/awake_cores.h"
#include "base/parallel.h"
#include "stitch/registration/photo_features.h"
#include "stitch/registration/photo_pairs.h"
#include "stitch/registration/shortlist.h"
#include "stitch/registration/verification.h"
#include "stitch/registration/view_hints.h"
#include "stitch/tiles/tile_registration.h"

namespace pixmoor {
namespace {

// How many partners each photo is given in each round of a larger set.
constexpr std::array partners_by_round{3, 1, 1, 1};

/// Photos are numbered in the order of their fingerprints, so that the order of the input affects no camera.
class Matcher {
 public:
  Matcher(Stream& stream, PhotoStore& store, const StitchOptions& options, StageTimer& stages)
      : stream_(stream), store_(store), options_(options), stages_(stages), order_(store.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::vector<PhotoFeatures> found =
        find_features(stream, store, order_, options.features, options.matching.detector,
                      [&](double done) { stages.begin("features", 0.1 + 0.3 * done); });
    std::erase_if(order_, [&](int photo) { return !store.refusal(photo).empty(); });
    store.finish_thumbnails(order_);
    const std::vector<int> visited = order_;
    std::ranges::stable_sort(order_, {}, [&](int photo) { return store.info(photo).fingerprint; });
    for (const int photo : order_) {
      const ImageInfo& info = store.info(photo);
      Camera camera{.width = info.shape.width,
                    .height = info.shape.height,
                    .lens = options.lens < Lens::automatic ? options.lens : Lens::rectilinear};
      const double focal_in_diagonals = info.focal_px / camera.diagonal();
      if (focal_in_diagonals > 0.1 && focal_in_diagonals < 100) camera.focal = info.focal_px;
      views_.push_back({&info, camera});
      features_.push_back(std::move(found[std::ranges::lower_bound(visited, photo) - visited.begin()]));
    }
    if (count() < 2) return;
    build_match_graph();
    is_tiled_ = register_tiles(stream, store, order_, options, stages, geometries_);
    if (!is_tiled_) rescue();
  }

  MatchGraph graph() const {
    std::vector<int> places(count());
    std::iota(places.begin(), places.end(), 0);
    MatchGraph graph{{}, {}, {}, {}, places};
    std::ranges::sort(graph.ranks, {}, [&](int rank) { return order_[rank]; });
    for (const int rank : graph.ranks) {
      const Camera& camera = views_[rank].camera;
      places[rank] = static_cast<int>(graph.photos.size());
      graph.photos.push_back({.name = views_[rank].info->name,
                              .index = order_[rank],
                              .width = camera.width,
                              .height = camera.height,
                              .lens = camera.lens,
                              .focal_px = camera.focal});
      graph.hints.push_back(hints_of(*views_[rank].info));
      graph.feature_counts.push_back(static_cast<int>(features_[rank].keypoints.size()));
    }
    for (const TwoViewGeometry& geometry : geometries_) {
      if (!geometry.matches.empty()) graph.pairs.push_back(photo_pair_of(geometry, places));
    }
    graph.is_tiled = is_tiled_;
    return graph;
  }

 private:
  int count() const { return static_cast<int>(views_.size()); }

  void match_and_verify(std::span<const FeaturePair> pairs) {
    stages_.begin("match", 0.4);
    std::vector<TwoViewGeometry> geometries = match_photos(stream_, features_, pairs, {});
    stages_.begin("verify", 0.5);
    parallel_for(static_cast<int>(geometries.size()), [&](int i) {
      verify(geometries[i], views_[geometries[i].a], views_[geometries[i].b], options_.matching);
    });
    std::ranges::move(geometries, std::back_inserter(geometries_));
  }

  void build_match_graph() {
    if (count() <= options_.matching.exhaustive_limit) {
      match_and_verify(all_pairs(count()));
      return;
    }
    stages_.begin("match", 0.4);
    Shortlist shortlist(count(), score_all_pairs(stream_, features_));
    for (const int partners : partners_by_round)
      match_and_verify(shortlist.next_pairs(geometries_, partners));
    // Each component that is still separate is tried in as many more pairs as a photo of a small set would
    // be.
    for (int round = 0; round < 2; ++round) {
      const std::vector<std::vector<int>> groups = connected_groups(count(), geometries_);
      if (groups.size() > 1)
        match_and_verify(shortlist.pairs_between(
            groups, [&](const std::vector<int>&) { return options_.matching.exhaustive_limit; }));
    }
    shortlist_ = std::move(shortlist);
  }

  // For each group but the largest, the pairs with other groups that came nearest to being verified.
  std::vector<FeaturePair> choose_rescues(const std::vector<std::vector<int>>& groups) const {
    std::vector<int> scores(all_pairs(count()).size());
    for (const TwoViewGeometry& geometry : geometries_)
      scores[Shortlist::index_of(geometry.a, geometry.b)] = static_cast<int>(geometry.matches.size());
    Shortlist candidates = shortlist_.value_or(Shortlist(count(), scores));
    candidates.reset_tried();
    // A photo with little detail says nothing of where it belongs, so it is tried against more.
    const auto is_weak = [&](const std::vector<int>& group) {
      return group.size() == 1 &&
             std::ssize(features_[group[0]].keypoints) < options_.matching.detector.max_features / 2;
    };
    std::vector<FeaturePair> pairs = candidates.pairs_between(groups, [&](const std::vector<int>& group) {
      return is_weak(group) ? 2 * options_.matching.exhaustive_limit : 4;
    });
    pairs.resize(std::min<std::size_t>(pairs.size(), 2 * (count() + options_.matching.exhaustive_limit)));
    return pairs;
  }

  // Matches the photos of separate components again, with finer and fainter features and guided matching.
  void rescue() {
    const std::vector<std::vector<int>> groups = connected_groups(count(), geometries_);
    if (groups.size() == 1) return;
    stages_.begin("rescue", 0.55);
    std::vector<FeaturePair> pairs = choose_rescues(groups);
    std::vector<int> members;
    for (FeaturePair& pair : pairs) {
      for (int* photo : {&pair.query, &pair.train}) {
        auto member = std::ranges::find(members, *photo);
        if (member == members.end()) member = members.insert(member, *photo);
        *photo = static_cast<int>(member - members.begin());
      }
    }
    std::vector<int> in_store;
    for (const int member : members) in_store.push_back(order_[member]);
    const std::vector<PhotoFeatures> finer = find_features(stream_, store_, in_store, options_.features,
                                                           options_.matching.rescue_detector, [](double) {});
    std::vector<TwoViewGeometry> geometries = match_photos(stream_, finer, pairs, {.ratio = 1});
    parallel_for(static_cast<int>(geometries.size()), [&](int i) {
      TwoViewGeometry& geometry = geometries[i];
      geometry.a = members[geometry.a];
      geometry.b = members[geometry.b];
      keep_guided_matches(geometry, views_[geometry.b], options_.matching);
      verify(geometry, views_[geometry.a], views_[geometry.b], options_.matching);
    });
    std::ranges::copy_if(geometries, std::back_inserter(geometries_),
                         [](const TwoViewGeometry& geometry) { return !geometry.inliers.empty(); });
    for (std::size_t i = 0; i < members.size(); ++i) features_[members[i]].keypoints = finer[i].keypoints;
  }

  Stream& stream_;
  PhotoStore& store_;
  const StitchOptions& options_;
  StageTimer& stages_;
  std::vector<int> order_;  // each photo's index in the store
  std::vector<View> views_;
  std::vector<PhotoFeatures> features_;
  std::vector<TwoViewGeometry> geometries_;
  std::optional<Shortlist> shortlist_;
  bool is_tiled_ = false;
};

}  // namespace

MatchGraph match_all(Stream& stream, PhotoStore& store, const StitchOptions& options, StageTimer& stages) {
  const AwakeCores awake;
  return Matcher(stream, store, options, stages).graph();
}

}  // namespace pixmoor
