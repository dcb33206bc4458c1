#pragma once

#include <fmt/format.h>

#include "cli/commands.h"
#include "platform/libraries.h"
#include "platform/messages.h"

namespace pixmoor::cli {

/// The module that has the viewer and the editor.
inline const viewer::Module& window_module(std::string_view wanted) try {
  return *static_cast<const viewer::Module*>(load_module("viewer"));
} catch (const InputError& error) {
  const bool has_vulkan = platform::open_library(platform::library_file("vulkan", 1)) != nullptr;
  throw DeviceError(fmt::format(
      "the {} is not available: {}; {}", wanted, error.what(),
      has_vulkan ? platform::advice("a build from source needs libglfw3-dev, libimgui-dev and libstb-dev")
                 : "it needs Vulkan, so install your GPU's driver"));
}

}  // namespace pixmoor::cli
