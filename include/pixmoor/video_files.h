// Whole runs on video files, pipes, V4L2 devices and stream addresses: calibrating a rig from them, and
// stitching them into a file or a stream. All but Y4M need pixmoor's FFmpeg module. docs/video.md has the
// details.
#pragma once

#include <string>
#include <string_view>

#include "pixmoor/names.h"
#include "pixmoor/progress.h"
#include "pixmoor/video.h"
#include "pixmoor/warning.h"

namespace pixmoor {

/// How the inputs' times are brought onto one clock.
enum class Sync : std::uint8_t {
  automatic,  ///< Files by their sound, else by timecode, else by motion. Failing those, as `none`.
  audio,
  timecode,
  clock,  ///< RTSP cameras, by their RTCP sender reports. Their clocks must agree.
  none,   ///< Files by their timestamps, and live sources by when their frames arrive.
};
template <>
inline constexpr auto names_of<Sync> =
    std::to_array<std::string_view>({"auto", "audio", "timecode", "clock", "none"});

struct FeedOptions {
  std::vector<std::string> locations;  ///< "-" is standard input.
  std::vector<double> offsets{};       ///< In seconds: one for each input, or none.
  /// The seconds of silence after which a live source or a pipe has stalled; by default 1 and 3.
  std::optional<double> stall_timeout{};
  bool realtime = false;  ///< Plays files at their own pace, as live cameras.
  bool software_decoding = false;
  std::vector<std::pair<std::string, std::string>> demuxer_options{};
  /// Polled from any thread. Once it is true, the run ends and what has been stitched is kept.
  std::function<bool()> should_stop = [] { return false; };
  WarningHandler warn = [](const Warning& warning) { pixmoor::warn(warning); };  ///< From any thread.
  Sync sync = Sync::automatic;  ///< Not used if there are `offsets`.
  double start = 0;             ///< The seconds of video to skip. Not for live sources.
  /// For each location, or none: which of its video tracks to read, from 0. A lone location that has several
  /// is read as that many cameras.
  std::vector<int> tracks{};
  /// A folder of masks as the inputs are shown, each named as its file, or 1, 2, ... by its place.
  std::filesystem::path masks{};
};

struct VideoJob {
  FeedOptions feeds;
  VideoOptions options{};
  CalibrationOptions calibration{};
  int calibration_moments = 6;  ///< For inputs that can be read twice.

  std::optional<Rig> rig{};  ///< If empty, a rig is calibrated from the inputs.
  std::string output{};
  int quality = 20;                   ///< As x264's CRF: lower is better.
  std::optional<int> audio_camera{};  ///< -1 for none; by default the first that has audio.
  double duration = 0;                ///< In seconds of video; 0 means until the inputs end.
  double deadline_ms = 0;             ///< Panoramas with a longer latency are counted as misses.
  std::function<void(std::uint64_t frames)> on_frame{};
  /// Known intrinsics for each camera, such as another rig's `photos`. Calibration then finds only the poses.
  /// They are scaled to the frames. The inputs must be files.
  std::vector<PlacedPhoto> lenses{};
  /// Of the output: 8, 10, or 0 for 10 where the cameras give HDR and the output can hold it. It takes the
  /// place of `options.pixels`.
  int bit_depth = 0;
};

struct CameraSummary {
  std::string name;
  std::string decoder;
  std::uint64_t stalls = 0;
  bool ended_early = false;
  double offset = 0;  ///< The seconds that were added to its times, at its first frame.
  double drift = 0;   ///< How much that grew each second.
};

struct VideoSummary {
  VideoFormat format;
  std::string encoder;
  std::vector<CameraSummary> cameras;
  std::uint64_t frames = 0;
  std::uint64_t dropped = 0;
  double fps = 0;
  double p50_ms = 0;  ///< From a frame's arrival until the sink has taken its panorama.
  double p99_ms = 0;
  double max_ms = 0;
  std::uint64_t deadline_misses = 0;
  std::uint64_t allocations_after_warmup = 0;
  /// What gave the offsets: audio, timecode, motion, clock or offsets. Empty if nothing did.
  std::vector<std::string> synced_by{};
};

/// Finds a rig from frames throughout the job's files, or from the first frames of other inputs.
PIXMOOR_API Rig calibrate_videos(const Device& device, const VideoJob& job, StageTimer& stages);
/// Stitches until the inputs end. For frames of your own, use a VideoStitcher, as this does.
PIXMOOR_API VideoSummary stitch_videos(const Device& device, VideoJob job, StageTimer& stages);

/// Throws the error that stitch_videos() would for a wrong extension or a missing module, without any work.
PIXMOOR_API void require_writable_video(const std::string& location);

inline bool is_url(std::string_view location) {
  const std::size_t end = location.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  return end > 0 && end != std::string_view::npos && location.substr(end).starts_with("://");
}

/// A location as it may appear in messages and files. An address, even a mistyped one, keeps only its scheme,
/// host and port.
PIXMOOR_API std::string public_name(const std::string& location);

/// Redacts a message that may echo a command's arguments. Addresses become their public names, and an echoed
/// `--flag=value` loses its value.
PIXMOOR_API std::string without_secrets(std::string message, std::span<const std::string> arguments);

}  // namespace pixmoor
