#include "imgproc/shrink.h"

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Shrink);

TEST_P(Shrink, GivesTheRoundedMeanOfEachBox) {
  for (const int channels : {1, 3, 4}) {
    const Image source = random_image({67, 23, channels}, 1);
    for (const int factor : {1, 2, 3, 7, 30}) {
      const int rows = std::min(factor, 23);
      const Image expected = make_image({67 / factor, 23 / rows, 3}, [&](int x, int y, int channel) {
        double sum = 0;
        for (int i = 0; i < factor * rows; ++i) {
          sum += element(source, x * factor + i % factor, y * rows + i / factor, channel % channels);
        }
        return sum / (factor * rows);
      });
      EXPECT_EQ(
          max_difference(to_host(stream, shrink_to_rgb(stream, upload_padded(source), factor)), expected), 0)
          << channels << " channels by " << factor;
    }
  }
}

TEST_P(Shrink, TakesEmptyImagesAndRefusesBadFactors) {
  EXPECT_TRUE(shrink_to_rgb(stream, DeviceArray(stream, {0, 4}), 2).shape().empty());
  EXPECT_THAT([&] { shrink_to_rgb(stream, DeviceArray(stream, {4, 4}), 0); },
              throws<InputError>("factor of 0"));
}

}  // namespace
}  // namespace pixmoor::testing
