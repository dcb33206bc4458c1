#include "video/capture/coarse_luma.h"

#include <cstring>

namespace pixmoor {

Raster<float> coarse_luma(const DecodedFrame& frame, const VideoFormat& format) {
  constexpr int columns = 32;
  constexpr int rows = 24;
  constexpr int samples_a_side = 12;
  const Shape shape = format.plane(0);
  const std::size_t pixel_bytes = shape.pixel_bytes();
  const bool is_deep = pixel_bytes / shape.channels == 2;
  const float depth = !is_deep ? 1 : format.pixels == PixelFormat::p010 ? 256 : 4;
  const float weight = 1 / (depth * samples_a_side * samples_a_side);
  Raster<float> luma{columns, rows, std::vector<float>(columns * rows)};
  for (int y = 0; y < rows * samples_a_side; ++y) {
    const std::uint8_t* row = frame.planes[0] + y * shape.height / (rows * samples_a_side) * frame.pitches[0];
    for (int x = 0; x < columns * samples_a_side; ++x) {
      const std::uint8_t* pixel = row + x * shape.width / (columns * samples_a_side) * pixel_bytes +
                                  (format.pixels == PixelFormat::uyvy ? 1 : 0);
      std::uint16_t value = *pixel;
      if (is_deep) std::memcpy(&value, pixel, sizeof value);
      const int column = x / samples_a_side;
      luma.at(format.mirrored ? columns - 1 - column : column, y / samples_a_side) += weight * value;
    }
  }
  return luma;
}

}  // namespace pixmoor
