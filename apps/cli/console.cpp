#include "cli/console.h"

#include <fmt/format.h>

#include "cli/system.h"

#include <cerrno>
#include <iostream>
#include <mutex>
#include <system_error>

#include <algorithm>

namespace pixmoor::cli {
namespace {

std::mutex mutex;  // guards the warnings
std::vector<Warning> warnings;
bool is_standard_output_taken = false;

}  // namespace

Console::Console(const CommonFlags& common)
    : handler_([shows_a_bar = !common.quiet && is_terminal(stderr)](const Warning& given) {
        const Warning warning{given.code, with_flags(given.message)};
        const std::scoped_lock lock(mutex);
        if (std::ranges::count(warnings, warning) > 0) return;
        if (shows_a_bar) std::fputs("\r\033[K", stderr);
        print_warning(warning);
        warnings.push_back(warning);
      }) {
  const std::scoped_lock lock(mutex);
  warnings.clear();
  is_standard_output_taken = names_standard_output(common.report) || names_standard_output(common.trace);
}

std::vector<Warning> warnings_so_far() {
  const std::scoped_lock lock(mutex);
  return warnings;
}

void yield_standard_output() { is_standard_output_taken = true; }

std::string with_flags(std::string message) {
  constexpr auto flags = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"`audio_camera`", "--audio"},
       {"`bit_depth`", "--bit-depth"},
       {"`steady`", "--steady"},
       {"`crop`", "--crop"},
       {"`fill`", "--fill"},
       {"`force`", "--force"},
       {"`fov`", "--fov"},
       {"`pitch`", "--pitch"},
       {"`roll`", "--roll"},
       {"`yaw`", "--yaw"},
       {"`full_sphere`", "--full-sphere"},
       {"`grid`", "--grid"},
       {"`input_deviation`", "--network-deviation"},
       {"`input_mean`", "--network-mean"},
       {"`input_size`", "--network-size"},
       {"`provider`", "--network-provider"},
       {"`lens`", "--lens"},
       {"`lenses`", "--lenses"},
       {"`max_memory_bytes`", "--max-memory"},
       {"`keep_location`", "--keep-location"},
       {"`linear`", "--linear"},
       {"`model`", "--model"},
       {"`offsets`", "--offsets-ms"},
       {"`positions`", "--positions"},
       {"`projection`", "--projection"},
       {"`start`", "--start"},
       {"`sync`", "--sync"},
       {"`track`", "--track"},
       {"`width`", "--width"}});
  for (const auto& [option, flag] : flags) {
    for (std::size_t at = 0; (at = message.find(option, at)) != std::string::npos;)
      message.replace(at, option.size(), flag);
  }
  return message;
}

void say_text(std::string_view text) {
  // A write error is not checked here. The stream keeps its error flag, so the command can finish and save
  // its work before the error is reported.
  std::fwrite(text.data(), 1, text.size(), is_standard_output_taken ? stderr : stdout);
}

void write_or_print(const std::string& path, const std::string& text) {
  if (!names_standard_output(path)) return write_file(path, text);
  std::fwrite(text.data(), 1, text.size(), stdout);
  require_standard_output_written();
}

void require_standard_output_written() {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0 && std::cout.good()) return;
  throw ResourceError(fmt::format("standard output: cannot write it: {}",
                                  std::generic_category().message(errno != 0 ? errno : EIO)));
}

}  // namespace pixmoor::cli
