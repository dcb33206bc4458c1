#pragma once

#include <span>
#include <vector>

#include "runtime/backend.h"

namespace pixmoor::backend::vulkan {

/// Decides where a queue needs barriers, from the ranges that its commands read and write.
/// Commands that touch different memory, or only read the same, run with none between them.
class BarrierPlanner {
 public:
  /// Records a command. Returns true if a barrier must come before it.
  bool add_command(std::span<const Use> uses);

 private:
  std::vector<Use> since_barrier_;
};

}  // namespace pixmoor::backend::vulkan
