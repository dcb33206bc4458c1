#pragma once

#include "backends/opencl/opencl_gpu.h"

namespace pixmoor::backend::opencl {

/// Staging memory has only a host address, and device memory only a buffer. Host memory that kernels use has
/// both; commands bring the one up to date with the other, which costs nothing where they are the same
/// memory.
class OpenClMemory final : public Memory {
 public:
  OpenClMemory(const std::shared_ptr<Gpu>& gpu, std::size_t bytes, MemoryKind kind);
  OpenClMemory(const Gpu& gpu, std::byte* pixels, std::size_t bytes);
  explicit OpenClMemory(cl_mem foreign);

  /// A driver may take the source of a write to the device as soon as it is enqueued, as NVIDIA's does. So
  /// the host must wait first for the reads that are to arrive there.
  void expect_arrival(const Range& range, std::shared_ptr<Marker> arrived) const;
  /// Returns whether it had to wait.
  bool await_arrivals(const Range& range) const;

  cl_mem buffer = nullptr;

 private:
  struct Arrival {
    Range range;
    std::shared_ptr<Marker> marker;
  };
  cl_mem create_buffer(const Gpu& gpu, cl_mem_flags flags, std::size_t bytes, void* pixels);
  void pin(const std::shared_ptr<Gpu>& gpu, std::size_t bytes);
  void cover_host(const Gpu& gpu, std::size_t bytes);

  mutable std::mutex arrivals_mutex_;
  mutable std::vector<Arrival> arrivals_;
  std::shared_ptr<std::byte> plain_host_;
  Cleanup cleanup_;
};

inline cl_mem buffer_of(const Memory* memory) {
  return memory != nullptr ? static_cast<const OpenClMemory*>(memory)->buffer : nullptr;
}

using Extent = std::array<std::size_t, 3>;

class OpenClTexture final : public Texture {
 public:
  OpenClTexture(const Gpu& gpu, const TextureShape& shape);

  Extent extent;
  std::size_t row_bytes;
  cl_mem image = nullptr;

 private:
  Cleanup cleanup_;
};

}  // namespace pixmoor::backend::opencl
