// Ordering between streams: who touched a piece of memory, and who must wait for whom.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/backend.h"

namespace pixmoor::runtime {

/// A stream's queue behind a lock, since other streams place markers in it. It outlives its stream.
class Timeline {
 public:
  explicit Timeline(std::unique_ptr<backend::Queue> queue) : queue_(std::move(queue)) {}

  template <class Command>
  void enqueue(const Command& command) {
    const std::scoped_lock lock(mutex_);
    command(*queue_);
  }
  /// For callers that do not hold the stream. Returns false if it has closed.
  template <class Command>
  bool enqueue_if_open(const Command& command) {
    const std::scoped_lock lock(mutex_);
    if (queue_) command(*queue_);
    return queue_ != nullptr;
  }
  /// Null once the timeline is closed, when all its work is done.
  std::shared_ptr<backend::Marker> mark();
  void wait_for(Timeline& other);
  /// Waits for the work and frees the queue.
  void close() noexcept;
  bool closed();

 private:
  std::mutex mutex_;
  std::unique_ptr<backend::Queue> queue_;
};

/// The timelines that may still be using a piece of memory.
class Users {
 public:
  /// Makes `timeline` wait for the last writer and, if it `writes`, for the readers since.
  void admit(const std::shared_ptr<Timeline>& timeline, bool writes);
  void add(const std::shared_ptr<Timeline>& timeline);
  void merge(const Users& other);
  /// One of them, if there is any.
  std::shared_ptr<Timeline> any() const { return timelines_.empty() ? nullptr : timelines_.front(); }
  /// True if `timeline` could write without waiting.
  bool only(const Timeline& timeline) const;
  /// Blocks the host until all of them are done.
  void finish();

 private:
  std::vector<std::shared_ptr<Timeline>> timelines_;  // the writer first
};

}  // namespace pixmoor::runtime
