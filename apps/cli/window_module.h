#pragma once

#include <fmt/format.h>

#include "cli/commands.h"

namespace pixmoor::cli {

/// The module that has the viewer and the editor.
inline const viewer::Module& window_module(std::string_view wanted) try {
  return *static_cast<const viewer::Module*>(load_module("viewer"));
} catch (const InputError& error) {
  throw DeviceError(fmt::format(
      "the {} is not available: {}; it needs a Vulkan driver, and a build from source needs libglfw3-dev, "
      "libimgui-dev and libstb-dev",
      wanted, error.what()));
}

}  // namespace pixmoor::cli
