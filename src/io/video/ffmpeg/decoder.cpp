#include "io/video/ffmpeg/decoder.h"

#include <algorithm>
#include <cmath>

#include "io/video/ffmpeg/colour_tags.h"
#include "io/video/ffmpeg/cuda_frames.h"
#include "io/video/ffmpeg/picture.h"

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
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

constexpr std::array<KnownFormat, 16> known_formats{{{AV_PIX_FMT_RGB24, PixelFormat::rgb},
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
                                                     {AV_PIX_FMT_UYVY422, PixelFormat::uyvy},
                                                     {AV_PIX_FMT_BGR24, PixelFormat::bgr},
                                                     {AV_PIX_FMT_YUVJ420P, PixelFormat::i420, true},
                                                     {AV_PIX_FMT_YUVJ422P, PixelFormat::i422, true},
                                                     {AV_PIX_FMT_YUVJ444P, PixelFormat::i444, true}}};

AVPixelFormat layout_of(const AVFrame& frame) {
  return frame.hw_frames_ctx != nullptr
             ? reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format
             : static_cast<AVPixelFormat>(frame.format);
}

const KnownFormat* find_known(const AVFrame& frame) {
  const auto found = std::ranges::find(known_formats, layout_of(frame), &KnownFormat::theirs);
  if (found == known_formats.end()) return nullptr;
  const bool needs_even_width = found->ours == PixelFormat::yuyv || found->ours == PixelFormat::uyvy;
  return needs_even_width && frame.width % 2 != 0 ? nullptr : &*found;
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
  return sws_getCoefficients(format.chosen_matrix() == ColourMatrix::bt709 ? SWS_CS_ITU709 : SWS_CS_ITU601);
}

DecodedFrame planes_of(const AVFrame& frame) {
  DecodedFrame decoded{.is_on_device = frame.format == AV_PIX_FMT_CUDA};
  std::copy_n(frame.data, 3, decoded.planes.begin());
  std::copy_n(frame.linesize, 3, decoded.pitches.begin());
  return decoded;
}

void ensure_frame(Owner<AVFrame>& frame, PixelFormat pixels, int width, int height) {
  if (frame && frame->width == width && frame->height == height) return;
  frame.reset(allocated(av_frame_alloc()));
  frame->format = std::ranges::find(known_formats, pixels, &KnownFormat::ours)->theirs;
  frame->width = width;
  frame->height = height;
  if (av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
}

/// A view of the middle of a frame. It starts on a chroma sample.
Owner<AVFrame> middle_of(const AVFrame& frame, int width, int height) {
  Owner<AVFrame> view(allocated(av_frame_clone(&frame)));
  view->crop_left = (frame.width - width) / 4 * 2;
  view->crop_right = frame.width - width - view->crop_left;
  view->crop_top = (frame.height - height) / 4 * 2;
  view->crop_bottom = frame.height - height - view->crop_top;
  return av_frame_apply_cropping(view.get(), AV_FRAME_CROP_UNALIGNED) >= 0 ? std::move(view) : nullptr;
}

/// The size to scale a frame to, in the format's pixels, so that it keeps its aspect ratio. A frame whose
/// width or height equals the format's keeps its scale, and any other is scaled to fit inside.
std::pair<int, int> unstretched_size(const AVFrame& frame, double pixel_aspect, const VideoFormat& format) {
  const double width = frame.width * pixel_aspect / format.pixel_aspect;
  const bool has_kept_scale = frame.height == format.height || std::abs(width - format.width) < 1;
  const double scale =
      has_kept_scale ? 1 : std::min(format.width / width, 1.0 * format.height / frame.height);
  const auto even = [](double side) { return 2 * static_cast<int>(std::clamp(side / 2 + 0.5, 1.0, 8192.0)); };
  return {even(width * scale), even(frame.height * scale)};
}

}  // namespace

// Given a hardware device, FFmpeg decodes on it if it supports the stream, and falls back to software if not.
Owner<AVCodecContext> open_decoder(const AVStream& stream, const SourceOptions& options, bool is_live) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (codec == nullptr) return nullptr;
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
  if (avcodec_parameters_to_context(context.get(), stream.codecpar) < 0) return nullptr;
  context->pkt_timebase = stream.time_base;
  context->max_pixels = max_frame_pixels;
  if (avcodec_get_hw_config(codec, 0) != nullptr)
    context->hw_device_ctx = adopt_cuda(options.cuda_context, options.cuda_stream).release();
  // With frame threading, each thread delays the output by a frame and occupies a surface on the GPU, so
  // hardware decoding uses few threads.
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
                                                          : ChromaSiting::left,
          1,
          false,
          encoding_of(frame)};
}

FrameConverter::~FrameConverter() { sws_freeContext(scaler_); }

// NVDEC's surfaces lie outside CUDA's unified address space, where no DeviceArray can view them, so the frame
// is copied to ordinary device memory.
std::optional<DecodedFrame> FrameConverter::copy_on_card(const AVFrame& frame) {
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

bool FrameConverter::scale(const AVFrame& source, const VideoFormat& format, int width, int height) {
  ensure_frame(converted_, format.pixels, width, height);
  scaler_ = sws_getCachedContext(
      scaler_, source.width, source.height, static_cast<AVPixelFormat>(source.format), width, height,
      static_cast<AVPixelFormat>(converted_->format), SWS_BICUBIC, nullptr, nullptr, nullptr);
  if (scaler_ == nullptr) return false;
  constexpr int one = 1 << 16;
  const VideoFormat own = format_of(source);
  sws_setColorspaceDetails(scaler_, coefficients_of(own), own.range == ColourRange::full ? 1 : 0,
                           coefficients_of(format), format.range == ColourRange::full ? 1 : 0, 0, one, one);
  return sws_scale(scaler_, source.data, source.linesize, 0, source.height, converted_->data,
                   converted_->linesize) >= 0;
}

std::optional<DecodedFrame> FrameConverter::centre(const VideoFormat& format) {
  ensure_frame(centred_, format.pixels, format.width, format.height);
  std::array<std::ptrdiff_t, 4> pitches{};
  std::copy_n(centred_->linesize, pitches.size(), pitches.begin());
  av_image_fill_black(centred_->data, pitches.data(), static_cast<AVPixelFormat>(centred_->format),
                      format.range == ColourRange::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG, format.width,
                      format.height);
  const int width = std::min(format.width, converted_->width);
  const int height = std::min(format.height, converted_->height);
  const Owner<AVFrame> from = middle_of(*converted_, width, height);
  const Owner<AVFrame> to = middle_of(*centred_, width, height);
  if (!from || !to || av_frame_copy(to.get(), from.get()) < 0) return std::nullopt;
  return planes_of(*centred_);
}

std::optional<DecodedFrame> FrameConverter::convert(const AVFrame& frame, double pixel_aspect,
                                                    const VideoFormat& format) {
  const bool has_shape = has_shape_of(frame, pixel_aspect, format);
  const bool has_height = frame.height == format.height;
  const bool fits = has_shape && has_height && frame.width == format.width && frame.linesize[0] > 0 &&
                    find_known(frame) != nullptr && format_of(frame).pixels == format.pixels;
  const bool is_on_card = frame.hw_frames_ctx != nullptr;
  const Scan scan = scan_of(frame);
  if (fits && scan == Scan::progressive) return is_on_card ? copy_on_card(frame) : planes_of(frame);

  const Owner<AVFrame> fetched(is_on_card ? allocated(av_frame_alloc()) : nullptr);
  if (is_on_card && (av_hwframe_transfer_data(fetched.get(), &frame, 0) < 0 ||
                     av_frame_copy_props(fetched.get(), &frame) < 0))
    return std::nullopt;
  const auto [width, height] =
      has_shape ? std::pair(format.width, format.height) : unstretched_size(frame, pixel_aspect, format);
  std::optional<DecodedFrame> result;
  if (fits && !is_on_card) {
    result = planes_of(frame);
  } else if (scale(is_on_card ? *fetched : frame, format, width, height)) {
    result = has_shape ? planes_of(*converted_) : centre(format);
  }
  // Scaling to another height mixes the fields, so such a frame cannot be deinterlaced afterwards.
  if (result && height == frame.height) result->scan = scan;
  return result;
}

}  // namespace pixmoor::ffmpeg
