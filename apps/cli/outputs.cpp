#include "outputs.h"

#include <set>

#include "io/image_writer.h"
#include "runtime/fail.h"
#include "runtime/file.h"

namespace pixmoor::cli {

namespace fs = std::filesystem;

void require_output(const fs::path& output, std::span<const fs::path> inputs) {
  require_not_an_input(output, inputs);
  require_writable(output);
}

void require_report(const CommonFlags& common, std::span<const fs::path> inputs,
                    const fs::path& other_output) {
  for (const std::string& output : {common.report, common.trace}) {
    if (!output.empty()) require_output(output, inputs);
  }
  require_distinct(std::array<fs::path, 3>{other_output, common.report, common.trace});
}

void require_picture_and_report(const CommonFlags& common, std::span<const fs::path> inputs,
                                const fs::path& picture) {
  if (!picture.empty()) {
    require_writable_image(picture);
    require_output(picture, inputs);
  }
  require_report(common, inputs, picture);
}

void require_distinct(std::span<const fs::path> outputs) {
  std::set<fs::path> seen;
  for (const fs::path& output : outputs) {
    if (!output.empty() && !seen.insert(fs::absolute(output).lexically_normal()).second) {
      fail<InputError>("{}: two outputs name the same file", output.string());
    }
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail<InputError>("{}: cannot make the folder: {}", folder.string(), error.message());
}

}  // namespace pixmoor::cli
