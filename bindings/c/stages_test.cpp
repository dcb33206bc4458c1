#include <algorithm>
#include <string>
#include <tuple>

#include "fixture_test.h"
#include "pixmoor/stitch.h"
#include "synthetic/scene.h"
#include "testing/data.h"

namespace pixmoor::testing {
namespace {

class StagesFromC : public FromC {
 protected:
  void SetUp() override {
    FromC::SetUp();
    static const std::vector<Photo> photos =
        render_views(paint_scene(1536, 1), sweep({241, 181, 240}, 2, 25));
    for (int i = 0; i < 2; ++i) write_image(scratch.path / (std::to_string(i) + ".png"), photos[i].image);
  }

  pixmoor_stitcher stitcher_with(const pixmoor_stitch_options* options) {
    const std::string name = scratch.path.string();
    const char* folder = name.c_str();
    return made<pixmoor_stitcher>(pixmoor_stitcher_from_files, own_stream, &folder, 1, options);
  }
  Image rendered(pixmoor_stitcher stitcher, pixmoor_project project) {
    return fetched(made<pixmoor_array>(
        pixmoor_panorama_image, made<pixmoor_panoramas>(pixmoor_stitcher_render, stitcher, project, 0), 0));
  }

  ScratchFolder scratch;
};
INSTANTIATE_TEST_SUITE_P(On, StagesFromC, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(StagesFromC, OptionsAreThoseOfTheLibrary) {
  pixmoor_matching_options matching = PIXMOOR_MATCHING_DEFAULTS;
  pixmoor_optimise_options optimisation = PIXMOOR_OPTIMISE_DEFAULTS;
  pixmoor_photometry_options photometry = PIXMOOR_PHOTOMETRY_DEFAULTS;
  pixmoor_seam_options seams = PIXMOOR_SEAM_DEFAULTS;
  pixmoor_render_options rendering = PIXMOOR_RENDER_DEFAULTS;
  pixmoor_stitch_options given = PIXMOOR_STITCH_DEFAULTS;
  StitchOptions options{.projection = Projection::cylindrical,
                        .lens = Lens::rectilinear,
                        .parallax = Parallax::off,
                        .yaw = 3,
                        .roll = 0,
                        .fov = {60, 30}};
  given.projection = PIXMOOR_CYLINDRICAL;
  given.lens = PIXMOOR_LENS_RECTILINEAR;
  given.parallax = PIXMOOR_PARALLAX_OFF;
  given.yaw = {1, 3};
  given.pitch = {0, 45};
  given.roll = {1, 0};
  std::ranges::copy(options.fov, given.fov);
  options.matching.detector.max_features = matching.max_features = 300;
  optimisation.refine_distortion = options.optimisation.refine.distortion = false;
  options.photometry.samples_per_overlap = photometry.samples_per_overlap = 50;
  options.seams.max_passes = seams.max_passes = 0;
  options.rendering.bands = rendering.bands = 2;
  std::tie(given.matching, given.optimisation, given.photometry, given.seams, given.rendering) =
      std::tuple(&matching, &optimisation, &photometry, &seams, &rendering);

  pixmoor_stitcher stitcher = stitcher_with(&given);
  EXPECT_TRUE(same(rendered(stitcher, made<pixmoor_project>(pixmoor_stitcher_align, stitcher)),
                   stitch(Stitcher::from_files(stream, {scratch.path}, options)).panoramas[0].image));
  seams.size = 0;
  EXPECT_TRUE(
      refused(pixmoor_stitcher_from_arrays(own_stream, nullptr, 0, &given, &stitcher), "options.seams.size"));
}

TEST_P(StagesFromC, ChangedResultsAreRenderedAndSaved) {
  Stitcher ours = Stitcher::from_files(stream, {scratch.path});
  MatchGraph expected = ours.match();
  expected.pairs[0].points.resize(40);
  Layout layout = optimise(expected).layouts[0];
  layout.photos[1].distortion = 0.01;
  layout.photometry = ours.estimate_photometry(layout);
  layout.photometry->exposures[1].gain[2] = 0.5;
  layout.seams = ours.find_seams(layout);
  std::ranges::replace(layout.seams->labels.cells, 1, 0);
  const DeviceArray picture = ours.render(layout).image;

  pixmoor_stitcher stitcher = stitcher_with(nullptr);
  auto* graph = made<pixmoor_match_graph>(pixmoor_stitcher_match, stitcher);
  const auto points = listed<pixmoor_control_point>(pixmoor_match_graph_read, graph);
  ASSERT_GT(points.size(), 40);
  graph = made<pixmoor_match_graph>(pixmoor_match_graph_with_points, graph, points.data(), 40);
  auto* project = made<pixmoor_project>(pixmoor_optimise, graph, nullptr);
  auto camera = sized<pixmoor_camera_info>();
  EXPECT_C_OK(pixmoor_project_camera(project, 0, 1, &camera));
  EXPECT_C_OK(pixmoor_project_set_camera(project, 0, 1, camera.focal_px, 0.01, camera.matrix));

  auto exposure = sized<pixmoor_exposure>();
  EXPECT_TRUE(refused(pixmoor_project_exposure(project, 0, 1, &exposure), "no photometry"));
  EXPECT_C_OK(pixmoor_stitcher_estimate_photometry(stitcher, project, 0));
  EXPECT_C_OK(pixmoor_project_exposure(project, 0, 1, &exposure));
  exposure.gain[2] = 0.5;
  EXPECT_C_OK(pixmoor_project_set_exposure(project, 0, 1, &exposure));

  EXPECT_C_OK(pixmoor_stitcher_find_seams(stitcher, project, 0));
  auto info = sized<pixmoor_layout_info>();
  EXPECT_C_OK(pixmoor_project_describe(project, 0, &info));
  EXPECT_EQ(std::tuple(info.cameras, info.has_photometry, info.seam_columns, info.rms_px),
            std::tuple(2, 1, layout.seams->labels.width, layout.rms_px));
  auto labels = listed<int32_t>(pixmoor_project_labels, project, 0);
  std::ranges::replace(labels, 1, 2);
  EXPECT_TRUE(
      refused(pixmoor_project_set_labels(project, 0, labels.data(), std::ssize(labels)), "no camera 2"));
  std::ranges::replace(labels, 2, 0);
  EXPECT_C_OK(pixmoor_project_set_labels(project, 0, labels.data(), std::ssize(labels)));
  EXPECT_TRUE(same(rendered(stitcher, project), picture));

  const ScratchFolder outputs;
  const std::string saved = (outputs.path / "project.json").string();
  const std::string written = (outputs.path / "panorama.png").string();
  EXPECT_C_OK(pixmoor_project_save(project, saved.c_str()));
  project = made<pixmoor_project>(pixmoor_project_load, saved.c_str());
  stitcher = made<pixmoor_stitcher>(pixmoor_stitcher_from_project, own_stream, project, nullptr);
  EXPECT_TRUE(refused(pixmoor_stitcher_write(stitcher, project, 1, written.c_str(), 92), "no layout 1"));
  EXPECT_C_OK(pixmoor_stitcher_write(stitcher, project, 0, written.c_str(), 92));
  EXPECT_TRUE(same(read_photo(written).image, ours.render(Project::load(saved).layouts[0]).image));
}

}  // namespace
}  // namespace pixmoor::testing
