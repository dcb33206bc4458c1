// The kernel language as plain C++, so that the host can use the records and functions in *.shared.h files.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#define FUNCTION inline
#define CONSTANT inline constexpr
#define RECORD(name) struct name
#define BUFFER_OF(type)
#define IN(type) const type*
#define OUT(type) type*
#define AT(buffer, index) (buffer)[index]
#define UNROLL
#define ANY_PRECISION template <class REAL>
#define REAL4 Vector4<REAL>
#define ON_HOST
#define BEGIN_SHARED namespace pixmoor::kernels {
#define END_SHARED }

namespace pixmoor::kernels {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using f32 = float;
using uint = std::uint32_t;
using std::atan2, std::clamp, std::cos, std::sin, std::exp, std::exp2, std::log, std::fabs, std::floor,
    std::max, std::min, std::pow, std::rint, std::sqrt;

template <class Real>
struct alignas(16) Vector4 {
  Real x, y, z, w;
};
using float4 = Vector4<float>;

struct alignas(16) uint4 {
  uint x, y, z, w;
};

inline float from_half(uint bits) {
  // Multiplying by 2^112 corrects the exponent's bias, and normalises a subnormal.
  const float size = (bits & 0x7C00) == 0x7C00 ? ((bits & 0x3FF) != 0 ? NAN : INFINITY)
                                               : std::bit_cast<float>((bits & 0x7FFF) << 13) * 0x1p112F;
  return (bits & 0x8000) != 0 ? -size : size;
}

// Rounds to nearest even. Highway's conversion truncates on older processors, and has no infinity.
inline uint to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7FFFFFFF;
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::fabs(value) + 0.5F) - 0x3F000000;
  const std::uint32_t normal = (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
  return (bits >> 16 & 0x8000) | (size > 0x7F800000    ? 0x7E00
                                  : size >= 0x47800000 ? 0x7C00
                                  : size < 0x38800000  ? subnormal
                                                       : normal);
}

}  // namespace pixmoor::kernels
