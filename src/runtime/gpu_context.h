#pragma once

#include "runtime/backend.h"

namespace pixmoor::backend {

/// The context of a GPU API.
class GpuContext : public Context {
 public:
  /// False for an integrated GPU and for a device in software, which share the host's memory.
  virtual bool has_own_memory() const = 0;
  /// True if the host reads mapped memory uncached, and staging memory through a cache that is not coherent.
  virtual bool caches_only_staging() const { return false; }
};

}  // namespace pixmoor::backend
