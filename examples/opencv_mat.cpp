// opencv_mat IMAGE: OpenCV writes a Mat, and the device reads its left half where it lies.
#include <pixmoor/opencv.h>
#include <pixmoor/pixmoor.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace pixmoor;
  if (argc != 2) return 2;
  Stream stream(Device::open());
  MatAllocator allocator(stream.device());

  cv::Mat mirrored;
  mirrored.allocator = &allocator;
  cv::flip(to_mat(read_photo(argv[1]).image), mirrored, 1);
  const Features features = sift(stream, view(stream.device(), mirrored.colRange(0, mirrored.cols / 2)));

  const std::vector<cv::KeyPoint> keypoints = to_opencv(features.keypoints(stream));
  std::cout << keypoints.size() << " keypoints\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
