#include "pixmoor/photo_size.h"

#include "base/file.h"
#include "testing/data.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

TEST(PhotoSize, IsExactForAJpegAndRoughForTheRest) {
  const ScratchFolder folder;
  write_image(folder.path / "flat.jpg", flat_image({500, 200, 3}, 9));
  EXPECT_DOUBLE_EQ(estimate_megapixels(folder.path / "flat.jpg"), 0.1);
  write_image(folder.path / "noise.tif", random_image({500, 200, 3}, 1));
  EXPECT_NEAR(estimate_megapixels(folder.path / "noise.tif"), 0.15, 0.05);
  write_file(folder.path / "cut.jpg", read_file(folder.path / "flat.jpg", 40));
  EXPECT_LT(estimate_megapixels(folder.path / "cut.jpg"), 0.001);
  EXPECT_EQ(estimate_megapixels(folder.path / "absent.jpg"), 0);
}

}  // namespace
}  // namespace pixmoor::testing
