#include <libdeflate.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/integer_math.h"
#include "io/image/pixel_forms.h"
#include "io/image/tiff/tiff_exif.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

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

// libtiff compresses only into a file, so the bytes become the one row of a TIFF in memory.
Bytes lzw_coded(std::vector<std::uint8_t> plain) {
  constexpr std::size_t directory_bytes = 4096;
  Bytes file(plain.size() / 2 * 3 + plain.size() / 256 + directory_bytes);  // a code has at most 12 bits
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  if (const OpenFile stream(fmemopen(file.data(), file.size(), "wb+")); stream) {
    const tiff::File coder(stream.get(), "w");
    if (coder.handle == nullptr) throw std::bad_alloc();
    TIFFSetField(coder.handle, TIFFTAG_IMAGEWIDTH, checked_count(std::ssize(plain), "a strip of the TIFF"));
    TIFFSetField(coder.handle, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(coder.handle, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(coder.handle, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    if (TIFFWriteEncodedStrip(coder.handle, 0, plain.data(), std::ssize(plain)) < 0) throw std::bad_alloc();
    start = TIFFGetStrileOffset(coder.handle, 0);
    size = TIFFGetStrileByteCount(coder.handle, 0);
  }
  if (size == 0) throw std::bad_alloc();
  return {&file[start], &file[start + size]};
}

// Only LZW is in TIFF 6.0 itself, so validators object to Deflate. But LZW can enlarge deeper samples, and
// the programs that read measurements often lack it.
bool suits_lzw(const Shape& shape, const std::string& description) {
  return shape.type == ElementType::u8 && shape.channels > 2 && description.empty();
}

// Many programs read a classic TIFF's offsets as signed, so BigTIFF starts at 2 GB instead of 4 GB.
bool needs_big_tiff(const Shape& shape, int pages) { return packed_bytes(shape) * pages > 2'000'000'000; }

class TiffEncoder final : public StripEncoder {
 public:
  TiffEncoder(OutputFile& output, const Shape& shape, const Metadata& metadata, int pages,
              const std::string& description)
      : output_(output),
        file_(output.handle(), needs_big_tiff(shape, pages) ? "w8" : "w"),
        shape_(shape),
        pixel_size_um_(metadata.pixel_size_um),
        pages_left_(pages),
        uses_lzw_(suits_lzw(shape, description)) {
    require(file_.handle != nullptr);
    require(tiff::start_page_with_exif(file_, exif_fields_of(metadata, shape, OutputFormat::tiff)));
    start_page();
    if (!description.empty()) set(TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    const auto set_bytes = [&](ttag_t tag, const auto& bytes) {
      if (!bytes.empty()) set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
    };
    set_bytes(TIFFTAG_ICCPROFILE, metadata.icc_profile);
    set_bytes(TIFFTAG_XMLPACKET, metadata.xmp);
  }

  Strip encode(const Image& rows, int /*index*/) const override {
    if (uses_lzw_) return {lzw_coded(differences<std::uint8_t>(rows))};
    if (is_float(rows.shape().type))
      return {deflated(std::as_bytes(std::span<const float>(packed_floats(rows))))};
    const auto compress = [](const auto& values) { return deflated(std::as_bytes(std::span(values))); };
    return {rows.shape().type == ElementType::u16 ? compress(differences<std::uint16_t>(rows))
                                                  : compress(differences<std::uint8_t>(rows))};
  }

  void append(const Strip& strip, int index) override {
    require(TIFFWriteRawStrip(file_.handle, index, const_cast<std::uint8_t*>(strip.bytes.data()),
                              std::ssize(strip.bytes)) >= 0);
  }

  void finish() override {
    if (--pages_left_ > 0) {
      require(TIFFWriteDirectory(file_.handle) != 0);
      return start_page();
    }
    require(TIFFFlush(file_.handle) != 0);
    TIFFCleanup(std::exchange(file_.handle, nullptr));
  }

 private:
  template <class... Values>
  void set(ttag_t tag, Values... values) {
    require(TIFFSetField(file_.handle, tag, values...) != 0);
  }

  void start_page() {
    set(TIFFTAG_IMAGEWIDTH, shape_.width);
    set(TIFFTAG_IMAGELENGTH, shape_.height);
    set(TIFFTAG_SAMPLESPERPIXEL, shape_.channels);
    set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * element_bytes(shape_.type)));
    set(TIFFTAG_PHOTOMETRIC, shape_.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_ROWSPERSTRIP, strip_rows);
    set(TIFFTAG_COMPRESSION, uses_lzw_ ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE);
    is_float(shape_.type) ? set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP)
                          : set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    if (shape_.channels == 4) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
    // The resolution is a ratio of two 32-bit integers.
    const bool has_size =
        std::ranges::all_of(pixel_size_um_, [](double size) { return size > 1e-5 && size < 1e12; });
    set(TIFFTAG_RESOLUTIONUNIT, has_size ? RESUNIT_CENTIMETER : RESUNIT_NONE);
    set(TIFFTAG_XRESOLUTION, has_size ? 1e4 / pixel_size_um_[0] : 1.0);
    set(TIFFTAG_YRESOLUTION, has_size ? 1e4 / pixel_size_um_[1] : 1.0);
  }

  void require(bool succeeded) const {
    if (!succeeded) output_.fail(errno != 0 ? errno : EIO);
  }

  OutputFile& output_;
  tiff::File file_;
  Shape shape_;
  std::array<double, 2> pixel_size_um_;
  int pages_left_;
  bool uses_lzw_;
};

}  // namespace

std::unique_ptr<StripEncoder> start_tiff(OutputFile& file, Shape shape, const Metadata& metadata,
                                         const PlaneAxes& axes, bool is_ome) {
  if (shape.type == ElementType::f16) shape.type = ElementType::f32;  // few programs read halves
  const std::string description = is_ome             ? ome_description(axes, shape, metadata.pixel_size_um)
                                  : axes.count() > 1 ? imagej_description(axes, shape)
                                                     : "";
  return std::make_unique<TiffEncoder>(file, shape, metadata, axes.count(), description);
}

}  // namespace pixmoor
