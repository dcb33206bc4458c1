#pragma once

#include <filesystem>

#include "io/video/deinterlacer.h"
#include "pixmoor/image_file.h"
#include "pixmoor/project.h"

namespace pixmoor {

/// Decodes a video file on the host, one progressive frame at a time.
class ClipReader {
 public:
  ClipReader(const std::filesystem::path& clip, const WarningHandler& warn);

  /// Moves to the next frame, or to the first. Returns false at the end.
  bool advance();
  const VideoFormat& format() const { return source_->format; }
  bool has_met_interlacing() const { return deinterlacer_.has_value(); }

  /// The frame's luma as it is stored, from 0 to 255, averaged over squares of `factor` pixels a side.
  Raster<float> luma(int factor) const;
  /// The frame as a player shows it: RGB, upright, and with square pixels. It is of u16 if the video has more
  /// than 8 bits. `cpu` is a stream of the CPU back end.
  Image picture(Stream& cpu) const;
  /// That of picture(): the video's own, or sRGB if the video is HDR.
  ColourEncoding encoding() const;

 private:
  std::unique_ptr<VideoSource> source_;
  std::optional<Deinterlacer> deinterlacer_;
  std::array<Image, 3> planes_;
};

}  // namespace pixmoor
