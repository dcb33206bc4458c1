// What a command tells its user: results on standard output, and warnings on standard error.
#pragma once

#include <fmt/format.h>

#include <vector>

#include "cli/commands.h"

namespace pixmoor::cli {

/// For its lifetime, each distinct warning is printed and kept for the report. If a report or trace goes to
/// standard output, say() prints on standard error so as not to corrupt it.
class Console {
 public:
  explicit Console(const CommonFlags& common);

 private:
  ScopedWarningHandler handler_;
};

std::vector<Warning> warnings_so_far();

/// Redirects say() to standard error, for a command that writes a file to standard output.
void yield_standard_output();

/// Replaces the library's option names in a message, such as `max_memory_bytes`, with the matching flags.
std::string with_flags(std::string message);

void say_text(std::string_view text);

/// Prints a result for people to read.
template <class... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  say_text(fmt::format(format, std::forward<Args>(args)...));
}

/// Writes a file, or prints it if its name is "-".
void write_or_print(const std::string& path, const std::string& text);

/// Throws ResourceError if any write to standard output has failed.
void require_standard_output_written();

}  // namespace pixmoor::cli
