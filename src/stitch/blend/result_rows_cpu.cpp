#include <array>
#include <cstring>
#include <limits>

#include "stitch/blend/result_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/blend/result_rows_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::float4;

template <int Channels>
void put_bytes(const std::uint32_t* layer, int count, std::uint8_t* target) {
  constexpr std::uint32_t opaque = 0xFF000000;
  const hn::FixedTag<std::uint32_t, 4> words;
  const hn::FixedTag<std::uint8_t, 16> bytes;
  HWY_ALIGN static constexpr std::array<std::uint8_t, 16> without_alpha{0, 1, 2,  4,  5,  6,
                                                                        8, 9, 10, 12, 13, 14};
  int x = 0;
  // A store of RGB spills into the next two pixels.
  for (; x + 6 <= count; x += 4) {
    const auto pixels = hn::LoadU(words, layer + x);
    const auto rgba = hn::BitCast(bytes, hn::IfThenZeroElse(hn::ShiftRight<24>(pixels) == hn::Zero(words),
                                                            pixels | hn::Set(words, opaque)));
    hn::StoreU(Channels == 4 ? rgba : hn::TableLookupBytes(rgba, hn::Load(bytes, without_alpha.data())),
               bytes, target + Channels * x);
  }
  for (; x < count; ++x) {
    const std::uint32_t rgba = kernels::top_byte(layer[x]) == 0 ? 0 : layer[x] | opaque;
    std::memcpy(target + Channels * x, &rgba, Channels);
  }
}

template <int Channels>
void put_wide(const std::uint32_t* layer, int count, bool is_linear, std::uint16_t* target) {
  const std::uint32_t opaque = is_linear ? kernels::to_half(1) : 0xFFFF;
  for (int x = 0; x < count; ++x) {
    const std::uint32_t first = layer[2 * x];
    const std::uint32_t second = layer[2 * x + 1];
    const auto joined = [&](int c) { return (first >> 8 * c & 255) << 8 | (second >> 8 * c & 255); };
    const std::array<std::uint32_t, 4> rgba{is_linear ? second : joined(0),
                                            is_linear ? second >> 16 : joined(1),
                                            is_linear ? first : joined(2), opaque};
    for (int c = 0; c < Channels; ++c)
      target[Channels * x + c] = static_cast<std::uint16_t>(kernels::top_byte(first) == 0 ? 0 : rgba[c]);
  }
}

template <class T>
void add_integers(const float* HWY_RESTRICT changes, int count, T* HWY_RESTRICT target) {
  constexpr float unit = sizeof(T) == 1 ? 1 : 256;
  for (int i = 0; i < count; ++i) {
    const int value = static_cast<int>(changes[i] * unit + static_cast<float>(target[i]) + 0.5F);
    target[i] = static_cast<T>(std::clamp<int>(value, 0, std::numeric_limits<T>::max()));
  }
}

void add_halves(const float* HWY_RESTRICT changes, int count, std::uint16_t* HWY_RESTRICT target) {
  for (int i = 0; i < count; ++i) {
    target[i] = static_cast<std::uint16_t>(kernels::to_half(
        std::clamp(kernels::from_half(target[i]) + changes[i], 0.0F, kernels::largest_half)));
  }
}

}  // namespace

void put_pixels(const std::uint32_t* layer, int count, const Shape& result, std::uint8_t* target) {
  const bool has_alpha = result.channels == 4;
  if (result.type == ElementType::u8) return (has_alpha ? put_bytes<4> : put_bytes<3>)(layer, count, target);
  (has_alpha ? put_wide<4> : put_wide<3>)(layer, count, result.type == ElementType::f16,
                                          reinterpret_cast<std::uint16_t*>(target));
}

void add_to_pixels(const float4* colours, int count, const Shape& result, std::uint8_t* target) {
  constexpr int run = 64;
  const hn::FixedTag<float, 4> four;
  const int channels = result.channels;
  std::array<float, std::size_t{4} * run> changes;
  for (int first = 0; first < count; first += run, target += run * result.pixel_bytes()) {
    const int pixels = std::min(run, count - first);
    for (int x = 0; x < pixels; ++x) {
      hn::StoreU(hn::IfThenElseZero(hn::FirstN(four, 3), hn::Load(four, &colours[first + x].x)), four,
                 &changes[channels * x]);
    }
    if (result.type == ElementType::u8) {
      add_integers(changes.data(), channels * pixels, target);
    } else {
      (result.type == ElementType::u16 ? add_integers<std::uint16_t> : add_halves)(
          changes.data(), channels * pixels, reinterpret_cast<std::uint16_t*>(target));
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(put_pixels);
HWY_EXPORT(add_to_pixels);

void put_layer_pixels(const std::uint32_t* layer, int count, const Shape& result, std::uint8_t* target) {
  HWY_DYNAMIC_DISPATCH(put_pixels)(layer, count, result, target);
}

void add_colours(const kernels::float4* colours, int count, const Shape& result, std::uint8_t* target) {
  HWY_DYNAMIC_DISPATCH(add_to_pixels)(colours, count, result, target);
}

}  // namespace pixmoor
#endif
