// The decoders and encoders of each image format. They throw InputErrors that give the cause, and the caller
// adds the file's name.
#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "base/file.h"
#include "io/microscopy/stack.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

using ByteSpan = std::span<const std::uint8_t>;

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// What EXIF or a TIFF's tags say.
struct Tags {
  int orientation = 1;  ///< 1 to 8.
  double focal_px = 0;  ///< 0 if the tags give no focal length.
  Metadata metadata;
  std::array<double, 2> dpi{};
  int pages = 1;
  int unused_channels = 0;  ///< The file's channels other than colour and alpha.
  Stack stack;
  std::optional<Location> location;
  Bytes cmyk_profile;  ///< It is kept out of the metadata, since no photo stays CMYK.
};

inline bool is_valid(const Location& place) {
  return std::abs(place.latitude) <= 90 && std::abs(place.longitude) <= 180 &&
         std::abs(place.altitude_m.value_or(0)) < 0x1p32 && std::isfinite(place.heading_degrees.value_or(0));
}

inline constexpr double micrometres_per_inch = 25400;

/// Converts a TIFF or EXIF resolution to dots per inch. `unit` is 1 for none, 2 for inches, 3 for
/// centimetres.
inline std::array<double, 2> to_dpi(double across, double down, double unit) {
  const double factor = unit == 3 ? 2.54 : unit == 1 ? 0 : 1;
  return {across * factor, down * factor};
}

struct Decoded {
  Image image;  ///< As stored, not yet upright: grey or RGB, with or without alpha.
  Tags tags;
};

/// Allocates an image of the size that a file's header states. Throws InputError if that exceeds the limit.
Image allocate_decoded(std::uint32_t width, std::uint32_t height, int channels,
                       ElementType type = ElementType::u8);

Decoded decode_jpeg(ByteSpan bytes);
Tags read_jpeg_tags(ByteSpan bytes);
Decoded decode_png(ByteSpan bytes);
Decoded decode_tiff(ByteSpan bytes);
/// Reads only that plane of the file. Of the tags it gives only the orientation.
Decoded decode_tiff_plane(const std::filesystem::path& path, const PlaneAddress& plane);
struct TiffAuthor {
  std::string software;
  std::string xmp;
  bool is_bilevel = false;
};
/// Reads only the first directory. Empty if the file is damaged.
TiffAuthor read_tiff_author(const std::filesystem::path& file);
Decoded decode_heif(ByteSpan bytes);
Decoded decode_webp(ByteSpan bytes);
Decoded decode_bmp(ByteSpan bytes);
Decoded decode_pnm(ByteSpan bytes);
Decoded decode_exr(ByteSpan bytes);
/// Whether the start of an OpenEXR file names pixmoor as its software. It needs no module.
bool is_own_exr(ByteSpan start);
Decoded decode_raw(ByteSpan bytes);
/// Throws what decode_raw would, in less time.
void verify_raw(ByteSpan bytes);

/// Writes a file from strips of rows, which are compressed independently and so in parallel.
class StripEncoder {
 public:
  /// Every strip has this many rows, except that the last may have fewer.
  static constexpr int strip_rows = 64;

  struct Strip {
    Bytes bytes;
    std::uint32_t checksum = 0;
  };

  StripEncoder() = default;
  StripEncoder(const StripEncoder&) = delete;
  StripEncoder& operator=(const StripEncoder&) = delete;
  virtual ~StripEncoder() = default;

  /// Compresses one strip. Several threads may call it at once.
  virtual Strip encode(const Image& rows, int index) const = 0;
  /// Writes a compressed strip to the file. Call it with the strips in order.
  virtual void append(const Strip& strip, int index) = 0;
  virtual void finish() = 0;
};

inline constexpr int max_jpeg_side = 65500;

std::unique_ptr<StripEncoder> start_jpeg(std::function<void(ByteSpan)> write, const Shape& shape,
                                         const Metadata& metadata, int quality);
std::unique_ptr<StripEncoder> start_png(OutputFile& file, const Shape& shape, const Metadata& metadata);
/// Where a picture lies in a larger one.
struct PagePosition {
  int x = 0;
  int y = 0;
  int full_width = 0;
  int full_height = 0;
  std::string name;  ///< What an editor calls the layer.
};
/// It takes a page for each plane of `axes`, and `finish` ends one page. With `is_ome` they are described in
/// OME-XML, and otherwise for ImageJ.
std::unique_ptr<StripEncoder> start_tiff(OutputFile& file, Shape shape, const Metadata& metadata,
                                         const PlaneAxes& axes, bool is_ome,
                                         const std::optional<PagePosition>& placement);
/// Throws InputError, naming the file, if OpenEXR's module is absent.
void require_exr_module(const std::filesystem::path& path);
std::unique_ptr<StripEncoder> start_exr(OutputFile& file, const Shape& shape, const Metadata& metadata);

/// A pixel size as the whole dots per inch that a JPEG can state, if those are within a thousandth of it.
std::optional<std::array<int, 2>> jpeg_density(std::array<double, 2> pixel_size_um);

/// Each returns the name and version of a codec library.
std::string jpeg_library();
std::string png_library();
std::string tiff_library();
/// These libraries are loaded on demand, so each may return the reason why it is absent.
std::string heif_library();
std::string webp_library();
std::string exr_library();
std::string raw_library();

}  // namespace pixmoor
