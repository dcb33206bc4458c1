#pragma once

#include <atomic>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "pixmoor/video_io.h"
#include "video/capture/decoded_frames.h"

namespace pixmoor {

struct VideoReader::State {
  State(const Device& device, std::string given_location, VideoReaderOptions given_options);

  std::optional<Frame> read();
  void stop();
  /// The audio of the source that is open now. Any thread may ask.
  std::shared_ptr<AudioTrack> audio();

  const std::string location;
  VideoFormat format;
  double frame_rate = 0;
  double duration = 0;
  int quarter_turns = 0;
  std::string decoder;
  bool is_live = false;
  bool may_block = true;         ///< True but for a file that is open.
  double time_shift = 0;         ///< From the source's times to the caller's.
  std::optional<double> sought;  ///< Where the next read() is to begin.

 private:
  bool should_stop() noexcept;
  void rethrow_interruption();
  /// Null if it is stopped meanwhile.
  std::shared_ptr<VideoSource> open();
  std::shared_ptr<VideoSource> current();

  VideoReaderOptions options_;
  Stream stream_;
  SourceOptions source_options_;
  std::optional<ProgressiveFrames> progressive_;
  double passed_ = -std::numeric_limits<double>::infinity();  // the source cannot go back to this time
  std::exception_ptr interruption_;
  std::atomic<bool> is_stopped_ = false;

  std::mutex mutex_;                     // guards the two below
  std::shared_ptr<VideoSource> source_;  // shared with a read() under way, so that stop() need not wait
  std::shared_ptr<AudioTrack> audio_;
};

}  // namespace pixmoor
