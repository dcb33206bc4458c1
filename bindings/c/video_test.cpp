#include <string>
#include <tuple>

#include "fixture_test.h"
#include "testing/data.h"
#include "testing/rigs.h"

namespace pixmoor::testing {
namespace {

class VideoFromC : public FromC {
 protected:
  void SetUp() override {
    FromC::SetUp();
    static const std::vector<Photo> photos = render_views(paint_scene(1536, 1), cameras());
    std::tie(format.width, format.height) = std::pair(241, 181);
    for (int i = 0; i < 2; ++i) {
      ours.push_back(frame_of(stream, photos[i].image));
      theirs[i] = made<pixmoor_frame>(pixmoor_frame_from_rgb, own_stream, sent(photos[i].image), &format);
      inputs[i] = PIXMOOR_VIDEO_INPUT_DEFAULTS;
      inputs[i].format = &format;
    }
  }

  static std::vector<Camera> cameras() { return sweep({241, 181, 240}, 2, 25); }
  pixmoor_video_stitcher make(const pixmoor_video_options* options) {
    const std::string path = (scratch.path / "rig.json").string();
    Rig{layout_of(cameras())}.save(path);
    return made<pixmoor_video_stitcher>(pixmoor_video_stitcher_create, own_device,
                                        made<pixmoor_rig>(pixmoor_rig_load, path.c_str()), inputs.data(), 2,
                                        options);
  }
  bool push(pixmoor_video_stitcher stitcher, int camera, double time) {
    pixmoor_bool taken = 0;
    EXPECT_C_OK(pixmoor_video_stitcher_push(stitcher, camera, theirs[camera], time, &taken));
    return taken != 0;
  }
  pixmoor_frame pull(pixmoor_video_stitcher stitcher, double timeout) {
    pixmoor_frame panorama = nullptr;
    EXPECT_C_OK(pixmoor_video_stitcher_pull(stitcher, timeout, &panorama, &ended));
    return kept(panorama);
  }

  ScratchFolder scratch;
  pixmoor_video_format format = PIXMOOR_VIDEO_FORMAT_DEFAULTS;
  std::array<pixmoor_video_input, 2> inputs{};
  std::array<pixmoor_frame, 2> theirs{};
  std::vector<Frame> ours;
  pixmoor_bool ended = 0;
};
INSTANTIATE_TEST_SUITE_P(On, VideoFromC, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(VideoFromC, FramesAreThoseOfTheLibrary) {
  const std::array planes{made<pixmoor_array>(pixmoor_frame_plane, theirs[0], 0),
                          made<pixmoor_array>(pixmoor_frame_plane, theirs[0], 1)};
  EXPECT_TRUE(same(fetched(planes[1]), ours[0].planes[1]));
  pixmoor_pixels form{};
  EXPECT_C_OK(pixmoor_video_format_plane(&format, 1, &form));
  EXPECT_EQ(std::tuple(form.width, form.height, form.channels), std::tuple(121, 91, 2));
  pixmoor_frame frame = nullptr;
  EXPECT_TRUE(refused(pixmoor_frame_from_planes(&format, planes.data(), 1, &frame), "plane 1"));
  frame = made<pixmoor_frame>(pixmoor_frame_from_planes, &format, planes.data(), 2);

  const pixmoor_video_format deep{sizeof deep,
                                  0,
                                  0,
                                  PIXMOOR_FRAME_I422_10,
                                  PIXMOOR_MATRIX_BT2020,
                                  PIXMOOR_RANGE_FULL,
                                  PIXMOOR_SITING_TOP_LEFT,
                                  0,
                                  0,
                                  0,
                                  1};
  const Frame expected = allocate_frame(stream, {241, 181, PixelFormat::i422_10, ColourMatrix::bt2020,
                                                 ColourRange::full, ChromaSiting::top_left});
  convert_frame(stream, ours[0], expected);
  frame = made<pixmoor_frame>(pixmoor_frame_convert, own_stream, frame, &deep);
  EXPECT_TRUE(same(fetched(made<pixmoor_array>(pixmoor_frame_plane, frame, 2)), expected.planes[2]));
  EXPECT_TRUE(same(result_of(pixmoor_frame_to_rgb, frame), to_rgb(stream, expected)));
}

TEST_P(VideoFromC, CalibratesAndStitchesAsTheLibraryDoes) {
  const Rig rig = calibrate(stream, {&ours, 1});
  VideoStitcher expected(device, rig, {{ours[0].format}, {ours[1].format}},
                         {.width = 200, .pixels = PixelFormat::i420, .seams = SeamMode::fixed, .pitch = 2});
  for (int i = 0; i < 2; ++i) expected.push(i, ours[i]);

  auto* found = made<pixmoor_rig>(pixmoor_calibrate, own_stream, theirs.data(), 2, 2, nullptr);
  auto camera = sized<pixmoor_camera_info>();
  EXPECT_C_OK(pixmoor_rig_camera(found, 1, &camera));
  EXPECT_EQ(std::to_array(camera.matrix), rig.photos[1].rotation);
  pixmoor_video_options options = PIXMOOR_VIDEO_DEFAULTS;
  options.width = 200;
  options.pixels = PIXMOOR_FRAME_I420;
  options.seams = PIXMOOR_SEAMS_FIXED;
  options.pitch = {1, 2};
  auto* stitcher = made<pixmoor_video_stitcher>(pixmoor_video_stitcher_create, own_device, found,
                                                inputs.data(), 2, &options);
  EXPECT_TRUE(push(stitcher, 0, 0));
  const std::array images{to_host(stream, ours[1].planes[0]), to_host(stream, ours[1].planes[1])};
  const std::array planes{pixels_of(images[0]), pixels_of(images[1])};
  pixmoor_bool taken = 0;
  EXPECT_TRUE(
      refused(pixmoor_video_stitcher_push_host(stitcher, 2, planes.data(), 2, 0, &taken), "no camera 2"));
  EXPECT_C_OK(pixmoor_video_stitcher_push_host(stitcher, 1, planes.data(), 2, 0, &taken));
  EXPECT_TRUE(same(result_of(pixmoor_frame_to_rgb, pull(stitcher, -1)),
                   to_rgb(stream, expected.pull(stream).value())));
  EXPECT_TRUE(refused(pixmoor_calibrate(own_stream, theirs.data(), 2, 3, nullptr, &found), "3 cameras"));
}

TEST_P(VideoFromC, APullTellsATimeoutFromTheEndAndCallsBack) {
  pixmoor_frame lent = nullptr;
  pixmoor_video_options options = PIXMOOR_VIDEO_DEFAULTS;
  options.seams = PIXMOOR_SEAMS_FIXED;
  options.user = static_cast<void*>(&lent);
  options.stage = [](pixmoor_stream on, pixmoor_frame panorama, void* user) {
    *static_cast<pixmoor_frame*>(user) = panorama;
    pixmoor_array rgb = nullptr;
    return static_cast<int32_t>(pixmoor_frame_to_rgb(on, panorama, &rgb) != PIXMOOR_OK ||
                                pixmoor_release(rgb) != PIXMOOR_OK);
  };
  pixmoor_video_stitcher stitcher = make(&options);
  EXPECT_TRUE(push(stitcher, 0, 1));
  EXPECT_EQ(pull(stitcher, 0), nullptr);
  EXPECT_EQ(ended, 0);
  EXPECT_TRUE(push(stitcher, 1, 1));
  EXPECT_C_OK(pixmoor_video_stitcher_close(stitcher));
  EXPECT_FALSE(push(stitcher, 0, 2));
  double time = 0;
  EXPECT_C_OK(pixmoor_frame_describe(pull(stitcher, 0), &format, &time));
  EXPECT_EQ(std::pair(time, ended), std::pair(1.0, 0));
  EXPECT_EQ(pixmoor_release(lent), PIXMOOR_INVALID_HANDLE);
  for (const double timeout : {0.0, -1.0}) {
    EXPECT_EQ(pull(stitcher, timeout), nullptr);
    EXPECT_EQ(ended, 1);
  }
}

TEST_P(VideoFromC, ReadsWhatItWrote) {
  const std::string path = (scratch.path / "video.y4m").string();
  auto* writer =
      made<pixmoor_video_writer>(pixmoor_video_writer_open, own_device, path.c_str(), 25, nullptr, nullptr);
  for (pixmoor_frame frame : theirs) EXPECT_C_OK(pixmoor_video_writer_write(writer, frame, 0));
  EXPECT_C_OK(pixmoor_video_writer_finish(writer));

  auto* reader = made<pixmoor_video_reader>(pixmoor_video_reader_open, own_device, path.c_str(), nullptr);
  auto info = sized<pixmoor_video_reader_info>();
  EXPECT_C_OK(pixmoor_video_reader_describe(reader, &format, &info));
  EXPECT_EQ(std::tuple(format.width, info.frame_rate, std::string(info.decoder)), std::tuple(241, 25, "y4m"));
  EXPECT_C_OK(pixmoor_video_reader_seek(reader, 0.04));
  auto* frame = made<pixmoor_frame>(pixmoor_video_reader_read, reader);
  EXPECT_TRUE(same(fetched(made<pixmoor_array>(pixmoor_frame_plane, frame, 0)), ours[1].planes[0]));
  EXPECT_EQ(made<pixmoor_frame>(pixmoor_video_reader_read, reader), nullptr);
  EXPECT_TRUE(refused(pixmoor_video_reader_open(own_device, (path + ".absent").c_str(), nullptr, &reader),
                      ".absent"));
}

}  // namespace
}  // namespace pixmoor::testing
