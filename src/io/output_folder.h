// A folder of results that is replaced as a whole, though it may also hold other people's files.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pixmoor {

/// The names that one kind of result may have in its folder. Each # stands for a number, as in
/// "tiles/#/#.jpg".
using NamePatterns = std::vector<std::string>;

/// Throws InputError unless the folder can be made or written, and each file in it that has such a name may
/// be replaced and is no input. None of the `other_outputs` may have such a name either.
void require_replaceable_folder(const std::filesystem::path& folder, const NamePatterns& patterns,
                                std::span<const std::filesystem::path> inputs,
                                std::span<const std::filesystem::path> other_outputs, bool force);

/// Gathers files in a hidden subfolder. Unless it is committed, it leaves all as it was.
class OutputFolder {
 public:
  /// Makes the folder if need be. Call require_replaceable_folder() first.
  OutputFolder(const std::filesystem::path& folder, NamePatterns patterns);

  /// Returns where to write the file of that name for now.
  std::filesystem::path add(const std::string& name);
  void discard(const std::string& name);
  /// Moves the files into place, and removes those of an earlier run that are left over. If an OutputBatch
  /// holds the folder, that waits for the batch. Returns the files' final paths.
  std::vector<std::filesystem::path> commit();

 private:
  struct Staging;
  std::shared_ptr<Staging> staging_;
  NamePatterns patterns_;
};

}  // namespace pixmoor
