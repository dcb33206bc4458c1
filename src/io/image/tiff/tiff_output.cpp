#include "io/image/tiff/tiff_output.h"

#include <libdeflate.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/integer_math.h"
#include "io/image/pixel_forms.h"
#include "io/image/tiff/lzw.h"
#include "io/image/tiff/tiff_exif.h"

namespace pixmoor::tiff {
namespace {

// Many programs read a classic TIFF's offsets as signed, so BigTIFF starts at 2 GB instead of 4 GB.
constexpr std::uint64_t max_classic_bytes = 2'000'000'000;

// TIFF's horizontal predictor.
template <class T>
std::vector<T> differences(const Image& rows) {
  const std::size_t channels = rows.channels();
  const std::size_t length = rows.width() * channels;
  std::vector<T> all(length * rows.height());
  for (int y = 0; y < rows.height(); ++y) {
    const T* in = rows.row<T>(y);
    T* out = &all[y * length];
    std::copy_n(in, channels, out);
    for (std::size_t i = channels; i < length; ++i) out[i] = in[i] - in[i - channels];
  }
  return all;
}

// Floats get no predictor, since many programs lack the one for them.
std::vector<float> packed_floats(const Image& rows) {
  const Image floats = converted(rows, rows.channels(), ElementType::f32);
  const std::size_t length = static_cast<std::size_t>(rows.width()) * rows.channels();
  std::vector<float> all(length * rows.height());
  for (int y = 0; y < rows.height(); ++y) std::copy_n(floats.row<float>(y), length, &all[y * length]);
  return all;
}

Bytes deflated(std::span<const std::byte> plain) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  Bytes bytes(libdeflate_zlib_compress_bound(compressor.get(), plain.size()));
  bytes.resize(
      libdeflate_zlib_compress(compressor.get(), plain.data(), plain.size(), bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace

Bytes compressed(const Image& pixels, Compression compression) {
  if (compression == Compression::lzw) return lzw_coded(differences<std::uint8_t>(pixels));
  const auto deflate = [](const auto& values) { return deflated(std::as_bytes(std::span(values))); };
  if (is_float(pixels.shape().type)) return deflate(packed_floats(pixels));
  return pixels.shape().type == ElementType::u16 ? deflate(differences<std::uint16_t>(pixels))
                                                 : deflate(differences<std::uint8_t>(pixels));
}

Output::Output(OutputFile& output, std::uint64_t plain_bytes, const Shape& shape, const Metadata& metadata,
               const std::string& description)
    : output_(output), file_(output.handle(), plain_bytes > max_classic_bytes ? "w8" : "w") {
  require(file_.handle != nullptr);
  require(start_page_with_exif(file_, exif_fields_of(metadata, shape, OutputFormat::tiff)));
  if (!description.empty()) set(TIFFTAG_IMAGEDESCRIPTION, description.c_str());
  const auto set_bytes = [&](ttag_t tag, const auto& bytes) {
    if (!bytes.empty()) set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
  };
  set_bytes(TIFFTAG_ICCPROFILE, metadata.icc_profile);
  set_bytes(TIFFTAG_XMLPACKET, metadata.xmp);
}

std::array<double, 2> Output::start_page(const Shape& shape, Compression compression,
                                         std::array<double, 2> pixel_size_um) {
  set(TIFFTAG_IMAGEWIDTH, shape.width);
  set(TIFFTAG_IMAGELENGTH, shape.height);
  set(TIFFTAG_SAMPLESPERPIXEL, shape.channels);
  set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * element_bytes(shape.type)));
  set(TIFFTAG_PHOTOMETRIC, shape.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_COMPRESSION, compression == Compression::lzw ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE);
  is_float(shape.type) ? set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP)
                       : set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (shape.channels == 4) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  // The resolution is a ratio of two 32-bit integers.
  const bool has_size =
      std::ranges::all_of(pixel_size_um, [](double size) { return size > 1e-5 && size < 1e12; });
  const std::array resolution{has_size ? 1e4 / pixel_size_um[0] : 0, has_size ? 1e4 / pixel_size_um[1] : 0};
  set(TIFFTAG_RESOLUTIONUNIT, has_size ? RESUNIT_CENTIMETER : RESUNIT_NONE);
  set(TIFFTAG_XRESOLUTION, has_size ? resolution[0] : 1.0);
  set(TIFFTAG_YRESOLUTION, has_size ? resolution[1] : 1.0);
  return resolution;
}

void Output::write_strip(int index, ByteSpan bytes) {
  require(TIFFWriteRawStrip(file_.handle, index, const_cast<std::uint8_t*>(bytes.data()),
                            std::ssize(bytes)) >= 0);
}

void Output::write_tile(int index, ByteSpan bytes) {
  require(TIFFWriteRawTile(file_.handle, index, const_cast<std::uint8_t*>(bytes.data()), std::ssize(bytes)) >=
          0);
}

void Output::end_page() { require(TIFFWriteDirectory(file_.handle) != 0); }

void Output::close() {
  require(TIFFFlush(file_.handle) != 0);
  TIFFCleanup(std::exchange(file_.handle, nullptr));
}

void Output::require(bool succeeded) const {
  if (!succeeded) output_.fail(errno != 0 ? errno : EIO);
}

}  // namespace pixmoor::tiff
