// Decodes a file's audio to one channel at a low rate, for comparing it with another file's.
#include <cmath>

#include "io/video/ffmpeg/audio_samples.h"
#include "io/video/ffmpeg/demuxer.h"

namespace pixmoor::ffmpeg {
namespace {

class SoundRecorder {
 public:
  explicit SoundRecorder(double tick) : tick_(tick) {}

  void add(AVFrame& frame) {
    if (frame.best_effort_timestamp != AV_NOPTS_VALUE)
      follow(static_cast<double>(frame.best_effort_timestamp) * tick_);
    if (frame.sample_rate > 0) length_ += 1.0 * frame.nb_samples / frame.sample_rate;
    if (!has_layout(frame)) set_channels(frame, channels_of(frame));
    // The resampler fails when the source's format changes. Closing it makes the retry adopt the new format.
    for (int tries = 0; tries < 2; ++tries) {
      const Owner<AVFrame> mono(allocated(av_frame_alloc()));
      mono->format = AV_SAMPLE_FMT_FLT;
      mono->sample_rate = Sound::rate;
      set_channels(*mono, 1);
      if (swr_convert_frame(resampler_.get(), mono.get(), &frame) >= 0) {
        const auto* samples = reinterpret_cast<const float*>(mono->data[0]);
        sound.samples.insert(sound.samples.end(), samples, samples + mono->nb_samples);
        return;
      }
      swr_close(resampler_.get());
    }
  }

  Sound sound;

 private:
  // Keeps the samples in step with their timestamps, across lost packets and a sample clock that runs off.
  // A long leap is a wrong timestamp or a new clock, so the sound just goes on.
  void follow(double time) {
    constexpr double slack = 0.005;
    constexpr double leap = 10;
    if (length_ == 0) sound.start_time = time;
    const double gap = time - sound.start_time - length_;
    if (std::abs(gap) < slack || gap > leap || gap < -2 * slack) return;
    const std::ptrdiff_t change =
        std::max<std::ptrdiff_t>(std::lround(gap * Sound::rate), -std::ssize(sound.samples));
    sound.samples.resize(std::ssize(sound.samples) + change);
    length_ += static_cast<double>(change) / Sound::rate;
  }

  double tick_;
  double length_ = 0;  // in seconds, with what the resampler still holds
  std::unique_ptr<SwrContext, FreeAudio> resampler_{allocated(swr_alloc())};
};

}  // namespace

Sound read_sound(const std::string& path, const SourceOptions& options) {
  constexpr std::size_t most_samples = std::size_t{Sound::rate} * 4 * 3600;
  Demuxer demuxer(path, path, {}, options);
  if (demuxer.connect() < 0 || demuxer.audio() == nullptr) return {};
  const AVStream& track = *demuxer.audio();
  const Owner<AVCodecContext> decoder = open_audio_decoder(*track.codecpar);
  if (!decoder) return {};
  // With this, the decoder moves a timestamp past the samples that it skips.
  decoder->pkt_timebase = track.time_base;
  for (AVStream* other : std::span(demuxer.input().streams, demuxer.input().nb_streams)) {
    if (other != &track) other->discard = AVDISCARD_ALL;
  }
  SoundRecorder recorder(av_q2d(track.time_base));
  const Owner<AVFrame> frame(allocated(av_frame_alloc()));
  while (const Owner<AVPacket> packet = demuxer.read()) {
    if (options.should_stop() || recorder.sound.samples.size() > most_samples) break;
    if (packet->stream_index != track.index) continue;
    avcodec_send_packet(decoder.get(), packet.get());
    while (avcodec_receive_frame(decoder.get(), frame.get()) >= 0) recorder.add(*frame);
  }
  return std::move(recorder.sound);
}

}  // namespace pixmoor::ffmpeg
