#include "imgproc/to_grey.h"

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(ToGrey);

TEST_P(ToGrey, FollowsBt601ForEveryPixelForm) {
  for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
    for (const int channels : {1, 3, 4}) {
      const Image source = random_image({71, 9, channels, type}, 1);
      const Image expected = make_image({71, 9, 1, ElementType::f32}, [&](int x, int y, int) {
        const auto at = [&](int channel) {
          return element(source, x, y, channel % channels) * 255 / full_scale(type);
        };
        return 0.299 * at(0) + 0.587 * at(1) + 0.114 * at(2);
      });
      const DeviceArray target = padded_array(expected.shape());
      to_grey(stream, upload_padded(source), target);
      EXPECT_LT(max_difference(to_host(stream, target), expected), 1e-3);
    }
  }
}

TEST_P(ToGrey, TakesEmptyImagesAndRefusesOtherForms) {
  EXPECT_TRUE(to_grey(stream, DeviceArray(stream, {0, 4, 3})).shape().empty());
  EXPECT_THAT([&] { to_grey(stream, DeviceArray(stream, {4, 4, 2})); }, throws<InputError>("2 x u8"));
}

}  // namespace
}  // namespace pixmoor::testing
