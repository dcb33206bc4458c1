#include "cli/bench/bench_cases.h"
#include "colour/video_format.h"
#include "pixmoor/video.h"
#include "synthetic/scene.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

/// A VideoStitcher that is given the same frames again and again.
class Loop {
 public:
  Loop(Stream& stream, const Rig& rig, std::vector<Frame> frames, const VideoOptions& options,
       bool is_from_host)
      : stream_(stream),
        frames_(std::move(frames)),
        stitcher_(stream.device(), rig, std::vector<VideoInput>(frames_.size(), {frames_[0].format}),
                  options) {
    if (!is_from_host) return;
    for (Frame& frame : frames_) {
      const Frame pinned =
          frame_over(DeviceArray::mapped(stream.device(), packed_shape(frame.format)), frame.format);
      copy_frame(stream, frame, pinned);
      frame = pinned;
    }
    for (int i = 0; i < 3; ++i)
      on_host_.push_back({frame_over(DeviceArray::mapped(stream.device(), packed_shape(stitcher_.format())),
                                     stitcher_.format()),
                          {}});
  }

  void stitch_one() {
    push();
    last_ = *stitcher_.pull(stream_);
    if (!on_host_.empty()) download(stream_);
  }

  /// Submits a frame, and waits for the download of the frame that was submitted two calls earlier.
  void advance_pipeline() {
    push();
    last_ = *stitcher_.pull(downloads_);
    download(downloads_);
    on_host_[(count_ + 1) % on_host_.size()].second.synchronize();
  }

  std::string finish(const fs::path& stem) {
    downloads_.synchronize();
    save_picture(stem, to_host(stream_, to_rgb(stream_, last_)));
    return describe(last_.format);
  }

 private:
  void push() {
    ++count_;
    for (int i = 0; i < std::ssize(frames_); ++i) {
      frames_[i].time = static_cast<double>(count_) / VideoInput().frame_rate;
      stitcher_.push(i, frames_[i]);
    }
  }

  void download(Stream& stream) {
    auto& [frame, arrived] = on_host_[count_ % on_host_.size()];
    copy_frame(stream, last_, frame);
    arrived = stream.record();
    last_ = frame;
  }

  Stream& stream_;
  Stream downloads_{stream_.device()};
  std::vector<Frame> frames_;
  VideoStitcher stitcher_;
  std::vector<std::pair<Frame, Event>> on_host_;
  Frame last_;
  std::size_t count_ = 0;
};

Frame frame_of(Stream& stream, const Image& rgb, PixelFormat pixels) {
  Frame frame = allocate_frame(stream, {rgb.width(), rgb.height(), pixels});
  from_rgb(stream, upload(stream, rgb), frame);
  return frame;
}

PreparedCase as_case(const std::shared_ptr<Loop>& loop, void (Loop::*step)()) {
  return {[loop, step] { (*loop.*step)(); }, [loop](const fs::path& stem) { return loop->finish(stem); }};
}

PreparedCase prepare_pair(Stream& stream, const std::vector<Photo>& photos) {
  const std::vector frames{frame_of(stream, photos[0].image, PixelFormat::rgb),
                           frame_of(stream, photos[1].image, PixelFormat::rgb)};
  return as_case(std::make_shared<Loop>(stream, calibrate(stream, {&frames, 1}), frames,
                                        VideoOptions{.track = true, .seams = SeamMode::fixed}, true),
                 &Loop::stitch_one);
}

// The photos span too narrow an angle for these rigs, so their views are rendered from the synthetic scene.
std::shared_ptr<Loop> make_rig_loop(Stream& stream, int count, Size size, SeamMode seams,
                                    bool is_from_host = false) {
  static const Image scene = paint_scene(8192);
  const double step_degrees = count == 2 ? 40 : 47.8;
  std::vector<Camera> cameras;
  for (int i = 0; i < count; ++i)
    cameras.push_back(
        {size.width, size.height, 1700.0 * size.width / 1920, 0, rotation_from(step_degrees * i, 0, 0)});
  std::vector<Frame> frames;
  for (const Photo& view : render_views(scene, cameras))
    frames.push_back(frame_of(stream, view.image, PixelFormat::nv12));
  return std::make_shared<Loop>(stream, calibrate(stream, {&frames, 1}), frames, VideoOptions{.seams = seams},
                                is_from_host);
}

template <int Count, int Width, int Height, SeamMode Seams>
PreparedCase prepare_rig(Stream& stream, const std::vector<Photo>& photos) {
  return as_case(make_rig_loop(stream, Count, in_proportion({Width, Height}, photos), Seams),
                 &Loop::stitch_one);
}

}  // namespace

std::span<const BenchCase> video_cases() {
  using Photos = std::vector<Photo>;
  static constexpr std::array cases{
      BenchCase{"pair_frame", prepare_pair},
      BenchCase{"rig_2x1080p", prepare_rig<2, 1920, 1080, SeamMode::fixed>},
      BenchCase{"rig_2x1080p_moving", prepare_rig<2, 1920, 1080, SeamMode::moving>},
      BenchCase{"rig_4x1080p", prepare_rig<4, 1920, 1080, SeamMode::fixed>},
      BenchCase{"rig_4x1080p_moving", prepare_rig<4, 1920, 1080, SeamMode::moving>},
      BenchCase{"rig_2x5k_moving", prepare_rig<2, 5312, 2988, SeamMode::moving>},
      BenchCase{"rig_4x1080p_host",
                [](Stream& stream, const Photos& photos) {
                  return as_case(
                      make_rig_loop(stream, 4, in_proportion({1920, 1080}, photos), SeamMode::fixed, true),
                      &Loop::advance_pipeline);
                }},
  };
  return cases;
}

}  // namespace pixmoor::cli
