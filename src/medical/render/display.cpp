// Checks display options and converts them for display.shared.h. The colour maps and window presets are here.
#include "medical/render/display.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fail.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {
namespace {

/// Inverts the GSDF by bisection, which gives the just-noticeable-difference (JND) index of a luminance.
float jnd_of(double luminance) {
  double low = 1;
  double high = 1023;
  for (int halving = 0; halving < 24; ++halving) {
    const double middle = (low + high) / 2;
    (kernels::gsdf_luminance(static_cast<float>(middle)) < luminance ? low : high) = middle;
  }
  return static_cast<float>(low);
}

void set_gsdf(kernels::DisplayParams& params, ValueRange screen) {
  if (!(screen.low >= 0.05 && screen.high <= 4000 && screen.high >= 1.1 * screen.low)) {
    fail<InputError>("the GSDF's luminance must rise within 0.05 to 4000 cd/m2, not from {} to {}",
                     screen.low, screen.high);
  }
  params.first_jnd = jnd_of(screen.low);
  params.jnds = jnd_of(screen.high) - params.first_jnd;
  params.black = kernels::gsdf_luminance(params.first_jnd);
  params.white = kernels::gsdf_luminance(params.first_jnd + params.jnds);
}

/// A palette that interpolates linearly between equally spaced colours.
Palette gradient(std::initializer_list<std::array<int, 3>> stops) {
  Palette palette{};
  const int spans = static_cast<int>(stops.size()) - 1;
  for (int level = 0; level < 256; ++level) {
    const double at = level * spans / 255.0;
    const int span = std::min(static_cast<int>(at), spans - 1);
    const auto channel = [&](int c) {
      return static_cast<int>(std::lerp(stops.begin()[span][c], stops.begin()[span + 1][c], at - span) + 0.5);
    };
    palette[level] = kernels::pack_rgb(channel(0), channel(1), channel(2));
  }
  return palette;
}

}  // namespace

kernels::Voi to_voi(const ValueWindow& window) {
  const auto [centre, width, function] = window;
  if (!(width >= 1e-30 && width <= 1e30 && std::abs(centre) <= 1e30)) {
    fail<InputError>("a window needs a finite centre and a width above 0, not {} and {}", centre, width);
  }
  const auto voi = [](int kind, double middle, double span) {
    return kernels::Voi{kind, static_cast<float>(middle), static_cast<float>(1 / span)};
  };
  if (function == WindowFunction::sigmoid) return voi(kernels::voi_sigmoid, centre, width);
  if (function == WindowFunction::linear_exact || width < 1) return voi(kernels::voi_linear, centre, width);
  return width == 1 ? voi(kernels::voi_threshold, centre - 0.5, 1)
                    : voi(kernels::voi_linear, centre - 0.5, width - 1);
}

kernels::DisplayParams to_display_params(const DisplayOptions& display) {
  if (!(display.gamma >= 0.1 && display.gamma <= 10)) {
    fail<InputError>("gamma must be from 0.1 to 10, not {}", display.gamma);
  }
  if (!(display.sharpen >= 0 && display.sharpen <= 100)) {
    fail<InputError>("sharpen must be from 0 to 100, not {}", display.sharpen);
  }
  if (display.lut.size() > 65536) fail<InputError>("the lut has {} entries, over 65536", display.lut.size());
  kernels::DisplayParams params{};
  params.voi = display.lut.empty() ? to_voi(display.window)
                                   : kernels::Voi{kernels::voi_table, static_cast<float>(display.lut_start),
                                                  static_cast<float>(display.lut.size() - 1)};
  params.invert = display.invert ? 1 : 0;
  params.exponent = static_cast<float>(1 / display.gamma);
  params.sharpen = static_cast<float>(display.sharpen);
  if (display.gsdf) set_gsdf(params, *display.gsdf);
  return params;
}

const Palette& palette_of(ColourMap map) {
  static const std::array palettes{
      gradient({{0, 0, 0}, {255, 255, 255}}),
      gradient({{0, 0, 0}, {255, 0, 0}, {255, 255, 0}, {255, 255, 255}}),
      gradient({{0, 0, 96}, {0, 0, 255}, {0, 255, 255}, {0, 255, 0}, {255, 255, 0}, {255, 0, 0}}),
      gradient({{0, 0, 0}, {74, 74, 104}, {149, 176, 181}, {255, 255, 255}}),
      gradient({{0, 0, 0}, {255, 0, 0}})};
  return palettes.at(static_cast<std::size_t>(map));
}

void require_valid(const DisplayOptions& display) { to_display_params(display); }

ValueWindow window_over(ValueRange range) {
  return {(range.low + range.high) / 2, range.high > range.low ? range.high - range.low : 1};
}

void fit_window(Stream& stream, const Volume& volume, ValueWindow& window) {
  const Statistics all = statistics(stream, volume);
  if (all.max > all.min) window = window_over({all.min, all.max});
}

std::size_t find_preset(std::string_view name, std::span<const std::string_view> names,
                        std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail<InputError>("no {} is named {}; try {}", what, name, fmt::join(names, ", "));
  return found - names.begin();
}

ValueWindow window_preset(std::string_view name) {
  constexpr std::array<std::array<double, 2>, window_presets.size()> windows{
      {{40, 400}, {-600, 1500}, {400, 1800}, {40, 80}, {35, 40}, {60, 150}, {300, 600}}};
  const auto [centre, width] = windows[find_preset(name, window_presets, "window")];
  return {centre, width, WindowFunction::linear};
}

void require_rgba_target(const DeviceArray& target, int width, int height) {
  require_target(target, {width, height, 4}, "the picture");
  require_indexable(target);
  if (target.pitch() % 4 != 0 || bytes_of(target).offset % 4 != 0) {
    fail<InputError>("the picture's rows must start at multiples of 4 bytes; its pitch is {}",
                     target.pitch());
  }
}

}  // namespace pixmoor
