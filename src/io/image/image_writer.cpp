#include "io/image/image_writer.h"

#include <utility>

#include "base/fail.h"
#include "base/integer_math.h"
#include "base/parallel.h"
#include "io/image/jpeg/device_encoder.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/pixel_forms.h"
#include "io/overwrite_rule.h"
#include "platform/files.h"
#include "platform/paths.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_shape(const fs::path& path, const Shape& shape) {
  fail<InputError>("{}: cannot write {}; expected pixels of 1, 3 or 4 channels of u8, u16, f16 or f32",
                   path.string(), describe(shape));
}

OutputFormat format_of(const fs::path& path) {
  const std::string extension = lowercase_extension(path);
  if (extension == ".jpg" || extension == ".jpeg") return OutputFormat::jpeg;
  if (extension == ".tif" || extension == ".tiff") return OutputFormat::tiff;
  if (extension == ".png") return OutputFormat::png;
  if (extension != ".exr")
    fail<InputError>("{}: the name must end in .jpg, .jpeg, .png, .tif, .tiff or .exr", path.string());
  require_exr_module(path);
  return OutputFormat::exr;
}

void require_sides_fit(const fs::path& path, int width, int height) {
  if (format_of(path) == OutputFormat::jpeg && std::max(width, height) > max_jpeg_side) {
    fail<InputError>("{}: {}x{} exceeds JPEG's {} pixels a side; write a .tif or .png, or a smaller `width`",
                     path.string(), width, height, max_jpeg_side);
  }
}

void require_encodable(const fs::path& path, const Shape& shape, int jpeg_quality) {
  require_sides_fit(path, shape.width, shape.height);
  const bool type_fits =
      shape.type == ElementType::u8 || shape.type == ElementType::u16 || is_float(shape.type);
  if (shape.empty() || !type_fits || shape.channels > 4) refuse_shape(path, shape);
  const OutputFormat format = format_of(path);
  if (is_float(shape.type) && format != OutputFormat::tiff && format != OutputFormat::exr) {
    fail<InputError>("{}: JPEG and PNG cannot hold {}; write a .exr or .tif, or convert it to u8 or u16",
                     path.string(), describe(shape));
  }
  if (!is_float(shape.type) && format == OutputFormat::exr) {
    fail<InputError>("{}: OpenEXR holds linear light in f16 or f32, not {}; write a .tif or .png",
                     path.string(), describe(shape));
  }
  if (jpeg_quality < 1 || jpeg_quality > 100) {
    fail<InputError>("{}: the JPEG quality is {}; expected 1 to 100", path.string(), jpeg_quality);
  }
}

Shape checked(const fs::path& path, const Shape& shape, int jpeg_quality) {
  require_writable_image(path);
  require_encodable(path, shape, jpeg_quality);
  return shape;
}

std::unique_ptr<StripEncoder> start_encoder(OutputFile& file, const fs::path& path, const Shape& shape,
                                            int jpeg_quality, const Metadata& metadata, const PlaneAxes& axes,
                                            const std::optional<PagePosition>& placement) {
  if (metadata.location && !is_valid(*metadata.location)) {
    fail<InputError>(
        "{}: the `location` is not valid; expected finite numbers, with a latitude within 90 degrees and a "
        "longitude within 180",
        path.string());
  }
  const OutputFormat format = format_of(path);
  if (format == OutputFormat::exr) return start_exr(file, shape, metadata);
  const Metadata kept = with_profile_for(shape, metadata);
  if (format == OutputFormat::png) return start_png(file, shape, kept);
  if (format == OutputFormat::jpeg)
    return start_jpeg([&file](ByteSpan bytes) { file.write(bytes); }, shape, kept, jpeg_quality);
  return start_tiff(file, shape, kept, axes, is_ome_tiff(path, axes), placement);
}

using Strips = std::vector<StripEncoder::Strip>;

/// Calls `use(strips, rows)` for a few strips for each core at a time, which bounds the memory.
template <class Use>
void encode_in_groups(const StripEncoder& encoder, const Image& band, int first_row, const Use& use) {
  constexpr int strip_rows = StripEncoder::strip_rows;
  const int rows_at_a_time = 4 * core_count() * strip_rows;
  for (int top = 0; top < band.height(); top += rows_at_a_time) {
    const int rows = std::min(rows_at_a_time, band.height() - top);
    Strips strips(divide_up(rows, strip_rows));
    parallel_strips(rows, strip_rows, [&](int begin, int end) {
      strips[begin / strip_rows] =
          encoder.encode(rows_of(band, top + begin, end - begin), (first_row + top + begin) / strip_rows);
    });
    use(std::move(strips), rows);
  }
}

void encode_whole(StripEncoder& encoder, const Image& image) {
  int index = 0;
  encode_in_groups(encoder, image, 0, [&](const Strips& strips, int /*rows*/) {
    for (const StripEncoder::Strip& strip : strips) encoder.append(strip, index++);
  });
  encoder.finish();
}

/// Enough rows to fill a GPU, and few enough that the file is written while the next are encoded.
int rows_for_device(int width) {
  constexpr int pixels = 24'000'000;
  return round_up(pixels / width, StripEncoder::strip_rows);
}

}  // namespace

OutputFormat require_writable_image(const fs::path& path) {
  const OutputFormat format = format_of(path);
  require_writable(path);
  return format;
}

void require_writable_size(const fs::path& path, int width, int height) {
  require_writable_image(path);
  require_sides_fit(path, width, height);
}

bool is_ome_tiff(const fs::path& path, const PlaneAxes& axes) {
  return lowercase_extension(path.stem()) == ".ome" || !axes.channel_names.empty();
}

PageWriter::PageWriter(const fs::path& path, const Shape& shape, int jpeg_quality, const Metadata& metadata,
                       const PlaneAxes& axes, const std::optional<PagePosition>& placement)
    : height_(checked(path, shape, jpeg_quality).height),
      pages_left_(axes.count()),
      jpeg_quality_(jpeg_quality),
      suits_device_(format_of(path) == OutputFormat::jpeg && shape.channels == 3 &&
                    shape.type == ElementType::u8),
      replaces_file_(is_file(path)),
      file_(path),
      encoder_(start_encoder(file_, path, shape, jpeg_quality, metadata, axes, placement)) {}

void PageWriter::write(const Image& rows) {
  encode_in_groups(*encoder_, rows, rows_written_,
                   [&](Strips strips, int count) { append(std::move(strips), count); });
}

std::uint64_t PageWriter::device_bytes(const Shape& rows) {
  return std::uint64_t{jpeg::encoding_bytes_per_pixel} * rows.width *
         std::min(rows.height, rows_for_device(rows.width));
}

void PageWriter::write(Stream& stream, const DeviceArray& rows) {
  const int step = rows_for_device(rows.width());
  for (int top = 0; top < rows.height(); top += step) {
    const DeviceArray part = rows.region(0, top, rows.width(), std::min(step, rows.height() - top));
    Strips strips;
    try {
      strips = jpeg::encode_on_device(stream, part, jpeg_quality_);
    } catch (const ResourceError&) {
      write(to_host(stream, part));
      continue;
    }
    append(std::move(strips), part.height());
  }
}

// Strips are written on another thread while the next are made, except at the end of a page.
void PageWriter::append(Strips strips, int rows) {
  if (appending_.valid()) appending_.get();
  const int first = rows_written_ / StripEncoder::strip_rows;
  rows_written_ += rows;
  const bool ends_page = rows_written_ >= height_;
  appending_ = std::async(ends_page ? std::launch::deferred : std::launch::async | std::launch::deferred,
                          [this, first, strips = std::move(strips)] {
                            for (int i = 0; i < std::ssize(strips); ++i)
                              encoder_->append(strips[i], first + i);
                            // A file that replaces another must reach the disk before its commit.
                            if (replaces_file_) platform::begin_writeback(file_.handle());
                          });
  if (!ends_page) return;
  appending_.get();
  encoder_->finish();
  if (--pages_left_ == 0) return file_.commit();
  rows_written_ = 0;
}

struct ImageWriter::State {
  State(const fs::path& given_path, const Shape& given_shape, int jpeg_quality, const Metadata& metadata)
      : path(given_path), shape(given_shape), pages(given_path, given_shape, jpeg_quality, metadata) {}

  fs::path path;
  Shape shape;
  PageWriter pages;
  Image partial_strip;
  int partial_rows = 0;
};

ImageWriter::ImageWriter(const fs::path& path, const Shape& shape, int jpeg_quality, const Metadata& metadata,
                         bool force) {
  require_writable_image(path);
  require_replaceable(path, force ? Consent::forced : Consent::named_picture);
  if (shape.channels == 2) refuse_shape(path, shape);
  state_ = std::make_shared<State>(path, shape, jpeg_quality, metadata);
}

void ImageWriter::write(const Image& band) {
  constexpr int strip_rows = StripEncoder::strip_rows;
  State& state = *state_;
  const Shape& shape = state.shape;
  const int rows_left = shape.height - state.pages.rows_written() - state.partial_rows;
  if (band.height() > rows_left ||
      band.shape() != Shape{shape.width, band.height(), shape.channels, shape.type}) {
    fail<InputError>("{}: a band of {} does not fit the {} rows that are left of {}", state.path.string(),
                     describe(band.shape()), rows_left, describe(shape));
  }
  for (int y = 0; y < band.height();) {
    const int count =
        band.height() == rows_left ? band.height() - y : round_down(band.height() - y, strip_rows);
    if (state.partial_rows == 0 && count > 0) {
      state.pages.write(rows_of(band, y, count));
      y += count;
      continue;
    }
    if (state.partial_strip.shape().empty())
      state.partial_strip = Image({shape.width, strip_rows, shape.channels, shape.type});
    std::copy_n(band.row(y++), shape.row_bytes(), state.partial_strip.row(state.partial_rows++));
    if (state.partial_rows == std::min(strip_rows, shape.height - state.pages.rows_written()))
      state.pages.write(rows_of(state.partial_strip, 0, std::exchange(state.partial_rows, 0)));
  }
}

Bytes encode_jpeg(const Image& image, int quality, const Metadata& metadata) {
  Bytes bytes;
  const auto encoder = start_jpeg([&](ByteSpan more) { bytes.insert(bytes.end(), more.begin(), more.end()); },
                                  image.shape(), with_profile_for(image.shape(), metadata), quality);
  encode_whole(*encoder, image);
  return bytes;
}

Bytes encode_image(std::string_view extension, const Image& image, int jpeg_quality,
                   const Metadata& metadata) {
  const fs::path name = fmt::format("picture{}{}", extension.starts_with('.') ? "" : ".", extension);
  require_encodable(name, image.shape(), jpeg_quality);
  if (image.channels() == 2) refuse_shape(name, image.shape());
  OutputFile file(name, OutputFile::InMemory());
  const auto encoder = start_encoder(file, name, image.shape(), jpeg_quality, metadata, {}, {});
  encode_whole(*encoder, image);
  return file.contents();
}

void write_image(const fs::path& path, const Image& image, int jpeg_quality, const Metadata& metadata) {
  ImageWriter(path, image.shape(), jpeg_quality, metadata).write(image);
}

}  // namespace pixmoor
