// A camera that saves raw and JPEG names them alike. Raw has more of the light, but it looks unlike the
// camera's JPEGs, so a set takes the same form of every shot if it can.
#include "io/image/raw_twins.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/parallel.h"
#include "io/image/image_reader.h"
#include "io/provenance.h"
#include "platform/names.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

struct Shot {
  Paths raws;  ///< The one to use comes first.
  Paths developed;
  bool was_converted = false;  ///< A form that cameras do not write is among them, so the user has made it.
};

std::map<fs::path, Shot> shots_of(const Paths& photos) {
  std::map<fs::path, Shot> shots;
  for (const fs::path& photo : photos) {
    const FileKind kind = peek_kind(photo);
    if (!refusal_of(kind).empty()) continue;
    Shot& shot = shots[platform::fold_case(photo.lexically_normal().replace_extension())];
    if (kind == FileKind::camera_raw) {
      // A DNG beside another raw file was made of it, often because the camera is too new.
      shot.raws.insert(lowercase_extension(photo) == ".dng" ? shot.raws.begin() : shot.raws.end(), photo);
    } else {
      shot.developed.push_back(photo);
      shot.was_converted = shot.was_converted || (kind != FileKind::jpeg && kind != FileKind::heif);
    }
  }
  return shots;
}

/// Empty if the file can be read. A command lists its photos more than once, so successes are remembered.
std::string raw_refusal(const fs::path& path) try {
  static std::mutex mutex;
  static std::set<std::tuple<fs::path, std::uintmax_t, fs::file_time_type>> readable;
  std::error_code ignored;
  const std::tuple version(absolute_path(path), size_of_file(path),
                           fs::last_write_time(system_path(path), ignored));
  if (const std::scoped_lock lock(mutex); readable.contains(version)) return {};
  verify_raw(read_file(path));
  const std::scoped_lock lock(mutex);
  readable.insert(version);
  return {};
} catch (const InputError& error) {
  return reason_in(error, path);
}

bool is_composite(const fs::path& path) try {
  return provenance_of(path).is_composite;
} catch (const InputError&) {
  return false;
}

/// Whether some shots have no raw file, and every one has another form.
bool is_whole_only_when_developed(const std::map<fs::path, Shot>& shots) {
  const auto lacks_raw = [](const auto& entry) {
    return entry.second.raws.empty() && !is_composite(entry.second.developed[0]);
  };
  return std::ranges::none_of(shots, [](const auto& entry) { return entry.second.developed.empty(); }) &&
         std::ranges::any_of(shots, lacks_raw);
}

/// The first of the twins' raw files that cannot be read.
std::optional<RefusedFile> first_unreadable(const std::vector<const Shot*>& twins) {
  std::vector<std::string> reasons(twins.size());
  parallel_for(static_cast<int>(twins.size()), [&](int i) { reasons[i] = raw_refusal(twins[i]->raws[0]); });
  for (std::size_t i = 0; i < twins.size(); ++i) {
    if (!reasons[i].empty())
      return RefusedFile{twins[i]->raws[0],
                         reasons[i] + "; the photos of the same names are used in place of all raw files"};
  }
  return std::nullopt;
}

}  // namespace

void choose_among_raw_twins(PhotoFiles& files) {
  const std::map<fs::path, Shot> shots = shots_of(files.photos);
  std::set<fs::path> unused;
  std::vector<const Shot*> twins;
  for (const auto& [name, shot] : shots) {
    if (shot.raws.empty()) continue;
    unused.insert(shot.raws.begin() + 1, shot.raws.end());
    if (!shot.developed.empty()) twins.push_back(&shot);
  }
  bool uses_raw = !twins.empty() && std::ranges::none_of(twins, &Shot::was_converted) &&
                  !is_whole_only_when_developed(shots);
  if (const std::optional<RefusedFile> bad = uses_raw ? first_unreadable(twins) : std::nullopt) {
    files.refused.push_back(*bad);
    uses_raw = false;
  }
  for (const Shot* shot : twins) {
    const Paths& others = uses_raw ? shot->developed : shot->raws;
    unused.insert(others.begin(), others.end());
  }
  std::erase_if(files.photos, [&](const fs::path& photo) { return unused.contains(photo); });
  for (const fs::path& photo : unused) files.optional.erase(photo);
}

}  // namespace pixmoor
