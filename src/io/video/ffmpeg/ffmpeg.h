// What the parts of the FFmpeg module share.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/fail.h"
#include "io/video/video_module.h"

namespace pixmoor::ffmpeg {

struct Free {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* parameters) const { avcodec_parameters_free(&parameters); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVIOContext* io) const {
    av_freep(static_cast<void*>(&io->buffer));
    avio_context_free(&io);
  }
};
template <class T>
using Owner = std::unique_ptr<T, Free>;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

class Dictionary {
 public:
  Dictionary() = default;
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries); }

  void set(const std::string& key, const std::string& value) {
    av_dict_set(&entries, key.c_str(), value.c_str(), 0);
  }

  AVDictionary* entries = nullptr;
};

inline std::string describe(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(error, text.data(), text.size());
  return text.data();
}

/// Makes an AVIOContext over our own callbacks. The type of `write` differs between versions of FFmpeg.
template <class Write>
Owner<AVIOContext> make_io(void* self, int (*read)(void*, std::uint8_t*, int), Write write,
                           std::int64_t (*seek)(void*, std::int64_t, int)) {
  constexpr int buffer_bytes = 1 << 16;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_bytes)));
  AVIOContext* io =
      avio_alloc_context(buffer, buffer_bytes, read == nullptr ? 1 : 0, self, read, write, seek);
  if (io == nullptr) av_free(buffer);
  return Owner<AVIOContext>(allocated(io));
}

inline constexpr std::int64_t max_frame_pixels = std::int64_t{1} << 28;

std::unique_ptr<VideoSource> open_source(const std::string& location, const std::string& name, ReadBytes pipe,
                                         const SourceOptions& options);
std::unique_ptr<VideoSink> open_sink(const std::string& location, const std::string& name,
                                     const char* container, ByteSink* bytes, const SinkOptions& options);
bool can_encode_ten_bits(const char* container);
Sound read_sound(const std::string& path, const SourceOptions& options);

}  // namespace pixmoor::ffmpeg

namespace pixmoor {

/// A thread-safe queue of compressed audio packets, from a source to a sink.
class AudioTrack {
 public:
  struct Packet {
    ffmpeg::Owner<AVPacket> data;
    double time;  ///< On the clock of its source's frames.
    double duration;
  };

  explicit AudioTrack(const AVCodecParameters& codec)
      : parameters(ffmpeg::allocated(avcodec_parameters_alloc())) {
    if (avcodec_parameters_copy(parameters.get(), &codec) < 0) throw std::bad_alloc();
  }

  /// The queue's limit, about 90 s of audio. If the sink is behind or absent, the oldest packets are dropped.
  static constexpr std::size_t most_packets = 4096;

  void add(Packet packet) {
    const std::scoped_lock lock(mutex_);
    if (packets_.size() == most_packets) packets_.pop_front();
    packets_.push_back(std::move(packet));
  }

  std::optional<Packet> take_before(double time) {
    const std::scoped_lock lock(mutex_);
    // An outlier timestamp at the front would block all later packets, so it is replaced.
    if (packets_.size() > 2 && packets_[0].time > std::max(packets_[1].time, packets_[2].time))
      packets_[0].time = packets_[1].time - packets_[0].duration;
    if (packets_.empty() || packets_.front().time >= time) return std::nullopt;
    Packet packet = std::move(packets_.front());
    packets_.pop_front();
    return packet;
  }

  const ffmpeg::Owner<AVCodecParameters> parameters;

 private:
  std::mutex mutex_;
  std::deque<Packet> packets_;
};

}  // namespace pixmoor
