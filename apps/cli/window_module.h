#pragma once

#include <fmt/core.h>

#include "cli/commands.h"

namespace pixmoor::cli {

/// The module that has the viewer and the editor.
inline const viewer::Module& window_module(std::string_view wanted) try {
  return *static_cast<const viewer::Module*>(load_module("viewer"));
} catch (const InputError& error) {
  throw DeviceError(fmt::format(
      "the {} is not available: {}; install libglfw3-dev, libimgui-dev and libstb-dev and build again",
      wanted, error.what()));
}

}  // namespace pixmoor::cli
