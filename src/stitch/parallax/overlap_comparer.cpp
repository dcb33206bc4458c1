#include "stitch/parallax/overlap_comparer.h"

#include <limits>
#include <utility>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "runtime/shape.h"
#include "stitch/parallax/cell_comparison.h"
#include "stitch/warp/device_map.h"

namespace pixmoor {
namespace {

using kernels::cell_side;

// What a pixel of a pair takes: two layers, the flow's scratch in both directions, and its result.
constexpr std::uint64_t bytes_per_pixel = 48;

/// A box on a pair's surface.
struct Extent {
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  void include(Point point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }

  Point low{infinity, infinity};
  Point high{-infinity, -infinity};
};

/// The part of the overlap that has either label, as far as it is near the seam: up to a corridor that leaves
/// room to go round a person, and less for a short seam.
Extent extent_to_compare(ViewPair pair, const LowResWarps& low_res, std::span<const int> labels,
                         const Canvas& surface) {
  const Rect area = low_res.overlap(pair.first, pair.second);
  const auto label_at = [&](int x, int y) {
    if (!area.holds(x, y)) return -1;
    const int column = low_res.wrapped(x);
    const int label = labels[y * low_res.grid.width + column];
    return (label == pair.first || label == pair.second) && low_res.covers(pair.first, column, y) &&
                   low_res.covers(pair.second, column, y)
               ? label
               : -1;
  };
  Extent contested;
  Extent seam;
  for (int y = area.y; y < area.y + area.height; y += 2) {
    int before = -1;
    for (int x = area.x; x <= area.x + area.width; ++x) {
      const int label = label_at(x, y);
      const int last = std::exchange(before, label);
      const int below = label >= 0 && x % 2 == 0 ? label_at(x, y + 2) : -1;
      const bool is_on_seam = label >= 0 && ((last >= 0 && last != label) || (below >= 0 && below != label));
      if (!is_on_seam && label == last && (label < 0 || x % 16 != 0)) continue;
      const Point pixel = surface.pixel_of(surface.orientation.transposed() * low_res.grid.direction(x, y));
      contested.include(pixel);
      if (is_on_seam) seam.include(pixel);
    }
  }
  if (seam.low.x > seam.high.x) return contested;
  const double cell = low_res.grid.step.x / surface.step.x;
  const double room = std::clamp(0.4 * std::sqrt(squared_distance(seam.low, seam.high)), 8 * cell,
                                 0.16 * thumbnail_diagonal * cell);
  return {{std::max(contested.low.x, seam.low.x - room), std::max(contested.low.y, seam.low.y - room)},
          {std::min(contested.high.x, seam.high.x + room), std::min(contested.high.y, seam.high.y + room)}};
}

/// That part of the surface in whole cells, with a margin. It is empty if the extent is.
Canvas canvas_of(const Extent& extent, Canvas surface) {
  // The flow needs to see where things have gone to.
  constexpr int margin = 6 * cell_side;
  // A steeply tilted photo of a plane reaches far, with little to show there.
  constexpr double max_pixels = 1.5e6;
  const auto [low, high] = extent;
  if (low.x > high.x) return surface;
  const double coarsening =
      std::max(1.0, std::sqrt((high.x - low.x + margin) * (high.y - low.y + margin) / max_pixels));
  surface.step = {surface.step.x * coarsening, surface.step.y * coarsening};
  const auto whole = [&](double pixels) { return static_cast<int>(std::floor(pixels / coarsening)); };
  return part_of(surface, Rect{whole(low.x), whole(low.y), round_up(whole(high.x - low.x) + 1, cell_side),
                               round_up(whole(high.y - low.y) + 1, cell_side)}
                              .grown(margin));
}

}  // namespace

int ComparedOverlap::cell_midway(Point midway) const {
  Point own = midway;
  int cell = -1;
  for (int i = 0; i < 3; ++i) {
    if (!(own.x >= 0 && own.y >= 0 && own.x < canvas.width - 1 && own.y < canvas.height - 1)) return -1;
    cell =
        static_cast<int>(own.y + 0.5) / cell_side * cells.width + static_cast<int>(own.x + 0.5) / cell_side;
    own = {midway.x - cells.cells[cell].shift_x / 2, midway.y - cells.cells[cell].shift_y / 2};
  }
  return cell;
}

OverlapComparer::OverlapComparer(const ViewSources& sources, std::span<const WarpMap> maps,
                                 const PairMatches& matches, bool finds_flow)
    : sources_(sources),
      maps_(maps),
      matches_(matches),
      finds_flow_(finds_flow),
      step_(working_step(maps)),
      everywhere_(uniform_label_map(sources.stream)) {}

void OverlapComparer::load_views(std::span<const ViewPair> pairs) {
  std::set<int> needed;
  for (const auto& [a, b] : pairs) needed.insert({a, b});
  std::uint64_t held = 0;
  for (const auto& [view, source] : loaded_) held += packed_bytes(source.pixels.shape());
  if (held > sources_.working_bytes / 2)
    std::erase_if(loaded_, [&](const auto& entry) { return !needed.contains(entry.first); });
  std::erase_if(needed, [&](int view) { return loaded_.contains(view); });
  sources_.visit(std::vector(needed.begin(), needed.end()), Resolution::reduced,
                 [&](int view, const DevicePhoto& photo) {
                   const Canvas surface = pair_surface(maps_[view].camera, maps_[view].camera, step_);
                   loaded_.try_emplace(view, sources_.stream, photo, maps_[view], surface,
                                       sources_.tones[view],
                                       LayerEncoding{.photo_range = sources_.photo_range});
                 });
}

DeviceArray OverlapComparer::warp_view(int view, const Canvas& canvas, const DirectionTable& directions) {
  WarpSource& source = loaded_.at(view);
  set_pose(source.parameters.map, canvas.local(maps_[view].camera));
  DeviceArray layer(sources_.stream, {canvas.width, canvas.height, 4});
  warp_layer(sources_.stream, source, directions, canvas.whole(), {everywhere_, 0, canvas.whole()},
             Buffer<std::uint32_t>(layer));
  return layer;
}

FlowPair OverlapComparer::warp_pair(ViewPair pair, const Canvas& canvas) {
  const DirectionTable directions(sources_.stream, canvas, canvas.whole(), canvas.resampled(1, 1));
  FlowPair warped{warp_view(pair.first, canvas, directions), warp_view(pair.second, canvas, directions)};
  const auto known = matches_.find(pair);
  if (known == matches_.end()) return warped;
  const auto on_canvas = [&](int view, Point pixel) {
    return canvas.pixel_of(canvas.orientation.transposed() * maps_[view].ray(pixel));
  };
  for (const Correspondence& match : known->second)
    warped.matches.push_back({on_canvas(pair.first, match.a), on_canvas(pair.second, match.b)});
  return warped;
}

void OverlapComparer::compare_batch(std::span<const ViewPair> pairs, std::span<ComparedOverlap> overlaps) {
  Stream& stream = sources_.stream;
  load_views(pairs);
  std::vector<FlowPair> warped(pairs.size());
  std::vector<Buffer<kernels::ComparedCell>> cells;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Canvas& canvas = overlaps[i].canvas;
    warped[i] = canvas.whole().empty()
                    ? FlowPair{DeviceArray(stream, {0, 0, 4}), DeviceArray(stream, {0, 0, 4})}
                    : warp_pair(pairs[i], canvas);
    cells.emplace_back(stream, canvas.whole().area() / (cell_side * cell_side));
  }
  const std::vector<Flow> flows =
      finds_flow_ ? optical_flow(stream, warped, {.finest_level = 1, .checks_backward = true})
                  : std::vector<Flow>(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (cells[i].size() > 0) compare_cells(stream, warped[i], flows[i], cells[i]);
  }
  const auto found = download_all(stream, cells);
  stream.synchronize();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Canvas& canvas = overlaps[i].canvas;
    overlaps[i].cells = {canvas.width / cell_side, canvas.height / cell_side, std::move((*found)[i])};
  }
}

std::vector<ComparedOverlap> OverlapComparer::compare(std::span<const ViewPair> pairs,
                                                      const LowResWarps& low_res,
                                                      std::span<const int> labels) {
  std::vector<ComparedOverlap> overlaps(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const auto [a, b] = pairs[i];
    const Canvas surface = pair_surface(maps_[a].camera, maps_[b].camera, step_);
    overlaps[i].canvas = canvas_of(extent_to_compare(pairs[i], low_res, labels, surface), surface);
  });
  for_each_batch(
      pairs.size(), sources_.working_bytes,
      [&](std::size_t i) { return overlaps[i].canvas.whole().area() * bytes_per_pixel; },
      [&](std::size_t first, std::size_t count) {
        compare_batch(pairs.subspan(first, count), std::span(overlaps).subspan(first, count));
      });
  return overlaps;
}

}  // namespace pixmoor
