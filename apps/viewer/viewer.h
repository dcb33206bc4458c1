// The interface of the loadable module that has the viewer and the editor. The module calls the public API of
// the program that loads it.
#pragma once

#include <functional>
#include <map>

#include "editor/request.h"
#include "pixmoor/profiler.h"
#include "viewer/overlays.h"
#include "window/present_mode.h"

namespace pixmoor::viewer {

inline constexpr const char* disclaimer = "Not a certified medical device";

using window::PresentMode;

/// A series on the device, and how it is shown at first.
struct Study {
  std::vector<Volume> time_points;
  DisplayOptions display;
  TransferFunction transfer;
  Overlays overlays;
  std::string unit;
  bool has_position = false;
  Calibration calibration;
  double frame_ms = 0;
  std::vector<std::string> warnings;
  std::vector<Mark> marks;
  std::function<std::vector<DicomTag>(int slice, int time_point)> read_tags;
};

struct Request {
  std::string device;
  int width = 0;
  int height = 0;
  PresentMode present_mode = PresentMode::fifo;
  /// If this is not 0, the viewer opens no window, and draws this many frames in which every view moves.
  int offscreen_frames = 0;
  std::vector<std::string> series;
  std::size_t first_series = 0;
  std::function<Study(Stream&, std::size_t series)> load;
  std::function<void(std::size_t series, const std::vector<Mark>&)> save_marks;
  /// If set, this is polled to append newly arrived slices to the study. It returns whether there were any.
  std::function<bool(Stream&, std::size_t series, Study&)> follow;
  /// Saves an RGB screenshot, and returns where it was written.
  std::function<std::string(const Image&, bool is_last)> save_screenshot;
  bool ends_with_screenshot = false;
  /// Returns the times of the kernels that have run since the last call.
  std::function<std::vector<KernelTime>()> kernel_times;
};

/// What the viewer reports when it closes. It holds copies, since the device is destroyed with the window.
struct Outcome {
  DeviceInfo device;
  Counters counters;
  MemoryUsage memory;
  std::string route;  ///< How pictures reach the screen.
  PresentMode present_mode;
  /// The viewer's final state, keyed by the names that the report uses.
  std::map<std::string, std::vector<double>> state;
  std::string unit;
  std::vector<std::pair<Mark::Kind, std::vector<Quantity>>> marks;
};

struct Module {
  Outcome (*run)(const Request& request);
  editor::Outcome (*edit)(const editor::Request& request);
};

}  // namespace pixmoor::viewer
