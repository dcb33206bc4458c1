#include "pixmoor/editor.h"

#include "testing/cameras.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Editor);

const Image& town() {
  static const Image painted = paint_scene(1536);
  return painted;
}

std::vector<Camera> row() { return sweep({321, 241, 300}, 3, 25); }

Viewport whole_view(const PanoramaEditor& editor, double step) {
  const Box box = editor.bounds();
  return {{(box.low.x + box.high.x) / 2, (box.low.y + box.high.y) / 2},
          step,
          static_cast<int>(std::lround((box.high.x - box.low.x) / step)),
          static_cast<int>(std::lround((box.high.y - box.low.y) / step))};
}

int magenta_in(const Image& picture) {
  return count_pixels(picture,
                      [](const std::uint8_t* rgb) { return rgb[0] > rgb[1] + 90 && rgb[2] > rgb[1] + 90; });
}

TEST_P(Editor, ADraftIsNearlyTheExactPictureWhichIsTheSavedProjects) {
  const std::vector<Photo> photos = render_views(town(), row());
  PanoramaEditor editor(Stitcher(stream, photos), {{layout_of(row())}, {}});
  const Vector3 grabbed = editor.direction_at({0.3, 0.1});
  editor.drag(grabbed, {0.1, -0.05});
  EXPECT_LT(squared_distance(editor.place_of(grabbed).value(), {0.1, -0.05}), 1e-18);
  Framing framing = editor.framing();
  framing.projection = Projection::panini;
  framing.fov = {60, 25};
  editor.set_framing(framing);
  editor.set_exposure(ExposureMode::global, -0.5);
  ASSERT_TRUE(editor.commit());
  const Viewport viewport = whole_view(editor, editor.full_size_step());
  const Image exact = to_host(stream, editor.exact(viewport).pixels);
  const ScratchFolder folder;
  editor.project().save(folder.path / "p.json");
  const Layout saved = Project::load(folder.path / "p.json").layouts[0];
  EXPECT_EQ(
      max_difference(exact, to_host(stream, Stitcher(stream, photos, {.alpha = true}).render(saved).image)),
      0);
  const DeviceArray draft = editor.draft(viewport).pixels;
  EXPECT_GT(psnr(to_host(stream, draft.region(0, 0, exact.width(), exact.height())), exact), 35);
  EXPECT_TRUE(editor.draft({{9, 9}, 0.01, 50, 50}).pixels.shape().empty());
}

TEST_P(Editor, AStrokeShowsAtOnceAndCanBeUndone) {
  std::vector<Photo> photos = render_views(town(), row());
  for (int y = 100; y < 120; ++y) {
    for (int x = 170; x < 190; ++x)
      std::ranges::copy(std::array{255, 0, 255}, photos[1].image.row(y) + 3 * x);
  }
  PanoramaEditor editor(Stitcher(stream, photos), {{layout_of(row())}, {}});
  const Viewport viewport = whole_view(editor, 2 * editor.full_size_step());
  const auto shown = [&] { return magenta_in(to_host(stream, editor.exact(viewport).pixels)); };
  editor.begin_stroke(1, MaskKind::keep, {180, 110}, 20);
  EXPECT_GT(shown(), 80);
  editor.begin_stroke(1, MaskKind::remove, {165, 110}, 24);
  editor.extend_stroke(1, {195, 110});
  EXPECT_EQ(magenta_in(to_host(stream, editor.draft(viewport).pixels)), 0);
  EXPECT_EQ(shown(), 0);
  EXPECT_EQ(editor.photo_at(editor.direction_of(1, {180, 110})), 2);
  const std::uint64_t removed = editor.revision();
  editor.undo();
  EXPECT_GT(shown(), 80);
  editor.set_shown(1, false);
  EXPECT_EQ(shown(), 0);
  EXPECT_FALSE(editor.can_redo());
  EXPECT_NE(editor.revision(), removed);
}

class EditorOnTheCpu : public ::testing::Test {
 protected:
  Stream stream{Device::open("cpu")};
};

TEST_F(EditorOnTheCpu, TwoUprightsOrTheHorizonLevelATiltedView) {
  for (const bool uses_horizon : {false, true}) {
    PanoramaEditor editor(Stitcher(stream, render_views(town(), row()), {.yaw = 25, .pitch = 7, .roll = -5}),
                          {{layout_of(row())}, {}});
    const auto mark = [&](Vector3 from, Vector3 to) {
      editor.level(editor.place_of(from).value(), editor.place_of(to).value());
      editor.commit();
    };
    if (uses_horizon) mark({-0.2, 0, 1}, {1, 0, 0.6});
    if (!uses_horizon) mark({-0.2, -0.2, 1}, {-0.2, 0.2, 1});
    if (!uses_horizon) mark({1, 0.3, 0.6}, {1, -0.1, 0.6});
    EXPECT_NEAR(editor.framing().pitch, 0, 1e-6);
    EXPECT_NEAR(editor.framing().roll, 0, 1e-6);
    EXPECT_NEAR(editor.framing().yaw, 25, 1);
  }
}

TEST_F(EditorOnTheCpu, TwoRoughPointsJoinAPhotoThatWasLeftOut) {
  std::vector<Camera> truth = row();
  truth[2].pose = truth[2].pose * rotation_from(0, 0, 9);
  PanoramaEditor editor(Stitcher(stream, render_views(town(), truth)),
                        {{layout_of({truth[0], truth[1]})}, {}});
  ASSERT_EQ(editor.placed_count(), 2);
  ASSERT_EQ(editor.project().left_out.size(), 1);
  for (const Vector2 first : {Vector2{190, 125}, Vector2{295, 105}}) {
    const Vector2 second = truth[2].project(truth[1].ray(first)).value();
    ASSERT_TRUE(editor.add_point(1, first, 2, {second.x + 7, second.y - 5}));
    EXPECT_LT(std::sqrt(squared_distance(editor.control_points()[0].points.back().b, second)), 0.5);
    editor.commit();
  }
  const std::vector<Camera> found = cameras_of(editor.project().layouts[0]);
  for (std::size_t i = 0; i < 3; ++i) EXPECT_LT(degrees_between(found[i].pose, truth[i].pose), 0.3) << i;
  EXPECT_TRUE(editor.project().left_out.empty());
  editor.remove_points(0, std::array<std::size_t, 2>{0, 1});
  EXPECT_TRUE(editor.control_points().empty());
  for (int step = 0; step < 3; ++step) editor.undo();
  EXPECT_EQ(editor.placed_count(), 2);
  EXPECT_FALSE(editor.can_undo());
}

TEST_F(EditorOnTheCpu, TheExposureIsSavedAsASettingThatCanBeChangedAgain) {
  std::vector<Photo> photos = render_views(town(), row());
  for (int y = 0; y < photos[1].image.height(); ++y) {
    for (std::uint8_t& value : std::span(photos[1].image.row(y), 3 * 321)) value = value * 3 / 4;
  }
  const auto picture = [&](PanoramaEditor& editor) {
    return to_host(stream, editor.exact(whole_view(editor, editor.full_size_step())).pixels);
  };
  PanoramaEditor first(Stitcher(stream, photos), {{layout_of(row())}, {}});
  const Image usual = picture(first);
  first.set_exposure(ExposureMode::off, -1);
  const Image changed = picture(first);
  EXPECT_LT(psnr(usual, changed), 25);
  const ScratchFolder folder;
  first.project().save(folder.path / "p.json");
  Project saved = Project::load(folder.path / "p.json");
  saved.layouts[0].photometry.reset();
  PanoramaEditor second(Stitcher(stream, photos), saved);
  EXPECT_EQ(second.exposure(), ExposureMode::off);
  EXPECT_EQ(second.stops(), -1);
  EXPECT_EQ(max_difference(picture(second), changed), 0);
  second.set_exposure(ExposureMode::automatic, 0);
  EXPECT_EQ(max_difference(picture(second), usual), 0);
}

TEST_F(EditorOnTheCpu, ACropStaysOnItsSceneryWhenAPhotoIsHidden) {
  PanoramaEditor editor(Stitcher(stream, render_views(town(), row())), {{layout_of(row())}, {}});
  Framing framing = editor.framing();
  framing.window = {0.5, 0.3, 0.8, 0.6};
  editor.set_framing(framing);
  editor.commit();
  const Box before = editor.kept_bounds();
  editor.set_shown(0, false);
  editor.commit();
  const double pixel = editor.full_size_step();
  EXPECT_GT(editor.bounds().low.x, before.low.x - 0.7);
  EXPECT_LT(squared_distance(editor.kept_bounds().low, before.low), 4 * pixel * pixel);
  EXPECT_LT(squared_distance(editor.kept_bounds().high, before.high), 4 * pixel * pixel);
}

TEST_F(EditorOnTheCpu, AChangeThatCannotBeRenderedIsTakenBack) {
  PanoramaEditor editor(Stitcher(stream, render_views(town(), row()), {.projection = Projection::planar}),
                        {{layout_of(row())}, {}});
  const Framing before = editor.framing();
  editor.set_framing({.projection = Projection::planar, .yaw = 120});
  EXPECT_THAT([&] { editor.commit(); }, throws<InputError>("too wide"));
  EXPECT_EQ(editor.framing(), before);
  EXPECT_FALSE(editor.can_undo());
  EXPECT_THAT([&] { editor.set_shown(3, false); }, throws<InputError>("photo 3"));
  EXPECT_THAT([&] { editor.add_point(0, {-900, 0}, 1, {}); }, throws<InputError>("outside"));
}

}  // namespace
}  // namespace pixmoor::testing
