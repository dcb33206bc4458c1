// The public stages, and what they do with results that are changed and given back.
#include "pixmoor/stitch.h"
#include "stitch/warp/canvas.h"
#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"
#include "testing/rigs.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

using ::testing::ElementsAre;

PIXMOOR_DEVICE_SUITE(Stages);

const Image& scene() {
  static const Image painted = paint_scene(1536);
  return painted;
}

/// Resampling it loses next to nothing.
Image smooth_sphere() {
  return paint_pixels(256, 128, [](int x, int y) {
    return Vector3{120 + 60 * std::sin(x * pi / 32) * std::sin(y * pi / 128), 60.0 + y, 100};
  });
}

std::vector<Camera> three() { return sweep({241, 181, 240}, 3, 25); }

/// Flat photos that cannot be mistaken for each other: red, green and blue.
std::vector<Photo> primaries() {
  std::vector<Photo> photos;
  for (int i = 0; i < 3; ++i)
    photos.push_back({make_image({241, 181, 3}, [&](int, int, int c) { return c == i ? 200 : 0; })});
  return photos;
}

Layout uncorrected(const std::vector<Camera>& cameras) {
  Layout layout = layout_of(cameras);
  layout.photometry = {std::vector<Exposure>(cameras.size())};
  return layout;
}

TEST_P(Stages, OneByOneAndThroughAFileGiveTheBytesOfAStitch) {
  const std::vector<Photo> photos = render_views(scene(), three());
  const Image expected = to_host(stream, stitch(stream, photos).panoramas[0].image);
  Stitcher stitcher(stream, photos);
  Project project = optimise(stitcher.match());
  Layout& layout = project.layouts[0];
  layout.photometry = stitcher.estimate_photometry(layout);
  layout.seams = stitcher.find_seams(layout);
  const ScratchFolder folder;
  for (PlacedPhoto& photo : layout.photos) photo.name = (folder.path / photo.name).string();
  project.save(folder.path / "p.json");
  const Project loaded = Project::load(folder.path / "p.json");
  EXPECT_EQ(loaded, project);
  const CaughtWarnings warnings;
  EXPECT_EQ(max_difference(to_host(stream, stitcher.render(loaded.layouts[0]).image), expected), 0);
  EXPECT_THAT(warnings.codes, ElementsAre());
  EXPECT_LT(
      worst_rotation_error(cameras_of(optimise({layout.photos, layout.control_points}).layouts[0]), three()),
      0.2);
}

TEST_P(Stages, ManualPointsPlaceAPhotoThatNoFeatureCan) {
  const std::vector<Camera> truth = three();
  std::vector<Photo> photos = render_views(scene(), truth);
  photos[2].image = flat_image({241, 181, 3}, 200);
  const CaughtWarnings warnings;
  MatchGraph graph = Stitcher(stream, photos).match();
  ASSERT_EQ(optimise(graph).left_out.size(), 1U);
  PhotoPair& pair = graph.pairs.emplace_back(1, 2);
  for (const Point pixel : {Point{140, 30}, {220, 90}, {150, 160}})
    pair.points.push_back({pixel, truth[2].project(truth[1].ray(pixel)).value()});
  const Layout layout = optimise(graph).layouts[0];
  ASSERT_EQ(layout.photos.size(), 3U);
  EXPECT_LT(worst_rotation_error(cameras_of(layout), truth), 0.3);
  EXPECT_EQ(layout.control_points.back(), pair);

  pair.points[0].b.x = 900;
  EXPECT_THAT([&] { optimise(graph); }, throws<InputError>("view-01 and view-02: the control point"));
  pair.b = 3;
  EXPECT_THAT([&] { optimise(graph); }, throws<InputError>("no pair (1, 3)"));
}

TEST_P(Stages, WrongManualPointsAreOutvotedAndNamed) {
  const std::vector<Camera> truth = three();
  const MatchGraph matched = Stitcher(stream, render_views(scene(), truth)).match();
  MatchGraph by_hand{matched.photos, {{0, 1}, {1, 2}}};
  for (PhotoPair& pair : by_hand.pairs) {
    for (const Point pixel : {Point{140, 30}, {220, 90}, {150, 160}, {130, 100}, {225, 25}, {215, 150}})
      pair.points.push_back({pixel, truth[pair.b].project(truth[pair.a].ray(pixel)).value()});
  }
  for (MatchGraph graph : {matched, by_hand}) {
    graph.pairs.push_back({1, 0, {{{75, 130}, {205, 25}}, {{200, 15}, {35, 100}}}});
    const CaughtWarnings warnings;
    EXPECT_LT(worst_rotation_error(cameras_of(optimise(graph).layouts[0]), truth), 0.5);
    EXPECT_THAT(warnings.codes, ElementsAre("control_point_conflict", "control_point_conflict"));
  }
}

TEST_P(Stages, ALayoutFindsItsFilesInAnyOrderAndAmongOthers) {
  const ScratchFolder folder;
  for (int i = 0; i < 3; ++i)
    write_image(folder.path / (std::to_string(i + 1) + ".png"), render_view(scene(), three()[i]));
  Stitcher first = Stitcher::from_files(stream, {folder.path});
  const Layout layout = first.complete(layout_of(three()));
  write_image(folder.path / "0.png", flat_image({241, 181, 3}, 9));
  const Panorama later = Stitcher::from_files(stream, {folder.path / "3.png", folder.path}).render(layout);
  EXPECT_EQ(max_difference(to_host(stream, later.image), to_host(stream, first.render(layout).image)), 0);
}

TEST_P(Stages, AFocalLengthThatIsNotRefinedStays) {
  std::vector<Photo> photos = render_views(scene(), three());
  const StitchOptions options{.model = Model::rotation, .optimisation = {.refine = {.focal = false}}};
  MatchGraph graph = Stitcher(stream, photos).match();
  EXPECT_THAT([&] { optimise(graph, options); }, throws<InputError>("no focal length"));
  for (PlacedPhoto& photo : graph.photos) photo.focal_px = 243;
  EXPECT_EQ(optimise(graph, options).layouts[0].photos[1].focal_px, 243);
  EXPECT_THAT([&] { optimise(graph, {.optimisation = {.match_cutoff = -1}}); },
              throws<InputError>("match_cutoff"));
}

TEST_P(Stages, GivenSeamsAreFollowedInAnyProjectionWhereTheirPhotoReaches) {
  Layout layout = uncorrected(three());
  const StitchOptions sharp{.rendering = {.bands = 1}};
  Seams seams = Stitcher(stream, primaries(), sharp).find_seams(layout);
  const auto shown_at = [&](Projection projection, double yaw) {
    StitchOptions options = sharp;
    options.projection = projection;
    const Image image = to_host(stream, Stitcher(stream, primaries(), options).render(layout).image);
    const Canvas canvas = plan_canvas(three(), options);
    const Point at = canvas.pixel_of(canvas.orientation.transposed() * rotation_from(yaw, 0, 0).column(2));
    const std::uint8_t* pixel = image.row(static_cast<int>(at.y)) + 3 * static_cast<int>(at.x);
    return std::max_element(pixel, pixel + 3) - pixel;
  };
  std::ranges::fill(seams.labels.cells, 0);
  layout.seams = seams;
  for (const Projection projection : {Projection::automatic, Projection::stereographic}) {
    EXPECT_EQ(shown_at(projection, 22), 0);
    EXPECT_EQ(shown_at(projection, 31), 1);
    EXPECT_EQ(shown_at(projection, 60), 2);
  }
  layout.seams->labels.cells[0] = 3;
  EXPECT_THAT([&] { shown_at(Projection::automatic, 0); }, throws<InputError>("labels"));
}

TEST_P(Stages, GivenExposuresAreApplied) {
  Layout layout = uncorrected({three()[0]});
  layout.photometry->exposures[0].gain = {0.5, 1, 2};
  const Image image =
      to_host(stream, Stitcher(stream, {{flat_image({241, 181, 3}, 128)}}).render(layout).image);
  // sRGB's values for half and for twice the light of 128.
  EXPECT_THAT(std::vector(image.row(90) + 300, image.row(90) + 303), ElementsAre(92, 128, 176));
  layout.photometry->exposures.emplace_back();
  EXPECT_THAT([&] { Stitcher(stream, primaries()).render(layout); },
              throws<InputError>("2 exposures, for 1 photos"));
}

TEST_P(Stages, StoredResultsAreFoundAnewWhenTheirFilesOrCamerasChange) {
  const ScratchFolder folder;
  for (int i = 0; i < 3; ++i)
    write_image(folder.path / (std::to_string(i) + ".png"), render_view(scene(), three()[i]));
  const auto completed = [&](const Layout& layout) {
    return Stitcher::from_files(stream, {folder.path}).complete(layout);
  };
  Layout layout = completed(layout_of(three()));
  layout.photometry->exposures[1].gain[0] = 1.5;
  const CaughtWarnings warnings;
  EXPECT_EQ(completed(layout), layout);
  EXPECT_THAT(warnings.codes, ElementsAre());

  layout.photos[0].focal_px += 1;
  EXPECT_EQ(completed(layout).photometry, layout.photometry);
  EXPECT_THAT(warnings.codes, ElementsAre("stale_project"));
  write_image(folder.path / "1.png", render_view(scene(), three()[1], 0.5));
  const std::vector<Exposure> found = completed(layout).photometry.value().exposures;
  EXPECT_NEAR(found[1].gain[0] / found[0].gain[0], 2, 0.1);
}

TEST_P(Stages, ADisplacementGridUndoesAPhotosBend) {
  const Image sphere = smooth_sphere();
  const WarpMap bent{three()[0], {3, 3, {{}, {}, {}, {-14, 0}, {16, -12}, {}, {}, {0, 14}, {}}}};
  const Image photo = paint_pixels(
      241, 181, [&](int x, int y) { return colour_towards(sphere, bent.ray({1.0 * x, 1.0 * y})); });
  Layout layout = uncorrected({bent.camera});
  const auto quality = [&] {
    const DeviceArray image = Stitcher(stream, {{photo}}).render(layout).image;
    const DeviceArray truth = upload(stream, expected_panorama(sphere, plan_canvas({&bent.camera, 1}, {})));
    return psnr(to_host(stream, image.region(15, 15, 200, 140)),
                to_host(stream, truth.region(15, 15, 200, 140)));
  };
  EXPECT_LT(quality(), 40);
  layout.photos[0].displacement = bent.displacement;
  EXPECT_GT(quality(), 50);
  const Image cropped =
      to_host(stream, Stitcher(stream, {{photo}}, {.crop = true, .alpha = true}).render(layout).image);
  EXPECT_EQ(count_pixels(cropped, [](const std::uint8_t* pixel) { return pixel[3] == 0; }), 0);
  layout.photos[0].displacement.cells.pop_back();
  EXPECT_THAT(quality, throws<InputError>("its displacement"));
}

TEST_P(Stages, TwoViewsOfOneFileMakeAWholeSphere) {
  const Image sphere = smooth_sphere();
  std::vector<Camera> views(2, {320, 160, 45, 0, {}, Lens::fisheye, false, {}, {-80, 0}, 78});
  views[1].centre_offset.x = 80;
  views[1].pose = rotation_from(180, 0, 0);
  const Image frame = paint_pixels(320, 160, [&](int x, int y) {
    const Point pixel{1.0 * x, 1.0 * y};
    const Camera& view = views[x / 160];
    return squared_distance(pixel, view.centre()) < 80 * 80 ? colour_towards(sphere, view.ray(pixel))
                                                            : Vector3();
  });
  Project project{{layout_of(views)}, {}};
  project.layouts[0].photos[1].index = 0;
  project.layouts[0].photos[1].name = project.layouts[0].photos[0].name;
  const ScratchFolder folder;
  project.save(folder.path / "p.json");
  const Panorama panorama = Stitcher(stream, {{frame}}, {.full_sphere = true, .width = 256})
                                .render(Project::load(folder.path / "p.json").layouts[0]);
  EXPECT_GT(psnr(to_host(stream, panorama.image), sphere), 45);
}

TEST_P(Stages, ALinearPanoramaHasTheScenesLightAndKeepsItsHighlights) {
  const auto expect_light = [&](const Image& grey, TransferCurve transfer, double light) {
    const std::vector<Camera> cameras = sweep({61, 45, 60}, 2, 25);
    Photo photo{grey};
    photo.metadata.encoding = {ColourPrimaries::display_p3, transfer};
    Stitcher stitcher(stream, {photo, photo}, {.alpha = true, .rendering = {.linear = true}});
    Layout layout = stitcher.complete(layout_of(cameras));
    for (Exposure& exposure : layout.photometry->exposures) exposure = {{1, 8, 0.5}};
    const Panorama panorama = stitcher.render(layout);
    EXPECT_EQ(panorama.metadata.encoding,
              (ColourEncoding{ColourPrimaries::display_p3, TransferCurve::linear}));
    const Image image = to_host(stream, convert(stream, panorama.image, ElementType::f32));
    const std::array expected{light, 8 * light, light / 2, 1.0};
    for (int i = 4 * 5; i < 4 * (image.width() - 5); ++i)
      ASSERT_NEAR(image.row<float>(image.height() / 2)[i] / expected[i % 4], 1, 0.003) << i;
    EXPECT_THAT([&] { panorama.save("linear.png"); }, throws<InputError>("linear light"));
  };
  expect_light(flat_image({61, 45, 3}, 128), TransferCurve::srgb, 0.21586);
  expect_light(flat_image({61, 45, 3}, 5), TransferCurve::srgb, 5 / 255.0 / 12.92);
  expect_light(flat_image({61, 45, 1}, 128), TransferCurve::gamma22, 0.21964);
  expect_light(flat_image({61, 45, 3, ElementType::u16}, 40000), TransferCurve::linear, 40000 / 65535.0);
}

TEST_P(Stages, GainsAreFoundThroughAStatedCurve) {
  std::vector<Photo> photos = render_views(scene(), three());
  for (int i = 0; i < 3; ++i) {
    const Image view = photos[i].image;
    photos[i].image = make_image(
        view.shape(), [&](int x, int y, int c) { return element(view, x, y, c) * (i == 1 ? 0.6 : 0.9); });
    photos[i].metadata.encoding.transfer = TransferCurve::linear;
  }
  const std::vector<Exposure> found =
      Stitcher(stream, photos).estimate_photometry(layout_of(three())).exposures;
  EXPECT_NEAR(found[1].gain[1] / found[0].gain[1], 1.5, 0.02);
}

}  // namespace
}  // namespace pixmoor::testing
