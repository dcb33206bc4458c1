// What the readers of decoded audio share.
#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libavutil/channel_layout.h>
#include <libswresample/swresample.h>
}

namespace pixmoor::ffmpeg {

struct FreeAudio {
  void operator()(AVAudioFifo* fifo) const { av_audio_fifo_free(fifo); }
  void operator()(SwrContext* resampler) const { swr_free(&resampler); }
};

// FFmpeg 5.1 changed how channels are described.
#if LIBAVUTIL_VERSION_INT < AV_VERSION_INT(57, 24, 100)
template <class Audio>
int channels_of(const Audio& audio) {
  return audio.channels;
}
template <class Audio>
void set_channels(Audio& audio, int count) {
  audio.channels = count;
  audio.channel_layout = av_get_default_channel_layout(count);
}
inline bool has_layout(const AVFrame& frame) { return frame.channel_layout != 0; }
#else
template <class Audio>
int channels_of(const Audio& audio) {
  return audio.ch_layout.nb_channels;
}
template <class Audio>
void set_channels(Audio& audio, int count) {
  av_channel_layout_default(&audio.ch_layout, count);
}
inline bool has_layout(const AVFrame& frame) { return frame.ch_layout.order != AV_CHANNEL_ORDER_UNSPEC; }
#endif

inline Owner<AVCodecContext> open_audio_decoder(const AVCodecParameters& source) {
  const AVCodec* codec = avcodec_find_decoder(source.codec_id);
  if (codec == nullptr) return nullptr;
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
  const bool is_open = avcodec_parameters_to_context(context.get(), &source) >= 0 &&
                       avcodec_open2(context.get(), codec, nullptr) >= 0;
  return is_open ? std::move(context) : nullptr;
}

}  // namespace pixmoor::ffmpeg
