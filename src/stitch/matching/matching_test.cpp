// Recognising lenses and overlaps from pictures.
#include <random>
#include <set>

#include "io/image/photo_files.h"

#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/rigs.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

class Recognising : public DeviceTest {
 protected:
  void SetUp() override {
    if (is_too_slow()) GTEST_SKIP() << "slow in software";
  }

  /// Its photos must all be in it.
  Layout layout_from(const std::vector<Photo>& photos, const StitchOptions& options = {}) {
    const Project project = Stitcher(stream, photos, options).align();
    EXPECT_EQ(project.layouts.size() + project.left_out.size(), 1U);
    return project.layouts[0];
  }

  void expect_whole_sphere(const std::vector<Photo>& photos, const std::vector<Camera>& truth) {
    const Panorama panorama =
        stitch(stream, photos, {.full_sphere = true, .width = 1024, .alpha = true}).panoramas[0];
    ASSERT_EQ(panorama.photos.size(), truth.size());
    const std::vector<Camera> found = cameras_of(panorama);
    EXPECT_LT(worst_rotation_error(found, truth), 0.3);
    EXPECT_LT(worst_focal_error(found, truth), 0.01);
    const Image image = to_host(stream, panorama.image);
    EXPECT_EQ(count_pixels(image, [](const std::uint8_t* pixel) { return pixel[3] != 255; }), 0);
    const Image colours =
        make_image({1024, 512, 3}, [&](int x, int y, int c) { return element(image, x, y, c); });
    const Canvas canvas = plan_canvas(found, {.full_sphere = true, .width = 1024});
    EXPECT_GT(psnr(blurred(colours, 2),
                   blurred(expected_panorama(sphere(), canvas, frame_change(found, truth)), 2)),
              36);
    EXPECT_THAT(warnings.messages, ::testing::IsEmpty());
  }

  static const Image& sphere() {
    static const Image painted = paint_scene(2048);
    return painted;
  }

  /// A disc with a soft rim, on black.
  static Image disc_of(const Camera& camera, const Image& scene = sphere()) {
    return paint_pixels(camera.width, camera.height, [&](int x, int y) {
      const Point pixel{1.0 * x, 1.0 * y};
      const double light =
          std::min(1.0, (camera.circle_radius - std::sqrt(squared_distance(pixel, camera.centre()))) / 4);
      return light > 0 ? colour_towards(scene, camera.ray(pixel)) * light : Vector3();
    });
  }

  static Camera round_camera(Lens lens, const Matrix3& pose, Point offset = {}) {
    return {640, 640, 310 / lens_radius(lens, radians(101)), 0, pose, lens, false, {}, offset, 310};
  }

  static Photo frame_of_discs(const Image& first, const Image& second, bool is_upright = false) {
    return {make_image({is_upright ? 640 : 1280, is_upright ? 1280 : 640, 3},
                       [&](int x, int y, int c) {
                         return element(std::max(x, y) < 640 ? first : second, x % 640, y % 640, c);
                       }),
            "frame"};
  }

  CaughtWarnings warnings;
};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Recognising);
INSTANTIATE_TEST_SUITE_P(On, Recognising, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(Recognising, RoundFisheyes) {
  const std::vector<Camera> truth = sweep(round_camera(Lens::equisolid, {}, {4, -3}), 3, 120);
  std::vector<Photo> photos;
  for (const Camera& camera : truth) photos.push_back({disc_of(camera)});
  expect_whole_sphere(photos, truth);
}

TEST_P(Recognising, A360DegreeCamerasFrameOrItsHalves) {
  for (const Lens lens : {Lens::fisheye, Lens::equisolid}) {
    const std::vector truth{round_camera(lens, {}, {3, -2}),
                            round_camera(lens, rotation_from(181.5, 1, -1), {-4, 1})};
    const std::array discs{disc_of(truth[0]), disc_of(truth[1])};
    expect_whole_sphere({frame_of_discs(discs[0], discs[1], lens == Lens::fisheye)}, truth);
    if (lens == Lens::fisheye) expect_whole_sphere({{discs[0]}, {discs[1]}}, truth);
  }
}

TEST_P(Recognising, BlankRimsAreAssumedBackToBackAndAStereoPairIsRefused) {
  const Image blank = disc_of(round_camera(Lens::fisheye, {}), flat_image({64, 32, 3}, 180));
  const std::vector<Camera> found = cameras_of(layout_from({frame_of_discs(blank, blank)}));
  EXPECT_LT(dot(found[0].axis(), found[1].axis()), -0.999);
  EXPECT_THAT(warnings.codes, ::testing::ElementsAre("assumed_lenses"));
  const Image disc = disc_of(round_camera(Lens::fisheye, {}));
  EXPECT_THAT([&] { layout_from({frame_of_discs(disc, disc)}); },
              throws<NoAnswerError>("frame: its two discs show the same view"));
}

TEST_P(Recognising, ARigOfActionCamerasWithADateStamp) {
  const std::vector<Camera> truth = sweep({640, 360, 305, 0, {}, Lens::fisheye}, 3, 70);
  const Image stamp = random_image({40, 4}, 1);
  std::vector<std::vector<Frame>> moments(1);
  for (const Camera& camera : truth) {
    const Image view = render_view(sphere(), camera);
    moments[0].push_back(frame_of(stream, make_image(view.shape(), [&](int x, int y, int c) {
                                    return x < 280 && y < 28 ? element(stamp, x / 7, y / 7, 0)
                                                             : element(view, x, y, c);
                                  })));
  }
  const Rig rig = calibrate(stream, moments);
  ASSERT_EQ(rig.model, Model::rotation);
  EXPECT_EQ(rig.photos[0].lens, Lens::fisheye);
  EXPECT_LT(worst_rotation_error(cameras_of(rig), truth), 0.1);
}

TEST_P(Recognising, PagesThatShareOnlyALetterheadDoNotOverlap) {
  const Image heading = random_image({100, 12}, 1);
  std::vector<Photo> pages;
  for (const int page : {0, 1}) {
    const Image words = random_image({200, 200}, 2 + page);
    pages.push_back({make_image({500, 700}, [&](int column, int row, int) {
      const int x = column + 6 * page;
      const int y = row + 4 * page;
      if (x < 50 || x >= 450 || y < 30) return 245.0;
      if (y < 90) return element(heading, x / 5 - 10, y / 5 - 6, 0);
      return y % 28 < 8 && element(words, x / 12, y / 28, 0) > 100 ? 30.0 : 245.0;
    })});
  }
  EXPECT_THAT([&] { layout_from(pages); }, throws<NoAnswerError>("do not overlap"));
}

TEST_P(Recognising, EveryOverlapOfALargeSet) {
  std::vector<Camera> truth;
  for (const double pitch : {-15, 12})
    std::ranges::copy(sweep({320, 240, 300, 0, rotation_from(0, pitch, 0)}, 10, 25),
                      std::back_inserter(truth));
  const std::vector<Photo> photos = render_views(sphere(), truth);
  const auto overlaps_with = [&](int exhaustive_limit) {
    std::set<std::pair<int, int>> pairs;
    for (const Overlap& overlap :
         layout_from(photos, {.matching = {.exhaustive_limit = exhaustive_limit}}).overlaps) {
      if (overlap.matches >= 20) pairs.emplace(overlap.a, overlap.b);
    }
    return pairs;
  };
  const std::set<std::pair<int, int>> all = overlaps_with(20);
  EXPECT_GT(all.size(), 35U);
  EXPECT_THAT(overlaps_with(16), ::testing::IsSupersetOf(all));
}

TEST_P(Recognising, RealFisheyes) {
  for (const auto& [set, views] : {std::pair("gear360", 2U), {"fisheye_round", 4U}}) {
    PIXMOOR_NEEDS_DATA(std::string("difficult/") + set);
    const Layout layout = layout_from(
        read_photos(find_photo_files(std::array{data_path(std::string("difficult/") + set)}).photos));
    ASSERT_EQ(layout.photos.size(), views);
    EXPECT_TRUE(is_fisheye(layout.photos[0].lens) && is_full_circle(cameras_of(layout)));
    EXPECT_LT(layout.rms_px, 5);
  }
}

TEST_P(Recognising, TheSameCamerasFromRealMatchesInAnyOrder) {
  PIXMOOR_NEEDS_DATA("panorama/durlach");
  MatchGraph graph = Stitcher::from_files(stream, {data_path("panorama/durlach")}).match();
  const std::vector<Camera> first = cameras_of(optimise(graph).layouts[0]);
  for (int round = 0; round < 3; ++round) {
    std::ranges::shuffle(graph.ranks, std::mt19937(round));
    std::ranges::shuffle(graph.pairs, std::mt19937(round));
    EXPECT_LT(worst_rotation_error(cameras_of(optimise(graph).layouts[0]), first), 0.05);
  }
}

}  // namespace
}  // namespace pixmoor::testing
