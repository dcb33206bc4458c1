#include "video/capture/feeds.h"

#include <future>

#include "base/fail.h"
#include "pixmoor/interop.h"
#include "video/calibration/rig.h"
#include "video/capture/decoded_frames.h"
#include "video/capture/input_masks.h"

namespace pixmoor {

using Seconds = std::chrono::duration<double>;

Feeds::Feeds(const Device& device, FeedOptions options,
             const std::function<VideoOptions(const Sources&)>& choose_options, std::span<const Lag> lags)
    : device_(device), options_(std::move(options)) {
  const std::size_t count = options_.locations.size();
  require_input_count(count);
  if (std::ranges::count(options_.locations, "-") > 1)
    fail<InputError>("only one input can be standard input");
  options_.should_stop = [this, asked = options_.should_stop] { return is_stopping_ || asked(); };
  if (options_.sync == Sync::clock && options_.offsets.empty()) use_sender_clocks();
  open_sources();
  timing_ = time_inputs(sources_, options_, lags);
  const std::vector<VideoInput> inputs = describe_inputs();
  VideoOptions timing = choose_options(sources_);
  if (!options_.offsets.empty()) warn_of_clock_mismatch();
  if (std::ranges::any_of(inputs, &VideoInput::live)) {
    // The queues must be long enough for a camera that is ahead to wait for the others.
    const auto [earliest, latest] = std::ranges::minmax(timing_.clocks, {}, &InputClock::offset);
    const double lead = clocks_         ? SenderClocks::longest_delay
                        : timing_.begin ? 0
                                        : latest.offset - earliest.offset;
    timing.queue_length += static_cast<int>(
        std::min(1e4, 1 + lead * std::ranges::max(inputs, {}, &VideoInput::frame_rate).frame_rate));
  }
  stitcher_.emplace(device, inputs, timing);
  failures_.resize(count);
}

void Feeds::open_sources() {
  std::vector<std::future<std::unique_ptr<VideoSource>>> opening;
  std::exception_ptr first_failure;
  for (const std::string& location : options_.locations) {
    SourceOptions source{options_.should_stop,    options_.warn, epoch_, nullptr, nullptr,
                         options_.demuxer_options};
    // Cameras on one host have the same redacted address, so messages also give the camera's number.
    if (public_name(location) != location || is_url(location))
      source.name = camera_name(static_cast<int>(opening.size()), location);
    source.track = track_of(options_, opening.size());
    if (clocks_) {
      source.align = [this, camera = static_cast<int>(opening.size())](double lag) {
        return clocks_->align(camera, lag);
      };
    }
    if (device_.info().api == Api::cuda && !options_.software_decoding) {
      source.cuda_context = cuda_context(device_);
      source.cuda_stream = cuda_stream(decoding_.emplace_back(device_));
    }
    opening.push_back(std::async(std::launch::async,
                                 [this, &location, &first_failure, source]() -> std::unique_ptr<VideoSource> {
                                   try {
                                     return open_video(location, source);
                                   } catch (const std::exception&) {
                                     if (!is_stopping_.exchange(true))
                                       first_failure = std::current_exception();
                                     return nullptr;
                                   }
                                 }));
  }
  for (auto& source : opening) sources_.push_back(source.get());
  if (first_failure) std::rethrow_exception(first_failure);
}

void Feeds::use_sender_clocks() {
  for (int i = 0; i < std::ssize(options_.locations); ++i) {
    const std::string& location = options_.locations[i];
    if (!location.starts_with("rtsp://") && !location.starts_with("rtsps://"))
      fail<InputError>("`sync` clock needs RTSP cameras, and {} is none", camera_name(i, location));
  }
  clocks_.emplace(static_cast<int>(options_.locations.size()));
}

void Feeds::warn_of_sender_clocks() {
  if (!clocks_ || has_checked_clocks_.exchange(true) || clocks_->is_aligned()) return;
  const int silent = clocks_->first_silent();
  const std::string cause =
      silent >= 0 ? camera_name(silent, options_.locations[silent]) + " has sent no RTCP sender report"
                  : fmt::format("the cameras' clocks are over {:g} s apart; set them by PTP or NTP",
                                SenderClocks::longest_delay);
  options_.warn({"not_synced", cause + "; frames are paired as they arrive"});
}

// The stitcher waits for a live camera as long as the offsets differ. Delays that only the cameras' clocks
// will show are unknown when it is made, so one camera gets the longest as an offset, and its frames lose it.
double Feeds::head_start(int camera) const {
  return clocks_ && camera == 0 ? SenderClocks::longest_delay : 0;
}

// Offsets are added to the inputs' own timestamps. Warns when a transport stream's timestamps start
// noticeably apart from a plain file's, which a user who gives offsets can easily overlook.
void Feeds::warn_of_clock_mismatch() const {
  constexpr double noticeable = 0.5;
  const auto plain = std::ranges::find(sources_, false, &VideoSource::is_transport_stream) - sources_.begin();
  if (plain == size()) return;
  for (int i = 0; i < size(); ++i) {
    const double in_all = timing_.time_of(i, sources_[i]->start_time) -
                          timing_.time_of(static_cast<int>(plain), sources_[plain]->start_time);
    const double own = in_all - options_.offsets[i] + options_.offsets[plain];
    if (!sources_[i]->is_transport_stream || std::min(std::abs(own), std::abs(in_all)) < noticeable) continue;
    options_.warn({"clocks_differ",
                   fmt::format("{} starts at {:+.0f} ms from camera {} by its own timestamps, and so "
                               "at {:+.0f} ms with `offsets`",
                               camera_name(i, options_.locations[i]), 1000 * own, plain + 1, 1000 * in_all)});
  }
}

std::vector<VideoInput> Feeds::describe_inputs() const {
  const std::vector<Image> masks = read_masks(options_, sources_);
  std::vector<VideoInput> inputs;
  for (int i = 0; i < size(); ++i) {
    const VideoSource& source = *sources_[i];
    const bool is_live = source.is_live || options_.realtime;
    inputs.push_back({source.format, source.rate.value(), shift(i) + head_start(i), is_live,
                      is_live || source.is_pipe ? options_.stall_timeout.value_or(is_live ? 1 : 3) : 0,
                      public_name(options_.locations[i]), masks[i]});
  }
  return inputs;
}

bool Feeds::push(int camera, const DecodedFrame& decoded) {
  const VideoFormat& format = sources_[camera]->format;
  if (!decoded.is_on_device) return stitcher_->push(camera, view_on_host(decoded, format));
  Stream& decoding = decoding_[camera];
  const Frame frame = view_on_device(decoding, decoded, format);
  const bool is_open = stitcher_->push(camera, frame);
  // The source reuses the decoded frame's memory at the next read, so the copy must finish first.
  for (const DeviceArray& plane : frame.planes) plane.hand_to(decoding);
  decoding.synchronize();
  return is_open;
}

void Feeds::feed(int camera) {
  constexpr Seconds longest_sleep(0.1);
  VideoSource& source = *sources_[camera];
  // Cameras send a report about every 5 s.
  constexpr Seconds wait_for_reports(12);
  const double to_epoch = timing_.begin ? shift(camera) - *timing_.begin : -timing_.clocks[camera].origin;
  ProgressiveFrames progressive(source.format, camera_name(camera, options_.locations[camera]),
                                options_.warn);
  try {
    if (timing_.begin) source.skip_towards(timing_.stamp_of(camera, *timing_.begin));
    while (std::optional<DecodedFrame> frame = source.read()) {
      if (options_.should_stop()) break;
      if (timing_.begin && timing_.time_of(camera, frame->time) < *timing_.begin - 0.5 / source.rate.value())
        continue;
      frame->time += drift(camera) * (frame->time - source.start_time) - head_start(camera);
      if (std::chrono::steady_clock::now() - epoch_ > wait_for_reports) warn_of_sender_clocks();
      frame = progressive.run(*frame);
      const auto early = [&] {
        return Seconds(frame->time + to_epoch) - (std::chrono::steady_clock::now() - epoch_);
      };
      while (options_.realtime && !source.is_live && early().count() > 0 && !options_.should_stop())
        std::this_thread::sleep_for(std::min<Seconds>(early(), longest_sleep));
      if (options_.should_stop() || !push(camera, *frame)) break;
    }
  } catch (const InputError& error) {
    options_.warn({"camera_failed", error.what()});
  } catch (const std::exception&) {
    failures_[camera] = std::current_exception();
    stitcher_->close();
  }
  stitcher_->end(camera);
}

void Feeds::start() {
  if (std::ranges::none_of(sources_, &VideoSource::is_live)) epoch_ = std::chrono::steady_clock::now();
  for (int i = 0; i < size(); ++i) threads_.emplace_back(&Feeds::feed, this, i);
}

void Feeds::stop() {
  is_stopping_ = true;
  stitcher_->close();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Feeds::finish() {
  stop();
  warn_of_sender_clocks();
  for (const std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pixmoor
