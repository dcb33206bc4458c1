// A VideoSink that encodes frames with FFmpeg, and muxes them with a source's audio.
#include <algorithm>
#include <cmath>
#include <utility>

#include "io/video/ffmpeg/audio_output.h"
#include "io/video/ffmpeg/encoder.h"
#include "io/video/ffmpeg/view_tags.h"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
}

namespace pixmoor::ffmpeg {
namespace {

#if LIBAVFORMAT_VERSION_MAJOR < 61
using WrittenBytes = std::uint8_t*;
#else
using WrittenBytes = const std::uint8_t*;
#endif

// How many seconds of video to wait for the first audio packet. Containers interleave their streams more
// closely than this.
constexpr double audio_timeout = 2;

class Sink final : public VideoSink {
 public:
  Sink(const std::string& location, std::string name, const char* container, ByteSink* bytes,
       SinkOptions options)
      : name_(std::move(name)), bytes_(bytes), options_(std::move(options)) {
    if (options_.format.width % 2 != 0 || options_.format.height % 2 != 0) {
      fail<InputError>("{}: encoders need even sides, and the frames are {}x{}; {}", name_,
                       options_.format.width, options_.format.height, remedy("give another"));
    }
    // FFmpeg writes a sphere's boxes only in MP4, which QuickTime's players open under either name.
    if (options_.sphere && container == std::string_view("mov")) container = "mp4";
    if (av_guess_format(container, nullptr, nullptr) == nullptr)
      fail_for_lack_of(fmt::format("the container {}", container));
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, container,
                                         bytes == nullptr ? location.c_str() : nullptr));
    output_.reset(output);
    add_video();
    add_view_tags();
    Dictionary settings;
    settings.set("rw_timeout", "10000000");
    if (bytes != nullptr) {
      io_ = make_io(this, nullptr, write_bytes, bytes->seek(0, SEEK_CUR) >= 0 ? seek_bytes : nullptr);
      output->pb = io_.get();
      output->flags |= AVFMT_FLAG_CUSTOM_IO;
    } else if ((output->oformat->flags & AVFMT_NOFILE) == 0) {
      const int result =
          avio_open2(&output->pb, location.c_str(), AVIO_FLAG_WRITE, nullptr, &settings.entries);
      if (result == AVERROR_PROTOCOL_NOT_FOUND) fail_for_lack_of("the protocol");
      check(result);
    }
    if (!options_.audio) write_header();
  }

  void write(std::span<const std::uint8_t> planes, double time) override {
    AVFrame& frame = *frame_;
    frame.format = codec_->pix_fmt;
    frame.width = codec_->width;
    frame.height = codec_->height;
    av_image_fill_arrays(frame.data, frame.linesize, planes.data(), codec_->pix_fmt, frame.width,
                         frame.height, 1);
    write_frame(time);
  }

  // The encoder keeps a reference to each surface until it has read it, and the pool then lends it again.
  void write_in_place(const FillSurface& fill, double time) override {
    av_frame_unref(frame_.get());
    check(av_hwframe_get_buffer(codec_->hw_frames_ctx, frame_.get(), 0));
    DecodedFrame surface{.is_on_device = true};
    std::copy_n(frame_->data, surface.planes.size(), surface.planes.begin());
    std::copy_n(frame_->linesize, surface.pitches.size(), surface.pitches.begin());
    fill(surface);
    write_frame(time);
  }

  void finish() override {
    encode(nullptr);
    write_audio(true);
    if (audio_output_) mux_audio(audio_output_->finish());
    check(av_write_trailer(output_.get()));
  }

 private:
  struct Close {
    void operator()(AVFormatContext* output) const {
      if ((output->flags & AVFMT_FLAG_CUSTOM_IO) == 0) avio_closep(&output->pb);
      avformat_free_context(output);
    }
  };

  static int write_bytes(void* self, WrittenBytes bytes, int size) {
    Sink& sink = *static_cast<Sink*>(self);
    try {
      if (!sink.failure_) sink.bytes_->write({bytes, static_cast<std::size_t>(size)});
    } catch (const std::exception&) {
      sink.failure_ = std::current_exception();
    }
    return sink.failure_ ? AVERROR(EIO) : size;
  }

  static std::int64_t seek_bytes(void* self, std::int64_t offset, int whence) {
    return (whence & AVSEEK_SIZE) != 0
               ? -1
               : static_cast<Sink*>(self)->bytes_->seek(offset, whence & ~AVSEEK_FORCE);
  }

  void check(int result) const {
    if (failure_) std::rethrow_exception(failure_);
    if (result < 0) fail<ResourceError>("{}: cannot write it: {}", name_, describe(result));
  }

  [[noreturn]] void fail_for_lack_of(std::string_view part) const {
    fail<InputError>("{}: this FFmpeg cannot write it, since it lacks {}; use {}", name_, part,
                     output_ && is_container("mp4") ? ".y4m" : ".mp4");
  }

  bool is_container(std::string_view name) const { return output_->oformat->name == name; }

  std::int64_t ticks(double time, AVRational unit) const {
    return std::llround((time - *origin_) / av_q2d(unit));
  }

  std::string remedy(std::string_view verb) const {
    return options_.size_option.empty() ? "resize them, or write .y4m"
                                        : fmt::format("{} {}, or write .y4m", verb, options_.size_option);
  }

  void add_video() {
    // Some encoders open for longer sides than this, and then write what no decoder takes.
    constexpr int longest_side = 16384;
    std::optional<Encoder> opened;
    if (std::max(options_.format.width, options_.format.height) <= longest_side)
      opened = open_encoder(*output_->oformat, options_);
    const bool is_deep = options_.format.pixels == PixelFormat::i420_10;
    if (!opened && is_deep && !can_encode_ten_bits(output_->oformat->name))
      fail<InputError>("{}: FFmpeg has no encoder of ten bits for it; set `bit_depth` to 8", name_);
    if (!opened) {
      // If small frames fail too, the size is not the cause.
      SinkOptions probe = options_;
      probe.format.width = probe.format.height = 256;
      if (!open_encoder(*output_->oformat, probe)) fail_for_lack_of("an encoder for it");
      fail<InputError>("{}: no encoder takes frames of {}x{}; {}", name_, options_.format.width,
                       options_.format.height, remedy("ask for less with"));
    }
    codec_ = std::move(opened->context);
    encoder = codec_->codec->name;
    pixels = opened->pixels;
    lends_surfaces = codec_->hw_frames_ctx != nullptr;
    video_ = allocated(avformat_new_stream(output_.get(), nullptr));
    video_->time_base = codec_->time_base;
    video_->avg_frame_rate = codec_->framerate;
    if (options_.format.pixel_aspect != 1) video_->sample_aspect_ratio = codec_->sample_aspect_ratio;
    check(avcodec_parameters_from_context(video_->codecpar, codec_.get()));
    // Apple's players refuse HEVC under FFmpeg's usual tag.
    if (codec_->codec_id == AV_CODEC_ID_HEVC && (is_container("mp4") || is_container("mov")))
      video_->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
  }

  void add_view_tags() {
    const bool is_pipe = bytes_ != nullptr && bytes_->seek(0, SEEK_CUR) < 0;
    if (options_.sphere && !tag_sphere(*output_, *video_, *options_.sphere) && !is_pipe) {
      options_.warn(
          {"no_sphere_tags", fmt::format("{}: it cannot be tagged as a sphere, so players will show "
                                         "it flat; .mp4, .mov, .mkv and .webm can",
                                         name_)});
    }
    if (is_turned(options_) &&
        !tag_orientation(*output_, *video_, options_.format.mirrored, options_.quarter_turns))
      options_.warn(lost_orientation(name_));
  }

  void write_frame(double time) {
    if (!origin_) origin_ = time;
    // Some containers count in milliseconds, and none takes two frames at one time.
    frame_->pts = std::max(ticks(time, codec_->time_base), earliest_ticks_);
    earliest_ticks_ = frame_->pts + std::max(1, codec_->time_base.den / codec_->time_base.num / 1000);
    encode(frame_.get());
    end_time_ = time + 1 / options_.rate.value();
    write_audio(false);
  }

  /// Adds the audio stream. If no packet has come yet, the track starts with encoded silence, since an MP4
  /// cannot be played until every track has data.
  void add_audio(const AVPacket* first) {
    const AVCodecParameters& source = *options_.audio->parameters;
    const char* kind = avcodec_get_name(source.codec_id);
    if (first != nullptr) audio_output_ = copy_audio(source, *first, *output_->oformat);
    if (!audio_output_) {
      audio_output_ = convert_audio(source, *output_->oformat);
      if (!audio_output_) {
        options_.warn(
            {"no_audio",
             fmt::format("{}: FFmpeg cannot convert {} audio for it, so it will be silent", name_, kind)});
        return;
      }
      const char* result = avcodec_get_name(audio_output_->parameters().codec_id);
      options_.warn(
          {"audio_converted",
           first != nullptr
               ? fmt::format("{}: it cannot hold this {} audio, which is converted to {}", name_, kind,
                             result)
               : fmt::format("{}: no audio came in the first {} s; any that does is converted to {}", name_,
                             audio_timeout, result)});
    }
    audio_ = allocated(avformat_new_stream(output_.get(), nullptr));
    check(avcodec_parameters_copy(audio_->codecpar, &audio_output_->parameters()));
    audio_->time_base = {1, std::max(1, audio_->codecpar->sample_rate)};
  }

  void write_header() {
    Dictionary settings;
    // A fragmented MP4 can be played even if it is cut short, since it needs no index at its end.
    settings.set("movflags", "frag_keyframe+delay_moov+empty_moov+default_base_moof");
    settings.set("frag_duration", "500000");
    settings.set("cluster_time_limit", "500");
    settings.set("rtsp_transport", "tcp");
    // In AVI, video_mark comes after the space reserved for each stream's master index. By default that space
    // would push the mark out of the first 4096 bytes.
    if (is_container("avi")) settings.set("reserve_index_space", "1312");
    output_->max_interleave_delta = AV_TIME_BASE / 2;
    // video_mark is stored as the name of the writing program, so any other program that remuxes the file
    // replaces it.
    const std::string mark(video_mark);
    av_dict_set(&output_->metadata, is_container("mpegts") ? "service_provider" : "encoding_tool",
                mark.c_str(), 0);
    check(avformat_init_output(output_.get(), &settings.entries));
    av_dict_set(&output_->metadata, "encoder", mark.c_str(), 0);
    check(avformat_write_header(output_.get(), nullptr));
    if (output_->pb != nullptr) header_bytes_ = avio_tell(output_->pb);
    has_header_ = true;
  }

  void mux(AVPacket& packet, const AVStream& stream) {
    packet.stream_index = stream.index;
    check(av_interleaved_write_frame(output_.get(), &packet));
    if (output_->pb == nullptr) return;
    avio_flush(output_->pb);
    check(output_->pb->error);
    if (bytes_ != nullptr && avio_tell(output_->pb) > header_bytes_) bytes_->mark_playable();
  }

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(codec_.get(), frame));
    for (int result = 0; (result = avcodec_receive_packet(codec_.get(), packet_.get())) != AVERROR(EAGAIN) &&
                         result != AVERROR_EOF;) {
      check(result);
      packet_->duration = av_rescale_q(1, av_inv_q(codec_->framerate), codec_->time_base);
      av_packet_move_ref(held_.emplace_back(allocated(av_packet_alloc())).get(), packet_.get());
    }
    if (has_header_) mux_video();
  }

  void mux_video() {
    for (const Owner<AVPacket>& packet : std::exchange(held_, {})) {
      av_packet_rescale_ts(packet.get(), codec_->time_base, video_->time_base);
      mux(*packet, *video_);
    }
  }

  void mux_audio(const AudioOutput::Packets& audio_packets) {
    for (const AudioTrack::Packet& audio_packet : audio_packets) {
      AVPacket& packet = *audio_packet.data;
      packet.pts = packet.dts = std::llround(audio_packet.time / av_q2d(audio_->time_base));
      if (packet.pts <= last_audio_ticks_) continue;
      last_audio_ticks_ = packet.pts;
      packet.duration = std::llround(audio_packet.duration / av_q2d(audio_->time_base));
      mux(packet, *audio_);
    }
  }

  /// The next packet that lies within the video so far, timed from the video's start.
  std::optional<AudioTrack::Packet> next_audio_packet() {
    constexpr double rounding = 1e-6;
    while (origin_) {
      std::optional<AudioTrack::Packet> audio_packet =
          options_.audio->take_before(end_time_ - options_.audio_offset);
      if (!audio_packet) break;
      audio_packet->time += options_.audio_offset - *origin_;
      if (audio_packet->time > -rounding) return audio_packet;
    }
    return std::nullopt;
  }

  // The container's header is delayed until the first audio packet, which shows that there is audio and what
  // form it has.
  void write_audio(bool is_last) {
    if (!options_.audio) return;
    std::optional<AudioTrack::Packet> audio_packet = next_audio_packet();
    const double overdue = end_time_ - origin_.value_or(0) - audio_timeout;
    if (!has_header_) {
      if (!audio_packet && !is_last && overdue <= 0) return;
      if (audio_packet || !is_last) {
        add_audio(audio_packet ? audio_packet->data.get() : nullptr);
      } else {
        options_.warn({"no_audio", fmt::format("{}: no audio came during the video, so it has none", name_)});
      }
      write_header();
      mux_video();
    }
    if (!audio_output_) return;
    has_had_audio_ = has_had_audio_ || audio_packet;
    if (!has_had_audio_) mux_audio(audio_output_->pad_with_silence(overdue + (is_last ? audio_timeout : 0)));
    for (; audio_packet; audio_packet = next_audio_packet())
      mux_audio(audio_output_->take(std::move(*audio_packet)));
  }

  std::string name_;
  ByteSink* bytes_;
  SinkOptions options_;
  std::exception_ptr failure_;  // kept here, since it cannot unwind through FFmpeg
  Owner<AVIOContext> io_;
  std::unique_ptr<AVFormatContext, Close> output_;
  Owner<AVCodecContext> codec_;
  Owner<AVFrame> frame_{allocated(av_frame_alloc())};
  Owner<AVPacket> packet_{allocated(av_packet_alloc())};
  AVStream* video_ = nullptr;
  AVStream* audio_ = nullptr;
  std::unique_ptr<AudioOutput> audio_output_;
  std::vector<Owner<AVPacket>> held_;  // frames that wait for the header
  bool has_header_ = false;
  bool has_had_audio_ = false;
  std::int64_t header_bytes_ = 0;
  std::optional<double> origin_;
  double end_time_ = 0;
  std::int64_t earliest_ticks_ = 0;  // the earliest timestamp for the next frame
  std::int64_t last_audio_ticks_ = -1;
};

}  // namespace

std::unique_ptr<VideoSink> open_sink(const std::string& location, const std::string& name,
                                     const char* container, ByteSink* bytes, const SinkOptions& options) {
  return std::make_unique<Sink>(location, name, container, bytes, options);
}

}  // namespace pixmoor::ffmpeg
