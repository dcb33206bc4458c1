#include "pixmoor/inspection.h"

#include <algorithm>
#include <tuple>

#include "fixture_test.h"
#include "pixmoor/compare.h"

namespace pixmoor::testing {
namespace {

using InspectionFromC = FromC;
INSTANTIATE_TEST_SUITE_P(On, InspectionFromC, ::testing::ValuesIn(device_ids()), test_name);

/// Smooth noise, seen from that offset.
Image texture(int left, int top, int width, int height) {
  static const Image noise = blurred(random_image({96, 80}, 1), 1.5);
  return make_image({width, height}, [&](int x, int y, int) {
    return std::clamp(3 * element(noise, x + left, y + top, 0) - 255, 0.0, 255.0);
  });
}

TEST_P(InspectionFromC, OperatorsAreThoseOfTheLibrary) {
  const Image picture = texture(0, 0, 37, 29);
  const Image kernel = random_image({4, 3, 1, ElementType::f32}, 2);
  const DeviceArray ours = upload(stream, picture);
  pixmoor_array theirs = sent(picture);
  const pixmoor_filter_options filter{sizeof filter, 3, 0, PIXMOOR_BORDER_REPLICATE, 5, 1};
  EXPECT_TRUE(same(result_of(pixmoor_filter_2d, theirs, sent(kernel), &filter),
                   filter_2d(stream, ours, upload(stream, kernel), {3, 0, 5, Border::replicate, true})));
  EXPECT_TRUE(
      same(result_of(pixmoor_canny, theirs, 500, 1500, 5, 1), canny(stream, ours, 500, 1500, {5, true})));

  const pixmoor_fisheye_intrinsics lens{sizeof lens, 20, 22, 18, 14, {0.1, 0.02, 0.03, 0.04}, 10, 11, 17, 13};
  const FisheyeIntrinsics camera{20, 22, 18, 14, std::to_array(lens.distortion)};
  EXPECT_TRUE(same(result_of(pixmoor_fisheye_undistortion_map, &lens, 21, 15),
                   fisheye_undistortion_map(stream, camera, {21, 15}, {10, 11, 17, 13})));
  EXPECT_TRUE(same(result_of(pixmoor_undistort_fisheye, theirs, &lens, nullptr),
                   undistort_fisheye(stream, ours, camera, {10, 11, 17, 13})));
}

TEST_P(InspectionFromC, MeasuresComponents) {
  // Two boxes that touch at a corner.
  const Image mask = make_image(
      {15, 9}, [](int x, int y, int) { return (x < 2 && y < 3) || (x >= 2 && x < 7 && y >= 3 && y < 7); });
  const auto found = listed<pixmoor_connected_component>(
      pixmoor_component_statistics, own_stream, sent(result_of(pixmoor_connected_components, sent(mask), 4)));
  ASSERT_EQ(found.size(), 2);
  const auto [label, x, y, width, height, area, centroid_x, centroid_y] = found[1];
  EXPECT_EQ(std::tuple(label, x, y, width, height, area, centroid_x, centroid_y),
            std::tuple(2, 2, 3, 5, 4, 20, 4.0, 4.5));
}

TEST_P(InspectionFromC, FindsAPatternAndAShift) {
  pixmoor_array picture = sent(texture(0, 0, 64, 48));
  pixmoor_array pattern = sent(texture(21, 9, 19, 17));
  const pixmoor_peak_options three{sizeof three, 3, -1, 4};
  const auto found = listed<pixmoor_peak>(pixmoor_find_template, own_stream, picture, pattern, nullptr);
  const auto peaks = listed<pixmoor_peak>(pixmoor_find_peaks, own_stream,
                                          sent(result_of(pixmoor_match_template, picture, pattern)), &three);
  ASSERT_EQ(std::tuple(found.size(), peaks.size()), std::tuple(1, 3));
  for (const pixmoor_peak& best : {found[0], peaks[0]}) {
    EXPECT_NEAR(best.x, 21, 0.2);
    EXPECT_NEAR(best.y, 9, 0.2);
    EXPECT_NEAR(best.score, 1, 1e-3);
  }

  pixmoor_peak shift{};
  EXPECT_C_OK(pixmoor_phase_correlate(own_stream, picture, sent(texture(3, 5, 64, 48)), 1, &shift));
  const PhaseShift expected =
      phase_correlate(stream, upload(stream, texture(0, 0, 64, 48)), upload(stream, texture(3, 5, 64, 48)));
  EXPECT_EQ(std::tuple(shift.x, shift.y, shift.score), std::tuple(expected.x, expected.y, expected.response));
}

TEST_P(InspectionFromC, DifferencesAreThoseOfTheLibrary) {
  const Image good = texture(5, 5, 80, 64);
  const Image bad = texture(2, 7, 80, 64);
  for (int y = 30; y < 33; ++y) std::fill_n(bad.row(y) + 20, 25, 255);
  const Differences expected =
      find_differences(stream, upload(stream, good), upload(stream, bad), {0.1, 0.7, 12, 4});
  const pixmoor_difference_options options{sizeof options, 12, 0.1, 0.7, 4, 0};
  auto* found =
      made<pixmoor_differences>(pixmoor_find_differences, own_stream, sent(good), sent(bad), &options);
  const auto regions = listed<pixmoor_connected_component>(pixmoor_differences_regions, found);
  ASSERT_EQ(regions.size(), expected.regions.size());
  EXPECT_EQ(regions.at(0).area, expected.regions.at(0).area);
  EXPECT_TRUE(same(fetched(made<pixmoor_array>(pixmoor_differences_aligned, found)), expected.aligned));
  EXPECT_TRUE(same(fetched(made<pixmoor_array>(pixmoor_differences_labels, found)), expected.labels));

  auto alignment = sized<pixmoor_alignment>();
  EXPECT_C_OK(pixmoor_differences_alignment(found, &alignment));
  EXPECT_EQ(std::to_array(alignment.matrix), expected.alignment.matrix);
  EXPECT_C_OK(pixmoor_align_rigidly(own_stream, sent(good), sent(texture(2, 7, 80, 64)), 4, &alignment));
  EXPECT_NEAR(alignment.shift_x, 3, 0.1);
  EXPECT_NEAR(alignment.shift_y, -2, 0.1);
}

}  // namespace
}  // namespace pixmoor::testing
