// What the viewer module offers. It calls the public API of the program that loads it.
#pragma once

#include <functional>
#include <map>

#include "pixmoor/profiler.h"
#include "pixmoor/volume_views.h"

namespace pixmoor::viewer {

inline constexpr const char* disclaimer = "Not a certified medical device";

enum class PresentMode : std::uint8_t { fifo, mailbox, immediate };
inline constexpr std::array<std::string_view, 3> present_mode_names{"fifo", "mailbox", "immediate"};

struct Overlay {
  Volume volume;
  DisplayOptions display;
  double opacity;
};

/// A series on the device, and how it is shown at first.
struct Study {
  std::vector<Volume> time_points;
  DisplayOptions display;
  TransferFunction transfer;
  std::optional<Overlay> overlay;
  bool has_position = false;
  bool has_spacing = false;
  double frame_ms = 0;
  std::vector<std::string> warnings;
};

struct Request {
  std::string device;
  int width = 0;
  int height = 0;
  PresentMode present_mode = PresentMode::fifo;
  /// If not 0, it opens no window, and draws so many frames in which every view moves.
  int offscreen_frames = 0;
  std::vector<std::string> series;
  std::size_t first_series = 0;
  std::function<Study(Stream&, std::size_t series)> load;
  /// If set, it is called now and then to append what has arrived, and says whether anything has.
  std::function<bool(Stream&, std::size_t series, Study&)> follow;
  /// Takes RGB, and returns where it went.
  std::function<std::string(const Image&, bool is_last)> save_screenshot;
  bool ends_with_screenshot = false;
  /// Since the last call.
  std::function<std::vector<KernelTime>()> kernel_times;
};

/// The device itself ends with the window.
struct Outcome {
  DeviceInfo device;
  Counters counters;
  MemoryUsage memory;
  std::string route;  ///< How pictures reach the screen.
  PresentMode present_mode;
  std::map<std::string, std::vector<double>> state;  ///< As the user left it, by the report's names.
};

struct Module {
  Outcome (*run)(const Request& request);
};

}  // namespace pixmoor::viewer
