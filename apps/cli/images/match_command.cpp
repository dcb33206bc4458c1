#include <fmt/format.h>

#include <utility>

#include "cli/console.h"
#include "cli/device_choice.h"
#include "cli/images/floats.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "pixmoor/drawing.h"

namespace pixmoor::cli {
namespace {

constexpr double inlier_threshold_px = 3;
constexpr int default_orb_features = 5000;

Json to_json(const std::optional<Homography>& homography) {
  if (!homography) return nullptr;
  std::array<double, 9> values = homography->a_to_b.values;
  const double last = values[8] != 0 ? values[8] : 1;
  for (double& value : values) value /= last;
  return values;
}

Features detect(Stream& stream, const DeviceArray& pixels, const MatchFlags& flags, double data_range) {
  if (flags.features == FeatureKind::sift)
    return sift(stream, pixels, {.max_features = flags.max_features, .data_range = data_range});
  return orb(stream, pixels,
             {.max_features = flags.max_features > 0 ? flags.max_features : default_orb_features,
              .data_range = data_range});
}

}  // namespace

void run_match(const CommonFlags& common, const MatchFlags& flags) {
  const std::vector<std::filesystem::path> inputs{flags.first, flags.second};
  claim_picture(common, inputs, flags.picture);
  Progress progress(common.quiet);
  StageTimer stages([&](std::string_view stage, double done) { progress.show(stage, done); });

  stages.begin("read", 0);
  std::future<Stream> opening = start_opening(
      with_device_for(common, inputs, {.per_megapixel = flags.features == FeatureKind::sift ? 55.0 : 4.0}));
  std::vector<Photo> photos = read_photos(inputs);
  // Features are found in what the eye would see, not in linear light.
  std::array<double, 2> ranges{flags.data_range, flags.data_range};
  for (const int i : {0, 1}) {
    if (is_float(photos[i].image)) photos[i].image = to_8_bits(photos[i].image, std::exchange(ranges[i], 0));
  }
  const Image& a = photos[0].image;
  const Image& b = photos[1].image;
  stages.begin("start_device", 0.1);
  Stream stream = opening.get();

  stages.begin("features", 0.2);
  const std::array arrays{upload(stream, a), upload(stream, b)};
  const std::array features{detect(stream, arrays[0], flags, ranges[0]),
                            detect(stream, arrays[1], flags, ranges[1])};
  const std::array keypoints{features[0].keypoints(stream), features[1].keypoints(stream)};

  stages.begin("match", 0.6);
  std::vector<Correspondence> points;
  Json listed = Json::array();
  for (const Match& found :
       match(stream, features[0], features[1], {.cross_check = flags.cross_check}).read(stream)) {
    const Keypoint& from = keypoints[0][found.query];
    const Keypoint& to = keypoints[1][found.train];
    points.push_back({{from.x, from.y}, {to.x, to.y}, 1, found.distance / found.second_distance});
    listed.push_back({from.x, from.y, to.x, to.y});
  }

  stages.begin("verify", 0.8);
  const std::optional<Homography> homography =
      verify_overlap(points, {a.width(), a.height()}, {b.width(), b.height()}, inlier_threshold_px);
  const std::vector<int> inliers = homography ? homography->inliers : std::vector<int>();
  if (!flags.picture.empty()) {
    stages.begin("write", 0.9);
    const auto shown = [&](int i) {
      return to_8_bits(photos[i].image,
                       ranges[i] > 0 ? ranges[i] : shared_data_range(stream, arrays[i], arrays[i]));
    };
    write_composite(flags.picture, draw_matches(shown(0), shown(1), points, inliers));
  }
  progress.clear();

  say("{} and {} keypoints, {} matches, {} inliers{}, on {}\n", keypoints[0].size(), keypoints[1].size(),
      points.size(), inliers.size(), homography ? "" : " (no homography fits)", stream.device().info().id);
  write_report(common, stream.device(), stages.finish(),
               {{"keypoints", {keypoints[0].size(), keypoints[1].size()}},
                {"matches", listed},
                {"inliers", inliers.size()},
                {"homography", to_json(homography)}});
}

}  // namespace pixmoor::cli
