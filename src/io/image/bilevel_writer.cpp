// Writes black-and-white images with one bit a pixel, as PNG or as TIFF with CCITT Group 4 compression.
#include <png.h>

#include <cerrno>
#include <cmath>
#include <csetjmp>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "io/image/image_writer.h"
#include "io/image/metadata/exif.h"
#include "io/image/tiff/libtiff.h"
#include "io/overwrite_rule.h"
#include "io/provenance.h"
#include "pixmoor/pages.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

/// Packs a row into bits, with the first pixel in the highest bit and 1 for white.
void pack_row(const Image& image, int y, Bytes& bits) {
  const std::uint8_t* row = image.row(y);
  const int width = image.width();
  std::ranges::fill(bits, 0);
  for (int x = 0; x < width; ++x) bits[x / 8] |= (row[x] != 0 ? 0x80 : 0) >> x % 8;
}

bool write_png(std::FILE* file, const Image& image, std::array<double, 2> dpi, Bytes& bits) {
  const Bytes exif = write_exif({}, image.shape(), OutputFormat::png);
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp state, png_const_charp) { png_longjmp(state, 1); },
      nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    return false;
  }
  png_init_io(png, file);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, image.width(), image.height(), 1, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_compression_level(png, 3);
  if (dpi[0] > 0)
    png_set_pHYs(png, info, std::lround(dpi[0] / 0.0254), std::lround(dpi[1] / 0.0254), PNG_RESOLUTION_METER);
  png_write_info(png, info);
  png_write_chunk(png, reinterpret_cast<png_const_bytep>("eXIf"), exif.data(), exif.size());
  for (int y = 0; y < image.height(); ++y) {
    pack_row(image, y, bits);
    png_write_row(png, bits.data());
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return true;
}

bool write_group4(const tiff::File& file, const Image& image, std::array<double, 2> dpi, Bytes& bits) {
  bool is_good = file.handle != nullptr;
  const auto set = [&](ttag_t tag, auto value) {
    is_good = is_good && TIFFSetField(file.handle, tag, value) != 0;
  };
  set(TIFFTAG_IMAGEWIDTH, image.width());
  set(TIFFTAG_IMAGELENGTH, image.height());
  set(TIFFTAG_SOFTWARE, software_name);
  set(TIFFTAG_BITSPERSAMPLE, 1);
  set(TIFFTAG_SAMPLESPERPIXEL, 1);
  set(TIFFTAG_ROWSPERSTRIP, image.height());
  set(TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
  set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);  // as fax has it, and as some readers assume
  if (dpi[0] > 0) {
    set(TIFFTAG_XRESOLUTION, dpi[0]);
    set(TIFFTAG_YRESOLUTION, dpi[1]);
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  }
  for (int y = 0; y < image.height() && is_good; ++y) {
    pack_row(image, y, bits);
    for (std::uint8_t& byte : bits) byte = ~byte;
    is_good = TIFFWriteScanline(file.handle, bits.data(), y) >= 0;
  }
  return is_good && TIFFWriteDirectory(file.handle) != 0;
}

}  // namespace

OutputFormat require_writable_bilevel(const std::filesystem::path& path) {
  const std::string extension = lowercase_extension(path);
  if (extension != ".png" && extension != ".tif" && extension != ".tiff") {
    fail<InputError>("{}: the name must end in .png, .tif or .tiff", path.string());
  }
  return require_writable_image(path);
}

void write_bilevel_pages(const std::filesystem::path& path, int count,
                         const std::function<BilevelPage(int)>& page) {
  const bool is_tiff = require_writable_bilevel(path) == OutputFormat::tiff;
  if (count < 1 || (count > 1 && !is_tiff))
    fail<InputError>("{}: cannot write {} pages; a PNG holds one, and a TIFF one or more", path.string(),
                     count);
  require_replaceable(path, Consent::named_picture);
  OutputFile file(path);
  std::optional<tiff::File> document;
  if (is_tiff) document.emplace(file.handle(), "w");
  for (int i = 0; i < count; ++i) {
    auto [image, dpi] = page(i);
    if (image.shape().empty() || image.shape().pixel_bytes() != 1) {
      fail<InputError>("{}: cannot write {}; expected pixels of one u8", path.string(),
                       describe(image.shape()));
    }
    if (!(std::min(dpi[0], dpi[1]) >= 1 && dpi[0] + dpi[1] < 1e7)) dpi = {};
    Bytes bits((image.width() + 7) / 8);
    errno = 0;
    if (!(document ? write_group4(*document, image, dpi, bits) : write_png(file.handle(), image, dpi, bits)))
      file.fail(errno != 0 ? errno : EIO);
  }
  document.reset();
  file.commit();
}

void write_bilevel(const std::filesystem::path& path, const Image& image, std::array<double, 2> dpi) {
  write_bilevel_pages(path, 1, [&](int /*page*/) { return BilevelPage{image, dpi}; });
}

}  // namespace pixmoor
