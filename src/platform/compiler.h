// What compilers spell differently.
#pragma once

#include <cstdint>

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace pixmoor::platform {

/// Starts to load memory into the second level of cache.
inline void prefetch(const void* address) {
#ifdef _MSC_VER
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T1);
#else
  __builtin_prefetch(address, 0, 2);
#endif
}

/// Roughly where the top of the stack is.
inline std::intptr_t stack_place() {
#ifdef _MSC_VER
  return reinterpret_cast<std::intptr_t>(_AddressOfReturnAddress());
#else
  return reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
#endif
}

}  // namespace pixmoor::platform
