#include <array>
#include <cstring>
#include <vector>

#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "imgproc/geometry/shrink.shared.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/geometry/shrink_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Four = hn::FixedTag<float, 4>;
constexpr Four four;

/// The horizontal filter. Each target pixel has `count` weights, for consecutive source pixels.
struct Taps {
  Taps(int source_width, int width) {
    const auto step = static_cast<float>(1.0 * source_width / width);
    std::vector<kernels::Stretch> stretches;
    for (int x = 0; x < width; ++x) {
      stretches.push_back(kernels::stretch_under(x, step, source_width));
      count = std::max(count, stretches.back().last - stretches.back().first + 1);
    }
    for (const kernels::Stretch& stretch : stretches) {
      firsts.push_back(stretch.first);
      for (int x = stretch.first; x < stretch.first + count; ++x)
        shares.push_back(x <= stretch.last ? kernels::share_of(stretch, x) : 0);
    }
  }

  int count = 0;
  std::vector<int> firsts;
  std::vector<float> shares;
};

/// Adds `Count` weighted rows to the sums, which the stretch's first row starts. Several rows at once save
/// loads and stores of the sums, and keep more reads of memory in flight.
template <int Count, class T>
void add_rows(const Image& source, const kernels::Stretch& down, int first, float gain,
              float* HWY_RESTRICT sums) {
  std::array<const T*, Count> rows;
  std::array<float, Count> shares;
  for (int k = 0; k < Count; ++k) {
    rows[k] = source.row<T>(first + k);
    shares[k] = kernels::share_of(down, first + k) * gain;
  }
  const bool is_first = first == down.first;
  const int length = source.width() * source.channels();
  const auto add = [&](auto d, int i) HWY_ATTR {
    auto sum = is_first ? hn::Zero(d) : hn::LoadU(d, sums + i);
    for (int k = 0; k < Count; ++k) {
      const auto values = hn::LoadU(hn::Rebind<T, decltype(d)>(), rows[k] + i);
      sum = hn::MulAdd(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), values)),
                       hn::Set(d, shares[k]), sum);
    }
    hn::StoreU(sum, d, sums + i);
  };
  constexpr hn::ScalableTag<float> floats;
  constexpr int lanes = hn::MaxLanes(floats);
  int i = 0;
  for (; i + lanes <= length; i += lanes) add(floats, i);
  for (; i < length; ++i) add(hn::CappedTag<float, 1>(), i);
}

/// The vertical filter.
template <class T>
void sum_rows(const Image& source, const kernels::Stretch& down, float gain, float* sums) {
  constexpr std::array adders{add_rows<1, T>, add_rows<2, T>, add_rows<3, T>,
                              add_rows<4, T>, add_rows<5, T>, add_rows<6, T>};
  constexpr int most = adders.size();
  for (int row = down.first; row <= down.last; row += most)
    adders[std::min(down.last - row, most - 1)](source, down, row, gain, sums);
}

// Filters a row horizontally, with one pixel in each vector. A store of four lanes spills into the next
// pixel, so `out` needs spare elements at its end.
template <class T>
void finish_row(const float* sums, int source_channels, const Taps& taps, int channels, T* out) {
  const hn::Rebind<T, Four> narrow;
  const float* share = taps.shares.data();
  for (const int first : taps.firsts) {
    auto sum = hn::Set(four, kernels::rounding);
    for (int i = 0; i < taps.count; ++i) {
      const float* pixel = sums + (first + i) * source_channels;
      sum = hn::MulAdd(source_channels > 1 ? hn::LoadU(four, pixel) : hn::Set(four, *pixel),
                       hn::Set(four, *share++), sum);
    }
    hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(hn::RebindToSigned<Four>(), sum)), narrow, out);
    out += channels;
  }
}

void shrink_picture(const Image& source, const Image& target, float gain) {
  const Taps taps(source.width(), target.width());
  const auto step = static_cast<float>(1.0 * source.height() / target.height());
  const int length = source.width() * source.channels();
  parallel_strips(
      target.height(), std::max(1, static_cast<int>(64 / step)), [&](int begin, int end) HWY_ATTR {
        std::vector<float> sums(length + 4 * taps.count + 4);
        std::vector<std::uint16_t> line(target.width() * target.channels() + 4);
        for (int y = begin; y < end; ++y) {
          (source.shape().type == ElementType::u8
               ? sum_rows<std::uint8_t>
               : sum_rows<std::uint16_t>)(source, kernels::stretch_under(y, step, source.height()), gain,
                                          sums.data());
          target.shape().type == ElementType::u8
              ? finish_row(sums.data(), source.channels(), taps, target.channels(),
                           reinterpret_cast<std::uint8_t*>(line.data()))
              : finish_row(sums.data(), source.channels(), taps, target.channels(), line.data());
          std::memcpy(target.row(y), line.data(), target.shape().row_bytes());
        }
      });
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(shrink_picture);

void shrink_cpu(const Image& source, const Image& target, float gain) {
  HWY_DYNAMIC_DISPATCH(shrink_picture)(source, target, gain);
}

}  // namespace pixmoor
#endif
