#include "io/image/tiff/tiff_samples.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "runtime/host_prelude.h"

namespace pixmoor::tiff {
namespace {

struct SampleForm {
  explicit SampleForm(const File& file)
      : bits(file.get<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        format(file.get<std::uint16_t>(TIFFTAG_SAMPLEFORMAT)) {
    const bool is_whole = bits == 8 || bits == 16 || bits == 32;
    const bool is_known = format == SAMPLEFORMAT_IEEEFP ? bits == 16 || bits == 32 || bits == 64
                          : format == SAMPLEFORMAT_INT  ? is_whole
                          : format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID ? is_whole || bits < 16
                                                                                       : false;
    if (!is_known) {
      fail<InputError>(
          "TIFF samples of {} bits in format {} are not read; save it with integers of 8, 16 or 32 bits, or "
          "with "
          "floats of 16, 32 or 64",
          bits, format);
    }
  }

  /// A type of the right size. Integers are yet to be interpreted.
  ElementType container() const {
    if (format == SAMPLEFORMAT_IEEEFP) return bits == 16 ? ElementType::f16 : ElementType::f32;
    return bits == 8 ? ElementType::u8 : bits <= 16 ? ElementType::u16 : ElementType::i32;
  }

  int bits;
  int format;
};

/// The strips or tiles that a file's samples are cut into.
struct Pieces {
  Pieces(const File& file, const Shape& shape)
      : are_tiles(TIFFIsTiled(file.handle) != 0),
        width(are_tiles ? file.get<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width),
        height(are_tiles
                   ? file.get<std::uint32_t>(TIFFTAG_TILELENGTH)
                   : std::min<std::uint32_t>(file.get<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height)),
        samples(file.get<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                    ? 1
                    : file.get<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)) {}

  bool are_tiles;
  std::uint32_t width;
  std::uint32_t height;
  int samples;  ///< How many of a pixel's samples one piece holds.
};

// Narrows doubles, or widens packed integers, whose highest bit comes first.
void unpack_row(const std::uint8_t* in, int bits, std::size_t count, std::uint8_t* out) {
  if (bits == 64) {
    std::transform(reinterpret_cast<const double*>(in), reinterpret_cast<const double*>(in) + count,
                   reinterpret_cast<float*>(out), [](double value) { return static_cast<float>(value); });
    return;
  }
  std::uint32_t held = 0;
  int held_bits = 0;
  for (std::uint16_t& value : std::span(reinterpret_cast<std::uint16_t*>(out), count)) {
    for (; held_bits < bits; held_bits += 8) held = held << 8 | *in++;
    held_bits -= bits;
    value = held >> held_bits & ((1U << bits) - 1);
  }
}

// Copies from the piece's sample `skipped` on, to the image's channel `plane` on.
void place(const Image& piece, const Image& image, int left, int top, int plane, int skipped) {
  const std::size_t element = element_bytes(image.shape().type);
  const std::size_t kept = std::min(piece.channels() - skipped, image.channels() - plane) * element;
  const int width = std::min(piece.width(), image.width() - left);
  for (int y = 0; y < std::min(piece.height(), image.height() - top); ++y) {
    std::uint8_t* out = image.row(top + y) + left * image.shape().pixel_bytes() + plane * element;
    if (piece.channels() == image.channels()) {
      std::memcpy(out, piece.row(y), width * kept);
      continue;
    }
    for (int x = 0; x < width; ++x) {
      std::memcpy(out + x * image.shape().pixel_bytes(),
                  piece.row(y) + x * piece.shape().pixel_bytes() + skipped * element, kept);
    }
  }
}

void fill(const File& file, const Image& image, int first, int bits) {
  const Pieces pieces(file, image.shape());
  if (pieces.samples > 64) fail<InputError>("the TIFF has {} samples a pixel", pieces.samples);
  // libtiff clears a whole tile that it cannot read, so a wild size would fill the memory.
  constexpr double usual_tile_side = 8192;
  if (pieces.width > std::max(usual_tile_side, 2.0 * image.width()) ||
      pieces.height > std::max(usual_tile_side, 2.0 * image.height()))
    fail<InputError>("the TIFF is damaged: its tiles of {}x{} far exceed its size", pieces.width,
                     pieces.height);
  const ElementType type = image.shape().type;
  const Image piece = allocate_decoded(pieces.width, pieces.height, pieces.samples, type);
  const bool is_as_stored = static_cast<std::size_t>(bits) == 8 * element_bytes(type);
  const Image stored =
      is_as_stored ? piece : allocate_decoded(pieces.width, pieces.height, 2 * pieces.samples, type);
  const std::size_t row_samples = std::size_t{pieces.width} * pieces.samples;
  const std::size_t row_bytes = (row_samples * bits + 7) / 8;
  for (int plane = 0; plane < image.channels(); plane += pieces.samples) {
    const int sample = pieces.samples == 1 ? first + plane : 0;
    for (int top = 0; top < image.height(); top += piece.height()) {
      for (int left = 0; left < image.width(); left += piece.width()) {
        const int rows = pieces.are_tiles ? piece.height() : std::min(piece.height(), image.height() - top);
        const auto wanted = static_cast<tmsize_t>(row_bytes * rows);
        const std::uint32_t index = pieces.are_tiles ? TIFFComputeTile(file.handle, left, top, 0, sample)
                                                     : TIFFComputeStrip(file.handle, top, sample);
        const auto read = pieces.are_tiles ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        // For an uncompressed piece that the file does not list, libtiff would return the file's first bytes.
        if (TIFFGetStrileOffset(file.handle, index) == 0 ||
            read(file.handle, index, stored.row(0), wanted) != wanted)
          refuse(file);
        for (int y = 0; y < rows && !is_as_stored; ++y)
          unpack_row(stored.row(0) + y * row_bytes, bits, row_samples, piece.row(y));
        place(piece, image, left, top, plane, first % pieces.samples);
      }
    }
  }
}

template <class T>
std::span<T> all_of(const Image& image) {
  return {image.row<T>(0), image.row<T>(image.height())};
}

template <class T>
Image in_picture_type(const Image& integers) {
  const std::span<T> values = all_of<T>(integers);
  const bool fits =
      std::ranges::all_of(values, [](std::int64_t value) { return value >= 0 && value <= 65535; });
  if (fits && sizeof(T) <= 2) return integers;
  Image result(
      {integers.width(), integers.height(), integers.channels(), fits ? ElementType::u16 : ElementType::f32});
  if (fits) {
    std::ranges::copy(values, result.row<std::uint16_t>(0));
  } else {
    std::ranges::copy(values, result.row<float>(0));
  }
  return result;
}

Image interpreted(const Image& image, const SampleForm& form) {
  if (form.format == SAMPLEFORMAT_INT) {
    return form.bits == 8    ? in_picture_type<std::int8_t>(image)
           : form.bits == 16 ? in_picture_type<std::int16_t>(image)
                             : in_picture_type<std::int32_t>(image);
  }
  return image.shape().type == ElementType::i32 ? in_picture_type<std::uint32_t>(image) : image;
}

void invert_first_channel(const Image& image, const SampleForm& form) {
  const auto invert = [&]<class T>(T /*type*/, const auto& inverse) {
    const std::span<T> values = all_of<T>(image);
    for (std::size_t i = 0; i < values.size(); i += image.channels()) values[i] = inverse(values[i]);
  };
  const auto flip = [white = static_cast<std::uint32_t>((1ULL << std::min(form.bits, 32)) - 1)](auto value) {
    return value ^ white;
  };
  const ElementType type = image.shape().type;
  if (type == ElementType::u8) invert(std::uint8_t{}, flip);
  if (type == ElementType::u16) invert(std::uint16_t{}, flip);
  if (type == ElementType::i32) invert(std::uint32_t{}, flip);
  if (type == ElementType::f32) invert(0.0F, [](float value) { return 1 - value; });
  if (type == ElementType::f16)
    invert(std::uint16_t{},
           [](std::uint16_t half) { return kernels::to_half(1 - kernels::from_half(half)); });
}

}  // namespace

void refuse(const File& file) {
  fail<InputError>("the TIFF is damaged or truncated: {}",
                   file.error[0] != '\0' ? file.error.data() : "it lacks data");
}

bool has_float_samples(const File& file) {
  return file.get<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
}

Image read_samples(const File& file, int first, int count) {
  const SampleForm form(file);
  const Image image = allocate_decoded(file.get<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                       file.get<std::uint32_t>(TIFFTAG_IMAGELENGTH), count, form.container());
  fill(file, image, first, form.bits);
  if (file.get<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE)
    invert_first_channel(image, form);
  return interpreted(image, form);
}

}  // namespace pixmoor::tiff
