#include "fixture_test.h"
#include "pixmoor/imgproc.h"

namespace pixmoor::testing {
namespace {

class OperatorsFromC : public FromC {
 protected:
  void SetUp() override {
    FromC::SetUp();
    theirs = sent(picture);
  }

  Image picture = random_image({23, 17, 3}, 1);
  DeviceArray ours = upload(stream, picture);
  pixmoor_array theirs = nullptr;
};
INSTANTIATE_TEST_SUITE_P(On, OperatorsFromC, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(OperatorsFromC, PointwiseOnesAreThoseOfTheLibrary) {
  const Image other = random_image(picture.shape(), 2);
  const Image table = random_image({256, 1, 1, ElementType::u16}, 3);
  EXPECT_TRUE(same(result_of(pixmoor_copy, theirs), ours));
  EXPECT_TRUE(
      same(fetched(made<pixmoor_array>(pixmoor_array_region, theirs, 1, 2, 5, 7)), ours.region(1, 2, 5, 7)));
  EXPECT_TRUE(same(result_of(pixmoor_convert, theirs, PIXMOOR_I16, 3, -99),
                   convert(stream, ours, ElementType::i16, 3, -99)));
  EXPECT_TRUE(same(result_of(pixmoor_convert_colours, theirs, PIXMOOR_BGR, PIXMOOR_HSV),
                   convert_colours(stream, ours, Colours::bgr, Colours::hsv)));
  EXPECT_TRUE(same(result_of(pixmoor_combine, theirs, PIXMOOR_SUBTRACT, sent(other), 1.5, 0.25, 7),
                   combine(stream, ours, Operation::subtract, upload(stream, other), {1.5, 0.25, 7})));
  EXPECT_TRUE(
      same(result_of(pixmoor_look_up, theirs, sent(table)), look_up(stream, ours, upload(stream, table))));
  EXPECT_TRUE(same(result_of(pixmoor_threshold, theirs, 90, 200, PIXMOOR_THRESHOLD_BINARY_INVERSE),
                   threshold(stream, ours, 90, 200, Threshold::binary_inverse)));
}

TEST_P(OperatorsFromC, StatisticsAreThoseOfTheLibrary) {
  const Image grey = random_image({23, 17}, 2);
  const DeviceArray level = otsu(stream, upload(stream, grey));
  EXPECT_TRUE(same(result_of(pixmoor_otsu, sent(grey)), level));
  EXPECT_TRUE(same(result_of(pixmoor_threshold_at, theirs, sent(to_host(stream, level)), 200,
                             PIXMOOR_THRESHOLD_BINARY_INVERSE),
                   threshold(stream, ours, level, 200, Threshold::binary_inverse)));
  EXPECT_TRUE(same(result_of(pixmoor_histogram, theirs, 9, 20, 200), histogram(stream, ours, 9, 20, 200)));
  EXPECT_TRUE(same(result_of(pixmoor_summarise, theirs), summarise(stream, ours)));
  const pixmoor_sauvola_options options{sizeof options, 3, 0.2, 1.1, 2, 200};
  EXPECT_TRUE(
      same(result_of(pixmoor_sauvola, theirs, &options), sauvola(stream, ours, {3, 0.2, 1.1, 2, 200})));
}

TEST_P(OperatorsFromC, WarpsAreThoseOfTheLibrary) {
  const pixmoor_sampling given{sizeof given, PIXMOOR_CUBIC, PIXMOOR_BORDER_CONSTANT, {9, 80, 200, 0}};
  const Sampling sampling{Interpolation::cubic, Border::constant, {9, 80, 200, 0}};
  const std::array affine{0.9, 0.2, 3.0, -0.1, 1.1, -2.0};
  const std::array perspective{0.9, 0.2, 3.0, -0.1, 1.1, -2.0, 0.01, 0.002, 1.0};
  EXPECT_TRUE(same(result_of(pixmoor_resize, theirs, 9, 5, PIXMOOR_AREA),
                   resize(stream, ours, {9, 5}, Interpolation::area)));
  EXPECT_TRUE(same(result_of(pixmoor_warp_affine, theirs, affine.data(), 19, 21, &given),
                   warp_affine(stream, ours, affine, {19, 21}, sampling)));
  EXPECT_TRUE(same(result_of(pixmoor_warp_perspective, theirs, perspective.data(), 19, 21, nullptr),
                   warp_perspective(stream, ours, perspective, {19, 21})));

  const pixmoor_intrinsics lens{sizeof lens, 20, 22, 11, 8, {0.2, -0.05, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06}};
  const Intrinsics camera{20, 22, 11, 8, std::to_array(lens.distortion)};
  const DeviceArray map = undistortion_map(stream, camera, {21, 15});
  EXPECT_TRUE(same(result_of(pixmoor_undistortion_map, &lens, 21, 15), map));
  EXPECT_TRUE(same(result_of(pixmoor_remap, theirs, sent(to_host(stream, map)), &given),
                   remap(stream, ours, map, sampling)));
  EXPECT_TRUE(
      same(result_of(pixmoor_undistort, theirs, &lens, &given), undistort(stream, ours, camera, sampling)));
}

TEST_P(OperatorsFromC, FiltersAreThoseOfTheLibrary) {
  EXPECT_TRUE(same(result_of(pixmoor_gaussian_blur, theirs, 2, 5, PIXMOOR_BORDER_WRAP),
                   gaussian_blur(stream, ours, 2, 5, Border::wrap)));
  EXPECT_TRUE(same(result_of(pixmoor_box_blur, theirs, 5, 2, PIXMOOR_BORDER_REFLECT),
                   box_blur(stream, ours, {5, 2}, Border::reflect)));
  EXPECT_TRUE(same(result_of(pixmoor_median_blur, theirs, 3), median_blur(stream, ours, 3)));
  EXPECT_TRUE(same(result_of(pixmoor_sobel, theirs, 2, 1, 5, PIXMOOR_BORDER_REPLICATE),
                   sobel(stream, ours, 2, 1, 5, Border::replicate)));
  EXPECT_TRUE(same(result_of(pixmoor_unsharp_mask, theirs, 1.5, 0.5), unsharp_mask(stream, ours, 1.5, 0.5)));
  EXPECT_TRUE(same(result_of(pixmoor_morphology, theirs, PIXMOOR_OPEN, 5, 3, PIXMOOR_CROSS),
                   morphology(stream, ours, Morphology::open, {5, 3}, Footprint::cross)));
}

TEST_P(OperatorsFromC, PyramidsAreThoseOfTheLibrary) {
  EXPECT_TRUE(same(result_of(pixmoor_pyramid_down, theirs), pyramid_down(stream, ours)));
  EXPECT_TRUE(same(result_of(pixmoor_pyramid_up, theirs, 45, 34), pyramid_up(stream, ours, {45, 34})));
  std::array<pixmoor_array, 3> levels{};
  EXPECT_C_OK(pixmoor_gaussian_pyramid(own_stream, theirs, levels.data(), 3));
  const std::vector<DeviceArray> gaussian = gaussian_pyramid(stream, ours, 3);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(same(fetched(kept(levels[i])), gaussian[i]));
  EXPECT_C_OK(pixmoor_laplacian_pyramid(own_stream, theirs, levels.data(), 3));
  for (pixmoor_array level : levels) kept(level);
  EXPECT_TRUE(same(result_of(pixmoor_collapse_pyramid, levels.data(), 3),
                   collapse_pyramid(stream, laplacian_pyramid(stream, ours, 3))));

  EXPECT_EQ(pixmoor_gaussian_pyramid(own_stream, nullptr, levels.data(), 3), PIXMOOR_INVALID_HANDLE);
  EXPECT_THAT(levels, ::testing::Each(nullptr));
}

TEST_P(OperatorsFromC, WriteATargetOrSayWhatIsWrong) {
  pixmoor_array target = sent(flat_image(picture.shape(), 0));
  EXPECT_C_OK(pixmoor_copy(own_stream, theirs, &target));
  EXPECT_TRUE(same(fetched(target), ours));
  EXPECT_EQ(pixmoor_pyramid_down(own_stream, theirs, &target), PIXMOOR_BAD_INPUT);
  EXPECT_TRUE(refused(pixmoor_box_blur(own_stream, theirs, 3, 3, 5, &target), "border is 5"));
  EXPECT_TRUE(
      refused(pixmoor_warp_affine(own_stream, theirs, nullptr, 23, 17, nullptr, &target), "matrix is NULL"));
  EXPECT_TRUE(refused(pixmoor_undistort(own_stream, theirs, nullptr, nullptr, &target), "camera is NULL"));
  EXPECT_TRUE(same(fetched(target), ours));
  EXPECT_TRUE(result_of(pixmoor_median_blur, sent(Image({0, 5})), 3).shape().empty());
}

}  // namespace
}  // namespace pixmoor::testing
