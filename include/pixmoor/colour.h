// The colour encoding of a picture: its primaries and its transfer function.
#pragma once

#include <cstdint>

namespace pixmoor {

/// sRGB uses the `bt709` primaries. `bt601_625` are those of PAL, and `bt601_525` those of NTSC.
enum class ColourPrimaries : std::uint8_t {
  unspecified,
  bt709,
  bt601_625,
  bt601_525,
  bt2020,
  display_p3,
  adobe_rgb,
  prophoto
};

/// `bt709` is the curve of BT.601 and BT.2020 too. `gamma22` is Adobe RGB's.
enum class TransferCurve : std::uint8_t { unspecified, srgb, linear, gamma22, bt709, pq, hlg };

/// Photos carry this in their Metadata, and frames in their VideoFormat. What is unspecified is taken to be
/// sRGB's.
struct ColourEncoding {
  ColourPrimaries primaries = ColourPrimaries::unspecified;
  TransferCurve transfer = TransferCurve::unspecified;

  bool operator==(const ColourEncoding&) const = default;
};

/// Maps a value v in [0, 1] to the linear light ((v + offset) / (1 + offset)) ^ gamma. Near black, the curve
/// is replaced by its tangent through zero. The defaults are those of sRGB.
struct ResponseCurve {
  double gamma = 2.4;
  double offset = 0.055;
  /// How much a camera has compressed its highlights, from 0 to 1.9. A value 0.5 + a is first replaced by
  /// 0.5 + a / (1 - shoulder * a), so white has more light than 1.
  double shoulder = 0;

  bool operator==(const ResponseCurve&) const = default;
};

}  // namespace pixmoor
