#include "viewer/readings.h"

#include <numeric>

#include "medical/volume/value_range.h"

namespace pixmoor::viewer {
namespace {

std::vector<float> bins_of(Stream& stream, const Volume& volume, ValueRange range,
                           const std::optional<Roi>& roi) {
  // Whole numbers get a bin each if they are few, since empty bins between them would look like structure.
  const double span = range.high - range.low;
  const int bins = span == std::round(span) && span >= 8 && span < 64 ? static_cast<int>(span) + 1 : 64;
  std::vector<float> counts;
  for (const std::uint64_t count : histogram(stream, volume, range, bins, roi))
    counts.push_back(static_cast<float>(count));
  return counts;
}

/// Renders a ramp of values on the host, so that the bar goes through the very steps that the planes do.
ColourBar bar_of(DisplayOptions display) {
  constexpr int steps = 128;
  const ValueWindow& window = display.window;
  const double last_entry = display.lut_start + static_cast<double>(display.lut.size()) - 1;
  const ValueRange values =
      display.lut.empty() ? ValueRange{window.centre - window.width / 2, window.centre + window.width / 2}
                          : ValueRange{display.lut_start, last_entry};
  const Image ramp({steps, 1});
  std::iota(ramp.row(0), ramp.row(0) + steps, 0);
  Stream host(Device::open("cpu"));
  const VolumeLayout layout{
      .columns = steps, .rows = 1, .slices = {{{}, (values.high - values.low) / (steps - 1), values.low}}};
  display.sharpen = 0;
  const Image picture = to_host(host, render_plane(host, {host, upload(host, ramp), layout},
                                                   slice_plane(layout, 0, steps, 1), display));
  return {values, {picture.row<std::uint32_t>(0), picture.row<std::uint32_t>(0) + steps}};
}

}  // namespace

void Readings::update_areas(Stream& stream, const Scene& scene) {
  std::vector<AreaReading> now;
  for (const Mark& mark : scene.marks.all) {
    if (const AreaReading* known = of(mark)) {
      now.push_back(*known);
    } else if (mark.kind == Mark::Kind::area) {
      const Roi roi = scene.region_of(mark);
      const Statistics found = statistics(stream, scene.volume(), roi);
      now.push_back({mark, found, bins_of(stream, scene.volume(), range_of(found), roi)});
    }
  }
  areas = std::move(now);
}

void Readings::update(Stream& stream, const Scene& scene, std::optional<Vector3> new_cursor) {
  const Overlays& overlays = scene.study.overlays;
  const bool is_new_time = std::exchange(time_, scene.time) != scene.time;
  if (histogram.empty()) {
    values = range_of(statistics(stream, scene.study.time_points[0]));
    histogram = bins_of(stream, scene.study.time_points[0], values, {});
    if (overlays.second) second_bar = bar_of(overlays.second->display);
  }
  if (std::exchange(bar_display_, scene.display) != scene.display) bar = bar_of(scene.display);
  if (std::exchange(cursor, new_cursor) != new_cursor || is_new_time) {
    value = cursor ? probe(stream, scene.volume(), {&*cursor, 1}) : std::vector<float>();
    if (cursor && overlays.second) second_value = probe(stream, overlays.second->volume, {&*cursor, 1});
  }
  if (is_new_time) areas.clear();
  update_areas(stream, scene);
  if (std::exchange(segment_index_, scene.chosen_segment) != scene.chosen_segment || is_new_time) {
    segment.reset();
    if (segment_index_ && overlays.segments_fit(scene.layout))
      segment = segment_statistics(stream, scene.volume(), overlays.segments()[*segment_index_]);
  }
}

}  // namespace pixmoor::viewer
