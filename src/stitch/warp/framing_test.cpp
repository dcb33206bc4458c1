#include "stitch/warp/framing.h"

#include "pixmoor/names.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Framings);

/// A colour that tells its direction, to about half a degree for each level.
Vector3 colour_of(Vector3 direction) { return normalized(direction) * 110 + Vector3{128, 128, 128}; }

/// Six photos that see the whole sphere.
struct Cube {
  Cube() {
    for (const auto& [yaw, pitch] : {std::pair{0, 0}, {90, 0}, {180, 0}, {270, 0}, {0, 90}, {0, -90}}) {
      const Camera& camera = cameras.emplace_back(Camera{101, 103, 40, 0, rotation_from(yaw, pitch, 0)});
      photos.push_back(
          {paint_pixels(101, 103, [&](int x, int y) { return colour_of(camera.ray({1.0 * x, 1.0 * y})); })});
    }
  }

  std::vector<Camera> cameras;
  std::vector<Photo> photos;
};

/// The textbook formulas, from a longitude and a latitude.
Point projected(Projection projection, double across, double down) {
  const double stereographic = 2 / (1 + std::cos(down) * std::cos(across));
  const double panini = 2 / (1 + std::cos(across));
  switch (projection) {
    case Projection::planar:
      return {std::tan(across), std::tan(down) / std::cos(across)};
    case Projection::cylindrical:
      return {across, std::tan(down)};
    case Projection::mercator:
      return {across, std::log(std::tan(pi / 4 + down / 2))};
    case Projection::stereographic:
      return {stereographic * std::cos(down) * std::sin(across), stereographic * std::sin(down)};
    case Projection::panini:
      return {panini * std::sin(across), panini * std::tan(down)};
    case Projection::transverse_mercator:
      return {std::atanh(std::cos(down) * std::sin(across)), std::atan2(std::tan(down), std::cos(across))};
    default:
      return {across, down};
  }
}

TEST_P(Framings, EachProjectionShowsEachDirectionWhereItsFormulaSays) {
  const Cube cube;
  for (std::size_t number = 1; number < names_of<Projection>.size(); ++number) {
    const auto projection = static_cast<Projection>(number);
    Stitcher stitcher(stream, cube.photos,
                      {.projection = projection,
                       .width = 151,
                       .parallax = Parallax::off,
                       .exposure = ExposureMode::off,
                       .yaw = 160,
                       .pitch = 35,
                       .roll = -20,
                       .fov = {140, 100}});
    const Image picture = to_host(stream, stitcher.render(layout_of(cube.cameras)).image);
    const double step = 2 * projected(projection, radians(70), 0).x / 151;
    EXPECT_NEAR(picture.height(), 2 * projected(projection, 0, radians(50)).y / step, 0.51);
    for (const double across : {-1.1, -0.3, 0.0, 0.8}) {
      for (const double down : {-0.4, 0.1, 0.45}) {
        const Point place = projected(projection, across, down);
        const Vector3 expected = colour_of(rotation_from(160, 35, -20) *
                                           Vector3{std::sin(across), std::tan(down), std::cos(across)});
        const auto found = [&](int channel) {
          return element(picture, static_cast<int>(place.x / step + 75.5),
                         static_cast<int>(place.y / step + picture.height() / 2.0), channel);
        };
        EXPECT_LT(length(Vector3{found(0), found(1), found(2)} - expected), 3.5)
            << name_of(projection) << " " << across << " " << down;
      }
    }
  }
}

TEST_P(Framings, MasksAndHiddenPhotosDecideWhatIsShownAndSurviveAFile) {
  std::vector<Photo> photos;
  for (int i = 0; i < 3; ++i)
    photos.push_back({make_image({241, 181, 3}, [&](int, int, int c) { return c == i ? 200 : 0; })});
  std::vector<Camera> cameras(3, {241, 181, 240});
  cameras[0].pose = rotation_from(-20, 0, 0);
  cameras[2].pose = rotation_from(20, 0, 0);
  Project project{{layout_of(cameras)}, {}};
  Layout& layout = project.layouts[0];
  layout.photos[2].is_shown = false;
  layout.photos[1].masks = {{MaskKind::remove, {{100, 30}, {130, 30}}, 12},
                            {MaskKind::remove, {{190, 80}, {220, 80}, {220, 110}, {190, 110}}},
                            {MaskKind::keep, {{20, 140}}, 14}};
  layout.framing = {.projection = Projection::planar,
                    .fov = {2 * std::atan(150.5 / 240) / radians(1), 0},
                    .size = {301, 181}};
  const ScratchFolder folder;
  for (PlacedPhoto& photo : layout.photos) photo.name = (folder.path / photo.name).string();
  project.save(folder.path / "p.json");
  ASSERT_EQ(Project::load(folder.path / "p.json"), project);
  Stitcher stitcher(stream, photos,
                    {.alpha = true, .rendering = {.bands = 1}, .exposure = ExposureMode::off});
  const Image picture = to_host(stream, stitcher.render(layout).image);
  // The middle photo's pixel x is the picture's x + 30.
  const auto at = [&](int x, int y) {
    return std::vector(picture.row(y) + 4 * (x + 30), picture.row(y) + 4 * (x + 31));
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(at(115, 30), ElementsAre(200, 0, 0, 255));
  EXPECT_THAT(at(20, 140), ElementsAre(0, 200, 0, 255));
  EXPECT_THAT(at(15, 60), ElementsAre(200, 0, 0, 255));
  EXPECT_THAT(at(260, 90), ElementsAre(0, 0, 0, 0));
  for (int x = 180; x < 230; ++x) ASSERT_EQ(at(x, 95)[3], x >= 190 && x < 220 ? 0 : 255) << x;
}

TEST(Framing, AnglesComeBackFromTheirRotation) {
  for (const auto& [yaw, pitch, roll] : {std::array{10.0, 20.0, 30.0}, {-170, -89, 100}, {40, 90, 10}}) {
    Framing found;
    set_orientation(found, rotation_from(yaw, pitch, roll));
    EXPECT_THAT(orientation_of(found).values,
                ::testing::Pointwise(::testing::DoubleNear(1e-9), rotation_from(yaw, pitch, roll).values));
  }
}

TEST(Framing, OptionsTakeThePlaceOfTheLayoutsOneByOne) {
  Layout layout = layout_of(Cube().cameras);
  layout.framing = {.projection = Projection::panini,
                    .yaw = 30,
                    .pitch = 5,
                    .fov = {150, 0},
                    .size = {300, 200},
                    .window = {0.5, 0, 1, 0.5}};
  EXPECT_EQ(plan_frame(layout, {}).window, (Rect{150, 0, 150, 100}));
  EXPECT_EQ(plan_frame(layout, {.width = 75}).window, (Rect{75, 0, 75, 50}));
  EXPECT_EQ(framing_of(layout, {.pitch = 0, .fov = {90, 60}}),
            (Framing{.projection = Projection::panini, .yaw = 30, .fov = {90, 60}}));
  EXPECT_EQ(plan_frame(layout, {.full_sphere = true, .width = 100}).window, (Rect{0, 0, 100, 50}));
  layout.framing.reset();
  EXPECT_EQ(plan_frame(layout, {.fov = {90, 0}}).canvas.projection, Projection::planar);
  EXPECT_EQ(plan_frame(layout, {.width = 300, .fov = {90, 0}}).canvas.height, 200);
  EXPECT_TRUE(plan_frame(layout, {.yaw = 10}).canvas.wraps);
  EXPECT_EQ(framing_of(layout, {.projection = Projection::stereographic, .yaw = 10}).value().pitch, -90);
  EXPECT_THAT([&] { plan_frame(layout, {.projection = Projection::planar, .fov = {180, 0}}); },
              throws<InputError>("cannot show 180"));
  EXPECT_THAT([&] { plan_frame(layout, {.projection = Projection::spherical, .fov = {90, 200}}); },
              throws<InputError>("200 degrees down"));
}

}  // namespace
}  // namespace pixmoor::testing
