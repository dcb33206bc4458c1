#include "io/image/tile_pyramid.h"

#include <algorithm>
#include <array>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {
namespace {

// Colours are weighted by alpha, so that the black of clear pixels does not darken the edges.
template <class T>
void average(const std::array<const T*, 4>& pixels, int channels, T* mean) {
  constexpr float rounding = std::is_integral_v<T> ? 0.5F : 0;
  std::array<float, 4> weights{};
  float total = 0;
  for (int i = 0; i < 4; ++i) total += weights[i] = channels == 4 ? static_cast<float>(pixels[i][3]) : 1;
  const float scale = total > 0 ? 1 / total : 0;
  for (int c = 0; c < std::min(channels, 3); ++c) {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum += weights[i] * scale * static_cast<float>(pixels[i][c]);
    mean[c] = static_cast<T>(sum + rounding);
  }
  if (channels == 4) mean[3] = static_cast<T>(total / 4 + rounding);
}

Image halved(const Image& image) {
  const int channels = image.channels();
  Image half({divide_up(image.width(), 2), divide_up(image.height(), 2), channels, image.shape().type});
  with_sample_type(image.shape().type, [&]<class T>(T /*type*/) {
    parallel_for(half.height(), [&](int y) {
      const T* upper = image.row<T>(2 * y);
      const T* lower = image.row<T>(std::min(2 * y + 1, image.height() - 1));
      for (int x = 0; x < half.width(); ++x) {
        const int left = 2 * x * channels;
        const int right = std::min(2 * x + 1, image.width() - 1) * channels;
        average<T>({upper + left, upper + right, lower + left, lower + right}, channels,
                   half.row<T>(y) + x * channels);
      }
    });
  });
  return half;
}

}  // namespace

std::vector<Shape> pyramid_levels(Shape shape, int tile_side) {
  std::vector<Shape> levels{shape};
  while (std::max(shape.width, shape.height) > tile_side) {
    shape.width = divide_up(shape.width, 2);
    shape.height = divide_up(shape.height, 2);
    levels.push_back(shape);
  }
  return levels;
}

Image TileRow::cut(int x, int y, int width, int height, bool wraps) const {
  const std::size_t bytes = rows.shape().pixel_bytes();
  Image tile({width, height, rows.channels(), rows.shape().type});
  for (int row = 0; row < height; ++row) {
    const std::uint8_t* source = rows.row(std::clamp(y + row - top, 0, rows.height() - 1));
    for (int done = 0, count = 0; done < width; done += count) {
      const int wanted = x + done;
      const int from =
          wraps ? wanted - round_down(wanted, rows.width()) : std::clamp(wanted, 0, rows.width() - 1);
      count = from == wanted ? std::min(width - done, rows.width() - from) : 1;
      std::copy_n(source + from * bytes, count * bytes, tile.row(row) + done * bytes);
    }
  }
  return tile;
}

TilePyramid::TilePyramid(const Shape& shape, int tile_side, int overlap,
                         std::function<void(const TileRow&)> on_row)
    : tile_side_(tile_side), overlap_(overlap), on_row_(std::move(on_row)) {
  for (const Shape& level : pyramid_levels(shape, tile_side)) {
    const int rows = std::min(level.height, tile_side + 2 * overlap);
    levels_.push_back({level.height, Image({level.width, rows, level.channels, level.type})});
  }
}

void TilePyramid::push(int index, const Image& band) {
  Level& level = levels_[index];
  for (int y = 0; y < band.height(); ++y) {
    std::copy_n(band.row(y), band.shape().row_bytes(), level.buffer.row(level.end++ - level.top));
    // The picture's last row completes two rows of tiles, if the second is no higher than the overlap.
    while (level.next_row * tile_side_ < level.height &&
           level.end == std::min(level.height, (level.next_row + 1) * tile_side_ + overlap_))
      pass_on(index);
  }
}

void TilePyramid::pass_on(int index) {
  Level& level = levels_[index];
  const int first = level.next_row * tile_side_;
  on_row_({index, level.next_row++, divide_up(level.buffer.width(), tile_side_),
           rows_of(level.buffer, 0, level.end - level.top), level.top});
  if (index + 1 < std::ssize(levels_))
    push(index + 1,
         halved(rows_of(level.buffer, first - level.top, std::min(tile_side_, level.height - first))));
  const int kept = first + tile_side_ - overlap_;
  for (int y = kept; y < level.end; ++y)
    std::copy_n(level.buffer.row(y - level.top), level.buffer.shape().row_bytes(),
                level.buffer.row(y - kept));
  level.top = kept;
}

}  // namespace pixmoor
