#include "video/capture/feeds.h"

#include <future>

#include "base/fail.h"
#include "colour/video_format.h"
#include "io/video/deinterlacer.h"
#include "pixmoor/interop.h"
#include "video/calibration/rig.h"

namespace pixmoor {

using Seconds = std::chrono::duration<double>;

Feeds::Feeds(const Device& device, FeedOptions options, VideoOptions timing)
    : device_(device), options_(std::move(options)) {
  const std::size_t count = options_.locations.size();
  require_camera_count(count);
  if (!options_.offsets.empty() && options_.offsets.size() != count)
    fail<InputError>("`offsets` has {} values, but there are {} inputs", options_.offsets.size(), count);
  if (std::ranges::count(options_.locations, "-") > 1)
    fail<InputError>("only one input can be standard input");
  const bool has_offsets = !options_.offsets.empty();
  options_.offsets.resize(count);
  options_.should_stop = [this, asked = options_.should_stop] { return is_stopping_ || asked(); };
  open_sources();
  const std::vector<VideoInput> inputs = describe_inputs(find_origins(has_offsets));
  if (has_offsets) warn_of_clock_mismatch(inputs);
  if (std::ranges::any_of(inputs, &VideoInput::live)) {
    // The queues must be long enough for a camera that is ahead to wait for the others.
    const auto [earliest, latest] = std::ranges::minmax(options_.offsets);
    timing.queue_length += static_cast<int>(std::min(
        1e4, 1 + (latest - earliest) * std::ranges::max(inputs, {}, &VideoInput::frame_rate).frame_rate));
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

// Returns, for each input, the timestamp that counts as time 0. Files that start within 10 s of each other
// are assumed to share a clock, and get the earliest start; otherwise each gets its own start. A transport
// stream's clock has an arbitrary origin, so without explicit offsets it can share a clock only with other
// transport streams.
std::vector<double> Feeds::find_origins(bool has_offsets) const {
  constexpr double shared_clock = 10;
  std::vector<double> origins;
  for (const auto& source : sources_) {
    double first = source->start_time;
    double last = first;
    for (const auto& other : sources_) {
      if (!has_offsets && other->is_transport_stream != source->is_transport_stream) continue;
      first = std::min(first, other->start_time);
      last = std::max(last, other->start_time);
    }
    origins.push_back(last - first < shared_clock ? first : source->start_time);
  }
  return origins;
}

// Offsets are added to the inputs' own timestamps. Warns when a transport stream's timestamps start
// noticeably apart from a plain file's, which a user who gives offsets can easily overlook.
void Feeds::warn_of_clock_mismatch(std::span<const VideoInput> inputs) const {
  constexpr double noticeable = 0.5;
  const auto plain = std::ranges::find(sources_, false, &VideoSource::is_transport_stream) - sources_.begin();
  if (plain == size()) return;
  for (int i = 0; i < size(); ++i) {
    const double in_all =
        sources_[i]->start_time + inputs[i].offset - sources_[plain]->start_time - inputs[plain].offset;
    const double own = in_all - options_.offsets[i] + options_.offsets[plain];
    if (!sources_[i]->is_transport_stream || std::min(std::abs(own), std::abs(in_all)) < noticeable) continue;
    options_.warn(
        {"clocks_differ", fmt::format("{} starts at {:+.0f} ms from camera {} by its own timestamps, and so "
                                      "at {:+.0f} ms with `offsets`",
                                      camera_name(i, inputs[i].name), 1000 * own, plain + 1, 1000 * in_all)});
  }
}

std::vector<VideoInput> Feeds::describe_inputs(std::span<const double> origins) const {
  std::vector<VideoInput> inputs;
  for (int i = 0; i < size(); ++i) {
    const VideoSource& source = *sources_[i];
    const bool is_live = source.is_live || options_.realtime;
    inputs.push_back({source.format, source.rate.value(), options_.offsets[i] - origins[i], is_live,
                      is_live || source.is_pipe ? options_.stall_timeout.value_or(is_live ? 1 : 3) : 0,
                      public_name(options_.locations[i])});
  }
  return inputs;
}

bool Feeds::push(int camera, const DecodedFrame& decoded) {
  const VideoFormat& format = sources_[camera]->format;
  if (!decoded.is_on_device) {
    HostFrame frame{format, {}, decoded.time};
    for (int i = 0; i < 3 && !format.plane(i).empty(); ++i)
      frame.planes[i] = Image::wrap(decoded.planes[i], format.plane(i), decoded.pitches[i]);
    return stitcher_->push(camera, frame);
  }
  Stream& decoding = decoding_[camera];
  Frame frame{format, {}, decoded.time};
  for (int i = 0; i < 3 && !format.plane(i).empty(); ++i) {
    frame.planes[i] = view(device_, CudaPointer{decoded.planes[i]}, format.plane(i), decoded.pitches[i]);
    frame.planes[i].hand_to(decoding);
  }
  const bool is_open = stitcher_->push(camera, frame);
  // The source reuses the decoded frame's memory at the next read, so the copy must finish first.
  for (const DeviceArray& plane : frame.planes) plane.hand_to(decoding);
  decoding.synchronize();
  return is_open;
}

void Feeds::feed(int camera) {
  constexpr Seconds longest_sleep(0.1);
  VideoSource& source = *sources_[camera];
  const double to_epoch = stitcher_->inputs()[camera].offset - options_.offsets[camera];
  const std::string name = camera_name(camera, options_.locations[camera]);
  std::optional<Deinterlacer> deinterlacer;
  try {
    while (std::optional<DecodedFrame> frame = source.read()) {
      if (frame->scan != Scan::progressive && !deinterlacer) {
        deinterlacer.emplace(source.format);
        options_.warn(
            {"interlaced",
             fmt::format("{} is interlaced; each frame is made from its first field where the picture moves",
                         name)});
      }
      if (frame->scan != Scan::progressive) frame = deinterlacer->run(*frame);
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
  for (const std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace pixmoor
