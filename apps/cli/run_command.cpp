#include <fmt/format.h>

#include "cli/console.h"
#include "cli/opening.h"

namespace pixmoor::cli {
namespace {

std::weak_ptr<const Profiler> tracing;

void run_traced(const CommonFlags& common, const std::function<void()>& command) {
  const auto profiler = std::make_shared<const Profiler>();
  tracing = profiler;
  command();
  write_or_print(common.trace, profiler->trace_json());
  const std::vector<KernelTime> times = profiler->kernel_times();
  if (common.quiet || times.empty()) return;
  fmt::print(stderr, "{:<32}{:>9}{:>11}{:>11}\n", "on the device", "launches", "total ms", "each us");
  for (const auto& [name, launches, milliseconds] : times) {
    fmt::print(stderr, "{:<32}{:>9}{:>11.3f}{:>11.1f}\n", name, launches, milliseconds,
               1000 * milliseconds / launches);
  }
}

}  // namespace

std::shared_ptr<const Profiler> tracing_profiler() { return tracing.lock(); }

void run_command(const CommonFlags& common, const std::function<void()>& command) {
  const Console console(common);
  with_device_fallback([&] {
    const OutputBatch batch;
    common.trace.empty() ? command() : run_traced(common, command);
    OutputBatch::commit();
  });
}

}  // namespace pixmoor::cli
