#include <atomic>
#include <deque>

#include "base/deadline.h"
#include "base/fail.h"
#include "imgproc/arguments.h"
#include "pixmoor/network_stage.h"
#include "video/calibration/rig.h"
#include "video/capture/calibration_sampler.h"
#include "video/compose/renderer.h"

namespace pixmoor {

using Clock = std::chrono::steady_clock;

struct VideoStitcher::State {
  State(const Device& device, std::vector<VideoInput> inputs, VideoOptions given)
      : options(std::move(given)),
        stream(device),
        queues(device, std::move(inputs), options),
        frames(stream, queues.inputs()) {}

  void plan(const Rig& rig) {
    renderer.emplace(stream, rig, frames, queues.inputs(), options);
    if (const auto* network = options.stage.target<NetworkStage>()) network->prepare(renderer->format());
  }

  Renderer& planned() {
    if (!renderer) fail<InputError>("the VideoStitcher has no rig yet; call set_rig");
    return *renderer;
  }

  void keep(const SyncedFrames& synced, std::size_t limit) {
    backlog.emplace_back(synced, copy(stream, frames.bytes()));
    if (backlog.size() <= limit) return;
    backlog.pop_front();
    discarded += frames.size();
  }

  std::optional<SyncedFrames> next_frames(Clock::time_point deadline) {
    if (backlog.empty()) return queues.pull(stream, frames, deadline);
    SyncedFrames synced = backlog.front().first;
    synced.arrival = Clock::now();
    copy(stream, backlog.front().second, frames.bytes());
    backlog.pop_front();
    return synced;
  }

  VideoOptions options;
  Stream stream;
  InputQueues queues;
  FrameSet frames;
  std::optional<Renderer> renderer;
  /// Pipes and cameras cannot be read twice, so the frames that calibration reads wait here to be stitched.
  std::deque<std::pair<SyncedFrames, DeviceArray>> backlog;
  std::atomic<std::uint64_t> discarded = 0;
};

VideoStitcher::VideoStitcher(const Device& device, std::vector<VideoInput> inputs,
                             const VideoOptions& options)
    : state_(std::make_shared<State>(device, std::move(inputs), options)) {}

VideoStitcher::VideoStitcher(const Device& device, const Rig& rig, std::vector<VideoInput> inputs,
                             const VideoOptions& options) {
  require_fit(rig, inputs);
  state_ = std::make_shared<State>(device, std::move(inputs), options);
  state_->plan(rig);
}

Rig VideoStitcher::calibrate(const CalibrationOptions& options, const CalibrationSampling& sampling) {
  constexpr std::size_t max_backlog = 64;
  require_within(sampling.moments, 1, 32, "moments");
  require_within(sampling.timeout, 0, 2e9, "timeout");
  State& state = *state_;
  const bool keeps = sampling.keeps_frames && std::ranges::none_of(inputs(), &VideoInput::live);
  CalibrationSampler sampler(sampling.moments);
  Clock::time_point deadline = deadline_after(sampling.timeout);
  for (std::optional<SyncedFrames> synced;
       !sampler.is_done() && Clock::now() < deadline &&
       (synced = state.queues.pull(state.stream, state.frames, deadline));) {
    // Calibration needs a frame of every camera, so only complete groups postpone the deadline.
    if (sampler.offer(state.stream, state.frames, *synced)) deadline = deadline_after(sampling.timeout);
    state.keep(*synced, keeps ? max_backlog : 0);
  }
  return sampler.calibrate(state.stream, inputs(), options);
}

void VideoStitcher::set_rig(const Rig& rig) {
  require_fit(rig, inputs());
  state_->plan(rig);
}

const std::vector<VideoInput>& VideoStitcher::inputs() const { return state_->queues.inputs(); }

const VideoFormat& VideoStitcher::format() const { return state_->planned().format(); }

std::optional<SphereCoverage> VideoStitcher::sphere() const { return state_->planned().view().sphere(); }

bool VideoStitcher::push(int camera, const Frame& frame) { return state_->queues.push(camera, frame); }

bool VideoStitcher::push(int camera, const HostFrame& frame) { return state_->queues.push(camera, frame); }

void VideoStitcher::end(int camera) { state_->queues.end(camera); }

void VideoStitcher::close() { state_->queues.close(); }

std::optional<VideoPanorama> VideoStitcher::pull(const StreamOrQueue& consumer, Clock::time_point deadline) {
  Renderer& renderer = state_->planned();
  const std::optional<SyncedFrames> synced = state_->next_frames(deadline);
  if (!synced) return std::nullopt;
  VideoPanorama panorama = renderer.render(*synced);
  renderer.last_bytes().hand_to(consumer);
  return panorama;
}

bool VideoStitcher::ready() { return !state_->backlog.empty() || state_->queues.ready(); }

std::uint64_t VideoStitcher::dropped() const { return state_->discarded + state_->queues.dropped(); }

}  // namespace pixmoor
