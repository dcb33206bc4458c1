#pragma once

#include <array>
#include <cstdint>

#include "pixmoor/colour.h"
#include "pixmoor/device_array.h"
#include "pixmoor/export.h"

namespace pixmoor {

/// How a frame's samples lie in its planes. Chroma planes of half the size are rounded up.
enum class PixelFormat : std::uint8_t {
  rgb,      ///< One plane of 3 x u8.
  grey,     ///< Luma alone.
  nv12,     ///< Luma, then a plane of 2 x u8 at half the width and height.
  p010,     ///< As nv12 in u16, with 10 bits at the top.
  i420,     ///< Three planes of u8; chroma at half the width and height.
  i420_10,  ///< The same in u16, with 10 bits at the bottom.
  i422,
  i422_10,
  i444,
  i444_10,
  yuyv,  ///< One plane of 2 x u8, of an even width.
  bgr,   ///< As rgb, with blue first.
  uyvy,  ///< As yuyv, with chroma first.
};

/// `automatic` is BT.601 below 720 lines, and BT.709 from there up.
enum class ColourMatrix : std::uint8_t { automatic, bt601, bt709, bt2020 };

/// RGB formats always use the full range.
enum class ColourRange : std::uint8_t { limited, full };

/// Where a chroma sample lies among its pixels: `left` as in H.264, `centre` as in JPEG.
enum class ChromaSiting : std::uint8_t { left, centre, top_left };

struct PIXMOOR_API VideoFormat {
  int width = 0;
  int height = 0;
  PixelFormat pixels = PixelFormat::nv12;
  ColourMatrix matrix = ColourMatrix::automatic;
  ColourRange range = ColourRange::limited;
  ChromaSiting siting = ChromaSiting::left;
  /// A pixel's width over its height. Rigs are of the picture with square pixels, and not mirrored; the
  /// conversions below leave it as it is stored.
  double pixel_aspect = 1;
  bool mirrored = false;      ///< Whether it is stored with left and right exchanged.
  ColourEncoding encoding{};  ///< Of the red, green and blue that the samples stand for.

  /// The matrix that `automatic` stands for, or else `matrix` itself.
  ColourMatrix chosen_matrix() const {
    return matrix != ColourMatrix::automatic ? matrix
           : height < 720                    ? ColourMatrix::bt601
                                             : ColourMatrix::bt709;
  }
  /// Returns the shape of a plane, which is empty if `index` is past the last one.
  Shape plane(int index) const;
  bool operator==(const VideoFormat&) const = default;
};

/// Marks a video as an equirectangular view that goes all the way round. It may lack the sphere's top and
/// bottom, by these shares of its 180 degrees.
struct SphereCoverage {
  double missing_top = 0;
  double missing_bottom = 0;

  bool operator==(const SphereCoverage&) const = default;
};

template <class Plane>
struct BasicFrame {
  VideoFormat format;
  std::array<Plane, 3> planes{};
  double time = 0;  ///< In seconds, on any clock that all cameras share.
};
using Frame = BasicFrame<DeviceArray>;
using HostFrame = BasicFrame<Image>;

/// Uninitialised, with packed planes in one allocation.
PIXMOOR_API Frame allocate_frame(Stream& stream, const VideoFormat& format,
                                 std::source_location where = std::source_location::current());

/// Enqueues a conversion to RGB or RGBA of u8 or u16, with chroma interpolated linearly.
PIXMOOR_API void to_rgb(Stream& stream, const Frame& source, const DeviceArray& target);
PIXMOOR_API DeviceArray to_rgb(Stream& stream, const Frame& source);

/// Enqueues the opposite conversion.
PIXMOOR_API void from_rgb(Stream& stream, const DeviceArray& source, const Frame& target);

/// Enqueues a conversion to another format of the same size. Colours are converted where both formats state
/// their encodings, and HDR that the target cannot hold is tone-mapped.
PIXMOOR_API void convert_frame(Stream& stream, const Frame& source, const Frame& target);

}  // namespace pixmoor
