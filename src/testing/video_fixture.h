// A fixture for tests that film a smooth sphere and stitch it.
#pragma once

#include "testing/rigs.h"

namespace pixmoor::testing {

/// Smooth, so that bilinear sampling and halved chroma lose next to nothing.
inline const Image& smooth_sphere() {
  static const Image sphere = paint_pixels(512, 256, [](int x, int y) {
    const auto wave = [&](int across, double down) { return std::sin(2 * pi * across * x / 512 + y * down); };
    return Vector3{120 + 50 * wave(7, 0.05), 110 + 40 * wave(11, -0.11), 100 + 40 * wave(3, 0.08)};
  });
  return sphere;
}

class VideoTest : public DeviceTest {
 protected:
  void film(const std::vector<Camera>& given, std::vector<VideoFormat> formats = {}) {
    cameras = given;
    formats.resize(cameras.size());
    frames.clear();
    inputs.clear();
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      frames.push_back(frame_of(stream, render_view(smooth_sphere(), cameras[i]), formats[i]));
      inputs.push_back({frames.back().format});
    }
  }

  VideoStitcher make(const VideoOptions& options = sphere_options) {
    return {device, {layout_of(cameras)}, inputs, options};
  }

  void push_all(VideoStitcher& stitcher) {
    for (int i = 0; i < std::ssize(frames); ++i) {
      frames[i].time += 1.0 / 30;
      stitcher.push(i, frames[i]);
    }
  }

  Image pull_picture(VideoStitcher& stitcher) {
    return to_host(stream, to_rgb(stream, stitcher.pull(stream).value()));
  }

  Image next_picture(VideoStitcher& stitcher) {
    push_all(stitcher);
    return pull_picture(stitcher);
  }

  static std::vector<Camera> ring(int count = 6) { return sweep({121, 91, 80}, count, 60); }

  static inline const VideoOptions sphere_options{.full_sphere = true, .width = 512};
  std::vector<Camera> cameras;
  std::vector<Frame> frames;
  std::vector<VideoInput> inputs;
};

inline double mean_of(const Image& image, const Rect& part, int channel = 1) {
  double sum = 0;
  for (int i = 0; i < part.area(); ++i)
    sum += element(image, part.x + i % part.width, part.y + i / part.width, channel);
  return sum / static_cast<double>(part.area());
}

}  // namespace pixmoor::testing
