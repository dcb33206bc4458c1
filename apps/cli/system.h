// Process-wide settings such as signal handlers. They are here because a library must not change them.
#pragma once

#include <atomic>
#include <cstdio>
#include <string>
#include <vector>

namespace pixmoor::cli {

/// The program's arguments, as UTF-8.
std::vector<std::string> arguments_of(int argc, char** argv);
/// Does what Windows' shells leave to the program: replaces a pattern by its matches, and /? by --help.
std::vector<std::string> expand_wildcards(const std::vector<std::string>& words);

/// True if the stream shows a progress bar as meant.
bool is_terminal(std::FILE* file);

/// Call once, before any output.
void prepare_process();

/// Installs handlers so that a request to stop, such as Ctrl+C, sets the returned flag, and a write to a
/// closed pipe fails with an error. A second request ends the process at once.
const std::atomic<bool>& catch_stop_requests();

}  // namespace pixmoor::cli
