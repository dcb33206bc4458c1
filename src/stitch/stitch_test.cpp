#include "pixmoor/stitch.h"
#include "base/median.h"

#include <numeric>

#include "base/checkpoint.h"
#include "io/image/photo_files.h"

#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Stitching);

std::vector<Photo> small_views(unsigned seed, int count) {
  return render_views(paint_scene(1536, seed), sweep({241, 181, 240}, count, 25));
}

TEST_P(Stitching, PlacesShuffledPhotosOfAnyFormAndNamesTheRest) {
  std::vector<Photo> photos = small_views(1, 3);
  const Image colour = photos[0].image;
  photos[0].image =
      make_image({241, 181, 4}, [&](int x, int y, int c) { return c < 3 ? element(colour, x, y, c) : 1; });
  std::swap(photos[1], photos[2]);
  photos.push_back({small_views(2, 1)[0].image, "elsewhere"});
  photos.push_back({flat_image({1, 1}, 0), ""});
  std::vector<double> progress;
  StitchOptions options;
  options.progress = [&](std::string_view, double done) { progress.push_back(done); };

  const StitchResult result = stitch(stream, photos, options);
  ASSERT_EQ(result.panoramas.size(), 1U);
  std::vector<Camera> truth = sweep({241, 181, 240}, 3, 25);
  std::swap(truth[1], truth[2]);
  ASSERT_EQ(result.panoramas[0].photos.size(), 3U);
  EXPECT_LT(worst_rotation_error(cameras_of(result.panoramas[0]), truth), 0.2);
  EXPECT_FALSE(result.panoramas[0].full_circle);
  ASSERT_EQ(result.left_out.size(), 2U);
  EXPECT_EQ(result.left_out[0].name + ": " + result.left_out[0].reason,
            "elsewhere: it overlaps no other photo");
  EXPECT_THAT(result.left_out[1].name + ": " + result.left_out[1].reason,
              ::testing::StartsWith("photo 4: it has too little detail"));
  EXPECT_TRUE(!progress.empty() && std::ranges::is_sorted(progress));
}

TEST_P(Stitching, SplitsTwoScenesLargestFirst) {
  std::vector<Photo> photos = small_views(1, 2);
  std::ranges::copy(small_views(2, 3), std::back_inserter(photos));
  const StitchResult result = stitch(stream, photos);
  ASSERT_EQ(result.panoramas.size(), 2U);
  EXPECT_EQ(result.panoramas[0].photos.size(), 3U);
  EXPECT_EQ(result.panoramas[1].photos.size(), 2U);
}

TEST_P(Stitching, APhotoWithItselfGivesThatPhoto) {
  const Photo photo = small_views(1, 1)[0];
  const Image image = to_host(stream, stitch(stream, {photo, photo}).panoramas[0].image);
  EXPECT_GT(psnr(image, photo.image), 50);
}

TEST_P(Stitching, PhotosOnTheDeviceGiveTheSamePixelsAndStayThere) {
  const std::vector<Photo> photos = small_views(1, 3);
  const Image expected = to_host(stream, stitch(stream, photos).panoramas[0].image);
  std::vector<DeviceArray> arrays;
  for (const Photo& photo : photos) arrays.push_back(upload_padded(photo.image));
  const std::uint64_t before = device.counters().to_host_bytes;
  Stitcher stitcher = Stitcher::from_arrays(stream, arrays);
  EXPECT_LT(device.counters().to_host_bytes - before, 241U * 181 * 3 / 4);
  EXPECT_EQ(max_difference(to_host(stream, stitcher.render(stitcher.align().layouts[0]).image), expected), 0);
}

TEST_P(Stitching, AWatcherCanCancel) {
  const Watcher watcher([](std::string_view, double) { throw std::domain_error("cancelled"); });
  EXPECT_THROW(stitch(stream, small_views(1, 2)), std::domain_error);
}

TEST_P(Stitching, SaysWhyThereIsNoPanorama) {
  const Photo photo = small_views(1, 1)[0];
  EXPECT_THAT([&] { stitch(stream, {photo, small_views(2, 1)[0]}); },
              throws<NoAnswerError>("do not overlap"));
  EXPECT_THAT([&] { stitch(stream, {photo}); }, throws<InputError>("at least two"));
  EXPECT_THAT([&] { stitch(stream, {photo, {Image(), "blank"}}); }, throws<InputError>("blank"));
  EXPECT_THAT([&] { stitch(stream, {photo, photo}, {Projection::planar, true}); },
              throws<InputError>("`full_sphere`"));
}

TEST_P(Stitching, TheOrderOfPhotosChangesNothing) {
  std::vector<Photo> photos = small_views(1, 4);
  const Panorama first = stitch(stream, photos).panoramas[0];
  std::ranges::reverse(photos);
  const Panorama second = stitch(stream, photos).panoramas[0];
  for (int i = 0; i < 4; ++i) EXPECT_EQ(first.photos[i].rotation, second.photos[3 - i].rotation);
  EXPECT_LE(max_difference(to_host(stream, first.image), to_host(stream, second.image)), 1);
}

TEST_P(Stitching, RescuesAPhotoOfFaintDetail) {
  std::vector<Photo> photos = small_views(1, 3);
  photos[2].image = make_image({241, 181, 3}, [view = photos[2].image](int x, int y, int c) {
    return 150 + 0.05 * element(view, x, y, c);
  });
  const StitchResult result = stitch(stream, photos);
  EXPECT_EQ(std::ranges::count(result.timings, "rescue", &StageTime::stage), 1);
  ASSERT_EQ(result.panoramas[0].photos.size(), 3U);
  EXPECT_LT(worst_rotation_error(cameras_of(result.panoramas[0]), sweep({241, 181, 240}, 3, 25)), 0.4);
}

TEST_P(Stitching, AWatermarkNeitherJoinsScenesNorHoldsPhotosTogether) {
  const Image mark = blurred(random_image({241, 40}, 5), 1.2);
  std::vector<Photo> photos = small_views(1, 2);
  photos.push_back(small_views(2, 1)[0]);
  for (Photo& photo : photos) {
    photo.image = make_image({241, 181, 3}, [&, view = photo.image](int x, int y, int c) {
      return y < 22 && x > 100 ? std::clamp(128 + 5 * (element(mark, x, y, 0) - 128), 0.0, 255.0)
                               : element(view, x, y, c);
    });
  }
  const Project project = Stitcher(stream, photos, {.model = Model::rotation}).align();
  ASSERT_EQ(project.layouts[0].photos.size(), 2U);
  EXPECT_LT(worst_rotation_error(cameras_of(project.layouts[0]), sweep({241, 181, 240}, 2, 25)), 1);
}

TEST_P(Stitching, FindsTheTilesOfAFlatScene) {
  const Image page = render_view(paint_scene(2048), {520, 330, 330, 0, rotation_from(0, -12, 0)});
  std::vector<Photo> tiles;
  for (int i = 0; i < 6; ++i)
    tiles.push_back({Image::wrap(page.row(i / 3 * 130) + i % 3 * 150 * 3, {220, 200, 3}, page.pitch())});
  const Panorama panorama = stitch(stream, tiles).panoramas[0];
  ASSERT_EQ(panorama.model, Model::flat);
  ASSERT_EQ(panorama.photos.size(), 6U);
  EXPECT_NEAR(panorama.photos[5].homography[2] - panorama.photos[0].homography[2], 300, 0.7);
  EXPECT_NEAR(panorama.width, 520, 1);
  EXPECT_NEAR(panorama.height, 330, 1);
}

TEST_P(Stitching, TakesEachKindOfFisheye) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const Image scene = paint_scene(2048);
  for (const Lens lens : {Lens::fisheye, Lens::equisolid, Lens::stereographic}) {
    const std::vector<Camera> truth = sweep({600, 400, 230, 0, {}, lens}, 6, 60);
    const Panorama panorama = stitch(stream, render_views(scene, truth), {.lens = lens}).panoramas[0];
    ASSERT_EQ(panorama.photos.size(), truth.size());
    EXPECT_LT(worst_rotation_error(cameras_of(panorama), truth), 0.1);
    EXPECT_LT(worst_focal_error(cameras_of(panorama), truth), 0.005);
    EXPECT_NEAR(panorama.photos[0].distortion, 0, 0.005);
  }
}

TEST_P(Stitching, AShortlistClosesRowsOfManyPhotos) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  std::vector<Camera> truth;
  for (const double pitch : {-28, -8, 12}) {
    std::ranges::copy(sweep({320, 240, 380, 0, rotation_from(0, pitch, 0)}, 15, 24),
                      std::back_inserter(truth));
  }
  const Layout layout = Stitcher(stream, render_views(paint_scene(3072), truth)).align().layouts[0];
  ASSERT_EQ(layout.photos.size(), truth.size());
  EXPECT_LT(worst_rotation_error(cameras_of(layout), truth), 0.1);
}

struct Trial {
  double focal;
  double distortion;
  bool has_uneven_light;
  double degrees;
  double decibels;
};

/// The peak signal-to-noise ratio of two blurred images, after the gain that brings them closest.
double psnr_after_gain(const Image& image, const Image& expected) {
  const Image smooth = blurred(image, 1);
  const Image truth = blurred(expected, 1);
  const std::span values(smooth.row<float>(0), smooth.row<float>(smooth.height()));
  const double gain = std::inner_product(values.begin(), values.end(), truth.row<float>(0), 0.0) /
                      std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  for (float& value : values) value *= static_cast<float>(gain);
  return psnr(smooth, truth);
}

/// Stitches ten views round a sphere, and checks the cameras and the band within 15 degrees of the horizon.
void expect_full_circle(Stream& stream, const Image& sphere, const Trial& trial) {
  const std::vector<Camera> truth = sweep({800, 600, trial.focal, trial.distortion}, 10, 36);
  std::vector<Photo> photos;
  for (int i = 0; i < 10; ++i) {
    photos.push_back({trial.has_uneven_light ? render_view(sphere, truth[i], 0.55 + 0.05 * (i * 7 % 10), 0.35)
                                             : render_view(sphere, truth[i])});
  }
  const Panorama panorama =
      stitch(stream, photos, {Projection::automatic, true, sphere.width()}).panoramas[0];
  const std::vector<Camera> found = cameras_of(panorama);
  ASSERT_EQ(found.size(), truth.size());
  EXPECT_TRUE(panorama.full_circle);
  EXPECT_LT(worst_rotation_error(found, truth), trial.degrees);
  EXPECT_LT(worst_focal_error(found, truth), 0.005);

  const Matrix3 to_truth = frame_change(found, truth);
  const int top = sphere.height() * 75 / 180;
  const int rows = sphere.height() - 2 * top;
  const Image expected = paint_pixels(sphere.width(), rows, [&](int x, int y) {
    const double longitude = ((x + 0.5) / sphere.width() - 0.5) * 2 * pi;
    const double latitude = ((top + y + 0.5) / sphere.height() - 0.5) * pi;
    return colour_towards(sphere,
                          to_truth * Vector3{std::sin(longitude), std::tan(latitude), std::cos(longitude)});
  });
  const Image image = to_host(stream, panorama.image);
  const Image band = rows_of(image, top, rows);
  const double decibels =
      trial.has_uneven_light ? psnr_after_gain(band, expected) : psnr(blurred(band, 1), blurred(expected, 1));
  EXPECT_GT(decibels, trial.decibels);
  std::cout << "distortion " << trial.distortion << ": " << worst_rotation_error(found, truth)
            << " degrees, focal length " << 100 * worst_focal_error(found, truth) << "%, " << decibels
            << " dB\n";
}

TEST_P(Stitching, RecoversKnownCamerasRoundAMadeUpScene) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  for (const Trial& trial : {Trial{650, 0, false, 0.015, 42}, {650, -0.04, true, 0.05, 34}})
    expect_full_circle(stream, paint_scene(4096), trial);
}

TEST_P(Stitching, RecoversKnownCamerasRoundAPhotograph) {
  PIXMOOR_NEEDS_DATA("equirect/rhein.jpg");
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  for (const Trial& trial : {Trial{570, 0, false, 0.015, 42},
                             {690, 0, false, 0.015, 42},
                             {570, -0.06, true, 0.05, 34},
                             {690, 0.06, true, 0.05, 34}}) {
    expect_full_circle(stream, read_photo(data_path("equirect/rhein.jpg")).image, trial);
  }
}

TEST_P(Stitching, PlacesPhotosByOrbToo) {
  const std::vector<Camera> cameras = sweep({400, 300, 420}, 3, 22);
  const Project project =
      Stitcher(stream, render_views(paint_scene(2048), cameras), {.features = FeatureKind::orb}).align();
  ASSERT_EQ(project.layouts[0].photos.size(), 3U);
  EXPECT_LT(worst_rotation_error(cameras_of(project.layouts[0]), cameras), 0.3);
}

void expect_complete_and_repeatable(Stream& stream, const std::string& set, Model model,
                                    std::size_t unrelated = 0) {
  SCOPED_TRACE(set);
  const std::vector<Photo> photos =
      read_photos(find_photo_files(std::array{data_path("panorama/" + set)}).photos);
  const Counters before = stream.device().counters();
  const StitchResult result = stitch(stream, photos);
  const Panorama& panorama = result.panoramas[0];
  const Image image = to_host(stream, panorama.image);
  const Counters after = stream.device().counters();
  ASSERT_EQ(panorama.photos.size(), photos.size() - unrelated);
  EXPECT_EQ(result.left_out.size(), unrelated);
  EXPECT_EQ(panorama.model, model);
  EXPECT_EQ(panorama.full_circle, set == "durlach");
  // Parallax is for the warps to undo, and real_seams_test.cpp judges that in the picture.
  std::vector<double> errors;
  for (const Overlap& overlap : panorama.overlaps) errors.push_back(overlap.rms_px);
  EXPECT_LT(median_of(errors), 4);

  // Each photo goes up once and the panorama comes down once. The rest does not grow with the photos:
  // thumbnails, keypoints, matches and warps, and for each overlap its compared cells and the samples along
  // its seam.
  std::size_t photo_bytes = 0;
  for (const Photo& photo : photos) photo_bytes += photo.image.pitch() * photo.image.height();
  EXPECT_LT(after.to_device_bytes - before.to_device_bytes, photo_bytes + photos.size() * 500'000);
  EXPECT_LT(after.to_host_bytes - before.to_host_bytes,
            image.pitch() * image.height() + photos.size() * 2'000'000);
  EXPECT_EQ(max_difference(to_host(stream, stitch(stream, photos).panoramas[0].image), image), 0);

  if (stream.device().info().api == Api::cpu || model == Model::flat) return;
  Stream cpu(shared_device("cpu"));
  const std::vector<Camera> on_cpu = cameras_of(stitch(cpu, photos).panoramas[0]);
  const std::vector<Camera> here = cameras_of(panorama);
  double worst = 0;
  for (std::size_t i = 0; i < here.size(); ++i) {
    worst = std::max(worst, degrees_between(here[i].pose, on_cpu.at(i).pose));
  }
  EXPECT_LT(worst, 0.05);
  std::cout << set << ": " << worst << " degrees from the CPU's cameras\n";
}

TEST_P(Stitching, RealSetsAreCompleteRepeatableAndAgreeWithTheCpu) {
  PIXMOOR_NEEDS_DATA("panorama");
  expect_complete_and_repeatable(stream, "roof", Model::rotation);
  if (is_too_slow()) return;
  for (const char* set : {"arches", "arches_exif", "petra", "redrock", "campus", "durlach"})
    expect_complete_and_repeatable(stream, set, Model::rotation);
  for (const char* set : {"brighton", "budapest"}) expect_complete_and_repeatable(stream, set, Model::flat);
  expect_complete_and_repeatable(stream, "weir", Model::rotation, 1);
}

}  // namespace
}  // namespace pixmoor::testing
