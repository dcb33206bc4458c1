#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "io/codec.h"
#include "runtime/fail.h"

namespace pixmoor {
namespace {

/// libpng's state for reading from memory. Its errors jump out of its C frames, and then become exceptions.
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes)
      : png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, leave, [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)),
        rest_(bytes) {
    if (info == nullptr) {
      png_destroy_read_struct(&png, nullptr, nullptr);
      fail<ResourceError>("out of host memory in the PNG codec");
    }
    png_set_read_fn(png, this, read);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  /// `calls` must hold nothing that has a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(png_jmpbuf(png)) != 0) fail<InputError>("bad PNG: {}", message_.data());
    calls();
  }

  png_structp png;
  png_infop info;

 private:
  [[noreturn]] static void leave(png_structp state, png_const_charp message) {
    auto& text = static_cast<Reader*>(png_get_error_ptr(state))->message_;
    std::snprintf(text.data(), text.size(), "%s", message);
    png_longjmp(state, 1);
  }

  static void read(png_structp state, png_bytep target, std::size_t count) {
    auto& rest = static_cast<Reader*>(png_get_io_ptr(state))->rest_;
    if (count > rest.size()) png_error(state, "it is truncated");
    std::memcpy(target, rest.data(), count);
    rest = rest.subspan(count);
  }

  std::span<const std::uint8_t> rest_;
  std::array<char, 256> message_{};
};

}  // namespace

std::string png_library() { return fmt::format("libpng {}", png_get_libpng_ver(nullptr)); }

bool is_png(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= signature_bytes && png_sig_cmp(bytes.data(), 0, signature_bytes) == 0;
}

Decoded decode_png(std::span<const std::uint8_t> bytes) {
  Reader reader(bytes);
  png_structp png = reader.png;
  png_infop info = reader.info;
  reader.run([&] {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // allocate_decoded has the limit
    png_read_info(png, info);
  });
  const bool colour = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0;
  Decoded decoded{
      allocate_decoded(png_get_image_width(png, info), png_get_image_height(png, info), colour ? 3 : 1), {}};
  reader.run([&] {
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_strip_alpha(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < decoded.image.height(); ++y) png_read_row(png, decoded.image.row(y), nullptr);
    }
    png_read_end(png, info);
  });
  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) decoded.exif.assign(exif, exif + exif_size);
  return decoded;
}

Bytes encode_png(const Image& image) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = image.width();
  header.height = image.height();
  header.format = image.channels() == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
  header.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  Bytes bytes(size);
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, image.row(0),
                                static_cast<png_int_32>(image.pitch()), nullptr) == 0) {
    fail<InputError>("cannot encode a PNG: {}", header.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace pixmoor
