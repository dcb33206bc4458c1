// Reads BMP and binary PNM through stb_image. It notices neither truncation nor a PNM's largest value, so the
// headers are looked at here too.
#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/fail.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/pixel_forms.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_ONLY_PNM
#define STBI_ONLY_PSD  // Never reached, but from 2.28 on the code for PNM needs a function of it.
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>

namespace pixmoor {
namespace {

int size_for_stb(ByteSpan bytes) {
  if (bytes.size() > INT32_MAX) fail<InputError>("BMP and PNM are read only up to 2 GB; convert it to TIFF");
  return static_cast<int>(bytes.size());
}

Image load(ByteSpan bytes, ElementType type, const char* format) {
  Shape shape{.type = type};
  const auto call = [&](auto function) -> void* {
    return function(bytes.data(), size_for_stb(bytes), &shape.width, &shape.height, &shape.channels, 0);
  };
  const std::unique_ptr<void, decltype(&stbi_image_free)> pixels(
      type == ElementType::u16 ? call(stbi_load_16_from_memory) : call(stbi_load_from_memory),
      stbi_image_free);
  if (!pixels)
    fail<InputError>("this {} is not read ({}); convert it to PNG or TIFF", format, stbi_failure_reason());
  Image image = allocate_decoded(shape.width, shape.height, shape.channels, type);
  std::memcpy(image.row(0), pixels.get(), image.pitch() * image.height());
  return image;
}

/// A little-endian number, or 0 beyond the end.
std::uint32_t number_at(ByteSpan bytes, std::size_t at, std::size_t size = 4) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < size && at + size <= bytes.size(); ++i)
    value |= std::uint32_t{bytes[at + i]} << 8 * i;
  return value;
}

bool is_grey(const Image& rgb) {
  for (const std::uint8_t* pixel = rgb.row(0); pixel != rgb.row(rgb.height()); pixel += rgb.channels()) {
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
  }
  return true;
}

/// Takes the next number of a PNM's header off `text`, or returns 0.
std::uint32_t take_number(std::string_view& text) {
  const auto skip_to = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
  constexpr std::string_view blanks = " \t\r\n\v\f";
  for (skip_to(text.find_first_not_of(blanks)); text.starts_with('#');
       skip_to(text.find_first_not_of(blanks)))
    skip_to(text.find_first_of("\r\n"));
  std::uint32_t value = 0;
  skip_to(std::from_chars(text.data(), text.data() + text.size(), value).ptr - text.data());
  return value;
}

// PNM is big-endian, which versions of stb_image have overlooked.
bool stb_swaps_bytes() {
  static const bool swaps = [] {
    constexpr std::array<std::uint8_t, 15> one{'P', '5', ' ', '1', ' ',  '1', ' ', '6',
                                               '5', '5', '3', '5', '\n', 0,   1};
    return *load(one, ElementType::u16, "PNM").row<std::uint16_t>(0) != 1;
  }();
  return swaps;
}

template <class T>
void scale_to_white(const Image& image, std::uint32_t largest, bool swaps) {
  constexpr std::uint32_t white = std::numeric_limits<T>::max();
  if (largest == white && !swaps) return;
  for (T& sample : std::span(image.row<T>(0), image.row<T>(image.height()))) {
    const std::uint32_t value = swaps ? (sample >> 8 | sample << 8) & white : sample;
    sample = (std::min(value, largest) * white + largest / 2) / largest;
  }
}

}  // namespace

Decoded decode_bmp(ByteSpan bytes) {
  constexpr std::size_t info_at = 14;
  const auto info = [&](std::size_t at, std::size_t size = 4) {
    return at < number_at(bytes, info_at) ? number_at(bytes, info_at + at, size) : 0;
  };
  const bool is_short = info(0) == 12;  // OS/2's header
  const double width = is_short ? info(4, 2) : info(4);
  const double height = is_short ? info(6, 2) : std::abs(1.0 * static_cast<std::int32_t>(info(8)));
  const std::uint32_t bits = info(is_short ? 10 : 14, 2);
  if (const std::uint32_t compression = info(16); compression != 0 && compression != 3)
    fail<InputError>("a compressed BMP is not read; convert it to PNG or TIFF");
  const double row_bytes = std::ceil(width * bits / 32) * 4;
  // The last row may lack its padding.
  if (bits == 0 || number_at(bytes, 10) + row_bytes * height - 3 > static_cast<double>(bytes.size()))
    fail<InputError>("the BMP is truncated");
  Decoded decoded{load(bytes, ElementType::u8, "BMP"), {}};
  // Grey is stored as a palette.
  if (bits <= 8 && is_grey(decoded.image)) decoded.image = converted(decoded.image, 1, ElementType::u8);
  decoded.tags.dpi = {std::round(info(24) * 0.0254), std::round(info(28) * 0.0254)};
  constexpr std::uint32_t embedded_profile = 0x4D424544;
  const std::size_t profile_at = info_at + info(112);
  if (info(56) == embedded_profile && profile_at + info(116) <= bytes.size())
    adopt_profile(decoded.tags, bytes.subspan(profile_at, info(116)));
  return decoded;
}

Decoded decode_pnm(ByteSpan bytes) {
  std::string_view rest = as_text(bytes).substr(2);
  const double width = take_number(rest);
  const double height = take_number(rest);
  const std::uint32_t largest = take_number(rest);
  if (width * height == 0 || largest == 0 || largest > 65535)
    fail<InputError>("the PNM's header is damaged or truncated");
  const bool is_deep = largest > 255;
  if (width * height * (bytes[1] == '6' ? 3 : 1) * (is_deep ? 2 : 1) + 1 > static_cast<double>(rest.size()))
    fail<InputError>("the PNM is truncated");
  const Image image = load(bytes, is_deep ? ElementType::u16 : ElementType::u8, "PNM");
  is_deep ? scale_to_white<std::uint16_t>(image, largest, stb_swaps_bytes())
          : scale_to_white<std::uint8_t>(image, largest, false);
  return {image, {}};
}

}  // namespace pixmoor
