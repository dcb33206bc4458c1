#include "pixmoor/stitch.h"

#include "geometry/levelling.h"
#include "io/photo_files.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Stitching);

std::vector<Camera> cameras_of(const Panorama& panorama) {
  std::vector<Camera> cameras;
  cameras.reserve(panorama.photos.size());
  for (const PlacedPhoto& photo : panorama.photos) {
    cameras.push_back({0, 0, photo.focal_px, photo.distortion, {photo.rotation}});
  }
  return cameras;
}

std::vector<Photo> small_views(unsigned seed, int count) {
  return render_views(paint_scene(1536, seed), sweep({241, 181, 240}, count, 25));
}

TEST_P(Stitching, PlacesShuffledPhotosOfAnyFormAndNamesTheRest) {
  std::vector<Photo> photos = small_views(1, 3);
  const Image colour = photos[0].image;
  photos[0].image =
      make_image({241, 181, 4}, [&](int x, int y, int c) { return element(colour, x, y, c % 3); });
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

TEST_P(Stitching, SaysWhyThereIsNoPanorama) {
  const Photo photo = small_views(1, 1)[0];
  EXPECT_THAT([&] { stitch(stream, {photo, small_views(2, 1)[0]}); },
              throws<NoAnswerError>("do not overlap"));
  EXPECT_THAT([&] { stitch(stream, {photo}); }, throws<InputError>("at least two"));
  EXPECT_THAT([&] { stitch(stream, {photo, {Image(), "blank"}}); }, throws<InputError>("blank"));
  EXPECT_THAT([&] { stitch(stream, {photo, photo}, {Projection::planar, true, 0, {}}); },
              throws<InputError>("--full-sphere"));
}

/// Stitches ten views round a sphere, and checks the cameras and the band within 15 degrees of the horizon.
void expect_full_circle(Stream& stream, const Image& sphere, double focal) {
  const std::vector<Camera> truth = sweep({800, 600, focal}, 10, 36);
  const Panorama panorama =
      stitch(stream, render_views(sphere, truth), {Projection::automatic, true, sphere.width(), {}})
          .panoramas[0];
  const std::vector<Camera> found = cameras_of(panorama);
  ASSERT_EQ(found.size(), truth.size());
  EXPECT_TRUE(panorama.full_circle);
  EXPECT_LT(worst_rotation_error(found, truth), 0.015);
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
  const double decibels = psnr(blurred(rows_of(image, top, rows), 1), blurred(expected, 1));
  EXPECT_GT(decibels, 42);
  std::cout << worst_rotation_error(found, truth) << " degrees, focal length "
            << 100 * worst_focal_error(found, truth) << "%, " << decibels << " dB\n";
}

TEST_P(Stitching, RecoversKnownCamerasRoundAMadeUpScene) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  expect_full_circle(stream, paint_scene(4096), 650);
}

TEST_P(Stitching, RecoversKnownCamerasRoundAPhotograph) {
  PIXMOOR_NEEDS_DATA("equirect/rhein.jpg");
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  for (const double focal : {570, 690}) {
    expect_full_circle(stream, read_photo(data_path("equirect/rhein.jpg")).image, focal);
  }
}

void expect_complete_and_repeatable(Stream& stream, const std::string& set, std::size_t unrelated) {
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
  EXPECT_LT(panorama.rms_px, 4);

  // Each photo goes up once and the panorama comes down once; the rest is tables, keypoints and matches.
  std::size_t photo_bytes = 0;
  for (const Photo& photo : photos) photo_bytes += photo.image.pitch() * photo.image.height();
  EXPECT_LT(after.to_device_bytes - before.to_device_bytes, photo_bytes + photo_bytes / 20);
  EXPECT_LT(after.to_host_bytes - before.to_host_bytes,
            image.pitch() * image.height() + photos.size() * 250'000);
  EXPECT_EQ(max_difference(to_host(stream, stitch(stream, photos).panoramas[0].image), image), 0);

  if (stream.device().info().api == Api::cpu) return;
  Stream cpu(shared_device("cpu"));
  const std::vector<Camera> on_cpu = cameras_of(stitch(cpu, photos).panoramas[0]);
  const std::vector<Camera> here = cameras_of(panorama);
  double worst = 0;
  for (std::size_t i = 0; i < here.size(); ++i) {
    worst = std::max(worst, degrees_between(here[i].rotation, on_cpu.at(i).rotation));
  }
  EXPECT_LT(worst, 0.05);
  std::cout << set << ": " << worst << " degrees from the CPU's cameras\n";
}

TEST_P(Stitching, RealSetsAreCompleteRepeatableAndAgreeWithTheCpu) {
  PIXMOOR_NEEDS_DATA("panorama");
  expect_complete_and_repeatable(stream, "roof", 0);
  if (is_too_slow()) return;
  for (const char* set : {"arches", "arches_exif", "petra", "redrock", "campus"}) {
    expect_complete_and_repeatable(stream, set, 0);
  }
  expect_complete_and_repeatable(stream, "weir", 1);
}

}  // namespace
}  // namespace pixmoor::testing
