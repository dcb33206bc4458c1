// cv::Mat without copies. Opt-in: it needs OpenCV's core module, which pixmoor itself does not link.
// Channels keep their order, and pixmoor's operators take colour as RGB.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "pixmoor/error.h"
#include "pixmoor/features.h"
#include "pixmoor/interop.h"

namespace pixmoor {
namespace opencv_detail {

/// In the order of ElementType.
inline constexpr std::array depths{CV_8U, CV_16U, CV_32S, CV_32F, CV_16S, CV_16F};

/// The allocator that releases Mats whose memory belongs to an Image. Its single instance is never destroyed,
/// so such a Mat may outlive whatever created it.
class ImageKeeper : public cv::MatAllocator {
 public:
  static cv::UMatData* keep(const Image& image) {
    static const auto* const keeper = new ImageKeeper;
    auto* data = new cv::UMatData(keeper);
    data->data = data->origdata = image.row(0);
    data->size = image.pitch() * (image.height() - 1) + image.shape().row_bytes();
    data->userdata = new Image(image);
    return data;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag /*access*/, cv::UMatUsageFlags /*usage*/) const override {
    return data != nullptr;
  }
  void deallocate(cv::UMatData* data) const override {
    if (data == nullptr) return;
    delete static_cast<Image*>(data->userdata);
    delete data;
  }
};

}  // namespace opencv_detail

/// The same pixels, kept alive by the Image if the Mat owns them.
inline Image to_image(const cv::Mat& mat) {
  const auto depth = std::ranges::find(opencv_detail::depths, mat.depth());
  if (mat.dims > 2 || depth == opencv_detail::depths.end()) {
    throw InputError(
        "a cv::Mat must have two dimensions, of CV_8U, CV_16U, CV_16S, CV_32S, CV_16F or CV_32F");
  }
  const Shape shape{mat.cols, mat.rows, mat.channels(),
                    static_cast<ElementType>(depth - opencv_detail::depths.begin())};
  return Image::wrap(mat.data, shape, mat.rows > 1 ? mat.step[0] : 0,
                     mat.u != nullptr ? std::make_shared<cv::Mat>(mat) : nullptr);
}

/// The same pixels, kept alive by the Mat if the Image owns them.
inline cv::Mat to_mat(const Image& image) {
  if (image.channels() > CV_CN_MAX) throw InputError("the image has more channels than a cv::Mat can");
  const int type =
      CV_MAKETYPE(opencv_detail::depths.at(static_cast<int>(image.shape().type)), image.channels());
  if (image.shape().empty()) return cv::Mat(image.height(), image.width(), type);
  cv::Mat mat(image.height(), image.width(), type, image.row(0), image.pitch());
  if (image.keeps_pixels_alive()) {
    mat.u = opencv_detail::ImageKeeper::keep(image);
    mat.addref();
  }
  return mat;
}

/// An array over a Mat or a sub-region of one. It costs nothing for a Mat from this device's MatAllocator.
inline DeviceArray view(const Device& device, const cv::Mat& mat) { return view(device, to_image(mat)); }

/// Puts Mats in mapped memory, which is coherent: it needs no flush. Set a Mat's `allocator` to have OpenCV
/// create its output there; the allocator must then live for as long as that Mat may allocate again.
class MatAllocator final : public opencv_detail::ImageKeeper {
 public:
  explicit MatAllocator(Device device) : device_(std::move(device)) {}

  /// A Mat that does not depend on this object.
  cv::Mat create(cv::Size size, int type) {
    cv::Mat mat;
    mat.allocator = this;
    mat.create(size, type);
    mat.allocator = nullptr;
    return mat;
  }

  using ImageKeeper::allocate;
  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    if (data != nullptr || dims == 0)
      return ImageKeeper::allocate(dims, sizes, type, data, steps, access, usage);
    // Rows are packed, since much of OpenCV takes a new Mat to be continuous.
    std::size_t row_bytes = CV_ELEM_SIZE(type);
    for (int axis = dims - 1; axis >= 0; --axis) {
      if (steps != nullptr) steps[axis] = row_bytes;
      if (axis > 0) row_bytes *= sizes[axis];
    }
    if (row_bytes > INT_MAX) throw ResourceError("a row of the cv::Mat is larger than 2 GiB");
    return keep(DeviceArray::mapped(device_, {static_cast<int>(row_bytes), sizes[0]}).host_view());
  }

 private:
  Device device_;
};

inline std::vector<cv::KeyPoint> to_opencv(std::span<const Keypoint> keypoints) {
  std::vector<cv::KeyPoint> result;
  for (const Keypoint& point : keypoints) {
    result.emplace_back(point.x, point.y, point.size, point.angle, point.response, point.octave);
  }
  return result;
}

inline std::vector<Keypoint> from_opencv(std::span<const cv::KeyPoint> keypoints) {
  std::vector<Keypoint> result;
  for (const cv::KeyPoint& point : keypoints) {
    result.push_back({point.pt.x, point.pt.y, point.size, point.angle, point.response, point.octave});
  }
  return result;
}

inline std::vector<cv::DMatch> to_opencv(std::span<const Match> matches) {
  std::vector<cv::DMatch> result;
  for (const Match& match : matches) result.emplace_back(match.query, match.train, match.distance);
  return result;
}

/// A cv::DMatch has no second distance, so that is infinite.
inline std::vector<Match> from_opencv(std::span<const cv::DMatch> matches) {
  std::vector<Match> result;
  for (const cv::DMatch& match : matches) {
    result.push_back(
        {match.queryIdx, match.trainIdx, match.distance, std::numeric_limits<float>::infinity()});
  }
  return result;
}

}  // namespace pixmoor
