#include "stitch/registration/view_hints.h"

namespace pixmoor {

ViewHints hints_of(const ImageInfo& photo) {
  const Image& colour = photo.thumbnail;
  Raster<std::uint8_t> preview{colour.width(), colour.height()};
  preview.cells.resize(static_cast<std::size_t>(preview.width) * preview.height);
  const bool is_masked = !photo.thumbnail_mask.shape().empty();
  for (int y = 0; y < preview.height; ++y) {
    const std::uint8_t* rgb = colour.row(y);
    const std::uint8_t* mask = is_masked ? photo.thumbnail_mask.row(y) : nullptr;
    for (int x = 0; x < preview.width; ++x, rgb += 3) {
      if (!is_masked || mask[x] == 255)
        preview.at(x, y) = std::max(1, (rgb[0] + 2 * rgb[1] + rgb[2] + 2) / 4);
    }
  }
  return {std::move(preview), photo.metadata.taken, photo.metadata.gimbal_degrees};
}

}  // namespace pixmoor
