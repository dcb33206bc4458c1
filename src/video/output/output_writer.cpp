#include "video/output/output_writer.h"

#include <utility>

#include "colour/frame_conversion.h"
#include "colour/video_format.h"
#include "runtime/memory/download_target.h"
#include "video/capture/decoded_frames.h"
#include "video/compose/renderer.h"

namespace pixmoor {

OutputWriter::OutputWriter(const Device& device, const VideoFormat& format, VideoSink& sink,
                           double deadline_ms)
    : stream_(device),
      surface_stream_(sink.lends_surfaces ? Stream(device) : stream_),
      sink_(sink),
      sink_format_(format),
      is_staged_(!sink.lends_surfaces && (!is_cpu(stream_) || sink.pixels != format.pixels)),
      deadline_ms_(deadline_ms) {
  sink_format_.pixels = sink.pixels;
  if (is_staged_ && sink.pixels != format.pixels) repacked_ = allocate_frame(stream_, sink_format_);
  ring_.resize(ring_length);
  for (Slot& slot : ring_) {
    if (is_staged_)
      slot.panorama.planes =
          frame_over(runtime::allocate_download_target(device, packed_shape(sink_format_)), sink_format_)
              .planes;
  }
  thread_ = std::thread(&OutputWriter::write_all, this);
}

void OutputWriter::send(const VideoPanorama& panorama) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || sent_ - written_ < ring_length; });
  if (failure_) std::rethrow_exception(failure_);
  Slot& slot = ring_[sent_ % ring_length];
  lock.unlock();
  const auto pinned = std::exchange(slot.panorama, panorama).planes;
  // A panorama that is not staged is read where it lies. One more is pulled before send() waits for a slot.
  static_assert(ring_length < Renderer::lifetime, "a panorama must last until it has been written");
  if (is_staged_) {
    slot.panorama.format = sink_format_;
    slot.panorama.planes = pinned;
    if (repacked_) move_samples(stream_, panorama, *repacked_);
    copy_frame(stream_, repacked_ ? *repacked_ : static_cast<const Frame&>(panorama), slot.panorama);
  }
  slot.arrived = stream_.record();
  lock.lock();
  ++sent_;
  changed_.notify_all();
}

void OutputWriter::write(const VideoPanorama& panorama) {
  if (!sink_.lends_surfaces) {
    sink_.write({panorama.planes[0].host_view().row(0), packed_offset(sink_format_, 3)}, panorama.time);
    return;
  }
  const auto fill = [&](const DecodedFrame& surface) {
    move_samples(surface_stream_, panorama, view_on_device(surface_stream_, surface, sink_format_));
    surface_stream_.synchronize();
  };
  sink_.write_in_place(fill, panorama.time);
}

void OutputWriter::write_all() try {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_closed_ || written_ < sent_; });
    if (written_ == sent_) return;
    const Slot& slot = ring_[written_ % ring_length];
    lock.unlock();
    slot.arrived.synchronize();
    if (is_staged_) {
      for (const DeviceArray& plane : slot.panorama.planes) runtime::finish_download(plane);
    }
    write(slot.panorama);
    const double milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - slot.panorama.arrival)
            .count();
    latencies.add(milliseconds);
    deadline_misses += deadline_ms_ > 0 && milliseconds > deadline_ms_ ? 1 : 0;
    lock.lock();
    ++written_;
    changed_.notify_all();
  }
} catch (const std::exception&) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

void OutputWriter::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void OutputWriter::finish() {
  close();
  if (failure_) std::rethrow_exception(failure_);
  stream_.synchronize();
}

}  // namespace pixmoor
