#include "cli/system.h"

#include <malloc.h>
#include <unistd.h>

#include <csignal>

namespace pixmoor::cli {

std::vector<std::string> arguments_of(int argc, char** argv) { return {argv, argv + argc}; }

std::vector<std::string> expand_wildcards(const std::vector<std::string>& words) { return words; }

bool is_terminal(std::FILE* file) { return isatty(fileno(file)) != 0; }

void prepare_process() {
  // A write past the limit on file size then fails with an error, and the caller can clean up.
  std::signal(SIGXFSZ, SIG_IGN);
  // Memory that goes back to the system stalls every core, and soon costs page faults again.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
}

const std::atomic<bool>& catch_stop_requests() {
  static std::atomic<bool> is_requested = false;
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { is_requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (signal != SIGHUP || before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  return is_requested;
}

}  // namespace pixmoor::cli
