// Transcodes audio that the output's container cannot hold: decodes, resamples to 48 kHz and encodes it
// again.
#include <cmath>

#include "io/video/ffmpeg/audio_output.h"
#include "io/video/ffmpeg/audio_samples.h"

namespace pixmoor::ffmpeg {
namespace {

// Every container and player takes this rate.
constexpr int sample_rate = 48000;

Owner<AVCodecContext> open_audio_encoder(int channels, const AVOutputFormat& container) {
  constexpr int bits_per_channel = 96000;
  const bool is_webm = std::string_view(container.name) == "webm";
  const AVCodec* codec = avcodec_find_encoder_by_name(is_webm ? "libopus" : "aac");
  if (codec == nullptr) return nullptr;
  Owner<AVCodecContext> context(allocated(avcodec_alloc_context3(codec)));
  context->sample_fmt = is_webm ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
  context->sample_rate = sample_rate;
  context->time_base = {1, sample_rate};
  // Both encoders know these layouts. Any other is mixed to stereo.
  set_channels(*context, channels == 1 || channels == 6 ? channels : 2);
  context->bit_rate = bits_per_channel * channels_of(*context);
  if ((container.flags & AVFMT_GLOBALHEADER) != 0) context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  return avcodec_open2(context.get(), codec, nullptr) >= 0 ? std::move(context) : nullptr;
}

class AudioConversion final : public AudioOutput {
 public:
  AudioConversion(Owner<AVCodecContext> decoder, Owner<AVCodecContext> encoder)
      : decoder_(std::move(decoder)),
        encoder_(std::move(encoder)),
        samples_(allocated(av_audio_fifo_alloc(encoder_->sample_fmt, channels_of(*encoder_), 1))) {
    if (avcodec_parameters_from_context(parameters_.get(), encoder_.get()) < 0) throw std::bad_alloc();
  }

  const AVCodecParameters& parameters() const override { return *parameters_; }

  // A packet that cannot be decoded leaves a gap.
  Packets take(AudioTrack::Packet packet) override {
    // Timestamps are rounded, and a live source's have jitter, so a gap or an overlap of fewer seconds than
    // this is ignored.
    constexpr double slack = 0.04;
    const double gap = packet.time - static_cast<double>(queued_until()) / sample_rate;
    Packets packets = gap > slack || queued_until() == 0 ? pad_with_silence(packet.time) : Packets();
    const Owner<AVFrame> frame(allocated(av_frame_alloc()));
    avcodec_send_packet(decoder_.get(), packet.data.get());
    while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
      if (gap > -slack) resample(*frame);
    }
    encode_whole_frames(packets);
    return packets;
  }

  Packets pad_with_silence(double until) override {
    Packets packets;
    for (std::int64_t missing = 0; (missing = std::llround(until * sample_rate) - queued_until()) > 0;) {
      const Owner<AVFrame> frame = new_frame(static_cast<int>(std::min<std::int64_t>(missing, sample_rate)));
      av_samples_set_silence(frame->extended_data, 0, frame->nb_samples, channels_of(*encoder_),
                             encoder_->sample_fmt);
      enqueue(*frame);
      encode_whole_frames(packets);
    }
    return packets;
  }

  Packets finish() override {
    Packets packets;
    if (const int rest = av_audio_fifo_size(samples_.get()); rest > 0) encode(dequeue(rest).get(), packets);
    encode(nullptr, packets);
    return packets;
  }

 private:
  std::int64_t queued_until() const { return encoded_ + av_audio_fifo_size(samples_.get()); }

  /// Makes a frame in the encoder's format. With 0 samples it has no buffer.
  Owner<AVFrame> new_frame(int samples) const {
    Owner<AVFrame> frame(allocated(av_frame_alloc()));
    frame->format = encoder_->sample_fmt;
    frame->sample_rate = sample_rate;
    frame->nb_samples = samples;
    set_channels(*frame, channels_of(*encoder_));
    if (samples > 0 && av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
    return frame;
  }

  void resample(AVFrame& frame) {
    if (!has_layout(frame)) set_channels(frame, channels_of(frame));
    // The resampler fails when the source's format changes. Closing it makes the retry adopt the new format.
    for (int tries = 0; tries < 2; ++tries) {
      const Owner<AVFrame> converted = new_frame(0);
      if (swr_convert_frame(resampler_.get(), converted.get(), &frame) >= 0) return enqueue(*converted);
      swr_close(resampler_.get());
    }
  }

  void enqueue(const AVFrame& frame) {
    if (av_audio_fifo_write(samples_.get(), reinterpret_cast<void**>(frame.extended_data), frame.nb_samples) <
        0)
      throw std::bad_alloc();
  }

  Owner<AVFrame> dequeue(int samples) {
    Owner<AVFrame> frame = new_frame(samples);
    av_audio_fifo_read(samples_.get(), reinterpret_cast<void**>(frame->extended_data), samples);
    frame->pts = encoded_;
    encoded_ += samples;
    return frame;
  }

  void encode_whole_frames(Packets& packets) {
    while (av_audio_fifo_size(samples_.get()) >= encoder_->frame_size)
      encode(dequeue(encoder_->frame_size).get(), packets);
  }

  void encode(const AVFrame* frame, Packets& packets) {
    avcodec_send_frame(encoder_.get(), frame);
    while (true) {
      Owner<AVPacket> packet(allocated(av_packet_alloc()));
      if (avcodec_receive_packet(encoder_.get(), packet.get()) < 0) return;
      const double time = static_cast<double>(packet->pts) / sample_rate;
      const double duration = static_cast<double>(packet->duration) / sample_rate;
      packets.push_back({std::move(packet), time, duration});
    }
  }

  Owner<AVCodecContext> decoder_;
  Owner<AVCodecContext> encoder_;
  std::unique_ptr<AVAudioFifo, FreeAudio> samples_;
  std::unique_ptr<SwrContext, FreeAudio> resampler_{allocated(swr_alloc())};
  Owner<AVCodecParameters> parameters_{allocated(avcodec_parameters_alloc())};
  std::int64_t encoded_ = 0;  // samples
};

}  // namespace

std::unique_ptr<AudioOutput> convert_audio(const AVCodecParameters& source, const AVOutputFormat& container) {
  Owner<AVCodecContext> decoder = open_audio_decoder(source);
  Owner<AVCodecContext> encoder = open_audio_encoder(channels_of(source), container);
  if (!decoder || !encoder) return nullptr;
  return std::make_unique<AudioConversion>(std::move(decoder), std::move(encoder));
}

}  // namespace pixmoor::ffmpeg
