#include <cstring>
#include <vector>

#include "runtime/parallel.h"
#include "stitch/blend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/blend_cpu.cpp"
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

// Columns are filtered along whole rows, which the compiler vectorises; rows are filtered one pixel a vector.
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

  /// Takes what a coarser level has at row `y` of the finer, from column `begin` to `end`.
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
    fill(part, [&](float* HWY_RESTRICT out, int count) HWY_ATTR {
      for (int i = 0; i < count; ++i) out[i] = taps[0] * above[i] + taps[1] * middle[i] + taps[2] * below[i];
    });
  }

  /// A cheap copy, which stays in registers while a loop stores pixels.
  struct View {
    HWY_INLINE Pixel at(int x) const { return load(pixels[x - first]); }
    HWY_INLINE Pixel expanded(int x) const {
      const int half = x >> 1;
      if ((x & 1) != 0) return (at(half) + at(half + 1)) * all(0.5F);
      return hn::MulAdd(at(half), all(0.75F), (at(half - 1) + at(half + 1)) * all(0.125F));
    }
    const float4* pixels;
    int first;
  };
  View view() const { return {pixels_.data(), first_}; }

 private:
  static constexpr int padding = 3;
  std::vector<float4> pixels_;
  int first_ = 0;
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
    const float share = std::array{1.0F, 4.0F, 6.0F, 4.0F, 1.0F}[tap];
    for (int i = 0; i < count; i += 4, bytes += sizeof(WidePixel)) {
      for (int c = 0; c < 3; ++c)
        out[i + c] += share * static_cast<float>(bytes[c] << 8 | bytes[4 + c]) / 256;
      out[i + 3] += share * static_cast<float>(std::max(0, bytes[3] - 1));
    }
  }
}

template <class Fine>
void reduce_rows(const Fine* fine, const LayerLevel& layer, float4* coarse, int begin, int end) {
  PaddedLine line;
  const Patch area = layer.coarse;
  for (int y = begin; y < end; ++y) {
    line.fill(layer.fine, [&](float* out, int count)
                              HWY_ATTR { reduce_column(fine, layer.fine, 2 * (area.y + y), out, count); });
    const PaddedLine::View sums = line.view();
    float4* out = coarse + area.offset + y * area.width;
    for (int i = 0; i < area.width; ++i) {
      const int x = 2 * (area.x + i);
      const Pixel inner = hn::MulAdd(sums.at(x - 1) + sums.at(x + 1), all(4), sums.at(x) * all(6));
      store((sums.at(x - 2) + sums.at(x + 2) + inner) * all(1.0F / 256), out[i]);
    }
  }
}

void reduce_finest(const std::uint32_t* fine, int words, const LayerLevel& layer, float4* coarse, int begin,
                   int end) {
  words == 1 ? reduce_rows(fine, layer, coarse, begin, end)
             : reduce_rows(reinterpret_cast<const WidePixel*>(fine), layer, coarse, begin, end);
}

void reduce_level(const float4* fine, const LayerLevel& layer, float4* coarse, int begin, int end) {
  reduce_rows(fine, layer, coarse, begin, end);
}

HWY_INLINE Pixel colour_of(const float4& pixel) { return load(pixel); }
HWY_INLINE Pixel colour_of(const std::uint32_t& pixel) {
  const auto bytes =
      hn::LoadU(hn::Rebind<std::uint8_t, Four>(), reinterpret_cast<const std::uint8_t*>(&pixel));
  return hn::ConvertTo(four, hn::PromoteTo(hn::RebindToSigned<Four>(), bytes));
}

HWY_INLINE Pixel colour_of(const WidePixel& pixel) {
  return hn::MulAdd(colour_of(pixel.low), all(1.0F / 256), colour_of(pixel.high));
}
HWY_INLINE int mask_of(std::uint32_t pixel) { return kernels::top_byte(pixel); }
HWY_INLINE int mask_of(const WidePixel& pixel) { return mask_of(pixel.high); }

/// Adds one row of the layers' weighted detail to `sums`, with the total weight in w.
template <class Fine, class Weight>
HWY_INLINE void add_detail(const HostLevel& level, const Fine* fine, int y, PaddedLine& line, float4* sums,
                           const Weight& weight_of) {
  const bool is_coarsest = level.coarse_area.width == 0;
  const int left = level.area.x;
  const auto is_colour = hn::FirstN(four, 3);
  for (const LayerLevel& layer : level.layers) {
    if (!kernels::holds_row(layer.fine, y)) continue;
    const int start = row_start_in(layer.fine, y) - layer.fine.x;
    const auto weight_at = [&](int x) { return weight_of(fine[start + x], sums[x - left]); };
    int begin = std::max(layer.fine.x, left);
    int end = std::min(layer.fine.x + layer.fine.width, left + level.area.width);
    while (begin < end && weight_at(begin) <= 0) ++begin;
    while (begin < end && weight_at(end - 1) <= 0) --end;
    if (begin >= end) continue;

    if (!is_coarsest) line.expand_column(level.coarse, layer.coarse, y, begin, end);
    const PaddedLine::View coarse = line.view();
    for (int x = begin; x < end; ++x) {
      const Pixel detail =
          is_coarsest ? colour_of(fine[start + x]) : colour_of(fine[start + x]) - coarse.expanded(x);
      store(hn::MulAdd(hn::IfThenElse(is_colour, detail, all(1)), all(static_cast<float>(weight_at(x))),
                       load(sums[x - left])),
            sums[x - left]);
    }
  }
}

HWY_INLINE Pixel mean_of(const float4& sum) { return load(sum) / hn::Max(all(sum.w), all(1e-30F)); }

void collapse_level(const HostLevel& level, const float4* fine, float4* blend, int begin, int end) {
  const bool is_coarsest = level.coarse_area.width == 0;
  const int width = level.area.width;
  PaddedLine line;
  std::vector<float4> sums;
  for (int y = begin; y < end; ++y) {
    sums.assign(width, {});
    add_detail(level, fine, y, line, sums.data(),
               [extra = is_coarsest ? kernels::least_weight : 0](const float4& pixel, const float4&) {
                 return pixel.w + extra;
               });
    if (!is_coarsest) line.expand_column(level.coarse_blend, level.coarse_area, y, 0, width);
    const PaddedLine::View coarse = line.view();
    const float4* in = sums.data();
    for (int x = 0; x < width; ++x) {
      store(is_coarsest ? mean_of(in[x]) : mean_of(in[x]) + coarse.expanded(x), blend[y * width + x]);
    }
  }
}

template <class T, class Fine>
void collapse_into(const HostLevel& level, const Fine* fine, const Image& target, int begin, int end) {
  const Patch area = level.area;
  const hn::Rebind<T, Four> narrow;
  const int channels = target.channels();
  PaddedLine line;
  std::vector<float4> sums;
  std::vector<T> packed(static_cast<std::size_t>(area.width) * channels + 1);  // a store of RGB spills
  for (int y = begin; y < end; ++y) {
    sums.assign(area.width, {});
    add_detail(level, fine, area.y + y, line, sums.data(),
               [](const Fine& pixel, const float4&) { return std::max(0, mask_of(pixel) - 1); });
    if (std::ranges::any_of(sums, [](const float4& sum) { return sum.w == 0; })) {
      add_detail(level, fine, area.y + y, line, sums.data(),
                 [](const Fine& pixel, const float4& sum) { return sum.w == 0 ? mask_of(pixel) : 0; });
    }
    line.expand_column(level.coarse_blend, level.coarse_area, area.y + y, area.x, area.x + area.width);
    const PaddedLine::View coarse = line.view();
    const float4* in = sums.data();
    T* out = packed.data();
    for (int x = 0; x < area.width; ++x) {
      const Pixel opaque =
          hn::IfThenElse(hn::FirstN(four, 3), mean_of(in[x]) + coarse.expanded(area.x + x), all(256));
      const Pixel colour =
          hn::IfThenElseZero(all(in[x].w) > all(0), sizeof(T) == 2 ? opaque * all(256) : opaque);
      hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(colour)), narrow, out + channels * x);
    }
    std::memcpy(target.row(y), out, target.shape().row_bytes());
  }
}

void collapse_finest(const HostLevel& level, const std::uint32_t* fine, const Image& target, int begin,
                     int end) {
  target.shape().type == ElementType::u8
      ? collapse_into<std::uint8_t>(level, fine, target, begin, end)
      : collapse_into<std::uint16_t>(level, reinterpret_cast<const WidePixel*>(fine), target, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(reduce_finest);
HWY_EXPORT(reduce_level);
HWY_EXPORT(collapse_level);
HWY_EXPORT(collapse_finest);

void blend_cpu(Stream& stream, const LayerStack& stack, const std::vector<BlendLevel>& levels,
               const Image& target) {
  using kernels::float4;
  constexpr int strip_rows = 16;
  const int bands = static_cast<int>(levels.size()) - 1;
  const std::uint32_t* finest = stack.pixels().on_cpu(stream).data();
  std::vector<float4*> pixels(levels.size() + 1);
  for (int i = 1; i <= bands; ++i) pixels[i] = levels[i].pixels.on_cpu(stream).data();

  parallel_for(static_cast<int>(stack.layers().size()), [&](int index) {
    for (int i = 0; i < bands; ++i) {
      const kernels::LayerLevel& layer = levels[i].layers[index];
      parallel_strips(layer.coarse.height, strip_rows, [&](int begin, int end) {
        if (i == 0)
          HWY_DYNAMIC_DISPATCH(reduce_finest)(finest, stack.words_per_pixel(), layer, pixels[1], begin, end);
        if (i > 0) HWY_DYNAMIC_DISPATCH(reduce_level)(pixels[i], layer, pixels[i + 1], begin, end);
      });
    }
  });

  const auto host_level = [&](int i) {
    return HostLevel{levels[i].layers, levels[i].area, i < bands ? levels[i + 1].area : kernels::Patch{},
                     pixels[i + 1], i < bands ? levels[i + 1].blended.on_cpu(stream).data() : nullptr};
  };
  for (int i = bands; i >= 1; --i) {
    const HostLevel level = host_level(i);
    float4* out = levels[i].blended.on_cpu(stream).data();
    parallel_strips(level.area.height, strip_rows, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(collapse_level)(level, pixels[i], out, begin, end);
    });
  }
  const HostLevel level = host_level(0);
  parallel_strips(target.height(), strip_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(collapse_finest)(level, finest, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
