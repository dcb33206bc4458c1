// Remapping on the CPU. A vector of places that all lie well inside the source is sampled by gathering 32-bit
// words, each of which holds up to four channels. The others go pixel by pixel.
#include <span>

#include "base/integer_math.h"
#include "imgproc/arguments.h"
#include "imgproc/geometry/remap.h"
#include "imgproc/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/geometry/remap_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "imgproc/pixel_vectors.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::pixel_vectors {

constexpr hn::RebindToSigned<decltype(floats)> words;
using Words = decltype(hn::Zero(words));

template <class T, int Taps>
void sample_singly(const Image& source, const kernels::BorderRule& border_rule, std::span<const float> places,
                   float* values) {
  const int channels = source.channels();
  for (std::size_t i = 0; i < places.size(); i += 2, values += channels) {
    const float x = kernels::tamed(places[i]);
    const float y = kernels::tamed(places[i + 1]);
    std::array<int, Taps> columns;
    std::array<const T*, Taps> lines;
    std::array<float, Taps> across;
    std::array<float, Taps> down;
    for (int tap = 0; tap < Taps; ++tap) {
      columns[tap] = channels * kernels::inside_border(border_rule.border, kernels::first_tap(Taps, x) + tap,
                                                       source.width());
      const int row =
          kernels::inside_border(border_rule.border, kernels::first_tap(Taps, y) + tap, source.height());
      lines[tap] = row < 0 ? nullptr : source.row<T>(row);
      across[tap] = kernels::tap_weight(Taps, tap, x);
      down[tap] = kernels::tap_weight(Taps, tap, y);
    }
    for (int c = 0; c < channels; ++c) {
      float sum = 0;
      for (int j = 0; j < Taps; ++j) {
        for (int k = 0; k < Taps; ++k)
          sum += down[j] * across[k] *
                 (lines[j] == nullptr || columns[k] < 0 ? border_rule.fill[c] : lines[j][columns[k] + c]);
      }
      values[c] = sum;
    }
  }
}

/// As tap_weight(), for the share of a pixel by which a place lies beyond the last whole one.
template <int Taps>
HWY_INLINE void weigh_taps(Floats share, Floats* weights) {
  if constexpr (Taps == 2) {
    weights[0] = all(1) - share;
    weights[1] = share;
  } else if constexpr (Taps == 4) {
    const auto inner = [](Floats away)
                           HWY_ATTR { return (all(1.25F) * away - all(2.25F)) * away * away + all(1); };
    const auto outer = [](Floats away) HWY_ATTR {
      return ((all(-0.75F) * away + all(3.75F)) * away - all(6)) * away + all(3);
    };
    weights[0] = outer(share + all(1));
    weights[1] = inner(share);
    weights[2] = inner(all(1) - share);
    weights[3] = outer(all(2) - share);
  } else {
    weights[0] = all(1);
  }
}

/// The element of each word that has that index.
template <class T>
HWY_INLINE Floats element_of(Words word, int index) {
  constexpr int bits = 8 * sizeof(T);
  if constexpr (std::is_same_v<T, float>) {
    return hn::BitCast(floats, word);
  } else if constexpr (std::is_signed_v<T>) {
    return hn::ConvertTo(floats, hn::ShiftRight<16>(index == 0 ? hn::ShiftLeft<16>(word) : word));
  } else {
    return hn::ConvertTo(floats,
                         hn::And(hn::ShiftRightSame(word, bits * index), hn::Set(words, (1 << bits) - 1)));
  }
}

template <class T, int Taps>
void sample_row(const Image& source, const kernels::BorderRule& border_rule, std::span<const float> places,
                float* values) {
  constexpr int in_word = 4 / sizeof(T);
  const int channels = source.channels();
  const int pixel = channels * sizeof(T);
  const int pitch = static_cast<int>(source.pitch());
  const std::uint8_t* first = source.row(0);
  // A word may reach past its pixel, but not past its row. Offsets have 32 bits, and whole floats 24.
  const int spare = divide_up(round_up(pixel, 4) - pixel, pixel);
  const bool can_gather = span_bytes(source.shape(), source.pitch()) < 1U << 31 &&
                          std::max(source.width(), source.height()) < 1 << 24;
  const Floats last_x = all(can_gather ? static_cast<float>(source.width() - Taps - spare) : -1);
  const Floats last_y = all(static_cast<float>(source.height() - Taps));
  for (; !places.empty(); values += std::ptrdiff_t{lanes} * channels, places = places.subspan(2 * lanes)) {
    if (std::ssize(places) < 2 * lanes) return sample_singly<T, Taps>(source, border_rule, places, values);
    Floats x;
    Floats y;
    hn::LoadInterleaved2(floats, places.data(), x, y);
    const Floats left = Taps == 1 ? hn::Round(x) : hn::Floor(x) - all(Taps == 4 ? 1 : 0);
    const Floats top = Taps == 1 ? hn::Round(y) : hn::Floor(y) - all(Taps == 4 ? 1 : 0);
    if (!hn::AllTrue(floats, hn::And(hn::And(left >= all(0), left <= last_x),
                                     hn::And(top >= all(0), top <= last_y)))) {
      const auto is_near = hn::And(hn::And(left > all(-Taps), left < all(static_cast<float>(source.width()))),
                                   hn::And(top > all(-Taps), top < all(static_cast<float>(source.height()))));
      const float* fill = border_rule.fill;
      if (border_rule.border == kernels::border_constant && hn::AllFalse(floats, is_near)) {
        store_channels({all(fill[0]), all(fill[1]), all(fill[2]), all(fill[3])}, channels, values);
      } else {
        sample_singly<T, Taps>(source, border_rule, places.first(2 * lanes), values);
      }
      continue;
    }
    Floats across[Taps];
    Floats down[Taps];
    weigh_taps<Taps>(x - hn::Floor(x), across);
    weigh_taps<Taps>(y - hn::Floor(y), down);
    const Words corner = hn::ConvertTo(words, top) * hn::Set(words, pitch) +
                         hn::ConvertTo(words, left) * hn::Set(words, pixel);
    Floats sums[4] = {all(0), all(0), all(0), all(0)};
    for (int tap = 0; tap < Taps * Taps; ++tap) {
      const Floats weight = down[tap / Taps] * across[tap % Taps];
      const Words at = corner + hn::Set(words, tap / Taps * pitch + tap % Taps * pixel);
      Words word = at;
      HWY_UNROLL(4)
      for (int c = 0; c < 4; ++c) {
        if (c >= channels) break;
        if (c % in_word == 0)
          word = hn::GatherOffset(words, reinterpret_cast<const std::int32_t*>(first) + c / in_word, at);
        sums[c] = hn::MulAdd(weight, element_of<T>(word, c % in_word), sums[c]);
      }
    }
    store_channels({sums[0], sums[1], sums[2], sums[3]}, channels, values);
  }
}

template <class T>
auto sampler_of(int taps) {
  return taps == 1 ? sample_row<T, 1> : taps == 2 ? sample_row<T, 2> : sample_row<T, 4>;
}

}  // namespace pixmoor::HWY_NAMESPACE::pixel_vectors

namespace pixmoor::HWY_NAMESPACE {

void sample_places(const Image& source, const kernels::BorderRule& border_rule, int taps,
                   std::span<const float> places, float* values) {
  const ElementType type = source.shape().type;
  (type == ElementType::u8    ? pixel_vectors::sampler_of<std::uint8_t>(taps)
   : type == ElementType::u16 ? pixel_vectors::sampler_of<std::uint16_t>(taps)
   : type == ElementType::i16 ? pixel_vectors::sampler_of<std::int16_t>(taps)
                              : pixel_vectors::sampler_of<float>(taps))(source, border_rule, places, values);
}

// The compiler vectorises this loop, for each instruction set.
void transform_places(const kernels::SourceMapping mapping, int y, int width, float* HWY_RESTRICT places) {
  const float* m = mapping.matrix;
  for (int x = 0; x < width; ++x, places += 2) {
    const double scale = 1 / (1.0 * m[6] * x + (1.0 * m[7] * y + m[8]));
    places[0] = static_cast<float>((1.0 * m[0] * x + (1.0 * m[1] * y + m[2])) * scale);
    places[1] = static_cast<float>((1.0 * m[3] * x + (1.0 * m[4] * y + m[5])) * scale);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(sample_places);
HWY_EXPORT(transform_places);

void sample_cpu(const Image& source, const Image& map, const kernels::SourceMapping& mapping,
                const kernels::BorderRule& border_rule, int taps, const Image& target) {
  const bool has_map = mapping.kind == kernels::from_map;
  const std::size_t length = std::size_t{2} * target.width();
  rows::fill(target, [&] {
    return [&, places = rows::Row(has_map ? 0 : length)](int y, float* values) mutable {
      if (!has_map) HWY_DYNAMIC_DISPATCH(transform_places)(mapping, y, target.width(), places.data());
      HWY_DYNAMIC_DISPATCH(sample_places)(source, border_rule, taps,
                                          {has_map ? map.row<float>(y) : places.data(), length}, values);
    };
  });
}

}  // namespace pixmoor
#endif
