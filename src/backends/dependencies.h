#pragma once

#include <span>
#include <vector>

#include "runtime/backend.h"

namespace pixmoor::backend {

/// Turns a sequence of commands into a graph in which independent ones may overlap. Ranges are compared by
/// their device addresses.
class Dependencies {
 public:
  /// Adds a command. Returns the earlier ones that it must follow, less those that this already implies.
  std::vector<std::size_t> add(std::span<const Use> uses);

 private:
  struct Touch {
    std::uint64_t begin;
    std::uint64_t end;
    bool writes;
  };
  struct Command {
    std::vector<Touch> touches;
    std::vector<bool> follows;
  };

  std::vector<Command> commands_;
};

}  // namespace pixmoor::backend
