// Staging memory that the host caches without the device's knowledge, as on phones. All other memory is
// coherent, and for it these calls do nothing.
#pragma once

#include <cstddef>

#include "runtime/backend.h"

namespace pixmoor::backend {

/// Caches are flushed and invalidated in whole atoms, and no atom is larger. So ranges that the host and the
/// device write at the same time must not share this many aligned bytes.
inline constexpr std::size_t max_cache_atom = 256;

class CachedMemory : public Memory {
 public:
  virtual void invalidate(std::size_t offset, std::size_t bytes) const = 0;
};

/// Call after waiting for the device's writes to a range of staging memory, and before the host reads it. The
/// other direction needs no call, since a copy flushes its source.
inline void invalidate_host_cache(const Range& range) {
  if (const auto* cached = dynamic_cast<const CachedMemory*>(range.memory))
    cached->invalidate(range.offset, range.bytes);
}

}  // namespace pixmoor::backend
