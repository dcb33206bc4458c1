#include <future>

#include "colour/video_format.h"
#include "testing/cameras.h"
#include "testing/devices.h"
#include "testing/video_fixture.h"
#include "video/calibration/tracker.h"

namespace pixmoor::testing {
namespace {

using enum PixelFormat;

class Video : public VideoTest {};
INSTANTIATE_TEST_SUITE_P(On, Video, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(Video, StitchesMixedSizesLensesAndFormatsRoundACircle) {
  std::vector<Camera> mixed = sweep({122, 91, 80, -0.04}, 6, 60);
  mixed[1] = {400, 300, 260, 0.03, mixed[1].pose};
  mixed[3] = {141, 141, 44, 0, mixed[3].pose, Lens::fisheye};
  mixed[4] = {141, 141, 42, 0, mixed[4].pose, Lens::equisolid, false, {}, {}, 50};
  film(mixed, {{.pixels = nv12},
               {.pixels = p010, .matrix = ColourMatrix::bt2020, .siting = ChromaSiting::top_left},
               {.pixels = yuyv, .range = ColourRange::full},
               {.pixels = rgb},
               {.pixels = i420_10, .matrix = ColourMatrix::bt709},
               {.pixels = i444}});
  for (const auto& [pixels, seams] : {std::pair(nv12, SeamMode::moving), {i420, SeamMode::fixed}}) {
    VideoStitcher stitcher = make({.full_sphere = true, .width = 512, .pixels = pixels, .seams = seams});
    const Image picture = next_picture(stitcher);
    EXPECT_GT(psnr(horizon_of(picture, 15), horizon_of(smooth_sphere(), 15)), 44);
    EXPECT_EQ(mean_of(picture, {200, 20, 100, 40}), 0);
  }
}

/// Films a view as a camera does that stores it in another width, or mirrored.
Frame stored_frame(Stream& stream, const Image& view, int width, bool mirrored) {
  const DeviceArray stored =
      as_displayed(stream, upload(stream, view),
                   {.width = view.width(), .height = view.height(), .mirrored = mirrored}, width);
  return frame_of(stream, to_host(stream, stored),
                  {.pixel_aspect = 1.0 * view.width() / width, .mirrored = mirrored});
}

TEST_P(Video, UndoesEachCamerasPixelAspectAndMirroring) {
  std::vector<Camera> mixed = ring();
  mixed[1].centre_offset = {4, -2};
  mixed[3] = {141, 141, 44, 0, mixed[3].pose, Lens::fisheye};
  film(mixed);
  Rig rig{layout_of(cameras)};
  rig.looks.resize(6, {{-0.2, 0}, make_image({16, 12}, [](int x, int, int) { return x > 3 ? 1 : 0; })});
  // Only fixed seams follow the masks.
  const VideoOptions masked{.full_sphere = true, .width = 512, .seams = SeamMode::fixed};
  VideoStitcher plain(device, rig, inputs, masked);
  const Image expected = next_picture(plain);
  for (int i = 0; i < 6; ++i) {
    frames[i] = stored_frame(stream, render_view(smooth_sphere(), cameras[i]), i < 3 ? 90 : 180, i % 2 == 1);
    inputs[i].format = frames[i].format;
  }
  VideoStitcher stitcher(device, rig, inputs, masked);
  EXPECT_GT(psnr(horizon_of(next_picture(stitcher), 15), horizon_of(expected, 15)), 44);
  VideoStitcher moving = make();
  EXPECT_GT(psnr(horizon_of(next_picture(moving), 15), horizon_of(smooth_sphere(), 15)), 44);
  inputs[0].format.pixel_aspect = 0;
  EXPECT_THAT([&] { make(); }, throws<InputError>("camera 1"));
}

TEST_P(Video, TracksACameraThatIsStoredNarrowAndMirrored) {
  const Image sphere = paint_scene(2048);
  film(sweep({400, 300, 420}, 2, 25));
  inputs[1].format = stored_frame(stream, flat_image({400, 300, 3}, 0), 300, true).format;
  const FrameSet set(stream, inputs);
  Tracker tracker({layout_of(cameras)}, set);
  for (int step = 0; step < 2; ++step) {
    cameras[1] = turned(cameras[1], rotation_from(0.8, 0.4, 0.3));
    from_rgb(stream, upload(stream, render_view(sphere, cameras[0])), set.frame(0));
    copy_frame(stream, stored_frame(stream, render_view(sphere, cameras[1]), 300, true), set.frame(1));
    EXPECT_TRUE(tracker.update(stream, {true, true}));
    EXPECT_LT(worst_rotation_error(tracker.cameras(), cameras), 0.1);
  }
}

TEST_P(Video, MatchesTheSceneInEachProjectionAndAtOddSizes) {
  film(sweep({121, 91, 130}, 2, 30));
  for (const auto& [projection, width] :
       {std::pair(Projection::planar, 0), {Projection::cylindrical, 201}, {Projection::stereographic, 77}}) {
    VideoStitcher stitcher = make({.projection = projection, .width = width});
    const Image picture = next_picture(stitcher);
    Canvas canvas = plan_canvas(cameras, {.projection = projection, .width = picture.width()});
    EXPECT_EQ(picture.height(), canvas.height + canvas.height % 2);
    EXPECT_EQ(picture.width() % 2, width % 2);
    const auto middle = [&](const Image& image) {
      return to_host(
          stream, upload(stream, image)
                      .region(canvas.width / 8, canvas.height / 4, canvas.width * 3 / 4, canvas.height / 2));
    };
    EXPECT_GT(psnr(middle(picture), middle(expected_panorama(smooth_sphere(), canvas))), 40);
  }
}

TEST_P(Video, FollowsADisplacementGridAndCarriesTheEncoding) {
  film(ring());
  const WarpMap bent{cameras[0], {3, 3, {{}, {}, {}, {}, {6, -4}, {}, {}, {}, {}}}};
  const ColourEncoding encoding{ColourPrimaries::display_p3, TransferCurve::srgb};
  frames[0] = frame_of(stream,
                       paint_pixels(121, 91,
                                    [&](int x, int y) {
                                      return colour_towards(smooth_sphere(), bent.ray({1.0 * x, 1.0 * y}));
                                    }),
                       {.encoding = encoding});
  inputs[0].format = frames[0].format;
  Rig rig{layout_of(cameras)};
  const auto quality = [&] {
    VideoStitcher stitcher(device, rig, inputs, sphere_options);
    EXPECT_EQ(stitcher.format().encoding, encoding);
    return psnr(horizon_of(next_picture(stitcher), 15), horizon_of(smooth_sphere(), 15));
  };
  EXPECT_LT(quality(), 38);
  rig.photos[0].displacement = bent.displacement;
  EXPECT_GT(quality(), 44);
}

TEST_P(Video, CalibratesItselfAndThenStitchesTheFramesThatItRead) {
  film(sweep({241, 181, 240}, 2, 25));
  const Image sphere = paint_scene(1536);
  for (int i = 0; i < 2; ++i) frames[i] = frame_of(stream, render_view(sphere, cameras[i]));
  VideoStitcher stitcher(device, inputs);
  EXPECT_THAT([&] { stitcher.format(); }, throws<InputError>("set_rig"));
  push_all(stitcher);
  const Rig rig = stitcher.calibrate({.model = Model::rotation}, {.moments = 1});
  EXPECT_LT(worst_rotation_error(cameras_of(rig), cameras), 0.3);
  stitcher.set_rig(rig);
  EXPECT_EQ(stitcher.pull(stream).value().time, frames[0].time);
  EXPECT_FALSE(stitcher.pull(stream, std::chrono::steady_clock::now()));
  EXPECT_EQ(stitcher.dropped(), 0U);
}

TEST_P(Video, FiltersWhenItShrinks) {
  film(sweep({400, 300, 400}, 2, 30));
  for (Frame& frame : frames)
    frame = frame_of(stream,
                     make_image({400, 300, 3}, [](int x, int y, int) { return (x + y) / 2 % 2 * 100 + 50; }));
  VideoStitcher stitcher = make({.width = 80});
  const Image picture = next_picture(stitcher);
  for (int x = 8; x < 72; ++x) EXPECT_NEAR(element(picture, x, picture.height() / 2, 1), 100, 8) << x;
}

TEST_P(Video, NoFramesEdgeShowsInsideAnother) {
  film({{160, 120, 120}, {60, 45, 120, 0, rotation_from(3, 2, 10)}});
  for (Frame& frame : frames)
    frame = frame_of(stream, flat_image({frame.format.width, frame.format.height, 3}, 128));
  const Rig rig{layout_of(cameras), {{{}, flat_image({160, 120}, 0)}, {{}, flat_image({60, 45}, 1)}}};
  for (const SeamMode seams : {SeamMode::moving, SeamMode::fixed}) {
    VideoStitcher stitcher(device, rig, inputs, {.seams = seams});
    const Image picture = next_picture(stitcher);
    const Image middle = to_host(stream, upload(stream, picture).region(20, 20, 110, 80));
    EXPECT_LE(max_difference(middle, flat_image(middle.shape(), 128)), 1);
  }
}

TEST_P(Video, FollowsTheRigsSeamsAndUndoesItsVignetting) {
  film(sweep({160, 120, 160}, 2, 20));
  Rig rig{layout_of(cameras), {{{-0.4, 0}, flat_image({16, 12}, 1)}, {{-0.4, 0}, flat_image({16, 12}, 0)}}};
  const Image grey = flat_image({64, 32, 3}, 128);
  const Image dim = render_view(grey, cameras[1], 1, 1 - std::exp(-0.4));
  frames = {frame_of(stream, dim), frame_of(stream, make_image(dim.shape(), [&](int x, int y, int) {
                                              return element(dim, x, y, 0) + (x / 2 % 2 == 0 ? 20 : -20);
                                            }))};
  const auto striped_columns = [&] {
    VideoStitcher stitcher(device, rig, inputs, {.seams = SeamMode::fixed});
    const Image picture = next_picture(stitcher);
    for (int x = 12; x < 48; x += 4) EXPECT_NEAR(mean_of(picture, {x, 30, 4, 60}), 128, 2.5);
    int count = 0;
    for (int x = 10; x < picture.width() - 10; ++x)
      count += std::abs(element(picture, x, 60, 1) - element(picture, x + 2, 60, 1)) > 6 ? 1 : 0;
    return count;
  };
  EXPECT_LT(striped_columns(), 55);
  std::swap(rig.looks[0], rig.looks[1]);
  EXPECT_GT(striped_columns(), 110);
}

TEST_P(Video, EvensExposureAtOnceThenFollowsItWithoutAJump) {
  film(ring());
  const Frame plain = frames[2];
  const Image view = render_view(smooth_sphere(), cameras[2], 0.6);
  frames[2] = frame_of(stream, make_image(view.shape(), [&](int x, int y, int c) {
                         return element(view, x, y, c) * (c == 2 ? 1.1 : 1);
                       }));
  VideoStitcher stitcher = make();
  const auto share_at = [&](const Image& picture, int camera, int channel = 1) {
    const Rect part{(248 + camera * 512 / 6) % 512, 120, 16, 16};
    return mean_of(picture, part, channel) / mean_of(smooth_sphere(), part, channel);
  };
  Image picture = next_picture(stitcher);
  for (const int channel : {1, 2})
    EXPECT_NEAR(share_at(picture, 2, channel), share_at(picture, 5, channel), 0.03);

  frames[2].planes = plain.planes;
  for (int i = 0; i < 80; ++i) {
    const Image before = std::exchange(picture, next_picture(stitcher));
    for (const int camera : {0, 2}) {
      if (i > 0) {
        ASSERT_NEAR(share_at(picture, camera), share_at(before, camera), 0.025) << i;
      }
    }
  }
  for (const int camera : {0, 2, 5}) EXPECT_NEAR(share_at(picture, camera), 1, 0.015);
}

TEST_P(Video, NeighboursFillInForACameraThatHasEnded) {
  film(ring());
  std::vector<std::pair<int, CameraState>> news;
  VideoOptions options = sphere_options;
  options.on_camera = [&](int camera, CameraState state) { news.emplace_back(camera, state); };
  VideoStitcher stitcher = make(options);
  next_picture(stitcher);
  stitcher.end(0);
  const Image picture = next_picture(stitcher);
  EXPECT_THAT(news, ::testing::ElementsAre(std::pair(0, CameraState::ended)));
  EXPECT_EQ(mean_of(picture, {236, 120, 40, 16}), 0);
  const Rect overlap{292, 120, 4, 16};
  EXPECT_NEAR(mean_of(picture, overlap), mean_of(smooth_sphere(), overlap), 2);
  for (int i = 1; i < 6; ++i) stitcher.end(i);
  EXPECT_FALSE(stitcher.pull(stream));
}

TEST_P(Video, TakesHostFramesFromAThreadForEachCameraAndRunsTheUsersStage) {
  constexpr int count = 30;
  film(sweep({64, 48, 60}, 3, 40));
  const auto level_of = [](double time) { return 40 + 150 * time; };
  inputs[1].offset = -5;
  std::vector<DeviceArray> staged;
  VideoStitcher stitcher = make({.stage = [&](Stream& own, const Frame& panorama) {
    staged.push_back(to_rgb(own, panorama));
    copy(own, panorama.planes[0].region(20, 20, 1, 1), panorama.planes[0].region(0, 0, 1, 1));
  }});
  std::vector<std::future<void>> threads;
  for (int camera = 0; camera < 3; ++camera) {
    threads.push_back(std::async(std::launch::async, [&, camera] {
      for (int i = 0; i < count; ++i) {
        const double time = i / 30.0;
        stitcher.push(camera, HostFrame{inputs[camera].format,
                                        {flat_image({64, 48}, level_of(time)), flat_image({32, 24, 2}, 128)},
                                        time - inputs[camera].offset});
      }
      stitcher.end(camera);
    }));
  }
  int number = 0;
  for (; const std::optional<VideoPanorama> panorama = stitcher.pull(stream); ++number) {
    EXPECT_THAT(panorama->camera_times, ::testing::Each(::testing::DoubleNear(number / 30.0, 1e-9)));
    EXPECT_EQ(element(to_host(stream, panorama->planes[0]), 0, 0, 0), level_of(number / 30.0));
  }
  ASSERT_EQ(number, count);
  EXPECT_EQ(stitcher.dropped(), 0U);
  for (int i = 0; i < count; ++i) {
    const Image picture = to_host(stream, staged[i]);
    EXPECT_NEAR(mean_of(picture, {10, 20, picture.width() - 20, 8}), (level_of(i / 30.0) - 16) * 255 / 219,
                0.6);
  }
}

TEST_P(Video, AllocatesNothingAndMovesNoByteAfterWarmingUp) {
  film(sweep({48, 32, 40}, 2, 40));
  VideoStitcher stitcher = make({});
  const Image first = next_picture(stitcher);
  const Counters before = device.counters();
  const MemoryUsage memory = device.memory_usage();
  for (int i = 0; i < (is_too_slow() ? 100 : 10000); ++i) {
    EXPECT_FALSE(stitcher.ready());
    push_all(stitcher);
    EXPECT_TRUE(stitcher.ready());
    stitcher.pull(stream);
  }
  const Counters after = device.counters();
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.to_device_bytes, before.to_device_bytes);
  EXPECT_EQ(after.to_host_bytes, before.to_host_bytes);
  EXPECT_EQ(device.memory_usage().reserved_bytes, memory.reserved_bytes);
  EXPECT_LE(max_difference(next_picture(stitcher), first), 2);
}

TEST_P(Video, TracksAMovingCameraAndHoldsThroughBlankAndBlurredFrames) {
  static const Image sphere = paint_scene(3072);
  film(sweep({400, 300, 420}, 2, 25));
  const FrameSet set(stream, inputs);
  Tracker tracker({layout_of(cameras)}, set);
  const auto show = [&](const std::function<Image(const Image&)>& spoil) {
    for (int i = 0; i < 2; ++i) {
      const Image view = render_view(sphere, cameras[i]);
      from_rgb(stream, upload(stream, i == 1 ? spoil(view) : view), set.frame(i));
    }
    return tracker.update(stream, {true, true});
  };
  for (int i = 0; i < 4; ++i) {
    cameras[1] = turned(cameras[1], rotation_from(0.8, 0.4, 0.3));
    EXPECT_TRUE(show(std::identity()));
    EXPECT_LT(worst_rotation_error(tracker.cameras(), cameras), 0.06) << i;
  }
  const Matrix3 pose = tracker.cameras()[1].pose;
  EXPECT_FALSE(show([](const Image& view) { return flat_image(view.shape(), 0); }));
  EXPECT_FALSE(show([](const Image& view) {
    const Image soft = blurred(view, 5);
    return make_image(view.shape(), [&](int x, int y, int c) { return element(soft, x, y, c); });
  }));
  EXPECT_EQ(tracker.cameras()[1].pose.values, pose.values);
  EXPECT_TRUE(show(std::identity()));
  EXPECT_LT(degrees_between(tracker.cameras()[1].pose, pose), 0.01);
}

TEST_P(Video, TrackingKeepsThePanoramaWholeWhenCamerasLeaveTheirPlaces) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const Image sphere = paint_scene(2048);
  film(sweep({400, 300, 326}, 2, 30));
  const auto quality = [&](bool track) {
    VideoStitcher stitcher = make({.full_sphere = true, .width = 2048, .track = track});
    Image picture;
    for (int step = 0; step <= 8; ++step) {
      for (int i = 0; i < 2; ++i)
        from_rgb(stream,
                 upload(stream, render_view(sphere, turned(cameras[i],
                                                           rotation_from(step * (i == 0 ? 1 : -1), 0, 0)))),
                 frames[i]);
      picture = next_picture(stitcher);
    }
    const auto seen = [&](const Image& image) {
      return blurred(to_host(stream, upload(stream, image).region(930, 440, 360, 144)), 1);
    };
    return psnr(seen(picture), seen(sphere));
  };
  EXPECT_GT(quality(true), 34);
  EXPECT_LT(quality(false), 25);
}

TEST_P(Video, NamesTheCameraThatDoesNotFit) {
  film(ring(3));
  inputs[1].name = "left";
  VideoStitcher stitcher = make();
  push_all(stitcher);
  EXPECT_THAT([&] { stitcher.push(1, frames[1]); }, throws<InputError>("times of camera 2 (left) must rise"));
  EXPECT_THAT([&] { stitcher.push(1, allocate_frame(stream, {8, 8})); },
              throws<InputError>("camera 2 (left) is 8x8"));
  EXPECT_THAT([&] { stitcher.push(3, frames[1]); }, throws<InputError>("index 3"));
  EXPECT_THAT([&] { make({.pixels = i444}); }, throws<InputError>("nv12, i420"));
  EXPECT_THAT([&] { make({.queue_length = 0}); }, throws<InputError>("queue_length"));
  inputs[1].format.width = 120;
  EXPECT_THAT([&] { make(); }, throws<InputError>("camera 2 (left) is 120x91"));
  inputs.pop_back();
  EXPECT_THAT([&] { make(); }, throws<InputError>("camera 3 (view-2) has no input"));
}

}  // namespace
}  // namespace pixmoor::testing
