#include "features/picture_batch.h"

#include "testing/devices.h"
#include "testing/features.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(DetectorBatch);

constexpr int width = 131;
constexpr int height = 97;
constexpr int count = 4;

/// Two parts of a town, a flat picture, and dots that overflow SIFT's buffers.
Image pictures() {
  const Image& whole = town();
  return make_image({width, count * height}, [&](int x, int y, int) {
    if (y / height == 1) return 90.0;
    if (y / height == 2) return x % 4 < 2 && y % 4 < 2 ? 255.0 : 0.0;
    return element(whole, x + y / height * 30, y % height + 60, 0);
  });
}

TEST_P(DetectorBatch, GivesEachPictureWhatItWouldGetAlone) {
  const DeviceArray all = upload_padded(pictures());
  const DeviceArray masks =
      upload_padded(make_image(all.shape(), [](int x, int y, int) { return (x + y) / 40 % 3; }));
  const auto picture_of = [](const DeviceArray& array, int i) {
    return array.height() > height ? array.region(0, i * height, width, height) : array;
  };
  for (const DeviceArray& mask : {DeviceArray(), masks, picture_of(masks, 0)}) {
    const bool doubles = mask.height() != height;
    const std::uint64_t waits = device.counters().host_waits;
    const std::vector blobs = sift_batch(stream, all, count, {.double_image = doubles, .mask = mask});
    const std::vector corners =
        orb_batch(stream, all, count, {.max_features = 90, .spread = doubles, .mask = mask});
    EXPECT_EQ(device.counters().host_waits, waits);
    for (int i = 0; i < count; ++i) {
      const DeviceArray one = picture_of(all, i);
      for (const auto& [batched, alone] :
           {std::pair(blobs[i], sift(stream, one, {.double_image = doubles, .mask = picture_of(mask, i)})),
            {corners[i],
             orb(stream, one, {.max_features = 90, .spread = doubles, .mask = picture_of(mask, i)})}}) {
        const HostFeatures found = fetch(stream, batched);
        const HostFeatures expected = fetch(stream, alone);
        ASSERT_EQ(found.keypoints, expected.keypoints) << i;
        EXPECT_EQ(max_difference(found.descriptors, expected.descriptors), 0);
        EXPECT_TRUE(i % 3 != 0 || !found.keypoints.empty());
      }
    }
    EXPECT_EQ(match(stream, blobs[3], blobs[3], {.ratio = 1}).read(stream).size(), blobs[3].size(stream));
  }
}

TEST_P(DetectorBatch, TakesNoPicturesOrTinyOnesAndNamesAWrongCount) {
  const DeviceArray tiny = upload(stream, random_image({4, 12}, 1));
  for (const auto& found : {sift_batch(stream, tiny, 3), orb_batch(stream, tiny, 3)}) {
    ASSERT_EQ(found.size(), 3U);
    EXPECT_EQ(found[2].size(stream), 0);
  }
  EXPECT_TRUE(sift_batch(stream, DeviceArray(), 0).empty());
  EXPECT_THAT([&] { orb_batch(stream, tiny, 5); }, throws<InputError>("cannot hold 5 pictures"));
}

}  // namespace
}  // namespace pixmoor::testing
