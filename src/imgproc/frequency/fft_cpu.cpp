#include <algorithm>
#include <array>
#include <vector>

#include "base/parallel.h"
#include "imgproc/frequency/fft.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/frequency/fft_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// This many columns are transformed side by side, one in each lane.
constexpr int block_columns = 16;

struct alignas(64) BlockRow {
  std::array<float, block_columns> real;
  std::array<float, block_columns> imaginary;
};

HWY_INLINE void butterfly(BlockRow& even, BlockRow& odd, const float* twiddle) {
  const hn::CappedTag<float, block_columns> tag;
  const auto cosine = hn::Set(tag, twiddle[0]);
  const auto sine = hn::Set(tag, twiddle[1]);
  for (std::size_t i = 0; i < block_columns; i += hn::Lanes(tag)) {
    const auto odd_real = hn::Load(tag, &odd.real[i]);
    const auto odd_imaginary = hn::Load(tag, &odd.imaginary[i]);
    const auto real = hn::NegMulAdd(odd_imaginary, sine, hn::Mul(odd_real, cosine));
    const auto imaginary = hn::MulAdd(odd_imaginary, cosine, hn::Mul(odd_real, sine));
    const auto even_real = hn::Load(tag, &even.real[i]);
    const auto even_imaginary = hn::Load(tag, &even.imaginary[i]);
    hn::Store(hn::Add(even_real, real), tag, &even.real[i]);
    hn::Store(hn::Add(even_imaginary, imaginary), tag, &even.imaginary[i]);
    hn::Store(hn::Sub(even_real, real), tag, &odd.real[i]);
    hn::Store(hn::Sub(even_imaginary, imaginary), tag, &odd.imaginary[i]);
  }
}

// Depth first, so that the short transforms stay in the nearest cache. The rows are in bit-reversed order.
void transform_block(BlockRow* rows, std::ptrdiff_t length, const float* twiddles,
                     std::ptrdiff_t twiddle_step) {
  const std::ptrdiff_t half = length / 2;
  if (half > 1) {
    transform_block(rows, half, twiddles, 2 * twiddle_step);
    transform_block(rows + half, half, twiddles, 2 * twiddle_step);
  }
  for (std::ptrdiff_t i = 0; i < half; ++i) butterfly(rows[i], rows[half + i], twiddles + i * twiddle_step);
}

void fft_columns(const Image& source, const Image& target, const float* twiddles, int begin, int end) {
  const int length = source.height();
  std::vector<BlockRow> rows(length);
  for (int left = begin; left < end; left += block_columns) {
    const std::ptrdiff_t count = std::min(block_columns, end - left);
    for (int y = 0, reversed = 0; y < length; ++y) {
      const float* in = source.row<float>(y) + std::ptrdiff_t{2} * left;
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        rows[reversed].real[i] = in[2 * i];
        rows[reversed].imaginary[i] = in[2 * i + 1];
      }
      // Adds 1 from the top bit downwards.
      for (int bit = length / 2; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
    }
    transform_block(rows.data(), length, twiddles, 2);
    for (int i = 0; i < count; ++i) {
      auto* out = target.row<float>(left + i);
      for (const BlockRow& row : rows) {
        *out++ = row.real[i];
        *out++ = row.imaginary[i];
      }
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(fft_columns);

void fft_columns_cpu(const Image& source, const Image& target, const float* twiddles) {
  parallel_strips(source.width(), 64, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(fft_columns)(source, target, twiddles, begin, end);
  });
}

}  // namespace pixmoor
#endif
