#include "video/compose/compositor.h"

#include "testing/cameras.h"
#include "testing/video_fixture.h"
#include "testing/warnings.h"
#include "video/calibration/steadier.h"

namespace pixmoor::testing {
namespace {

using enum PixelFormat;
using ::testing::ElementsAre;

constexpr ColourEncoding hlg{ColourPrimaries::bt2020, TransferCurve::hlg};
constexpr ColourEncoding pq{ColourPrimaries::bt2020, TransferCurve::pq};

class Compositing : public VideoTest {
 protected:
  /// Converts a camera's frame, as if it had filmed in that format.
  void store(int camera, PixelFormat pixels, ColourEncoding encoding) {
    Frame source = frames[camera];
    source.format.encoding = standard_video_encoding;
    VideoFormat format = source.format;
    format.pixels = pixels;
    format.encoding = encoding;
    frames[camera] = allocate_frame(stream, inputs[camera].format = format);
    convert_frame(stream, source, frames[camera]);
  }

  Image picture_with(const VideoOptions& options) {
    for (Frame& frame : frames) frame.time = 0;
    VideoStitcher stitcher = make(options);
    return next_picture(stitcher);
  }
};
INSTANTIATE_TEST_SUITE_P(On, Compositing, ::testing::ValuesIn(device_ids()), test_name);

int black_pixels(const Image& picture) {
  return count_pixels(picture, [](const std::uint8_t* rgb) { return rgb[0] + rgb[1] + rgb[2] == 0; });
}

TEST_P(Compositing, KeepsTenBitsThroughTheWarpAndTheBlend) {
  const auto colour_at = [](Vector3 ray, int channel) {
    return 65535 * (0.4 + 0.02 * channel + 0.03 * normalized(ray).x);
  };
  film(sweep({121, 91, 130}, 2, 30), {{.pixels = p010}, {.pixels = i444_10}});
  for (int i = 0; i < 2; ++i) {
    const Image view = make_image({121, 91, 3, ElementType::u16}, [&](int x, int y, int c) {
      return colour_at(cameras[i].ray({1.0 * x, 1.0 * y}), c);
    });
    from_rgb(stream, upload(stream, view), frames[i]);
  }
  for (const PixelFormat pixels : {p010, i420_10}) {
    const VideoOptions options{.width = 151, .pixels = pixels, .crop = true};
    const Canvas canvas = plan_video_canvas({layout_of(cameras)}, std::vector<Image>(2), options).canvas;
    const Image expected = make_image(
        {canvas.width, canvas.height, 3, ElementType::u16},
        [&](int x, int y, int c) { return colour_at(canvas.orientation * canvas.direction(x, y), c); });
    // Eight bits cannot come nearer than 56 dB, by their rounding alone.
    EXPECT_GT(psnr(picture_with(options), expected) + 20 * std::log10(257), 61);
  }
}

TEST_P(Compositing, KeepsHdrInTenBitsAndToneMapsItForEight) {
  film(ring());
  const Image standard = picture_with(sphere_options);
  for (int i = 0; i < 6; ++i) store(i, p010, i == 3 ? pq : hlg);
  CaughtWarnings warnings;
  VideoStitcher deep = make({.full_sphere = true, .width = 512, .pixels = p010});
  EXPECT_EQ(deep.format().encoding, hlg);
  EXPECT_EQ(deep.format().matrix, ColourMatrix::bt2020);
  EXPECT_TRUE(warnings.codes.empty());
  push_all(deep);
  const Frame mapped = allocate_frame(
      stream, {.width = 512, .height = 256, .pixels = rgb, .encoding = standard_video_encoding});
  convert_frame(stream, deep.pull(stream).value(), mapped);
  EXPECT_GT(psnr(horizon_of(to_host(stream, mapped.planes[0]), 15), horizon_of(standard, 15)), 44);

  VideoStitcher shallow = make();
  EXPECT_EQ(shallow.format().encoding, standard_video_encoding);
  EXPECT_EQ(std::ranges::count(warnings.codes, "hdr_video"), 6);
  EXPECT_GT(psnr(horizon_of(next_picture(shallow), 15), horizon_of(standard, 15)), 44);
  const std::uint64_t allocations = device.counters().allocations;
  for (int i = 0; i < 5; ++i) {
    push_all(shallow);
    shallow.pull(stream);
  }
  EXPECT_EQ(device.counters().allocations, allocations);
}

TEST_P(Compositing, BringsCamerasOfOtherColoursToOneEncoding) {
  film(ring());
  const Image expected = picture_with(sphere_options);
  store(1, i420_10, hlg);
  store(2, i422, {ColourPrimaries::display_p3, TransferCurve::srgb});
  store(4, bgr, standard_video_encoding);
  const CaughtWarnings warnings;
  EXPECT_GT(psnr(horizon_of(picture_with(sphere_options), 15), horizon_of(expected, 15)), 42);
  EXPECT_THAT(warnings.messages, ElementsAre(::testing::HasSubstr("camera 2 is HDR")));
}

TEST_P(Compositing, TwoDiscsOfOneFrameMakeAWholeSphere) {
  const Camera front{320, 160, 46, 0, {}, Lens::fisheye, false, {}, {-80, 0}, 79};
  Camera back = turned(front, rotation_from(180, 0, 0));
  back.centre_offset.x = 80;
  const std::array halves{render_view(smooth_sphere(), front), render_view(smooth_sphere(), back)};
  frames = {frame_of(stream, make_image({320, 160, 3}, [&](int x, int y, int c) {
                       return element(halves[x / 160], x, y, c);
                     }))};
  Rig rig{layout_of({front, back})};
  rig.photos[1].index = 0;
  for (const SeamMode seams : {SeamMode::fixed, SeamMode::moving}) {
    VideoStitcher stitcher(device, rig, {{frames[0].format}}, {.width = 512, .seams = seams});
    const Image picture = next_picture(stitcher);
    EXPECT_EQ(black_pixels(picture), 0);
    EXPECT_GT(psnr(horizon_of(picture, 50), horizon_of(smooth_sphere(), 50)), 38);
    EXPECT_EQ(stitcher.sphere(), SphereCoverage());
  }
  const auto is_in_disc = [](int x, int y) { return std::hypot(x % 160 - 79.5, y - 79.5) < 79.5; };
  frames = {frame_of(
      stream, make_image({320, 160, 3}, [&](int x, int y, int) { return is_in_disc(x, y) ? 190 : 0; }))};
  VideoStitcher flat(device, rig, {{frames[0].format}}, {.width = 512});
  EXPECT_LE(max_difference(next_picture(flat), flat_image({512, 256, 3}, 190)), 1)
      << "the black round the discs shows";
  const VideoInput input{frames[0].format};
  EXPECT_THAT([&] { VideoStitcher(device, rig, {input, input}); }, throws<InputError>("from 1 input"));
  EXPECT_THAT([&] { VideoStitcher(device, rig, {input}, {.track = true}); }, throws<InputError>("`steady`"));
}

TEST_P(Compositing, IsASphereOnlyIfItGoesRound) {
  film(ring());
  const VideoStitcher band = make({.projection = Projection::spherical, .crop = true});
  const SphereCoverage coverage = band.sphere().value();
  EXPECT_NEAR(1 - coverage.missing_top - coverage.missing_bottom,
              2.0 * band.format().height / band.format().width, 0.01);
  EXPECT_FALSE(make({.projection = Projection::cylindrical}).sphere());
  EXPECT_FALSE(make({.projection = Projection::spherical, .fov = {200, 30}}).sphere());
}

TEST_P(Compositing, FramesAndCrops) {
  film(ring());
  const Image view = picture_with({.width = 120, .yaw = 100, .pitch = 4, .roll = 5, .fov = {80, 24}});
  const Camera seen{120, view.height(), 60 / std::tan(radians(40)), 0, rotation_from(100, 4, 5)};
  EXPECT_GT(psnr(view, render_view(smooth_sphere(), seen)), 36);

  film(sweep({121, 91, 130}, 3, 30));
  EXPECT_THAT([&] { make({.yaw = 210, .fov = {60, 0}}); }, throws<InputError>("no camera sees"));
  const Image whole = picture_with({});
  const Image cropped = picture_with({.crop = true});
  EXPECT_GT(black_pixels(whole), 100);
  EXPECT_EQ(black_pixels(cropped), 0);
  EXPECT_GT(cropped.width() * cropped.height(), 0.7 * whole.width() * whole.height());
  EXPECT_EQ(cropped.width() % 2 + cropped.height() % 2, 0);
  EXPECT_EQ(picture_with({.width = 400, .crop = true}).width(), 400);
}

TEST_P(Compositing, NothingThatAMaskHidesIsShown) {
  film(sweep({122, 91, 130}, 2, 25));
  // One box lies in the overlap, and the other where no second camera sees.
  const auto is_hidden = [](int x, int y) {
    return y > 30 && y < 56 && ((x > 85 && x < 104) || (x > 14 && x < 33));
  };
  const Image clean = render_view(smooth_sphere(), cameras[0]);
  const Image plain = picture_with({.width = 180});
  inputs[0].mask = make_image({122, 91}, [&](int x, int y, int) { return is_hidden(x, y) ? 0 : 255; });
  for (const auto& [pixels, seams] : {std::pair(i444_10, SeamMode::fixed), {bgr, SeamMode::moving}}) {
    const auto with_secret = [&, format = VideoFormat{.pixels = pixels},
                              options = VideoOptions{.width = 180, .seams = seams}](int level) {
      frames[0] = frame_of(
          stream,
          make_image(clean.shape(),
                     [&](int x, int y, int c) { return is_hidden(x, y) ? level : element(clean, x, y, c); }),
          format);
      inputs[0].format = frames[0].format;
      return picture_with(options);
    };
    const Image picture = with_secret(255);
    EXPECT_EQ(max_difference(picture, with_secret(0)), 0);
    EXPECT_NEAR(black_pixels(picture) - black_pixels(plain), 18 * 25, 200) << "only the second box is black";
    EXPECT_NEAR(mean_of(picture, {85, 40, 16, 16}), mean_of(plain, {85, 40, 16, 16}), 2);
  }
  EXPECT_EQ(black_pixels(picture_with({.crop = true})), 0);
  inputs[0].mask = flat_image({4, 4}, 0);
  EXPECT_THAT([&] { make(); }, throws<InputError>("hides all"));
}

TEST_P(Compositing, BurntWhiteStaysWhiteInTheCameraThatIsDarkened) {
  film(sweep({121, 91, 130}, 2, 30));
  const Image bright = render_view(smooth_sphere(), cameras[0], 1.8);
  frames[0] = frame_of(stream, make_image(bright.shape(), [&](int x, int y, int c) {
                         return x < 40 ? 255 : element(bright, x, y, c);
                       }));
  EXPECT_GT(mean_of(picture_with({.crop = true}), {4, 30, 10, 20}), 254);
}

TEST_P(Compositing, SteadiesARigThatShakes) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const Image sphere = paint_scene(2048);
  film(sweep({400, 300, 420}, 2, 35));
  const auto change_between_frames = [&](bool steady) {
    VideoStitcher stitcher = make({.crop = true, .steady = steady});
    std::vector<Image> pictures;
    for (int frame = 0; frame < 6; ++frame) {
      const Matrix3 shake = rotation_from(0.5 * std::sin(2.5 * frame), 0.4 * std::sin(1.9 * frame),
                                          0.4 * std::sin(2.8 * frame));
      for (int i = 0; i < 2; ++i)
        from_rgb(stream, upload(stream, render_view(sphere, turned(cameras[i], shake))), frames[i]);
      pictures.push_back(next_picture(stitcher));
      EXPECT_EQ(black_pixels(pictures.back()), 0);
    }
    return psnr(pictures[4], pictures[5]);
  };
  EXPECT_GT(change_between_frames(true), change_between_frames(false) + 12);
}

TEST(SmoothedView, DropsShakeAndFollowsAPanWithinItsLimit) {
  constexpr double limit = 3;
  SmoothedView view(radians(limit));
  Matrix3 last;
  for (int frame = 1; frame <= 900; ++frame) {
    const double pan = std::max(0, frame - 300) * 0.5;
    const Matrix3 rig = rotation_from(pan, 0.8 * std::sin(2 * pi * 3 * frame / 30), 0);
    view.follow(last.transposed() * rig, 1.0 / 30);
    last = rig;
    EXPECT_LT(degrees_between(view.turn(), {}), limit + 1e-6);
    const bool has_settled = frame % 300 > 200 && frame / 300 != 1;
    if (has_settled) {
      EXPECT_LT(degrees_between(rig * view.turn().transposed(), rotation_from(pan, 0, 0)), 0.1) << frame;
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
