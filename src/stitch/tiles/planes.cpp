#include "stitch/tiles/planes.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "io/image/image_reader.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {
namespace {

Photo read_mean(const std::filesystem::path& file, const Stack& stack) {
  if (stack.planes.empty()) return decode_photo(load_photo_file(file), Warnings::off);
  const int count = stack.axes.channels * stack.axes.slices;
  Photo photo = read_plane(file, stack.planes[0]);
  const Shape shape{photo.image.width(), photo.image.height(), photo.image.channels(), ElementType::u16};
  std::vector<float> sums(static_cast<std::size_t>(shape.width) * shape.height * shape.channels);
  for (int plane = 0; plane < count; ++plane) {
    const Image next = plane == 0 ? photo.image : read_plane(file, stack.planes[plane]).image;
    if (next.shape() != photo.image.shape())
      fail<InputError>("{}: its pages are not all of one form", file.string());
    const Image wide = converted(next, shape.channels, shape.type);
    std::transform(sums.begin(), sums.end(), wide.row<std::uint16_t>(0), sums.begin(),
                   [](float sum, float value) { return sum + value; });
  }
  photo.image = Image(shape);
  std::ranges::transform(sums, photo.image.row<std::uint16_t>(0), [count](double sum) {
    return static_cast<std::uint16_t>(std::min(std::round(sum / count), 65535.0));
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
