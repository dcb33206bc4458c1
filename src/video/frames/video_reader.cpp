#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "io/video/video_file.h"
#include "pixmoor/interop.h"
#include "video/frames/reader_state.h"

namespace pixmoor {

VideoReader::State::State(const Device& device, std::string given_location, VideoReaderOptions given_options)
    : location(std::move(given_location)), options_(std::move(given_options)), stream_(device) {
  source_options_.should_stop = [this] { return should_stop(); };
  source_options_.warn = options_.warn;
  source_options_.track = options_.track;
  source_options_.demuxer_options = options_.demuxer_options;
  if (device.info().api == Api::cuda && !options_.software_decoding) {
    source_options_.cuda_context = cuda_context(device);
    source_options_.cuda_stream = cuda_stream(stream_);
  }
  const std::shared_ptr<VideoSource> source = open();
  if (!source) fail<InputError>("{}: it was stopped while it was being opened", public_name(location));
  format = source->format;
  frame_rate = source->rate.value();
  duration = source->duration;
  quarter_turns = source->quarter_turns & 3;
  decoder = source->decoder;
  is_live = source->is_live;
  may_block = is_live || source->is_pipe || location == "-";
  time_shift = is_live ? std::chrono::duration<double>(source_options_.epoch.time_since_epoch()).count()
                       : -source->start_time;
  progressive_.emplace(format, public_name(location), options_.warn);
}

// FFmpeg calls this, and no exception may pass through it. So a cancellation stops the source, and is thrown
// once that has returned. A file is cancelled between frames instead, and can then be read on.
bool VideoReader::State::should_stop() noexcept {
  try {
    if (may_block && !is_stopped_) checkpoint();
    if (!is_stopped_ && options_.should_stop()) is_stopped_ = true;
  } catch (...) {
    interruption_ = std::current_exception();
    is_stopped_ = true;
  }
  return is_stopped_;
}

void VideoReader::State::rethrow_interruption() {
  if (interruption_) std::rethrow_exception(std::exchange(interruption_, nullptr));
}

std::shared_ptr<VideoSource> VideoReader::State::open() {
  std::shared_ptr<VideoSource> source;
  try {
    source = open_video(location, source_options_);
  } catch (const InputError&) {
    rethrow_interruption();
    if (is_stopped_) return nullptr;
    throw;
  }
  rethrow_interruption();
  if (progressive_ && source->format != format)
    fail<InputError>("{}: it has changed since it was opened", public_name(location));
  passed_ = -std::numeric_limits<double>::infinity();
  const std::scoped_lock lock(mutex_);
  audio_ = source->audio;
  if (!is_stopped_) source_ = source;
  return source;
}

std::shared_ptr<VideoSource> VideoReader::State::current() {
  const std::scoped_lock lock(mutex_);
  return source_;
}

std::shared_ptr<AudioTrack> VideoReader::State::audio() {
  const std::scoped_lock lock(mutex_);
  return audio_;
}

void VideoReader::State::stop() {
  is_stopped_ = true;
  const std::scoped_lock lock(mutex_);
  source_.reset();
}

std::optional<Frame> VideoReader::State::read() {
  std::shared_ptr<VideoSource> source = current();
  if (!source) return std::nullopt;
  const double earliest = sought ? *sought - 0.5 / frame_rate : -std::numeric_limits<double>::infinity();
  if (sought) {
    // A source only goes forwards, so to go back it is opened again.
    if (earliest <= passed_) source = open();
    if (!source) return std::nullopt;
    source->skip_towards(*sought - time_shift);
    passed_ = earliest;
  }
  while (!should_stop()) {
    checkpoint();
    std::optional<DecodedFrame> decoded = source->read();
    if (!decoded || is_stopped_) break;
    decoded->time += time_shift;
    passed_ = std::max(passed_, decoded->time);
    if (decoded->time < earliest) continue;
    sought.reset();
    return copy_to_device(stream_, progressive_->run(*decoded), format);
  }
  sought.reset();
  rethrow_interruption();
  return std::nullopt;
}

VideoReader::VideoReader(const Device& device, const std::string& location, const VideoReaderOptions& options)
    : state_(std::make_shared<State>(device, location, options)) {}

const VideoFormat& VideoReader::format() const { return state_->format; }
double VideoReader::frame_rate() const { return state_->frame_rate; }
double VideoReader::duration() const { return state_->duration; }
int VideoReader::quarter_turns() const { return state_->quarter_turns; }
const std::string& VideoReader::decoder() const { return state_->decoder; }
bool VideoReader::is_live() const { return state_->is_live; }
bool VideoReader::has_audio() const { return state_->audio() != nullptr; }

std::optional<Frame> VideoReader::read() { return state_->read(); }
void VideoReader::stop() { state_->stop(); }

void VideoReader::seek(double time) {
  if (state_->may_block) fail<InputError>("{}: only a file can be sought in", public_name(state_->location));
  if (!std::isfinite(time) || time < 0) fail<InputError>("`time` is {}; expected 0 or more seconds", time);
  state_->sought = time;
}

}  // namespace pixmoor
