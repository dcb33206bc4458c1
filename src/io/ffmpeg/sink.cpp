#include <cmath>
#include <utility>

#include "io/ffmpeg/ffmpeg.h"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace pixmoor::ffmpeg {
namespace {

#if LIBAVFORMAT_VERSION_MAJOR < 61
using WrittenBytes = std::uint8_t*;
#else
using WrittenBytes = const std::uint8_t*;
#endif

constexpr int ticks_per_second = 90000;

Owner<AVCodecContext> open_encoder(const AVCodec& codec, const AVOutputFormat& container,
                                   const SinkOptions& options) {
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(&codec)));
  const bool is_709 = options.format.matrix == ColourMatrix::bt709;
  const bool has_timestamps = std::string_view(container.name) != "avi" && codec.id != AV_CODEC_ID_MPEG4;
  context->width = options.format.width;
  context->height = options.format.height;
  context->pix_fmt = AV_PIX_FMT_YUV420P;
  context->sample_aspect_ratio = {1, 1};
  context->framerate = {options.rate.frames, options.rate.seconds};
  context->time_base = has_timestamps ? AVRational{1, ticks_per_second} : av_inv_q(context->framerate);
  context->colorspace = is_709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
  context->color_range = AVCOL_RANGE_MPEG;
  context->chroma_sample_location = AVCHROMA_LOC_CENTER;
  context->gop_size = std::max(1, static_cast<int>(std::lround(2 * options.rate.value())));
  context->max_b_frames = 0;  // so that a file may be cut after any frame, and starts at time 0
  context->bit_rate = 0;
  context->thread_count = 0;
  if ((container.flags & AVFMT_GLOBALHEADER) != 0) context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  Dictionary settings;
  const std::string_view name = codec.name;
  if (name.ends_with("nvenc")) {
    settings.set("cq", std::to_string(options.quality));
    if (options.is_live) settings.set("delay", "0");
  } else if (name == "libx264") {
    settings.set("crf", std::to_string(options.quality));
    settings.set("preset", "veryfast");
    if (options.is_live) settings.set("tune", "zerolatency");
  } else if (name == "libvpx-vp9") {
    settings.set("crf", std::to_string(options.quality * 63 / 51));
    settings.set("deadline", "realtime");
    settings.set("cpu-used", "8");
    settings.set("lag-in-frames", "0");
  } else {
    context->bit_rate = static_cast<std::int64_t>(4.0 * context->width * context->height *
                                                  options.rate.value() / std::max(1, options.quality));
  }
  return avcodec_open2(context.get(), &codec, &settings.entries) >= 0 ? std::move(context) : nullptr;
}

class Sink final : public VideoSink {
 public:
  Sink(const std::string& location, std::string name, const char* container, ByteSink* bytes,
       SinkOptions options)
      : name_(std::move(name)), bytes_(bytes), options_(std::move(options)) {
    if (options_.format.width % 2 != 0 || options_.format.height % 2 != 0) {
      fail<InputError>("{}: encoders need even sides, and the panorama is {}x{}; give another --width", name_,
                       options_.format.width, options_.format.height);
    }
    AVFormatContext* output = nullptr;
    check(avformat_alloc_output_context2(&output, nullptr, container,
                                         bytes == nullptr ? location.c_str() : nullptr));
    output_.reset(output);
    add_video();
    if (options_.audio) add_audio();
    Dictionary settings;
    settings.set("rw_timeout", "10000000");
    if (bytes != nullptr) {
      io_ = make_io(this, nullptr, write_bytes, bytes->seek(0, SEEK_CUR) >= 0 ? seek_bytes : nullptr);
      output->pb = io_.get();
      output->flags |= AVFMT_FLAG_CUSTOM_IO;
    } else if ((output->oformat->flags & AVFMT_NOFILE) == 0) {
      check(avio_open2(&output->pb, location.c_str(), AVIO_FLAG_WRITE, nullptr, &settings.entries));
    }
    // In fragments, an MP4 can be played without the index that would come last.
    settings.set("movflags", "frag_keyframe+delay_moov+empty_moov+default_base_moof");
    settings.set("frag_duration", "500000");
    settings.set("cluster_time_limit", "500");
    settings.set("rtsp_transport", "tcp");
    output->max_interleave_delta = AV_TIME_BASE / 2;
    check(avformat_write_header(output, &settings.entries));
    if (output->pb != nullptr) header_bytes_ = avio_tell(output->pb);
  }

  void write(std::span<const std::uint8_t> planes, double time) override {
    if (!origin_) origin_ = time;
    AVFrame& frame = *frame_;
    frame.format = codec_->pix_fmt;
    frame.width = codec_->width;
    frame.height = codec_->height;
    av_image_fill_arrays(frame.data, frame.linesize, planes.data(), codec_->pix_fmt, frame.width,
                         frame.height, 1);
    // Some containers count in milliseconds, and none takes two frames at one time.
    frame.pts = std::max(ticks(time, codec_->time_base), earliest_ticks_);
    earliest_ticks_ = frame.pts + std::max(1, codec_->time_base.den / codec_->time_base.num / 1000);
    encode(&frame);
    end_time_ = time + 1 / options_.rate.value();
    write_audio();
  }

  void finish() override {
    encode(nullptr);
    write_audio();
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

  std::int64_t ticks(double time, AVRational unit) const {
    return std::llround((time - *origin_) / av_q2d(unit));
  }

  // The card's encoders come first. Its H.264 ends at 4096 pixels a side.
  void add_video() {
    for (const char* name : {"h264_nvenc", "hevc_nvenc", "libx264", "libopenh264", "libvpx-vp9", "mpeg4"}) {
      const AVCodec* codec = avcodec_find_encoder_by_name(name);
      if (codec == nullptr || avformat_query_codec(output_->oformat, codec->id, FF_COMPLIANCE_NORMAL) == 0)
        continue;
      codec_ = open_encoder(*codec, *output_->oformat, options_);
      if (!codec_) continue;
      encoder = name;
      video_ = allocated(avformat_new_stream(output_.get(), nullptr));
      video_->time_base = codec_->time_base;
      video_->avg_frame_rate = codec_->framerate;
      check(avcodec_parameters_from_context(video_->codecpar, codec_.get()));
      return;
    }
    fail<InputError>("{}: no encoder takes frames of {}x{}; ask for less with --width, or write .y4m", name_,
                     options_.format.width, options_.format.height);
  }

  void add_audio() {
    const AVCodecParameters& parameters = *options_.audio->parameters;
    if (avformat_query_codec(output_->oformat, parameters.codec_id, FF_COMPLIANCE_NORMAL) == 0 ||
        (std::string_view(output_->oformat->name) == "mp4" &&
         (parameters.codec_id == AV_CODEC_ID_FLAC || parameters.codec_id == AV_CODEC_ID_TRUEHD))) {
      options_.warn(fmt::format("{}: it cannot hold {} audio, and will be silent; write .mkv to keep that",
                                name_, avcodec_get_name(parameters.codec_id)));
      return;
    }
    audio_ = allocated(avformat_new_stream(output_.get(), nullptr));
    check(avcodec_parameters_copy(audio_->codecpar, &parameters));
    audio_->codecpar->codec_tag = 0;
    audio_->time_base = {1, std::max(1, parameters.sample_rate)};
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
      av_packet_rescale_ts(packet_.get(), codec_->time_base, video_->time_base);
      mux(*packet_, *video_);
    }
  }

  void write_audio() {
    if (audio_ == nullptr || !origin_) return;
    while (const std::optional<AudioTrack::Packet> sound =
               options_.audio->take_before(end_time_ - options_.audio_offset)) {
      AVPacket& packet = *sound->data;
      packet.pts = packet.dts = ticks(sound->time + options_.audio_offset, audio_->time_base);
      if (packet.pts <= last_audio_ticks_) continue;
      last_audio_ticks_ = packet.pts;
      packet.duration = std::llround(sound->duration / av_q2d(audio_->time_base));
      mux(packet, *audio_);
    }
  }

  std::string name_;
  ByteSink* bytes_;
  SinkOptions options_;
  std::exception_ptr failure_;  // which cannot pass through FFmpeg
  Owner<AVIOContext> io_;
  std::unique_ptr<AVFormatContext, Close> output_;
  Owner<AVCodecContext> codec_;
  Owner<AVFrame> frame_{allocated(av_frame_alloc())};
  Owner<AVPacket> packet_{allocated(av_packet_alloc())};
  AVStream* video_ = nullptr;
  AVStream* audio_ = nullptr;
  std::int64_t header_bytes_ = 0;
  std::optional<double> origin_;
  double end_time_ = 0;
  std::int64_t earliest_ticks_ = 0;  // of the next frame
  std::int64_t last_audio_ticks_ = -1;
};

}  // namespace

std::unique_ptr<VideoSink> open_sink(const std::string& location, const std::string& name,
                                     const char* container, ByteSink* bytes, const SinkOptions& options) {
  return std::make_unique<Sink>(location, name, container, bytes, options);
}

}  // namespace pixmoor::ffmpeg
