#include "stitch/views/view_hints.h"

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

TEST(ViewHints, AreLargerOnlyForTheHalvesOfASphere) {
  Stream stream(shared_device("cpu"));
  const Image ramp = make_image({1280, 640, 3}, [](int x, int, int) { return 20 + x / 6.4; });
  const Image mask = make_image({1280, 640}, [](int, int y, int) { return y < 320 ? 0 : 255; });
  PhotoStore store(std::vector<Photo>{{.image = ramp, .mask = mask}, {ramp}});
  constexpr std::array all{0, 1};
  store.visit(stream, all, [](int, const DevicePhoto&) {});
  stream.synchronize();
  store.finish_thumbnails(all);
  MatchGraph graph;
  for (const int photo : {0, 0, 1}) {
    graph.photos.push_back(
        {.name = "", .index = photo, .width = 1280, .height = 640, .circle_radius_px = 320});
    graph.hints.push_back(hints_of(store.info(photo)));
  }

  enlarge_sphere_previews(stream, store, graph);
  const Raster<std::uint8_t>& preview = graph.hints[0].preview;
  ASSERT_EQ(preview.width, 960);
  ASSERT_EQ(preview.height, 480);
  EXPECT_EQ(preview.at(480, 239), 0) << "it is masked";
  EXPECT_NEAR(preview.at(480, 250), 120, 1);
  EXPECT_TRUE(graph.hints[1] == graph.hints[0]);
  EXPECT_TRUE(graph.hints[2] == hints_of(store.info(1)));
}

}  // namespace
}  // namespace pixmoor::testing
