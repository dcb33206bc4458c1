// Projects as text. Errors are InputErrors that give the line or the field; the caller adds the file's name.
#pragma once

#include <string_view>

#include "pixmoor/project.h"

namespace pixmoor {

Project parse_project_json(std::string_view text);
std::string project_json(const Project& project);

/// Parses the text of the Hugin project at `path`, and warns of what it cannot carry over. It reads each
/// photo's EXIF orientation, since Hugin describes photos as they are stored and not upright.
Project parse_pto(std::string_view text, const std::filesystem::path& path);

/// A photo's path relative to the folder of the project file.
std::string name_in_project(const std::string& photo, const std::filesystem::path& project);

}  // namespace pixmoor
