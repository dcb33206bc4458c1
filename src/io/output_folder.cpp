#include "io/output_folder.h"

#include <algorithm>
#include <cerrno>
#include <random>
#include <set>

#include "base/batch_steps.h"
#include "base/fail.h"
#include "pixmoor/output_files.h"
#include "platform/files.h"
#include "platform/messages.h"
#include "platform/names.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;
using platform::fold_case;

void require_no(const std::error_code& error, const fs::path& path, std::string_view action) {
  if (!error) return;
  const std::string message =
      fmt::format("{}: cannot {}: {}", path.string(), action, platform::cause_of(error.value()));
  if (error == std::errc::no_space_on_device || error == std::errc::io_error) throw ResourceError(message);
  throw InputError(message);
}

std::error_code last_error() { return {errno, std::generic_category()}; }

std::string pattern_of(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    if (letter < '0' || letter > '9') {
      pattern += letter == '#' ? '?' : letter;
    } else if (!pattern.ends_with('#')) {
      pattern += '#';
    }
  }
  return pattern;
}

bool names_file(const NamePatterns& patterns, const std::string& name) {
  return std::ranges::count(patterns, fold_case(pattern_of(name)), fold_case) > 0;
}

bool names_subfolder(const NamePatterns& patterns, const std::string& name) {
  return std::ranges::any_of(patterns,
                             [start = fold_case(pattern_of(name) + '/')](const std::string& pattern) {
                               return fold_case(pattern).native().starts_with(start.native());
                             });
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::path& entry : entries_of(folder, error)) names.push_back(entry.filename().string());
  require_no(error, folder, "read the folder");
  std::ranges::sort(names);
  return names;
}

/// What a folder holds under the patterns' names. A subfolder comes after those inside it.
struct Contents {
  std::vector<std::string> files;
  std::vector<std::string> subfolders;
};

void list(const fs::path& folder, const NamePatterns& patterns, const std::string& prefix,
          Contents& contents) {
  for (const std::string& own : names_in(folder / prefix)) {
    const std::string name = prefix + own;
    const bool is_subfolder = is_folder(folder / name) && !is_link(folder / name);
    if (names_file(patterns, name)) {
      if (is_subfolder)
        require_no(std::make_error_code(std::errc::is_a_directory), folder / name, "write it");
      contents.files.push_back(name);
    } else if (names_subfolder(patterns, name)) {
      // Files are removed from it, so it must not lead anywhere else.
      if (!is_subfolder)
        fail<InputError>("{}: a file or a link is where a folder must go; write elsewhere",
                         (folder / name).string());
      if (!platform::is_writable_folder(folder / name))
        require_no(last_error(), folder / name, "write to it");
      list(folder, patterns, name + '/', contents);
      contents.subfolders.push_back(name);
    }
  }
}

fs::path resolved(const fs::path& path) {
  if (const std::string objection = platform::objection_to_name(path); !objection.empty())
    fail<InputError>("{}: cannot write it: {}", path.string(), objection);
  std::error_code error;
  const fs::path whole = real_path(path, error);
  require_no(error, path, "write it");
  return whole.has_filename() ? whole : whole.parent_path();
}

/// The folder and those of its parents that do not exist, the innermost first.
std::vector<fs::path> missing_folders(fs::path folder) {
  std::vector<fs::path> missing;
  for (; folder.has_filename() && !path_exists(folder) && !is_link(folder); folder = folder.parent_path())
    missing.push_back(folder);
  return missing;
}

bool is_ours(const fs::path& file) try {
  return is_file(file) && is_written_by_pixmoor(file);
} catch (const InputError&) {
  return false;
}

}  // namespace

void require_replaceable_folder(const fs::path& folder, const NamePatterns& patterns,
                                std::span<const fs::path> inputs, std::span<const fs::path> other_outputs,
                                bool force) {
  if (folder.empty()) fail<InputError>("the folder to write has no name");
  const fs::path whole = resolved(folder);
  const std::vector<fs::path> missing = missing_folders(whole);
  if (!platform::is_writable_folder(missing.empty() ? whole : missing.back().parent_path()))
    require_no(last_error(), folder, "write a folder there");
  for (const fs::path& output : other_outputs) {
    const fs::path other = fold_case(resolved(output));
    const std::string name = other.lexically_relative(fold_case(whole)).generic_string();
    if (std::ranges::count(missing, other, fold_case) > 0 || names_file(patterns, name) ||
        names_subfolder(patterns, name))
      fail<InputError>("{}: the folder {} needs this name too", output.string(), folder.string());
  }
  if (!missing.empty()) return;
  Contents contents;
  list(folder, patterns, "", contents);
  for (const std::string& name : contents.files) {
    const fs::path file = folder / name;
    require_not_an_input(file, inputs);
    const std::string objection =
        objection_to_replacing(file, force ? Consent::forced : Consent::derived_name);
    if (!objection.empty())
      fail<InputError>("{}: {}; write elsewhere, or use `force`", file.string(), objection);
  }
}

struct OutputFolder::Staging {
  Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    if (!hidden.empty()) remove_tree(hidden);
    for (const fs::path& path : removable) remove_entry(path, ignored);
  }

  fs::path folder;
  fs::path hidden;
  std::vector<fs::path> removable;  // folders that go if they are empty in the end
  std::set<std::string> names;
};

OutputFolder::OutputFolder(const fs::path& folder, NamePatterns patterns)
    : staging_(std::make_shared<Staging>()), patterns_(std::move(patterns)) {
  staging_->folder = folder;
  staging_->removable = missing_folders(resolved(folder));
  std::error_code error;
  make_folders(folder, error);
  require_no(error, folder, "make the folder");
  // A process that was killed has left its hidden folder. Other kinds of result may be in the making there.
  std::string prefix = fmt::format(".pixmoor-{}-", patterns_.at(0));
  std::erase(prefix, '#');
  for (const std::string& name : names_in(folder)) {
    if (name.starts_with(prefix) && name.ends_with(".tmp")) remove_tree(folder / name);
  }
  staging_->hidden = folder / fmt::format("{}{:x}.tmp", prefix, std::random_device()());
}

fs::path OutputFolder::add(const std::string& name) {
  const fs::path path = staging_->hidden / name;
  std::error_code error;
  make_folders(path.parent_path(), error);
  require_no(error, staging_->folder / name, "write it");
  staging_->names.insert(name);
  return path;
}

void OutputFolder::discard(const std::string& name) { staging_->names.erase(name); }

std::vector<fs::path> OutputFolder::commit() {
  const fs::path& folder = staging_->folder;
  Contents earlier;
  list(folder, patterns_, "", earlier);
  std::set<fs::path> replaced;
  for (const std::string& name : staging_->names) replaced.insert(fold_case(name));
  std::erase_if(earlier.files, [&](const std::string& name) {
    return replaced.contains(fold_case(name)) || !is_ours(folder / name);
  });
  std::vector<fs::path> files;
  for (const std::string& name : staging_->names) files.push_back(folder / name);
  run_on_commit(folder, [staging = staging_, earlier, files] {
    std::error_code error;
    // Making a folder can fail on a full disk, so all are made before the first file is replaced.
    for (const fs::path& file : files) {
      make_folders(file.parent_path(), error);
      require_no(error, file.parent_path(), "make the folder");
    }
    for (const std::string& name : staging->names) {
      if (!platform::replace_file(staging->hidden / name, staging->folder / name))
        require_no(last_error(), staging->folder / name, "write it");
    }
    for (const std::string& name : earlier.files) {
      remove_entry(staging->folder / name, error);
      require_no(error, staging->folder / name, "remove it");
    }
    staging->removable.clear();
    for (const std::string& name : earlier.subfolders) staging->removable.push_back(staging->folder / name);
  });
  return files;
}

}  // namespace pixmoor
