#pragma once

#include <cstddef>
#include <memory>

namespace pixmoor::runtime {

/// Uninitialised memory, aligned for any vector. Large blocks use huge pages, which makes their first touch
/// several times cheaper. Throws ResourceError.
std::shared_ptr<std::byte> allocate_host(std::size_t bytes);

}  // namespace pixmoor::runtime
