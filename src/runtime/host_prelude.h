// The kernel language as plain C++, so that the host can use the records and functions in *.shared.h files.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#define FUNCTION inline
#define CONSTANT inline constexpr
#define RECORD(name) struct name
#define BUFFER_OF(type)
#define IN(type) const type*
#define AT(buffer, index) (buffer)[index]
#define UNROLL
#define BEGIN_SHARED namespace pixmoor::kernels {
#define END_SHARED }

namespace pixmoor::kernels {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using f32 = float;
using uint = std::uint32_t;
using std::atan2, std::clamp, std::cos, std::sin, std::exp, std::exp2, std::log, std::fabs, std::floor,
    std::max, std::min, std::rint, std::sqrt;

struct alignas(16) float4 {
  float x, y, z, w;
};

struct alignas(16) uint4 {
  uint x, y, z, w;
};

}  // namespace pixmoor::kernels
