#include "pixmoor/inspection.h"

#include <map>
#include <opencv2/calib3d.hpp>

#include "pixmoor/compare.h"
#include "pixmoor/graph.h"
#include "testing/against_opencv.h"

namespace pixmoor::testing {
namespace {

using Array = const DeviceArray&;
using Mat = const cv::Mat&;

class Inspection : public OpenCvTest {
 protected:
  DeviceArray up(Mat values) { return upload_padded(to_image(values)); }
  cv::Mat down(Array array) { return to_mat(to_host(stream, array)).clone(); }

  /// Blurred noise, stretched over the range of u8.
  static cv::Mat texture(Size size, double sigma, int seed = 1, int channels = 1) {
    cv::Mat values = noise({size.width, size.height, channels, ElementType::f32}, seed);
    cv::GaussianBlur(values, values, {}, sigma);
    cv::normalize(values, values, 0, 255, cv::NORM_MINMAX, CV_8U);
    return values;
  }

  /// Turns clockwise about the centre, and then shifts.
  static cv::Mat moved(Mat image, double x, double y, double degrees = 0) {
    const cv::Point2d centre((image.cols - 1) / 2.0, (image.rows - 1) / 2.0);
    cv::Mat_<double> matrix = cv::getRotationMatrix2D(centre, -degrees, 1);
    matrix(0, 2) += x;
    matrix(1, 2) += y;
    cv::Mat result;
    cv::warpAffine(image, result, matrix, image.size(), cv::INTER_LANCZOS4, cv::BORDER_REFLECT);
    return result;
  }

  /// A plate with holes, a slot and print, all with sharp edges, on a dark ground.
  static cv::Mat part() {
    cv::Mat image(241, 323, CV_8UC1, cv::Scalar(30));
    cv::rectangle(image, {40, 35, 240, 170}, 180, cv::FILLED);
    cv::rectangle(image, {70, 170, 90, 12}, 60, cv::FILLED);
    for (const cv::Point centre : {cv::Point(70, 65), {250, 65}, {245, 170}})
      cv::circle(image, centre, 13, 30, cv::FILLED, cv::LINE_AA);
    cv::putText(image, "A-417", {110, 80}, cv::FONT_HERSHEY_SIMPLEX, 0.9, 70, 2, cv::LINE_AA);
    return image;
  }
};
INSTANTIATE_TEST_SUITE_P(On, Inspection, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(Inspection, AnyKernelWithEveryBorder) {
  const auto check = [&](const std::vector<Shape>& shapes, Size size, const FilterOptions& options,
                         int border) {
    const cv::Mat kernel =
        (noise({size.width, size.height, 1, ElementType::f32}, 2) - 0.3) * 3 / (size.width * size.height);
    expect_agreement(
        shapes, 1, 2e-6, [&](Array in, Array out) { return filter_2d(stream, in, up(kernel), options, out); },
        [&](Mat in, cv::Mat& out) {
          cv::filter2D(in, out, options.as_float ? CV_32F : -1, kernel, {options.anchor_x, options.anchor_y},
                       options.offset, border);
        });
  };
  for (const auto& [border, code] : filter_borders) check(every_form, {4, 5}, {.border = border}, code);
  check(every_form, {41, 19}, {.anchor_x = 40, .anchor_y = 2}, cv::BORDER_REFLECT_101);
  check({{301, 50, 1}, {9, 9, 3}}, {3, 3}, {.offset = 20, .as_float = true}, cv::BORDER_REFLECT_101);
  check({{301, 50, 1}}, {1, 1}, {.offset = -7}, cv::BORDER_REFLECT_101);
}

TEST_P(Inspection, CannyIsExact) {
  std::vector<cv::Mat> pictures{
      texture({211, 150}, 2), texture({97, 33}, 1.2, 2, 3), part(), noise({64, 17}), noise({1, 9}),
      noise({40, 1})};
  if (!is_too_slow()) pictures.push_back(texture({1999, 1203}, 2));
  for (const auto& [size, gain] : {std::pair{3, 1}, {5, 12}, {7, 150}}) {
    for (const bool is_l2 : {false, true}) {
      for (Mat picture : pictures) {
        cv::Mat expected;
        cv::Canny(picture, expected, 30.5 * gain, 140 * gain, size, is_l2);
        const DeviceArray target = padded_array({picture.cols, picture.rows});
        canny(stream, up(picture), 30.5 * gain, 140 * gain, {size, is_l2}, target);
        EXPECT_EQ(cv::countNonZero(down(target) != expected), 0)
            << size << " " << is_l2 << " " << picture.size();
        EXPECT_TRUE(picture.total() < 99 || cv::countNonZero(expected) > 99);
      }
    }
  }
}

/// One line that winds through the whole picture.
cv::Mat serpent(int width, int height) {
  cv::Mat mask(height, width, CV_8UC1, cv::Scalar(0));
  for (int x = 0; x < width; ++x)
    (x % 2 == 0 ? mask.col(x) : mask.col(x).row(x % 4 == 1 ? height - 1 : 0)) = 1;
  return mask;
}

TEST_P(Inspection, ComponentsAreOpenCvsInRasterOrder) {
  std::vector<cv::Mat> masks{serpent(199, 140),    texture({333, 200}, 3) > 128, noise({70, 70}) >= 0,
                             noise({70, 3}) > 255, noise({1, 50}) > 99,          noise({64, 1}) > 99};
  for (const int level : {60, 105, 150, 220}) masks.emplace_back(noise({259, 131}, level) > level);
  // Only so many words make a GPU's unions race.
  if (!is_too_slow())
    masks.insert(masks.end(), {serpent(1999, 1203), noise({1999, 1203}) > 105, noise({1999, 1203}) > 150});
  for (Mat mask : masks) {
    for (const int connectivity : {4, 8}) {
      cv::Mat_<int> expected;
      cv::Mat_<int> boxes;
      cv::Mat_<double> centroids;
      cv::connectedComponentsWithStats(mask, expected, boxes, centroids, connectivity, CV_32S);
      std::map<int, int> ours_of{{0, 0}};
      for (int& label : expected) label = ours_of.try_emplace(label, ours_of.size()).first->second;
      const DeviceArray labels = padded_array({mask.cols, mask.rows, 1, ElementType::i32});
      connected_components(stream, up(mask), connectivity, labels);
      ASSERT_EQ(cv::countNonZero(down(labels) != expected), 0) << mask.size() << " " << connectivity;
      const std::vector<ConnectedComponent> found = component_statistics(stream, labels);
      ASSERT_EQ(found.size() + 1, ours_of.size());
      ours_of.erase(0);
      for (const auto& [theirs, ours] : ours_of) {
        const auto& [label, x, y, width, height, area, centroid_x, centroid_y] = found[ours - 1];
        ASSERT_EQ(std::tuple(label, x, y, width, height, area, centroid_x, centroid_y),
                  std::tuple(ours, boxes(theirs, 0), boxes(theirs, 1), boxes(theirs, 2), boxes(theirs, 3),
                             boxes(theirs, 4), centroids(theirs, 0), centroids(theirs, 1)));
      }
    }
  }
}

TEST_P(Inspection, StatisticsSkipAbsentLabelsAndCarryPast32Bits) {
  cv::Mat labels(3, 60000, CV_32SC1, cv::Scalar(5000));
  labels.col(0) = -4;
  const std::vector<ConnectedComponent> found = component_statistics(stream, up(labels));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(std::tuple(found[0].label, found[0].area, found[0].centroid_x), std::tuple(5000, 179997, 30000));
  labels.col(0) = 1 << 30;
  EXPECT_THAT([&] { component_statistics(stream, up(labels)); }, throws<InputError>("largest label"));
}

TEST_P(Inspection, TemplateScoresOfSmallAndLargePatterns) {
  for (const cv::Rect box : {cv::Rect(3, 2, 7, 5), {1, 1, 29, 12}, {0, 7, 31, 7}}) {
    for (const Shape& shape : std::span(every_form).first(5)) {
      const cv::Mat image = noise(shape);
      cv::Mat floats;
      image.convertTo(floats, CV_32F);
      cv::Mat expected;
      cv::matchTemplate(floats, floats(box), expected, cv::TM_CCOEFF_NORMED);
      const DeviceArray scores = match_template(stream, up(image), up(image(box)));
      EXPECT_LT(cv::norm(down(scores), expected, cv::NORM_INF), 1e-5) << box << describe(shape);
    }
  }
}

TEST_P(Inspection, FaintTextureOnABrightGroundScoresAndFlatWindowsDoNot) {
  cv::Mat faint = noise({90, 61}) / 32;
  faint.colRange(50, 90) = 3;
  cv::Mat bright;
  faint.convertTo(bright, CV_16U, 1, 60000);
  for (const cv::Rect box : {cv::Rect(5, 9, 9, 9), {5, 9, 30, 20}}) {
    cv::Mat expected;
    cv::matchTemplate(faint, faint(box), expected, cv::TM_CCOEFF_NORMED);
    const DeviceArray scores = padded_array(to_image(expected).shape());
    match_template(stream, up(bright), up(bright(box)), scores);
    EXPECT_LT(cv::norm(down(scores), expected, cv::NORM_INF), 2e-4);
    EXPECT_EQ(cv::countNonZero(down(scores).colRange(50, expected.cols)), 0);
    EXPECT_EQ(cv::countNonZero(down(match_template(stream, up(bright), up(bright(box + cv::Point(50, 0)))))),
              0);
  }
}

TEST_P(Inspection, RepeatsAreFoundToAFractionOfAPixel) {
  const cv::Mat motif = texture({48, 48}, 2);
  cv::Mat scene = texture({250, 120}, 2, 7);
  const std::array<cv::Point2d, 3> places{{{10.25, 8.5}, {100.75, 60.125}, {190.0, 30.375}}};
  for (const auto [x, y] : places) {
    const cv::Rect box(static_cast<int>(x), static_cast<int>(y), 48, 48);
    moved(motif, x - box.x, y - box.y).copyTo(scene(box));
  }
  const DeviceArray pattern = up(motif({8, 8, 32, 32}));
  std::vector<ScorePeak> found = find_template(stream, up(scene), pattern);
  ASSERT_EQ(found.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(found, std::greater(), &ScorePeak::score));
  std::ranges::sort(found, {}, &ScorePeak::x);
  for (int i = 0; i < 3; ++i)
    EXPECT_LT(std::hypot(found[i].x - 8 - places[i].x, found[i].y - 8 - places[i].y), 0.06);
  EXPECT_EQ(find_template(stream, up(scene), pattern, {.max_count = 2}).size(), 2);
  EXPECT_EQ(find_template(stream, up(scene), pattern, {.least_distance = 200}).size(), 1);
}

TEST_P(Inspection, ManyPeaksAreAllListed) {
  const cv::Mat scores = noise({201, 99, 1, ElementType::f32});
  cv::Mat largest;
  cv::dilate(scores, largest, {});
  EXPECT_EQ(find_peaks(stream, up(scores), {.least_score = 0}).size(), cv::countNonZero(scores == largest));
  EXPECT_EQ(find_peaks(stream, up(cv::Mat::ones(5, 7, CV_32F))).size(), 1);
}

TEST_P(Inspection, PhaseCorrelation) {
  for (const cv::Size size : {cv::Size(128, 96), {119, 89}}) {
    cv::Mat whole;
    texture({160, 130}, 0.7).convertTo(whole, CV_32F);
    const cv::Mat a = whole({{12, 12}, size}).clone();
    const cv::Mat b = moved(whole, 5.25, -8.5)({{12, 12}, size}).clone();
    for (const bool fades : {false, true}) {
      cv::Mat window;
      if (fades) cv::createHanningWindow(window, size, CV_32F);
      double response = 0;
      const cv::Point2d expected = cv::phaseCorrelate(a.clone(), b.clone(), window, &response);
      const PhaseShift found = phase_correlate(stream, up(a), up(b), fades);
      EXPECT_LT(std::hypot(found.x - expected.x, found.y - expected.y), 0.01) << size << fades;
      EXPECT_NEAR(found.response, response, 0.005);
    }
  }
  // OpenCV is half a pixel off where a padded side is odd.
  const DeviceArray tiles = up(cv::repeat(texture({75, 45}, 0.7), 2, 2));
  const PhaseShift found =
      phase_correlate(stream, tiles.region(0, 3, 75, 45), tiles.region(4, 0, 75, 45), false);
  EXPECT_LT(std::hypot(found.x + 4, found.y - 3), 0.001);
}

TEST_P(Inspection, Fisheye) {
  const FisheyeIntrinsics camera{61, 59, 70.5, 40, {-0.05, 0.02, -0.004, 0.001}};
  const cv::Matx33d k(61, 0, 70.5, 0, 59, 40, 0, 0, 1);
  const cv::Mat picture = texture({141, 83}, 2, 1, 3);
  for (const auto& [view, new_k] : {std::pair<PinholeIntrinsics, cv::Matx33d>{{}, k},
                                    {{30, 31, 66, 44}, {30, 0, 66, 0, 31, 44, 0, 0, 1}}}) {
    std::array<cv::Mat, 2> planes;
    cv::fisheye::initUndistortRectifyMap(k, camera.distortion, cv::Matx33d::eye(), new_k, picture.size(),
                                         CV_32F, planes[0], planes[1]);
    cv::Mat map;
    cv::merge(planes.data(), 2, map);
    const DeviceArray target = padded_array(to_image(map).shape());
    EXPECT_LT(
        cv::norm(down(fisheye_undistortion_map(stream, camera, {141, 83}, view, target)), map, cv::NORM_INF),
        1e-3);
    cv::Mat expected;
    cv::remap(picture, expected, map, {}, cv::INTER_LINEAR, cv::BORDER_REPLICATE);
    const DeviceArray found =
        undistort_fisheye(stream, up(picture), camera, view, {.border = Border::replicate});
    EXPECT_LE(cv::norm(down(found), expected, cv::NORM_INF), 1);
  }
}

TEST_P(Inspection, AGoodPartThatHasMovedHasNoRegions) {
  for (const auto& [x, y, degrees] : {std::tuple{3.0, 0.0, 0.0}, {-2.5, 1.5, 0.4}, {17.25, -11.0, -7.0}}) {
    const cv::Mat picture = moved(part(), x, y, degrees) * 0.98 + noise({323, 241}) / 32;
    const Differences found = find_differences(stream, up(part()), up(picture));
    EXPECT_LT(std::hypot(found.alignment.shift_x - x, found.alignment.shift_y - y), 0.03);
    EXPECT_NEAR(found.alignment.degrees, degrees, 0.02);
    EXPECT_GT(found.alignment.correlation, 0.99);
    EXPECT_THAT(found.regions, ::testing::IsEmpty());
    EXPECT_GT(cv::PSNR(down(found.aligned), part()), 30);
  }
}

TEST_P(Inspection, ATurnJustPastTheLimitIsFollowed) {
  const DeviceArray picture = up(moved(part(), 2, -3, 7));
  EXPECT_NEAR(align_rigidly(stream, up(part()), picture, 4).degrees, 7, 0.02);
  EXPECT_EQ(align_rigidly(stream, up(part()), picture, 0).degrees, 0);
}

TEST_P(Inspection, AKeywayTellsAGearsTeethApart) {
  cv::Mat_<uchar> large(800, 800);
  large.forEach([](uchar& value, const int* at) {
    const double x = at[1] - 399.5;
    const double y = at[0] - 399.5;
    const double radius = std::hypot(x, y);
    const bool is_bore = radius < 80 || (std::abs(x) < 18 && y > 0 && y < 110);
    value = !is_bore && radius < 320 + 18 * std::sin(36 * std::atan2(y, x)) ? 90 : 220;
  });
  cv::Mat gear;
  cv::resize(large, gear, {200, 200}, 0, 0, cv::INTER_AREA);
  for (const double degrees : {-9.0, 7.0})
    EXPECT_NEAR(align_rigidly(stream, up(gear), up(moved(gear, 2.5, -1, degrees))).degrees, degrees, 0.05);
}

TEST_P(Inspection, ScratchesAreListedWhereTheReferenceHasThem) {
  cv::Mat scratched = part();
  cv::line(scratched, {90, 110}, {190, 140}, 120, 1, cv::LINE_AA);
  cv::line(scratched, {220, 100}, {220, 125}, 235);
  const Differences found =
      find_differences(stream, up(part()), up(moved(scratched, 3.5, -2.25, 1.5)({0, 0, 310, 230})));
  ASSERT_EQ(found.regions.size(), 2);
  EXPECT_LT(std::hypot(found.regions[0].centroid_x - 140, found.regions[0].centroid_y - 125), 1.5);
  EXPECT_NEAR(found.regions[0].width, 101, 3);
  EXPECT_LT(std::hypot(found.regions[1].centroid_x - 220, found.regions[1].centroid_y - 112.5), 1.5);
  EXPECT_EQ(cv::countNonZero(down(found.labels) == found.regions[1].label), found.regions[1].area);
}

TEST_P(Inspection, UnrelatedAndFlatPicturesDoNotAlign) {
  const DeviceArray reference = up(texture({90, 70}, 1));
  EXPECT_LT(align_rigidly(stream, reference, up(texture({90, 70}, 1, 9)), 2).correlation, 0.3);
  const DeviceArray flat = up(cv::Mat(70, 90, CV_8UC1, cv::Scalar(77)));
  EXPECT_EQ(align_rigidly(stream, flat, reference, 0).correlation, 0);
  EXPECT_THAT(find_differences(stream, flat, flat).regions, ::testing::IsEmpty());
}

TEST_P(Inspection, AGraphReplaysThemOnNewPixels) {
  const DeviceArray picture = up(texture({80, 60}, 2));
  const DeviceArray kernel = up(cv::Mat(3, 3, CV_32F, cv::Scalar(1.0 / 9)));
  const auto work = [](Stream& on, Arrays in) {
    return std::array{connected_components(on, canny(on, filter_2d(on, in[0], in[1]), 30, 90)),
                      match_template(on, in[0], in[0].region(9, 9, 20, 20))};
  };
  const Graph<std::array<DeviceArray, 2>> graph(work);
  graph.run(stream, {picture, kernel});
  const std::array others{up(texture({80, 60}, 2, 5)), kernel};
  const std::array replayed = graph.run(stream, others);
  const std::array expected = work(stream, others);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(cv::countNonZero(down(replayed[i]) != down(expected[i])), 0);
}

TEST_P(Inspection, TakesEmptyImagesAndRefusesBadArguments) {
  const DeviceArray empty(stream, {0, 4});
  const DeviceArray grey = up(noise({20, 20}));
  const DeviceArray floats = up(noise({3, 3, 1, ElementType::f32}));
  EXPECT_TRUE(filter_2d(stream, empty, floats).shape().empty());
  EXPECT_TRUE(canny(stream, empty, 1, 2).shape().empty());
  EXPECT_TRUE(undistort_fisheye(stream, empty, {1, 1}).shape().empty());
  EXPECT_TRUE(component_statistics(stream, connected_components(stream, empty)).empty());
  EXPECT_TRUE(find_peaks(stream, floats.region(0, 0, 0, 0)).empty());
  EXPECT_EQ(phase_correlate(stream, empty, empty).response, 0);
  EXPECT_THAT([&] { filter_2d(stream, grey, grey); }, throws<InputError>("kernel"));
  EXPECT_THAT([&] { filter_2d(stream, grey, floats, {.anchor_x = 3}); }, throws<InputError>("anchor_x"));
  EXPECT_THAT([&] { canny(stream, floats, 1, 2); }, throws<InputError>("source"));
  EXPECT_THAT([&] { canny(stream, grey, 1, 2, {}, grey); }, throws<InputError>("overlaps"));
  EXPECT_THAT([&] { connected_components(stream, grey, 6); }, throws<InputError>("4 or 8"));
  EXPECT_THAT([&] { match_template(stream, empty, grey); }, throws<InputError>("does not fit"));
  EXPECT_THAT([&] { match_template(stream, grey, floats); }, throws<InputError>("pattern"));
  EXPECT_THAT([&] { undistort_fisheye(stream, grey, {}); }, throws<InputError>("focal length"));
  EXPECT_THAT([&] { align_rigidly(stream, floats, floats); }, throws<InputError>("16"));
}

}  // namespace
}  // namespace pixmoor::testing
