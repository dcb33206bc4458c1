#include "cli/progress.h"
#include "cli/system.h"

#include <fmt/format.h>

#include <cstdio>

namespace pixmoor::cli {

Progress::Progress(bool quiet) : quiet_(quiet), on_terminal_(is_terminal(stderr)) {}

void Progress::show(std::string_view stage, double done) {
  // When stderr is not a terminal, progress is printed only past this fraction, by which time the input has
  // been validated. An error about bad input is then the only line in the log.
  constexpr double input_accepted = 0.1;
  if (quiet_ || (!on_terminal_ && (stage == stage_ || done <= input_accepted))) return;
  stage_ = stage;
  constexpr int bar_width = 30;
  const std::string bar(static_cast<std::size_t>(done * bar_width), '#');
  const std::string text =
      on_terminal_ ? fmt::format("\r[{:.<{}}] {:3.0f}% {}\033[K", bar, bar_width, 100 * done, stage)
                   : fmt::format("{:3.0f}% {}\n", 100 * done, stage);
  std::fputs(text.c_str(), stderr);
}

void Progress::clear() {
  if (on_terminal_ && !stage_.empty()) std::fputs("\r\033[K", stderr);
  stage_.clear();
}

}  // namespace pixmoor::cli
