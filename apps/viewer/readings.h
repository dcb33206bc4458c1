#pragma once

#include "viewer/scene.h"

namespace pixmoor::viewer {

struct AreaReading {
  Mark area;
  Statistics statistics;
  std::vector<float> histogram;
};

/// The colours that a display gives to equal steps from the low end of its values to the high end.
struct ColourBar {
  ValueRange values;
  std::vector<std::uint32_t> colours;  ///< RGBA, with red in the lowest byte.
};

/// What has been measured for the annotations and the panel.
class Readings {
 public:
  /// Measures whatever has changed since the last call.
  void update(Stream& stream, const Scene& scene, std::optional<Vector3> new_cursor);

  /// Null for a mark that is no area, or has not been measured yet.
  const AreaReading* of(const Mark& mark) const {
    const auto found = std::ranges::find(areas, mark, &AreaReading::area);
    return found == areas.end() ? nullptr : &*found;
  }

  std::optional<Vector3> cursor;
  std::vector<float> value;
  std::vector<float> second_value;  ///< Of the series that is laid over.
  std::vector<AreaReading> areas;
  std::optional<Statistics> segment;  ///< Of the chosen one.
  ValueRange values{0, 1};            ///< This and the histogram are of the first time point.
  std::vector<float> histogram;
  ColourBar bar;
  ColourBar second_bar;

 private:
  void update_areas(Stream& stream, const Scene& scene);

  int time_ = -1;
  std::optional<int> segment_index_;
  std::optional<DisplayOptions> bar_display_;
};

}  // namespace pixmoor::viewer
