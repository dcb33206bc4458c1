#include "outputs.h"

#include "runtime/fail.h"
#include "runtime/file.h"

namespace pixmoor::cli {

namespace fs = std::filesystem;

void require_output(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(output, input, absent)) {
      fail<InputError>("{}: this output is also an input, and would be lost; write it elsewhere",
                       output.string());
    }
  }
  require_writable(output);
}

void require_report(const CommonFlags& common, std::span<const fs::path> inputs,
                    const fs::path& other_output) {
  if (common.report.empty()) return;
  require_output(common.report, inputs);
  if (!other_output.empty() &&
      fs::absolute(common.report).lexically_normal() == fs::absolute(other_output).lexically_normal()) {
    fail<InputError>("{}: --report and --output name the same file", common.report);
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<InputError>("{}: cannot make the folder: {}", folder.string(), error.message());
}

}  // namespace pixmoor::cli
