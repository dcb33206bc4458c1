#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "io/video/video_file.h"
#include "pixmoor/video.h"
#include "video/output/latencies.h"

namespace pixmoor {

/// Downloads panoramas on a stream of its own into a ring of pinned buffers. A thread writes them to a sink.
/// If the sink lends surfaces, that thread copies the panoramas there instead, on the device.
class OutputWriter {
 public:
  /// A panorama may be read until send() has returned for so many after it.
  static constexpr std::size_t ring_length = 2;

  OutputWriter(const Device& device, const VideoFormat& format, VideoSink& sink, double deadline_ms);
  OutputWriter(const OutputWriter&) = delete;
  OutputWriter& operator=(const OutputWriter&) = delete;
  ~OutputWriter() { close(); }

  const Stream& stream() const { return stream_; }

  /// Queues a packed panorama of the format that was given. Blocks while the ring is full, and
  /// rethrows any exception of the sink's.
  void send(const VideoPanorama& panorama);
  /// Waits until all panoramas are written. Only then may `latencies` and `deadline_misses` be read.
  void finish();

  LatencyHistogram latencies;
  std::uint64_t deadline_misses = 0;

 private:
  struct Slot {
    VideoPanorama panorama;  ///< Packed in memory that the host can read, unless the sink lends surfaces.
    Event arrived{};
  };

  void write(const VideoPanorama& panorama);
  void write_all();
  void close();

  Stream stream_;
  Stream surface_stream_;  // the thread's own
  VideoSink& sink_;
  VideoFormat sink_format_;
  std::optional<Frame> repacked_;  // for a sink that takes another layout from the host
  bool is_staged_;                 // whether panoramas are copied into the ring
  double deadline_ms_;
  std::vector<Slot> ring_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t sent_ = 0;
  std::uint64_t written_ = 0;
  bool is_closed_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace pixmoor
