// The matching stage of panorama recognition (Brown and Lowe, "Automatic Panoramic Image Stitching using
// Invariant Features", IJCV 2007): detect features, and match and verify image pairs. Large sets match a
// shortlist of pairs, and then those that rough cameras predict. Photos that remain unconnected get a second
// pass with more features.
#include "stitch/matching/matching.h"

#include <map>
#include <numeric>

#include "base/awake_cores.h"
#include "base/parallel.h"
#include "io/natural_order.h"
#include "stitch/matching/image_retrieval.h"
#include "stitch/matching/photo_features.h"
#include "stitch/matching/rim_matching.h"
#include "stitch/matching/shortlist.h"
#include "stitch/matching/verification.h"
#include "stitch/project/layout.h"
#include "stitch/registration/photo_pairs.h"
#include "stitch/registration/predicted_pairs.h"
#include "stitch/tiles/tile_registration.h"

namespace pixmoor {
namespace {

// How many partners each photo is given in each round of a larger set.
constexpr std::array partners_by_round{3, 1, 1, 1};
// Up to this many photos, all pairs are scored for the shortlist. With more, each has some partners
// retrieved.
constexpr int max_scored_photos = 128;
constexpr int retrieved_partners = 20;

/// Views are numbered in the order of their photos' fingerprints, so that the order of the input does not
/// change even the last digit of a camera.
class Matcher {
 public:
  Matcher(Stream& stream, PhotoStore& store, BracketFinder& brackets, const StitchOptions& options,
          StageTimer& stages)
      : stream_(stream), store_(store), options_(options), stages_(stages), order_(store.size()) {
    find_views_and_features(brackets);
    if (count() < 2) return;
    build_match_graph();
    join_rims(stream, views_, names(), options.lens, pixel_source(), geometries_);
    if (std::ranges::none_of(views_, [](const View& view) { return view.camera.circle_radius > 0; }))
      is_tiled_ = register_tiles(stream, store, order_, options, stages, geometries_);
    if (is_tiled_) return;
    rescue();
    if (shortlist_) match_predicted_pairs(*shortlist_);
  }

  MatchGraph graph() const {
    std::vector<int> places = view_numbers();
    MatchGraph graph{{}, {}, {}, {}, places};
    std::ranges::stable_sort(graph.ranks, {}, [&](int rank) { return store_index(rank); });
    for (const int rank : graph.ranks) {
      places[rank] = static_cast<int>(graph.photos.size());
      PlacedPhoto& photo = graph.photos.emplace_back(store_.name(store_index(rank)), store_index(rank));
      place(photo, views_[rank].camera);
      graph.hints.push_back(views_[rank].hints);
      graph.feature_counts.push_back(feature_counts_[rank]);
    }
    graph.pairs.resize(geometries_.size());
    parallel_for(static_cast<int>(geometries_.size()),
                 [&](int i) { graph.pairs[i] = photo_pair_of(geometries_[i], places); });
    std::erase_if(graph.pairs, [](const PhotoPair& pair) { return pair.points.empty(); });
    graph.is_tiled = is_tiled_;
    return graph;
  }

 private:
  int count() const { return static_cast<int>(views_.size()); }
  int store_index(int view) const { return order_[views_[view].photo]; }
  /// A bracket's features are those of its merged photo, which has the detail of all its frames.
  int detailed_photo(int photo) const { return merged_.contains(photo) ? merged_.at(photo) : photo; }

  std::vector<int> view_numbers() const {
    std::vector<int> numbers(count());
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const View& view : views_) all.push_back(store_.name(order_[view.photo]));
    return all;
  }

  PixelSource pixel_source() {
    return [this](int photo, const auto& use) {
      store_.visit(stream_, {&order_[photo], 1}, [&](int, const DevicePhoto& held) { use(held.pixels); });
    };
  }

  void find_views_and_features(BracketFinder& brackets) {
    std::iota(order_.begin(), order_.end(), 0);
    std::vector<PhotoFeatures> found =
        find_features(stream_, store_, order_, options_.features, options_.matching.detector,
                      [&](double done) { stages_.begin("features", 0.1 + 0.3 * done); });
    std::erase_if(order_, [&](int photo) { return !store_.refusal(photo).empty(); });
    store_.finish_thumbnails(order_);
    const std::vector<int> visited = order_;
    const auto features_of = [&](int photo) -> PhotoFeatures& {
      return found[std::ranges::lower_bound(visited, photo) - visited.begin()];
    };
    for (const Bracket& bracket : brackets.find(stream_, store_, visited, [](int, int) { return true; })) {
      stages_.begin("merge", 0.4);
      merged_[bracket.reference] = bracket.merged;
      features_of(bracket.reference) = find_features(stream_, store_, {&bracket.merged, 1}, options_.features,
                                                     options_.matching.detector, [](double) {})[0];
      for (const BracketFrame& frame : bracket.frames) {
        if (frame.photo != bracket.reference) std::erase(order_, frame.photo);
      }
    }
    std::ranges::stable_sort(order_, {}, [&](int photo) { return store_.info(photo).fingerprint; });
    std::vector<const ImageInfo*> photos;
    for (const int photo : order_) photos.push_back(&store_.info(photo));
    views_ = find_views(stream_, photos, options_.lens, pixel_source());
    for (int view = 0; view < count(); ++view) {
      features_.push_back(features_of(store_index(view)));
      feature_counts_.push_back(static_cast<int>(features_.back().keypoints.size()));
    }
  }

  // Each frame of a 360-degree camera is a panorama by itself.
  std::vector<FeaturePair> without_halves(std::vector<FeaturePair> pairs) const {
    std::erase_if(pairs,
                  [&](FeaturePair pair) { return views_[pair.query].is_half || views_[pair.train].is_half; });
    return pairs;
  }

  void match_and_verify(std::vector<FeaturePair> pairs) {
    stages_.begin("match", 0.4);
    std::vector<TwoViewGeometry> geometries =
        match_photos(stream_, features_, without_halves(std::move(pairs)), {});
    stages_.begin("verify", 0.5);
    parallel_for(static_cast<int>(geometries.size()), [&](int i) {
      verify(geometries[i], views_[geometries[i].a], views_[geometries[i].b], options_.lens,
             options_.matching);
    });
    std::ranges::move(geometries, std::back_inserter(geometries_));
  }

  /// The pairs that follow each other by name or by time, and the last with the first, which may close a
  /// circle.
  std::vector<FeaturePair> neighbours_in_sequence() const {
    std::vector<FeaturePair> pairs;
    for (const bool by_time : {false, true}) {
      std::vector<std::pair<std::string, int>> keyed;
      for (int view = 0; view < count(); ++view)
        keyed.emplace_back(
            (by_time ? views_[view].hints.taken : "") + natural_order_key(store_.name(store_index(view))),
            view);
      std::ranges::sort(keyed);
      for (int i = 0; i < count(); ++i) {
        const auto [a, b] = std::minmax(keyed[i].second, keyed[(i + 1) % count()].second);
        pairs.push_back({a, b});
      }
    }
    return pairs;
  }

  void add_candidates(Shortlist& shortlist, std::span<const FeaturePair> pairs) {
    const std::vector<int> scores = score_pairs(stream_, features_, pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) shortlist.add(pairs[i], scores[i]);
  }

  // The nearest neighbours of features in a burst of photos all lie in that burst. So only photos that are
  // not verified with each other take part, and they look beyond their own components.
  void retrieve_bridges(Shortlist& shortlist, std::vector<Image> descriptors) {
    const std::vector<std::vector<int>> neighbours = verified_neighbours(count(), geometries_);
    const std::vector<std::vector<int>> groups = connected_groups(neighbours);
    if (groups.size() == 1) return;
    stages_.begin("match", 0.4);
    std::vector<int> group_of(count());
    for (int group = 0; group < std::ssize(groups); ++group) {
      for (const int view : groups[group]) {
        group_of[view] = group;
        if (descriptors[view].shape().empty()) continue;
        for (const int neighbour : neighbours[view]) descriptors[neighbour] = {};
      }
    }
    add_candidates(shortlist, retrieve_pairs(descriptors, group_of, retrieved_partners));
  }

  void build_match_graph() {
    if (count() <= options_.matching.exhaustive_limit) {
      match_and_verify(all_pairs(count()));
      return;
    }
    stages_.begin("match", 0.4);
    const bool retrieves = count() > max_scored_photos;
    std::vector<Image> descriptors =
        retrieves ? fetch_strongest_descriptors(stream_, features_) : std::vector<Image>();
    Shortlist shortlist(count());
    add_candidates(shortlist, retrieves ? retrieve_pairs(descriptors, view_numbers(), retrieved_partners)
                                        : all_pairs(count()));
    for (const int partners : partners_by_round)
      match_and_verify(shortlist.next_pairs(geometries_, partners));
    const std::vector<FeaturePair> in_sequence = neighbours_in_sequence();
    match_and_verify(shortlist.untried(in_sequence));
    if (retrieves) {
      for (const FeaturePair pair : in_sequence) shortlist.add(pair, 0);  // for the rescue of faint photos
      retrieve_bridges(shortlist, std::move(descriptors));
    }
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

  // A dense sweep has overlaps by the square of its length. So a pair is left out once both its photos have
  // been given as many new partners as a photo of a small set has.
  void match_predicted_pairs(Shortlist& shortlist) {
    stages_.begin("align", 0.55);
    AlignmentProblem graph{{}, geometries_, options_.model, options_.lens};
    for (const View& view : views_) graph.priors.push_back(view.camera);
    std::vector<FeaturePair> predicted;
    for (const WeightedEdge& overlap : predict_overlaps(graph)) predicted.push_back({overlap.a, overlap.b});
    std::vector<int> partners(count());
    std::vector<FeaturePair> pairs;
    for (const FeaturePair pair : shortlist.untried(predicted)) {
      if (std::min(partners[pair.query], partners[pair.train]) >= options_.matching.exhaustive_limit)
        continue;
      ++partners[pair.query];
      ++partners[pair.train];
      pairs.push_back(pair);
    }
    match_and_verify(std::move(pairs));
  }

  // For each group but the largest, the pairs with other groups that came nearest to being verified.
  std::vector<FeaturePair> choose_rescues(const std::vector<std::vector<int>>& groups) const {
    Shortlist candidates = shortlist_.value_or(Shortlist(count()));
    if (!shortlist_) {
      for (const TwoViewGeometry& geometry : geometries_)
        candidates.add({geometry.a, geometry.b}, static_cast<int>(geometry.matches.size()));
      for (const FeaturePair pair : all_pairs(count())) candidates.add(pair, 0);
    }
    candidates.reset_tried();
    // A photo with little detail says nothing of where it belongs, so it is tried against more.
    const auto is_weak = [&](const std::vector<int>& group) {
      return group.size() == 1 && feature_counts_[group[0]] < options_.matching.detector.max_features / 2;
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
    std::vector<FeaturePair> pairs = without_halves(choose_rescues(groups));
    if (pairs.empty()) return;
    std::vector<int> members;
    std::map<int, int> place_of;
    for (FeaturePair& pair : pairs) {
      for (int* photo : {&pair.query, &pair.train}) {
        const auto [entry, is_new] = place_of.try_emplace(*photo, members.size());
        if (is_new) members.push_back(*photo);
        *photo = entry->second;
      }
    }
    std::vector<int> in_store;
    for (const int member : members) in_store.push_back(detailed_photo(store_index(member)));
    const std::vector<PhotoFeatures> finer = find_features(stream_, store_, in_store, options_.features,
                                                           options_.matching.rescue_detector, [](double) {});
    std::vector<TwoViewGeometry> geometries = match_photos(stream_, finer, pairs, {.ratio = 1});
    parallel_for(static_cast<int>(geometries.size()), [&](int i) {
      TwoViewGeometry& geometry = geometries[i];
      geometry.a = members[geometry.a];
      geometry.b = members[geometry.b];
      keep_guided_matches(geometry, views_[geometry.b], options_.matching);
      verify(geometry, views_[geometry.a], views_[geometry.b], options_.lens, options_.matching);
    });
    std::ranges::copy_if(geometries, std::back_inserter(geometries_),
                         [](const TwoViewGeometry& geometry) { return !geometry.inliers.empty(); });
    for (std::size_t i = 0; i < members.size(); ++i)
      feature_counts_[members[i]] = static_cast<int>(finer[i].keypoints.size());
  }

  Stream& stream_;
  PhotoStore& store_;
  const StitchOptions& options_;
  StageTimer& stages_;
  std::vector<int> order_;     // each photo's index in the store
  std::map<int, int> merged_;  // by reference
  std::vector<View> views_;
  std::vector<PhotoFeatures> features_;  // for each view
  std::vector<int> feature_counts_;
  std::vector<TwoViewGeometry> geometries_;
  std::optional<Shortlist> shortlist_;
  bool is_tiled_ = false;
};

}  // namespace

MatchGraph match_all(Stream& stream, PhotoStore& store, BracketFinder& brackets, const StitchOptions& options,
                     StageTimer& stages) {
  const AwakeCores awake;
  return Matcher(stream, store, brackets, options, stages).graph();
}

}  // namespace pixmoor
