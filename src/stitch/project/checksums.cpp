#include "stitch/project/checksums.h"

#include <libdeflate.h>

namespace pixmoor {

Checksums checksums_of(const Layout& layout, const PhotoStore& store) {
  std::uint32_t sum = 0;
  const auto add = [&](const auto&... values) {
    ((sum = libdeflate_crc32(sum, &values, sizeof values)), ...);
  };
  for (const PlacedPhoto& photo : layout.photos) add(store.info(photo.index).checksum);
  const std::uint32_t of_photos = sum;
  for (const PlacedPhoto& photo : layout.photos) {
    add(photo.lens, photo.distortion, photo.circle_radius_px);
    // A file leaves out zeros, and so loses their sign; adding 0 drops it here too.
    for (const double term :
         {photo.odd_distortion[0], photo.odd_distortion[1], photo.centre_offset[0], photo.centre_offset[1]})
      add(term + 0.0);
    layout.model == Model::flat ? add(photo.homography) : add(photo.focal_px, photo.rotation);
    if (!photo.is_shown) add(photo.is_shown);
    for (const PhotoMask& mask : photo.masks) {
      add(mask.kind, mask.radius_px + 0.0);
      for (const Vector2 point : mask.points) add(point.x + 0.0, point.y + 0.0);
    }
  }
  return {std::max(of_photos, 1U), std::max(sum, 1U)};
}

}  // namespace pixmoor
