#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "colour/video_format.h"
#include "imgproc/arguments.h"
#include "io/video/fraction.h"
#include "pixmoor/interop.h"
#include "pixmoor/output_files.h"
#include "video/frames/output_converter.h"
#include "video/frames/reader_state.h"
#include "video/output/output_writer.h"

namespace pixmoor {
namespace {

void require_options(const VideoWriterOptions& options) {
  require_within(options.quality, 1, 51, "`quality`");
  if (options.bit_depth != 0 && options.bit_depth != 8 && options.bit_depth != 10)
    fail<InputError>("`bit_depth` is {}; expected 8, 10, or 0 to choose by the frames", options.bit_depth);
  const auto [top, bottom] = options.sphere.value_or(SphereCoverage());
  if (!(top >= 0 && bottom >= 0 && top + bottom < 1))
    fail<InputError>(
        "`sphere` lacks {} at the top and {} at the bottom; expected shares that add up to less than 1", top,
        bottom);
}

FrameRate exact_rate(double frame_rate) {
  require_within(frame_rate, 0.001, 1000, "`frame_rate`");
  constexpr int ntsc_seconds = 1001;
  const auto [frames, seconds] = nearest_fraction(frame_rate, ntsc_seconds);
  return {frames, seconds};
}

}  // namespace

class VideoWriter::State {
 public:
  State(Device device, std::string location, double frame_rate, VideoWriterOptions options)
      : device_(std::move(device)),
        location_(std::move(location)),
        name_(public_name(location_)),
        rate_(exact_rate(frame_rate)),
        options_(std::move(options)) {
    require_options(options_);
    if (options_.audio_from)
      require_not_an_input(location_,
                           std::array<std::filesystem::path, 1>{options_.audio_from->state_->location});
    require_video_output(location_, options_.force);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { break_off(); }

  void write(const Frame& frame) {
    require_frame(frame, "the frame");
    const Frame& target = next_frame(frame.format, frame.planes[0], frame.time);
    Stream stream = output_->stream();
    converter_.run(stream, frame, target);
    send(target);
  }

  void write(const DeviceArray& rgb, std::optional<double> time) {
    const Shape& shape = rgb.shape();
    if ((shape.channels != 3 && shape.channels != 4) ||
        (shape.type != ElementType::u8 && shape.type != ElementType::u16))
      fail<InputError>("{}: an array must be RGB or RGBA, of u8 or u16", name_);
    const VideoFormat format{.width = shape.width,
                             .height = shape.height,
                             .pixels = PixelFormat::rgb,
                             .encoding = options_.rgb_encoding};
    const Frame& target = next_frame(format, rgb, time.value_or(last_time_));
    Stream stream = output_->stream();
    converter_.run(stream, rgb, options_.rgb_encoding, target);
    send(target);
  }

  void finish() {
    if (is_finished_) return;
    require_open();
    if (count_ == 0) fail<InputError>("{}: it was given no frame, so nothing was written", name_);
    close(&VideoSink::finish);
    is_finished_ = true;
  }

  void break_off() noexcept {
    try {
      close(&VideoSink::break_off);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the sink has kept what can be played
    }
  }

  std::string encoder;

 private:
  void require_open() const {
    if (is_closed_) fail<InputError>("{}: it has been closed", name_);
  }

  void open(const VideoFormat& frames) {
    const VideoFormat format = output_format_for(frames, location_, options_.bit_depth);
    SinkOptions options{.format = format,
                        .rate = rate_,
                        .is_live = options_.live || is_url(location_),
                        .quality = options_.quality,
                        .warn = options_.warn,
                        .sphere = options_.sphere,
                        .cuda_context = device_.info().api == Api::cuda ? cuda_context(device_) : nullptr,
                        .quarter_turns = options_.quarter_turns & 3,
                        .force = options_.force,
                        .size_option = ""};
    if (options_.audio_from) {
      options.audio = options_.audio_from->state_->audio();
      options.audio_offset = options_.audio_from->state_->time_shift;
    }
    sink_ = create_video(location_, options);
    auto output = std::make_unique<OutputWriter>(device_, format, *sink_, 0);
    Stream stream = output->stream();
    for (Frame& frame : ring_) frame = allocate_frame(stream, format);
    output_ = std::move(output);
    encoder = sink_->encoder;
  }

  /// Checks a frame, of which `pixels` is a plane, and returns where it is to be converted to.
  const Frame& next_frame(const VideoFormat& format, const DeviceArray& pixels, double time) {
    require_open();
    if (format.width == 0 || format.height == 0) fail<InputError>("{}: a frame has no pixels", name_);
    if (pixels.device() != device_)
      fail<InputError>("{}: a frame is on {}, and the writer on {}", name_, pixels.device().info().id,
                       device_.info().id);
    // Timestamps of 64 bits hold far more, at 90 kHz.
    constexpr double latest = 1e12;
    require_within(time, -latest, latest, "`time`");
    if (!output_) open(format);
    Frame& target = ring_[count_ % ring_.size()];
    if (format.width != target.format.width || format.height != target.format.height) {
      fail<InputError>("{}: frame {} is {}x{}, and the first was {}x{}", name_, count_ + 1, format.width,
                       format.height, target.format.width, target.format.height);
    }
    target.time = count_ == 0 || time > last_time_ ? time : last_time_ + 1 / rate_.value();
    return target;
  }

  void send(const Frame& frame) {
    output_->send({frame, std::chrono::steady_clock::now(), {}});
    last_time_ = frame.time;
    ++count_;
  }

  /// Frees the encoder and the memory, even if this fails.
  void close(void (VideoSink::*end)()) {
    is_closed_ = true;
    const std::unique_ptr<VideoSink> sink = std::move(sink_);
    const std::unique_ptr<OutputWriter> output = std::move(output_);
    ring_ = {};
    converter_ = {};
    if (count_ == 0 || !output) return;
    output->finish();
    (*sink.*end)();
  }

  Device device_;
  std::string location_;
  std::string name_;
  FrameRate rate_;
  VideoWriterOptions options_;
  OutputConverter converter_;
  std::array<Frame, OutputWriter::ring_length + 1> ring_;
  std::unique_ptr<VideoSink> sink_;
  std::unique_ptr<OutputWriter> output_;
  std::uint64_t count_ = 0;
  double last_time_ = 0;
  bool is_closed_ = false;
  bool is_finished_ = false;
};

VideoWriter::VideoWriter(const Device& device, const std::string& location, double frame_rate,
                         const VideoWriterOptions& options)
    : state_(std::make_shared<State>(device, location, frame_rate, options)) {}

void VideoWriter::write(const Frame& frame) { state_->write(frame); }
void VideoWriter::write(const DeviceArray& rgb, std::optional<double> time) { state_->write(rgb, time); }
void VideoWriter::finish() { state_->finish(); }
void VideoWriter::break_off() noexcept { state_->break_off(); }
const std::string& VideoWriter::encoder() const { return state_->encoder; }

}  // namespace pixmoor
