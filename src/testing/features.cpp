#include "testing/features.h"

#include <fstream>
#include <opencv2/features2d.hpp>

#include "synthetic/scene.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

struct Score {
  double correct = 0;
  double matches = 0;

  /// A match is correct within 3 pixels of where the published homography puts it.
  void add(const HostFeatures& a, const HostFeatures& b, const Matrix3& a_to_b) {
    Stream cpu(shared_device("cpu"));
    for (const Match& found :
         match(cpu, {cpu, a.keypoints, a.descriptors}, {cpu, b.keypoints, b.descriptors}).read(cpu)) {
      const Vector3 moved = a_to_b * Vector3{a.keypoints[found.query].x, a.keypoints[found.query].y, 1};
      const Keypoint& seen = b.keypoints[found.train];
      correct += std::hypot(moved.x / moved.z - seen.x, moved.y / moved.z - seen.y) < 3 ? 1 : 0;
      ++matches;
    }
  }
};

}  // namespace

HostFeatures fetch(Stream& stream, const Features& features) {
  return {features.keypoints(stream), to_host(stream, features.descriptors(stream))};
}

HostFeatures detect_with_opencv(cv::Feature2D& detector, const Image& grey) {
  std::vector<cv::KeyPoint> keypoints;
  cv::Mat descriptors;
  cv::setNumThreads(0);  // ThreadSanitizer cannot follow its thread pool
  detector.detectAndCompute(cv::Mat(grey.height(), grey.width(), CV_8U, grey.row(0), grey.pitch()),
                            cv::noArray(), keypoints, descriptors);
  descriptors.convertTo(descriptors, CV_8U);
  HostFeatures found{{}, make_image({descriptors.cols, descriptors.rows}, [&](int x, int y, int) {
                       return descriptors.at<std::uint8_t>(y, x);
                     })};
  for (const cv::KeyPoint& k : keypoints) {
    found.keypoints.push_back({k.pt.x, k.pt.y, k.size, k.angle, k.response, k.octave});
  }
  return found;
}

const Image& town() {
  static const Image colour = render_view(paint_scene(2048), {251, 173, 330});
  static const Image grey =
      make_image({251, 173}, [](int x, int y, int) { return element(colour, x, y, 1); });
  return grey;
}

void expect_as_good_on_oxford(const std::string& set, const std::function<HostFeatures(const Image&)>& detect,
                              cv::Feature2D& opencv) {
  const auto both = [&](int number) {
    const Image grey =
        read_photo(data_path("oxford/" + set + "/img" + std::to_string(number) + ".png")).image;
    return std::pair(detect(grey), detect_with_opencv(opencv, grey));
  };
  const auto first = both(1);
  Score ours;
  Score theirs;
  for (int number = 2; number <= 4; ++number) {
    Matrix3 homography;
    std::ifstream file(data_path("oxford/" + set + "/H1to" + std::to_string(number) + "p"));
    for (double& value : homography.values) file >> value;
    const auto other = both(number);
    ours.add(first.first, other.first, homography);
    theirs.add(first.second, other.second, homography);
  }
  std::cout << set << ": " << ours.correct << " of " << ours.matches << " correct; OpenCV " << theirs.correct
            << " of " << theirs.matches << '\n';
  EXPECT_GT(theirs.correct, 500);
  EXPECT_GE(ours.correct, 0.97 * theirs.correct) << set;
  EXPECT_GE(ours.correct / ours.matches, theirs.correct / theirs.matches - 0.01) << set;
}

}  // namespace pixmoor::testing
