#include "io/video/ffmpeg/encoder.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "io/video/ffmpeg/colour_tags.h"
#include "io/video/ffmpeg/cuda_frames.h"

namespace pixmoor::ffmpeg {
namespace {

constexpr int ticks_per_second = 90000;

// NVENC's H.264 is limited to 4096 pixels a side. Players expect HDR as HEVC, and few can decode H.264 of ten
// bits in hardware.
std::vector<std::string> usual_encoders(PixelFormat pixels) {
  if (pixels == PixelFormat::i420_10) return {"hevc_nvenc", "libx265", "libx264", "libvpx-vp9"};
  return {"h264_nvenc", "hevc_nvenc", "libx264", "libopenh264", "libvpx-vp9", "mpeg4"};
}

AVPixelFormat layout_of(PixelFormat pixels) {
  if (pixels == PixelFormat::nv12) return AV_PIX_FMT_NV12;
  if (pixels == PixelFormat::p010) return AV_PIX_FMT_P010LE;
  return pixels == PixelFormat::i420_10 ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV420P;
}

bool is_nvenc(std::string_view encoder) { return encoder.ends_with("nvenc"); }

bool can_hold(const AVOutputFormat& container, AVCodecID codec) {
  // FFmpeg gives no answer for MPEG-TS and RTSP. They hold the MPEG codecs, but no VP9 that players show.
  const int answer = avformat_query_codec(&container, codec, FF_COMPLIANCE_NORMAL);
  return codec == AV_CODEC_ID_VP9 ? answer > 0 : answer != 0;
}

void set_quality(AVCodecContext& context, Dictionary& settings, const SinkOptions& options) {
  const std::string_view name = context.codec->name;
  if (is_nvenc(name)) {
    settings.set("cq", std::to_string(options.quality));
    if (options.is_live) settings.set("delay", "0");
  } else if (name == "libx264" || name == "libx265") {
    settings.set("crf", std::to_string(options.quality));
    settings.set("preset", name == "libx264" ? "veryfast" : "superfast");
    if (options.is_live) settings.set("tune", "zerolatency");
    // x265 has a log of its own. Its list of settings, which `info` puts in the header, takes over half of
    // the room before video_mark.
    if (name == "libx265") settings.set("x265-params", "log-level=none:info=0:open-gop=0:bframes=0");
  } else if (name == "libvpx-vp9") {
    settings.set("crf", std::to_string(options.quality * 63 / 51));
    settings.set("deadline", "realtime");
    settings.set("cpu-used", "8");
    settings.set("lag-in-frames", "0");
  } else {
    context.bit_rate = static_cast<std::int64_t>(4.0 * context.width * context.height * options.rate.value() /
                                                 std::max(1, options.quality));
  }
}

/// With a `pool`, the encoder takes frames of that pool.
std::optional<Encoder> try_encoder(const AVCodec& codec, const AVOutputFormat& container,
                                   const SinkOptions& options, PixelFormat pixels,
                                   Owner<AVBufferRef> pool = nullptr) {
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(&codec)));
  const bool has_timestamps = std::string_view(container.name) != "avi" && codec.id != AV_CODEC_ID_MPEG4;
  context->width = options.format.width;
  context->height = options.format.height;
  context->pix_fmt = pool ? AV_PIX_FMT_CUDA : layout_of(pixels);
  context->hw_frames_ctx = pool.release();
  context->sample_aspect_ratio = av_d2q(options.format.pixel_aspect, 255);
  context->framerate = {options.rate.frames, options.rate.seconds};
  context->time_base = has_timestamps ? AVRational{1, ticks_per_second} : av_inv_q(context->framerate);
  set_colour_tags(*context, options.format);
  context->gop_size = std::max(1, static_cast<int>(std::lround(2 * options.rate.value())));
  context->max_b_frames = 0;  // so that a file may be cut after any frame, and starts at time 0
  context->bit_rate = 0;
  context->thread_count = 0;
  if ((container.flags & AVFMT_GLOBALHEADER) != 0) context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  Dictionary settings;
  set_quality(*context, settings, options);
  if (avcodec_open2(context.get(), &codec, &settings.entries) < 0) return std::nullopt;
  return Encoder{std::move(context), pixels};
}

std::optional<Encoder> try_named(const std::string& name, const AVOutputFormat& container,
                                 const SinkOptions& options) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
  if (codec == nullptr || !can_hold(container, codec->id)) return std::nullopt;
  const VideoFormat& format = options.format;
  if (!is_nvenc(name)) return try_encoder(*codec, container, options, format.pixels);
  // NVENC takes ten bits only as p010.
  const bool is_deep = format.pixels == PixelFormat::i420_10;
  const PixelFormat native = is_deep ? PixelFormat::p010 : PixelFormat::nv12;
  if (auto pool = make_cuda_pool(options.cuda_context, layout_of(native), format.width, format.height)) {
    if (auto encoder = try_encoder(*codec, container, options, native, std::move(pool))) return encoder;
  }
  return try_encoder(*codec, container, options, is_deep ? native : format.pixels);
}

}  // namespace

std::optional<Encoder> open_encoder(const AVOutputFormat& container, const SinkOptions& options) {
  for (const std::string& name :
       options.encoders.empty() ? usual_encoders(options.format.pixels) : options.encoders) {
    if (std::optional<Encoder> encoder = try_named(name, container, options)) return encoder;
  }
  return std::nullopt;
}

// An encoder may be listed and still lack ten bits or its hardware, so one is really opened. The list is
// taken backwards, since NVENC is the slowest to open.
bool can_encode_ten_bits(const char* container) {
  const AVOutputFormat* muxer = av_guess_format(container, nullptr, nullptr);
  SinkOptions options{.format = {256, 256, PixelFormat::i420_10}, .warn = {}};
  options.encoders = usual_encoders(options.format.pixels);
  std::ranges::reverse(options.encoders);
  return muxer != nullptr && open_encoder(*muxer, options);
}

}  // namespace pixmoor::ffmpeg
