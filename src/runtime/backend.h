// The one narrow interface that every back end implements. Arguments are checked above it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "pixmoor/device.h"
#include "pixmoor/image.h"

namespace pixmoor::backend {

/// The base of objects that own a driver handle.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// One allocation from the driver.
class Memory : public Resource {
 public:
  std::byte* host = nullptr;  ///< Set for pinned memory, and for all memory of the CPU back end.
  std::uint64_t address = 0;  ///< What kernels use, where the API has device addresses.
};

struct Range {
  const Memory* memory = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct Rows {
  const Memory* memory = nullptr;
  std::size_t offset = 0;
  std::size_t pitch = 0;
};

/// A range that a command touches. A written range may be read too.
struct Use {
  Range range;
  bool writes = false;
};

/// A filtered, edge-clamped image with 1 or 4 channels of u8, u16 or f32.
class Texture : public Resource {};

struct TextureShape {
  Shape slice;
  int depth = 0;  ///< 0 for a 2D image.
};

/// One variant of one kernel, as the build embedded it. Its address is its identity.
struct KernelCode {
  const char* name;
  int entry;  ///< The value of PIXMOOR_ENTRY that selects it in `opencl_text`.
  int group_width;
  int group_height;
  std::string_view cuda_fatbin;
  std::string_view spirv;
  std::string_view opencl_text;
};

/// A count of workgroups, each at most `max_groups`.
struct Grid {
  int x = 1;
  int y = 1;
  int z = 1;
};

inline constexpr int max_groups = 65535;
/// The push constants that every Vulkan device has.
inline constexpr std::size_t max_argument_bytes = 128;
inline constexpr std::size_t max_textures = 4;

struct Launch {
  const KernelCode& code;
  Grid grid;
  std::span<const Use> buffers;
  std::span<const Texture* const> textures;
  std::span<const std::byte> values;
};

/// A point in a queue's work. Any thread may use it.
class Marker : public Resource {
 public:
  /// Call to learn, without blocking, whether the work before it is done.
  virtual bool reached() = 0;
  /// Call where the host needs that work's result.
  virtual void wait() = 0;
};

/// Runs commands in order. Called by one thread at a time, and destroyed only when idle.
class Queue : public Resource {
 public:
  virtual void launch(const Launch& launch) = 0;
  /// Call to move rows between pinned memory and the device, either way.
  virtual void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) = 0;
  /// Call to zero a range whose offset and size are multiples of 4.
  virtual void clear(const Range& range) = 0;
  /// Call once for a new texture, with the rows of all its slices. The pitch is whole texels.
  virtual void fill_texture(const Rows& source, const Texture& target) = 0;
  /// Call to submit everything so far and learn when it ends.
  virtual std::shared_ptr<Marker> mark() = 0;
  /// Call to hold later commands back behind another queue's marker.
  virtual void wait_for(const std::shared_ptr<Marker>& marker) = 0;
};

/// An open device. Any thread may use it. Its objects keep what they need of it alive.
class Context : public Resource {
 public:
  /// Call rarely: the pool divides these. Throws ResourceError when memory is short.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  /// Call for staging memory, which the device copies to and from at the speed of the bus.
  virtual std::unique_ptr<Memory> allocate_pinned(std::size_t bytes) = 0;
  virtual std::unique_ptr<Texture> create_texture(const TextureShape& shape) = 0;
  virtual std::unique_ptr<Queue> create_queue() = 0;
};

struct Driver {
  Api api;
  std::string_view name;
  /// Call to list devices, real GPUs first; `api` and `id` are filled in by the caller.
  /// Throws DeviceError, with the remedy, when the API has none.
  std::vector<DeviceInfo> (*list)();
  /// Call with an index into that list.
  std::unique_ptr<Context> (*open)(int index);
};

/// All drivers, in the order that "auto" tries them.
std::span<const Driver> drivers();

}  // namespace pixmoor::backend
