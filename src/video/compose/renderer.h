#pragma once

#include "video/calibration/steadier.h"
#include "video/calibration/tracker.h"
#include "video/capture/input_queues.h"
#include "video/compose/compositor.h"

namespace pixmoor {

/// Renders the current frames of a FrameSet into the next of a ring of panoramas, and runs the caller's
/// VideoOptions::stage on the result.
class Renderer {
 public:
  /// A panorama may be used until this many more have been asked for.
  static constexpr int lifetime = 3;

  /// Warms up on what the FrameSet holds, so that the first frame is as quick as the rest.
  Renderer(const Stream& stream, const Rig& rig, const FrameSet& frames, std::span<const VideoInput> inputs,
           const VideoOptions& options);

  const VideoFormat& format() const { return compositor_.format(); }
  const VideoCanvas& view() const { return compositor_.view(); }
  VideoPanorama render(const SyncedFrames& synced);
  /// The planes of the most recent panorama, packed in one array.
  const DeviceArray& last_bytes() const { return ring_[(count_ - 1) % ring_length].bytes; }

 private:
  // The extra target lets a stitch start while the oldest panorama is still being read.
  static constexpr int ring_length = lifetime + 1;

  struct Target {
    DeviceArray bytes;
    Event done{};
  };

  Stream stream_;
  std::optional<Stream> stage_stream_;
  std::function<void(Stream&, const Frame&)> stage_;
  PreparedFrames prepared_;
  Compositor compositor_;
  std::optional<Steadier> steadier_;
  std::optional<Tracker> tracker_;
  std::vector<Target> ring_;
  std::uint64_t count_ = 0;
};

}  // namespace pixmoor
