#include "runtime/memory/guard_inspector.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/parallel.h"
#include "runtime/memory/guard.launch.h"
#include "runtime/memory/host_cache.h"
#include "runtime/stream/pieces.h"

namespace pixmoor::runtime {
namespace {

using kernels::canary_bytes;
using kernels::faults_per_site;

std::size_t body_bytes(const Allocation& padded) { return padded.range.bytes - 2 * canary_bytes; }

bool all_equal(const std::byte* bytes, std::size_t count, unsigned value) {
  return count == 0 ||
         (bytes[0] == static_cast<std::byte>(value) && std::memcmp(bytes, bytes + 1, count - 1) == 0);
}

class HostInspector final : public Inspector {
 public:
  void visit(Allocation& padded, int site, int actions) override {
    std::byte* front = padded.range.memory->host + padded.range.offset;
    std::byte* body = front + canary_bytes;
    const std::size_t size = body_bytes(padded);
    for (const auto& [side, fault] :
         {std::pair(front, kernels::underrun_fault), {body + size, kernels::overrun_fault}}) {
      if ((actions & kernels::check_canaries) != 0 && !all_equal(side, canary_bytes, kernels::canary)) {
        faults_.push_back({site, fault});
      }
      if ((actions & kernels::write_canaries) != 0) std::memset(side, kernels::canary, canary_bytes);
    }
    if ((actions & (kernels::write_poison | kernels::check_poison)) == 0) return;

    constexpr std::size_t piece = std::size_t{1} << 20;
    std::atomic<bool> touched = false;
    parallel_for(static_cast<int>(divide_up(size, piece)), [&](int i) {
      const std::size_t count = std::min(piece, size - i * piece);
      if ((actions & kernels::write_poison) != 0) {
        std::memset(body + i * piece, kernels::poison, count);
      } else if (!all_equal(body + i * piece, count, kernels::poison)) {
        touched = true;
      }
    });
    if (touched) faults_.push_back({site, kernels::stale_write_fault});
  }

  std::vector<Fault> take_faults(int /*site_count*/, bool /*wait_for_all*/) override {
    return take_known_faults();
  }
  std::vector<Fault> take_known_faults() override { return std::exchange(faults_, {}); }

 private:
  std::vector<Fault> faults_;
};

/// Inspects with a kernel that sets fault flags in device memory, so the host need not wait for a visit. The
/// kernel runs on a stream that last accessed the block, which saves an event. The inspector's own queue runs
/// it if there is no such stream, and reads the flags back.
class GpuInspector final : public Inspector {
 public:
  explicit GpuInspector(backend::Context& context)
      : flags_(context.allocate(all_flag_bytes, backend::MemoryKind::device)),
        flags_on_host_(context.allocate(all_flag_bytes, backend::MemoryKind::staging)),
        own_(std::make_shared<Timeline>(context.create_queue(false))) {
    own_->enqueue([&](backend::Queue& queue) { queue.clear({flags_.get(), 0, all_flag_bytes}); });
    own_->mark()->wait();
  }
  ~GpuInspector() override { own_->close(); }

  void visit(Allocation& padded, int site, int actions) override {
    constexpr std::size_t vector_bytes = sizeof(kernels::uint4);
    constexpr int max_groups = 2048;
    const backend::Range& all = padded.range;
    const std::size_t whole = round_down(body_bytes(padded), vector_bytes);
    const std::size_t odd = body_bytes(padded) - whole;
    const std::array<backend::Use, 4> buffers{
        {{{all.memory, all.offset, canary_bytes}, true},
         {{all.memory, all.offset + canary_bytes, whole}, true},
         {{all.memory, all.offset + canary_bytes + whole, odd + canary_bytes}, true},
         {{flags_.get(), site * site_bytes, site_bytes}, true}}};
    const int vectors = checked_count(static_cast<std::int64_t>(whole / vector_bytes), "a guarded block");
    const bool whole_body = (actions & (kernels::write_poison | kernels::check_poison)) != 0;
    const backend::Grid grid{whole_body ? std::clamp(vectors / 1024, 1, max_groups) : 1};
    const std::array arguments{actions, vectors, static_cast<int>(odd)};
    const WholeLaunchValues values(arguments, grid);
    const backend::Launch launch{kernels::VisitBlock::code(), grid, buffers, {}, values.bytes()};

    for (const std::shared_ptr<Timeline>& timeline : {padded.accessors.any_timeline(), own_}) {
      if (!timeline) continue;
      // Work on a copy until the launch is enqueued, since a stream that closes meanwhile ignores the waits.
      Accessors accessors = padded.accessors;
      accessors.order_access(timeline, true);
      if (!timeline->enqueue_if_open([&](backend::Queue& queue) { queue.launch(launch); })) continue;
      padded.accessors = std::move(accessors);
      visitors_.add(timeline);
      return;
    }
  }

  std::vector<Fault> take_faults(int site_count, bool wait_for_all) override {
    if (wait_for_all) visitors_.finish();
    if (site_count == 0) return {};
    const std::size_t bytes = site_count * site_bytes;
    own_->enqueue([&](backend::Queue& queue) {
      queue.copy({flags_.get(), 0, bytes}, {flags_on_host_.get(), 0, bytes}, bytes, 1);
    });
    own_->mark()->wait();
    backend::invalidate_host_cache({flags_on_host_.get(), 0, bytes});

    std::vector<Fault> faults;
    const auto* flags = reinterpret_cast<const int*>(flags_on_host_->host);
    for (int i = 0; i < site_count * faults_per_site; ++i) {
      if (flags[i] == 0) continue;
      faults.push_back({i / faults_per_site, i % faults_per_site});
      own_->enqueue(
          [&](backend::Queue& queue) { queue.clear({flags_.get(), i * sizeof(int), sizeof(int)}); });
    }
    if (!faults.empty()) own_->mark()->wait();
    return faults;
  }

  std::vector<Fault> take_known_faults() override { return {}; }

 private:
  static constexpr std::size_t site_bytes = faults_per_site * sizeof(int);
  static constexpr std::size_t all_flag_bytes = max_sites * site_bytes;

  std::unique_ptr<backend::Memory> flags_;
  std::unique_ptr<backend::Memory> flags_on_host_;
  std::shared_ptr<Timeline> own_;
  Accessors visitors_;
};

}  // namespace

std::unique_ptr<Inspector> make_host_inspector() { return std::make_unique<HostInspector>(); }

std::unique_ptr<Inspector> make_gpu_inspector(backend::Context& context) {
  return std::make_unique<GpuInspector>(context);
}

}  // namespace pixmoor::runtime
