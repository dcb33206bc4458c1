#include "runtime/memory/guard_registry.h"

#include <cstdio>

#include "base/environment.h"
#include "pixmoor/error.h"
#include "pixmoor/memory.h"
#include "platform/process.h"
#include "runtime/memory/host_memory.h"
#include "runtime/state.h"

namespace pixmoor {
namespace runtime {
namespace {

/// Allocates each block directly from the system, with no pool.
class HostResource final : public MemoryResource {
 public:
  Allocation allocate(std::size_t bytes, const Requester& /*requester*/) override {
    return {{new HostMemory(bytes), 0, bytes}, {}};
  }
  void release(Allocation allocation) noexcept override { delete allocation.range.memory; }
  void trim() override {}
};

/// Never destroyed, since static objects may free memory at any stage of the exit.
struct Registry {
  std::atomic<bool> on =
      !environment("PIXMOOR_CHECK_MEMORY").empty() && environment("PIXMOOR_CHECK_MEMORY") != "0";
  std::atomic<GuardedResource*> host = nullptr;
  std::mutex mutex;
  std::set<GuardedResource*> listed;
};

Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

GuardedResource& host_guard() {
  static GuardedResource* const guard = registry().host =
      new GuardedResource(std::make_unique<HostResource>(), make_host_inspector(), "host");
  return *guard;
}

// Runs after the destructors of static objects, whose arrays are therefore no leaks.
PIXMOOR_RUNS_LAST(report_at_exit) {
  const std::scoped_lock lock(registry().mutex);
  for (GuardedResource* guard : registry().listed) print_reports(guard->last_reports());
}

}  // namespace

bool guards_are_on() { return registry().on; }

std::shared_ptr<std::byte> allocate_guarded_host(std::size_t bytes, const std::source_location& where) {
  const backend::Range range = host_guard().allocate(bytes, {nullptr, where}).range;
  return {range.memory->host + range.offset, [range](std::byte*) { host_guard().release({range, {}}); }};
}

void throw_on_faults(const DeviceState& device, bool thorough) {
  std::string message;
  for (GuardedResource* guard : {device.memory.guard, device.mapped.guard, registry().host.load()}) {
    if (guard == nullptr) continue;
    for (const std::string& report : guard->take_reports(thorough)) {
      message += (message.empty() ? "" : "; ") + report;
    }
  }
  if (!message.empty()) throw MemoryError(message);
}

void list_at_exit(GuardedResource* guard) {
  const std::scoped_lock lock(registry().mutex);
  registry().listed.insert(guard);
}

void unlist_at_exit(GuardedResource* guard) {
  const std::scoped_lock lock(registry().mutex);
  registry().listed.erase(guard);
}

void print_reports(const std::vector<std::string>& reports) {
  for (const std::string& report : reports) std::fprintf(stderr, "pixmoor: %s\n", report.c_str());
}

}  // namespace runtime

void set_memory_guards(bool on) { runtime::registry().on = on; }

void check_memory(Stream& stream) {
  stream.synchronize();
  runtime::throw_on_faults(runtime::Access::state(stream.device()), true);
}

}  // namespace pixmoor
