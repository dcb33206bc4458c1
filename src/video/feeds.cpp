#include "video/feeds.h"

#include <future>

#include "pixmoor/interop.h"
#include "runtime/fail.h"
#include "video/rig.h"

namespace pixmoor {

using Seconds = std::chrono::duration<double>;

Feeds::Feeds(const Device& device, FeedOptions options, VideoOptions timing)
    : device_(device), options_(std::move(options)) {
  const std::size_t count = options_.locations.size();
  require_camera_count(count);
  if (!options_.offsets.empty() && options_.offsets.size() != count)
    fail<InputError>("--offsets-ms has {} values, but there are {} inputs", options_.offsets.size(), count);
  if (std::ranges::count(options_.locations, "-") > 1)
    fail<InputError>("only one input can be standard input");
  options_.offsets.resize(count);
  options_.should_stop = [this, asked = options_.should_stop] { return is_stopping_ || asked(); };
  open_sources();
  const std::vector<VideoInput> inputs = describe_inputs();
  if (std::ranges::any_of(inputs, &VideoInput::live)) {
    // The frames of a camera that is ahead wait for the others'.
    const auto [earliest, latest] = std::ranges::minmax(options_.offsets);
    timing.queue_length += static_cast<int>(std::min(
        1e4, 1 + (latest - earliest) * std::ranges::max(inputs, {}, &VideoInput::frame_rate).frame_rate));
  }
  intake_.emplace(device, inputs, timing);
  failures_.resize(count);
}

void Feeds::open_sources() {
  std::vector<std::future<std::unique_ptr<VideoSource>>> opening;
  std::exception_ptr first_failure;
  for (const std::string& location : options_.locations) {
    SourceOptions source{options_.should_stop,    options_.warn, epoch_, nullptr, nullptr,
                         options_.demuxer_options};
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

// Files that start close together are taken to share a clock. Any others each start at 0.
std::vector<VideoInput> Feeds::describe_inputs() const {
  constexpr double shared_clock = 10;
  const auto [first, last] = std::ranges::minmax_element(sources_, {}, &VideoSource::start_time);
  const bool share_a_clock = (*last)->start_time - (*first)->start_time < shared_clock;
  std::vector<VideoInput> inputs;
  for (int i = 0; i < size(); ++i) {
    const VideoSource& source = *sources_[i];
    const bool is_live = source.is_live || options_.realtime;
    inputs.push_back({source.format, source.rate.value(),
                      options_.offsets[i] - (share_a_clock ? **first : source).start_time, is_live,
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
    return intake_->push(camera, frame);
  }
  Stream& decoding = decoding_[camera];
  Frame frame{format, {}, decoded.time};
  for (int i = 0; i < 3 && !format.plane(i).empty(); ++i) {
    frame.planes[i] = view(device_, CudaPointer{decoded.planes[i]}, format.plane(i), decoded.pitches[i]);
    frame.planes[i].hand_to(decoding);
  }
  const bool is_open = intake_->push(camera, frame);
  // The source reuses that memory at the next read.
  for (const DeviceArray& plane : frame.planes) plane.hand_to(decoding);
  decoding.synchronize();
  return is_open;
}

void Feeds::feed(int camera) {
  constexpr Seconds longest_nap(0.1);
  VideoSource& source = *sources_[camera];
  const double to_epoch = intake_->inputs()[camera].offset - options_.offsets[camera];
  try {
    while (const std::optional<DecodedFrame> frame = source.read()) {
      const auto early = [&] {
        return Seconds(frame->time + to_epoch) - (std::chrono::steady_clock::now() - epoch_);
      };
      while (options_.realtime && !source.is_live && early().count() > 0 && !options_.should_stop())
        std::this_thread::sleep_for(std::min<Seconds>(early(), longest_nap));
      if (options_.should_stop() || !push(camera, *frame)) break;
    }
  } catch (const InputError& error) {
    options_.warn(error.what());
  } catch (const std::exception&) {
    failures_[camera] = std::current_exception();
    intake_->close();
  }
  intake_->end(camera);
}

void Feeds::start() {
  if (std::ranges::none_of(sources_, &VideoSource::is_live)) epoch_ = std::chrono::steady_clock::now();
  for (int i = 0; i < size(); ++i) threads_.emplace_back(&Feeds::feed, this, i);
}

void Feeds::stop() {
  is_stopping_ = true;
  intake_->close();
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
