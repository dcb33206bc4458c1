// Online re-estimation of a rig's poses. For each frame it matches ORB features (Rublee, Rabaud, Konolige and
// Bradski, ICCV 2011) between overlapping cameras, keeps the inliers of a robust homography, and runs bundle
// adjustment over the poses with the lenses fixed. The result is smoothed exponentially:
//   pose += clamp(change / 3 px, 0.1, 1) * (fitted - pose)
// where `change` is the largest mean shift of any pair's control points. A rotation is then orthonormalised.
#include "video/calibration/tracker.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "estimators/bundle_adjustment.h"
#include "estimators/linear_solvers.h"
#include "features/matching/match.h"
#include "runtime/profiling/section.h"
#include "video/calibration/rig.h"

namespace pixmoor {
namespace {

constexpr DetectorOptions tracking_detector{2.2e6, 1000, 0, 10};
constexpr double least_inliers = 12;
// A pair is ignored when it has less than this share of its recent inlier count. That indicates a blurred
// frame, whose matches are far less exact.
constexpr double least_share_of_usual = 0.3;
// A change of this many pixels is followed at once. Smaller ones are mostly noise, and are smoothed.
constexpr double unsmoothed_change_px = 3;
constexpr double slowest_rate = 0.1;

// The image to detect features in: the first plane where it can be used as it is, and otherwise RGB.
DeviceArray picture_of(Stream& stream, const Frame& frame) {
  const DeviceArray& first = frame.planes[0];
  const bool is_picture = first.shape().type == ElementType::u8 ? !is_packed_422(frame.format.pixels)
                                                                : frame.format.pixels == PixelFormat::p010;
  return is_picture ? first : to_rgb(stream, frame);
}

std::vector<FeaturePair> overlapping_pairs(std::span<const Camera> cameras) {
  constexpr int steps = 16;
  std::vector<FeaturePair> pairs;
  for (int b = 0; b < std::ssize(cameras); ++b) {
    for (int a = 0; a < b; ++a) {
      int shared = 0;
      for (int i = 0; i < steps * steps; ++i) {
        const int row = i / steps;
        shared += cameras[b].sees(cameras[a].ray({i % steps * cameras[a].width / (steps - 1.0),
                                                  row * cameras[a].height / (steps - 1.0)}))
                      ? 1
                      : 0;
      }
      if (shared >= steps / 2) pairs.push_back({a, b});
    }
  }
  return pairs;
}

/// A virtual pinhole camera that looks midway between two others. Once both views are projected into it, a
/// homography relates them even if they are fisheyes.
Camera camera_between(const Camera& a, const Camera& b) {
  if (a.is_flat)
    return {.width = b.width, .height = b.height, .focal = b.focal, .pose = b.pose, .is_flat = true};
  const Vector3 forward = normalized(a.axis() + b.axis());
  const Vector3 right = normalized(cross(b.pose.column(1), forward));
  return {.width = b.width,
          .height = b.height,
          .focal = b.focal,
          .pose = Matrix3::from_rows(right, cross(forward, right), forward).transposed()};
}

/// Fits a homography to the least ambiguous matches, and returns its inliers among all the matches. That is
/// as accurate as fitting to all, and several times faster.
std::vector<int> homography_inliers(const std::vector<Correspondence>& matches, double threshold) {
  constexpr std::size_t enough = 160;
  std::vector<Correspondence> clearest = matches;
  if (clearest.size() > enough) {
    std::ranges::nth_element(clearest, clearest.begin() + enough, {}, &Correspondence::ambiguity);
    clearest.resize(enough);
  }
  const std::optional<Homography> homography = find_homography(clearest, threshold);
  return homography ? inliers_of(homography->a_to_b, matches, threshold) : std::vector<int>();
}

Matrix3 interpolate_pose(const Camera& from, const Matrix3& to, double share) {
  Matrix3 sum;
  for (std::size_t i = 0; i < sum.values.size(); ++i)
    sum.values[i] = std::lerp(from.pose.values[i], to.values[i], share);
  return from.is_flat ? with_determinant_one(sum) : nearest_rotation(sum);
}

}  // namespace

std::vector<PhotoFeatures> detect_in_frames(Stream& stream, const FrameSet& frames,
                                            std::span<const Camera> cameras, std::span<const int> inputs,
                                            const DetectorOptions& detector) {
  std::vector<PhotoFeatures> found;
  for (int i = 0; i < frames.size(); ++i) {
    const Frame frame = frames.frame(i);
    const int width = cameras[std::ranges::find(inputs, i) - inputs.begin()].width;
    const DeviceArray picture = as_displayed(stream, picture_of(stream, frame), frame.format, width);
    found.push_back(detect_features(stream, picture, FeatureKind::orb, detector));
  }
  return found;
}

Tracker::Tracker(const Rig& rig, const FrameSet& frames)
    : calibrated_(cameras_of(rig)),
      cameras_(calibrated_),
      pairs_(overlapping_pairs(cameras_)),
      usual_inliers_(pairs_.size()),
      graph_([frames, cameras = cameras_, inputs = inputs_of(rig), pairs = pairs_](Stream& stream, Arrays) {
        return detect(stream, frames, cameras, inputs, pairs);
      }) {
  if (frames.size() != std::ssize(cameras_))
    fail<InputError>(
        "`track` follows cameras that move against each other, and two discs of a frame cannot; for one that "
        "shakes, use `steady`");
}

Tracker::Detections Tracker::detect(Stream& stream, const FrameSet& frames, std::span<const Camera> cameras,
                                    std::span<const int> inputs, std::span<const FeaturePair> pairs) {
  const std::vector<PhotoFeatures> found =
      detect_in_frames(stream, frames, cameras, inputs, tracking_detector);
  std::vector<Features> features;
  for (const PhotoFeatures& one : found) features.push_back(one.features);
  return {found, match(stream, features, pairs)};
}

ControlPoints Tracker::find_control_points(std::size_t pair, const std::vector<Correspondence>& matches) {
  const auto [a, b] = pairs_[pair];
  const Camera between = camera_between(cameras_[a], cameras_[b]);
  TwoViewGeometry geometry{a, b, {}, {}};
  std::vector<Correspondence> rectified;
  for (const Correspondence& match : matches) {
    const std::optional<Point> from = between.project(cameras_[a].ray(match.a));
    const std::optional<Point> to = between.project(cameras_[b].ray(match.b));
    // A match that is far from where the current poses predict it is a false one.
    if (!from || !to || squared_distance(*from, *to) > between.squared_half_diagonal() / 9) continue;
    geometry.matches.push_back(match);
    rectified.push_back({*from, *to, match.sigma, match.ambiguity});
  }
  geometry.inliers = homography_inliers(rectified, std::max(2.0, 0.0015 * between.diagonal()));
  const auto count = static_cast<double>(geometry.inliers.size());
  double& usual = usual_inliers_[pair];
  const bool is_good = count >= std::max(least_inliers, least_share_of_usual * usual);
  usual = std::max(count, 0.97 * usual);
  return is_good ? sample_inliers(geometry, cameras_) : ControlPoints{a, b, {}};
}

std::vector<Camera> Tracker::fit(std::span<const ControlPoints> point_sets) const {
  const BundleOptions options{.refine = {false, false, false, false}, .solver = {.tolerance = 1e-3}};
  std::vector<Camera> fitted = cameras_;
  adjust_bundle(fitted, point_sets, options);
  if (fitted[0].is_flat) return fitted;

  // Bundle adjustment leaves the common rotation of each connected group of cameras free (gauge freedom). To
  // prevent drift, the group is rotated back to its reference poses by solving the orthogonal Procrustes
  // problem. The reference is the calibration if all cameras are connected, and else the last poses.
  std::vector<TwoViewGeometry> edges;
  for (const ControlPoints& point_set : point_sets) edges.push_back({point_set.a, point_set.b, {}, {0}});
  for (const std::vector<int>& group : connected_groups(static_cast<int>(fitted.size()), edges)) {
    const std::vector<Camera>& anchor = group.size() == fitted.size() ? calibrated_ : cameras_;
    Matrix3 correlation{{}};
    for (const int i : group) {
      for (int axis = 0; axis < 3; ++axis)
        add_outer_product(correlation, anchor[i].pose.column(axis), fitted[i].pose.column(axis));
    }
    const Matrix3 turn = nearest_rotation(correlation);
    for (const int i : group) fitted[i].pose = turn * fitted[i].pose;
  }
  return fitted;
}

bool Tracker::update(Stream& stream, const std::vector<bool>& shown) {
  const Section section("track");
  Detections found = graph_.run(stream, {});
  std::vector<std::vector<Keypoint>> keypoints = read_with_keypoints(stream, found.matches);
  for (std::size_t i = 0; i < keypoints.size(); ++i) found.features[i].keypoints = std::move(keypoints[i]);

  std::vector<std::vector<Match>> matches;
  for (int i = 0; i < std::ssize(pairs_); ++i) matches.push_back(found.matches.read(stream, i));
  std::vector<ControlPoints> point_sets(pairs_.size());
  parallel_for(static_cast<int>(point_sets.size()), [&](int i) {
    const auto [a, b] = pairs_[i];
    if (shown[a] && shown[b])
      point_sets[i] =
          find_control_points(i, correspondences(matches[i], found.features[a], found.features[b]));
  });
  std::erase_if(point_sets, [](const ControlPoints& point_set) { return point_set.points.empty(); });
  if (point_sets.empty()) return false;

  const std::vector<Camera> fitted = fit(point_sets);
  // The largest mean shift of a pair's control points from the old poses to the fitted ones, in pixels.
  double change = 0;
  for (const ControlPoints& point_set : point_sets) {
    double sum = 0;
    for (const WeightedMatch& point : point_set.points) {
      const Point now =
          fitted[point_set.b].project(fitted[point_set.a].ray(point.match.a)).value_or(point.match.b);
      sum += error_px(cameras_[point_set.a], cameras_[point_set.b], {point.match.a, now});
    }
    change = std::max(change, sum / static_cast<double>(point_set.points.size()));
  }
  if (!std::isfinite(change)) return false;
  for (std::size_t i = 0; i < cameras_.size(); ++i)
    cameras_[i].pose = interpolate_pose(cameras_[i], fitted[i].pose,
                                        std::clamp(change / unsmoothed_change_px, slowest_rate, 1.0));
  return true;
}

}  // namespace pixmoor
