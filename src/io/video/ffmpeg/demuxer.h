#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

namespace pixmoor::ffmpeg {

/// The packets of a file, a pipe, a V4L2 device or an address. It can read ahead, to tell the timestamps of
/// frames that are still to be decoded.
class Demuxer {
 public:
  Demuxer(std::string location, std::string name, ReadBytes pipe, const SourceOptions& options);

  /// Opens or reopens the input. Returns FFmpeg's error code, or 0.
  int connect();
  /// After this call a V4L2 device never times out, however long it gives no frame.
  void disable_device_timeout() { is_device_timeout_off_ = true; }

  AVFormatContext& input() const { return *input_; }
  AVStream& video() const { return *input_->streams[video_index_]; }
  /// Null if there is no audio, or a file's track has no packet.
  const AVStream* audio() const { return audio_index_ >= 0 ? input_->streams[audio_index_] : nullptr; }
  int tracks() const { return tracks_; }
  bool is_pipe() const { return static_cast<bool>(pipe_); }
  bool is_live() const { return is_live_; }
  /// Whether it has skipped data that it could not read.
  bool has_met_damage() const { return has_met_damage_; }
  /// Whether a frame's timestamp has been earlier than that of the frame stored before it.
  bool has_reordered() const { return has_reordered_; }

  /// The next packet of the video or the audio. Null at the end, when a connection is lost, or when told to
  /// stop.
  Owner<AVPacket> read();
  /// Reads ahead until that many frames are pending or its buffer is full. Returns the pending frames'
  /// timestamps in seconds, in decoding order.
  std::vector<double> look_ahead(std::size_t frames);
  /// Removes a decoded frame's timestamp from those that look_ahead() returns.
  void mark_decoded(std::int64_t stamp);
  /// Goes to the last key frame at or before that timestamp. Returns false, and stays, if the input cannot
  /// seek or that is known to gain little over reading on from `now`.
  bool seek(double time, double now);
  /// The sender's clock at timestamp 0, in seconds, once an RTCP sender report has told it.
  std::optional<double> sender_origin(double interval);

 private:
  struct Close {
    void operator()(AVFormatContext* input) const { avformat_close_input(&input); }
  };
  using Input = std::unique_ptr<AVFormatContext, Close>;

  static int is_interrupted(void* self);
  static int read_pipe(void* self, std::uint8_t* target, int size);
  int open(Input& input);
  void choose_track();
  bool has_packet(int stream);
  Owner<AVPacket> read_new();
  bool fill();
  void note_sender_time(const AVPacket& packet);

  std::string location_;
  std::string name_;
  ReadBytes pipe_;
  const SourceOptions& options_;
  const AVInputFormat* device_format_ = nullptr;
  bool is_live_ = false;
  bool is_device_timeout_off_ = false;
  bool is_probing_ = false;
  bool has_ended_ = false;
  bool has_met_damage_ = false;
  bool has_reordered_ = false;
  std::int64_t last_stamp_ = AV_NOPTS_VALUE;
  std::chrono::steady_clock::time_point deadline_;
  Owner<AVIOContext> io_;
  Input input_;
  int tracks_ = 1;
  int video_index_ = -1;
  int audio_index_ = -1;
  std::deque<Owner<AVPacket>> queue_;
  std::size_t queued_bytes_ = 0;
  std::deque<std::int64_t> stamps_;    // of the frames in the queue and in the decoder
  std::deque<double> sender_origins_;  // as the latest packets give it
  std::optional<double> sender_bias_;
};

}  // namespace pixmoor::ffmpeg
