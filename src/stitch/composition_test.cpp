#include "stitch/warp/canvas.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Composing);

const Camera lens{161, 121, 130};

const Image& scene() {
  static const Image painted = paint_scene(1024);
  return painted;
}

struct Result {
  Image image;
  std::vector<Exposure> exposures;
};

Result compose(Stream& stream, const std::vector<Camera>& cameras, std::vector<Photo> photos,
               const StitchOptions& options = {}) {
  const Panorama panorama = Stitcher(stream, std::move(photos), options).render(layout_of(cameras));
  return {to_host(stream, panorama.image), panorama.exposures};
}

std::vector<Photo> grey_views(const std::vector<Camera>& cameras) {
  return render_views(
      make_image(scene().shape(), [](int x, int y, int) { return element(scene(), x, y, 1); }), cameras);
}

/// Paints a magenta disc into the photo of a camera, where it looks that way.
void paste_object(Photo& photo, const Camera& camera, Vector3 direction, double radius) {
  const Point centre = camera.project(direction).value_or(Point());
  photo.image = make_image(photo.image.shape(), [&, view = photo.image](int x, int y, int c) {
    return squared_distance({1.0 * x, 1.0 * y}, centre) >= radius * radius ? element(view, x, y, c)
           : c == 1                                                        ? 0
                                                                           : 255;
  });
}

int count_magenta(const Image& image, int excess) {
  return count_pixels(
      image, [&](const std::uint8_t* pixel) { return std::min(pixel[0], pixel[2]) > pixel[1] + excess; });
}

TEST_P(Composing, FlatGreyGivesFlatGreyWhereverAPhotoIsSeen) {
  std::vector<Camera> cameras = sweep(lens, 8, 45);
  cameras.push_back({161, 121, 60, 0, rotation_from(20, 75, 10)});  // over the pole
  for (const StitchOptions& options :
       {StitchOptions{.full_sphere = true, .width = 701, .alpha = true},
        {.full_sphere = true, .width = 60, .alpha = true},
        {.projection = Projection::stereographic, .width = 300, .alpha = true}}) {
    const Image image =
        compose(stream, cameras, std::vector<Photo>(9, {flat_image({161, 121}, 128)}), options).image;
    EXPECT_EQ(count_pixels(image,
                           [](const std::uint8_t* pixel) { return pixel[1] != (pixel[3] == 255 ? 128 : 0); }),
              0);
    const Canvas canvas = plan_canvas(cameras, options);
    int wrong = 0;
    for (int i = 0; i < canvas.whole().area(); ++i) {
      const auto [y, x] = std::div(i, canvas.width);
      const Vector3 direction = canvas.direction(x, y);
      wrong += std::ranges::any_of(cameras, [&](const Camera& camera) { return camera.sees(direction); }) !=
                       (element(image, x, y, 3) > 0)
                   ? 1
                   : 0;
    }
    EXPECT_LE(wrong, 3) << "only rounding at an edge may differ";
  }
}

TEST_P(Composing, ACoarsePhotoIsShownOnlyWhereNoSharpOneSees) {
  const auto share_of_coarse = [&](double yaw) {
    std::vector<Camera> cameras{lens, {53, 33, 43}, lens};
    cameras[0].pose = rotation_from(-yaw, 0, 0);
    cameras[2].pose = rotation_from(yaw, 0, 0);
    const Seams seams = Stitcher(stream, render_views(scene(), cameras)).find_seams(layout_of(cameras));
    const std::vector<int>& labels = seams.labels.cells;
    return 1.0 * std::ranges::count(labels, 1) / std::ssize(labels);
  };
  EXPECT_LT(share_of_coarse(24), 0.02);
  EXPECT_GT(share_of_coarse(45), 0.1) << "it still fills a gap";
}

TEST_P(Composing, UndoesExposureColourCastsAndVignetting) {
  std::vector<Camera> cameras = sweep(lens, 4, 25);
  const std::array<std::array<double, 3>, 4> light{
      {{0.4, 0.4, 0.4}, {0.8, 0.7, 0.6}, {0.9, 0.9, 0.9}, {0.6, 0.6, 0.6}}};
  std::vector<Photo> photos;
  for (int i = 0; i < 4; ++i) {
    const auto view = [&](int c) { return render_view(scene(), cameras[i], light[i][c], 0.35); };
    const std::array views{view(0), view(1), view(2)};
    photos.push_back(
        {make_image(views[0].shape(), [&](int x, int y, int c) { return element(views[c], x, y, c); })});
  }
  const std::vector<Exposure> found = compose(stream, cameras, photos).exposures;
  for (int i = 0; i < 12; ++i) {
    EXPECT_NEAR(found[i / 3].gain[i % 3] * light[i / 3][i % 3] / (found[0].gain[i % 3] * light[0][i % 3]), 1,
                0.025)
        << i;
  }
  for (const double squared : {0.3, 0.7}) {
    EXPECT_NEAR(std::exp(found[0].vignetting[0] * squared + found[0].vignetting[1] * squared * squared),
                1 - 0.35 * squared, 0.02);
  }
}

TEST_P(Composing, TheJoinOfAFullCircleIsAsSmoothAsAnyOtherSeam) {
  // A seam lies on the join, and each photo is brighter on its right, which no gain can undo.
  std::vector<Camera> cameras(7, lens);
  for (int i = 0; i < 7; ++i) cameras[i].pose = rotation_from(i * 360.0 / 7, 0, 0);
  const Image ramp = make_image({161, 121, 3}, [](int x, int, int) { return 100 + x / 4.0; });
  const Image image =
      compose(stream, cameras, std::vector<Photo>(7, {ramp}), {Projection::cylindrical, false, 819}).image;
  const int y = image.height() / 2;
  for (int x = 0; x < image.width(); ++x)
    ASSERT_NEAR(element(image, x, y, 0), element(image, (x + 1) % image.width(), y, 0), 2) << x;
}

TEST_P(Composing, AnObjectThatOnePhotoShowsIsWholeOrAbsent) {
  // Between two side by side, between three, at a photo's edge, and on the join of the circle.
  std::vector<Camera> cameras(10, lens);
  for (int i = 0; i < 9; ++i) cameras[i].pose = rotation_from(i * 40.0, 0, 0);
  cameras[9].pose = rotation_from(60, 30, 0);
  const std::vector<Photo> clean = grey_views(cameras);
  ASSERT_EQ(count_magenta(compose(stream, cameras, clean).image, 30), 0);
  for (const auto& [photo, yaw, pitch] :
       {std::tuple(0, 20, 0), {1, 60, 15}, {9, 60, 15}, {6, 271, -5}, {4, 180, -5}, {5, 180, 8}}) {
    std::vector<Photo> photos = clean;
    paste_object(photos[photo], cameras[photo], rotation_from(yaw, pitch, 0).column(2), 9);
    const Image image = compose(stream, cameras, photos).image;
    const int solid = count_magenta(image, 170);
    const int tinted = count_magenta(image, 30);
    EXPECT_TRUE(tinted == 0 || (solid > 180 && tinted < solid + 110))
        << yaw << ": " << solid << " solid and " << tinted << " tinted";
  }
}

TEST_P(Composing, WhatLiesBeyondASeamLeavesNoHaloAndASkyStaysSmooth) {
  const Camera wide{480, 360, 400};
  std::vector<Camera> cameras(2, wide);
  cameras[1].pose = rotation_from(30, 0, 0);
  // The second sky is brighter towards its top, which no exposure explains.
  std::vector<Photo> photos{{flat_image({480, 360, 3}, 120)},
                            {make_image({480, 360, 3}, [](int, int y, int) { return 135 - y / 12.0; })}};
  Stitcher plain(stream, photos, {.seams = {.max_passes = 0}});
  const Layout layout = plain.complete(layout_of(cameras));
  paste_object(photos[1], cameras[1], rotation_from(9.5, 0, 0).column(2), 22);
  const Image image = to_host(stream, Stitcher(stream, photos).render(layout).image);
  EXPECT_EQ(count_magenta(image, 2), 0);
  for (const int y : {image.height() / 4, image.height() * 3 / 4}) {
    for (int x = image.width() / 4; x < image.width() * 3 / 4; ++x)
      ASSERT_NEAR(element(image, x, y, 1), element(image, x + 16, y, 1), 2) << x;
  }
}

TEST_P(Composing, AWhiteSkyStaysWhiteBesideAGreyOne) {
  std::vector<Camera> cameras(2, {480, 360, 400});
  cameras[1].pose = rotation_from(30, 0, 0);
  Layout layout = layout_of(cameras);
  layout.photometry = Photometry{std::vector<Exposure>(2)};
  const std::vector<Photo> photos{{flat_image({480, 360, 3}, 255)}, {flat_image({480, 360, 3}, 230)}};
  const Image image = to_host(stream, Stitcher(stream, photos).render(layout).image);
  const int y = image.height() / 2;
  for (int x = 5; x < image.width() - 15; ++x) {
    ASSERT_NEAR(element(image, x, y, 1), element(image, x + 10, y, 1), 3) << x;
    ASSERT_GE(element(image, x, y, 1), x < image.width() / 3 ? 253 : 229) << x;
  }
}

TEST_P(Composing, WhatAMaskOrAlphaHidesLeavesNoTrace) {
  const std::vector<Camera> cameras = sweep(lens, 2, 25);
  const Image expected = compose(stream, cameras, grey_views(cameras), {.alpha = true}).image;
  for (const double yaw : {8, -20}) {
    std::vector<Photo> photos = grey_views(cameras);
    paste_object(photos[0], cameras[0], rotation_from(yaw, 0, 0).column(2), 12);
    const Image pasted = photos[0].image;
    const auto keeps = [&](int x, int y) {
      return element(pasted, x, y, 1) > 0 || element(pasted, x, y, 0) < 255 ? 1 : 0;
    };
    if (yaw > 0) photos[0].mask = make_image({161, 121}, [&](int x, int y, int) { return keeps(x, y); });
    if (yaw < 0)
      photos[0].image = make_image(
          {161, 121, 4}, [&](int x, int y, int c) { return c < 3 ? element(pasted, x, y, c) : keeps(x, y); });
    const Image image = compose(stream, cameras, photos, {.alpha = true}).image;
    EXPECT_EQ(count_magenta(image, 30), 0);
    const auto is_clear = [](const std::uint8_t* pixel) { return pixel[3] == 0; };
    // Only the first photo sees the second place.
    EXPECT_NEAR(count_pixels(image, is_clear) - count_pixels(expected, is_clear), yaw > 0 ? 0 : 400,
                yaw > 0 ? 3 : 100);
  }
}

TEST_P(Composing, ACropAvoidsEdgesAndHolesAndHasTheWidthAskedFor) {
  const std::vector<Camera> cameras = sweep(lens, 3, 35);
  std::vector<Photo> photos = render_views(scene(), cameras);
  const auto cropped = [&](int width) {
    const Image image = compose(stream, cameras, photos, {.width = width, .crop = true, .alpha = true}).image;
    EXPECT_EQ(count_pixels(image, [](const std::uint8_t* pixel) { return pixel[3] == 0; }), 0);
    return image.shape();
  };
  const Shape whole = cropped(0);
  EXPECT_GT(whole.width, 290);
  EXPECT_GT(whole.height, 94);
  EXPECT_EQ(cropped(777).width, 777);
  EXPECT_EQ(cropped(50).width, 50);
  photos[0].mask =
      make_image({161, 121}, [](int x, int y, int) { return x / 2 == 20 && y / 2 == 30 ? 0 : 1; });
  EXPECT_NEAR(cropped(0).width, whole.width - 33, 6);
}

TEST_P(Composing, TilesChangeNoByte) {
  const std::vector<Camera> cameras = sweep(lens, 8, 45);
  std::vector<Photo> photos = render_views(scene(), cameras);
  for (const bool is_wide : {false, true}) {
    if (is_wide) photos[1].image = converted(photos[1].image, 3, ElementType::u16);
    const StitchOptions options{.width = 1501, .crop = is_wide, .alpha = !is_wide};
    const Image whole = compose(stream, cameras, photos, options).image;
    EXPECT_EQ(whole.shape().type == ElementType::u16, is_wide);

    StitchOptions tight = options;
    tight.max_memory_bytes = (is_wide ? 5 : 4) << 20;
    Stream fresh(Device::open(GetParam()));
    const ScratchFolder folder;
    Stitcher(fresh, photos, tight).write(layout_of(cameras), folder.path / "tiled.tif");
    EXPECT_LE(fresh.device().memory_usage().peak_bytes, tight.max_memory_bytes);
    EXPECT_EQ(
        max_difference(read_photo(folder.path / "tiled.tif").image, converted(whole, 3, whole.shape().type)),
        0);

    tight.max_memory_bytes = 1 << 20;
    EXPECT_THAT([&] { Stitcher(fresh, photos, tight).write(layout_of(cameras), folder.path / "no.tif"); },
                throws<ResourceError>("`max_memory_bytes`"));
  }
}

TEST(ComposingOnTheCpu, AWidePanoramaIsMadeInTilesWithNoLimitGiven) {
  const std::vector<Camera> cameras = sweep(lens, 8, 45);
  Stream stream(Device::open("cpu"));
  const ScratchFolder folder;
  const Panorama panorama = Stitcher(stream, render_views(scene(), cameras), {.width = 6000})
                                .write(layout_of(cameras), folder.path / "wide.jpg");
  // In one piece, the layers and pyramids take 16 bytes a pixel or more.
  EXPECT_LT(stream.device().memory_usage().peak_bytes, 12U * panorama.width * panorama.height);
}

TEST_P(Composing, ALayoutFitsOtherPhotosOfTheSameShape) {
  const std::vector<Camera> cameras = sweep(lens, 2, 25);
  const std::vector<Camera> larger = sweep({322, 242, 260}, 2, 25);
  const Image expected = compose(stream, larger, render_views(scene(), larger)).image;
  EXPECT_EQ(max_difference(compose(stream, cameras, render_views(scene(), larger)).image, expected), 0);
  EXPECT_THAT([&] { compose(stream, cameras, std::vector<Photo>(2, {flat_image({121, 161}, 1), "turned"})); },
              throws<InputError>("turned is 121x161"));
  EXPECT_THAT([&] { compose(stream, cameras, {{flat_image({161, 121}, 1)}}); },
              throws<InputError>("view-1: its index"));
}

}  // namespace
}  // namespace pixmoor::testing
