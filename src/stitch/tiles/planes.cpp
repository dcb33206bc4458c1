#include "stitch/tiles/planes.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "imgproc/arguments.h"
#include "io/image/image_reader.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {
namespace {

Photo read_mean(const std::filesystem::path& file, const Stack& stack) {
  if (stack.planes.empty()) return decode_photo(load_photo_file(file), Warnings::off);
  const int count = stack.axes.channels * stack.axes.slices;
  Photo photo = read_plane(file, stack.planes[0]);
  Image sums({photo.image.width(), photo.image.height(), photo.image.channels(), ElementType::f32});
  const std::span values(sums.row<float>(0), sums.row<float>(sums.height()));
  std::ranges::fill(values, 0);
  bool has_floats = false;
  for (int plane = 0; plane < count; ++plane) {
    const Image next = plane == 0 ? photo.image : read_plane(file, stack.planes[plane]).image;
    if (with_type(next.shape(), ElementType::f32) != sums.shape())
      fail<InputError>("{}: its pages are not all of one form", file.string());
    has_floats = has_floats || is_float(next.shape().type);
    const float scale = (next.shape().type == ElementType::u8 ? 257 : 1) / static_cast<float>(count);
    with_sample_type(next.shape().type, [&]<class T>(T /*type*/) {
      std::transform(values.begin(), values.end(), next.row<T>(0), values.begin(),
                     [&](float sum, float value) { return sum + scale * value; });
    });
  }
  photo.image = has_floats ? sums : Image(with_type(sums.shape(), ElementType::u16));
  if (!has_floats)
    std::ranges::transform(values, photo.image.row<std::uint16_t>(0), [](float mean) {
      return static_cast<std::uint16_t>(std::min(std::round(mean), 65535.0F));
    });
  return photo;
}

}  // namespace

PlaneAxes common_axes(const PhotoStore& store, std::span<const int> photos) {
  const PlaneAxes& first = store.info(photos.front()).stack.axes;
  const bool are_alike = std::ranges::all_of(photos, [&](int photo) {
    const PlaneAxes& own = store.info(photo).stack.axes;
    return own.channels == first.channels && own.slices == first.slices && own.frames == first.frames;
  });
  return are_alike ? first : PlaneAxes();
}

bool are_planes_grey(const PhotoStore& store, std::span<const int> photos) {
  return std::ranges::all_of(photos, [&](int photo) {
    const ImageInfo& info = store.info(photo);
    return info.shape.channels == 1 || (!info.stack.planes.empty() && info.stack.planes[0].sample >= 0);
  });
}

bool are_grey(const PhotoStore& store, std::span<const int> photos) {
  return std::ranges::all_of(photos, [&](int photo) { return store.info(photo).shape.channels == 1; });
}

PhotoStore store_of_plane(PhotoStore& store, int plane) {
  return store.read_again([plane](const std::filesystem::path& file, const Stack& stack) {
    return read_plane(file, stack.planes.at(plane));
  });
}

PhotoStore store_of_mean_planes(PhotoStore& store) { return store.read_again(read_mean); }

}  // namespace pixmoor
