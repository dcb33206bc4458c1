// Medians in vectors of signed integers as wide as the pixels. Small windows use forgetful selection (Perrot,
// Domas and Couturier, "Fine-Tuned High-Speed Implementation of a GPU-Based Median Filter", 2014), and others
// find the median bit by bit. Large ones of u8 slide a histogram (Huang, Yang and Tang, "A Fast
// Two-Dimensional Median Filtering Algorithm", 1979).
#include <array>
#include <bit>
#include <limits>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/filter/median.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/filter/median_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Maps the bits of a T to a key of the same order, and back.
template <class T, class Key>
HWY_INLINE Key flipped(Key bits) {
  if constexpr (std::is_same_v<T, float>) return bits ^ (bits >> 31 & 0x7FFFFFFF);
  return static_cast<Key>(std::is_signed_v<T> ? bits : bits ^ std::numeric_limits<Key>::min());
}

/// The least and the greatest of `Held` values cannot be the median, so the next value takes their place.
template <int Held, int Count, class Vector, class Load>
HWY_INLINE Vector forget_extremes(Vector* values, const Load& load) {
  const auto order = [&](int low, int high) HWY_ATTR {
    const Vector least = hn::Min(values[low], values[high]);
    values[high] = hn::Max(values[low], values[high]);
    values[low] = least;
  };
  HWY_UNROLL(8)
  for (int i = 0; i < Held / 2; ++i) order(i, Held - 1 - i);
  HWY_UNROLL(8)
  for (int i = 1; i < (Held + 1) / 2; ++i) order(0, i);
  HWY_UNROLL(8)
  for (int i = Held / 2; i < Held - 1; ++i) order(i, Held - 1);
  if constexpr (Held == 3) {
    return values[1];
  } else {
    values[0] = load(Count + 3 - Held);
    return forget_extremes<Held - 1, Count>(values, load);
  }
}

template <int Count, class Key>
void select_medians(std::span<const Key* const> terms, Key* medians, std::size_t length) {
  const hn::ScalableTag<Key> tag;
  std::array<const Key*, Count> own{};
  std::ranges::copy(terms, own.begin());
  for (std::size_t i = 0; i < length; i += hn::Lanes(tag)) {
    const auto load = [&](int term) HWY_ATTR { return hn::LoadU(tag, own[term] + i); };
    decltype(hn::Zero(tag)) values[Count / 2 + 2];
    HWY_UNROLL(16)
    for (int k = 0; k < Count / 2 + 2; ++k) values[k] = load(k);
    hn::StoreU(forget_extremes<Count / 2 + 2, Count>(values, load), tag, medians + i);
  }
}

/// The median is the largest key that at most half of the window is below. Half the window must fit in a Key.
template <class Key>
void bisect_medians(std::span<const Key* const> terms, Key* medians, std::size_t length) {
  const hn::ScalableTag<Key> tag;
  for (std::size_t i = 0; i < length; i += hn::Lanes(tag)) {
    auto median = hn::Set(tag, std::numeric_limits<Key>::min());
    for (int bit = 8 * sizeof(Key) - 1; bit >= 0; --bit) {
      const auto pivot = hn::Xor(median, hn::Set(tag, static_cast<Key>(1U << bit)));
      auto spare = hn::Set(tag, static_cast<Key>(terms.size() / 2));
      for (const Key* term : terms)
        spare = hn::Add(spare, hn::VecFromMask(tag, hn::Lt(hn::LoadU(tag, term + i), pivot)));
      median = hn::IfThenElse(hn::Lt(spare, hn::Zero(tag)), median, pivot);
    }
    hn::StoreU(median, tag, medians + i);
  }
}

void slide_histograms(std::span<const std::int8_t* const> lines, int channels, std::int8_t* medians,
                      int length) {
  const int side = static_cast<int>(lines.size());
  for (int c = 0; c < channels; ++c) {
    std::array<int, 256> bins{};
    int* counts = &bins[128];
    int median = 0;
    int below = 0;
    const auto add_column = [&](int i, int change) {
      for (const std::int8_t* line : lines) {
        counts[line[i]] += change;
        below += line[i] < median ? change : 0;
      }
    };
    for (int x = 0; x < side - 1; ++x) add_column(x * channels + c, 1);
    for (int i = c; i < length; i += channels) {
      add_column(i + (side - 1) * channels, 1);
      while (below > side * side / 2) below -= counts[--median];
      while (below + counts[median] <= side * side / 2) below += counts[median++];
      medians[i] = static_cast<std::int8_t>(median);
      add_column(i, -1);
    }
  }
}

/// Each of `lines` starts half a window to the left of its row. They and `medians` end with a vector to
/// spare.
template <class Key>
void median_row(std::span<const Key* const> lines, int channels, std::vector<const Key*>& terms, Key* medians,
                int length) {
  if constexpr (sizeof(Key) == 1) {
    if (lines.size() > 15) return slide_histograms(lines, channels, medians, length);
  }
  terms.clear();
  for (const Key* line : lines) {
    for (std::size_t x = 0; x < lines.size(); ++x) terms.push_back(line + x * channels);
  }
  if (lines.size() == 3) return select_medians<9, Key>(terms, medians, length);
  if (lines.size() == 5) return select_medians<25, Key>(terms, medians, length);
  bisect_medians<Key>(terms, medians, length);
}

template <class T>
void median_strip_of(const Image& source, int side, const Image& target, int begin, int end) {
  using Key = hwy::MakeSigned<T>;
  const int channels = source.channels();
  const int length = row_length(source.shape());
  const int margin = side / 2 * channels;
  const std::size_t pitch = length + 2 * margin + HWY_MAX_BYTES;
  std::vector<Key> ring(side * pitch);
  std::vector<Key> medians(pitch);
  std::vector<const Key*> lines(side);
  std::vector<const Key*> terms;
  for (int y = begin - side + 1; y < end; ++y) {
    // The order of a window's rows does not matter, so the new row takes the place of the oldest.
    const int slot = (y - begin + side) % side;
    Key* HWY_RESTRICT keys = &ring[slot * pitch + margin];
    const T* HWY_RESTRICT row = source.row<T>(std::clamp(y + side / 2, 0, source.height() - 1));
    for (int i = 0; i < length; ++i) {
      // NaN has no order, so it counts as infinity.
      keys[i] =
          flipped<T>(std::bit_cast<Key>(std::isnan(row[i]) ? std::numeric_limits<T>::infinity() : row[i]));
    }
    for (int i = 0; i < margin; ++i) {
      keys[-1 - i] = keys[channels - 1 - i];
      keys[length + i] = keys[length + i - channels];
    }
    lines[slot] = keys - margin;
    if (y < begin) continue;
    median_row<Key>(lines, channels, terms, medians.data(), length);
    std::transform(medians.data(), &medians[length], target.row<T>(y),
                   [](Key key) HWY_ATTR { return std::bit_cast<T>(flipped<T>(key)); });
  }
}

}  // namespace

void median_strip(const Image& source, int side, const Image& target, int begin, int end) {
  const ElementType type = source.shape().type;
  (type == ElementType::u8    ? median_strip_of<std::uint8_t>
   : type == ElementType::u16 ? median_strip_of<std::uint16_t>
   : type == ElementType::i16 ? median_strip_of<std::int16_t>
                              : median_strip_of<float>)(source, side, target, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(median_strip);

void median_cpu(const Image& source, int side, const Image& target) {
  if (source.shape().empty()) return;
  parallel_strips(source.height(), 32, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(median_strip)(source, side, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
