#pragma once

#include <atomic>
#include <thread>

#include "pixmoor/video_files.h"
#include "video/capture/input_timing.h"
#include "video/sync/sender_clocks.h"

namespace pixmoor {

/// A rig's video sources, each with a thread that decodes its frames and pushes them into a VideoStitcher.
class Feeds {
 public:
  /// Opens all sources concurrently, since one program that writes several pipes may block until all are
  /// open. `lags` is as for time_inputs().
  Feeds(const Device& device, FeedOptions options,
        const std::function<VideoOptions(const Sources&)>& choose_options, std::span<const Lag> lags);
  Feeds(const Feeds&) = delete;
  Feeds& operator=(const Feeds&) = delete;
  ~Feeds() { stop(); }

  VideoStitcher& stitcher() { return *stitcher_; }
  int size() const { return static_cast<int>(sources_.size()); }
  const Sources& sources() const { return sources_; }
  const VideoSource& source(int camera) const { return *sources_[camera]; }
  /// What is added to a source's timestamps to give the stitcher's times.
  double shift(int camera) const { return timing_.clocks[camera].offset - timing_.clocks[camera].origin; }
  /// What has been added to a camera's times, by `offsets` or by `sync`.
  double offset(int camera) const {
    return clocks_ ? clocks_->offset(camera) : timing_.clocks[camera].offset;
  }
  double drift(int camera) const { return timing_.clocks[camera].drift; }
  bool is_aligned_by_clocks() const { return clocks_ && clocks_->is_aligned(); }

  void start();
  /// Joins the threads, and rethrows any exception that ended one. An InputError there is only a warning.
  void finish();

 private:
  void open_sources();
  std::vector<VideoInput> describe_inputs() const;
  void warn_of_clock_mismatch() const;
  void use_sender_clocks();
  void warn_of_sender_clocks();
  double head_start(int camera) const;
  void feed(int camera);
  bool push(int camera, const DecodedFrame& decoded);
  void stop();

  Device device_;
  FeedOptions options_;
  std::atomic<bool> is_stopping_ = false;
  std::chrono::steady_clock::time_point epoch_ = std::chrono::steady_clock::now();
  std::vector<Stream> decoding_;  // a stream for each camera's NVDEC decoder
  std::optional<SenderClocks> clocks_;
  std::atomic<bool> has_checked_clocks_ = false;
  Sources sources_;
  InputTiming timing_;
  std::optional<VideoStitcher> stitcher_;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::thread> threads_;
};

}  // namespace pixmoor
