#include "video/capture/file_sampler.h"

#include "base/checkpoint.h"
#include "base/median.h"
#include "video/capture/calibration_sampler.h"
#include "video/capture/coarse_luma.h"
#include "video/capture/decoded_frames.h"

namespace pixmoor {
namespace {

/// A current frame of each file.
class Cursors {
 public:
  Cursors(const Sources& sources, const InputTiming& timing)
      : sources_(sources), timing_(timing), frames_(sources.size()), times_(sources.size()) {}

  /// Moves each file on by at least a frame, to that time. Like step(), it returns false at a file's end.
  bool advance(double time) {
    for (int i = 0; i < std::ssize(sources_); ++i) {
      sources_[i]->skip_towards(timing_.stamp_of(i, time));
      do {
        if (!step(i)) return false;
      } while (times_[i] < time - 0.5 / sources_[i]->rate.value());
    }
    return true;
  }
  bool step_earliest() { return step(static_cast<int>(std::ranges::min_element(times_) - times_.begin())); }
  double skew() const { return std::ranges::max(times_) - std::ranges::min(times_); }

  /// Whether a camera shows next to nothing, as under a lens cap.
  bool has_blank() const {
    constexpr double least_contrast = 6;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const Raster<float> luma = coarse_luma(frames_[i], sources_[i]->format);
      std::vector<double> levels(luma.cells.begin(), luma.cells.end());
      if (quantile_of(levels, 0.98) - quantile_of(levels, 0.02) < least_contrast) return true;
    }
    return false;
  }

  std::vector<Frame> send(Stream& stream) const {
    std::vector<Frame> sent;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const VideoFormat& format = sources_[i]->format;
      ProgressiveFrames progressive(format, {}, [](const Warning&) {});
      sent.push_back(copy_to_device(stream, progressive.run(frames_[i]), format));
    }
    return sent;
  }

 private:
  bool step(int camera) {
    checkpoint();
    const std::optional<DecodedFrame> frame = sources_[camera]->read();
    if (!frame) return false;
    frames_[camera] = *frame;
    times_[camera] = timing_.time_of(camera, frame->time);
    return true;
  }

  const Sources& sources_;
  const InputTiming& timing_;
  std::vector<DecodedFrame> frames_;
  std::vector<double> times_;
};

}  // namespace

std::vector<std::vector<Frame>> sample_files(Stream& stream, const Sources& sources,
                                             const InputTiming& timing, int count, double longest) {
  constexpr int tries_a_moment = 4;
  constexpr int steps_a_camera = 6;
  double begin = timing.begin.value_or(-std::numeric_limits<double>::infinity());
  double end = std::numeric_limits<double>::infinity();
  for (int i = 0; i < std::ssize(sources); ++i) {
    if (sources[i]->duration == 0) return {};
    begin = std::max(begin, timing.time_of(i, sources[i]->start_time));
    end = std::min(end, timing.time_of(i, sources[i]->start_time + sources[i]->duration));
  }
  if (end <= begin) return {};
  if (longest > 0) end = std::min(end, begin + longest);
  Cursors cursors(sources, timing);
  std::vector<CalibrationSample> samples;
  bool has_more = true;
  for (int place = 0; place < count * tries_a_moment && has_more; ++place) {
    has_more = cursors.advance(std::lerp(begin, end, 1.0 * place / (count * tries_a_moment)));
    if (!has_more || cursors.has_blank()) continue;
    CalibrationSample& sample = samples.emplace_back(CalibrationSample{cursors.send(stream), cursors.skew()});
    // Cameras of different rates come closest only every few frames.
    for (int i = 0; i < steps_a_camera * std::ssize(sources) && sample.skew >= simultaneous && has_more;
         ++i) {
      has_more = cursors.step_earliest();
      if (has_more && cursors.skew() < sample.skew - simultaneous && !cursors.has_blank())
        sample = {cursors.send(stream), cursors.skew()};
    }
    place += tries_a_moment - 1 - place % tries_a_moment;
  }
  return least_skewed(samples);
}

}  // namespace pixmoor
