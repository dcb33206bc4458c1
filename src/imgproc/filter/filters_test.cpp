#include <opencv2/calib3d.hpp>

#include "pixmoor/graph.h"
#include "testing/against_opencv.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_OPENCV_SUITE(Filters);

using Array = const DeviceArray&;
using Mat = const cv::Mat&;

/// OpenCV's 8-bit filters have weights of 8 bits, so they run on floats here.
auto in_floats(std::function<void(Mat, cv::Mat&)> operation) {
  return [operation = std::move(operation)](Mat in, cv::Mat& out) {
    cv::Mat floats;
    in.convertTo(floats, CV_32F);
    cv::Mat result;
    operation(floats, result);
    result.convertTo(out, in.depth());
  };
}

TEST_P(Filters, GaussianAndBoxWithEveryBorderAndWindowsLargerThanTheImage) {
  for (const auto& [border, code] : filter_borders) {
    // OpenCV does not filter across an image of one row.
    const std::vector<Shape> shapes(every_form.begin(),
                                    every_form.end() - (border == Border::constant ? 1 : 0));
    for (const auto& [sigma, size] : {std::pair{0.0, 5}, {1.7, 11}, {0.0, 45}}) {
      expect_agreement(
          shapes, 1, 1e-6,
          [&](Array in, Array out) { return gaussian_blur(stream, in, sigma, size, border, out); },
          in_floats(
              [&](Mat in, cv::Mat& out) { cv::GaussianBlur(in, out, {size, size}, sigma, sigma, code); }));
    }
    expect_agreement(
        shapes, 1, 1e-6, [&](Array in, Array out) { return box_blur(stream, in, {4, 37}, border, out); },
        [&](Mat in, cv::Mat& out) { cv::blur(in, out, {4, 37}, {-1, -1}, code); });
  }
  for (const double sigma : {0.3, 0.9, 1.3, 2.6}) {
    expect_agreement(
        {every_form[1]}, 2, 0,
        [&](Array in, Array out) { return gaussian_blur(stream, in, sigma, 0, Border::reflect_101, out); },
        [&](Mat in, cv::Mat& out) { cv::GaussianBlur(in, out, {}, sigma); });
  }
}

TEST_P(Filters, SobelAndUnsharpMask) {
  for (const auto& [dx, dy, size] : {std::tuple{1, 0, 3}, {0, 1, 1}, {2, 1, 5}, {1, 0, 7}}) {
    expect_agreement(
        every_form, 0, 1e-7 * std::pow(4, size - 1) + 1e-7,
        [&](Array in, Array out) { return sobel(stream, in, dx, dy, size, Border::reflect_101, out); },
        [&](Mat in, cv::Mat& out) { cv::Sobel(in, out, CV_32F, dx, dy, size); });
  }
  expect_agreement(
      every_form, 1, 1e-5, [&](Array in, Array out) { return unsharp_mask(stream, in, 0.3, 0.5, out); },
      in_floats([](Mat in, cv::Mat& out) {
        cv::GaussianBlur(in, out, {}, 0.3);
        cv::addWeighted(in, 1.5, out, -0.5, 0, out);
      }));
}

TEST_P(Filters, MedianAndMorphologyAreExact) {
  for (const int size : {1, 3, 5, 9, 15, 17, 31}) {
    // OpenCV has the large ones for 8 bits only.
    expect_agreement(
        size <= 5 ? every_form : std::vector<Shape>{{23, 11}, {7, 5, 3}}, 0, 0,
        [&](Array in, Array out) { return median_blur(stream, in, size, out); },
        [&](Mat in, cv::Mat& out) { cv::medianBlur(in, out, size); });
  }
  for (const auto& [type, scale, offset] : {std::tuple{ElementType::f32, 0.25, -30.0},
                                            {ElementType::u16, 257, 0},
                                            {ElementType::i16, 257, -32768}}) {
    expect_agreement(
        {{23, 11}}, 0, 0,
        [&](Array in, Array out) {
          return convert(stream, median_blur(stream, convert(stream, in, type, scale, offset), 7),
                         ElementType::u8, 1 / scale, -offset / scale, out);
        },
        [&](Mat in, cv::Mat& out) { cv::medianBlur(in, out, 7); });
  }
  for (const auto& [footprint, shape, width, height] :
       {std::tuple{Footprint::rectangle, cv::MORPH_RECT, 3, 3},
        {Footprint::rectangle, cv::MORPH_RECT, 4, 45},
        {Footprint::ellipse, cv::MORPH_ELLIPSE, 9, 6},
        {Footprint::cross, cv::MORPH_CROSS, 5, 7}}) {
    for (int operation = 0; operation < 4; ++operation) {
      expect_agreement(
          every_form, 0, 0,
          [&](Array in, Array out) {
            return morphology(stream, in, static_cast<Morphology>(operation), {width, height}, footprint,
                              out);
          },
          [&](Mat in, cv::Mat& out) {
            cv::morphologyEx(in, out, operation, cv::getStructuringElement(shape, {width, height}));
          });
    }
  }
}

TEST_P(Filters, Pyramids) {
  expect_agreement(
      every_form, 1, 1e-6, [&](Array in, Array out) { return pyramid_down(stream, in, out); },
      [](Mat in, cv::Mat& out) { cv::pyrDown(in, out); });
  expect_agreement(
      every_form, 1, 1e-6,
      [&](Array in, Array out) { return pyramid_up(stream, in, {out.width(), out.height()}, out); },
      [](Mat in, cv::Mat& out) { cv::pyrUp(in, out, {2 * in.cols - 1, 2 * in.rows}); });
  const Graph<> graph([](Stream& on, Arrays arrays) {
    collapse_pyramid(on, laplacian_pyramid(on, arrays[0], 8), arrays[1]);
  });
  expect_agreement(
      every_form, 0, 1e-6,
      [&](Array in, Array out) {
        graph.run(stream, {in, out});
        return out;
      },
      [](Mat in, cv::Mat& out) { in.convertTo(out, CV_32F); });
}

TEST_P(Filters, Resizing) {
  for (int kind = 0; kind < 4; ++kind) {
    for (const Size size : {Size{1, 1}, Size{16, 11}, Size{128, 64}}) {
      SCOPED_TRACE(std::to_string(kind) + ", " + std::to_string(size.width));
      // Averaging areas, OpenCV has a rule of its own where one side grows and the other shrinks.
      expect_agreement(
          {every_form.begin(), every_form.end() - (kind == 3 ? 1 : 0)}, kind == 0 ? 0 : 1,
          kind == 0 ? 0 : 2e-5,
          [&](Array in, Array out) {
            return resize(stream, in, size, static_cast<Interpolation>(kind), out);
          },
          [&](Mat in, cv::Mat& out) { cv::resize(in, out, {size.width, size.height}, 0, 0, kind); });
    }
  }
}

// OpenCV rounds places to 1/32 of a pixel, so these lie on that grid.
TEST_P(Filters, RemapAndAffineWarpWithEveryBorder) {
  cv::Mat map = noise({45, 19, 2, ElementType::i16}) / 12;
  map.convertTo(map, CV_32F, 1.0 / 32);
  const std::array<double, 6> matrix{0.5, 0.5, 3, -0.5, 0.5, 9.25};
  std::vector borders(filter_borders.begin(), filter_borders.end());
  borders.emplace_back(Border::wrap, cv::BORDER_WRAP);
  for (const auto& [border, code] : borders) {
    for (int kind = 0; kind < 3; ++kind) {
      SCOPED_TRACE(std::to_string(kind) + ", " + std::to_string(code));
      const Sampling sampling{static_cast<Interpolation>(kind), border, {1, 0, 1, 0}};
      expect_agreement(
          every_form, kind == 0 ? 0 : 1, 2e-6,
          [&](Array in, Array out) { return remap(stream, in, upload_padded(to_image(map)), sampling, out); },
          [&](Mat in, cv::Mat& out) { cv::remap(in, out, map, {}, kind, code, {1, 0, 1, 0}); });
      expect_agreement(
          every_form, 1, 2e-6,
          [&](Array in, Array out) { return warp_affine(stream, in, matrix, {39, 25}, sampling, out); },
          [&](Mat in, cv::Mat& out) {
            cv::warpAffine(in, out, cv::Matx23d(matrix.data()), {39, 25}, kind, code, {1, 0, 1, 0});
          });
    }
  }
}

// The CPU gathers whole vectors of places that lie inside the source, and skips those that lie outside.
TEST_P(Filters, RemapOfLongRunsInsideAndOutside) {
  cv::Mat map;
  noise({70, 9, 2}).convertTo(map, CV_32F, 1.0 / 32, 1.5);
  map.row(4) += cv::Scalar(-40, 0);
  map.row(5) += cv::Scalar(22, 3);
  for (int kind = 0; kind < 3; ++kind) {
    const Sampling sampling{static_cast<Interpolation>(kind), Border::constant, {1, 0, 1, 0}};
    expect_agreement(
        every_form, kind == 0 ? 0 : 1, 2e-6,
        [&](Array in, Array out) { return remap(stream, in, upload_padded(to_image(map)), sampling, out); },
        [&](Mat in, cv::Mat& out) { cv::remap(in, out, map, {}, kind, cv::BORDER_CONSTANT, {1, 0, 1, 0}); });
  }
}

// On noise, 1/64 of a pixel on both axes can be 1/32 of the span.
TEST_P(Filters, PerspectiveWarpAndUndistortion) {
  const std::array<double, 9> matrix{1.1, 0.1, -2, -0.05, 0.9, 3, 0.002, -0.003, 1};
  expect_agreement(
      every_form, 1, 1.0 / 32,
      [&](Array in, Array out) { return warp_perspective(stream, in, matrix, {51, 23}, {}, out); },
      [&](Mat in, cv::Mat& out) { cv::warpPerspective(in, out, cv::Matx33d(matrix.data()), {51, 23}); });
  const Intrinsics camera{50, 60, 30, 12, {-0.2, 0.05, 0.01, -0.02, 0.01, 0.03, 0.02, 0.01}};
  expect_agreement(
      every_form, 1, 1.0 / 32, [&](Array in, Array out) { return undistort(stream, in, camera, {}, out); },
      [&](Mat in, cv::Mat& out) {
        cv::undistort(in, out, cv::Matx33d(50, 0, 30, 0, 60, 12, 0, 0, 1), camera.distortion);
      });
}

TEST_P(Filters, TakeEmptyArraysAndWildPlacesAndNameBadArguments) {
  const DeviceArray none(stream, {0, 5});
  for (Array result : {gaussian_blur(stream, none, 1), median_blur(stream, none, 3),
                       morphology(stream, none, Morphology::open), pyramid_down(stream, none),
                       resize(stream, none, {0, 2}), sobel(stream, none, 1, 0)})
    EXPECT_TRUE(result.shape().empty());
  const DeviceArray image = upload(stream, to_image(noise({4, 4})));
  std::array<float, 6> wild{NAN, 0, INFINITY, -1e30F, 3e9F, 1};
  const DeviceArray map = upload(stream, Image::wrap(wild.data(), {3, 1, 2, ElementType::f32}));
  EXPECT_EQ(cv::norm(to_mat(to_host(stream, remap(stream, image, map, {Interpolation::cubic})))), 0);
  EXPECT_THAT([&] { gaussian_blur(stream, image, 1, 4); }, throws<InputError>("size is 4"));
  EXPECT_THAT([&] { gaussian_blur(stream, image, NAN); }, throws<InputError>("sigma"));
  EXPECT_THAT([&] { median_blur(stream, image, 3, image); }, throws<InputError>("overlaps"));
  EXPECT_THAT([&] { resize(stream, none, {2, 2}); }, throws<InputError>("source"));
  EXPECT_THAT([&] { remap(stream, image, image); }, throws<InputError>("map"));
  EXPECT_THAT([&] { warp_affine(stream, image, {}, {2, 2}); }, throws<InputError>("matrix"));
  EXPECT_THAT([&] { box_blur(stream, DeviceArray(stream, {2, 2, 5}), {3, 3}); },
              throws<InputError>("source"));
}

}  // namespace
}  // namespace pixmoor::testing
