#pragma once

#include "viewer/readings.h"

namespace pixmoor::viewer {

/// The milliseconds that each stage of a frame took when it last ran.
struct FrameTimes {
  double planes = 0;
  double volume = 0;
  double interface = 0;
  double frame = 0;
  double latency = 0;
};

/// The state that the panel shows and changes, apart from the Scene.
struct Controls {
  std::span<const std::string> series;
  std::size_t chosen_series = 0;
  std::string device;
  std::vector<PresentMode> present_modes;
  PresentMode present_mode = PresentMode::fifo;
  FrameTimes times;
  std::string message;
  bool wants_screenshot = false;
  bool wants_to_close = false;
  std::size_t transfer_point = 0;  ///< The one that the editor has chosen.
  bool shows_tags = false;
  std::vector<DicomTag> tags;
  std::optional<std::pair<int, int>> tags_place;  ///< The slice and the time point that they are of.
  std::array<char, 64> tag_filter{};
};

/// Fills the current Dear ImGui window.
void draw_panel(Scene& scene, const Readings& readings, Controls& controls);

// The panel's larger parts.
void list_marks(Scene& scene, const Readings& readings);
void list_segments(Scene& scene, const Readings& readings);
void draw_volume_controls(Scene& scene, const Readings& readings, Controls& controls);

/// Opens a window of its own, with the attributes of the slice at the crosshair.
void show_tags(const Scene& scene, Controls& controls);

void handle_keys(Scene& scene, Controls& controls);

}  // namespace pixmoor::viewer
