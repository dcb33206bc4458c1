#include "runtime/timeline.h"

#include <algorithm>

#include "runtime/process_exit.h"

namespace pixmoor::runtime {

std::shared_ptr<backend::Marker> Timeline::mark() {
  const std::scoped_lock lock(mutex_);
  return queue_ ? queue_->mark() : nullptr;
}

void Timeline::wait_for(Timeline& other) {
  if (&other == this) return;
  if (const auto marker = other.mark()) {
    enqueue_if_open([&](backend::Queue& queue) { queue.wait_for(marker); });
  }
}

void Timeline::close() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    if (!process_is_exiting()) queue_->mark()->wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed device has no work left
  }
  queue_.reset();
}

bool Timeline::closed() {
  const std::scoped_lock lock(mutex_);
  return !queue_;
}

void Users::admit(const std::shared_ptr<Timeline>& timeline, bool writes) {
  if (writes) {
    for (const auto& user : timelines_) timeline->wait_for(*user);
    timelines_.assign(1, timeline);
  } else if (std::ranges::find(timelines_, timeline) == timelines_.end()) {
    if (!timelines_.empty()) timeline->wait_for(*timelines_.front());
    timelines_.push_back(timeline);
  }
}

void Users::add(const std::shared_ptr<Timeline>& timeline) {
  if (std::ranges::find(timelines_, timeline) != timelines_.end()) return;
  std::erase_if(timelines_, [](const auto& user) { return user->closed(); });
  timelines_.push_back(timeline);
}

void Users::merge(const Users& other) {
  for (const auto& user : other.timelines_) add(user);
}

bool Users::only(const Timeline& timeline) const {
  return std::ranges::all_of(timelines_, [&](const auto& user) { return user.get() == &timeline; });
}

void Users::finish() {
  for (const auto& user : timelines_) {
    if (const auto marker = user->mark()) marker->wait();
  }
  timelines_.clear();
}

}  // namespace pixmoor::runtime
