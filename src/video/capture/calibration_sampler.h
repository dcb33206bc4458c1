#pragma once

#include "video/capture/input_queues.h"

namespace pixmoor {

/// Differences in time below this many seconds are negligible.
inline constexpr double simultaneous = 0.002;

struct CalibrationSample {
  std::vector<Frame> frames;
  double skew;  ///< The spread of their times.
};

/// The samples' frames, without those that have much more skew than the best. If the scene moves, frames that
/// were taken at different times bias the poses.
std::vector<std::vector<Frame>> least_skewed(std::span<const CalibrationSample> samples);

/// Chooses which synchronised frames to calibrate from. It divides the video into runs of 1, 2, 4, 8, ...
/// frames, so that a short clip still gives several samples and a long one gives distinct ones. From each run
/// it keeps the frames with the least skew.
class CalibrationSampler {
 public:
  explicit CalibrationSampler(int count) : count_(count) {}

  /// Copies the frames if they are the best of their run so far. Returns false if a camera has no frame.
  bool offer(Stream& stream, const FrameSet& frames, const SyncedFrames& synced);
  /// Whether it has enough samples, or can get no more because a camera has ended.
  bool is_done() const;
  /// Throws NoAnswerError if the cameras never all had a frame.
  Rig calibrate(Stream& stream, std::span<const VideoInput> inputs, CalibrationOptions options) const;

 private:
  int count_;
  std::uint64_t offered_ = 0;
  bool has_lost_camera_ = false;
  std::vector<CalibrationSample> samples_;
};

}  // namespace pixmoor
