#include "pixmoor/graph.h"
#include "testing/against_opencv.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_OPENCV_SUITE(Pointwise);

using Array = const DeviceArray&;
using Mat = const cv::Mat&;

TEST_P(Pointwise, ConvertsTypes) {
  using enum ElementType;
  for (const ElementType type : {u8, i16, i32, f32}) {
    expect_agreement(
        every_form, 0, 0, [&](Array in, Array out) { return convert(stream, in, type, 2, -7.5, out); },
        [&](Mat in, cv::Mat& out) { in.convertTo(out, to_mat(Image({1, 1, 1, type})).depth(), 2, -7.5); });
  }
  const cv::Mat values = (noise({50, 3, 1, f32}) - 0.5) * 100;
  const cv::Mat back =
      to_mat(to_host(stream, convert(stream, convert(stream, upload(stream, to_image(values)), f16), f32)));
  EXPECT_LE(cv::norm(back, values, cv::NORM_INF), 1.0 / 32);
  EXPECT_GT(cv::norm(back, values, cv::NORM_INF), 0);
}

TEST_P(Pointwise, ConvertsColours) {
  using enum Colours;
  for (const auto& [from, to, code, channels] : {std::tuple{rgb, grey, cv::COLOR_RGB2GRAY, 3},
                                                 {bgra, grey, cv::COLOR_BGRA2GRAY, 4},
                                                 {grey, rgba, cv::COLOR_GRAY2RGBA, 1},
                                                 {rgba, bgra, cv::COLOR_RGBA2BGRA, 4},
                                                 {bgr, ycrcb, cv::COLOR_BGR2YCrCb, 3},
                                                 {ycrcb, rgb, cv::COLOR_YCrCb2RGB, 3},
                                                 {rgb, hsv, cv::COLOR_RGB2HSV, 3},
                                                 {hsv, bgr, cv::COLOR_HSV2BGR, 3}}) {
    SCOPED_TRACE(code);
    std::vector<Shape> shapes{{37, 9, channels}, {37, 9, channels, ElementType::f32}};
    if (from != hsv && to != hsv) shapes.push_back({37, 9, channels, ElementType::u16});
    expect_agreement(
        shapes, 1, to == hsv ? 1e-3 : 1e-4,
        [&](Array in, Array out) { return convert_colours(stream, in, from, to, out); },
        [&](Mat in, cv::Mat& out) { cv::cvtColor(in, out, code); });
  }
}

TEST_P(Pointwise, CombinesTwoArrays) {
  using enum Operation;
  const auto expect = [&](Operation operation, Weights weights, double levels,
                          const std::function<void(Mat, Mat, cv::Mat&)>& theirs) {
    expect_agreement(
        every_form, levels, levels * 1e-5,
        [&](Array in, Array out) {
          return combine(stream, in, operation, upload_padded(to_image(noise(in.shape(), 2))), weights, out);
        },
        [&](Mat in, cv::Mat& out) { theirs(in, noise(to_image(in).shape(), 2), out); });
  };
  expect(add, {}, 0, [](Mat a, Mat b, cv::Mat& out) { cv::add(a, b, out); });
  expect(subtract, {}, 0, [](Mat a, Mat b, cv::Mat& out) { cv::subtract(a, b, out); });
  expect(distance, {}, 0, [](Mat a, Mat b, cv::Mat& out) { cv::absdiff(a, b, out); });
  expect(minimum, {}, 0, [](Mat a, Mat b, cv::Mat& out) { cv::min(a, b, out); });
  expect(maximum, {}, 0, [](Mat a, Mat b, cv::Mat& out) { cv::max(a, b, out); });
  expect(multiply, {0.004}, 1, [](Mat a, Mat b, cv::Mat& out) { cv::multiply(a, b, out, 0.004); });
  expect(divide, {0.01}, 1, [](Mat a, Mat b, cv::Mat& out) { cv::divide(a, b, out, 0.01); });
  expect(add, {0.3, 0.6, 2}, 1, [](Mat a, Mat b, cv::Mat& out) { cv::addWeighted(a, 0.3, b, 0.6, 2, out); });
}

TEST_P(Pointwise, ThresholdsAndLooksUpExactly) {
  for (int kind = 0; kind < 5; ++kind) {
    const auto level = [](int depth) { return depth == CV_32F ? 0.5 : 100.6; };
    expect_agreement(
        every_form, 0, 0,
        [&](Array in, Array out) {
          return threshold(stream, in, level(noise(in.shape()).depth()), 200, static_cast<Threshold>(kind),
                           out);
        },
        [&](Mat in, cv::Mat& out) { cv::threshold(in, out, level(in.depth()), 200, kind); });
  }
  for (const Shape& entries :
       {Shape{256, 1}, Shape{256, 1, 3, ElementType::f32}, Shape{256, 1, 1, ElementType::i16}}) {
    expect_agreement(
        {every_form[1]}, 0, 0,
        [&](Array in, Array out) {
          return look_up(stream, in, upload(stream, to_image(noise(entries))), out);
        },
        [&](Mat in, cv::Mat& out) { cv::LUT(in, noise(entries), out); });
  }
}

TEST_P(Pointwise, CountsAsOpenCvDoes) {
  for (const auto& [bins, low, high] :
       {std::tuple{256, 0.0F, 256.0F}, {7, 0.25F, 200.0F}, {5000, 100.0F, 60000.0F}}) {
    expect_agreement(
        {every_form[0], every_form[1], every_form[2], every_form[4]}, 0, 0,
        [&](Array in, Array out) { return histogram(stream, in, bins, low, high, out); },
        [&](Mat in, cv::Mat& out) {
          std::vector<cv::Mat> counts(in.channels());
          for (int c = 0; c < in.channels(); ++c)
            cv::calcHist(std::vector{in}, {c}, {}, counts[c], {bins}, {low, high});
          cv::merge(counts, out);
          cv::Mat(out.t()).convertTo(out, CV_32S);
        });
  }
}

TEST_P(Pointwise, OtsusThresholdIsExactEvenInAGraph) {
  const Graph<DeviceArray> graph(
      [](Stream& on, Arrays in) { return threshold(on, in[0], otsu(on, in[0]), 255); });
  for (const ElementType type : {ElementType::u8, ElementType::u16}) {
    for (int seed = 1; seed < 5; ++seed) {
      cv::Mat source = noise({301, 207, 1, type}, seed);
      source.colRange(0, 60 * seed) /= 3;
      if (seed == 4) source = 9;
      cv::Mat expected;
      cv::threshold(source, expected, 0, 255, cv::THRESH_OTSU);
      EXPECT_EQ(cv::norm(to_mat(to_host(stream, graph.run(stream, {upload_padded(to_image(source))}))),
                         expected, cv::NORM_INF),
                0);
    }
  }
}

TEST_P(Pointwise, Summarises) {
  expect_agreement(
      every_form, 0, 1e-6, [&](Array in, Array out) { return summarise(stream, in, out); },
      [&](Mat in, cv::Mat& out) {
        cv::Mat_<double> found(4, in.channels());
        for (int c = 0; c < in.channels(); ++c) {
          cv::Mat plane;
          cv::extractChannel(in, plane, c);
          cv::minMaxLoc(plane, &found(0, c), &found(1, c));
          cv::meanStdDev(plane, found({c, 2, 1, 1}), found({c, 3, 1, 1}));
        }
        found.reshape(in.channels(), 1).convertTo(out, CV_32F);
      });
}

TEST_P(Pointwise, TakesEmptyArraysAndNamesBadArguments) {
  const DeviceArray none(stream, {0, 5});
  for (Array result :
       {convert(stream, none, ElementType::f32), combine(stream, none, Operation::add, none),
        threshold(stream, none, 1, 2), convert_colours(stream, none, Colours::grey, Colours::hsv)})
    EXPECT_TRUE(result.shape().empty());
  for (Array result : {histogram(stream, none), summarise(stream, none), otsu(stream, none)})
    EXPECT_EQ(cv::norm(to_mat(to_host(stream, result))), 0);
  const DeviceArray both = upload(stream, flat_image({8, 4}, 1));
  const DeviceArray left = both.region(0, 0, 4, 4);
  convert(stream, left, ElementType::u8, 1, 0, both.region(4, 0, 4, 4));
  EXPECT_THAT([&] { convert(stream, left, ElementType::u8, 1, 0, both.region(3, 0, 4, 4)); },
              throws<InputError>("target overlaps"));
  EXPECT_THAT([&] { threshold(stream, left, 1, 2, {}, both); }, throws<InputError>("target is 8x4"));
  EXPECT_THAT([&] { combine(stream, left, Operation::add, both); }, throws<InputError>("b is"));
  EXPECT_THAT([&] { convert_colours(stream, left, Colours::rgb, Colours::grey); },
              throws<InputError>("source"));
  EXPECT_THAT([&] { look_up(stream, left, both); }, throws<InputError>("table"));
  EXPECT_THAT([&] { histogram(stream, left, 0); }, throws<InputError>("bins"));
}

}  // namespace
}  // namespace pixmoor::testing
