#include "stitch/clip/clip.h"

#include <fstream>

#include "stitch/clip/frame_spool.h"
#include "stitch/clip/pan_tracker.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/rigs.h"

namespace pixmoor::testing {
namespace {

const Image& sphere() {
  static const Image scene = paint_scene(2048);
  return scene;
}

Camera camera_at(double yaw) { return {320, 240, 320, 0, rotation_from(yaw, std::sin(yaw / 9), 0)}; }

/// Writes a grey Y4M file, with a frame for each yaw.
std::filesystem::path film(const std::filesystem::path& path, const std::vector<double>& yaws,
                           const std::function<Image(int, const Image&)>& edit = {}) {
  std::ofstream file(path, std::ios::binary);
  file << "YUV4MPEG2 W320 H240 F30:1 Cmono XCOLORRANGE=FULL\n";
  for (int i = 0; i < std::ssize(yaws); ++i) {
    const Image view = render_view(sphere(), camera_at(yaws[i]));
    const Image frame = edit ? edit(i, view) : view;
    file << "FRAME\n";
    for (int pixel = 0; pixel < 320 * 240; ++pixel)
      file.put(static_cast<char>(static_cast<int>(element(frame, pixel % 320, pixel / 320, 1))));
  }
  return path;
}

std::vector<double> steps(double from, double step, int count) {
  std::vector<double> yaws(count);
  for (int i = 0; i < count; ++i) yaws[i] = from + step * i;
  return yaws;
}

int frame_of(const PlacedPhoto& photo) { return std::stoi(photo.name.substr(photo.name.rfind(' '))) - 1; }

TEST(Clip, StitchesTheSharpFramesOfAPan) {
  const ScratchFolder folder;
  const std::vector<double> yaws = steps(0, 3, 31);
  const auto clip = film(folder.path / "pan.y4m", yaws,
                         [](int i, const Image& view) { return i % 3 == 0 ? view : blurred(view, 1.5); });
  const StitchResult result = stitch({clip}, {}, "cpu");
  ASSERT_EQ(result.panoramas.size(), 1);
  const Panorama& panorama = result.panoramas[0];
  std::vector<Camera> truth;
  for (const PlacedPhoto& photo : panorama.photos) {
    EXPECT_EQ(frame_of(photo) % 3, 0) << photo.name;
    truth.push_back(camera_at(yaws.at(frame_of(photo))));
  }
  EXPECT_EQ(frame_of(panorama.photos.front()), 0);
  EXPECT_EQ(frame_of(panorama.photos.back()), 30);
  EXPECT_LT(worst_rotation_error(cameras_of(panorama), truth), 0.3);
  EXPECT_THAT(panorama.sources, ::testing::Each(clip));

  // On Windows, a symbolic link needs a privilege.
  std::error_code refused;
  std::filesystem::create_symlink(clip, folder.path / "link.jpg", refused);
  if (refused) std::filesystem::create_hard_link(clip, folder.path / "link.jpg");
  EXPECT_THAT([&] { panorama.save(folder.path / "link.jpg", 90, true); }, throws<InputError>("input"));
}

TEST(Clip, RefusesWhatIsNoPan) {
  const ScratchFolder folder;
  const auto stitching = [](const std::vector<std::filesystem::path>& inputs) {
    return [=] { stitch(inputs, {}, "cpu"); };
  };
  const auto flash = [](int i, const Image& view) { return i == 3 ? flat_image(view.shape(), 255) : view; };
  const auto still = film(folder.path / "still.y4m", {0, 1, 0, -1, 0, 1}, flash);
  EXPECT_THAT(stitching({still}), throws<NoAnswerError>("still.y4m: the camera does not move"));
  const auto dark = film(folder.path / "dark.y4m", {0, 20},
                         [](int, const Image& view) { return flat_image(view.shape(), 9); });
  EXPECT_THAT(stitching({dark}), throws<NoAnswerError>("dark.y4m: its frames have too little detail"));
  EXPECT_THAT(stitching({still, dark}), throws<InputError>("still.y4m: a video must be the only input"));
  EXPECT_THAT(stitching({folder.path}), throws<InputError>("the folder has no JPEG"));
  std::filesystem::resize_file(still, 1000);
  EXPECT_THAT(stitching({still}), throws<InputError>("still.y4m: it has no whole frame"));
}

TEST(Clip, IsTrackedWithoutDriftAndAcrossAnInterruption) {
  PanTracker tracker;
  const auto track = [&](double yaw) {
    const Image view = render_view(sphere(), camera_at(yaw));
    Raster<float> luma{view.width(), view.height()};
    for (int i = 0; i < luma.width * luma.height; ++i) luma.cells.push_back(view.row(0)[3 * i + 1]);
    return tracker.track(luma);
  };
  for (int pass = 0; pass < 2; ++pass) {
    for (const double yaw : steps(0, 4, 10)) track(yaw);
    // A turn of one radian moves the middle of the picture by its width, and the sides by more.
    EXPECT_NEAR(track(40).at.x, 1.08 * radians(40), 0.06);
    for (const double yaw : steps(35, -5, 7)) track(yaw);
    EXPECT_NEAR(track(0).at.x, 0, 0.005);
  }
  EXPECT_EQ(track(170).shot, 1);
  EXPECT_EQ(track(1).shot, 0);
}

TEST(Clip, KeepsFramesInAFileOnceItsMemoryIsUsed) {
  std::vector<Image> pictures;
  std::vector<std::function<Image()>> kept;
  {
    FrameSpool spool("clip", 5000);
    for (unsigned seed = 0; seed < 4; ++seed)
      kept.push_back(spool.keep(pictures.emplace_back(random_image({31, 20, 3, ElementType::u16}, seed))));
  }
  for (const int i : {3, 0, 1, 3, 2}) {
    EXPECT_EQ(max_difference(kept[i](), pictures[i]), 0);
    EXPECT_EQ(kept[i]().row(0) == pictures[i].row(0), i == 0) << "only the first stays in memory";
  }
}

}  // namespace
}  // namespace pixmoor::testing
