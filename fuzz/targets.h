// What is fuzzed. The tests run the same targets on the inputs that are kept.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace pixmoor::fuzz {

struct Target {
  /// True if the input was taken, and false if it was refused with one of pixmoor's errors. Anything else
  /// that it throws is a finding. It empties `folder`, and works there.
  bool takes(const std::string& input, const std::filesystem::path& folder) const;

  std::string_view name;
  void (*run)(const std::string& input, const std::filesystem::path& folder);
  bool needs_dicom = false;
};

std::span<const Target> targets();

}  // namespace pixmoor::fuzz
