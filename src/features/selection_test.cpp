#include <array>
#include <vector>

#include "pixmoor/features.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(FeatureSelection);

TEST_P(FeatureSelection, TakesTheNamedRowsInTheirOrder) {
  std::vector<Keypoint> keypoints;
  for (int i = 0; i < 70; ++i) keypoints.push_back({1.0F * i, 2.0F * i, 3, 4, 5, -i});
  const std::array indices{69, 0, 33, 33, 7};
  for (const Shape shape : {Shape{128, 70}, {32, 70}, {33, 70, 1, ElementType::f32}}) {
    const Image descriptors = random_image(shape, 1);
    const Features all(stream, keypoints, descriptors);
    const Features some = all.select(stream, indices);
    const Image expected = make_image({shape.width, 5, 1, shape.type}, [&](int x, int y, int) {
      return element(descriptors, x, indices[y], 0);
    });
    EXPECT_EQ(max_difference(to_host(stream, some.descriptors(stream)), expected), 0);
    EXPECT_THAT(some.keypoints(stream), ::testing::ElementsAre(keypoints[69], keypoints[0], keypoints[33],
                                                               keypoints[33], keypoints[7]));
    EXPECT_EQ(match(stream, some, all).read(stream).at(2).train, 33);
    EXPECT_EQ(all.select(stream, {}).descriptors(stream).shape(), (Shape{shape.width, 0, 1, shape.type}));
    EXPECT_THAT([&] { all.select(stream, std::array{70}); }, throws<InputError>("no feature 70 among 70"));
  }
}

}  // namespace
}  // namespace pixmoor::testing
