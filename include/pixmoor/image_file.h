#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pixmoor/colour.h"
#include "pixmoor/export.h"
#include "pixmoor/image.h"

namespace pixmoor {

/// Where a picture was taken.
struct Location {
  double latitude = 0;   ///< In degrees north.
  double longitude = 0;  ///< In degrees east.
  std::optional<double> altitude_m{};
  std::optional<double> heading_degrees{};  ///< Of the picture's middle, clockwise from north.
  bool is_heading_magnetic = false;

  bool operator==(const Location&) const = default;
};

/// The metadata of an image file. Any field may be empty.
struct Metadata {
  std::vector<std::uint8_t> icc_profile{};
  std::string camera_make{};
  std::string camera_model{};
  std::string taken{};  ///< As in EXIF: "2024:05:31 18:02:59".
  std::string artist{};
  std::string copyright{};
  std::string xmp{};          ///< Written, but not read.
  ColourEncoding encoding{};  ///< What the file's tags say. It counts only if there is no `icc_profile`.
  std::string lens_model{};
  /// A drone's yaw (clockwise from north), pitch (upwards) and roll (clockwise). Read, but not written.
  std::optional<std::array<double, 3>> gimbal_degrees{};
  /// The width and height of a pixel on a microscope's specimen, in micrometres; 0 if unknown.
  std::array<double, 2> pixel_size_um{};
  /// The exposure time times the ISO speed over the square of the f-number; 0 if unknown. Read, but not
  /// written.
  double exposure = 0;
  /// Written, but not read: a file's is in Photo::location, so that it is not passed on by mistake.
  std::optional<Location> location{};

  bool operator==(const Metadata&) const = default;
};

struct Photo {
  Image image;          ///< Upright: grey, RGB or RGBA, of u8 or u16, or of linear light in f16 or f32.
  std::string name{};   ///< What results and messages call it; the path, for a file.
  double focal_px = 0;  ///< A hint, such as from EXIF; 0 if unknown.
  Image mask{};  ///< An optional u8 mask of the same size. A pixel is used unless its mask or its alpha is 0.
  Metadata metadata{};
  std::array<double, 2> dpi{};  ///< Horizontal and vertical; 0 if the file does not say.
  std::optional<Location> location{};
};

/// Reads a picture of up to 1,000 megapixels, and turns it upright. It is grey or RGB; transparency becomes
/// the mask. Camera raw, OpenEXR and float TIFF give linear light. docs/files.md lists the formats.
PIXMOOR_API Photo read_photo(const std::filesystem::path& path);

/// read_photo() for a file's bytes. `name` is what the photo and errors call it. Its extension counts only
/// for camera raw formats that begin as TIFF does, such as DNG.
PIXMOOR_API Photo decode_photo(std::span<const std::uint8_t> bytes, const std::string& name = "the data");

/// Writes grey, RGB or RGBA by the extension: u8 or u16 as JPEG (8 bits, no alpha), PNG or TIFF, and linear
/// f16 or f32 as OpenEXR or TIFF. A failure leaves an earlier file as it was, and a read-only one stays.
PIXMOOR_API void write_image(const std::filesystem::path& path, const Image& image, int jpeg_quality = 92,
                             const Metadata& metadata = {});

/// Returns the bytes that write_image() would put in a file with that extension, such as ".png" or "png".
PIXMOOR_API std::vector<std::uint8_t> encode_image(std::string_view extension, const Image& image,
                                                   int jpeg_quality = 92, const Metadata& metadata = {});

/// As write_image(), for a picture made from several photos. The file is marked as a composite, so that later
/// stitches of its folder skip it.
PIXMOOR_API void write_composite(const std::filesystem::path& path, const Image& image);

/// write_image() for a picture that arrives in bands, and may be larger than memory. The file appears with
/// the last row.
class PIXMOOR_API ImageWriter {
 public:
  /// With `force` it replaces a read-only file too.
  ImageWriter(const std::filesystem::path& path, const Shape& shape, int jpeg_quality = 92,
              const Metadata& metadata = {}, bool force = false);

  /// Writes the next rows. Bands whose heights are multiples of 64 are not copied.
  void write(const Image& band);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Writes one channel of u8 as a PNG of one bit, or as a Group 4 TIFF. 0 is black, and all else white.
PIXMOOR_API void write_bilevel(const std::filesystem::path& path, const Image& image,
                               std::array<double, 2> dpi = {});

enum class OutputFormat : std::uint8_t { jpeg, png, tiff, exr };

/// Returns the format for the path's extension. It throws the error that writing would, for an unknown
/// extension or an unwritable folder, so that a job can fail before it starts.
PIXMOOR_API OutputFormat require_writable_image(const std::filesystem::path& path);

/// As require_writable_image(), for the formats that write_bilevel() supports.
PIXMOOR_API OutputFormat require_writable_bilevel(const std::filesystem::path& path);

/// Throws the error that writing an image of this size would, without writing anything.
PIXMOOR_API void require_writable_size(const std::filesystem::path& path, int width, int height);

/// As u8, with `white` as 255; u8 stays as it is. Floats get sRGB's curve, and for them 0 chooses a white.
PIXMOOR_API Image to_8_bits(const Image& image, double white);

}  // namespace pixmoor
