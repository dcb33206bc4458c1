#include "cli/outputs.h"

#include <fmt/format.h>

#include <set>

#include "cli/opening.h"
#include "platform/names.h"
#include "platform/paths.h"

namespace pixmoor::cli {

namespace fs = std::filesystem;

void claim_outputs(const CommonFlags& common, std::span<const fs::path> inputs, const Outputs& outputs) {
  for (const fs::path& input : inputs) {
    if (input == "-" || is_pipe(input)) forbid_second_run();
  }
  std::set<fs::path> seen;
  const auto claim = [&](const fs::path& output, Consent consent) {
    if (output.empty()) return;
    const bool is_printed = names_standard_output(output.string());
    std::error_code error;
    const fs::path identity = is_printed ? "-" : real_path(output, error);
    if (!error && !seen.insert(platform::fold_case(identity)).second)
      throw InputError(fmt::format("{}: two outputs name the same file", output.string()));
    if (is_printed) return;
    require_not_an_input(output, inputs);
    require_consent(common, output, consent);
    OutputBatch::hold(output);
  };
  for (const fs::path& output : outputs.named) claim(output, Consent::named);
  for (const fs::path& output : outputs.derived) claim(output, Consent::derived_name);
  for (const std::string& output : {common.report, common.trace}) claim(output, Consent::named);
}

void claim_picture(const CommonFlags& common, std::span<const fs::path> inputs, const fs::path& picture) {
  if (!picture.empty()) require_writable_image(picture);
  claim_outputs(common, inputs, {{picture}});
}

void require_consent(const CommonFlags& common, const fs::path& output, Consent consent) {
  require_writable(output);
  const std::string objection = objection_to_replacing(output, common.force ? Consent::forced : consent);
  if (!objection.empty())
    throw InputError(fmt::format("{}: {}; write elsewhere, or add --force", output.string(), objection));
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return std::ranges::equal(path.extension().string(), extension, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

std::filesystem::path numbered(std::filesystem::path path, std::size_t index) {
  if (index > 0 && !path.empty())
    path.replace_filename(fmt::format("{}-{}{}", path.stem().string(), index + 1, path.extension().string()));
  return path;
}

void make_folder(const fs::path& folder) {
  std::string cause = platform::objection_to_name(folder);
  std::error_code error;
  if (cause.empty()) make_folders(folder, error);
  if (error) cause = error.message();
  if (!cause.empty()) throw InputError(fmt::format("{}: cannot make the folder: {}", folder.string(), cause));
}

}  // namespace pixmoor::cli
