#include "pixmoor/project.h"

#include <map>
#include <set>

#include "base/fail.h"
#include "base/file.h"
#include "io/natural_order.h"
#include "io/overwrite_rule.h"
#include "io/text_file.h"
#include "platform/names.h"
#include "platform/paths.h"
#include "stitch/project/layout.h"
#include "stitch/project/project_formats.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

template <class Visit>
void for_each_photo(Project& project, const Visit& visit) {
  for (Layout& layout : project.layouts) std::ranges::for_each(layout.photos, visit);
}

/// Matches each placed photo, by index, to the file with the same stem. Empty unless each has exactly one.
std::map<int, fs::path> by_name(const std::map<int, fs::path>& own, std::span<const fs::path> files) {
  std::multimap<fs::path, fs::path> offered;
  for (const fs::path& file : files) offered.emplace(file.stem(), file);
  std::map<int, fs::path> chosen;
  for (const auto& [index, path] : own) {
    if (offered.count(path.stem()) != 1) return {};
    chosen[index] = offered.extract(path.stem()).mapped();
  }
  return chosen;
}

/// Matches the placed photos to the files by their order. `given` has all the photos that the project was
/// made from, placed or not.
std::map<int, fs::path> by_order(const std::map<int, fs::path>& placed, const std::map<int, fs::path>& given,
                                 std::span<const fs::path> files) {
  const bool has_gaps = std::ssize(files) == given.rbegin()->first + 1;
  if (!has_gaps && files.size() != placed.size()) {
    fail<InputError>("the project places {} photos, but {} were given, and their names are not its own",
                     placed.size(), files.size());
  }
  std::vector<int> indices;
  std::vector<fs::path> names;
  for (const auto& [index, name] : has_gaps ? given : placed) {
    indices.push_back(index);
    names.push_back(name);
  }
  const std::vector<std::size_t> own_order = intended_order(names);
  const std::vector<std::size_t> new_order = intended_order(files);
  std::map<int, fs::path> chosen;
  for (std::size_t rank = 0; rank < indices.size(); ++rank) {
    const int index = indices[own_order[rank]];
    if (placed.contains(index)) chosen[index] = files[new_order[has_gaps ? indices[rank] : rank]];
  }
  return chosen;
}

// All but the cameras was measured on the project's own photos, and says nothing of others.
void forget_measurements_of_others(Layout& layout, const std::map<int, fs::path>& chosen) {
  const auto is_own = [&](const PlacedPhoto& photo) {
    return is_same_file(photo.name, chosen.at(photo.index));
  };
  if (std::ranges::all_of(layout.photos, is_own)) return;
  layout = {
      .model = layout.model, .photos = std::move(layout.photos), .overlaps = {}, .framing = layout.framing};
}

}  // namespace

std::string name_in_project(const std::string& photo, const fs::path& project) {
  const fs::path folder = identity_of(absolute_path(project).parent_path());
  const fs::path home = identity_of(absolute_path(photo).parent_path());
  const fs::path way = home.lexically_relative(folder);
  const fs::path name = platform::listed_name(photo);
  // No relative path leads to another drive or network share.
  const bool is_reached = !way.empty() && (identity_of(folder / way) / "") == home / "";
  return portable_text(is_reached ? (way / name).lexically_normal() : home / name);
}

Project Project::load(const fs::path& path) {
  Project project;
  parse_text_file(path, [&](const std::string& text) {
    const bool is_json =
        text[text.find_first_not_of(" \t\r\n")] == '{' || lowercase_extension(path) == ".json";
    project = is_json ? parse_project_json(text) : parse_pto(text, path);
    for (const Layout& layout : project.layouts) require_valid(layout);
  });
  for_each_photo(project, [&](PlacedPhoto& photo) {
    photo.name = path_from(path.parent_path(), path_of_bytes(photo.name)).string();
  });
  for (LeftOut& photo : project.left_out)
    photo.name = path_from(path.parent_path(), path_of_bytes(photo.name)).string();
  return project;
}

void Project::save(const fs::path& path) const {
  require_replaceable(path);
  for (const Layout& layout : layouts) require_valid(layout);
  Project stored = *this;
  for_each_photo(stored, [&](PlacedPhoto& photo) { photo.name = name_in_project(photo.name, path); });
  for (LeftOut& photo : stored.left_out) photo.name = name_in_project(photo.name, path);
  write_file(path, project_json(stored));
}

std::vector<fs::path> Project::use_photos(std::span<const fs::path> files) {
  std::map<int, fs::path> chosen;
  for_each_photo(*this, [&](const PlacedPhoto& photo) { chosen[photo.index] = photo.name; });
  if (!files.empty() && !chosen.empty()) {
    std::map<int, fs::path> given = chosen;
    for (const LeftOut& photo : left_out) {
      if (photo.index >= 0) given.emplace(photo.index, photo.name);
    }
    const std::map<int, fs::path> named = by_name(chosen, files);
    chosen = named.empty() ? by_order(chosen, given, files) : named;
    for (Layout& layout : layouts) forget_measurements_of_others(layout, chosen);
    std::set<fs::path> used;
    for (const auto& entry : chosen) used.insert(entry.second);
    left_out.clear();
    for (const fs::path& file : files) {
      if (!used.contains(file)) left_out.push_back({file.string(), "the project has no place for it"});
    }
  }
  for (LeftOut& photo : left_out) photo.index = -1;

  // A file that is placed twice is listed once, as a Stitcher would list it.
  std::vector<fs::path> paths;
  std::map<fs::path, int> index_of;
  std::map<int, int> renumbered;
  for (const auto& [index, path] : chosen) {
    const auto [known, is_new] = index_of.try_emplace(identity_of(path), static_cast<int>(paths.size()));
    if (is_new) paths.push_back(path);
    renumbered[index] = known->second;
  }
  for_each_photo(*this, [&](PlacedPhoto& photo) {
    photo.index = renumbered[photo.index];
    photo.name = paths[photo.index].string();
  });
  return paths;
}

}  // namespace pixmoor
