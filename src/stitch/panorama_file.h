#pragma once

#include "io/image/image_writer.h"
#include "io/image/tiff/pyramid_writer.h"
#include "pixmoor/stitch.h"

namespace pixmoor {

enum class Levels : std::uint8_t { one, pyramid };

/// Writes a panorama's planes, in bands, in the form that suits the file. It warns of what that cannot hold.
class PanoramaFile {
 public:
  /// `rendered` is the shape of its image. Only a TIFF can be a pyramid.
  PanoramaFile(const std::filesystem::path& path, const Panorama& panorama, const Shape& rendered,
               bool are_planes_grey, int jpeg_quality, Levels levels = Levels::one);

  /// How many of the panorama's planes the file takes. With 1, that is the panorama's image.
  int planes() const { return axes_.count(); }
  /// Takes the next rows, and after a plane's last the next plane's. Their number is a multiple of 64, except
  /// at the end of a plane.
  void write(const Image& band);
  /// Whether the stream's device should encode the file, in which case it takes bands from there too.
  bool suits(const Stream& stream) const;
  void write(Stream& stream, const DeviceArray& band) { pages_.value().write(stream, band); }

 private:
  OutputFormat format_;
  PlaneAxes axes_;
  double data_range_;
  Shape shape_;
  bool is_as_rendered_;
  std::optional<PageWriter> pages_;
  std::optional<PyramidWriter> pyramid_;
};

}  // namespace pixmoor
