#include <png.h>

#include <array>
#include <bit>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "base/fail.h"
#include "colour/colour_codes.h"
#include "colour/icc.h"
#include "io/image/metadata/colour_tags.h"
#include "io/image/metadata/exif.h"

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

  /// Runs libpng calls. They may be left by longjmp, so `calls` must hold nothing that has a destructor.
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

std::optional<ColourCodes> read_cicp(png_structp png, png_infop info) {
  png_unknown_chunkp chunks = nullptr;  // only cICP is kept
  if (png_get_unknown_chunks(png, info, &chunks) == 0 || chunks->size != 4) return std::nullopt;
  return ColourCodes{chunks->data[0], chunks->data[1]};
}

/// A profile for the gAMA and cHRM chunks. It is empty if they only approximate sRGB.
Bytes profile_of_gamma_chunks(png_structp png, png_infop info, bool is_grey) {
  Chromaticities xy = chromaticities_of(ColourPrimaries::bt709);
  auto& [red, green, blue, white] = xy;
  png_get_cHRM(png, info, white.data(), &white[1], red.data(), &red[1], green.data(), &green[1], blue.data(),
               &blue[1]);
  double exponent = 0;
  const bool has_gamma = png_get_gAMA(png, info, &exponent) != 0 && exponent > 0.1 && exponent < 10;
  const bool has_usual_gamma = !has_gamma || std::abs(1 / exponent - 2.2) < 0.03;
  if (has_usual_gamma && (is_grey || named_primaries(xy) == ColourPrimaries::bt709)) return {};
  const ResponseCurve curve = has_gamma ? ResponseCurve{.gamma = 1 / exponent, .offset = 0} : ResponseCurve();
  return is_grey ? grey_icc_profile_of(curve) : icc_profile_of(xy, curve);
}

// The chunks are tried in the order of precedence that PNG's third edition gives.
void read_colour_chunks(png_structp png, png_infop info, bool is_grey, Tags& tags) {
  png_charp name = nullptr;
  int compression = 0;
  png_bytep profile = nullptr;
  png_uint_32 size = 0;
  const std::optional<ColourCodes> codes = read_cicp(png, info);
  if (codes && (codes->primaries == 1 || !is_plain_srgb(encoding_of(*codes)))) {
    tags.metadata.encoding = encoding_of(*codes);
  } else if (png_get_iCCP(png, info, &name, &compression, &profile, &size) != 0) {
    adopt_profile(tags, {profile, size});
  } else if (png_get_valid(png, info, PNG_INFO_sRGB) != 0) {
    tags.metadata.encoding = {};
  } else {
    adopt_profile(tags, profile_of_gamma_chunks(png, info, is_grey));
  }
}

}  // namespace

std::string png_library() { return fmt::format("libpng {}", png_get_libpng_ver(nullptr)); }

Decoded decode_png(ByteSpan bytes) {
  Reader reader(bytes);
  png_structp png = reader.png;
  png_infop info = reader.info;
  reader.run([&] {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // allocate_decoded has the limit
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, reinterpret_cast<png_const_bytep>("cICP"), 1);
    png_read_info(png, info);
  });
  const bool has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0 ||
                         png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const int channels =
      ((png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (has_alpha ? 1 : 0);
  const Image image =
      allocate_decoded(png_get_image_width(png, info), png_get_image_height(png, info), channels,
                       png_get_bit_depth(png, info) == 16 ? ElementType::u16 : ElementType::u8);
  reader.run([&] {
    png_set_expand(png);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != image.pitch())
      png_error(png, "its transparency does not fit its pixels");
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < image.height(); ++y) png_read_row(png, image.row(y), nullptr);
    }
    png_read_end(png, info);
  });

  png_uint_32 size = 0;
  png_bytep data = nullptr;
  Tags tags = png_get_eXIf_1(png, info, &size, &data) != 0 ? read_exif({data, size}, image.shape()) : Tags();
  // PNG stores whole pixels per metre, which cannot express 300 dpi exactly, so a near-integer is rounded.
  const auto dpi = [](double per_metre) {
    const double exact = per_metre * 0.0254;
    return std::abs(exact - std::round(exact)) < 0.0254 ? std::round(exact) : exact;
  };
  if (png_get_x_pixels_per_meter(png, info) != 0)
    tags.dpi = {dpi(png_get_x_pixels_per_meter(png, info)), dpi(png_get_y_pixels_per_meter(png, info))};
  read_colour_chunks(png, info, channels < 3, tags);
  return {image, std::move(tags)};
}

}  // namespace pixmoor
