// Between the planes that a codec holds, and the library's frames.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "io/video/deinterlacer.h"

namespace pixmoor {

/// A view of a frame that is on the host.
HostFrame view_on_host(const DecodedFrame& decoded, const VideoFormat& format);

/// A view of a frame in the device's memory, which for the CPU is the host's. Its uses follow the work that
/// `stream` has been given, such as a decoder's.
Frame view_on_device(Stream& stream, const DecodedFrame& decoded, const VideoFormat& format);

/// Copies into a new frame, after which the decoder may reuse its memory. A frame on the device must have
/// been decoded on `stream`.
Frame copy_to_device(Stream& stream, const DecodedFrame& decoded, const VideoFormat& format);

/// Deinterlaces those of one source's frames that need it, and warns at the first.
class ProgressiveFrames {
 public:
  ProgressiveFrames(const VideoFormat& format, std::string name, WarningHandler warn)
      : format_(format), name_(std::move(name)), warn_(std::move(warn)) {}

  /// The result is valid as long as `frame` is, and until the next call.
  DecodedFrame run(const DecodedFrame& frame);

 private:
  VideoFormat format_;
  std::string name_;
  WarningHandler warn_;
  std::optional<Deinterlacer> deinterlacer_;
};

}  // namespace pixmoor
