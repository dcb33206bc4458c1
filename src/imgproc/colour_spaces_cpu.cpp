// The formulas of colour_spaces.shared.h, on vectors.
#include "base/parallel.h"
#include "imgproc/colour_spaces.h"
#include "imgproc/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/colour_spaces_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "imgproc/pixel_vectors.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::pixel_vectors {

HWY_INLINE Channels into_rgb(const kernels::ColourChange& change, const Channels& c) {
  if (change.from == kernels::space_grey) return {c.x, c.x, c.x, c.w};
  if (change.from == kernels::space_bgr || change.from == kernels::space_bgra) return {c.z, c.y, c.x, c.w};
  if (change.from == kernels::space_ycrcb) {
    const Floats red = c.y - all(change.middle);
    const Floats blue = c.z - all(change.middle);
    return {c.x + all(1.403F) * red, c.x - all(0.714F) * red - all(0.344F) * blue, c.x + all(1.773F) * blue,
            c.w};
  }
  if (change.from != kernels::space_hsv) return c;
  const Floats sixths = c.x * all(6 / change.hues);
  const Floats saturation = c.y * all(1 / change.white);
  const auto channel = [&](float turn) HWY_ATTR {
    const Floats at = sixths + all(turn) - all(6) * hn::Floor((sixths + all(turn)) * all(1.0F / 6));
    return c.z * (all(1) - saturation * hn::Clamp(hn::Min(at, all(4) - at), all(0), all(1)));
  };
  return {channel(5), channel(3), channel(1), c.w};
}

HWY_INLINE Channels from_rgb(const kernels::ColourChange& change, const Channels& c) {
  const Floats grey = all(0.299F) * c.x + all(0.587F) * c.y + all(0.114F) * c.z;
  if (change.to == kernels::space_grey) return {grey, grey, grey, c.w};
  if (change.to == kernels::space_bgr || change.to == kernels::space_bgra) return {c.z, c.y, c.x, c.w};
  if (change.to == kernels::space_ycrcb) {
    return {grey, (c.x - grey) * all(0.713F) + all(change.middle),
            (c.z - grey) * all(0.564F) + all(change.middle), c.w};
  }
  if (change.to != kernels::space_hsv) return c;
  const Floats value = hn::Max(hn::Max(c.x, c.y), c.z);
  const Floats spread = value - hn::Min(hn::Min(c.x, c.y), c.z);
  const auto by_largest = [&](Floats red, Floats green, Floats blue) HWY_ATTR {
    return hn::IfThenElse(value == c.x, red, hn::IfThenElse(value == c.y, green, blue));
  };
  const Floats sixths =
      by_largest(all(0), all(2), all(4)) + by_largest(c.y - c.z, c.z - c.x, c.x - c.y) / spread;
  Floats hue = sixths * all(change.hues / 6);
  if (change.white > 1) hue = hn::Floor(hue + all(0.5F));
  const auto is_grey = spread <= all(0);
  return {hn::IfThenZeroElse(is_grey, hn::IfThenElse(hue < all(0), hue + all(change.hues), hue)),
          hn::IfThenZeroElse(is_grey, all(change.white) * spread / value), value, c.w};
}

/// Both rows end with a vector of pixels to spare.
void change_row(const kernels::ColourChange change, const float* from, float* to, std::ptrdiff_t width) {
  for (std::ptrdiff_t x = 0; x < width; x += lanes) {
    Channels c{all(0), all(0), all(0), all(change.white)};
    load_channels(from + x * change.from_channels, change.from_channels, c);
    store_channels(from_rgb(change, into_rgb(change, c)), change.to_channels, to + x * change.to_channels);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE::pixel_vectors

namespace pixmoor::HWY_NAMESPACE {

void change_colours_of_strip(const Image& source, const kernels::ColourChange& change, const Image& target,
                             int begin, int end) {
  rows::Row from(std::size_t{4} * (source.width() + pixel_vectors::lanes));
  rows::Row to(from.size());
  for (int y = begin; y < end; ++y) {
    rows::load(source, y, from.data());
    pixel_vectors::change_row(change, from.data(), to.data(), source.width());
    rows::store(to.data(), target, y);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(change_colours_of_strip);

void change_colours_cpu(const Image& source, const kernels::ColourChange& change, const Image& target) {
  if (source.shape().empty()) return;
  parallel_strips(source.height(), 32, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(change_colours_of_strip)(source, change, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
