// Decides whether photos are tiles, and turns their mosaic into pairs of control points.
#include "stitch/tiles/tile_registration.h"

#include <map>

#include "base/fail.h"
#include "base/median.h"
#include "base/warn.h"
#include "io/natural_order.h"
#include "stitch/tiles/feature_shifts.h"
#include "stitch/tiles/mosaic.h"
#include "stitch/tiles/planes.h"
#include "stitch/tiles/tile_configuration.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

// In diagonals, what a shift may leave unexplained. Up to the first, nothing else is worth fitting. Up to the
// second, a shift still finds an overlap that features missed.
constexpr double exact_shift_error = 3e-4;
constexpr double rough_shift_error = 2e-3;

Size size_of(const PhotoStore& store, int photo) {
  return {store.info(photo).shape.width, store.info(photo).shape.height};
}

/// What the verified pairs say. Photos are numbered as in the store.
struct FeatureEvidence {
  FeatureEvidence(const PhotoStore& store, std::span<const int> photos,
                  std::span<const TwoViewGeometry> geometries) {
    std::vector<double> errors;
    for (const TwoViewGeometry& geometry : geometries) {
      if (geometry.inliers.empty()) continue;
      const Size size = size_of(store, photos[geometry.a]);
      const FeatureShift fit = fit_shift(geometry, size);
      const double error = fit.model_error / std::hypot(size.width, size.height);
      // Dust and hot pixels match themselves.
      if (error <= rough_shift_error && fit.shift.length() < 2) continue;
      (error <= rough_shift_error ? shifts : others)
          .push_back({photos[geometry.a], photos[geometry.b], fit.shift});
      errors.push_back(error);
    }
    are_exact = errors.empty() || median_of(errors) <= exact_shift_error;
  }

  std::vector<TileLink> shifts;
  std::vector<TileLink> others;  ///< The pairs that no shift explains.
  bool are_exact = true;
};

bool has_hint(const StitchOptions& options) { return options.grid[0] > 0 || !options.positions.empty(); }

bool may_be_tiles(const PhotoStore& store, std::span<const int> photos, const StitchOptions& options) {
  if (options.model == Model::rotation || needs_rotation(options) ||
      (options.lens != Lens::automatic && options.lens != Lens::rectilinear))
    return false;
  // A long lens that turns also shifts its picture, and only EXIF tells it from a stage.
  return has_hint(options) || options.model == Model::flat ||
         std::ranges::none_of(photos, [&](int photo) { return store.info(photo).focal_px > 0; });
}

/// The photos in the order of the scan. One of another size, such as an overview, is no part of it unless
/// features or the caller say so.
std::vector<Tile> list_tiles(const PhotoStore& store, const FeatureEvidence& evidence,
                             const StitchOptions& options) {
  std::vector<std::filesystem::path> names;
  std::map<std::pair<int, int>, int> counts;
  const auto sides_of = [&](int photo) {
    return std::pair(size_of(store, photo).width, size_of(store, photo).height);
  };
  for (int photo = 0; photo < store.size(); ++photo) {
    names.emplace_back(store.name(photo));
    if (store.is_known(photo)) ++counts[sides_of(photo)];
  }
  const auto usual =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  const std::int64_t cells = std::int64_t{options.grid[0]} * options.grid[1];
  std::vector<bool> is_vouched_for(store.size(), cells == store.size() || !options.positions.empty());
  for (const TileLink& link : evidence.shifts) is_vouched_for[link.a] = is_vouched_for[link.b] = true;
  std::vector<Tile> tiles;
  for (const std::size_t index : intended_order(names)) {
    const int photo = static_cast<int>(index);
    if (is_vouched_for[photo] || !store.is_known(photo) || sides_of(photo) == usual)
      tiles.push_back({photo, size_of(store, photo)});
  }
  if (cells > 0 && cells != std::ssize(tiles)) {
    fail<InputError>("`grid` {}x{} has {} tiles, but there are {} photos, from {} to {}", options.grid[0],
                     options.grid[1], cells, store.size(), store.name(0), store.name(store.size() - 1));
  }
  return tiles;
}

Placement read_positions(const PhotoStore& store, std::span<const Tile> tiles,
                         const std::filesystem::path& path) {
  std::vector<std::filesystem::path> names;
  for (const Tile& tile : tiles) names.emplace_back(store.name(tile.photo));
  Placement placement;
  std::optional<int> first_listed;
  for (const std::optional<Shift>& position : read_tile_configuration(path, names)) {
    const int tile = static_cast<int>(placement.groups.size());
    if (position && !first_listed) first_listed = tile;
    placement.positions.push_back(position.value_or(Shift()));
    placement.groups.push_back(position ? first_listed.value() : tile);
  }
  return placement;
}

ScanHints hints_for(const PhotoStore& store, std::span<const Tile> tiles, const FeatureEvidence& evidence,
                    const StitchOptions& options) {
  ScanHints hints{.grid = options.grid, .exhaustive_limit = options.matching.exhaustive_limit};
  std::vector<int> tile_of(store.size());
  for (int tile = 0; tile < std::ssize(tiles); ++tile) tile_of[tiles[tile].photo] = tile;
  for (const TileLink& link : evidence.shifts) {
    const int a = tile_of[link.a];
    const int b = tile_of[link.b];
    hints.matched.push_back({std::min(a, b), std::max(a, b), link.shift * (a < b ? 1 : -1)});
  }
  if (!options.positions.empty()) hints.positions = read_positions(store, tiles, options.positions);
  return hints;
}

/// Control points in a square pattern over the overlap, or over the gap, which together are as sure as the
/// link.
TwoViewGeometry geometry_of(const PhotoStore& store, std::span<const int> photos, TileLink link, int side) {
  const auto place_of = [&](int photo) {
    return static_cast<int>(std::ranges::find(photos, photo) - photos.begin());
  };
  if (place_of(link.a) > place_of(link.b))
    link = {link.b, link.a, link.shift * -1, link.sigma, link.correlation};
  TwoViewGeometry geometry{
      place_of(link.a), place_of(link.b), {}, {}, std::clamp(link.correlation, 0.1, 1.0)};
  const Rect area = overlap_in(size_of(store, link.a), size_of(store, link.b), link.shift);
  const auto along = [&](int start, int length, int i) {
    return start - 0.5 + (length > 0 ? length * (i + 0.5) / side : length / 2.0);
  };
  for (int i = 0; i < side * side; ++i) {
    const Point in_a{along(area.x, area.width, i % side), along(area.y, area.height, i / side)};
    geometry.matches.push_back({in_a, {in_a.x - link.shift.x, in_a.y - link.shift.y}, link.sigma * side});
    geometry.inliers.push_back(i);
  }
  return geometry;
}

void warn_of_assumed(const PhotoStore& store, const Mosaic& mosaic, const StitchOptions& options) {
  const std::vector<int> groups = groups_of(store.size(), mosaic.measured);
  const int largest =
      std::ranges::max(groups, {}, [&](int group) { return std::ranges::count(groups, group); });
  std::vector<bool> is_assumed(store.size());
  for (const TileLink& link : mosaic.assumed) is_assumed[groups[link.a]] = is_assumed[groups[link.b]] = true;
  std::string names;
  for (int photo = 0; photo < store.size(); ++photo) {
    if (is_assumed[groups[photo]] && (groups[photo] != largest || mosaic.measured.empty()))
      names += (names.empty() ? "" : ", ") + store.name(photo);
  }
  if (names.empty()) return;
  warn("placed_by_pattern",
       "{}: no detail in the overlaps matches the other tiles, so the place comes from {}", names,
       options.positions.empty() || !mosaic.follows_hints ? "the pattern of the scan"
                                                          : options.positions.string());
}

void warn_of_unused_hint(const StitchOptions& options, std::string_view cause) {
  if (!options.positions.empty()) {
    warn("unused_positions", "{}: it was not used, since {}", options.positions.string(), cause);
  } else if (options.grid[0] > 0) {
    warn("unused_grid", "`grid` {}x{} could not be followed, since {}", options.grid[0], options.grid[1],
         cause);
  }
}

/// The mosaic, with photos numbered as in the store.
Mosaic find_mosaic(Stream& stream, PhotoStore& store, const FeatureEvidence& evidence,
                   const StitchOptions& options, StageTimer& stages) {
  const std::vector<Tile> tiles = list_tiles(store, evidence, options);
  if (std::ranges::count_if(tiles, &Tile::is_readable) < 2) return {};
  stages.begin("tiles", 0.52);
  std::optional<PhotoStore> merged;
  if (std::ranges::any_of(tiles,
                          [&](const Tile& tile) { return !store.info(tile.photo).stack.planes.empty(); }))
    merged = store_of_mean_planes(store);
  Mosaic mosaic =
      assemble_mosaic(stream, merged ? *merged : store, tiles, hints_for(store, tiles, evidence, options));
  for (auto* links : {&mosaic.measured, &mosaic.assumed}) {
    for (TileLink& link : *links) {
      link.a = tiles[link.a].photo;
      link.b = tiles[link.b].photo;
    }
  }
  if (!mosaic.follows_hints) {
    warn_of_unused_hint(options,
                        options.positions.empty()
                            ? "the tiles match in another order, or too few match to show both steps"
                            : "the tiles match in other places; positions are in pixels, with y downwards");
  }
  return mosaic;
}

}  // namespace

bool register_tiles(Stream& stream, PhotoStore& store, std::span<const int> photos,
                    const StitchOptions& options, StageTimer& stages,
                    std::vector<TwoViewGeometry>& geometries) {
  if (!may_be_tiles(store, photos, options)) return false;
  const FeatureEvidence evidence(store, photos, geometries);
  if (evidence.others.size() * (has_hint(options) ? 1 : 3) > evidence.shifts.size()) {
    warn_of_unused_hint(options, "the photos differ by more than shifts");
    return false;
  }
  if (!has_hint(options) && !evidence.are_exact &&
      connected_groups(static_cast<int>(photos.size()), geometries).size() == 1)
    return false;

  const Mosaic mosaic = find_mosaic(stream, store, evidence, options, stages);
  std::vector<TileLink> links = mosaic.measured;
  links.insert(links.end(), mosaic.assumed.begin(), mosaic.assumed.end());
  const std::vector<int> groups = groups_of(store.size(), links);
  const auto is_kept = [&](const TileLink& link) { return groups[link.a] == groups[link.b]; };
  if (links.empty() || !std::ranges::all_of(evidence.others, is_kept) ||
      !std::ranges::all_of(evidence.shifts, is_kept))
    return false;

  warn_of_assumed(store, mosaic, options);
  const bool is_tiled = evidence.are_exact || has_hint(options);
  if (is_tiled) geometries.clear();
  // Otherwise the features' pairs stay, since they show what else there is to fit.
  const std::vector<int> matched = groups_of(store.size(), evidence.shifts);
  std::map<std::pair<int, int>, std::size_t> latest;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (!is_tiled && matched[links[i].a] == matched[links[i].b]) continue;
    geometries.push_back(geometry_of(store, photos, links[i], i < mosaic.measured.size() ? 4 : 2));
    latest[std::minmax(geometries.back().a, geometries.back().b)] = geometries.size() - 1;
  }
  // A link replaces whatever its pair had before.
  std::vector<TwoViewGeometry> kept;
  for (std::size_t i = 0; i < geometries.size(); ++i) {
    const auto link = latest.find(std::minmax(geometries[i].a, geometries[i].b));
    if (link == latest.end() || link->second == i) kept.push_back(std::move(geometries[i]));
  }
  geometries = std::move(kept);
  return is_tiled;
}

}  // namespace pixmoor
