#include "pixmoor/drawing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/fail.h"
#include "io/image/pixel_forms.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using std::numbers::pi;
using Colour = std::array<std::uint8_t, 3>;
constexpr Colour green{40, 230, 80};
constexpr Colour red{240, 50, 50};
constexpr Colour yellow{250, 220, 60};

/// As u8. Sixteen bits are taken at the depth that they use, and floats as linear light.
Image shown(const Image& image) {
  const Shape& shape = image.shape();
  require_picture(
      {shape.width, shape.height, shape.channels, is_float(shape.type) ? ElementType::f32 : shape.type},
      "the image");
  if (shape.empty()) return Image({shape.width, shape.height, shape.channels});
  unsigned used = 255;
  for (int y = 0; y < shape.height && shape.type == ElementType::u16; ++y) {
    for (int i = 0; i < shape.width * shape.channels; ++i)
      used |= i % shape.channels < 3 ? image.row<std::uint16_t>(y)[i] : 0;
  }
  return to_8_bits(image, is_float(shape.type) ? 0 : std::bit_ceil(used + 1) - 1);
}

/// Pictures of u8 side by side, as RGB on black.
Image side_by_side(std::initializer_list<Image> images) {
  Shape shape{0, 0, 3};
  for (const Image& image : images)
    shape = {shape.width + image.width(), std::max(shape.height, image.height()), 3};
  Image picture(shape);
  for (int y = 0; y < shape.height; ++y) {
    std::uint8_t* out = picture.row(y);
    for (const Image& image : images) {
      const int step = image.channels() > 1 ? 1 : 0;
      for (int i = 0; i < 3 * image.width(); ++i)
        *out++ = y < image.height() ? image.row(y)[i / 3 * image.channels() + i % 3 * step] : 0;
    }
  }
  return picture;
}

void plot(const Image& picture, double x, double y, const Colour& colour) {
  if (!(x > -0.5 && y > -0.5 && x < picture.width() - 0.5 && y < picture.height() - 0.5)) return;
  std::ranges::copy(colour, picture.row(static_cast<int>(std::lround(y))) + 3 * std::lround(x));
}

// A line or a radius many times as long as the picture is left out, so that no value can stall the drawing.
bool is_drawable(const Image& picture, double length) {
  return length <= 16.0 * (picture.width() + picture.height());
}

void draw_line(const Image& picture, Vector2 from, Vector2 to, const Colour& colour) {
  const double length = std::sqrt(squared_distance(from, to));
  if (!is_drawable(picture, length)) return;
  const int steps = 1 + static_cast<int>(length);
  for (int i = 0; i <= steps; ++i) {
    plot(picture, std::lerp(from.x, to.x, 1.0 * i / steps), std::lerp(from.y, to.y, 1.0 * i / steps), colour);
  }
}

void draw_circle(const Image& picture, Vector2 centre, double radius, const Colour& colour) {
  if (!is_drawable(picture, radius)) return;
  const int steps = 8 + static_cast<int>(8 * radius);
  for (int i = 0; i < steps; ++i) {
    plot(picture, centre.x + radius * std::cos(2 * pi * i / steps),
         centre.y + radius * std::sin(2 * pi * i / steps), colour);
  }
}

}  // namespace

Image draw_keypoints(const Image& image, std::span<const Keypoint> keypoints) {
  Image picture = side_by_side({shown(image)});
  for (const Keypoint& keypoint : keypoints) {
    const Vector2 centre{keypoint.x, keypoint.y};
    const double radius = keypoint.size > 0 ? keypoint.size / 2 : 3;
    const double angle = keypoint.angle * pi / 180;
    draw_circle(picture, centre, radius, green);
    if (!(keypoint.size > 0)) continue;
    draw_line(picture, centre, {centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)},
              green);
  }
  return picture;
}

Image draw_matches(const Image& a, const Image& b, std::span<const Correspondence> matches,
                   std::optional<std::span<const int>> inliers) {
  std::vector<int> good(matches.size());
  std::iota(good.begin(), good.end(), 0);
  if (inliers) good.assign(inliers->begin(), inliers->end());
  std::ranges::sort(good);
  for (const int index : good) {
    if (index < 0 || index >= std::ssize(matches))
      fail<InputError>("`inliers` has {}, but there are {} matches", index, matches.size());
  }
  Image picture = side_by_side({shown(a), shown(b)});
  const auto in_b = [&](const Correspondence& match) { return Vector2{match.b.x + a.width(), match.b.y}; };
  constexpr std::size_t most_lines = 60;
  for (std::size_t i = 0; i < good.size(); i += 1 + good.size() / most_lines) {
    draw_line(picture, matches[good[i]].a, in_b(matches[good[i]]), yellow);
  }
  const double radius = std::max(2.0, picture.width() / 700.0);
  for (int i = 0; i < std::ssize(matches); ++i) {
    const Colour& colour = std::ranges::binary_search(good, i) ? green : red;
    draw_circle(picture, matches[i].a, radius, colour);
    draw_circle(picture, in_b(matches[i]), radius, colour);
  }
  return picture;
}

Image draw_matches(const Image& a, std::span<const Keypoint> a_keypoints, const Image& b,
                   std::span<const Keypoint> b_keypoints, std::span<const Match> matches,
                   std::optional<std::span<const int>> inliers) {
  const auto place = [](std::span<const Keypoint> keypoints, int index) {
    if (index < 0 || index >= std::ssize(keypoints))
      fail<InputError>("a match names keypoint {}, but its image has {}", index, keypoints.size());
    return Vector2{keypoints[index].x, keypoints[index].y};
  };
  std::vector<Correspondence> points;
  for (const Match& one : matches)
    points.push_back({place(a_keypoints, one.query), place(b_keypoints, one.train)});
  return draw_matches(a, b, points, inliers);
}

}  // namespace pixmoor
