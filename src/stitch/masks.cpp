// Masked pixels are filled by pull-push interpolation (Gortler, Grzeszczuk, Szeliski and Cohen, "The
// Lumigraph", SIGGRAPH 1996), from a pyramid that starts at a quarter of the photo's width and height.
#include "stitch/masks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "io/image/photo_files.h"
#include "io/image/pixel_forms.h"
#include "platform/names.h"

namespace pixmoor {
namespace {

/// One level of the pull-push pyramid. Each cell has weighted sums of colour, and then the weight.
struct PyramidLevel {
  using Cell = std::array<float, 4>;

  PyramidLevel(int columns, int rows)
      : width(columns), height(rows), cells(static_cast<std::size_t>(columns) * rows) {}
  Cell& at(int x, int y) { return cells[static_cast<std::size_t>(y) * width + x]; }

  /// Interpolates bilinearly at a pixel of a picture that is `factor` times as large.
  Cell upsampled(int column, int row, int factor) {
    const double x = std::clamp(rescaled(column, 1.0 / factor), 0.0, width - 1.0);
    const double y = std::clamp(rescaled(row, 1.0 / factor), 0.0, height - 1.0);
    Cell sum{};
    for (int v = static_cast<int>(y); v <= std::ceil(y); ++v) {
      for (int u = static_cast<int>(x); u <= std::ceil(x); ++u) {
        const auto fraction = static_cast<float>((1 - std::abs(x - u)) * (1 - std::abs(y - v)));
        for (int c = 0; c < 4; ++c) sum[c] += fraction * at(u, v)[c];
      }
    }
    return sum;
  }

  /// Turns the sums into means, and fills cells that have no weight from the next coarser level, recursively.
  void pull_push() {
    PyramidLevel coarse(divide_up(width, 2), divide_up(height, 2));
    for (int i = 0; i < width * height && cells.size() > 1; ++i) {
      for (int c = 0; c < 4; ++c) coarse.at(i % width / 2, i / width / 2)[c] += cells[i][c];
    }
    if (cells.size() > 1) coarse.pull_push();
    for (int i = 0; i < width * height; ++i) {
      const float weight = cells[i][3];
      if (weight == 0) cells[i] = coarse.upsampled(i % width, i / width, 2);
      for (float& value : cells[i]) value /= weight > 0 ? weight : 1;
    }
  }

  int width;
  int height;
  std::vector<Cell> cells;
};

template <class T>
void fill_pixels(const Image& image, const Image& mask, const Image& filled) {
  constexpr int factor = 4;
  const int channels = image.channels();
  PyramidLevel sums(divide_up(image.width(), factor), divide_up(image.height(), factor));
  parallel_strips(image.height(), factor, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < image.width(); ++x) {
        if (mask.row(y)[x] == 0) continue;
        PyramidLevel::Cell& cell = sums.at(x / factor, y / factor);
        for (int c = 0; c < channels; ++c) cell[c] += image.row<T>(y)[x * channels + c];
        ++cell[3];
      }
    }
  });
  sums.pull_push();
  parallel_for(image.height(), [&](int y) {
    std::copy_n(image.row(y), image.shape().row_bytes(), filled.row(y));
    for (int x = 0; x < image.width(); ++x) {
      if (mask.row(y)[x] == 0)
        std::copy_n(sums.upsampled(x, y, factor).begin(), channels, filled.row<T>(y) + x * channels);
    }
  });
}

}  // namespace

std::vector<std::filesystem::path> find_masks(const std::filesystem::path& folder,
                                              std::span<const std::filesystem::path> photos) {
  std::vector<std::filesystem::path> masks(photos.size());
  if (folder.empty()) return masks;
  std::map<std::filesystem::path, std::filesystem::path> by_stem;
  const PhotoFiles found = find_photo_files({&folder, 1});
  // An unreadable mask must make its photo fail, since otherwise the masked content would appear.
  for (const RefusedFile& file : found.refused) by_stem[platform::fold_case(file.path.stem())] = file.path;
  for (const auto& path : found.photos) by_stem[platform::fold_case(path.stem())] = path;
  for (std::size_t i = 0; i < photos.size(); ++i) masks[i] = by_stem[platform::fold_case(photos[i].stem())];
  if (std::ranges::all_of(masks, &std::filesystem::path::empty)) {
    fail<InputError>("{}: no mask there has the name of an input, such as {}.png", folder.string(),
                     photos.empty() ? "photo" : photos[0].stem().string());
  }
  return masks;
}

void apply_mask_file(Photo& photo, const std::filesystem::path& path) {
  const Photo given = read_photo(path);
  const int width = photo.image.width();
  if (given.image.width() != width || given.image.height() != photo.image.height()) {
    fail<InputError>("{}: the mask is {}x{}, but {} is {}x{} when upright", path.string(),
                     given.image.width(), given.image.height(), photo.name, width, photo.image.height());
  }
  const Image mask = mask_from(given.image, 0, given.image.channels());
  for (const Image& other : {given.mask, photo.mask}) {
    for (int y = 0; y < other.height(); ++y)
      std::transform(other.row(y), other.row(y) + width, mask.row(y), mask.row(y), std::bit_and());
  }
  photo.mask = mask;
}

Image inpaint_masked(const Image& image, const Image& mask) {
  Image filled(image.shape());
  (image.shape().type == ElementType::u16 ? fill_pixels<std::uint16_t>
                                          : fill_pixels<std::uint8_t>)(image, mask, filled);
  return filled;
}

Image shrink_mask(const Image& mask, int width, int height) {
  const Image fine({width, height, 1, ElementType::u16});
  shrink_cpu(mask, fine, 257);
  Image fractions({width, height});
  std::transform(fine.row<std::uint16_t>(0), fine.row<std::uint16_t>(height), fractions.row(0),
                 [](int fraction) { return (fraction + 2) / 257; });
  return fractions;
}

}  // namespace pixmoor
