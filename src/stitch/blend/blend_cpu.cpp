// Multi-band blending (see blend.h) on the CPU, vectorised with Highway.
#include "stitch/blend/blend_cpu.h"

#include <cstring>
#include <vector>

#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/blend/blend_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PIXMOOR_BLEND_CPU_TYPES
#define PIXMOOR_BLEND_CPU_TYPES
namespace pixmoor {

/// A pixel of 16 bits in the finest level.
struct WidePixel {
  std::uint32_t high;
  std::uint32_t low;
};

/// A pixel of half floats in the finest level.
struct LinearPixel {
  std::uint32_t first;
  std::uint32_t second;
};

/// What collapsing one level reads.
struct HostLevel {
  std::span<const kernels::LayerLevel> layers;
  kernels::Patch area;
  kernels::Patch coarse_area;
  const kernels::float4* coarse;
  const kernels::float4* coarse_blend;
};

}  // namespace pixmoor
#endif

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

// The vertical filters run along whole rows, which the compiler vectorises. The horizontal filters hold one
// pixel in each vector.
namespace hn = hwy::HWY_NAMESPACE;
using kernels::float4;
using kernels::LayerLevel;
using kernels::Patch;
using kernels::row_start_in;
using Four = hn::FixedTag<float, 4>;
using Pixel = hn::Vec<Four>;

constexpr Four four;

HWY_INLINE Pixel load(const float4& pixel) { return hn::Load(four, &pixel.x); }
HWY_INLINE void store(Pixel value, float4& pixel) { hn::Store(value, four, &pixel.x); }
HWY_INLINE Pixel all(float value) { return hn::Set(four, value); }

/// A row of a patch, with its ends repeated so that filters need no clamping.
class PaddedLine {
 public:
  template <class Fill>
  HWY_INLINE void fill(const Patch& area, const Fill& fill_floats) {
    first_ = area.x - padding;
    pixels_.resize(std::max<std::size_t>(pixels_.size(), area.width + 2 * padding));
    fill_floats(reinterpret_cast<float*>(&pixels_[padding]), 4 * area.width);
    std::fill_n(pixels_.begin(), padding, pixels_[padding]);
    std::fill_n(&pixels_[padding + area.width], padding, pixels_[padding + area.width - 1]);
  }

  /// A cheap copy, which stays in registers while a loop stores pixels.
  struct View {
    HWY_INLINE Pixel at(int x) const { return load(pixels[x - first]); }
    const float4* pixels;
    int first;
  };
  View view() const { return {pixels_.data(), first_}; }

 private:
  static constexpr int padding = 3;
  std::vector<float4> pixels_;
  int first_ = 0;
};

/// Burt and Adelson's EXPAND, one row at a time: interpolates a coarse level along a row of the next finer
/// one.
class ExpandedLine {
 public:
  /// Returns the pixels of row `y` from column `begin` to `end`. With no coarser level they are zero.
  const float4* expand(const float4* coarse, const Patch& area, int y, int begin, int end) {
    pixels_.resize(std::max<std::size_t>(pixels_.size(), end - begin + 2));
    if (area.width == 0) return pixels_.data();
    expand_column(coarse, area, y, begin, end);
    const PaddedLine::View line = column_.view();
    float4* out = pixels_.data();
    for (int x = begin >> 1; 2 * x < end; ++x, out += 2) {
      const Pixel centre = line.at(x);
      const Pixel right = line.at(x + 1);
      store(hn::MulAdd(centre, all(0.75F), (line.at(x - 1) + right) * all(0.125F)), out[0]);
      store((centre + right) * all(0.5F), out[1]);
    }
    return &pixels_[begin & 1];
  }

 private:
  void expand_column(const float4* coarse, const Patch& area, int y, int begin, int end) {
    const int first = std::max(area.x, begin / 2 - 1);
    const Patch part{first, 0, std::min(area.x + area.width, end / 2 + 2) - first, 0, 0};
    const auto row = [&](int step) {
      return reinterpret_cast<const float*>(coarse + row_start_in(area, y / 2 + step) + first - area.x);
    };
    const float* above = row(-1);
    const float* middle = row(0);
    const float* below = row(1);
    const std::array<float, 3> taps =
        y % 2 == 0 ? std::array{0.125F, 0.75F, 0.125F} : std::array{0.0F, 0.5F, 0.5F};
    column_.fill(part, [&](float* HWY_RESTRICT out, int count) HWY_ATTR {
      for (int i = 0; i < count; ++i) out[i] = taps[0] * above[i] + taps[1] * middle[i] + taps[2] * below[i];
    });
  }

  PaddedLine column_;
  std::vector<float4> pixels_;
};

HWY_INLINE void reduce_column(const float4* fine, const Patch& area, int y, float* HWY_RESTRICT out,
                              int count) {
  const auto row = [&](int step) {
    return reinterpret_cast<const float*>(fine + row_start_in(area, y + step));
  };
  const std::array rows{row(-2), row(-1), row(0), row(1), row(2)};
  for (int i = 0; i < count; ++i) {
    out[i] = rows[0][i] + rows[4][i] + 4 * (rows[1][i] + rows[3][i]) + 6 * rows[2][i];
  }
}

template <class Tag>
HWY_INLINE void reduce_bytes(Tag d, const std::array<const std::uint8_t*, 5>& rows, int i, float* out) {
  const hn::Rebind<std::uint8_t, Tag> bytes;
  const hn::Rebind<std::uint16_t, Tag> halves;
  // Takes one off each mask, which leaves its weight.
  HWY_ALIGN static constexpr std::array<std::uint8_t, 16> mask_ones{0, 0, 0, 1, 0, 0, 0, 1,
                                                                    0, 0, 0, 1, 0, 0, 0, 1};
  const auto tap = [&](int k) HWY_ATTR {
    return hn::PromoteTo(halves,
                         hn::SaturatedSub(hn::LoadU(bytes, rows[k] + i), hn::Load(bytes, mask_ones.data())));
  };
  const auto centre = tap(2);
  const auto sum = tap(0) + tap(4) + centre + centre + hn::ShiftLeft<2>(tap(1) + tap(3) + centre);
  hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Tag>(), sum)), d, out + i);
}

HWY_INLINE void reduce_column(const std::uint32_t* fine, const Patch& area, int y, float* HWY_RESTRICT out,
                              int count) {
  const auto row = [&](int step) {
    return reinterpret_cast<const std::uint8_t*>(fine + row_start_in(area, y + step));
  };
  const std::array rows{row(-2), row(-1), row(0), row(1), row(2)};
  const hn::CappedTag<float, 16> widest;
  constexpr int lanes = hn::MaxLanes(widest);
  int i = 0;
  for (; i + lanes <= count; i += lanes) reduce_bytes(widest, rows, i, out);
  for (; i < count; i += 4) reduce_bytes(four, rows, i, out);
}

HWY_INLINE void reduce_column(const WidePixel* fine, const Patch& area, int y, float* HWY_RESTRICT out,
                              int count) {
  std::fill_n(out, count, 0);
  for (int tap = 0; tap < 5; ++tap) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(fine + row_start_in(area, y + tap - 2));
    const float tap_weight = std::array{1.0F, 4.0F, 6.0F, 4.0F, 1.0F}[tap];
    for (int i = 0; i < count; i += 4, bytes += sizeof(WidePixel)) {
      for (int c = 0; c < 3; ++c)
        out[i + c] += tap_weight * static_cast<float>(bytes[c] << 8 | bytes[4 + c]) / 256;
      out[i + 3] += tap_weight * static_cast<float>(std::max(0, bytes[3] - 1));
    }
  }
}

HWY_INLINE Pixel colours_of(Four /*d*/, const LinearPixel* pixel) {
  return load(kernels::linear_colour(pixel->first, pixel->second));
}

HWY_INLINE void reduce_column(const LinearPixel* fine, const Patch& area, int y, float* HWY_RESTRICT out,
                              int count) {
  const Pixel mask_one = load({0, 0, 0, 1});
  for (int i = 0; i < count; i += 4) {
    const auto tap = [&](int step) HWY_ATTR {
      return hn::Max(colours_of(four, fine + row_start_in(area, y + step) + i / 4) - mask_one, all(0));
    };
    hn::StoreU(tap(-2) + tap(2) + (tap(-1) + tap(1)) * all(4) + tap(0) * all(6), four, out + i);
  }
}

template <class Fine>
void reduce_rows(const Fine* fine, const LayerLevel& layer, float4* coarse, int begin, int end) {
  PaddedLine line;
  const Patch area = layer.coarse;
  const int first = std::max(layer.fine.x, 2 * area.x - 2);
  const Patch part{first, 0, std::min(layer.fine.x + layer.fine.width, 2 * (area.x + area.width) + 1) - first,
                   0, 0};
  for (int y = begin; y < end; ++y) {
    line.fill(part, [&](float* out, int count) HWY_ATTR {
      reduce_column(fine + first - layer.fine.x, layer.fine, 2 * (area.y + y), out, count);
    });
    const PaddedLine::View sums = line.view();
    float4* out = coarse + area.offset + y * area.width;
    for (int i = 0; i < area.width; ++i) {
      const int x = 2 * (area.x + i);
      const Pixel inner = hn::MulAdd(sums.at(x - 1) + sums.at(x + 1), all(4), sums.at(x) * all(6));
      store((sums.at(x - 2) + sums.at(x + 2) + inner) * all(1.0F / 256), out[i]);
    }
  }
}

void reduce_finest(const std::uint32_t* fine, ElementType type, const LayerLevel& layer, float4* coarse,
                   int begin, int end) {
  if (type == ElementType::u8) reduce_rows(fine, layer, coarse, begin, end);
  if (type == ElementType::u16)
    reduce_rows(reinterpret_cast<const WidePixel*>(fine), layer, coarse, begin, end);
  if (type == ElementType::f16)
    reduce_rows(reinterpret_cast<const LinearPixel*>(fine), layer, coarse, begin, end);
}

void reduce_level(const float4* fine, const LayerLevel& layer, float4* coarse, int begin, int end) {
  reduce_rows(fine, layer, coarse, begin, end);
}

void expand_level(const float4* coarse, const LayerLevel& layer, float4* fine) {
  const Patch area = layer.fine;
  ExpandedLine line;
  for (int y = area.y; y < area.y + area.height; ++y) {
    std::copy_n(line.expand(coarse, layer.coarse, y, area.x, area.x + area.width), area.width,
                fine + row_start_in(area, y));
  }
}

// In the code below, a vector holds as many whole pixels as fit in the Highway tag `d`.
using Widest = hn::ScalableTag<float>;
template <class Fine>
using TagFor = std::conditional_t<sizeof(Fine) == sizeof(WidePixel), Four, Widest>;
template <class D>
constexpr int pixels_in = hn::MaxLanes(D()) / 4;

/// Calls `visit(d, x)` for vectors that cover the columns.
template <class D, class Visit>
HWY_INLINE void for_pixels(D d, int begin, int end, const Visit& visit) {
  int x = begin;
  for (; x + pixels_in<D> <= end; x += pixels_in<D>) visit(d, x);
  for (; x < end; ++x) visit(four, x);
}

template <class D>
HWY_INLINE hn::Vec<D> colours_of(D d, const float4* pixels) {
  return hn::LoadU(d, reinterpret_cast<const float*>(pixels));
}
template <class D>
HWY_INLINE hn::Vec<D> colours_of(D d, const std::uint32_t* pixels) {
  const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, D>(), reinterpret_cast<const std::uint8_t*>(pixels));
  return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), bytes));
}
HWY_INLINE Pixel colours_of(Four d, const WidePixel* pixel) {
  return hn::MulAdd(colours_of(d, &pixel->low), all(1.0F / 256), colours_of(d, &pixel->high));
}

/// Each pixel's mask or weight, in all four of its lanes.
template <class D, class Fine>
HWY_INLINE hn::Vec<D> w_of(D d, const Fine* pixels) {
  return hn::Broadcast<3>(colours_of(d, pixels));
}
HWY_INLINE Pixel w_of(Four d, const WidePixel* pixel) { return w_of(d, &pixel->high); }
HWY_INLINE Pixel w_of(Four d, const LinearPixel* pixel) { return w_of(d, &pixel->first); }

template <class D>
HWY_INLINE hn::Vec<D> with_w(D d, hn::Vec<D> colours, float w) {
  HWY_ALIGN static constexpr std::array<float, 4> is_w{0, 0, 0, 1};
  return hn::IfThenElse(hn::LoadDup128(d, is_w.data()) > hn::Zero(d), hn::Set(d, w), colours);
}

template <class D>
HWY_INLINE hn::Vec<D> means_of(D d, const float4* sums) {
  return colours_of(d, sums) / hn::Max(w_of(d, sums), hn::Set(d, 1e-30F));
}

/// Adds one row of the layers' weighted Laplacians to `sums`, whose w accumulates the weights.
template <class Fine, class Weights>
HWY_INLINE void add_detail(const HostLevel& level, const Fine* fine, int y, ExpandedLine& line, float4* sums,
                           const Weights& weights_of) {
  constexpr TagFor<Fine> wide;
  constexpr int step = pixels_in<TagFor<Fine>>;
  const int left = level.area.x;
  for (const LayerLevel& layer : level.layers) {
    if (!kernels::holds_row(layer.fine, y)) continue;
    const int start = row_start_in(layer.fine, y) - layer.fine.x;
    const auto weights_at = [&](auto d, int x) HWY_ATTR {
      return weights_of(d, w_of(d, &fine[start + x]), w_of(d, &sums[x - left]));
    };
    const auto adds_nothing = [&](int x) HWY_ATTR {
      return hn::AllTrue(wide, weights_at(wide, x) <= hn::Zero(wide));
    };
    int begin = std::max(layer.fine.x, left);
    int end = std::min(layer.fine.x + layer.fine.width, left + level.area.width);
    while (begin + step <= end && adds_nothing(begin)) begin += step;
    while (begin + step <= end && adds_nothing(end - step)) end -= step;
    if (begin >= end) continue;

    const float4* coarse = line.expand(level.coarse, layer.coarse, y, begin, end);
    for_pixels(wide, begin, end, [&](auto d, int x) HWY_ATTR {
      const auto detail = colours_of(d, &fine[start + x]) - colours_of(d, &coarse[x - begin]);
      hn::StoreU(hn::MulAdd(with_w(d, detail, 1), weights_at(d, x), colours_of(d, &sums[x - left])), d,
                 &sums[x - left].x);
    });
  }
}

void collapse_level(const HostLevel& level, const float4* fine, float4* blend, int begin, int end) {
  const float extra = level.coarse_area.width == 0 ? kernels::weight_epsilon : 0;
  const int width = level.area.width;
  ExpandedLine line;
  for (int y = begin; y < end; ++y) {
    float4* sums = blend + y * width;
    std::fill_n(sums, width, float4{});
    add_detail(level, fine, y, line, sums,
               [extra](auto d, auto own, auto /*total*/) HWY_ATTR { return own + hn::Set(d, extra); });
    const float4* coarse = line.expand(level.coarse_blend, level.coarse_area, y, 0, width);
    for_pixels(Widest(), 0, width, [=](auto d, int x) HWY_ATTR {
      hn::StoreU(means_of(d, &sums[x]) + colours_of(d, &coarse[x]), d, &sums[x].x);
    });
  }
}

/// Writes a row of the result as RGBA. A pixel that no layer covers is transparent black.
template <class T>
HWY_INLINE void round_row(const float4* sums, const float4* coarse, int width, T* out) {
  for_pixels(Widest(), 0, width, [=](auto d, int x) HWY_ATTR {
    const hn::Rebind<T, decltype(d)> narrow;
    const auto opaque = with_w(d, means_of(d, &sums[x]) + colours_of(d, &coarse[x]), 256);
    const auto colours = hn::IfThenElseZero(w_of(d, &sums[x]) > hn::Zero(d),
                                            sizeof(T) == 2 ? opaque * hn::Set(d, 256) : opaque);
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(colours)), narrow, out + 4 * x);
  });
}

/// The same as half floats.
HWY_INLINE void round_linear_row(const float4* sums, const float4* coarse, int width, std::uint16_t* out) {
  for (int x = 0; x < width; ++x) {
    float4 colour{};
    if (sums[x].w > 0) store(with_w(four, means_of(four, &sums[x]) + load(coarse[x]), 1), colour);
    for (const float value : {colour.x, colour.y, colour.z, colour.w})
      *out++ = kernels::to_half(std::clamp(value, 0.0F, kernels::largest_half));
  }
}

template <class T>
HWY_INLINE void drop_alpha(const T* rgba, int width, T* rgb) {
  // Copying four elements is faster than copying three, and the next pixel overwrites the fourth.
  for (int x = 0; x + 1 < width; ++x) std::memcpy(rgb + 3 * x, rgba + 4 * x, 4 * sizeof(T));
  std::copy_n(rgba + 4 * (width - 1), 3, rgb + 3 * (width - 1));
}

template <class T, class Fine>
void collapse_into(const HostLevel& level, const Fine* fine, const Image& target, int begin, int end) {
  const Patch area = level.area;
  const bool has_alpha = target.channels() == 4;
  ExpandedLine line;
  std::vector<float4> sums(area.width);
  std::vector<T> rgba(std::size_t{4} * area.width);
  for (int y = begin; y < end; ++y) {
    std::ranges::fill(sums, float4{});
    add_detail(level, fine, area.y + y, line, sums.data(), [](auto d, auto mask, auto /*total*/) HWY_ATTR {
      return hn::Max(mask - hn::Set(d, 1), hn::Zero(d));
    });
    if (std::ranges::any_of(sums, [](const float4& sum) { return sum.w == 0; })) {
      add_detail(level, fine, area.y + y, line, sums.data(), [](auto d, auto mask, auto total) HWY_ATTR {
        return hn::IfThenElseZero(total == hn::Zero(d), mask);
      });
    }
    const float4* coarse =
        line.expand(level.coarse_blend, level.coarse_area, area.y + y, area.x, area.x + area.width);
    T* out = has_alpha ? target.row<T>(y) : rgba.data();
    if constexpr (std::is_same_v<Fine, LinearPixel>) {
      round_linear_row(sums.data(), coarse, area.width, out);
    } else {
      round_row(sums.data(), coarse, area.width, out);
    }
    if (!has_alpha) drop_alpha(rgba.data(), area.width, target.row<T>(y));
  }
}

void collapse_finest(const HostLevel& level, const std::uint32_t* fine, const Image& target, int begin,
                     int end) {
  const ElementType type = target.shape().type;
  if (type == ElementType::u8) collapse_into<std::uint8_t>(level, fine, target, begin, end);
  if (type == ElementType::u16)
    collapse_into<std::uint16_t>(level, reinterpret_cast<const WidePixel*>(fine), target, begin, end);
  if (type == ElementType::f16)
    collapse_into<std::uint16_t>(level, reinterpret_cast<const LinearPixel*>(fine), target, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(reduce_finest);
HWY_EXPORT(reduce_level);
HWY_EXPORT(expand_level);
HWY_EXPORT(collapse_level);
HWY_EXPORT(collapse_finest);

namespace {

using kernels::float4;
constexpr int strip_rows = 16;

HostLevel host_level(Stream& stream, std::span<const BlendLevel> levels, std::size_t i) {
  if (i + 1 == levels.size()) return {levels[i].layers, levels[i].area, {}, nullptr, nullptr};
  const BlendLevel& coarse = levels[i + 1];
  return {levels[i].layers, levels[i].area, coarse.area, coarse.pixels.on_cpu(stream).data(),
          coarse.blended.on_cpu(stream).data()};
}

}  // namespace

void reduce_cpu(const std::uint32_t* fine, ElementType type, const kernels::LayerLevel& layer,
                float4* coarse) {
  HWY_DYNAMIC_DISPATCH(reduce_finest)(fine, type, layer, coarse, 0, layer.coarse.height);
}

void reduce_cpu(const float4* fine, const kernels::LayerLevel& layer, float4* coarse) {
  HWY_DYNAMIC_DISPATCH(reduce_level)(fine, layer, coarse, 0, layer.coarse.height);
}

void expand_cpu(const float4* coarse, const kernels::LayerLevel& layer, float4* fine) {
  HWY_DYNAMIC_DISPATCH(expand_level)(coarse, layer, fine);
}

void blend_levels_cpu(Stream& stream, std::span<const BlendLevel> levels) {
  std::vector<float4*> pixels;
  for (const BlendLevel& level : levels) pixels.push_back(level.pixels.on_cpu(stream).data());
  parallel_for(static_cast<int>(levels[0].layers.size()), [&](int index) {
    for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
      const kernels::LayerLevel& layer = levels[i].layers[index];
      parallel_strips(layer.coarse.height, strip_rows, [&](int begin, int end) {
        HWY_DYNAMIC_DISPATCH(reduce_level)(pixels[i], layer, pixels[i + 1], begin, end);
      });
    }
  });
  for (std::size_t i = levels.size(); i-- > 0;) {
    const HostLevel level = host_level(stream, levels, i);
    float4* out = levels[i].blended.on_cpu(stream).data();
    parallel_strips(level.area.height, strip_rows / 4, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(collapse_level)(level, pixels[i], out, begin, end);
    });
  }
}

void blend_cpu(Stream& stream, const LayerStack& stack, const std::vector<BlendLevel>& levels,
               const Image& target) {
  const std::uint32_t* finest = stack.pixels().on_cpu(stream).data();
  float4* coarse = levels[1].pixels.on_cpu(stream).data();
  parallel_for(static_cast<int>(stack.layers().size()), [&](int index) {
    const kernels::LayerLevel& layer = levels[0].layers[index];
    parallel_strips(layer.coarse.height, strip_rows, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(reduce_finest)(finest, stack.type(), layer, coarse, begin, end);
    });
  });
  blend_levels_cpu(stream, std::span(levels).subspan(1));
  const HostLevel level = host_level(stream, levels, 0);
  parallel_strips(target.height(), strip_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(collapse_finest)(level, finest, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
