// Files for tests: the optional real photos, and scratch space.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace pixmoor::testing {

/// A path under $PIXMOOR_TEST_DATA.
inline std::filesystem::path data_path(const std::string& name) {
  const char* root = std::getenv("PIXMOOR_TEST_DATA");
  return std::filesystem::path(root != nullptr ? root : "no-test-data") / name;
}

/// A new, empty folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "pixmoor-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
    path = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace pixmoor::testing

#define PIXMOOR_NEEDS_DATA(name)                                     \
  if (!std::filesystem::exists(::pixmoor::testing::data_path(name))) \
  GTEST_SKIP() << "$PIXMOOR_TEST_DATA has no " << (name)
