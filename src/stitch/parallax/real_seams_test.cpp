// The pictures of real sets along their seams. Each panorama is rendered twice, with its seams pushed to
// either side, so that the two show a seam's two photos in the same place.
#include <opencv2/imgproc.hpp>

#include "pixmoor/opencv.h"
#include "pixmoor/stitch.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(RealSeams);

constexpr int push = 4;  // in cells

cv::Mat labels_of(Layout& layout) {
  Raster<int>& labels = layout.seams.value().labels;
  return {labels.height, labels.width, CV_32S, labels.cells.data()};
}

/// Each cell takes the highest label near it, or the lowest.
cv::Mat pushed_picture(Stream& stream, Stitcher& stitcher, Layout layout, cv::MorphTypes how) {
  cv::Mat labels;
  labels_of(layout).convertTo(labels, CV_32F);
  if (how == cv::MORPH_ERODE) labels.setTo(1e6, labels < 0);
  cv::morphologyEx(labels, labels, how, cv::Mat::ones(2 * push + 1, 2 * push + 1, CV_8U));
  labels.setTo(-1, labels_of(layout) < 0);
  labels.convertTo(labels_of(layout), CV_32S);
  cv::Mat grey;
  cv::cvtColor(to_mat(to_host(stream, stitcher.render(layout).image)), grey, cv::COLOR_RGB2GRAY);
  return grey;
}

/// Whether a block has strong slopes in one direction. Leaves and gravel do not, and show no break.
bool has_edge(const cv::Mat& block) {
  cv::Mat across;
  cv::Mat down;
  cv::Sobel(block, across, CV_32F, 1, 0, 3, 1.0 / 8);
  cv::Sobel(block, down, CV_32F, 0, 1, 3, 1.0 / 8);
  const double energy = across.dot(across) + down.dot(down);
  return energy > 5 * 5 * static_cast<double>(block.total()) &&
         std::hypot(across.dot(across) - down.dot(down), 2 * across.dot(down)) > 0.7 * energy;
}

/// Of the places where a seam meets an edge, the share where the two photos do not line up.
double broken_share(Stream& stream, const std::string& set, Parallax parallax) {
  Stitcher stitcher = Stitcher::from_files(stream, {data_path(set)}, {.parallax = parallax});
  Layout layout = stitcher.complete(stitcher.align().layouts[0]);
  const cv::Mat first = pushed_picture(stream, stitcher, layout, cv::MORPH_ERODE);
  const cv::Mat second = pushed_picture(stream, stitcher, layout, cv::MORPH_DILATE);
  const cv::Mat labels = labels_of(layout);
  const int half = 2 * first.cols / labels.cols;
  int places = 0;
  int broken = 0;
  for (int y = push; y < labels.rows - push; ++y) {
    for (int x = push; x < labels.cols - push; ++x) {
      const int own = labels.at<int>(y, x);
      if ((own == labels.at<int>(y, x - 1) && own == labels.at<int>(y - 1, x)) ||
          cv::countNonZero(labels(cv::Rect(x - push, y - push, 2 * push, 2 * push)) < 0) > 0)
        continue;
      const cv::Rect block(x * first.cols / labels.cols - half, y * first.rows / labels.rows - half, 2 * half,
                           2 * half);
      if (!has_edge(first(block))) continue;
      cv::Mat correlation;
      cv::matchTemplate(first(block), second(block), correlation, cv::TM_CCOEFF_NORMED);
      ++places;
      broken += correlation.at<float>(0) < 0.7 ? 1 : 0;
    }
  }
  EXPECT_GT(places, 5) << set;
  return 1.0 * broken / places;
}

TEST_P(RealSeams, RealSetsLineUpAlongTheirSeams) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  const CaughtWarnings warnings;
  for (const char* set :
       {"panorama/arches", "panorama/arches_exif", "panorama/brighton", "panorama/budapest",
        "panorama/campus", "panorama/durlach", "panorama/petra", "panorama/redrock", "panorama/roof",
        "panorama/weir", "difficult/railtracks", "difficult/nsh", "difficult/uav"}) {
    PIXMOOR_NEEDS_DATA(set);
    const double share = broken_share(stream, set, Parallax::automatic);
    std::cout << set << ": " << 100 * share << "% of the edges on its seams are broken\n";
    EXPECT_LT(share, 0.1) << set;
  }
}

TEST_P(RealSeams, RealSetsWouldBeBrokenWithoutWarps) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  PIXMOOR_NEEDS_DATA("difficult/railtracks");
  EXPECT_GT(broken_share(stream, "difficult/railtracks", Parallax::off), 0.3);
}

}  // namespace
}  // namespace pixmoor::testing
