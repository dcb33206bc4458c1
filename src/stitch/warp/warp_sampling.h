// How the CPU's warp reads a photo. Gathers are slow on many processors, so each 128 bits of a vector load
// the neighbours of one pixel, and four such vectors are transposed into red, green and blue.
#if defined(PIXMOOR_WARP_SAMPLING) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_WARP_SAMPLING
#undef PIXMOOR_WARP_SAMPLING
#else
#define PIXMOOR_WARP_SAMPLING
#endif

#include <hwy/cache_control.h>

#include <cstring>

#include "stitch/warp/warp_mesh.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::warping {

using Colours = std::array<Run<float>, 3>;
using Bytes = hn::Repartition<std::uint8_t, Floats>;
using Shorts = hn::Repartition<std::int16_t, Floats>;

/// A photo's pixels, in a form that stays in registers.
template <class T>
struct Pixels {
  explicit Pixels(const Image& photo)
      : first(photo.row(0)),
        pitch(static_cast<std::ptrdiff_t>(photo.pitch())),
        width(photo.width()),
        height(photo.height()) {}
  const std::uint8_t* at(std::ptrdiff_t x, std::ptrdiff_t y) const { return first + y * pitch + x * bytes; }

  static constexpr std::ptrdiff_t bytes = 3 * sizeof(T);
  const std::uint8_t* first;
  std::ptrdiff_t pitch;
  int width;
  int height;
};

/// Catmull-Rom's four weights.
struct Taps {
  HWY_INLINE explicit Taps(Vector t)
      : a(t * hn::MulAdd(t, hn::NegMulAdd(t, all(0.5F), all(1)), all(-0.5F))),
        b(hn::MulAdd(t * t, hn::MulAdd(t, all(1.5F), all(-2.5F)), all(1))),
        c(t * hn::MulAdd(t, hn::NegMulAdd(t, all(1.5F), all(2)), all(0.5F))),
        d(t * t * hn::MulAdd(t, all(0.5F), all(-0.5F))) {}
  Vector a, b, c, d;
};

/// Sixteen bytes from every fourth address.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::uint8_t* const* addresses, std::ptrdiff_t offset) {
  if constexpr (hn::MaxLanes(D()) == 16) {
    return hn::LoadU(d, *addresses + offset);
  } else {
    constexpr hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, addresses + hn::MaxLanes(half) / 4, offset),
                       load_blocks(half, addresses, offset));
  }
}

/// In each 128 bits, picks these bytes; 128 gives zero.
template <std::uint8_t... Indices>
HWY_INLINE hn::Vec<Bytes> picked(hn::Vec<Bytes> bytes) {
  HWY_ALIGN static constexpr std::array<std::uint8_t, 16> indices{Indices...};
  return hn::TableLookupBytesOr0(bytes, hn::LoadDup128(Bytes(), indices.data()));
}

template <class T>
class RowFilter;

/// Filters four pixels of a row of u8 in integers. The weights have 14 bits, and their sum is exact.
template <>
class RowFilter<std::uint8_t> {
 public:
  static constexpr int unit = 1 << 14;

  HWY_INLINE explicit RowFilter(const Taps& taps) {
    // Adding this rounds a float, and leaves the integer in its low bits.
    constexpr float rounder = 3 << 22;
    const auto fixed = [](Vector weight) HWY_ATTR {
      return hn::BitCast(ints, hn::MulAdd(weight, all(unit), all(rounder)));
    };
    const auto pair = [](Words low, Words high)
                          HWY_ATTR { return (low & hn::Set(ints, 0xFFFF)) | hn::ShiftLeft<16>(high); };
    const Words a = fixed(taps.a), c = fixed(taps.c), d = fixed(taps.d);
    left_ = pair(a, hn::Set(ints, unit) - a - c - d);
    right_ = pair(c, d);
  }

  template <int Lane>
  HWY_INLINE Vector apply(const std::uint8_t* const* corners, std::ptrdiff_t offset) const {
    constexpr std::uint8_t z = 128;
    const auto shorts = [](auto vector) HWY_ATTR { return hn::BitCast(Shorts(), vector); };
    const auto bytes = load_blocks(Bytes(), corners + Lane, offset);
    Words odd = hn::Zero(ints);
    Words even = hn::ReorderWidenMulAccumulate(
        ints, shorts(picked<0, z, 3, z, 1, z, 4, z, 2, z, 5, z, z, z, z, z>(bytes)),
        shorts(hn::Broadcast<Lane>(left_)), hn::Zero(ints), odd);
    even = hn::ReorderWidenMulAccumulate(
        ints, shorts(picked<6, z, 9, z, 7, z, 10, z, 8, z, 11, z, z, z, z, z>(bytes)),
        shorts(hn::Broadcast<Lane>(right_)), even, odd);
    return hn::ConvertTo(floats, hn::RearrangeToOddPlusEven(even, odd));
  }

 private:
  Words left_, right_;
};

/// The same for u16, in floats.
template <>
class RowFilter<std::uint16_t> {
 public:
  static constexpr int unit = 1;

  HWY_INLINE explicit RowFilter(const Taps& taps) : taps_(taps) {}

  template <int Lane>
  HWY_INLINE Vector apply(const std::uint8_t* const* corners, std::ptrdiff_t offset) const {
    const auto two_pixels = [&](std::ptrdiff_t start, Vector first, Vector second) HWY_ATTR {
      constexpr std::uint8_t z = 128;
      const auto widened = [](auto vector)
                               HWY_ATTR { return hn::ConvertTo(floats, hn::BitCast(ints, vector)); };
      const auto bytes = load_blocks(Bytes(), corners + Lane, start);
      return hn::MulAdd(widened(picked<0, 1, z, z, 2, 3, z, z, 4, 5, z, z, z, z, z, z>(bytes)),
                        hn::Broadcast<Lane>(first),
                        widened(picked<6, 7, z, z, 8, 9, z, z, 10, 11, z, z, z, z, z, z>(bytes)) *
                            hn::Broadcast<Lane>(second));
    };
    return two_pixels(offset, taps_.a, taps_.b) + two_pixels(offset + 12, taps_.c, taps_.d);
  }

 private:
  Taps taps_;
};

/// The colour of one pixel of each four.
template <int Lane, class T>
HWY_INLINE Vector filtered(const RowFilter<T>& across, const Taps& down, const std::uint8_t* const* corners,
                           std::ptrdiff_t pitch) {
  Vector sum = across.template apply<Lane>(corners, 0) * hn::Broadcast<Lane>(down.a);
  sum = hn::MulAdd(across.template apply<Lane>(corners, pitch), hn::Broadcast<Lane>(down.b), sum);
  sum = hn::MulAdd(across.template apply<Lane>(corners, 2 * pitch), hn::Broadcast<Lane>(down.c), sum);
  return hn::MulAdd(across.template apply<Lane>(corners, 3 * pitch), hn::Broadcast<Lane>(down.d), sum);
}

/// The first of each pixel's 4 x 4 neighbours. Near the photo's edge they are copies, with the edge repeated.
template <class T>
class Neighbours {
 public:
  HWY_INLINE Neighbours(const Pixels<T> photo, const Samples& samples) : pitch(photo.pitch) {
    Run<int> x, y;
    // A load takes 16 bytes, which reach into the sixth pixel.
    const Words last_x = hn::Set(ints, photo.width - 6);
    const Words last_y = hn::Set(ints, photo.height - 4);
    Words room = hn::Zero(ints);
    for (int i = 0; i < run; i += lanes) {
      const auto first_tap = [&](Plane axis) HWY_ATTR {
        const Words whole = hn::ConvertTo(ints, load(samples[axis][i]));
        store(load(samples[axis][i]) - hn::ConvertTo(floats, whole), fractions[axis][i]);
        return whole - hn::Set(ints, 1);
      };
      const Words left = first_tap(photo_x);
      const Words top = first_tap(photo_y);
      hn::Store(left, ints, &x[i]);
      hn::Store(top, ints, &y[i]);
      room = room | left | top | (last_x - left) | (last_y - top);
    }
    if (hn::AllFalse(ints, room < hn::Zero(ints))) {
      for (int i = 0; i < run; ++i) corners[i] = photo.at(x[i], y[i]);
    } else {
      copy_clamped(photo, x, y);
    }
  }

  Run<const std::uint8_t*> corners;
  std::array<Run<float>, 2> fractions;  ///< How far each sample lies past its second column and row.
  std::ptrdiff_t pitch;

 private:
  static constexpr std::ptrdiff_t row_bytes = 4 * Pixels<T>::bytes;

  void copy_clamped(const Pixels<T> photo, const Run<int>& x, const Run<int>& y) {
    pitch = row_bytes;
    std::uint8_t* copy = copies_.data();
    for (int i = 0; i < run; ++i) {
      corners[i] = copy;
      const bool is_row_whole = x[i] >= 0 && x[i] + 4 <= photo.width;
      for (int row = 0; row < 4; ++row, copy += row_bytes) {
        const int top = std::clamp(y[i] + row, 0, photo.height - 1);
        if (is_row_whole) std::memcpy(copy, photo.at(x[i], top), row_bytes);
        for (int k = 0; k < 4 && !is_row_whole; ++k)
          std::memcpy(copy + k * photo.bytes, photo.at(std::clamp(x[i] + k, 0, photo.width - 1), top),
                      photo.bytes);
      }
    }
    std::fill_n(copy, 4, 0);
  }

  std::array<std::uint8_t, row_bytes * 4 * run + 4> copies_;
};

template <class T>
void sample_bicubic(const Pixels<T> photo, const Samples& samples, Colours& colours) {
  const Neighbours<T> neighbours(photo, samples);
  const std::ptrdiff_t pitch = neighbours.pitch;
  for (int i = 0; i < run; i += lanes) {
    const RowFilter<T> across(Taps(load(neighbours.fractions[photo_x][i])));
    const Taps down(load(neighbours.fractions[photo_y][i]));
    const Vector first = filtered<0>(across, down, &neighbours.corners[i], pitch);
    const Vector second = filtered<1>(across, down, &neighbours.corners[i], pitch);
    const Vector third = filtered<2>(across, down, &neighbours.corners[i], pitch);
    const Vector fourth = filtered<3>(across, down, &neighbours.corners[i], pitch);
    const Vector even = hn::InterleaveLower(floats, first, third);
    const Vector odd = hn::InterleaveLower(floats, second, fourth);
    const Vector scale = all(1.0F / RowFilter<T>::unit);
    store(hn::InterleaveLower(floats, even, odd) * scale, colours[0][i]);
    store(hn::InterleaveUpper(floats, even, odd) * scale, colours[1][i]);
    store(hn::InterleaveLower(floats, hn::InterleaveUpper(floats, first, third),
                              hn::InterleaveUpper(floats, second, fourth)) *
              scale,
          colours[2][i]);
  }
}

/// The pixel of the photo that is nearest to each sample.
struct Nearest {
  HWY_INLINE explicit Nearest(const Samples& samples) {
    for (int i = 0; i < run; i += lanes) {
      hn::Store(hn::ConvertTo(ints, load(samples[photo_x][i]) + all(0.5F)), ints, &x[i]);
      hn::Store(hn::ConvertTo(ints, load(samples[photo_y][i]) + all(0.5F)), ints, &y[i]);
    }
  }
  Run<int> x, y;
};

template <class T>
void sample_nearest(const Pixels<T> photo, const Samples& samples, Colours& colours) {
  const Nearest nearest(samples);
  std::array<Run<T>, 3> values;
  for (int i = 0; i < run; ++i) {
    const T* pixel = reinterpret_cast<const T*>(photo.at(nearest.x[i], nearest.y[i]));
    for (int c = 0; c < 3; ++c) values[c][i] = pixel[c];
  }
  for (int c = 0; c < 3; ++c) std::ranges::copy(values[c], colours[c].begin());
}

// A block reads a little of each of many rows, which the hardware prefetcher does not foresee.
template <class T>
HWY_INLINE void prefetch(const Pixels<T> photo, const Rect& box) {
  constexpr int most_rows = 48;
  const Rect part = box.grown(2).intersection({0, 0, photo.width, photo.height});
  const std::ptrdiff_t last = (part.width - 1) * photo.bytes;
  for (int y = part.y; y < part.y + std::min(part.height, most_rows); ++y) {
    const std::uint8_t* first = photo.at(part.x, y);
    hwy::Prefetch(first);
    hwy::Prefetch(first + last);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE::warping
HWY_AFTER_NAMESPACE();

#endif
