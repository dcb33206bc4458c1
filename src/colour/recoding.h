#pragma once

#include <optional>

#include "colour/recoding.shared.h"
#include "pixmoor/video_frame.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

/// What HDR video is tone-mapped to.
inline constexpr ColourEncoding standard_video_encoding{ColourPrimaries::bt709, TransferCurve::bt709};

/// Converts RGB from one colour encoding to another. HDR that the target cannot hold is tone-mapped.
class ColourRecoder {
 public:
  ColourRecoder(Stream& stream, const ColourEncoding& from, const ColourEncoding& to);

  /// Enqueues the conversion of RGB of u16, in place.
  void run(Stream& stream, const DeviceArray& pixels) const;

 private:
  kernels::Recoding how_{};
  Buffer<float> tables_;
};

/// As convert_frame(), for many frames of the same formats.
class FrameRecoder {
 public:
  FrameRecoder(Stream& stream, const VideoFormat& from, const VideoFormat& to);

  void run(Stream& stream, const Frame& source, const Frame& target) const;

 private:
  std::optional<ColourRecoder> colours_;
  DeviceArray rgb_;  // empty if the samples need only be moved and scaled
};

void recode_colours_cpu(const kernels::Recoding& how, const float* tables, const Image& pixels);

}  // namespace pixmoor
