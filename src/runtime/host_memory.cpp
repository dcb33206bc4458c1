#include "runtime/host_memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "runtime/fail.h"
#include "runtime/integer_math.h"

namespace pixmoor::runtime {

std::shared_ptr<std::byte> allocate_host(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t vector_alignment = 256;
  if (bytes < huge_page) {
    void* memory = nullptr;
    if (posix_memalign(&memory, vector_alignment, bytes) == 0) {
      return {static_cast<std::byte*>(memory), [](std::byte* block) { std::free(block); }};
    }
  } else {
    // Mapped directly, so that freeing gives the pages back at once, whichever thread frees them.
    const std::size_t mapped = bytes + huge_page;
    void* base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base != MAP_FAILED) {
      const auto address = reinterpret_cast<std::uintptr_t>(base);
      std::byte* aligned = static_cast<std::byte*>(base) + (round_up(address, huge_page) - address);
      madvise(aligned, bytes, MADV_HUGEPAGE);
      return {aligned, [base, mapped](std::byte*) { munmap(base, mapped); }};
    }
  }
  fail<ResourceError>("out of host memory while allocating {} MiB", divide_up(bytes, 1 << 20));
}

}  // namespace pixmoor::runtime
