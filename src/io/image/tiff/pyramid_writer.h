#pragma once

#include <memory>

#include "pixmoor/image_file.h"
#include "pixmoor/plane_axes.h"

namespace pixmoor {

/// Writes a tiled TIFF with reduced levels. Those of a single picture are further pages, as OpenSlide and
/// libvips expect. A stack, or a file that is named so, is OME-TIFF, which has them as SubIFDs of each plane.
class PyramidWriter {
 public:
  /// The shape has 1, 3 or 4 channels of u8, u16 or f32.
  PyramidWriter(const std::filesystem::path& path, const Shape& shape, const Metadata& metadata,
                const PlaneAxes& axes);

  /// Takes the next rows, and after a plane's last the next plane's. The file appears with the last of all.
  void write(const Image& rows);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace pixmoor
