// The memory layout of DLPack 1.x, under names of our own so that it never clashes with the real header.
#pragma once

#include <cstdint>

namespace pixmoor::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only_flag = 1;

enum class Place : std::int32_t {  // NOLINT(performance-enum-size): DLPack fixes it
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  opencl = 4,
  cuda_managed = 13
};  // NOLINT(performance-enum-size)
enum class Number : std::uint8_t { signed_integer = 0, unsigned_integer = 1, floating = 2 };

struct Type {
  Number number;
  std::uint8_t bits;
  std::uint16_t lanes;

  bool operator==(const Type&) const = default;
};

struct Tensor {
  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(Tensor*);
  std::uint64_t flags;
  void* data;  ///< A cl_mem on OpenCL.
  Place place;
  std::int32_t device_index;
  std::int32_t dimensions;
  Type type;
  std::int64_t* sizes;
  std::int64_t* strides;  ///< In elements. Null means packed.
  std::uint64_t byte_offset;
};

static_assert(sizeof(Tensor) == 80);

}  // namespace pixmoor::dlpack
