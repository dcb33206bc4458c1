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

/// The direct transform of `Radix` rows that lie `part` apart, after row r has been turned by r * `turn`.
template <int Radix>
HWY_INLINE void odd_butterfly(BlockRow* rows, std::ptrdiff_t part, const float* twiddles, std::ptrdiff_t turn,
                              std::ptrdiff_t root_step) {
  const hn::CappedTag<float, block_columns> tag;
  using Vector = decltype(hn::Zero(tag));
  const auto add_product = [&](const float* root, Vector x, Vector y, Vector& real,
                               Vector& imaginary) HWY_ATTR {
    real = hn::NegMulAdd(y, hn::Set(tag, root[1]), hn::MulAdd(x, hn::Set(tag, root[0]), real));
    imaginary = hn::MulAdd(y, hn::Set(tag, root[0]), hn::MulAdd(x, hn::Set(tag, root[1]), imaginary));
  };
  for (std::size_t i = 0; i < block_columns; i += hn::Lanes(tag)) {
    Vector xs[Radix];
    Vector ys[Radix];
    for (int r = 0; r < Radix; ++r) {
      xs[r] = ys[r] = hn::Zero(tag);
      add_product(twiddles + r * turn, hn::Load(tag, &rows[r * part].real[i]),
                  hn::Load(tag, &rows[r * part].imaginary[i]), xs[r], ys[r]);
    }
    for (int k = 0; k < Radix; ++k) {
      Vector real = xs[0];
      Vector imaginary = ys[0];
      for (int r = 1; r < Radix; ++r)
        add_product(twiddles + r * k % Radix * root_step, xs[r], ys[r], real, imaginary);
      hn::Store(real, tag, &rows[k * part].real[i]);
      hn::Store(imaginary, tag, &rows[k * part].imaginary[i]);
    }
  }
}

constexpr std::ptrdiff_t radix_of(std::ptrdiff_t length) {
  return length % 2 == 0 ? 2 : length % 3 == 0 ? 3 : 5;
}

// Depth first, so that the short transforms stay in the nearest cache. The rows are in digit-reversed order.
void transform_block(BlockRow* rows, std::ptrdiff_t length, const float* twiddles, std::ptrdiff_t step) {
  const std::ptrdiff_t radix = radix_of(length);
  const std::ptrdiff_t part = radix == 2 ? length / 2 : length / radix;
  for (std::ptrdiff_t r = 0; r < radix && part > 1; ++r)
    transform_block(rows + r * part, part, twiddles, radix * step);
  for (std::ptrdiff_t i = 0; i < part; ++i) {
    if (radix == 2) butterfly(rows[i], rows[part + i], twiddles + i * step);
    if (radix == 3) odd_butterfly<3>(rows + i, part, twiddles, i * step, part * step);
    if (radix == 5) odd_butterfly<5>(rows + i, part, twiddles, i * step, part * step);
  }
}

void fft_columns(const Image& source, const Image& target, const float* twiddles,
                 const std::vector<int>& places, int begin, int end) {
  const int length = source.height();
  std::vector<BlockRow> rows(length);
  for (int left = begin; left < end; left += block_columns) {
    const std::ptrdiff_t count = std::min(block_columns, end - left);
    for (int y = 0; y < length; ++y) {
      const float* in = source.row<float>(y) + std::ptrdiff_t{2} * left;
      BlockRow& row = rows[places[y]];
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        row.real[i] = in[2 * i];
        row.imaginary[i] = in[2 * i + 1];
      }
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

void fft_columns_cpu(const Image& source, const Image& target, const float* twiddles,
                     FftDirection direction) {
  // The twiddles are those of the inverse transform. The forward one is the inverse of the mirrored column.
  const int length = source.height();
  std::vector<int> places(length);
  for (int y = 0; y < length; ++y) {
    int digits = direction == FftDirection::forward ? (length - y) % length : y;
    for (int part = length; part > 1;) {
      const int radix = static_cast<int>(HWY_STATIC_DISPATCH(radix_of)(part));
      part /= radix;
      places[y] += digits % radix * part;
      digits /= radix;
    }
  }
  parallel_strips(source.width(), 64, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(fft_columns)(source, target, twiddles, places, begin, end);
  });
}

}  // namespace pixmoor
#endif
