// Files for tests: the optional real photos, and scratch space.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <string>

#include "platform/files.h"
#include "platform/paths.h"
#include "platform/variables.h"

namespace pixmoor::testing {

/// A path under $PIXMOOR_TEST_DATA.
inline std::filesystem::path data_path(const std::string& name) {
  return std::filesystem::path(platform::variable("PIXMOOR_TEST_DATA").value_or("no-test-data")) / name;
}

/// A new, empty folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::random_device random;
    do {
      path = platform::temporary_folder() / ("pixmoor-" + std::to_string(random()));
    } while (!std::filesystem::create_directory(path));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path); }

  std::filesystem::path path;
};

}  // namespace pixmoor::testing

#define PIXMOOR_NEEDS_DATA(name)                                     \
  if (!std::filesystem::exists(::pixmoor::testing::data_path(name))) \
  GTEST_SKIP() << "$PIXMOOR_TEST_DATA has no " << (name)
