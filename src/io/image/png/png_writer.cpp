// A parallel PNG encoder. libpng compresses on one thread, so the chunks are written here instead. Each strip
// is deflated on its own and flushed to a byte boundary, so that the strips join into one zlib stream.
#include <libdeflate.h>
#include <zlib.h>

#include <bit>
#include <cmath>

#include "base/fail.h"
#include "base/integer_math.h"
#include "colour/colour_codes.h"
#include "io/image/metadata/exif.h"
#include "io/image/png/run_length_deflate.h"

namespace pixmoor {
namespace {

void append_word(Bytes& bytes, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(static_cast<std::uint8_t>(value >> shift));
}

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

// Applies PNG's Up filter to the rows. The first row gets Sub, since the row above it is in another strip.
Bytes filtered(const Image& rows) {
  const std::size_t length = rows.shape().row_bytes();
  const std::size_t pixel = rows.shape().pixel_bytes();
  const bool swaps = rows.shape().type == ElementType::u16 && std::endian::native == std::endian::little;
  Bytes bytes((length + 1) * rows.height());
  for (int y = 0; y < rows.height(); ++y) {
    std::uint8_t* out = &bytes[y * (length + 1)];
    const std::uint8_t* row = rows.row(y);
    *out++ = y == 0 ? 1 : 2;
    if (y == 0) {
      std::transform(row + pixel, row + length, row, std::copy_n(row, pixel, out), std::minus());
    } else {
      std::transform(row, row + length, rows.row(y - 1), out, std::minus());
    }
    for (std::size_t i = 0; swaps && i < length; i += 2) std::swap(out[i], out[i + 1]);
  }
  return bytes;
}

class PngEncoder final : public StripEncoder {
 public:
  PngEncoder(OutputFile& file, const Shape& shape, const Metadata& metadata) : file_(file), shape_(shape) {
    file.write(bytes_of("\x89PNG\r\n\x1A\n"));
    Bytes header;
    append_word(header, shape.width);
    append_word(header, shape.height);
    const std::uint8_t colour_type = (shape.channels > 2 ? 2 : 0) + (shape.channels % 2 == 0 ? 4 : 0);
    header.insert(header.end(),
                  {static_cast<std::uint8_t>(8 * element_bytes(shape.type)), colour_type, 0, 0, 0});
    write_chunk("IHDR", header);
    // EXIF and XMP identify the writer, and provenance_of() reads only a file's start. They therefore come
    // before the ICC profile, which may be long.
    write_chunk("eXIf", write_exif(metadata, shape, OutputFormat::png));
    if (!metadata.xmp.empty())
      write_chunk("iTXt", bytes_of("XML:com.adobe.xmp" + std::string(5, '\0') + metadata.xmp));
    if (is_hdr(metadata.encoding.transfer)) {
      const auto [primaries, transfer] = codes_of(metadata.encoding);
      // The last two values mean RGB and full range.
      write_chunk("cICP", {static_cast<std::uint8_t>(primaries), static_cast<std::uint8_t>(transfer), 0, 1});
    }
    if (!metadata.icc_profile.empty()) write_profile(metadata.icc_profile);
    write_pixel_size(metadata.pixel_size_um);
    write_chunk("IDAT", {0x78, 0x01});  // zlib's header
  }

  Strip encode(const Image& rows, int index) const override {
    const Bytes plain = filtered(rows);
    return {run_length_deflate(plain, (index + 1) * strip_rows >= shape_.height),
            libdeflate_adler32(1, plain.data(), plain.size())};
  }

  void append(const Strip& strip, int index) override {
    const int rows = std::min(strip_rows, shape_.height - index * strip_rows);
    checksum_ =
        adler32_combine(checksum_, strip.checksum, static_cast<z_off_t>((shape_.row_bytes() + 1) * rows));
    write_chunk("IDAT", strip.bytes);
  }

  void finish() override {
    Bytes trailer;
    append_word(trailer, checksum_);
    write_chunk("IDAT", trailer);
    write_chunk("IEND", {});
  }

 private:
  void write_chunk(std::string_view type, const Bytes& data) {
    Bytes head;
    append_word(head, checked_count(std::ssize(data), "a strip of the PNG"));
    for (const char letter : type) head.push_back(letter);
    const std::uint32_t of_type = libdeflate_crc32(0, &head[4], 4);
    Bytes tail;
    append_word(tail, data.empty() ? of_type : libdeflate_crc32(of_type, data.data(), data.size()));
    file_.write(head);
    file_.write(data);
    file_.write(tail);
  }

  void write_pixel_size(std::array<double, 2> micrometres) {
    Bytes chunk;
    for (const double size : micrometres) {
      if (!(size > 1e6 / 0x1p31 && size <= 1e6)) return;
      append_word(chunk, std::lround(1e6 / size));
    }
    chunk.push_back(1);  // pixels per metre
    write_chunk("pHYs", chunk);
  }

  void write_profile(const Bytes& profile) {
    Bytes chunk = bytes_of("ICC profile" + std::string(2, '\0'));
    Bytes packed(compressBound(profile.size()));
    uLongf size = packed.size();
    if (compress(packed.data(), &size, profile.data(), profile.size()) != Z_OK) throw std::bad_alloc();
    std::copy_n(packed.begin(), size, std::back_inserter(chunk));
    write_chunk("iCCP", chunk);
  }

  OutputFile& file_;
  Shape shape_;
  std::uint32_t checksum_ = 1;
};

}  // namespace

std::unique_ptr<StripEncoder> start_png(OutputFile& file, const Shape& shape, const Metadata& metadata) {
  return std::make_unique<PngEncoder>(file, shape, metadata);
}

}  // namespace pixmoor
