// What the command asks of the editor's window, and what it learns when that closes.
#pragma once

#include <functional>
#include <map>

#include "pixmoor/editor.h"

namespace pixmoor::editor {

struct Request {
  std::string device;
  int width = 0;
  int height = 0;
  /// If this is not 0, no window is opened: the editor drags for this many frames, paints, and times both.
  int offscreen_frames = 0;
  /// It may take long, and reports its progress to a Watcher.
  std::function<PanoramaEditor(Stream&)> open;
  std::string project_path;
  std::string export_path;
  bool is_resumed = false;  ///< What is opened is unsaved work from before.

  std::function<void(const Project&, const std::string& path)> save;
  /// Keeps unsaved work where the next start finds it; with null, forgets it.
  std::function<void(const Project*)> keep_unsaved;
  std::function<void(const Image&)> save_screenshot;  ///< If set, it gets the last frame.
};

struct Outcome {
  DeviceInfo device;
  Counters counters;
  MemoryUsage memory;
  std::string route;  ///< How pictures reach the screen.
  /// The median and the 99th percentile of each kind of frame, by the names that the report uses.
  std::map<std::string, std::vector<double>> times_ms;
};

}  // namespace pixmoor::editor
