#include "io/ffmpeg/decoder.h"

#include <algorithm>

// FFmpeg's header needs only these two types of CUDA's, and leaves cuda.h out if it seems to be there.
#define CUDA_VERSION 1
using CUcontext = CUctx_st*;
using CUstream = CUstream_st*;
extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace pixmoor::ffmpeg {
namespace {

struct KnownFormat {
  AVPixelFormat theirs;
  PixelFormat ours;
  bool is_full = false;
};

constexpr std::array<KnownFormat, 14> known_formats{{{AV_PIX_FMT_RGB24, PixelFormat::rgb},
                                                     {AV_PIX_FMT_GRAY8, PixelFormat::grey, true},
                                                     {AV_PIX_FMT_NV12, PixelFormat::nv12},
                                                     {AV_PIX_FMT_P010LE, PixelFormat::p010},
                                                     {AV_PIX_FMT_YUV420P, PixelFormat::i420},
                                                     {AV_PIX_FMT_YUV420P10LE, PixelFormat::i420_10},
                                                     {AV_PIX_FMT_YUV422P, PixelFormat::i422},
                                                     {AV_PIX_FMT_YUV422P10LE, PixelFormat::i422_10},
                                                     {AV_PIX_FMT_YUV444P, PixelFormat::i444},
                                                     {AV_PIX_FMT_YUV444P10LE, PixelFormat::i444_10},
                                                     {AV_PIX_FMT_YUYV422, PixelFormat::yuyv},
                                                     {AV_PIX_FMT_YUVJ420P, PixelFormat::i420, true},
                                                     {AV_PIX_FMT_YUVJ422P, PixelFormat::i422, true},
                                                     {AV_PIX_FMT_YUVJ444P, PixelFormat::i444, true}}};

AVPixelFormat layout_of(const AVFrame& frame) {
  return frame.hw_frames_ctx != nullptr
             ? reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format
             : static_cast<AVPixelFormat>(frame.format);
}

const KnownFormat* find_known(const AVFrame& frame) {
  const auto* found = std::ranges::find(known_formats, layout_of(frame), &KnownFormat::theirs);
  return found != known_formats.end() && (found->ours != PixelFormat::yuyv || frame.width % 2 == 0) ? found
                                                                                                    : nullptr;
}

ColourMatrix matrix_of(AVColorSpace space) {
  if (space == AVCOL_SPC_BT709 || space == AVCOL_SPC_SMPTE240M) return ColourMatrix::bt709;
  if (space == AVCOL_SPC_BT2020_NCL || space == AVCOL_SPC_BT2020_CL) return ColourMatrix::bt2020;
  return space == AVCOL_SPC_BT470BG || space == AVCOL_SPC_SMPTE170M || space == AVCOL_SPC_FCC
             ? ColourMatrix::bt601
             : ColourMatrix::automatic;
}

const int* coefficients_of(const VideoFormat& format) {
  if (format.matrix == ColourMatrix::bt2020) return sws_getCoefficients(SWS_CS_BT2020);
  const bool is_709 = format.matrix == ColourMatrix::bt709 ||
                      (format.matrix == ColourMatrix::automatic && format.height >= 720);
  return sws_getCoefficients(is_709 ? SWS_CS_ITU709 : SWS_CS_ITU601);
}

DecodedFrame planes_of(const AVFrame& frame) {
  DecodedFrame decoded{.is_on_device = frame.format == AV_PIX_FMT_CUDA};
  std::copy_n(frame.data, 3, decoded.planes.begin());
  std::copy_n(frame.linesize, 3, decoded.pitches.begin());
  return decoded;
}

Owner<AVBufferRef> adopt_cuda(const SourceOptions& options) {
  Owner<AVBufferRef> device(options.cuda_context != nullptr ? av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)
                                                            : nullptr);
  if (!device) return nullptr;
  auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
  cuda.cuda_ctx = options.cuda_context;
  cuda.stream = options.cuda_stream;
  return av_hwdevice_ctx_init(device.get()) >= 0 ? std::move(device) : nullptr;
}

}  // namespace

// Given a device, FFmpeg takes its decoder where that fits the stream, and else its own.
Owner<AVCodecContext> open_decoder(const AVStream& stream, const SourceOptions& options, bool is_live) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (codec == nullptr) return nullptr;
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
  if (avcodec_parameters_to_context(context.get(), stream.codecpar) < 0) return nullptr;
  context->pkt_timebase = stream.time_base;
  context->max_pixels = max_frame_pixels;
  if (avcodec_get_hw_config(codec, 0) != nullptr) context->hw_device_ctx = adopt_cuda(options).release();
  // Each thread that works on a frame of its own holds one back, and takes a surface of the card's.
  constexpr int threads_beside_a_card = 2;
  context->thread_count = context->hw_device_ctx != nullptr ? threads_beside_a_card : 0;
  if (is_live) context->thread_type = FF_THREAD_SLICE;
  return avcodec_open2(context.get(), codec, nullptr) >= 0 ? std::move(context) : nullptr;
}

VideoFormat format_of(const AVFrame& frame) {
  const KnownFormat* known = find_known(frame);
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(layout_of(frame));
  const PixelFormat nearest = (layout.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0
                                  ? PixelFormat::rgb
                              : layout.comp[0].depth > 8 ? PixelFormat::i444_10
                                                         : PixelFormat::i444;
  const bool is_full = frame.color_range == AVCOL_RANGE_UNSPECIFIED ? known != nullptr && known->is_full
                                                                    : frame.color_range == AVCOL_RANGE_JPEG;
  return {frame.width,
          frame.height,
          known != nullptr ? known->ours : nearest,
          matrix_of(frame.colorspace),
          is_full ? ColourRange::full : ColourRange::limited,
          frame.chroma_location == AVCHROMA_LOC_CENTER    ? ChromaSiting::centre
          : frame.chroma_location == AVCHROMA_LOC_TOPLEFT ? ChromaSiting::top_left
                                                          : ChromaSiting::left};
}

Conformer::~Conformer() { sws_freeContext(scaler_); }

// The decoder's own surfaces lie outside CUDA's unified addresses, where no array can view them.
std::optional<DecodedFrame> Conformer::copy_on_card(const AVFrame& frame) {
  if (!on_card_) {
    const auto& theirs = *reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data);
    const Owner<AVBufferRef> pool(allocated(av_hwframe_ctx_alloc(theirs.device_ref)));
    auto& ours = *reinterpret_cast<AVHWFramesContext*>(pool->data);
    ours.format = theirs.format;
    ours.sw_format = theirs.sw_format;
    ours.width = frame.width + frame.width % 2;
    ours.height = frame.height + frame.height % 2;
    on_card_.reset(allocated(av_frame_alloc()));
    if (av_hwframe_ctx_init(pool.get()) < 0 || av_hwframe_get_buffer(pool.get(), on_card_.get(), 0) < 0)
      fail<ResourceError>("the card has no room for a decoded frame of {}x{}", frame.width, frame.height);
  }
  if (av_hwframe_transfer_data(on_card_.get(), &frame, 0) < 0) return std::nullopt;
  return planes_of(*on_card_);
}

std::optional<DecodedFrame> Conformer::conform(const AVFrame& frame, const VideoFormat& format) {
  const VideoFormat own = format_of(frame);
  if (find_known(frame) != nullptr && frame.linesize[0] > 0 && own.width == format.width &&
      own.height == format.height && own.pixels == format.pixels)
    return frame.hw_frames_ctx != nullptr ? copy_on_card(frame) : planes_of(frame);

  const Owner<AVFrame> fetched(allocated(av_frame_alloc()));
  if (frame.hw_frames_ctx != nullptr && av_hwframe_transfer_data(fetched.get(), &frame, 0) < 0)
    return std::nullopt;
  const AVFrame& source = frame.hw_frames_ctx != nullptr ? *fetched : frame;
  const AVPixelFormat wanted = std::ranges::find(known_formats, format.pixels, &KnownFormat::ours)->theirs;
  if (!converted_) {
    converted_.reset(allocated(av_frame_alloc()));
    converted_->format = wanted;
    converted_->width = format.width;
    converted_->height = format.height;
    if (av_frame_get_buffer(converted_.get(), 0) < 0) throw std::bad_alloc();
  }
  scaler_ =
      sws_getCachedContext(scaler_, source.width, source.height, static_cast<AVPixelFormat>(source.format),
                           format.width, format.height, wanted, SWS_BICUBIC, nullptr, nullptr, nullptr);
  if (scaler_ == nullptr) return std::nullopt;
  constexpr int one = 1 << 16;
  sws_setColorspaceDetails(scaler_, coefficients_of(own), own.range == ColourRange::full ? 1 : 0,
                           coefficients_of(format), format.range == ColourRange::full ? 1 : 0, 0, one, one);
  if (sws_scale(scaler_, source.data, source.linesize, 0, source.height, converted_->data,
                converted_->linesize) < 0)
    return std::nullopt;
  return planes_of(*converted_);
}

}  // namespace pixmoor::ffmpeg
