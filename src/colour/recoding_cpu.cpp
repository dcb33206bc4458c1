// The CPU version of the kernel recode_colours, vectorised with Highway.
#include <vector>

#include "base/parallel.h"
#include "colour/recoding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "colour/recoding_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, 16> floats;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr hn::Rebind<std::uint16_t, decltype(floats)> words;
constexpr int lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;
using Colours = std::array<Floats, 3>;

HWY_INLINE Floats splat(float value) { return hn::Set(floats, value); }

HWY_INLINE Floats curve_at(const float* tables, int table, Floats x) {
  const float* start = tables + table * (kernels::curve_steps + 1);
  const Floats place = hn::Min(x, splat(1)) * splat(kernels::curve_steps);
  const auto step = hn::Min(hn::ConvertTo(ints, place), hn::Set(ints, kernels::curve_steps - 1));
  const Floats low = hn::GatherIndex(floats, start, step);
  return hn::MulAdd(place - hn::ConvertTo(floats, step), hn::GatherIndex(floats, start + 1, step) - low, low);
}

HWY_INLINE Floats encoded_by(const float* tables, int table, Floats light) {
  return curve_at(tables, table, hn::Sqrt(hn::Sqrt(hn::Max(light, splat(0)))));
}

HWY_INLINE Floats weighted_sum(const float* weights, const Colours& light) {
  return hn::MulAdd(light[0], splat(weights[0]),
                    hn::MulAdd(light[1], splat(weights[1]), light[2] * splat(weights[2])));
}

HWY_INLINE Colours scaled(const Colours& light, Floats gain) {
  return {light[0] * gain, light[1] * gain, light[2] * gain};
}

HWY_INLINE Colours with_hlg_gain(const float* tables, int table, const Colours& light) {
  constexpr std::array luminance{kernels::red_luminance, kernels::green_luminance, kernels::blue_luminance};
  return scaled(light, encoded_by(tables, table, weighted_sum(luminance.data(), light)));
}

HWY_INLINE void recode_vector(const kernels::Recoding& how, const float* tables, std::uint16_t* pixels) {
  std::array<hn::Vec<decltype(words)>, 3> stored;
  hn::LoadInterleaved3(words, pixels, stored[0], stored[1], stored[2]);
  Colours light;
  for (int c = 0; c < 3; ++c) {
    light[c] = curve_at(tables, kernels::to_light_table,
                        hn::ConvertTo(floats, hn::PromoteTo(ints, stored[c])) * splat(1 / 65535.0F));
  }
  if (how.is_from_hlg != 0) light = with_hlg_gain(tables, kernels::to_display_table, light);
  light = {weighted_sum(how.matrix, light), weighted_sum(how.matrix + 3, light),
           weighted_sum(how.matrix + 6, light)};
  if (how.knee < 1) {
    const Floats knee = splat(how.knee);
    const Floats room = splat(1 - how.knee);
    const Floats top = hn::Max(hn::Max(light[0], light[1]), hn::Max(light[2], knee));
    light = scaled(light, (knee + room * (top - knee) / (top - knee + room)) / top);
  }
  if (how.is_to_hlg != 0) light = with_hlg_gain(tables, kernels::to_scene_table, light);
  for (int c = 0; c < 3; ++c)
    stored[c] = hn::DemoteTo(
        words, hn::NearestInt(encoded_by(tables, kernels::to_signal_table, light[c]) * splat(65535)));
  hn::StoreInterleaved3(stored[0], stored[1], stored[2], words, pixels);
}

}  // namespace

void recode_rows(const kernels::Recoding& how, const float* tables, const Image& pixels, int begin, int end) {
  std::vector<std::uint16_t> padded(std::size_t{3} * (pixels.width() + lanes));
  for (int y = begin; y < end; ++y) {
    std::copy_n(pixels.row<std::uint16_t>(y), 3 * pixels.width(), padded.data());
    for (int x = 0; x < pixels.width(); x += lanes) recode_vector(how, tables, &padded[3 * x]);
    std::copy_n(padded.data(), 3 * pixels.width(), pixels.row<std::uint16_t>(y));
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(recode_rows);

void recode_colours_cpu(const kernels::Recoding& how, const float* tables, const Image& pixels) {
  constexpr int strip_rows = 16;
  parallel_strips(pixels.height(), strip_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(recode_rows)(how, tables, pixels, begin, end);
  });
}

}  // namespace pixmoor
#endif
