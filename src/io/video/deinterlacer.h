#pragma once

#include "io/video/video_module.h"

namespace pixmoor {

/// Makes interlaced frames progressive, at the same rate. It keeps each frame's first field. The second is
/// kept where nothing moves, and elsewhere gives way to the mean of the lines above and below.
class Deinterlacer {
 public:
  explicit Deinterlacer(const VideoFormat& format);

  /// The returned frame is valid until the next call.
  DecodedFrame run(const DecodedFrame& frame);

 private:
  HostFrame previous_;  // the last frame, still interlaced
  HostFrame result_;
  bool has_previous_ = false;
};

}  // namespace pixmoor
