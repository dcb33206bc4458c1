// A VideoSource that demuxes and decodes with FFmpeg, repairs timestamps, and reconnects to live inputs.
#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "io/video/ffmpeg/decoder.h"
#include "io/video/ffmpeg/demuxer.h"
#include "io/video/ffmpeg/picture.h"
#include "io/video/video_clock.h"

namespace pixmoor::ffmpeg {
namespace {

constexpr std::chrono::milliseconds reconnect_delay(200);

std::optional<double> seconds(std::int64_t ticks, const AVStream& stream) {
  if (ticks == AV_NOPTS_VALUE) return std::nullopt;
  return static_cast<double>(ticks) * av_q2d(stream.time_base);
}

class Source final : public VideoSource {
 public:
  Source(std::string location, std::string name, ReadBytes pipe, SourceOptions options)
      : name_(std::move(name)),
        options_(std::move(options)),
        demuxer_(std::move(location), name_, std::move(pipe), options_) {
    is_pipe = demuxer_.is_pipe();
    if (const int error = connect(); error < 0)
      fail<InputError>("{}: cannot open it as a video: {}", name_, describe(error));
    is_live = demuxer_.is_live();
    tracks = demuxer_.tracks();
    is_transport_stream = (demuxer_.input().iformat->flags & AVFMT_TS_DISCONT) != 0;
    if (demuxer_.audio() != nullptr) audio = std::make_shared<AudioTrack>(*demuxer_.audio()->codecpar);
    find_rate();
    if (!decode()) {
      const bool must_seek = is_pipe && std::string_view(demuxer_.input().iformat->name).starts_with("mov");
      fail<InputError>(
          "{}: it has no frame that can be decoded{}", name_,
          must_seek ? "; an MP4 whose index is at its end cannot be read from a pipe, so name the file, or "
                      "send MPEG-TS"
                    : "");
    }
    demuxer_.disable_device_timeout();
    const Orientation orientation = orientation_of(demuxer_.video(), *frame_);
    quarter_turns = orientation.quarter_turns;
    format = format_of(*frame_);
    format.mirrored = orientation.is_mirrored;
    format.pixel_aspect =
        aspect_of(av_guess_sample_aspect_ratio(&demuxer_.input(), &demuxer_.video(), frame_.get()));
    first_aspect_ = aspect_of(frame_->sample_aspect_ratio);
    decoder = frame_->hw_frames_ctx != nullptr ? "nvdec" : codec_->codec->name;
    if (is_live) {
      live_clock_.emplace(1 / rate.value());
    } else {
      file_clock_.emplace(1 / rate.value(), is_transport_stream);
      start_time = last_time_ = next_file_time();
      read_tags();
    }
  }

  std::optional<DecodedFrame> read() override {
    for (bool is_first = false;
         (is_first = std::exchange(holds_first_, false)) || decode() || (is_live && reconnect());) {
      // The container may override the frames' pixel aspect ratio, but it does not record changes. Its value
      // therefore holds only while the frames' own is what it was at the start.
      const double own_aspect = aspect_of(frame_->sample_aspect_ratio);
      const double aspect = own_aspect == first_aspect_ ? format.pixel_aspect : own_aspect;
      std::optional<DecodedFrame> frame = converter_.convert(*frame_, aspect, format);
      if (is_live || !is_first) last_time_ = is_live ? next_live_time() : next_file_time();
      release_audio();
      // A seek may land before frames that have been read.
      if (last_time_ <= read_until_) continue;
      if (!frame) {
        report_damage();
        continue;
      }
      if (!has_shape_of(*frame_, aspect, format)) report_new_shape(aspect);
      frame->time = read_until_ = last_time_;
      return frame;
    }
    release_audio();
    return std::nullopt;
  }

  void skip_towards(double time) override {
    // A frame's audio may be stored before it.
    constexpr double margin = 0.5;
    if (is_live || file_clock_->shift() != 0 || !demuxer_.seek(time - margin, last_time_)) return;
    avcodec_flush_buffers(codec_.get());
    pending_audio_.clear();
    released_until_.reset();
    holds_first_ = false;
    file_clock_.emplace(1 / rate.value(), is_transport_stream);
  }

 private:
  void read_tags() {
    const AVFormatContext& input = demuxer_.input();
    if (const std::optional<double> own = seconds(demuxer_.video().duration, demuxer_.video())) {
      duration = std::max(0.0, *own);
    } else if (input.duration > 0) {
      duration = static_cast<double>(input.duration) / AV_TIME_BASE;
    }
    std::vector<const AVDictionary*> places{demuxer_.video().metadata, input.metadata};
    for (const AVStream* stream : std::span(input.streams, input.nb_streams))
      places.push_back(stream->metadata);
    for (const AVDictionary* tags : places) {
      const AVDictionaryEntry* tag = av_dict_get(tags, "timecode", nullptr, 0);
      if (tag != nullptr && timecode.empty()) timecode = tag->value;
    }
  }

  int connect() {
    // A V4L2 device's frames lie in buffers that are freed when it is closed, so they are released first.
    av_frame_unref(frame_.get());
    codec_.reset();
    pending_audio_.clear();
    if (live_clock_) live_clock_->reset_shift();
    if (const int error = demuxer_.connect(); error < 0) return error;
    codec_ = open_decoder(demuxer_.video(), options_, demuxer_.is_live());
    return codec_ ? 0 : AVERROR_DECODER_NOT_FOUND;
  }

  bool reconnect() {
    if (options_.should_stop()) return false;
    options_.warn({"connection_lost", fmt::format("{}: the connection was lost; trying again", name_)});
    while (!options_.should_stop()) {
      if (connect() >= 0 && decode()) return true;
      std::this_thread::sleep_for(reconnect_delay);
    }
    return false;
  }

  void find_rate() {
    constexpr std::size_t frames_to_measure = 64;
    AVRational found = av_guess_frame_rate(&demuxer_.input(), &demuxer_.video(), nullptr);
    if (found.num <= 0 || found.den <= 0 || av_q2d(found) > 1000) found = {rate.frames, rate.seconds};
    // Reading ahead in a pipe could block a program that writes several pipes. When FFmpeg had to guess the
    // rate, its probe has already buffered more than 18 frames, so those are safe to look at.
    const bool is_guessed = av_cmp_q(found, demuxer_.video().avg_frame_rate) != 0;
    const std::size_t frames = is_live ? 0 : !is_pipe ? frames_to_measure : is_guessed ? 18 : 0;
    std::vector<double> times = demuxer_.look_ahead(frames);
    std::ranges::sort(times);
    if (const std::optional<double> measured = measured_rate(times, av_q2d(found)))
      found = av_d2q(*measured, 1001);
    if (found.num > 0 && found.den > 0) rate = {found.num, found.den};
  }

  void warn_once(bool& has_warned, const char* code, const std::string& news) {
    if (!std::exchange(has_warned, true) && !options_.should_stop())
      options_.warn({code, fmt::format("{}: {}", name_, news)});
  }

  double elapsed() const { return std::max(0.0, last_time_ - start_time); }

  void report_damage() {
    warn_once(has_reported_damage_, "damaged_video",
              fmt::format("it is damaged after {:.2f} s; some frames may be lost", elapsed()));
  }

  void report_new_shape(double aspect) {
    warn_once(
        has_reported_shape_, "aspect_changed",
        fmt::format("after {:.2f} s its picture changes shape from {:.0f}x{} to {:.0f}x{}; it is centred "
                    "and not stretched, but may no longer fit the rig",
                    elapsed(), format.width * format.pixel_aspect, format.height, frame_->width * aspect,
                    frame_->height));
  }

  void report_failure(int result) {
    if (result == AVERROR(ENOMEM)) fail<ResourceError>("{}: its decoder ran out of memory", name_);
    report_damage();
  }

  // Gives the decoder a packet, or tells it of the end.
  void feed() {
    Owner<AVPacket> packet;
    while ((packet = demuxer_.read()) && packet->stream_index != demuxer_.video().index)
      keep_audio(std::move(packet));
    if (demuxer_.has_met_damage()) report_damage();
    if (const int sent = avcodec_send_packet(codec_.get(), packet.get()); sent < 0 && packet)
      report_failure(sent);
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

  // Audio packets are held until the next video frame, which shows whether the clock has jumped.
  void keep_audio(Owner<AVPacket> packet) {
    const AVStream& stream = *demuxer_.audio();
    const std::optional<double> stamp = seconds(packet->pts, stream);
    const double length = seconds(packet->duration, stream).value_or(0);
    if (!audio || !stamp) return;
    if (pending_audio_.size() == AudioTrack::most_packets) pending_audio_.pop_front();
    pending_audio_.push_back({std::move(packet), *stamp, length});
  }

  void release_audio() {
    constexpr double far = 10;
    constexpr std::size_t most_waiting = 256;
    const std::optional<double> shift = is_live ? live_clock_->shift() : file_clock_->shift();
    if (!shift) return;
    std::deque<AudioTrack::Packet> waiting;
    for (AudioTrack::Packet& audio_packet : pending_audio_) {
      const double time = audio_packet.time + *shift + alignment_;
      if (time < released_until_.value_or(time) - far || time > last_time_ + far) {
        waiting.push_back(std::move(audio_packet));
        if (waiting.size() > most_waiting) waiting.pop_front();
      } else {
        audio->add({std::move(audio_packet.data), time, audio_packet.duration});
      }
    }
    pending_audio_ = std::move(waiting);
    released_until_ = last_time_;
  }

  double next_live_time() {
    const double interval = 1 / rate.value();
    const double time = live_clock_->next(
        seconds(frame_->best_effort_timestamp, demuxer_.video()),
        std::chrono::duration<double>(std::chrono::steady_clock::now() - options_.epoch).count());
    if (!options_.align) return time;
    const std::optional<double> origin = demuxer_.sender_origin(interval);
    if (origin && live_clock_->shift()) alignment_ = options_.align(*live_clock_->shift() - *origin);
    return std::max(time + alignment_, read_until_ + interval / 100);
  }

  double next_file_time() {
    const bool has_own = frame_->pts != AV_NOPTS_VALUE;
    demuxer_.mark_decoded(has_own ? frame_->pts : frame_->best_effort_timestamp);
    // After one outlier, FFmpeg's best_effort_timestamp switches to the decoding time (DTS), which may be a
    // frame off. So a stream that reorders frames uses its PTS. best_effort_timestamp is right for files
    // whose timestamps are in decoding order.
    const std::optional<double> stamp = seconds(
        has_own && demuxer_.has_reordered() ? frame_->pts : frame_->best_effort_timestamp, demuxer_.video());
    // A pipe is read ahead only when it must be, since that delays its frames.
    constexpr std::size_t frames_to_judge = 6;
    const std::size_t frames = !is_pipe ? JitterFilter::reach + frames_to_judge
                               : stamp && file_clock_->is_suspect(*stamp) ? frames_to_judge
                                                                          : 0;
    const double time = file_clock_->next(stamp, demuxer_.look_ahead(frames));
    if (file_clock_->was_corrected()) {
      warn_once(has_reported_times_, "bad_timestamps",
                fmt::format("its timestamps jump after {:.2f} s; frames there are timed by their neighbours",
                            elapsed()));
    }
    return time;
  }

  std::string name_;
  SourceOptions options_;
  Demuxer demuxer_;
  Owner<AVCodecContext> codec_;
  Owner<AVFrame> frame_{allocated(av_frame_alloc())};
  FrameConverter converter_;
  std::optional<FileClock> file_clock_;
  std::optional<LiveClock> live_clock_;
  std::deque<AudioTrack::Packet> pending_audio_;  // with uncorrected timestamps
  std::optional<double> released_until_;
  double first_aspect_ = 1;
  double last_time_ = 0;
  double read_until_ = -std::numeric_limits<double>::infinity();
  double alignment_ = 0;  // what the sender's clock adds to a live source's times
  bool holds_first_ = true;
  bool has_reported_damage_ = false;
  bool has_reported_shape_ = false;
  bool has_reported_times_ = false;
};

}  // namespace

std::unique_ptr<VideoSource> open_source(const std::string& location, const std::string& name, ReadBytes pipe,
                                         const SourceOptions& options) {
  return std::make_unique<Source>(location, name, std::move(pipe), options);
}

}  // namespace pixmoor::ffmpeg
