#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace pixmoor {

/// Calls `parse` with a file's text as UTF-8, which is never blank. Its InputErrors get the path in front.
void parse_text_file(const std::filesystem::path& path, const std::function<void(const std::string&)>& parse);

}  // namespace pixmoor
