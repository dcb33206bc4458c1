#include "stitch/panorama_file.h"

#include <cstring>

#include "base/warn.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {
namespace {

// ImageJ reads no TIFF of grey with alpha, and a stack has none either.
Shape shape_in_file(Shape shape, OutputFormat format, bool is_grey, bool is_stack) {
  const bool keeps_alpha = shape.channels == 4 && format != OutputFormat::jpeg &&
                           !(format != OutputFormat::png && (is_grey || is_stack));
  shape.channels = (is_grey ? 1 : 3) + (keeps_alpha ? 1 : 0);
  if (format == OutputFormat::jpeg) shape.type = ElementType::u8;
  if (shape.type == ElementType::f16 && format == OutputFormat::tiff) shape.type = ElementType::f32;
  return shape;
}

Image grey_with_alpha(const Image& rgba) {
  const std::size_t element = element_bytes(rgba.shape().type);
  Image result({rgba.width(), rgba.height(), 2, rgba.shape().type});
  for (int y = 0; y < rgba.height(); ++y) {
    for (std::size_t x = 0; x < static_cast<std::size_t>(rgba.width()); ++x)
      std::memcpy(result.row(y) + 2 * x * element, rgba.row(y) + (4 * x + 2) * element, 2 * element);
  }
  return result;
}

}  // namespace

PanoramaFile::PanoramaFile(const std::filesystem::path& path, const Panorama& panorama, const Shape& rendered,
                           bool are_planes_grey, int jpeg_quality, Levels levels)
    : format_(require_writable_image(path)),
      axes_(format_ == OutputFormat::tiff ? panorama.axes : PlaneAxes()),
      data_range_(panorama.data_range),
      shape_(
          shape_in_file(rendered, format_, planes() > 1 ? are_planes_grey : panorama.is_grey, planes() > 1)),
      is_as_rendered_(shape_ == rendered) {
  if (levels == Levels::pyramid) {
    pyramid_.emplace(path, shape_, panorama.metadata, axes_);
  } else {
    pages_.emplace(path, shape_, jpeg_quality, panorama.metadata, axes_);
  }
  if (planes() < panorama.axes.count()) {
    warn("unused_channels",
         "{}: it holds only the first picture of the tiles' {} channels or pages; write a .tif for all",
         path.string(), panorama.axes.count());
  }
  const std::array<double, 2>& size = panorama.metadata.pixel_size_um;
  if (format_ == OutputFormat::jpeg && size[0] > 0 && !jpeg_density(size))
    warn("unused_pixel_size", "{}: JPEG cannot state a pixel size of {:.4g} um; write a .tif or .png",
         path.string(), size[0]);
}

bool PanoramaFile::suits(const Stream& stream) const {
  return stream.device().info().is_gpu && is_as_rendered_ && pages_ && pages_->suits_device();
}

void PanoramaFile::write(const Image& band) {
  const Image levels = format_ == OutputFormat::jpeg ? to_8_bits(band, data_range_) : band;
  const Image rows =
      shape_.channels == 2 ? grey_with_alpha(levels) : converted(levels, shape_.channels, shape_.type);
  pyramid_ ? pyramid_->write(rows) : pages_->write(rows);
}

}  // namespace pixmoor
