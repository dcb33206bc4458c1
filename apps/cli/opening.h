#pragma once

#include <future>

#include "commands.h"

namespace pixmoor::cli {

/// Starts the device on another thread, so that the inputs can be read meanwhile.
inline std::future<Stream> start_opening(const CommonFlags& common) {
  return std::async(std::launch::async, [name = common.device] { return Stream(Device::open(name)); });
}

}  // namespace pixmoor::cli
