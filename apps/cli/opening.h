// Opens a command's device, and falls back to the next one when a device that "auto" chose fails.
#pragma once

#include <future>

#include "cli/commands.h"

namespace pixmoor::cli {

/// Returns the device name from --device, or else from the environment, or else "auto".
std::string device_name(const CommonFlags& common);

Device open_device(const CommonFlags& common);

/// Starts the device on another thread, so that the inputs can be read meanwhile.
inline std::future<Stream> start_opening(const CommonFlags& common) {
  return std::async(std::launch::async, [common] { return Stream(open_device(common)); });
}

/// Runs the command, and reruns it if a device from open_device() fails and "auto" has another to try.
void with_device_fallback(const std::function<void()>& command);

/// Turns that rerun off, for a command whose input cannot be read twice or whose output cannot be undone.
void forbid_second_run();

}  // namespace pixmoor::cli
