#include "stitch/tiles/hot_pixels.h"

#include <cmath>

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(HotPixels);

TEST_P(HotPixels, GoAloneOrInPairsWhileASharpSpotStays) {
  const Shape shape{37, 11, 1, ElementType::f32};
  const auto scene = [](int x, int y, int) {
    return 100 + 900 * std::exp(-std::pow(std::hypot(x - 20, y - 5) / 0.8, 2) / 2);
  };
  const Image spoilt = make_image(shape, scene);
  for (const auto& [x, y] : {std::pair{0, 0}, {36, 4}, {8, 10}, {5, 5}, {6, 5}})
    spoilt.row<float>(y)[x] = 4000;
  spoilt.row<float>(2)[30] = 0;
  const DeviceArray cleaned = without_hot_pixels(stream, upload_padded(spoilt));
  EXPECT_LT(max_difference(to_host(stream, cleaned), make_image(shape, scene)), 1e-3);
}

TEST_P(HotPixels, TakeEmptyAndSinglePixelImages) {
  EXPECT_TRUE(without_hot_pixels(stream, DeviceArray(stream, {0, 3, 1, ElementType::f32})).shape().empty());
  const Image single = flat_image({1, 1, 1, ElementType::f32}, 7);
  EXPECT_EQ(max_difference(to_host(stream, without_hot_pixels(stream, upload(stream, single))), single), 0);
}

}  // namespace
}  // namespace pixmoor::testing
