#pragma once

#include <optional>
#include <string>

#include "colour/recoding.h"

namespace pixmoor {

/// The format in which such frames are written to that location. It changes no more than the output demands.
/// `bit_depth` is as in VideoWriterOptions.
VideoFormat output_format_for(const VideoFormat& frames, const std::string& location, int bit_depth);

/// Converts frames of any format, and RGB arrays, to an output's format.
class OutputConverter {
 public:
  void run(Stream& stream, const Frame& source, const Frame& target);
  void run(Stream& stream, const DeviceArray& rgb, const ColourEncoding& encoding, const Frame& target);

 private:
  VideoFormat recoded_format_;  // the source's, for which `recoder_` was made
  std::optional<FrameRecoder> recoder_;
  std::optional<Frame> from_rgb_;
};

}  // namespace pixmoor
