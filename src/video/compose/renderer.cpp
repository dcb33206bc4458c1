#include "video/compose/renderer.h"

#include "runtime/memory/ring_reuse.h"
#include "runtime/profiling/section.h"
#include "video/calibration/rig.h"

namespace pixmoor {

namespace {

std::vector<Image> masks_of_cameras(const Rig& rig, std::span<const VideoInput> inputs) {
  std::vector<Image> masks;
  for (const int input : inputs_of(rig)) masks.push_back(inputs[input].mask);
  return masks;
}

}  // namespace

Renderer::Renderer(const Stream& stream, const Rig& rig, const FrameSet& frames,
                   std::span<const VideoInput> inputs, const VideoOptions& options)
    : stream_(stream),
      stage_(options.stage),
      prepared_(stream_, frames, inputs, options),
      compositor_(stream_, rig, prepared_, masks_of_cameras(rig, inputs), options) {
  if (stage_) stage_stream_.emplace(stream.device());
  prepared_.update(stream_);
  if (options.track) {
    tracker_.emplace(rig, prepared_.frames());
    tracker_->update(stream_, std::vector(frames.size(), false));
  }
  if (options.steady)
    steadier_.emplace(rig, prepared_.frames(), masks_of_cameras(rig, inputs), view().largest_turn);
  for (int i = 0; i < ring_length; ++i) {
    ring_.push_back({DeviceArray(stream_, packed_shape(format()))});
    // A GPU records the graph separately for each target, so each target is warmed up.
    if (i == 0 || !is_cpu(stream_))
      compositor_.run(stream_, std::vector(frames.size(), true), ring_.back().bytes);
  }
  compositor_.restart();
  stream_.synchronize();
}

VideoPanorama Renderer::render(const SyncedFrames& synced) {
  const Section section("stitch_frame");
  std::vector<bool> shown;
  for (const double time : synced.camera_times) shown.push_back(!std::isnan(time));
  prepared_.update(stream_);
  if (steadier_) compositor_.turn_view(steadier_->update(stream_, shown, synced.time));
  if (tracker_ && tracker_->update(stream_, shown)) compositor_.move_cameras(stream_, tracker_->cameras());

  Target& target = ring_[count_++ % ring_length];
  const Target& expiring = ring_[count_ % ring_length];
  // Waiting for the oldest panorama in the ring limits how far the host runs ahead of the device.
  if (!expiring.done.reached()) expiring.done.synchronize();
  compositor_.run(stream_, shown, target.bytes);
  target.done = stream_.record();
  mark_last_use_by_all(expiring.bytes);

  VideoPanorama panorama{frame_over(target.bytes, format()), synced.arrival, synced.camera_times};
  panorama.time = synced.time;
  if (stage_) {
    target.bytes.hand_to(*stage_stream_);
    stage_(*stage_stream_, panorama);
    stage_stream_->record();
  }
  return panorama;
}

}  // namespace pixmoor
