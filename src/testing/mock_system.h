#pragma once

#include <fstream>

#include "testing/data.h"

namespace pixmoor::testing {

/// A folder that stands for the root of the system's files.
struct MockSystem : ScratchFolder {
  void write(const std::filesystem::path& name, const std::string& text) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name) << text;
  }
};

}  // namespace pixmoor::testing

#ifdef _WIN32
#define PIXMOOR_NEEDS_LINUX() GTEST_SKIP() << "only Linux describes the machine in files"
#else
#define PIXMOOR_NEEDS_LINUX() static_cast<void>(0)
#endif
