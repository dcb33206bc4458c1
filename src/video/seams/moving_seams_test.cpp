#include "testing/cameras.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/rigs.h"

namespace pixmoor::testing {
namespace {

const Image& town() {
  static const Image painted = paint_scene(1536);
  return painted;
}

class SeamsThatMove : public DeviceTest {
 protected:
  VideoStitcher make(SeamMode seams) {
    const std::vector<VideoInput> inputs(
        2, {frame_of(stream, render_view(town(), cameras[0]), VideoFormat()).format});
    return {device, {layout_of(cameras)}, inputs, {.projection = Projection::cylindrical, .seams = seams}};
  }

  Image stitched(VideoStitcher& stitcher, const std::array<Image, 2>& views) {
    time += 1.0 / 30;
    for (int i = 0; i < 2; ++i) {
      Frame frame = frame_of(stream, views[i], VideoFormat());
      frame.time = time;
      stitcher.push(i, frame);
    }
    return to_host(stream, to_rgb(stream, stitcher.pull(stream).value()));
  }

  const std::vector<Camera> cameras{{322, 242, 300, 0, rotation_from(-14, 0, 0)},
                                    {322, 242, 300, 0, rotation_from(14, 0, 0)}};
  double time = 0;
};
INSTANTIATE_TEST_SUITE_P(On, SeamsThatMove, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(SeamsThatMove, ANearThingCrossesThemWhole) {
  constexpr int width = 20;
  constexpr int height = 60;
  constexpr double parallax = 0.03;
  const auto worst_share = [&](SeamMode seams) {
    VideoStitcher stitcher = make(seams);
    double worst = 0;
    for (int step = -9; step <= 9; ++step) {
      std::array views{render_view(town(), cameras[0]), render_view(town(), cameras[1])};
      for (int i = 0; i < 2; ++i) {
        const Point middle =
            cameras[i].project({0.02 * step + (i == 0 ? parallax : -parallax), 0, 1}).value();
        for (int k = 0; k < width * height; ++k) {
          std::ranges::copy(
              std::array{255, 0, 255},
              views[i].row(90 + k / width) + 3 * (static_cast<int>(middle.x) - width / 2 + k % width));
        }
      }
      const int shown = count_pixels(stitched(stitcher, views), [](const std::uint8_t* rgb) {
        return rgb[0] > rgb[1] + 120 && rgb[2] > rgb[1] + 120;
      });
      worst = std::max(worst, std::abs(1.0 * shown / (width * height) - 1));
    }
    return worst;
  };
  EXPECT_LT(worst_share(SeamMode::moving), 0.2);
  EXPECT_GT(worst_share(SeamMode::fixed), 0.5);
}

TEST_P(SeamsThatMove, CamerasMeetHalfWayAndThenStayStill) {
  // Each view is off by three pixels, in opposite directions, so the scene itself lies half way.
  const std::array views{render_view(town(), turned(cameras[0], rotation_from(0.5, 0.3, 0))),
                         render_view(town(), turned(cameras[1], rotation_from(-0.5, -0.3, 0)))};
  const auto likeness = [&](const Image& picture) {
    const Canvas canvas =
        plan_canvas(cameras, {.projection = Projection::cylindrical, .width = picture.width()});
    const auto overlap = [&](const Image& image) {
      return to_host(stream, upload(stream, image).region(canvas.width / 2 - 50, 40, 100, 160));
    };
    return psnr(overlap(picture), overlap(expected_panorama(town(), canvas)));
  };
  VideoStitcher moving = make(SeamMode::moving);
  VideoStitcher fixed = make(SeamMode::fixed);
  EXPECT_GT(likeness(stitched(moving, views)), likeness(stitched(fixed, views)) + 8);
  for (int frame = 0; frame < 4; ++frame) stitched(moving, views);
  const Image settled = stitched(moving, views);
  EXPECT_LE(max_difference(stitched(moving, views), settled), 2);
}

TEST_P(SeamsThatMove, AStillSceneThatCannotBeMatchedStaysStill) {
  // Each camera sees a near pattern of its own across the whole overlap, as on a keyboard.
  std::array views{render_view(town(), cameras[0]), render_view(town(), cameras[1])};
  for (int i = 0; i < 2; ++i) {
    for (int k = 0; k < 322 * 120; ++k) {
      const int x = k % 322;
      const int y = 100 + k / 322;
      std::fill_n(views[i].row(y) + 3 * x, 3,
                  (x + (2 * i - 1) * y / 2 + 200) % (11 + 2 * i) < 6 && y % (9 + i) < 6 ? 200 : 40);
    }
  }
  VideoStitcher moving = make(SeamMode::moving);
  for (int frame = 0; frame < 20; ++frame) stitched(moving, views);
  const Image settled = stitched(moving, views);
  for (int frame = 0; frame < 4; ++frame) stitched(moving, views);
  EXPECT_LE(max_difference(stitched(moving, views), settled), 3);
}

}  // namespace
}  // namespace pixmoor::testing
