#include "pixmoor/photo_files.h"
#include "pixmoor/stitch.h"
#include "testing/data.h"
#include "testing/devices.h"

namespace pixmoor::testing {
namespace {

// The set is narrow and hand-held, so extra terms and a far longer lens can imitate its parallax.
TEST(LensTerms, SavingPhotosAgainDoesNotChangeTheFocalLength) {
  PIXMOOR_NEEDS_DATA("panorama/redrock");
  Stream stream(shared_device("cpu"));
  const std::vector<Photo> photos =
      read_photos(find_photo_files(std::array{data_path("panorama/redrock")}).photos);
  const auto focal_of = [&](const std::vector<Photo>& set) {
    return Stitcher(stream, set).align().layouts.at(0).photos.at(0).focal_px;
  };
  const double expected = focal_of(photos);
  for (int quality = 90; quality < 100; ++quality) {
    std::vector<Photo> saved;
    for (const Photo& photo : photos)
      saved.push_back(decode_photo(encode_image("jpg", photo.image, quality), photo.name));
    EXPECT_NEAR(focal_of(saved), expected, 0.05 * expected) << quality;
  }
}

}  // namespace
}  // namespace pixmoor::testing
