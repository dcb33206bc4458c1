// Sources and sinks of video. The FFmpeg module is built on this header alone, and calls nothing else of
// pixmoor's: even its warnings go through the options.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/warn.h"
#include "pixmoor/video_files.h"
#include "pixmoor/video_frame.h"

namespace pixmoor {

/// Every video file that pixmoor writes has this text within its first 4096 bytes.
inline constexpr std::string_view video_mark = "pixmoor-video";

struct FrameRate {
  int frames = 25;
  int seconds = 1;

  double value() const { return 1.0 * frames / seconds; }
};

/// A queue of audio packets from a source to a sink. Only the FFmpeg module sees its definition.
class AudioTrack;

struct SourceOptions {
  /// Polled several times a second while the source waits.
  std::function<bool()> should_stop = [] { return false; };
  WarningHandler warn = [](const Warning& warning) { pixmoor::warn(warning); };
  /// Live frames are timed from here.
  std::chrono::steady_clock::time_point epoch = std::chrono::steady_clock::now();
  /// If given, frames are decoded on this context's GPU where possible, with the work ordered on
  /// `cuda_stream`.
  CUctx_st* cuda_context = nullptr;
  CUstream_st* cuda_stream = nullptr;
  std::vector<std::pair<std::string, std::string>> demuxer_options{};
  std::string name{};  ///< For messages; by default the location's public name.
  /// For a live source that tells when it took each frame. It is given the frame's time minus that one, and
  /// returns what to add to the frame's time.
  std::function<double(double lag)> align{};
  int track = 0;  ///< Which of VideoSource::tracks to read.
};

/// A file's sound, with its channels mixed.
struct Sound {
  static constexpr int rate = 4000;

  double start_time = 0;  ///< On the clock of the file's frames.
  std::vector<float> samples{};
};

enum class Scan : std::uint8_t { progressive, top_field_first, bottom_field_first };

struct DecodedFrame {
  std::array<std::uint8_t*, 3> planes{};
  std::array<std::size_t, 3> pitches{};
  bool is_on_device = false;
  double time = 0;
  Scan scan = Scan::progressive;  ///< An interlaced frame is on the host.
};

class VideoSource {
 public:
  virtual ~VideoSource() = default;

  /// The next frame, which is valid until the next call. Times rise. Empty at the end, or when told to stop.
  virtual std::optional<DecodedFrame> read() = 0;
  /// Passes over frames before that time without decoding them, as far as it can.
  virtual void skip_towards(double /*time*/) {}

  VideoFormat format;
  FrameRate rate;
  double start_time = 0;
  double duration = 0;    ///< As the file states it; 0 if it does not.
  std::string timecode;   ///< Of the first frame, such as 10:00:00:00, or empty.
  int quarter_turns = 0;  ///< Clockwise, to make its frames upright once they are not mirrored.
  int tracks = 1;  ///< How many video tracks of this size it has, as a 360-degree camera's file has two.
  bool is_live = false;
  bool is_pipe = false;
  bool is_transport_stream = false;  ///< MPEG-TS or a similar format, whose clock may start anywhere.
  std::string decoder;
  std::shared_ptr<AudioTrack> audio;  ///< Null if it has none.
};

/// Where a sink's bytes go. Its functions throw, naming the file.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void write(std::span<const std::uint8_t> bytes) = 0;
  /// As lseek, which fails for a pipe.
  virtual std::int64_t seek(std::int64_t offset, int whence) = 0;
  /// Says that what has been written can be played, should nothing follow.
  virtual void mark_playable() = 0;
};

struct SinkOptions {
  VideoFormat format;  ///< i420 or i420_10, in limited range.
  FrameRate rate{};
  bool is_live = false;  ///< The encoder then holds no frame back.
  int quality = 20;      ///< As x264's CRF.
  std::shared_ptr<AudioTrack> audio{};
  double audio_offset = 0;  ///< Added to the audio's times to put them on the frames' clock.
  /// The FFmpeg encoders to try, in order; by default those that suit the format's depth.
  std::vector<std::string> encoders{};
  WarningHandler warn = [](const Warning& warning) { pixmoor::warn(warning); };
  std::optional<SphereCoverage> sphere{};
  /// If given, NVENC takes its frames in this context's memory. The context must outlive the sink.
  CUctx_st* cuda_context = nullptr;
  int quarter_turns = 0;  ///< As a VideoSource's.
  bool force = false;     ///< Replaces any file.
  /// The option that sets the size, for messages. Empty if there is none.
  std::string size_option = "`width`";
};

inline bool is_turned(const SinkOptions& options) {
  return options.format.mirrored || options.quarter_turns % 4 != 0;
}

inline Warning lost_orientation(const std::string& name) {
  return {"no_orientation_tags",
          name +
              ": it cannot be tagged as turned or mirrored, so players will show its frames as they are "
              "stored; .mp4 and .mov can"};
}

using FillSurface = std::function<void(const DecodedFrame& surface)>;

class VideoSink {
 public:
  virtual ~VideoSink() = default;

  /// The planes are packed, and laid out as `pixels` says. Times never fall.
  virtual void write(std::span<const std::uint8_t> planes, double time) = 0;
  /// Takes the place of write() if `lends_surfaces`. It calls `fill`, which must have put the frame in the
  /// encoder's own memory when it returns.
  virtual void write_in_place(const FillSurface& /*fill*/, double /*time*/) {}
  virtual void finish() = 0;
  /// As finish(), for a video that is not whole: its file does not replace an earlier one.
  virtual void break_off() { finish(); }

  std::string encoder;
  /// The layout that it takes: that of the options' format, or nv12 or p010 of the same depth.
  PixelFormat pixels = PixelFormat::i420;
  bool lends_surfaces = false;
};

/// Fills the buffer with what has come, at least a byte; 0 at the end.
using ReadBytes = std::function<std::size_t(std::span<std::uint8_t>)>;

/// `name` is for messages, and has no password.
struct VideoModule {
  /// Opens a file, a V4L2 device or a URL, or reads from `pipe` if that is given.
  std::unique_ptr<VideoSource> (*open_source)(const std::string& location, const std::string& name,
                                              ReadBytes pipe, const SourceOptions& options);
  /// Opens a sink that writes to `bytes` or, if that is null, to the URL `location`.
  std::unique_ptr<VideoSink> (*open_sink)(const std::string& location, const std::string& name,
                                          const char* container, ByteSink* bytes, const SinkOptions& options);
  /// Decodes a file's audio. It has no samples if there is none.
  Sound (*read_sound)(const std::string& path, const SourceOptions& options);
  /// Whether an encoder of ten bits opens here, whose video the container can hold.
  bool (*can_encode_ten_bits)(const char* container);
};

}  // namespace pixmoor
