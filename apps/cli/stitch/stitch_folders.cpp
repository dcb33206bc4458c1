#include "cli/stitch/stitch_folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

struct WantedFolder {
  FolderKind kind;
  const char* name;
  fs::path path;
};

fs::path numbered_folder(const fs::path& given, std::size_t index) {
  if (index == 0) return given;
  fs::path folder = given.has_filename() ? given : given.parent_path();
  if (folder.filename() == "." || folder.filename() == "..") folder = identity_of(folder);
  if (!folder.has_filename()) folder = folder.parent_path();
  return folder += fmt::format("-{}", index + 1);
}

std::vector<WantedFolder> wanted_folders(const StitchFlags& flags, std::size_t index) {
  std::vector<WantedFolder> folders{{FolderKind::layers, "layers", flags.layers},
                                    {FolderKind::web, "web", flags.web},
                                    {FolderKind::cube, "cube", flags.cube}};
  std::erase_if(folders, [](const WantedFolder& folder) { return folder.path.empty(); });
  for (WantedFolder& folder : folders) folder.path = numbered_folder(folder.path, index);
  return folders;
}

bool holds_results(const fs::path& folder) {
  std::error_code absent;
  return std::ranges::any_of(entries_of(folder, absent), [](const fs::path& entry) {
    return is_file(entry) && objection_to_replacing(entry, Consent::derived_name).empty();
  });
}

}  // namespace

bool has_folders(const StitchFlags& flags) { return !wanted_folders(flags, 0).empty(); }

void require_cube_possible(const StitchFlags& flags, Model model, bool is_linear) {
  if (flags.cube.empty()) return;
  if (model == Model::flat) {
    throw InputError(fmt::format(
        "{}: a flat scene has no cube faces; leave out --cube, or use --model rotation if the camera turned",
        flags.cube));
  }
  if (const std::string& format = flags.cube_options.format; is_linear && format != "tif" && format != "exr")
    throw InputError(fmt::format("--cube-format {}: only tif and exr hold linear light", format));
}

void claim_folders(const CommonFlags& common, const StitchFlags& flags, const Paths& inputs,
                   const Paths& files, std::size_t panoramas) {
  // One folder may take several kinds, whose files differ in name.
  for (std::size_t index = 0; index < panoramas; ++index) {
    for (const auto& [kind, name, path] : wanted_folders(flags, index)) {
      if (path == "-") throw InputError(fmt::format("--{}: a folder cannot go to standard output", name));
      claim_folder(path, kind, inputs, files, common.force, flags.cube_options);
    }
  }
}

std::vector<FolderResult> write_folders(const CommonFlags& common, const StitchFlags& flags,
                                        Stitcher& stitcher, const Layout& layout, std::size_t index) {
  std::vector<FolderResult> results;
  for (const auto& [kind, name, path] : wanted_folders(flags, index)) {
    results.push_back({name, path,
                       kind == FolderKind::layers ? stitcher.write_layers(layout, path, common.force)
                       : kind == FolderKind::web
                           ? stitcher.write_web(layout, path, flags.quality, common.force)
                           : stitcher.write_cube(layout, path, flags.cube_options, common.force)});
  }
  return results;
}

void tell_of(const FolderResult& result, Json& panorama) {
  Json files = Json::array();
  for (const fs::path& file : result.written.files) files.push_back(file.string());
  panorama[result.name] = {{"folder", result.folder.string()}, {"files", files}};
  say("{}: {}, {} files\n", result.folder.string(), result.name, files.size());
}

void warn_of_stale_folders(const StitchFlags& flags, std::size_t panoramas) {
  for (bool has_found = true; has_found; ++panoramas) {
    has_found = false;
    for (const WantedFolder& folder : wanted_folders(flags, panoramas)) {
      if (!holds_results(folder.path)) continue;
      warn({"stale_output", fmt::format("{}: it is from an earlier run; this one has no panorama {}",
                                        folder.path.string(), panoramas + 1)});
      has_found = true;
    }
  }
}

}  // namespace pixmoor::cli
