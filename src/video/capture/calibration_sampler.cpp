#include "video/capture/calibration_sampler.h"

#include <bit>

#include "base/fail.h"

namespace pixmoor {

std::vector<std::vector<Frame>> least_skewed(std::span<const CalibrationSample> samples) {
  if (samples.empty()) return {};
  const double most_skew = 2 * std::ranges::min(samples, {}, &CalibrationSample::skew).skew + simultaneous;
  std::vector<std::vector<Frame>> moments;
  for (const CalibrationSample& sample : samples) {
    if (sample.skew <= most_skew) moments.push_back(sample.frames);
  }
  return moments;
}

bool CalibrationSampler::offer(Stream& stream, const FrameSet& frames, const SyncedFrames& synced) {
  has_lost_camera_ = synced.has_ended_camera;
  if (std::ranges::any_of(synced.camera_times, [](double time) { return std::isnan(time); })) return false;
  const auto [earliest, latest] = std::ranges::minmax(synced.camera_times);
  if (std::has_single_bit(++offered_)) samples_.push_back({{}, std::numeric_limits<double>::infinity()});
  CalibrationSample& sample = samples_.back();
  if (latest - earliest > sample.skew - simultaneous) return true;
  sample = {{}, latest - earliest};
  for (int i = 0; i < frames.size(); ++i)
    sample.frames.push_back(frame_over(copy(stream, frames.bytes_of(i)), frames.frame(i).format));
  return true;
}

bool CalibrationSampler::is_done() const {
  if (has_lost_camera_) return true;
  return std::ssize(samples_) == count_ &&
         (samples_.back().skew < simultaneous || std::has_single_bit(offered_ + 1));
}

Rig CalibrationSampler::calibrate(Stream& stream, std::span<const VideoInput> inputs,
                                  CalibrationOptions options) const {
  if (samples_.empty())
    fail<NoAnswerError>("{} and the other inputs never all have a frame at one time; see `offsets`",
                        inputs[0].name);
  if (options.names.empty())
    std::ranges::transform(inputs, std::back_inserter(options.names), &VideoInput::name);
  if (options.masks.empty())
    std::ranges::transform(inputs, std::back_inserter(options.masks), &VideoInput::mask);
  return pixmoor::calibrate(stream, least_skewed(samples_), options);
}

}  // namespace pixmoor
