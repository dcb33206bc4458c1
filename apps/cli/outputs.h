// Checks on a command's outputs, made before the work starts.
#pragma once

#include <filesystem>
#include <span>

#include "cli/commands.h"

namespace pixmoor::cli {

using Paths = std::vector<std::filesystem::path>;

/// The files that a command will write. Empty paths are ignored.
struct Outputs {
  Paths named{};    ///< Paths that the user gave.
  Paths derived{};  ///< Paths that pixmoor made up, such as OUT-2 for a second panorama.
};

/// Registers the command's outputs, including the report and the trace. Throws unless they are all distinct,
/// writable and different from the inputs. They are moved into place only after the command has succeeded.
void claim_outputs(const CommonFlags& common, std::span<const std::filesystem::path> inputs = {},
                   const Outputs& outputs = {});

/// The same for a command that writes one picture, or none if the path is empty.
void claim_picture(const CommonFlags& common, std::span<const std::filesystem::path> inputs,
                   const std::filesystem::path& picture);

/// Throws unless the overwrite rule, or --force, lets the path be replaced.
void require_consent(const CommonFlags& common, const std::filesystem::path& output, Consent consent);

/// `extension` has its dot, and is in lower case. The path's may be in either.
bool has_extension(const std::filesystem::path& path, std::string_view extension);

/// Returns the output path of panorama `index`: OUT, OUT-2, OUT-3 and so on.
std::filesystem::path numbered(std::filesystem::path path, std::size_t index);

void make_folder(const std::filesystem::path& folder);

}  // namespace pixmoor::cli
