#include "pixmoor/flow.h"

#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "pixmoor/graph.h"
#include "pixmoor/image_file.h"
#include "pixmoor/opencv.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

/// Grey noise with detail at every scale.
cv::Mat texture(cv::Size size, int seed) {
  cv::Mat sum(size, CV_32F, cv::Scalar(128));
  cv::RNG random(seed);
  for (int cell = 3; cell <= 48; cell *= 2) {
    cv::Mat octave(size.height / cell + 2, size.width / cell + 2, CV_32F);
    random.fill(octave, cv::RNG::NORMAL, 0, 16);
    cv::resize(octave, octave, size, 0, 0, cv::INTER_CUBIC);
    sum += octave;
  }
  return sum;
}

using Motion = std::function<cv::Vec2f(float, float)>;

/// Two grey pictures, and the true flow from the first to the second.
struct KnownMotion {
  KnownMotion(const cv::Mat& scene, const Motion& motion) : truth(scene.size(), CV_32FC2) {
    cv::Mat map(scene.size(), CV_32FC2);
    map.forEach<cv::Vec2f>([&](cv::Vec2f& place, const int* at) {
      const cv::Vec2f own(static_cast<float>(at[1]), static_cast<float>(at[0]));
      place = own + (truth.at<cv::Vec2f>(at) = motion(own[0], own[1]));
    });
    cv::remap(scene, from, map, {}, cv::INTER_LANCZOS4, cv::BORDER_REFLECT);
    from.convertTo(from, CV_8U);
    scene.convertTo(to, CV_8U);
    cv::inRange(map, cv::Scalar(0, 0), cv::Scalar(scene.cols - 1, scene.rows - 1), is_seen);
  }

  /// Adds a rectangle that moves by itself.
  void add_object(cv::Rect place, cv::Point shift) {
    cv::Mat object;
    texture(place.size(), 99).convertTo(object, CV_8U);
    object.copyTo(from(place));
    object.copyTo(to(place + shift));
    is_seen(place + shift).setTo(0);
    is_seen(place).setTo(255);
    truth(place).setTo(cv::Scalar(shift.x, shift.y));
  }

  void add_noise_and_darken() {
    cv::RNG random(1);
    for (cv::Mat* picture : {&from, &to}) {
      cv::Mat values(picture->size(), CV_32F);
      random.fill(values, cv::RNG::NORMAL, 0, 2);
      cv::addWeighted(values, 1, *picture, picture == &to ? 0.85 : 1, 0, values, CV_32F);
      values.convertTo(*picture = cv::Mat(), CV_8U);
    }
  }

  /// The mean endpoint error.
  double error_of(const cv::Mat& flow, const cv::Mat& where = {}) const {
    std::array<cv::Mat, 2> parts;
    cv::split(flow - truth, parts.data());
    cv::magnitude(parts[0], parts[1], parts[0]);
    return cv::mean(parts[0], where.empty() ? is_seen : where)[0];
  }

  double error_of_opencv() const {
    cv::Mat flow;
    cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_MEDIUM)->calc(from, to, flow);
    return error_of(flow);
  }

  cv::Mat from, to, truth, is_seen;
};

cv::Vec2f swirl(float x, float y) {
  return {3 + 0.03F * y + 2 * std::sin(x / 40), 2 * std::cos(y / 30) - 0.02F * x};
}

class OpticalFlow : public DeviceTest {
 protected:
  FlowPair pair_of(const KnownMotion& motion) {
    return {upload_padded(to_image(motion.from)), upload_padded(to_image(motion.to))};
  }
  cv::Mat fetch(const DeviceArray& array) { return to_mat(to_host(stream, array)).clone(); }
  cv::Mat flow_of(const FlowPair& pair, const FlowOptions& options = {}) {
    return fetch(optical_flow(stream, pair, options).vectors);
  }

  void expect_as_accurate_as_opencv(const cv::Mat& scene, const std::string& name) {
    const auto width = static_cast<float>(scene.cols);
    const KnownMotion smooth(
        scene, [&](float x, float y) { return swirl(x * 321 / width, y * 321 / width) * (width / 321); });
    KnownMotion layers(scene, [&](float x, float) { return cv::Vec2f(0.01F * x - 0.02F * width, 1.3F); });
    layers.add_object({scene.cols / 3, scene.rows / 4, scene.cols / 4, scene.rows / 2},
                      {scene.cols / 50, -scene.cols / 80});
    double product = 1;
    for (KnownMotion motion : {smooth, layers}) {
      for (const bool is_rough : {false, true}) {
        if (is_rough) motion.add_noise_and_darken();
        const double ratio = motion.error_of(flow_of(pair_of(motion))) / motion.error_of_opencv();
        std::cout << name << ": " << ratio << " of OpenCV's error\n";
        product *= ratio;
      }
    }
    EXPECT_LE(product, 1) << "the geometric mean of the four scenes";
  }
};
INSTANTIATE_TEST_SUITE_P(On, OpticalFlow, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(OpticalFlow, IsAsAccurateAsOpenCvsMediumDis) {
  expect_as_accurate_as_opencv(texture({321, 243}, 1), "noise");
}

TEST_P(OpticalFlow, IsAsAccurateOnPhotographs) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  for (const std::string set : {"panorama/redrock", "panorama/durlach", "panorama/weir", "difficult/nsh"}) {
    PIXMOOR_NEEDS_DATA(set);
    const std::vector<std::filesystem::path> files{std::filesystem::directory_iterator(data_path(set)), {}};
    cv::Mat grey;
    cv::cvtColor(to_mat(read_photo(std::ranges::min(files)).image), grey, cv::COLOR_RGB2GRAY);
    expect_as_accurate_as_opencv(grey, set);
  }
}

TEST_P(OpticalFlow, BearsExposureInEveryPixelForm) {
  const KnownMotion motion(texture({151, 113}, 2), swirl);
  for (const auto& [type, white, colours] : {std::tuple(CV_8U, 255.0, cv::COLOR_GRAY2RGB),
                                             {CV_16U, 4095.0, cv::COLOR_GRAY2RGBA},
                                             {CV_32F, 1.0, cv::COLOR_GRAY2RGB}}) {
    cv::Mat darker;
    motion.to.convertTo(darker, CV_32F, 1 / 255.0);
    cv::pow(darker, 1.4, darker);
    darker.convertTo(darker, type, 0.7 * white);
    cv::cvtColor(darker, darker, colours);
    EXPECT_LT(motion.error_of(
                  flow_of({pair_of(motion).from, upload_padded(to_image(darker))}, {.finest_level = 0})),
              0.2)
        << white;
  }
}

TEST_P(OpticalFlow, FindsLargeShiftsAndWithAMatchASmallThingThatMovesFar) {
  KnownMotion motion(texture({301, 201}, 3), [](float, float) { return cv::Vec2f(-24, 9); });
  EXPECT_LT(motion.error_of(flow_of(pair_of(motion))), 0.2);
  motion.add_object({60, 80, 36, 36}, {90, -40});
  cv::Mat middle = cv::Mat::zeros(motion.from.size(), CV_8U);
  middle(cv::Rect(70, 90, 16, 16)).setTo(255);
  FlowPair pair = pair_of(motion);
  EXPECT_GT(motion.error_of(flow_of(pair, {.finest_level = 0}), middle), 50);
  pair.matches = {{{78, 98}, {168.6, 58}}, {{250, 150}, {20, 20}}, {{NAN, 0}, {1e30, 0}}};
  const cv::Mat found = flow_of(pair, {.finest_level = 0});
  EXPECT_LT(motion.error_of(found, middle), 0.2);
  EXPECT_LT(cv::norm(found.at<cv::Vec2f>(150, 250) - cv::Vec2f(-24, 9)), 0.2) << "a wrong match does no harm";
}

TEST_P(OpticalFlow, IgnoresWhatIsMaskedAndIsConfidentOnlyWhereItIsRight) {
  KnownMotion motion(texture({201, 151}, 4), [](float, float) { return cv::Vec2f(5.5F, 2); });
  const cv::Rect stamp(20, 20, 60, 50);
  const cv::Rect only_in_first(120, 20, 50, 50);
  const cv::Rect blank(110, 90, 70, 50);
  motion.add_object(stamp, {0, 0});
  motion.from(only_in_first + cv::Point(-100, 70)).clone().copyTo(motion.from(only_in_first));
  motion.from(blank).setTo(100);
  motion.to(blank).setTo(100);
  cv::Mat mask(motion.from.size(), CV_8U, cv::Scalar(1));
  mask(stamp).setTo(0);
  FlowPair pair = pair_of(motion);
  pair.from_mask = pair.to_mask = upload_padded(to_image(mask));
  const Flow flow = optical_flow(stream, pair, {.finest_level = 0, .checks_backward = true});
  EXPECT_LT(cv::norm(cv::mean(fetch(flow.vectors)(stamp)) - cv::Scalar(5.5, 2)), 1)
      << "the stamp stands still";
  const cv::Mat confidence = fetch(flow.confidence);
  EXPECT_TRUE(cv::checkRange(confidence, true, nullptr, 0, 1));
  for (const cv::Rect& part : {stamp, only_in_first, blank})
    EXPECT_LT(cv::mean(confidence(part + cv::Point(10, 10) - cv::Size(20, 20)))[0], 0.15) << part;
  EXPECT_GT(cv::mean(confidence(cv::Rect(10, 90, 80, 50)))[0], 0.8);
}

TEST_P(OpticalFlow, GivesTheSameInABatchOrAGraphAndNearlySoOnTheCpu) {
  const KnownMotion motion(texture({131, 97}, 5), swirl);
  const FlowPair pair = pair_of(motion);
  const cv::Mat alone = flow_of(pair);
  std::vector<FlowPair> batch;
  for (const Shape& shape : {Shape{1, 1}, {0, 7, 3}, {3, 200, 4}, {260, 19}})
    batch.push_back({upload(stream, random_image(shape, 1)), upload(stream, random_image(shape, 2))});
  batch.insert(batch.begin() + 2, pair);
  const std::vector<Flow> flows = optical_flow(stream, batch);
  EXPECT_EQ(cv::norm(fetch(flows[2].vectors), alone, cv::NORM_INF), 0);
  EXPECT_TRUE(flows[1].vectors.shape().empty());
  for (const int i : {0, 3, 4})
    EXPECT_TRUE(cv::checkRange(fetch(flows[i].vectors)) && cv::checkRange(fetch(flows[i].confidence)));

  const Graph<DeviceArray> graph(
      [](Stream& on, Arrays arrays) { return optical_flow(on, {arrays[0], arrays[1]}).vectors; });
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(cv::norm(fetch(graph.run(stream, {pair.from, pair.to})), alone, cv::NORM_INF), 0);

  Stream cpu(shared_device("cpu"));
  const Flow reference =
      optical_flow(cpu, {upload(cpu, to_image(motion.from)), upload(cpu, to_image(motion.to))});
  EXPECT_LT(cv::norm(to_mat(to_host(cpu, reference.vectors)), alone, cv::NORM_L1) / alone.size().area(),
            0.01);
  EXPECT_LT(cv::norm(to_mat(to_host(cpu, reference.confidence)), fetch(flows[2].confidence), cv::NORM_L1) /
                alone.size().area(),
            0.01);
}

TEST_P(OpticalFlow, RefusesWhatDoesNotFit) {
  const DeviceArray picture(stream, {20, 10});
  const DeviceArray other(stream, {10, 20});
  EXPECT_THAT([&] { optical_flow(stream, {picture, other}); }, throws<InputError>("not 20x10 and 10x20"));
  EXPECT_THAT([&] { optical_flow(stream, {picture, picture, other}); }, throws<InputError>("`from_mask`"));
  EXPECT_THAT([&] { optical_flow(stream, {picture, picture}, {.finest_level = 5}); },
              throws<InputError>("finest_level"));
}

}  // namespace
}  // namespace pixmoor::testing
