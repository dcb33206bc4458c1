#include "pixmoor/video_files.h"

#include <numeric>

#include "base/deadline.h"
#include "base/fail.h"
#include "base/stopwatch.h"
#include "colour/colour_codes.h"
#include "imgproc/arguments.h"
#include "pixmoor/interop.h"
#include "platform/paths.h"
#include "video/calibration/calibration.h"
#include "video/calibration/rig.h"
#include "video/capture/feeds.h"
#include "video/capture/file_sampler.h"
#include "video/capture/input_masks.h"
#include "video/compose/prepared_frames.h"
#include "video/compose/video_canvas.h"
#include "video/output/output_writer.h"
#include "video/sync/file_sync.h"

namespace pixmoor {
namespace {

using Clock = std::chrono::steady_clock;

SinkOptions sink_options(const Device& device, const VideoJob& job, Feeds& feeds) {
  const std::vector<VideoInput>& inputs = feeds.stitcher().inputs();
  const auto fastest = std::ranges::max_element(inputs, {}, &VideoInput::frame_rate) - inputs.begin();
  SinkOptions options{.format = feeds.stitcher().format(),
                      .rate = feeds.source(static_cast<int>(fastest)).rate,
                      .is_live = std::ranges::any_of(inputs, &VideoInput::live) || is_url(job.output),
                      .quality = job.quality,
                      .warn = job.feeds.warn,
                      .sphere = feeds.stitcher().sphere()};
  if (device.info().api == Api::cuda) options.cuda_context = cuda_context(device);
  for (int i = 0; i < feeds.size() && !options.audio; ++i) {
    if (job.audio_camera.value_or(i) != i) continue;
    options.audio = feeds.source(i).audio;
    options.audio_offset = feeds.shift(i);
  }
  return options;
}

void require_audio(const VideoJob& job, Feeds& feeds) {
  const int camera = job.audio_camera.value_or(-1);
  if (camera >= feeds.size())
    fail<InputError>("`audio_camera`: there is no camera {} among {}", camera + 1, feeds.size());
  if (camera >= 0 && !feeds.source(camera).audio)
    fail<InputError>("`audio_camera`: {} has no audio",
                     camera_name(camera, feeds.stitcher().inputs()[camera].name));
}

void warn_of_another_order(const Rig& rig, std::span<const VideoInput> inputs, const WarningHandler& warn) {
  if (rig.photos.size() != inputs.size()) return;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const auto known = std::ranges::find(rig.photos, inputs[i].name, &PlacedPhoto::name);
    if (known == rig.photos.end() || rig.photos[i].name == inputs[i].name) continue;
    warn({"camera_order",
          fmt::format("{} was camera {} when the rig was calibrated; give the inputs in that order",
                      camera_name(i, inputs[i].name), known - rig.photos.begin() + 1)});
    return;
  }
}

CalibrationOptions with_quarter_turns(CalibrationOptions options, const Sources& sources) {
  options.quarter_turns.clear();
  for (const auto& source : sources) options.quarter_turns.push_back(source->quarter_turns);
  return options;
}

/// A lone file with several tracks becomes that many inputs, which share its clock.
VideoJob with_tracks(VideoJob job) {
  FeedOptions& feeds = job.feeds;
  if (feeds.locations.size() != 1 || !feeds.tracks.empty() || !is_file(feeds.locations[0])) return job;
  feeds.tracks.resize(open_files(feeds, [](const Warning&) {})[0]->tracks);
  std::iota(feeds.tracks.begin(), feeds.tracks.end(), 0);
  feeds.locations = std::vector(feeds.tracks.size(), feeds.locations[0]);
  if (feeds.sync == Sync::automatic) feeds.sync = Sync::none;
  return job;
}

PixelFormat output_pixels(const VideoJob& job, const Sources& sources) {
  std::vector<VideoFormat> formats;
  for (const auto& source : sources) formats.push_back(source->format);
  const bool is_deep = job.bit_depth != 0
                           ? job.bit_depth == 10
                           : is_hdr(common_encoding(formats, true).transfer) && holds_hdr(job.output);
  return is_deep ? PixelFormat::i420_10 : PixelFormat::i420;
}

class Run {
 public:
  Run(const Device& device, VideoJob job, std::span<const Lag> lags)
      : job_(std::move(job)),
        device_(device),
        feeds_(
            device, job_.feeds, [this](const Sources& sources) { return options_for(sources); }, lags),
        stitcher_(feeds_.stitcher()),
        is_trimmed_(!lags.empty()) {
    for (int i = 0; i < feeds_.size(); ++i)
      summary_.cameras.push_back({stitcher_.inputs()[i].name, feeds_.source(i).decoder});
    require_audio(job_, feeds_);
  }

  VideoSummary run(StageTimer& stages) {
    const bool has_rig = job_.rig.has_value();
    if (!has_rig) {
      stages.begin("calibrate", 0.15);
      feeds_.start();
      job_.rig = stitcher_.calibrate(with_quarter_turns(job_.calibration, feeds_.sources()),
                                     {.timeout = timeout_for(job_.duration)});
    }
    stages.begin("plan", 0.2);
    stitcher_.set_rig(*job_.rig);
    warn_of_another_order(*job_.rig, stitcher_.inputs(), job_.feeds.warn);
    const std::unique_ptr<VideoSink> sink = create_video(job_.output, sink_options(device_, job_, feeds_));
    OutputWriter writer(device_, stitcher_.format(), *sink, job_.deadline_ms);
    if (has_rig) feeds_.start();

    stages.begin("stitch", 0.3);
    Stopwatch stopwatch;
    const std::uint64_t allocations = device_.counters().allocations;
    while (const std::optional<VideoPanorama> panorama = next_panorama(writer.stream())) {
      writer.send(*panorama);
      ++summary_.frames;
      if (job_.on_frame) job_.on_frame(summary_.frames);
    }
    summary_.allocations_after_warmup = device_.counters().allocations - allocations;
    summary_.dropped = stitcher_.dropped();
    writer.finish();
    feeds_.finish();
    if (summary_.frames == 0)
      fail<InputError>("{} and the other inputs gave no whole frame", summary_.cameras[0].name);
    sink->finish();
    for (int i = 0; i < feeds_.size(); ++i) {
      summary_.cameras[i].offset = feeds_.offset(i);
      summary_.cameras[i].drift = feeds_.drift(i);
    }
    if (feeds_.is_aligned_by_clocks()) summary_.synced_by = {"clock"};
    summary_.format = stitcher_.format();
    summary_.encoder = sink->encoder;
    summary_.fps = static_cast<double>(summary_.frames) * 1000 / stopwatch.lap_ms();
    summary_.p50_ms = writer.latencies.percentile(50);
    summary_.p99_ms = writer.latencies.percentile(99);
    summary_.max_ms = writer.latencies.max();
    summary_.deadline_misses = writer.deadline_misses;
    return summary_;
  }

 private:
  // Whether the requested duration is about to be reached. A camera that stalls or ends then is not reported.
  bool is_at_last_frame() {
    const double rate = std::ranges::max(stitcher_.inputs(), {}, &VideoInput::frame_rate).frame_rate;
    return job_.duration > 0 && first_time_ && recorded_ + 1.05 / rate >= job_.duration;
  }

  VideoOptions options_for(const Sources& sources) {
    VideoOptions options = job_.options;
    options.pixels = output_pixels(job_, sources);
    options.on_camera = [this](int index, CameraState state) {
      is_past_shared_span_ = is_past_shared_span_ || (is_trimmed_ && state == CameraState::ended);
      if (job_.feeds.should_stop() || is_at_last_frame() || is_past_shared_span_) return;
      CameraSummary& camera = summary_.cameras[index];
      camera.stalls += state == CameraState::stalled ? 1 : 0;
      camera.ended_early = state == CameraState::ended;
      const char* news = state == CameraState::running   ? "is back"
                         : state == CameraState::stalled ? "has stalled"
                                                         : "has ended";
      const std::string when =
          job_.rig ? fmt::format("after {} frames", summary_.frames) : "during calibration";
      const char* code = state == CameraState::running   ? "camera_back"
                         : state == CameraState::stalled ? "camera_stalled"
                                                         : "camera_ended";
      job_.feeds.warn({code, fmt::format("{} {} {}{}", camera_name(index, camera.name), news, when,
                                         state == CameraState::running ? "" : "; the rest go on")});
    };
    return options;
  }

  // If all live cameras die, no timestamp ever reaches the requested duration, so a deadline on the host's
  // clock ends the run.
  double timeout_for(double seconds) const {
    constexpr double grace = 2;
    const bool is_needed = job_.duration > 0 && std::ranges::any_of(stitcher_.inputs(), &VideoInput::live);
    return is_needed ? std::clamp(seconds, 0.0, 1e9) + grace : 0;
  }

  std::optional<VideoPanorama> next_panorama(const Stream& consumer) {
    const Clock::time_point deadline = deadline_after(timeout_for(job_.duration - recorded_));
    std::optional<VideoPanorama> panorama = stitcher_.pull(consumer, deadline);
    if (!panorama && Clock::now() > deadline) {
      job_.feeds.warn(
          {"cut_short", fmt::format("no camera gave a frame after {:.2f} s of the {:g} s asked for",
                                    recorded_, job_.duration)});
    }
    if (!panorama || job_.feeds.should_stop() || is_past_shared_span_) return std::nullopt;
    if (!first_time_) first_time_ = panorama->time;
    recorded_ = panorama->time - *first_time_;
    constexpr double rounding = 0.001;
    return job_.duration > 0 && recorded_ >= job_.duration - rounding && summary_.frames > 0 ? std::nullopt
                                                                                             : panorama;
  }

  VideoJob job_;
  VideoSummary summary_;
  Device device_;
  Feeds feeds_;
  VideoStitcher stitcher_;
  bool is_trimmed_;
  bool is_past_shared_span_ = false;
  std::optional<double> first_time_;
  double recorded_ = 0;  // in seconds
};

Rig calibrate_from_first_frames(const Device& device, const VideoJob& job, std::span<const Lag> lags) {
  FeedOptions options = job.feeds;
  options.realtime = false;
  Feeds feeds(device, options, [&](const Sources&) { return job.options; }, lags);
  feeds.start();
  std::optional<Rig> rig;
  try {
    rig = feeds.stitcher().calibrate(with_quarter_turns(job.calibration, feeds.sources()),
                                     {job.calibration_moments, false});
  } catch (const NoAnswerError&) {
    feeds.finish();  // an input that failed is the likelier cause
    throw;
  }
  feeds.finish();
  return *rig;
}

std::optional<RigCalibration> calibrate_from_whole_files(const Device& device, const VideoJob& job,
                                                         std::span<const Lag> lags) {
  require_within(job.calibration_moments, 1, 32, "moments");
  const Sources sources = open_files(job.feeds, job.feeds.warn);
  Stream stream(device);
  const std::vector<std::vector<Frame>> moments = sample_files(
      stream, sources, time_inputs(sources, job.feeds, lags), job.calibration_moments, job.duration);
  if (moments.empty()) return std::nullopt;
  CalibrationOptions options = with_quarter_turns(job.calibration, sources);
  if (options.names.empty()) options.names = job.feeds.locations;
  if (options.masks.empty()) options.masks = read_masks(job.feeds, sources);
  return calibrate_rig(stream, moments, options, job.lenses);
}

bool has_only_files(const VideoJob& job) { return std::ranges::all_of(job.feeds.locations, is_file); }

void require_files_for_lenses(const VideoJob& job) {
  const auto other = std::ranges::find_if_not(job.feeds.locations, is_file);
  if (!job.lenses.empty() && !job.rig && other != job.feeds.locations.end())
    fail<InputError>("`lenses` needs files, and {} is none; calibrate from a recording", public_name(*other));
}

RigCalibration calibrate_once(const Device& device, const VideoJob& job, std::span<const Lag> lags) {
  if (has_only_files(job)) {
    if (std::optional<RigCalibration> found = calibrate_from_whole_files(device, job, lags)) return *found;
  }
  if (!job.lenses.empty()) {
    fail<NoAnswerError>(
        "`lenses`: {} and the other files must state their lengths, and show a scene at one time",
        job.feeds.locations[0]);
  }
  return {calibrate_from_first_frames(device, job, lags)};
}

// Motion is compared in the overlaps, which need a rig. If it moves the files, that rig was made from frames
// that do not belong together, and is made again.
RigCalibration calibrate_in_sync(const Device& device, const VideoJob& job, FileSync& sync,
                                 StageTimer& stages) {
  stages.begin("calibrate", 0.15);
  const RigCalibration first = calibrate_once(device, job, sync.lags());
  return sync.try_motion(first.rig) ? calibrate_once(device, job, sync.lags()) : first;
}

Rig with_movement_told(const RigCalibration& calibration, const VideoJob& job) {
  if (calibration.movement && !job.options.track) {
    const std::vector<int> inputs = inputs_of(calibration.rig);
    const int a = inputs[calibration.movement->a];
    const int b = inputs[calibration.movement->b];
    job.feeds.warn(
        {"rig_moves", fmt::format("{} moves by {:.0f} px against {}, unless they are out of sync or "
                                  "see near things; stitch with `track`",
                                  camera_name(b, job.feeds.locations[b]), calibration.movement->pixels,
                                  camera_name(a, job.feeds.locations[a]))});
  }
  return calibration.rig;
}

}  // namespace

Rig calibrate_videos(const Device& device, const VideoJob& given, StageTimer& stages) {
  stages.begin("read", 0.1);
  const VideoJob job = with_tracks(given);
  require_files_for_lenses(job);
  FileSync sync(job);
  return with_movement_told(calibrate_in_sync(device, job, sync, stages), job);
}

VideoSummary stitch_videos(const Device& device, VideoJob job, StageTimer& stages) {
  if (job.bit_depth != 0 && job.bit_depth != 8 && job.bit_depth != 10)
    fail<InputError>("`bit_depth` is {}; expected 8 or 10", job.bit_depth);
  stages.begin("read", 0.1);
  job = with_tracks(std::move(job));
  if (job.calibration.model == Model::automatic && needs_rotation(job.options))
    job.calibration.model = Model::rotation;
  require_files_for_lenses(job);
  std::optional<FileSync> sync(job);
  if (job.rig) {
    sync->try_motion(*job.rig);
  } else if (has_only_files(job)) {
    VideoJob first_pass = job;
    first_pass.feeds.warn = [](const Warning&) {};  // the second pass gives the same warnings
    job.rig = with_movement_told(calibrate_in_sync(device, first_pass, *sync, stages), job);
    stages.begin("read", 0.15);
  }
  sync->warn_of_doubts();
  const std::vector<Lag> lags = sync->lags();
  const std::vector<std::string> methods = sync->methods();
  sync.reset();  // frees its decoders
  VideoSummary summary = Run(device, std::move(job), lags).run(stages);
  if (!methods.empty()) summary.synced_by = methods;
  return summary;
}

}  // namespace pixmoor
