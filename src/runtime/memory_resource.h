#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/backend.h"
#include "runtime/timeline.h"

namespace pixmoor::runtime {

/// A range of device memory. Its users travel with it through the pool, so the first write of its next
/// owner waits for them.
struct Allocation {
  backend::Range range;
  Users users;
};

/// A source of device memory. Wrappers add one concern each. Any thread may use it.
class MemoryResource : public backend::Resource {
 public:
  virtual Allocation allocate(std::size_t bytes, const Timeline& timeline) = 0;
  /// Returns at once; work that uses the memory may still be running.
  virtual void release(Allocation allocation) noexcept = 0;
};

/// Records the most bytes that were in use at one time.
class TrackingResource final : public MemoryResource {
 public:
  explicit TrackingResource(std::unique_ptr<MemoryResource> upstream) : upstream_(std::move(upstream)) {}

  Allocation allocate(std::size_t bytes, const Timeline& timeline) override {
    Allocation allocation = upstream_->allocate(bytes, timeline);
    const std::uint64_t used = used_ += allocation.range.bytes;
    std::uint64_t peak = peak_;
    while (used > peak && !peak_.compare_exchange_weak(peak, used)) {
    }
    return allocation;
  }

  void release(Allocation allocation) noexcept override {
    used_ -= allocation.range.bytes;
    upstream_->release(std::move(allocation));
  }

  std::uint64_t peak_bytes() const { return peak_; }

 private:
  std::unique_ptr<MemoryResource> upstream_;
  std::atomic<std::uint64_t> used_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
};

}  // namespace pixmoor::runtime
