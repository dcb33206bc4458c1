#include "pixmoor/project.h"

#include "base/file.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

namespace fs = std::filesystem;

// As the first release wrote it. Every later one must open it.
constexpr const char* version_1 = R"({"format": "pixmoor-project", "version": 1, "projection": "auto",
"panoramas": [
 {"model": "rotation", "rms_px": 0.5, "overlaps": [{"a": 0, "b": 1, "matches": 40, "rms_px": 0.5}], "images": [
  {"path": "in/a.jpg", "index": 0, "width": 80, "height": 60, "lens": "rectilinear", "distortion": -0.01,
   "focal_px": 70, "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]},
  {"path": [233, 46, 106, 112, 103], "index": 2, "width": 60, "height": 80, "lens": "fisheye", "distortion": 0,
   "odd_distortion": [0.01, 0.02], "centre_offset": [1, 2], "focal_px": 50, "rotation": [0, 0, 1, 0, 1, 0, -1, 0, 0]}]},
 {"model": "flat", "rms_px": 0, "overlaps": [], "images": [
  {"path": "c.png", "index": 3, "width": 80, "height": 60, "lens": "rectilinear", "distortion": 0,
   "homography": [1, 0, 5, 0, 1, 6, 0, 0, 1]}]}],
"left_out": [{"path": "b.jpg", "index": 1, "reason": "it overlaps no other photo"}]})";

class Projects : public ::testing::Test {
 protected:
  Project load(const std::string& text, const char* name = "p.json") const {
    write_file(folder.path / name, text);
    return Project::load(folder.path / name);
  }
  void expect_refused(std::string text, const std::string& old, const std::string& changed,
                      const std::string& cause, const char* name = "p.json") const {
    text.replace(text.find(old), old.size(), changed);
    EXPECT_THAT([&] { load(text, name); },
                ::testing::AllOf(throws<InputError>(name), throws<InputError>(cause)));
  }

  ScratchFolder folder;
};

TEST_F(Projects, VersionOneOpensWholeAndIsSavedAsItWas) {
  const Project project = load(version_1);
  ASSERT_EQ(project.layouts.size(), 2U);
  const std::string name = (folder.path / path_of_bytes("\xE9.jpg")).string();
  const PlacedPhoto expected{
      name, 2, 60, 80, Lens::fisheye, 0, {0.01, 0.02}, {1, 2}, 50, {0, 0, 1, 0, 1, 0, -1, 0, 0}};
  EXPECT_EQ(project.layouts[0].photos[1], expected);
  EXPECT_EQ(project.layouts[0].overlaps, (std::vector<Overlap>{{0, 1, 40, 0.5}}));
  EXPECT_EQ(project.layouts[1].photos[0].homography[5], 6);
  EXPECT_EQ(project.left_out.at(0).index, 1);
  project.save(folder.path / "again.json");
  EXPECT_EQ(Project::load(folder.path / "again.json"), project);
  EXPECT_EQ(load(std::string("\xEF\xBB\xBF") + version_1), project);
}

TEST_F(Projects, MistakesAreNamed) {
  expect_refused(version_1, "\"version\": 1", "\"version\": 3", "update pixmoor");
  expect_refused(version_1, "pixmoor-project", "other", "not a pixmoor project");
  expect_refused(version_1, "-0.01", "-0,01", "line 4");
  expect_refused(version_1, "\"width\": 60", "\"width\": \"60\"",
                 "panoramas[0].images[1].width must be a number");
  expect_refused(version_1, "\"focal_px\": 70,", "", "images[0].focal_px is missing");
  expect_refused(version_1, "[1, 0, 0, 0, 1", "[1, 1, 0, 0, 1", "line 4: in/a.jpg: its rotation");
  expect_refused(version_1, "[1, 0, 5, 0, 1", "[0, 0, 5, 0, 1", "c.png: its homography");
  expect_refused(version_1, "\"b\": 1", "\"b\": 2", "overlaps[0].b");
  expect_refused(version_1, "[1, 2]", std::string(100000, '['), "nested");
}

TEST_F(Projects, ControlPointsPhotometryAndSeamsAreReadAsPeopleWriteThem) {
  std::string text = version_1;
  text.replace(text.find("\"overlaps\""), 0,
               R"("control_points": [{"a": 0, "b": 1, "points": [[1, 2, 3, 4.5]]}],
    "photometry": {"checksum": 0, "gamma": 2.2, "offset": 0, "exposures": [
      {"gain": [1, 1, 1], "vignetting": [0, 0]}, {"gain": [2, 1, 1], "vignetting": [-0.5, 0]}]},
    "seams": {"checksum": 4000000000, "projection": "planar", "extent": [-1, -1, 2, 2],
      "orientation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "width": 3, "rows": [[0, 2, 1, 1], [-1, 3]]},)");
  Project project = load(text);
  const Layout& layout = project.layouts[0];
  EXPECT_EQ(layout.control_points, (std::vector<PhotoPair>{{0, 1, {{{1, 2}, {3, 4.5}}}}}));
  EXPECT_EQ(layout.photometry.value().exposures[1], (Exposure{{2, 1, 1}, {-0.5, 0}}));
  EXPECT_EQ(layout.seams.value().labels, (Raster<int>{3, 2, {0, 0, 1, -1, -1, -1}}));
  project.layouts[0].photos[1].displacement = {2, 2, {{1, 2}, {3, 4}, {5, 6}, {7, 0.1}}};
  project.layouts[0].photos[1].circle_radius_px = 29;
  project.save(folder.path / "again.json");
  EXPECT_EQ(Project::load(folder.path / "again.json"), project);
  project.use_photos(std::vector<fs::path>{"1", "2", "3"});
  EXPECT_TRUE(layout.control_points.empty() && !layout.photometry && !layout.seams);

  expect_refused(text, "3, 4.5]", "3]", "control_points[0].points[0]");
  expect_refused(text, "3, 4.5]", "300, 4.5]", "lies outside");
  expect_refused(text, "[2, 1, 1], \"v", "[0, 1, 1], \"v", "its gain");
  expect_refused(text, "[-1, 3]", "[-1, 2]", "seams.rows[1]");
  expect_refused(text, "[-1, 3]", "[2, 3]", "labels");
  expect_refused(text, "\"index\": 2", "\"index\": 0", "unlike any other file's");
}

TEST_F(Projects, OtherPhotosAreMatchedByNameOrElseByOrder) {
  const auto used = [&](const std::vector<fs::path>& files) { return load(version_1).use_photos(files); };
  using Paths = std::vector<fs::path>;
  const fs::path latin = path_of_bytes("x/\xE9.tif");
  EXPECT_EQ(used({"x/c.tif", latin, "x/z.tif", "x/a.tif"}), (Paths{"x/a.tif", latin, "x/c.tif"}));
  EXPECT_EQ(used({"1", "2", "3", "4"}), (Paths{"1", "3", "4"}));
  EXPECT_EQ(used({"1", "2", "3"}), (Paths{"1", "2", "3"}));
  EXPECT_EQ(used({}).at(0), folder.path / "in/a.jpg");
  EXPECT_THAT([&] { used({"1", "2"}); }, throws<InputError>("places 3 photos, but 2"));
}

TEST_F(Projects, HuginsLinesAreReadAsPeopleSaveThem) {
  const std::string text =
      "# made by hand\r\np f2 w3000 h1500 v360 n\"TIFF_m c:LZW\"\r\n\r\ni w800 h600 f0 v90 Ra0 Eev1.5 y0 p0 "
      "r0 b0 Vm5 n\"a b.jpg\"\r\n"
      "  i\tw800 h600 f0 v=0 y+90 p0 r0 b=0 d5 n\"sub\\\\c.jpg\"\r\nc n0 N1 x1 y2 X3 Y4 t0\r\n";
  const Project project = load(text, "p.pto");
  EXPECT_EQ(project.layouts.at(0).framing,
            (Framing{.projection = Projection::spherical, .fov = {360, 0}, .size = {3000, 1500}}));
  EXPECT_EQ(project.layouts.at(0).control_points, (std::vector<PhotoPair>{{0, 1, {{{1, 2}, {3, 4}}}}}));
  EXPECT_EQ(load("p f5 TFLOAT\ni w80 h60 v50 n\"a\"", "p.pto").projection, Projection::mercator);
  const PlacedPhoto& second = project.layouts.at(0).photos.at(1);
  EXPECT_EQ(fs::path(second.name).lexically_normal(), folder.path / "sub/c.jpg");
  EXPECT_NEAR(second.focal_px, 400, 1e-9);
  EXPECT_NEAR(second.rotation[2], 1, 1e-9);
  EXPECT_EQ(second.centre_offset[0], 5);
  expect_refused(text, "v360", "v360 S1,2,3", "line 2: the crop S", "p.pto");
  expect_refused(text, " Y4", "", "line 6: the control point has no Y", "p.pto");
  expect_refused(text, "d5", "g800 t600", "line 5: sub//c.jpg: its shear", "p.pto");
  expect_refused(text, "v90", "v90,5", "line 4: v is '90,5'", "p.pto");
  expect_refused(text, "v=0", "v=1", "line 5: v=1", "p.pto");
  expect_refused(text, "f0 v90", "f4 v90", "lens type", "p.pto");
  expect_refused(text, "v90", "v190", "line 4: a b.jpg: its focal length", "p.pto");
  expect_refused(text, "w800", "w-800", "line 4: the image's w and h", "p.pto");
}

TEST_F(Projects, CamerasComeBackFromHugin) {
  std::vector<Camera> turning = sweep({800, 600, 700, -0.05}, 3, 30);
  turning[1] = {600,    800, 400, 0.02, rotation_from(30, 10, 95), Lens::fisheye, false, {0.01, -0.005},
                {3, -4}};
  turning[2] = {600, 800, 300, 0.02, rotation_from(70, 10, 5), Lens::equisolid};
  std::vector<Camera> flat(3, {800, 600, 1000, 0.01, {}, Lens::rectilinear, true});
  flat[1].pose = with_determinant_one({{1.01, 0.02, 0.5, -0.01, 0.99, 0.1, 0.01, 0, 1}});
  flat[2].pose = with_determinant_one({{-1.1, 0.1, 0.2, -0.1, -1.1, 0.4, 0.02, -0.05, 1}});
  for (const std::vector<Camera>& cameras : {turning, flat}) {
    EXPECT_LT(write_pto(layout_of(cameras), folder.path / "p.pto"), 0.3);
    const std::vector<Camera> back = cameras_of(Project::load(folder.path / "p.pto").layouts.at(0));
    for (int i = 1; i < 3; ++i) {
      const auto in_first = [&](const std::vector<Camera>& all) {
        return all[0].project(all[i].ray({100, 500})).value_or(Point());
      };
      EXPECT_LT(squared_distance(in_first(back), in_first(cameras)), cameras[0].is_flat ? 0.5 : 1e-10);
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
