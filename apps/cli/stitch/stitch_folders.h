// The folders that `stitch` writes: layers, web tiles and cube faces. Panorama 2 goes to FOLDER-2, and so on.
#pragma once

#include "cli/outputs.h"
#include "cli/report.h"

namespace pixmoor::cli {

struct FolderResult {
  std::string name;  ///< Of its flag, and of its field in the report.
  std::filesystem::path folder;
  WrittenFolder written;
};

bool has_folders(const StitchFlags& flags);

/// Throws InputError if a cube is wanted of a flat scene, or of linear light in a format that cannot hold it.
void require_cube_possible(const StitchFlags& flags, Model model, bool is_linear);

/// As claim_outputs(). `files` are the command's other outputs.
void claim_folders(const CommonFlags& common, const StitchFlags& flags, const Paths& inputs,
                   const Paths& files, std::size_t panoramas);

std::vector<FolderResult> write_folders(const CommonFlags& common, const StitchFlags& flags,
                                        Stitcher& stitcher, const Layout& layout, std::size_t index);

/// Prints a line, and adds the folder to its panorama's part of the report.
void tell_of(const FolderResult& result, Json& panorama);

/// Warns of numbered folders from an earlier run that found more panoramas.
void warn_of_stale_folders(const StitchFlags& flags, std::size_t panoramas);

}  // namespace pixmoor::cli
