// The marks that the user has drawn on a series, and their history.
#pragma once

#include <utility>

#include "pixmoor/measurements.h"

namespace pixmoor::viewer {

class Marks {
 public:
  explicit Marks(std::vector<Mark> opened) : all(opened), history_{std::move(opened)} {}

  /// Ends a change: drops the marks that have no size, and remembers the rest for undoing and saving.
  void settle() {
    held.reset();
    awaits_point = false;
    if (std::erase_if(all, [](const Mark& mark) { return mark.points[0] == mark.points[1]; }) > 0)
      chosen.reset();
    if (all == history_.back()) return;
    history_.push_back(all);
    is_unsaved = true;
  }

  void remove_chosen() {
    if (chosen) all.erase(all.begin() + static_cast<std::ptrdiff_t>(*std::exchange(chosen, std::nullopt)));
    settle();
  }

  void clear() {
    all.clear();
    chosen.reset();
    settle();
  }

  /// Drops the change that is under way, or else the last one.
  void undo() {
    if (all == history_.back() && history_.size() > 1) {
      history_.pop_back();
      is_unsaved = true;
    }
    all = history_.back();
    chosen.reset();
    settle();
  }

  const std::vector<Mark>& settled() const { return history_.back(); }

  std::vector<Mark> all;
  std::optional<std::size_t> chosen;
  std::optional<std::size_t> held;  ///< The point of the chosen mark that follows the mouse.
  bool awaits_point = false;        ///< An angle has its first arm, and the next click ends the second.
  bool is_unsaved = false;

 private:
  std::vector<std::vector<Mark>> history_;
};

}  // namespace pixmoor::viewer
