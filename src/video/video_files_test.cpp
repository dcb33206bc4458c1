#include "pixmoor/video_files.h"

#include "base/file.h"
#include "colour/video_format.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/rigs.h"
#include "video/calibration/rig.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(VideoFiles);

constexpr int frame_count = 8;

Image last_picture(const std::string& path) {
  Stream cpu(shared_device("cpu"));
  const auto source = open_video(path, {});
  const DeviceArray bytes(cpu, packed_shape(source->format));
  while (const auto frame = source->read()) upload(cpu, Image::wrap(frame->planes[0], bytes.shape()), bytes);
  return to_host(cpu, to_rgb(cpu, frame_over(bytes, source->format)));
}

void expect_circle(const Device& device, const Image& sphere, const std::vector<Camera>& cameras,
                   double least_psnr) {
  const ScratchFolder folder;
  VideoJob job{{}, {.full_sphere = true, .width = sphere.width()}};
  for (const Camera& camera : cameras) {
    job.feeds.locations.push_back(
        (folder.path / (std::to_string(job.feeds.locations.size()) + ".y4m")).string());
    write_y4m(job.feeds.locations.back(), sphere, camera, frame_count);
  }
  StageTimer stages;
  calibrate_videos(device, job, stages).save(folder.path / "rig.json");
  job.rig = Rig::load(folder.path / "rig.json");
  const std::vector<Camera> found = cameras_of(*job.rig);
  EXPECT_LT(worst_rotation_error(found, cameras), 0.05);
  EXPECT_LT(worst_focal_error(found, cameras), 0.005);

  job.output = (folder.path / "out.y4m").string();
  const VideoSummary summary = stitch_videos(device, job, stages);
  EXPECT_EQ(summary.frames, frame_count);
  EXPECT_EQ(summary.dropped + summary.allocations_after_warmup, 0U);
  const Image expected =
      expected_panorama(sphere, plan_canvas(found, {.full_sphere = true, .width = sphere.width()}),
                        scene_turn(frame_count - 1) * frame_change(found, cameras));
  const double quality = psnr(horizon_of(last_picture(job.output), 15), horizon_of(expected, 15));
  EXPECT_GT(quality, least_psnr);
  std::cout << worst_rotation_error(found, cameras) << " degrees, " << quality << " dB\n";
}

TEST_P(VideoFiles, CalibrateAndStitchCamerasOfMixedSizes) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  std::vector<Camera> cameras = sweep({480, 320, 260, -0.03}, 6, 60);
  cameras[4] = {640, 360, 330, 0, cameras[4].pose};
  expect_circle(device, paint_scene(1536), cameras, 29);
}

TEST_P(VideoFiles, CalibrateAndStitchSixCamerasRoundAPhotograph) {
  PIXMOOR_NEEDS_DATA("equirect/rhein.jpg");
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  // At this focal length the cameras resolve as much as the photograph.
  const Image sphere = read_photo(data_path("equirect/rhein.jpg")).image;
  expect_circle(device, sphere, sweep({960, 540, 650}, 6, 60), 36);
}

TEST(VideoSink, TagsHevcAsApplesPlayersWant) {
  const ScratchFolder folder;
  const VideoFormat format{64, 64, PixelFormat::i420};
  for (const std::string& path : {(folder.path / "a.mp4").string(), (folder.path / "a.mov").string()}) {
    std::unique_ptr<VideoSink> sink;
    try {
      sink = create_video(path, {.format = format, .encoders = {"libx265"}});
    } catch (const InputError& error) {
      GTEST_SKIP() << error.what();
    }
    sink->write(Bytes(packed_shape(format).width, 128), 0);
    sink->finish();
    const Bytes bytes = read_file(path);
    EXPECT_THAT(std::string(bytes.begin(), bytes.end()), ::testing::HasSubstr("hvc1"));
    EXPECT_TRUE(open_video(path, {})->read());
  }
}

TEST(RigFile, NeitherSavesNorLoadsAnAddressesPath) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path / "rig.json";
  Rig rig{layout_of(sweep({64, 48, 60}, 2, 30))};
  rig.photos[0].name = "rtsp://cam:554/password=secret";
  rig.save(path);
  const Bytes bytes = read_file(path);
  std::string text(bytes.begin(), bytes.end());
  EXPECT_THAT(text, ::testing::HasSubstr("\"rtsp://cam:554\""));
  write_file(path, text.insert(text.find(":554") + 4, "/password=secret"));
  EXPECT_EQ(Rig::load(path).photos[0].name, "rtsp://cam:554");
}

TEST(RigFile, VersionOneOpensWhole) {
  // As the first release wrote it. Every later one must open it.
  const std::string text =
      R"({"format": "pixmoor-rig", "version": 1, "model": "rotation", "rms_px": 0.5, "images": [
    {"path": "left.mp4", "index": 0, "width": 64, "height": 48, "lens": "fisheye", "distortion": -0.01, "focal_px": 60,
     "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "vignetting": [-0.25, 0.125], "seam": {"width": 2, "height": 2, "runs": "1 3"}},
    {"path": "right.mp4", "index": 1, "width": 64, "height": 48, "lens": "rectilinear", "distortion": 0, "focal_px": 61,
     "rotation": [0, 0, 1, 0, 1, 0, -1, 0, 0], "vignetting": [0, 0]}],
    "overlaps": [{"a": 0, "b": 1, "matches": 40, "rms_px": 0.5}]})";
  const ScratchFolder folder;
  write_file(folder.path / "rig.json", text);
  const Rig rig = Rig::load(folder.path / "rig.json");
  EXPECT_EQ(rig.photos[0],
            (PlacedPhoto{"left.mp4", 0, 64, 48, Lens::fisheye, -0.01, {}, {}, 60, Matrix3().values}));
  EXPECT_EQ(rig.photos[1].rotation[6], -1);
  EXPECT_EQ(rig.overlaps, (std::vector<Overlap>{{0, 1, 40, 0.5}}));
  EXPECT_EQ(rig.looks[0].vignetting, (std::array{-0.25, 0.125}));
  EXPECT_THAT(std::vector(rig.looks[0].seam.row(0), rig.looks[0].seam.row(2)),
              ::testing::ElementsAre(0, 255, 255, 255));
}

TEST(VideoSink, KeepsTheColourEncoding) {
  const ScratchFolder folder;
  const std::string path = (folder.path / "a.mp4").string();
  const VideoFormat format{.width = 64,
                           .height = 64,
                           .pixels = PixelFormat::i420,
                           .encoding = {ColourPrimaries::bt2020, TransferCurve::hlg}};
  std::unique_ptr<VideoSink> sink;
  try {
    sink = create_video(path, {.format = format, .encoders = {"libx264"}});
  } catch (const InputError& error) {
    GTEST_SKIP() << error.what();
  }
  sink->write(Bytes(packed_shape(format).width, 128), 0);
  sink->finish();
  EXPECT_EQ(open_video(path, {})->format.encoding, format.encoding);
}

TEST(RigFile, KeepsEverythingAndNamesWhatIsWrong) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path / "rig.json";
  const Image seam = make_image({5, 3}, [](int x, int y, int) { return x <= y ? 255 : 0; });
  Rig rig{layout_of(sweep({64, 48, 60, 0.01}, 2, 30)), {{{-0.25, 0.125}, seam}, {}}};
  rig.overlaps.push_back({0, 1, 40, 0.5});
  rig.save(path);
  const Rig loaded = Rig::load(path);
  EXPECT_EQ(static_cast<const Layout&>(loaded), static_cast<const Layout&>(rig));
  EXPECT_EQ(loaded.looks[0].vignetting, rig.looks[0].vignetting);
  EXPECT_EQ(max_difference(loaded.looks[0].seam, seam), 0);
  EXPECT_TRUE(loaded.looks[1].seam.shape().empty());

  const Bytes bytes = read_file(path);
  const auto refuses = [&](const std::string& from, const std::string& to, const std::string& message) {
    std::string text(bytes.begin(), bytes.end());
    write_file(path, text.replace(text.find(from), from.size(), to));
    EXPECT_THAT([&] { Rig::load(path); },
                ::testing::AllOf(throws<InputError>("rig.json: "), throws<InputError>(message)));
  };
  refuses("\"version\": 2", "\"version\": 3", "update pixmoor");
  refuses("pixmoor-rig", "pixmoor-project", "not a pixmoor rig");
  for (const char* runs : {"0 1 4 2 3 3 1", "0 1 4 2 3 3 3", "0 1 4 2 3 3 2 9", "0 1 4 2 3 3 2 x", "-1 16"})
    refuses("0 1 4 2 3 3 2", runs, "images[0].seam.runs");
  refuses("-0.25", "-250", "vignetting");
}

}  // namespace
}  // namespace pixmoor::testing
