// Reads and writes video files and streams as frames on a device. All but Y4M need pixmoor's FFmpeg module.
// docs/video-io.md has the details.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pixmoor/export.h"
#include "pixmoor/video_frame.h"
#include "pixmoor/warning.h"

namespace pixmoor {

struct VideoReaderOptions {
  bool software_decoding = false;  ///< Leaves NVDEC out.
  /// For FFmpeg's demuxers, such as {"video_size", "1280x720"} for a camera.
  std::vector<std::pair<std::string, std::string>> demuxer_options{};
  /// Polled while it opens and reads. Once it is true, the reader is stopped.
  std::function<bool()> should_stop = [] { return false; };
  WarningHandler warn = [](const Warning& warning) { pixmoor::warn(warning); };
  int track = 0;  ///< Which of its video tracks of one size, as a 360-degree camera's file has two.
};

/// Decodes on the thread that reads. Copies share it, for one thread at a time; but any may call stop().
class PIXMOOR_API VideoReader {
 public:
  /// Opens a file, a pipe ("-" is standard input), a V4L2 device or an address, and waits until its format is
  /// known. Throws an InputError with the location's public name and the cause.
  VideoReader(const Device& device, const std::string& location, const VideoReaderOptions& options = {});

  const VideoFormat& format() const;  ///< Of every frame.
  double frame_rate() const;
  double duration() const;             ///< In seconds, as the file states it; 0 if it does not.
  int quarter_turns() const;           ///< Clockwise, to make the frames upright once they are not mirrored.
  const std::string& decoder() const;  ///< "nvdec", "y4m", or the name of FFmpeg's.
  bool is_live() const;
  bool has_audio() const;

  /// Returns the next frame, deinterlaced, in new memory that any stream of the device may use. Times count
  /// from the first frame, or for a live source are those of std::chrono::steady_clock. Empty at the end, and
  /// once stopped. A live source that is lost is tried again until it returns.
  std::optional<Frame> read();
  /// Makes read() go on from the frame nearest to that time. Only for files.
  void seek(double time);
  /// Ends the video and closes its input. A read() that waits returns.
  void stop();

 private:
  friend class VideoWriter;
  struct State;
  std::shared_ptr<State> state_;
};

struct VideoWriterOptions {
  int quality = 20;   ///< As x264's CRF, from 1 to 51: lower is better.
  int bit_depth = 0;  ///< 8, 10, or 0 for 10 where the frames are HDR and the output can hold that.
  std::optional<SphereCoverage>
      sphere{};                   ///< Tags the video as a sphere, as VideoStitcher::sphere() gives it.
  int quarter_turns = 0;          ///< Tags it to be turned, as VideoReader::quarter_turns() says.
  ColourEncoding rgb_encoding{};  ///< Of RGB arrays. A Frame has its own.
  /// Keeps the audio that this reader passes, where it falls within the times of the frames written.
  std::optional<VideoReader> audio_from{};
  bool live = false;   ///< The encoder then holds no frame back, as for any address.
  bool force = false;  ///< Replaces a video that pixmoor did not write, and a read-only file.
  WarningHandler warn = [](const Warning& warning) { pixmoor::warn(warning); };  ///< From any thread.
};

/// Converts frames on the device, and encodes them on a thread of its own. Copies share it, for one thread at
/// a time.
class PIXMOOR_API VideoWriter {
 public:
  /// Checks that the file, pipe ("-" is standard output) or address may be written. The first frame opens
  /// it, and sets the video's size and colours.
  VideoWriter(const Device& device, const std::string& location, double frame_rate,
              const VideoWriterOptions& options = {});

  /// Takes a frame of any PixelFormat, which may be changed as soon as the call returns. It waits while the
  /// encoder is two frames behind. A frame whose time is not after the last one's follows that by an
  /// interval. HDR that the output cannot hold is tone-mapped.
  void write(const Frame& frame);
  /// The same for RGB or RGBA of u8 or u16. Without a time, it follows the last frame by an interval.
  void write(const DeviceArray& rgb, std::optional<double> time = {});

  /// Waits for the encoder, and puts the file in its place. Throws InputError if there was no frame.
  void finish();
  /// Ends a video that is not whole, as the destructor does without finish(). Its frames are kept, as
  /// NAME.partial.EXT if there is an earlier file.
  void break_off() noexcept;

  /// "y4m", or the name of FFmpeg's. Empty before the first frame.
  const std::string& encoder() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace pixmoor
