// Chooses the pairs of tiles to correlate, from the surest evidence to the weakest: features, conclusive
// peaks between consecutive files, fair peaks where the scan's pattern expects them, and the pattern alone.
// Tiles that are still apart are then tried against all others.
#include "stitch/tiles/mosaic.h"

#include <set>

#include "base/median.h"
#include "stitch/tiles/scan_pattern.h"
#include "stitch/tiles/shift_refinement.h"

namespace pixmoor {
namespace {

// These are fractions of a tile. A stage, or a list of positions, is trusted to within the first. A link
// further than the second from its expected shift has the tiles in other places, which a hand on the stage
// does not explain.
constexpr double stage_tolerance = 0.06;
constexpr double misplacement = 0.35;
constexpr double loop_tolerance = 0.01;

class Assembler {
 public:
  Assembler(Stream& stream, PhotoStore& store, std::span<const Tile> tiles, const ScanHints& hints)
      : stream_(stream),
        store_(store),
        tiles_(tiles),
        hints_(hints),
        search_(stream, store, tiles),
        size_(std::ranges::max(tiles, {}, [](const Tile& tile) { return tile.size.width; }).size) {}

  Mosaic assemble() {
    add_matched();
    const bool has_hint = hints_.positions || hints_.grid[0] > 0;
    if (has_hint || !is_whole()) {
      add_consecutive();
      if (hints_.positions) mosaic_.follows_hints = follow(*hints_.positions, stage_tolerance, true);
      if (!expected_) follow_pattern();
    }
    close_loops();
    if (expected_) assume_missing();
    if (!is_whole() && try_other_pairs()) close_loops();
    settle_assumed();
    return std::move(mosaic_);
  }

 private:
  int count() const { return static_cast<int>(tiles_.size()); }

  std::vector<TileLink> all_links() const {
    std::vector<TileLink> links = mosaic_.measured;
    links.insert(links.end(), mosaic_.assumed.begin(), mosaic_.assumed.end());
    return links;
  }

  bool is_one_group(const std::vector<int>& groups) const {
    std::set<int> distinct;
    for (int tile = 0; tile < count(); ++tile) {
      if (tiles_[tile].is_readable()) distinct.insert(groups[tile]);
    }
    return distinct.size() == 1;
  }
  bool is_whole() const { return is_one_group(groups_of(count(), all_links())); }

  void measure(std::span<const TileLink> rough) {
    std::ranges::copy(refine_links(stream_, store_, tiles_, rough), std::back_inserter(mosaic_.measured));
  }

  // Tiles that overlap widely match many others, and the nearest few of those are enough.
  void add_matched() {
    constexpr int enough_links = 4;
    std::vector<TileLink> nearest_first = hints_.matched;
    std::ranges::stable_sort(nearest_first, {}, [](const TileLink& link) {
      return std::tuple(link.shift.length(), link.a, link.b);
    });
    std::vector<int> degrees(count());
    std::vector<TileLink> chosen;
    DisjointSets groups(count());
    for (const TileLink& link : nearest_first) {
      if (std::min(degrees[link.a], degrees[link.b]) >= enough_links &&
          groups.first_of(link.a) == groups.first_of(link.b))
        continue;
      if (search_.is_mere_repeat(link)) continue;
      groups.join(link);
      chosen.push_back(link);
      matched_.emplace(std::pair(link.a, link.b), link);
      ++degrees[link.a];
      ++degrees[link.b];
    }
    measure(chosen);
  }

  void add_consecutive() {
    const std::vector<int> groups = groups_of(count(), mosaic_.measured);
    std::vector<TileLink> found;
    for (int tile = 0; tile + 1 < count(); ++tile) {
      if (groups[tile] == groups[tile + 1]) continue;
      if (const std::optional<TileLink> link = search_.conclusive(tile, tile + 1)) found.push_back(*link);
    }
    measure(found);
  }

  void follow_pattern() {
    const bool has_grid = hints_.grid[0] > 0;
    const std::optional<ScanPattern> pattern =
        find_scan_pattern(count(), size_, hints_.grid, [&](int a, int b) {
          const auto known = matched_.find({a, b});
          return known != matched_.end() ? std::vector<Vote>{{known->second.shift, Vote::conclusive}}
                                         : search_.votes(a, b);
        });
    const double tolerance = pattern && pattern->scatter > 0
                                 ? std::min(stage_tolerance, 2 * pattern->scatter + loop_tolerance)
                                 : stage_tolerance;
    if (pattern && follow(pattern->placement, tolerance, has_grid)) {
      line_length_ = pattern->line_length;
      if (!has_grid && !pattern->is_unique) expected_.reset();
    }
    if (has_grid && !(expected_ && is_one_group(expected_->groups)) && !is_whole())
      mosaic_.follows_hints = false;
  }

  /// Measures the overlaps that a placement expects, and drops the links that contradict it. If too many do,
  /// it is the placement that is wrong, and nothing changes.
  bool follow(const Placement& expected, double tolerance, bool is_given) {
    const auto contradicts = [&](const TileLink& link) {
      return expected.relates(link.a, link.b) &&
             (link.shift - expected.between(link.a, link.b)).share_of(size_) > misplacement;
    };
    std::vector<TileLink> agreeing = mosaic_.measured;
    std::vector<TileLink> found;
    for (const TileLink& link : unmeasured(side_neighbours(tiles_, expected))) {
      std::optional<TileLink> peak = search_.near(link, tolerance);
      if (!peak) peak = search_.conclusive(link.a, link.b);
      if (peak) found.push_back(*peak);
    }
    const std::size_t contradictions =
        std::erase_if(agreeing, contradicts) + std::erase_if(found, contradicts);
    if (contradictions * (is_given ? 2 : 3) > agreeing.size() + found.size()) return false;
    mosaic_.measured = std::move(agreeing);
    measure(found);
    expected_ = expected;
    is_given_ = is_given;
    assumed_sigma_ = std::max(1.0, tolerance / 3 * std::min(size_.width, size_.height));
    return true;
  }

  std::vector<TileLink> unmeasured(std::vector<TileLink> links) const {
    std::set<std::pair<int, int>> done;
    for (const TileLink& link : mosaic_.measured) done.emplace(link.a, link.b);
    std::erase_if(links, [&](const TileLink& link) { return done.contains({link.a, link.b}); });
    return links;
  }

  // Measures the overlaps that the links so far imply, so that errors cannot add up along a chain.
  void close_loops() {
    const double tolerance = std::max(1.0, 0.002 * std::hypot(size_.width, size_.height));
    remove_inconsistent(count(), mosaic_.measured, tolerance);
    std::vector<TileLink> found;
    for (const TileLink& link : unmeasured(side_neighbours(tiles_, place_tiles(count(), mosaic_.measured)))) {
      if (const std::optional<TileLink> peak = search_.near(link, loop_tolerance)) found.push_back(*peak);
    }
    measure(found);
    remove_inconsistent(count(), mosaic_.measured, tolerance);
  }

  void assume_missing() {
    const std::vector<int> groups = groups_of(count(), mosaic_.measured);
    for (TileLink link : side_neighbours(tiles_, expected_.value())) {
      link.sigma = assumed_sigma_;
      if (groups[link.a] != groups[link.b]) mosaic_.assumed.push_back(link);
    }
    if (!is_given_ && !mosaic_.assumed.empty()) drop_unfounded(groups);
    if (hints_.positions && mosaic_.follows_hints) return;
    // A line of blank tiles that hangs on no other is no mosaic.
    const std::vector<int> joined = groups_of(count(), all_links());
    std::set<int> anchored;
    for (const TileLink& link : mosaic_.measured) anchored.insert(joined[link.a]);
    std::erase_if(mosaic_.assumed, [&](const TileLink& link) { return !anchored.contains(joined[link.a]); });
  }

  // Nobody said that these photos are one scan. An overlap with detail on both sides would have matched, so a
  // group that has mostly those does not belong there. Nor does a photo that only trails the scan.
  void drop_unfounded(const std::vector<int>& groups) {
    std::vector<double> contrasts;
    for (const TileLink& link : mosaic_.measured) contrasts.push_back(search_.shared_contrast(link));
    if (contrasts.size() < 2) return mosaic_.assumed.clear();
    const double blank = median_of(contrasts) / 2;
    std::vector<int> balance(count());
    for (const TileLink& link : mosaic_.assumed) {
      const double contrast = line_length_ < count()
                                  ? search_.shared_contrast(link)
                                  : std::min(search_.contrast(link.a), search_.contrast(link.b));
      for (const int tile : {link.a, link.b}) balance[groups[tile]] += contrast < blank ? 1 : -1;
    }
    std::vector<int> sizes(count());
    for (const int group : groups) ++sizes[group];
    const int largest = std::ranges::max(groups, {}, [&](int group) { return sizes[group]; });
    const auto is_stray = [&](int tile) {
      return groups[tile] != largest &&
             (balance[groups[tile]] <= 0 || groups[tile] >= count() - count() % line_length_);
    };
    std::erase_if(mosaic_.assumed,
                  [&](const TileLink& link) { return is_stray(link.a) || is_stray(link.b); });
  }

  /// Tries pairs of separate groups, the nearest in the order of the files first. Returns whether any joined.
  bool try_other_pairs() {
    const std::size_t known = mosaic_.measured.size();
    const int few = std::min(count(), hints_.exhaustive_limit);
    std::vector<int> groups = groups_of(count(), all_links());
    int tried = 0;
    for (int gap = 1; gap < count(); ++gap) {
      for (int a = 0; a + gap < count(); ++a) {
        if (groups[a] == groups[a + gap]) continue;
        // Each link earns more tries, so photos that are no tiles cost little.
        if (++tried > few * few / 2 + 16 * std::ssize(mosaic_.measured))
          return mosaic_.measured.size() > known;
        if (const std::optional<TileLink> link = search_.conclusive(a, a + gap)) {
          measure({&*link, 1});
          groups = groups_of(count(), all_links());
        }
      }
    }
    return mosaic_.measured.size() > known;
  }

  // The assumed shifts take the values that suit all links best, so that they cannot bend what was measured.
  void settle_assumed() {
    const Placement placement = place_tiles(count(), all_links());
    for (TileLink& link : mosaic_.assumed) link.shift = placement.between(link.a, link.b);
  }

  Stream& stream_;
  PhotoStore& store_;
  std::span<const Tile> tiles_;
  const ScanHints& hints_;
  ShiftSearch search_;
  Size size_;
  std::map<std::pair<int, int>, TileLink> matched_;
  Mosaic mosaic_;
  std::optional<Placement> expected_;  // where tiles go that match nothing
  bool is_given_ = false;              // whether the caller vouches for that
  int line_length_ = 1;
  double assumed_sigma_ = 1;
};

}  // namespace

Mosaic assemble_mosaic(Stream& stream, PhotoStore& store, std::span<const Tile> tiles,
                       const ScanHints& hints) {
  Mosaic mosaic = Assembler(stream, store, tiles, hints).assemble();
  if (hints.grid[0] == 0 || (mosaic.follows_hints && mosaic.assumed.empty())) return mosaic;
  // A wrong grid hides the overlaps that it does not expect, so the tiles get a say without it.
  ScanHints without = hints;
  without.grid = {};
  Mosaic unguided = Assembler(stream, store, tiles, without).assemble();
  const auto count_groups = [&](const Mosaic& one) {
    const std::vector<int> groups = groups_of(static_cast<int>(tiles.size()), one.measured);
    return std::set(groups.begin(), groups.end()).size();
  };
  if (count_groups(unguided) >= count_groups(mosaic) + (mosaic.follows_hints ? 0 : 1)) return mosaic;
  unguided.follows_hints = false;
  return unguided;
}

}  // namespace pixmoor
