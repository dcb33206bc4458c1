#include "io/image/pixel_forms.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <span>

#include "base/parallel.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

/// Calls `visit(y, row)` in parallel, with a pointer of the image's element type.
template <class Visit>
void for_each_row(const Image& image, const Visit& visit) {
  parallel_strips(image.height(), 64, [&](int begin, int end) {
    with_sample_type(image.shape().type, [&]<class T>(T /*type*/) {
      for (int y = begin; y < end; ++y) visit(y, image.row<T>(y));
    });
  });
}

template <class T>
constexpr float white_of = std::is_integral_v<T> ? static_cast<float>((1ULL << 8 * sizeof(T)) - 1) : 1.0F;

template <class To, class From>
To rescaled(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return static_cast<To>(sizeof(To) == 2 ? value * 257U : (value + 128U) / 257);
  } else if constexpr (std::is_integral_v<To>) {
    return static_cast<To>((value > 0 ? std::min<float>(value, 1) : 0) * white_of<To> + 0.5F);
  } else {
    return value / white_of<From>;
  }
}

/// The level that only a hundredth of the positive values exceed.
double highlight_level(const Image& floats) {
  const int step = 1 + static_cast<int>(std::sqrt(1e-5 * floats.width() * floats.height()));
  std::vector<float> values;
  with_sample_type(floats.shape().type, [&]<class T>(T /*type*/) {
    for (int y = 0; y < floats.height(); y += step) {
      for (std::ptrdiff_t x = 0; x < floats.width(); x += step) {
        const T* pixel = floats.row<T>(y) + x * floats.channels();
        std::copy_if(pixel, pixel + std::min(3, floats.channels()), std::back_inserter(values),
                     [](float value) { return value > 0; });
      }
    }
  });
  if (values.empty()) return 1;
  const auto level = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, level);
  return *level;
}

Image light_to_srgb(const Image& floats, double white) {
  constexpr int steps = 1 << 14;
  static const std::vector<std::uint8_t> curve = [] {
    std::vector<std::uint8_t> table;
    for (int i = 0; i <= steps; ++i) {
      const double light = 1.0 * i / steps;
      table.push_back(
          std::lround(255 * (light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055)));
    }
    return table;
  }();
  Image levels({floats.width(), floats.height(), floats.channels()});
  const int channels = floats.channels();
  for_each_row(floats, [&, scale = static_cast<float>(steps / white)](int y, const auto* row) {
    for (std::ptrdiff_t i = 0; i < std::ptrdiff_t{floats.width()} * channels; ++i) {
      const float value = row[i];
      const bool is_alpha = channels == 4 && i % 4 == 3;
      levels.row(y)[i] =
          is_alpha ? rescaled<std::uint8_t>(value)
                   : curve[value > 0 ? static_cast<int>(std::min<float>(value * scale + 0.5F, steps)) : 0];
    }
  });
  return levels;
}

}  // namespace

UprightWalk walk_upright(const Shape& stored, std::size_t pitch, int orientation) {
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const auto across = static_cast<std::ptrdiff_t>(stored.pixel_bytes());
  const auto down = static_cast<std::ptrdiff_t>(pitch);
  UprightWalk walk{
      stored, (from_bottom ? (stored.height - 1) * down : 0) + (from_right ? (stored.width - 1) * across : 0),
      from_right ? -across : across, from_bottom ? -down : down};
  if (orientation >= 5) {
    std::swap(walk.step_x, walk.step_y);
    std::swap(walk.shape.width, walk.shape.height);
  }
  return walk;
}

Image make_upright(const Image& stored, int orientation) {
  if (orientation == 1) return stored;
  const UprightWalk walk = walk_upright(stored.shape(), stored.pitch(), orientation);
  const Shape& shape = walk.shape;
  const int size = static_cast<int>(shape.pixel_bytes());
  const std::uint8_t* corner = stored.row(0) + walk.corner;
  Image upright(shape);
  constexpr int tile = 32;  // a transposed tile stays in the cache
  parallel_strips(shape.height, tile, [&](int top, int bottom) {
    for (int left = 0; left < shape.width; left += tile) {
      for (int y = top; y < bottom; ++y) {
        std::uint8_t* out = upright.row(y) + static_cast<std::ptrdiff_t>(left) * size;
        for (int x = left; x < std::min(shape.width, left + tile); ++x) {
          for (int c = 0; c < size; ++c) *out++ = corner[y * walk.step_y + x * walk.step_x + c];
        }
      }
    }
  });
  return upright;
}

Image converted(const Image& image, int channels, ElementType type) {
  const Shape shape{image.width(), image.height(), channels, type};
  if (shape == image.shape()) return image;
  Image result(shape);
  with_sample_type(type, [&]<class To>(To /*type*/) {
    for_each_row(image, [&](int y, const auto* in) {
      To* out = result.row<To>(y);
      for (int x = 0; x < shape.width; ++x, in += image.channels()) {
        for (int c = 0; c < channels; ++c) *out++ = rescaled<To>(in[c]);
      }
    });
  });
  return result;
}

Image to_8_bits(const Image& image, double white) {
  if (image.shape().type == ElementType::u8) return image;
  if (is_float(image.shape().type)) return light_to_srgb(image, white > 0 ? white : highlight_level(image));
  Image levels({image.width(), image.height(), image.channels()});
  for_each_row(image, [&, scale = static_cast<float>(255 / white)](int y, const auto* row) {
    std::transform(row, row + image.width() * image.channels(), levels.row(y), [scale](float value) {
      return static_cast<std::uint8_t>(std::min(value * scale + 0.5F, 255.0F));
    });
  });
  return levels;
}

Image subtract_inks(const Image& inks, bool inverted) {
  Image result({inks.width(), inks.height(), 3, inks.shape().type});
  for_each_row(inks, [&]<class T>(int y, const T* in) {
    if constexpr (std::is_integral_v<T>) {
      constexpr std::uint64_t full = std::numeric_limits<T>::max();
      const auto paper = [&](T ink) { return inverted ? ink : full - ink; };
      T* out = result.row<T>(y);
      for (int x = 0; x < inks.width(); ++x, in += inks.channels()) {
        for (int c = 0; c < 3; ++c) *out++ = static_cast<T>((paper(in[c]) * paper(in[3]) + full / 2) / full);
      }
    }
  });
  return result;
}

Image mask_from(const Image& image, int first, int end) {
  Image mask({image.width(), image.height()});
  for_each_row(image, [&](int y, const auto* in) {
    for (int x = 0; x < image.width(); ++x, in += image.channels()) {
      mask.row(y)[x] = std::any_of(in + first, in + end, [](auto value) { return value != 0; }) ? 255 : 0;
    }
  });
  return mask;
}

void replace_non_finite(Photo& photo) {
  const Image& image = photo.image;
  if (!is_float(image.shape().type)) return;
  const std::size_t length = static_cast<std::size_t>(image.width()) * image.channels();
  std::vector<float> largest(image.height(), 1);
  std::atomic<bool> has_any = false;
  for_each_row(image, [&](int y, const auto* row) {
    float most = 1;
    for (const float value : std::span(row, length)) {
      most = std::isfinite(value) ? std::max(most, std::abs(value)) : most;
      if (!std::isfinite(value)) has_any.store(true, std::memory_order_relaxed);
    }
    largest[y] = most;
  });
  if (!has_any) return;
  const float limit = std::ranges::max(largest);
  photo.mask = Image({image.width(), image.height()});
  for_each_row(image, [&]<class T>(int y, T* row) {
    std::fill_n(photo.mask.row(y), image.width(), 255);
    for (std::size_t i = 0; i < length; ++i) {
      const float value = row[i];
      if (std::isnan(value)) photo.mask.row(y)[i / image.channels()] = 0;
      row[i] = static_cast<T>(std::isnan(value) ? 0 : std::clamp(value, -limit, limit));
    }
  });
}

void move_alpha_to_mask(Photo& photo) {
  const Shape shape = photo.image.shape();
  Image mask;
  if (!photo.mask.shape().empty()) {
    require_shape(photo.mask.shape(), {shape.width, shape.height}, "the mask of " + photo.name);
    mask = mask_from(photo.mask, 0, 1);
  }
  if (shape.channels % 2 == 0) {
    const Image opaque = mask_from(photo.image, shape.channels - 1, shape.channels);
    for (int y = 0; y < mask.height(); ++y) {
      std::transform(mask.row(y), mask.row(y) + shape.width, opaque.row(y), opaque.row(y), std::bit_and());
    }
    mask = opaque;
    photo.image = converted(photo.image, shape.channels - 1, shape.type);
  }
  const bool hides_nothing = std::find(mask.row(0), mask.row(mask.height()), 0) == mask.row(mask.height());
  photo.mask = hides_nothing ? Image() : mask;
}

}  // namespace pixmoor
