// Checks on output paths, made before the work starts.
#pragma once

#include <filesystem>
#include <span>

#include "commands.h"

namespace pixmoor::cli {

/// Throws unless `output` can be written, and is none of the inputs.
void require_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);

/// The same for --report and --trace, if given. They must not be the command's other output either.
void require_report(const CommonFlags& common, std::span<const std::filesystem::path> inputs = {},
                    const std::filesystem::path& other_output = {});

/// Both, for a command that writes one picture, or none if the path is empty.
void require_picture_and_report(const CommonFlags& common, std::span<const std::filesystem::path> inputs,
                                const std::filesystem::path& picture);

/// Throws if two of a command's outputs are one file. Empty paths are none.
void require_distinct(std::span<const std::filesystem::path> outputs);

void make_folder(const std::filesystem::path& folder);

}  // namespace pixmoor::cli
