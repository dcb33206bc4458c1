#include <gtest/gtest.h>

#include "testing/images.h"

namespace pixmoor::testing {
namespace {

// libtiff reads the files. One row is one strip, so the widths reach each change of the codes' width, and the
// end of a full table, with an odd and an even number of bytes.
TEST(Lzw, LibtiffReadsStripsOfEveryLength) {
  std::vector<Image> images{
      flat_image({3000, 64, 3}, 0), random_image({1501, 67, 4}, 1),
      make_image({2001, 63, 3}, [](int x, int y, int c) { return (x * y / 97 + c) % 256; })};
  for (const int middle : {12, 170, 512, 1200, 2630}) {
    for (int width = std::max(1, middle - 60); width < middle + 60; ++width)
      images.push_back(random_image({width, 1, 3}, 2));
  }
  for (const Image& image : images) {
    const Photo read = decode_photo(encode_image("tif", image), "a.tif");
    ASSERT_EQ(max_difference(read.image, converted(image, 3, ElementType::u8)), 0) << image.width();
  }
}

}  // namespace
}  // namespace pixmoor::testing
