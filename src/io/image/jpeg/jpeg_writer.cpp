// A parallel JPEG encoder. Each strip is encoded as a JPEG of its own with the standard tables, and the
// strips' scans are joined by restart markers into the scan of the whole image.
#include <cmath>

#include <algorithm>

#include "base/integer_math.h"
#include "io/image/jpeg/libjpeg.h"
#include "io/image/metadata/exif.h"
#include "io/image/metadata/xmp.h"
#include "io/image/pixel_forms.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

constexpr std::uint8_t start_of_frame = 0xC0;
constexpr std::uint8_t start_of_scan = 0xDA;

/// Collects the encoder's output in a vector that doubles as it fills.
struct GrowingOutput : jpeg_destination_mgr {
  explicit GrowingOutput(std::size_t expected) : jpeg_destination_mgr{}, bytes(expected) {
    next_output_byte = bytes.data();
    free_in_buffer = bytes.size();
    init_destination = term_destination = [](j_compress_ptr) {};
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      if (!static_cast<GrowingOutput*>(codec->dest)->grow()) ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
      return TRUE;
    };
  }

  bool grow() noexcept {
    try {
      free_in_buffer = bytes.size();
      bytes.resize(2 * free_in_buffer);
      next_output_byte = &bytes[free_in_buffer];
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  Bytes bytes;
};

std::size_t segment_end(const Bytes& file, std::size_t at) {
  return at + 2 + (file[at + 2] << 8 | file[at + 3]);
}

std::size_t find_segment(const Bytes& file, std::uint8_t marker) {
  std::size_t at = 2;
  while (file[at + 1] != marker) at = segment_end(file, at);
  return at;
}

Bytes prefixed(std::string_view prefix, ByteSpan bytes) {
  Bytes joined(prefix.size() + bytes.size());
  std::ranges::copy(bytes, std::ranges::copy(prefix, joined.begin()).out);
  return joined;
}

/// Compresses the image to a whole file. The two steps may call libjpeg, before and after its start.
template <class Prepare, class WriteSegments>
Bytes compressed(const Image& image, int quality, const Prepare& prepare,
                 const WriteSegments& write_segments) {
  jpeg::Encoder codec;
  GrowingOutput output(4096 + packed_bytes(image.shape()) / 8);
  std::vector<JSAMPROW> rows = jpeg::row_pointers(image);
  codec.trap.run([&] {
    jpeg::set_up(codec, image.channels(), quality);
    codec.dest = &output;
    codec.image_width = image.width();
    codec.image_height = image.height();
    prepare(codec);
    jpeg_start_compress(&codec, TRUE);
    write_segments(codec);
    jpeg_write_scanlines(&codec, rows.data(), rows.size());
    jpeg_finish_compress(&codec);
  });
  output.bytes.resize(output.bytes.size() - output.free_in_buffer);
  return std::move(output.bytes);
}

std::size_t header_length(const Bytes& file) { return segment_end(file, find_segment(file, start_of_scan)); }

/// All that comes before the scan. It is that of a picture of one pixel, with the true size put in.
Bytes header_of(const Shape& shape, const Metadata& metadata, int quality) {
  const std::optional<std::array<int, 2>> density = jpeg_density(metadata.pixel_size_um);
  std::vector<Bytes> segments{prefixed(exif_prefix, write_exif(metadata, shape, OutputFormat::jpeg))};
  if (!metadata.xmp.empty()) {
    segments.push_back(prefixed(
        xmp_prefix, {reinterpret_cast<const std::uint8_t*>(metadata.xmp.data()), metadata.xmp.size()}));
  }
  const auto prepare = [&](jpeg_compress_struct& codec) {
    const int mcu_side = DCTSIZE * codec.comp_info[0].v_samp_factor;
    codec.restart_interval = StripEncoder::strip_rows / mcu_side * divide_up(shape.width, mcu_side);
    if (!density) return;
    codec.density_unit = 1;
    codec.X_density = (*density)[0];
    codec.Y_density = (*density)[1];
  };
  const auto write_segments = [&](jpeg_compress_struct& codec) {
    for (const Bytes& segment : segments)
      jpeg_write_marker(&codec, JPEG_APP0 + 1, segment.data(), segment.size());
    const Bytes& profile = metadata.icc_profile;
    if (!profile.empty()) jpeg_write_icc_profile(&codec, profile.data(), profile.size());
  };
  std::array<std::uint8_t, 3> black{};
  Bytes header = compressed(Image::wrap(black.data(), {1, 1, std::min(3, shape.channels)}), quality, prepare,
                            write_segments);
  header.resize(header_length(header));
  std::size_t at = find_segment(header, start_of_frame) + 5;
  for (const int side : {shape.height, shape.width}) {
    header[at++] = side >> 8;
    header[at++] = side & 255;
  }
  return header;
}

class JpegEncoder final : public StripEncoder {
 public:
  JpegEncoder(std::function<void(ByteSpan)> write, const Shape& shape, const Metadata& metadata, int quality)
      : write_(std::move(write)), quality_(quality) {
    write_(header_of(shape, metadata, quality));
  }

  Strip encode(const Image& rows, int /*index*/) const override {
    constexpr std::size_t end_marker_bytes = 2;
    const auto nothing = [](jpeg_compress_struct&) {};
    Bytes bytes = compressed(converted(rows, std::min(3, rows.channels()), ElementType::u8), quality_,
                             nothing, nothing);
    bytes.resize(bytes.size() - end_marker_bytes);
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(header_length(bytes)));
    return {std::move(bytes)};
  }

  void append(const Strip& strip, int index) override {
    if (index > 0) write_marker(JPEG_RST0 + (index - 1) % 8);
    write_(strip.bytes);
  }

  void finish() override { write_marker(JPEG_EOI); }

 private:
  void write_marker(int code) { write_(std::array<std::uint8_t, 2>{0xFF, static_cast<std::uint8_t>(code)}); }

  std::function<void(ByteSpan)> write_;
  int quality_;
};

}  // namespace

std::optional<std::array<int, 2>> jpeg_density(std::array<double, 2> pixel_size_um) {
  std::array<int, 2> density{};
  for (const int axis : {0, 1}) {
    const double exact = pixel_size_um[axis] > 0 ? micrometres_per_inch / pixel_size_um[axis] : 0;
    if (!(exact >= 1 && exact <= 65535 && std::abs(exact - std::round(exact)) <= exact / 1000))
      return std::nullopt;
    density[axis] = static_cast<int>(std::lround(exact));
  }
  return density;
}

std::unique_ptr<StripEncoder> start_jpeg(std::function<void(ByteSpan)> write, const Shape& shape,
                                         const Metadata& metadata, int quality) {
  return std::make_unique<JpegEncoder>(std::move(write), shape, metadata, quality);
}

}  // namespace pixmoor
