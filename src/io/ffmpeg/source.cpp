#include <cmath>
#include <filesystem>
#include <thread>
#include <utility>

#include "io/ffmpeg/decoder.h"
#include "runtime/shared_library.h"

extern "C" {
#include <libavutil/display.h>
}

namespace pixmoor::ffmpeg {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto patience_to_connect = 15s;
constexpr auto patience_for_a_packet = 3s;
constexpr auto pause_to_reconnect = 200ms;

// libavdevice brings in many more libraries, so only a camera loads it.
const AVInputFormat* v4l2_format(const std::string& name) try {
  static const AVInputFormat* format = [] {
    void (*register_all)() = nullptr;
    SharedLibrary("avdevice", LIBAVFORMAT_VERSION_MAJOR, "install FFmpeg's libavdevice")
        .load(register_all, "avdevice_register_all");
    register_all();
    return av_find_input_format("video4linux2");
  }();
  return format;
} catch (const DeviceError& error) {
  fail<InputError>("{}: {}", name, error.what());
}

int quarter_turns_of(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR < 61
  std::size_t size = 0;
  const std::uint8_t* matrix = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
#else
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const std::uint8_t* matrix = found != nullptr ? found->data : nullptr;
  const std::size_t size = found != nullptr ? found->size : 0;
#endif
  if (size < 9 * sizeof(std::int32_t)) return 0;
  const double anticlockwise = av_display_rotation_get(reinterpret_cast<const std::int32_t*>(matrix));
  return std::isfinite(anticlockwise) ? static_cast<int>(std::lround(-anticlockwise / 90)) : 0;
}

/// It decodes a few frames, which must be no larger than those that we would take.
int find_stream_info(AVFormatContext& input, const std::string& name) {
  for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
    const AVCodecParameters& codec = *stream->codecpar;
    if (std::int64_t{codec.width} * codec.height > max_frame_pixels) {
      fail<InputError>("{}: its frames of {}x{} are past the limit of {} pixels", name, codec.width,
                       codec.height, max_frame_pixels);
    }
  }
  std::vector<Dictionary> limits(input.nb_streams);
  std::vector<AVDictionary*> entries;
  for (Dictionary& limit : limits) {
    limit.set("max_pixels", std::to_string(max_frame_pixels));
    entries.push_back(limit.entries);
  }
  const int result = avformat_find_stream_info(&input, entries.empty() ? nullptr : entries.data());
  // It replaces them.
  for (std::size_t i = 0; i < limits.size(); ++i) limits[i].entries = entries[i];
  return result;
}

class Source final : public VideoSource {
 public:
  Source(std::string location, std::string name, ReadBytes pipe, SourceOptions options)
      : location_(std::move(location)),
        name_(std::move(name)),
        pipe_(std::move(pipe)),
        options_(std::move(options)) {
    std::error_code ignored;
    is_pipe = static_cast<bool>(pipe_);
    if (!is_pipe && std::filesystem::is_character_file(location_, ignored))
      device_format_ = v4l2_format(name_);
    is_live = device_format_ != nullptr || is_url(location_);
    if (const int error = connect(); error < 0)
      fail<InputError>("{}: cannot open it as a video: {}", name_, describe(error));
    if (audio_index_ >= 0) audio = std::make_shared<AudioTrack>(*input_->streams[audio_index_]->codecpar);
    const AVRational guess = av_guess_frame_rate(input_.get(), input_->streams[video_index_], nullptr);
    if (guess.num > 0 && guess.den > 0 && av_q2d(guess) <= 1000) rate = {guess.num, guess.den};
    if (!decode()) fail<InputError>("{}: it has no frame that can be decoded", name_);
    format = format_of(*frame_);
    quarter_turns = quarter_turns_of(*input_->streams[video_index_]);
    decoder = frame_->hw_frames_ctx != nullptr ? "nvdec" : codec_->codec->name;
    start_time = is_live ? 0 : seconds(frame_->best_effort_timestamp, video_index_).value_or(0);
  }

  std::optional<DecodedFrame> read() override {
    while (std::exchange(holds_first_, false) || decode() || (is_live && reconnect())) {
      std::optional<DecodedFrame> frame = conformer_.conform(*frame_, format);
      if (!frame) {
        report_damage();
        continue;
      }
      frame->time = last_time_ = next_time();
      return frame;
    }
    return std::nullopt;
  }

 private:
  struct Close {
    void operator()(AVFormatContext* input) const { avformat_close_input(&input); }
  };

  static int is_interrupted(void* self) {
    const Source& source = *static_cast<Source*>(self);
    return source.options_.should_stop() || (is_url(source.location_) && Clock::now() > source.deadline_) ? 1
                                                                                                          : 0;
  }

  static int read_pipe(void* self, std::uint8_t* target, int size) try {
    const auto count =
        static_cast<int>(static_cast<Source*>(self)->pipe_({target, static_cast<std::size_t>(size)}));
    return count > 0 ? count : AVERROR_EOF;
  } catch (const std::exception&) {
    return AVERROR(EIO);
  }

  int connect() {
    input_.reset();
    if (pipe_) io_ = make_io(this, read_pipe, nullptr, nullptr);
    AVFormatContext* input = allocated(avformat_alloc_context());
    input->interrupt_callback = {is_interrupted, this};
    input->pb = io_.get();
    Dictionary settings;
    // A playlist names other inputs. FFmpeg keeps those of a file off the network, but not those of a pipe.
    if (pipe_) settings.set("protocol_whitelist", "file,crypto,data");
    if (is_live) settings.set("analyzeduration", "500000");
    if (is_live) settings.set("fpsprobesize", "8");
    settings.set("rtsp_flags",
                 "prefer_tcp");  // over UDP, a lost packet spoils every frame until the next key frame
    for (const auto& [key, value] : options_.demuxer_options) settings.set(key, value);
    deadline_ = Clock::now() + patience_to_connect;
    // The prefix keeps a name with a colon from being taken for a protocol.
    const std::string url = is_live ? location_ : "file:" + location_;
    int result = avformat_open_input(&input, url.c_str(), device_format_, &settings.entries);
    input_.reset(input);
    if (result >= 0) result = find_stream_info(*input, name_);
    if (result < 0) return result == AVERROR_EXIT ? AVERROR(ETIMEDOUT) : result;
    if (location_.starts_with("http") && input->duration > 0) is_live = false;
    audio_index_ = av_find_best_stream(input, AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
    video_index_ = av_find_best_stream(input, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    if (video_index_ < 0) return video_index_;
    av_frame_unref(frame_.get());
    codec_ = open_decoder(*input->streams[video_index_], options_, is_live);
    shift_.reset();
    return codec_ ? 0 : AVERROR_DECODER_NOT_FOUND;
  }

  bool reconnect() {
    if (options_.should_stop()) return false;
    options_.warn(fmt::format("{}: the connection was lost; trying again", name_));
    while (!options_.should_stop()) {
      if (connect() >= 0 && decode()) return true;
      std::this_thread::sleep_for(pause_to_reconnect);
    }
    return false;
  }

  void report_damage() {
    if (!std::exchange(has_reported_damage_, true) && !options_.should_stop())
      options_.warn(fmt::format("{}: it is damaged after {:.2f} s; some frames may be lost", name_,
                                std::max(0.0, last_time_ - start_time)));
  }

  void report_failure(int result) {
    if (result == AVERROR(ENOMEM)) fail<ResourceError>("{}: its decoder ran out of memory", name_);
    report_damage();
  }

  // Gives the decoder a packet, or tells it of the end.
  void feed() {
    constexpr int most_errors_in_a_row = 100;
    for (int errors = 0; errors < most_errors_in_a_row;) {
      av_packet_unref(packet_.get());
      deadline_ = Clock::now() + patience_for_a_packet;
      const int result = av_read_frame(input_.get(), packet_.get());
      if (result == AVERROR_EOF || result == AVERROR_EXIT ||
          (is_live && result < 0 && result != AVERROR_INVALIDDATA))
        break;
      if (result < 0) {
        report_damage();
        ++errors;
      } else if (packet_->stream_index == audio_index_) {
        keep_audio();
      } else if (packet_->stream_index == video_index_ && packet_->size > 0) {
        if (const int sent = avcodec_send_packet(codec_.get(), packet_.get()); sent < 0) report_failure(sent);
        return;
      }
    }
    avcodec_send_packet(codec_.get(), nullptr);
  }

  bool decode() {
    constexpr int most_errors_in_a_row = 1000;
    for (int errors = 0; errors < most_errors_in_a_row;) {
      const int result = avcodec_receive_frame(codec_.get(), frame_.get());
      if (result == AVERROR_EOF) break;
      if (result == AVERROR(EAGAIN)) {
        feed();
        continue;
      }
      if (result < 0 || frame_->decode_error_flags != 0) report_failure(result);
      if (result >= 0) return true;
      ++errors;
    }
    return false;
  }

  std::optional<double> seconds(std::int64_t ticks, int stream) const {
    if (ticks == AV_NOPTS_VALUE) return std::nullopt;
    return static_cast<double>(ticks) * av_q2d(input_->streams[stream]->time_base);
  }

  void keep_audio() {
    const std::optional<double> time = seconds(packet_->pts, audio_index_);
    if (!audio || !time || (is_live && !shift_)) return;
    audio->add({Owner<AVPacket>(allocated(av_packet_clone(packet_.get()))), *time + shift_.value_or(0),
                *seconds(packet_->duration, audio_index_)});
  }

  // A live source's clock is tied to ours by the frame that came soonest. A file's is mended where it jumps.
  double next_time() {
    constexpr double jump = 1;
    constexpr double drift_per_frame = 1e-5;
    const double interval = 1 / rate.value();
    const double expected = std::isfinite(last_time_) ? last_time_ + interval : 0;
    const std::optional<double> own = seconds(frame_->best_effort_timestamp, video_index_);
    const double now = std::chrono::duration<double>(Clock::now() - options_.epoch).count();
    double time = is_live ? now : expected;
    if (own && is_live) {
      shift_ = shift_ && now - *own < *shift_ + jump ? std::min(*shift_ + drift_per_frame, now - *own)
                                                     : now - *own;
    } else if (own) {
      const double step = *own + shift_.value_or(0) - last_time_;
      const bool may_jump = (input_->iformat->flags & AVFMT_TS_DISCONT) != 0;
      if (std::isfinite(step) && (step < -jump || (may_jump && step > 10 * jump))) shift_ = expected - *own;
    }
    if (own) time = *own + shift_.value_or(0);
    return std::max(time, last_time_ + interval / 100);
  }

  std::string location_;
  std::string name_;
  ReadBytes pipe_;
  SourceOptions options_;
  const AVInputFormat* device_format_ = nullptr;
  Clock::time_point deadline_;
  Owner<AVIOContext> io_;
  std::unique_ptr<AVFormatContext, Close> input_;
  int video_index_ = -1;
  int audio_index_ = -1;
  Owner<AVCodecContext> codec_;
  Owner<AVPacket> packet_{allocated(av_packet_alloc())};
  Owner<AVFrame> frame_{allocated(av_frame_alloc())};
  Conformer conformer_;
  bool holds_first_ = true;
  bool has_reported_damage_ = false;
  std::optional<double> shift_;  // from its own times to ours
  double last_time_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

std::unique_ptr<VideoSource> open_source(const std::string& location, const std::string& name, ReadBytes pipe,
                                         const SourceOptions& options) {
  return std::make_unique<Source>(location, name, std::move(pipe), options);
}

}  // namespace pixmoor::ffmpeg
