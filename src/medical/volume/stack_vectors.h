// SIMD versions of stack.shared.h's functions, and the gathers for trilinear interpolation, with one point in
// each lane. It is compiled once for each Highway target, so include it after highway.h.
#if defined(PIXMOOR_STACK_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_STACK_VECTORS
#undef PIXMOOR_STACK_VECTORS
#else
#define PIXMOOR_STACK_VECTORS
#endif

#include <hwy/highway.h>

#include <climits>

#include "medical/volume/stack.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::volumes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

HWY_INLINE Floats all(float value) { return hn::Set(floats, value); }
HWY_INLINE Ints all(int value) { return hn::Set(ints, value); }
HWY_INLINE Floats lerp(Floats a, Floats b, Floats fraction) { return hn::MulAdd(b - a, fraction, a); }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(floats, mask); }
HWY_INLINE Mask within(Floats value, float low, float high) {
  return hn::And(value >= all(low), value <= all(high));
}
/// Clamps each lane to a range. NaN gives `low`.
HWY_INLINE Floats clamped(Floats value, float low, float high) {
  return hn::IfThenElse(value > all(low), hn::Min(value, all(high)), all(low));
}

struct Vec3Lanes {
  Floats x, y, z;
};

HWY_INLINE Vec3Lanes all(kernels::Vec3f place) { return {all(place.x), all(place.y), all(place.z)}; }

HWY_INLINE Vec3Lanes add_scaled(const Vec3Lanes& from, kernels::Vec3f by, Floats times) {
  return {hn::MulAdd(all(by.x), times, from.x), hn::MulAdd(all(by.y), times, from.y),
          hn::MulAdd(all(by.z), times, from.z)};
}

/// Gathers one field from an array of records. `member` refers to that field of the first record.
template <class Record>
HWY_INLINE Floats gather(const float& member, Ints index) {
  return hn::GatherOffset(floats, &member, index * all(static_cast<int>(sizeof(Record))));
}

HWY_INLINE Vec3Lanes to_indices(const kernels::Stack& stack, const kernels::StackSlice* table,
                                const Vec3Lanes& at) {
  // The members are copied one by one, since GCC would copy the whole struct in half vectors, which stalls.
  if (stack.is_regular != 0) return {at.x, at.y, at.z};
  const auto of_slice = [](const float& member, Ints k)
                            HWY_ATTR { return gather<kernels::StackSlice>(member, k); };
  const Floats z = clamped(at.z, 0, static_cast<float>(stack.slices - 1));
  Ints k = hn::GatherOffset(ints, &table->search_from,
                            hn::ConvertTo(ints, z) * all(static_cast<int>(sizeof *table)));
  Floats above = of_slice(table[1].origin.z, k);
  while (any(above <= z)) {
    k = k - hn::BitCast(ints, hn::VecFromMask(floats, above <= z));
    above = of_slice(table[1].origin.z, k);
  }
  const Floats below = of_slice(table[0].origin.z, k);
  const Floats fraction = (z - below) / (above - below);
  return {at.x - lerp(of_slice(table[0].origin.x, k), of_slice(table[1].origin.x, k), fraction),
          at.y - lerp(of_slice(table[0].origin.y, k), of_slice(table[1].origin.y, k), fraction),
          hn::ConvertTo(floats, k) + fraction};
}

HWY_INLINE Mask is_scanned(const kernels::Stack& stack, const kernels::StackSlice* table,
                           const Vec3Lanes& indices) {
  const Mask is_over_slices = hn::And(within(indices.x, -0.5F, static_cast<float>(stack.columns) - 0.5F),
                                      within(indices.y, -0.5F, static_cast<float>(stack.rows) - 0.5F));
  if (stack.is_regular != 0) return is_over_slices;
  const Ints k = hn::ConvertTo(ints, indices.z);
  const Mask is_in_hole = hn::And(indices.z > gather<kernels::StackSlice>(table->hole_low, k),
                                  indices.z < gather<kernels::StackSlice>(table->hole_high, k));
  return hn::AndNot(is_in_hole, is_over_slices);
}

/// A 2x2 block of voxels within a slice, in row-major order.
struct Square {
  Floats a, b, c, d;
};

HWY_INLINE Floats bilinear(const Square& four, const Vec3Lanes& fraction) {
  return lerp(lerp(four.a, four.b, fraction.x), lerp(four.c, four.d, fraction.x), fraction.y);
}

/// The eight voxels round each point, and the point's fractional position among them.
struct Cube {
  Square below, above;
  Vec3Lanes fraction;
  Ints slice;
};

template <class T>
HWY_INLINE Square square_at(const T* voxels, const kernels::Stack& stack, Ints index) {
  const int next_row = stack.rows > 1 ? stack.pitch : 0;
  if constexpr (sizeof(T) == 2) {
    // One 32-bit gather fetches two neighbouring voxels, provided that all byte offsets fit in 32 bits.
    if (stack.channels == 1 && stack.columns > 1 &&
        std::int64_t{stack.pitch} * stack.rows * stack.slices < INT_MAX / 2) {
      const auto pairs = [&](const T* row) HWY_ATTR {
        return hn::GatherOffset(ints, reinterpret_cast<const std::int32_t*>(row), index + index);
      };
      const auto upper = [](Ints pair) HWY_ATTR {
        const Ints value = hn::ShiftRight<16>(pair);
        return hn::ConvertTo(floats, std::is_signed_v<T> ? value : hn::And(value, all(0xFFFF)));
      };
      const Ints top = pairs(voxels);
      const Ints bottom = pairs(voxels + next_row);
      return {upper(hn::ShiftLeft<16>(top)), upper(top), upper(hn::ShiftLeft<16>(bottom)), upper(bottom)};
    }
  }
  const int next_column = stack.columns > 1 ? stack.channels : 0;
  HWY_ALIGN std::int32_t at[lanes];
  HWY_ALIGN float values[4][lanes];
  hn::Store(index, ints, at);
  for (int lane = 0; lane < lanes; ++lane) {
    const T* first = voxels + at[lane];
    values[0][lane] = first[0];
    values[1][lane] = first[next_column];
    values[2][lane] = first[next_row];
    values[3][lane] = first[next_row + next_column];
  }
  return {hn::Load(floats, values[0]), hn::Load(floats, values[1]), hn::Load(floats, values[2]),
          hn::Load(floats, values[3])};
}

/// Gathers the cube of voxels round each point. Points outside the volume are clamped to its edge.
template <class T>
HWY_INLINE Cube cube_at(const T* voxels, const kernels::Stack& stack, const Vec3Lanes& indices) {
  Cube cube;
  const auto split = [](Floats at, int count, Floats& fraction) HWY_ATTR {
    const Floats inside = clamped(at, 0, static_cast<float>(count - 1));
    const Ints first = hn::Min(hn::ConvertTo(ints, inside), all(std::max(count - 2, 0)));
    fraction = inside - hn::ConvertTo(floats, first);
    return first;
  };
  cube.slice = split(indices.z, stack.slices, cube.fraction.z);
  const Ints row = cube.slice * all(stack.rows) + split(indices.y, stack.rows, cube.fraction.y);
  const Ints index =
      row * all(stack.pitch) + split(indices.x, stack.columns, cube.fraction.x) * all(stack.channels);
  cube.below = square_at(voxels, stack, index);
  cube.above = square_at(voxels + (stack.slices > 1 ? stack.rows * stack.pitch : 0), stack, index);
  return cube;
}

}  // namespace pixmoor::volumes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
