#include <fstream>

#include "pixmoor/graph.h"
#include "testing/against_opencv.h"
#include "testing/data.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_OPENCV_SUITE(Sauvola);

cv::Mat by_formula(const cv::Mat& scan, const SauvolaOptions& options) {
  cv::Mat_<double> levels;
  scan.convertTo(levels, CV_64F);
  for (double& level : levels) level = std::round(255 * std::pow(level / 255, 1 / options.gamma));
  const cv::Size window(2 * options.radius + 1, 2 * options.radius + 1);
  cv::Mat mean;
  cv::Mat squares;
  cv::blur(levels, mean, window);
  cv::blur(levels.mul(levels), squares, window);
  cv::Mat deviation;
  cv::sqrt(cv::max(squares - mean.mul(mean), 0), deviation);
  return levels > mean.mul(1 + options.k * (deviation / 128 - 1)) + options.offset;
}

TEST_P(Sauvola, FollowsTheFormulaForAnyRadius) {
  for (const auto& [shape, options] : {std::pair{Shape{2111, 75}, SauvolaOptions{}},
                                       {{131, 277}, {.radius = 1, .k = 0.3, .gamma = 0.6, .offset = -4}},
                                       {{97, 53}, {.radius = 400}},
                                       {{301, 70}, {.radius = 64}},
                                       {{2101, 70}, {.radius = 65}},
                                       {{1012, 67}, {.radius = 6}},
                                       {{520, 33}, {.radius = 63, .k = -0.2}},
                                       {{8, 5}, {.radius = 12}},
                                       {{1, 1}, {}}}) {
    const cv::Mat scan = noise(shape) / 2 + 127;
    const DeviceArray target = padded_array(shape);
    Graph<>([&](Stream& on, Arrays arrays) {
      sauvola(on, arrays[0], options, arrays[1]);
    }).run(stream, {upload_padded(to_image(scan)), target});
    EXPECT_LE(cv::countNonZero(to_mat(to_host(stream, target)) != by_formula(scan, options)),
              scan.total() / 10000)
        << options.radius;
    EXPECT_EQ(max_difference(to_host(stream, sauvola(stream, upload(stream, to_image(scan)), options)),
                             to_host(stream, target)),
              0)
        << "packed rows, " << options.radius;
  }
}

TEST_P(Sauvola, APixelAtTheThresholdIsInk) {
  const auto on_flat = [&](const Shape& shape, double level, double k) {
    return element(to_host(stream, sauvola(stream, upload(stream, flat_image(shape, level)), {.k = k})), 3, 3,
                   0);
  };
  EXPECT_EQ(on_flat({9, 9}, 0, 0.15), 0);
  EXPECT_EQ(on_flat({9, 9}, 201, 0), 0);
  EXPECT_EQ(on_flat({9, 9, 3, ElementType::u16}, 65535, 0.15), 255);
  EXPECT_TRUE(sauvola(stream, DeviceArray(stream, {0, 3})).shape().empty());
  EXPECT_THAT([&] { sauvola(stream, DeviceArray(stream, {3, 3}), {.radius = 0}); },
              throws<InputError>("radius"));
}

TEST_P(Sauvola, RealDocumentsReachTheirFMeasures) {
  PIXMOOR_NEEDS_DATA("documents");
  std::ifstream table(data_path("documents/expected.tsv"));
  std::string name;
  std::getline(table, name);
  int count = 0;
  for (std::array<double, 6> row{}; table >> name >> row[0] >> row[1] >> row[2] >> row[3] >> row[4] >> row[5];
       ++count) {
    const Image scan = read_photo(data_path("documents") / name).image;
    const cv::Mat truth =
        to_mat(read_photo(data_path("documents") / name.insert(name.size() - 4, "-gt")).image) == 0;
    const auto f_measure = [&](const cv::Mat& found) {
      return 200.0 * cv::countNonZero((found == 0) & truth) /
             (cv::countNonZero(found == 0) + cv::countNonZero(truth));
    };
    const DeviceArray pixels = upload(stream, scan);
    const cv::Mat found = to_mat(to_host(stream, sauvola(stream, pixels)));
    EXPECT_NEAR(f_measure(found), row[4], 0.1) << name;
    EXPECT_LE(cv::countNonZero(found != by_formula(to_mat(scan), {})), found.total() / 10000);
    EXPECT_NEAR(f_measure(to_mat(to_host(stream, threshold(stream, pixels, otsu(stream, pixels), 255)))),
                row[5], 0.1);
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace pixmoor::testing
