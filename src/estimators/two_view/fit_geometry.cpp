// The steps of a robust fit: check, shuffle and condition the matches, run RANSAC, rule out a dominant plane,
// refine, and return to pixels.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/parallel.h"
#include "estimators/two_view/conditioning.h"
#include "estimators/two_view/dominant_plane.h"
#include "estimators/two_view/epipolar_model.h"
#include "estimators/two_view/ransac.h"
#include "estimators/two_view/refinement.h"
#include "estimators/two_view/relative_pose.h"
#include "estimators/two_view/transfer_model.h"
#include "pixmoor/geometry.h"

namespace pixmoor {
namespace {

bool is_epipolar(GeometryModel model) {
  return model == GeometryModel::fundamental || model == GeometryModel::essential;
}

RansacOptions checked_search(const GeometryOptions& options) {
  if (options.model > GeometryModel::essential)
    fail<InputError>("`model` is {}, which is no model", static_cast<int>(options.model));
  if (!(options.threshold >= 0 && std::isfinite(options.threshold)))
    fail<InputError>("`threshold` is {}; expected a distance in pixels, or 0 for the default",
                     options.threshold);
  if (!(options.confidence > 0 && options.confidence <= 1))
    fail<InputError>("`confidence` is {}; expected more than 0, and at most 1", options.confidence);
  if (options.max_samples < 0)
    fail<InputError>("`max_samples` is {}; expected a count, or 0 for the default", options.max_samples);
  const double usual_threshold = is_epipolar(options.model) ? 1.5 : 3;
  const int usual_samples = options.model == GeometryModel::essential ? 10'000 : 100'000;
  return {options.threshold > 0 ? options.threshold : usual_threshold, options.confidence,
          options.max_samples > 0 ? options.max_samples : usual_samples};
}

std::array<Intrinsics, 2> checked_cameras(const CameraPair& given) {
  const std::array cameras{given.a, given.b.fx == 0 && given.b.fy == 0 ? given.a : given.b};
  for (const Intrinsics& camera : cameras) {
    double sum = camera.fx + camera.fy + camera.cx + camera.cy;
    for (const double coefficient : camera.distortion) sum += coefficient;
    if (!(camera.fx > 0 && camera.fy > 0 && std::isfinite(sum)))
      fail<InputError>(
          "an essential matrix needs `cameras` of finite numbers with positive focal lengths; one has fx {}, "
          "fy {}, cx {} and cy {}",
          camera.fx, camera.fy, camera.cx, camera.cy);
  }
  return cameras;
}

void check_matches(MatchSpan matches, const std::string& of_pair = {}) {
  if (matches.size() > std::numeric_limits<int>::max())
    fail<InputError>("there are {} matches{}; expected fewer than 2^31", matches.size(), of_pair);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const auto& [a, b, sigma, ambiguity] = matches[i];
    if (!std::isfinite(a.x + a.y + b.x + b.y))
      fail<InputError>("match {}{} is ({}, {}) to ({}, {}); expected finite positions", i, of_pair, a.x, a.y,
                       b.x, b.y);
    if (!(sigma > 0) || !std::isfinite(sigma + ambiguity))
      fail<InputError>(
          "match {}{} has `sigma` {} and `ambiguity` {}; expected finite numbers, the first positive", i,
          of_pair, sigma, ambiguity);
  }
}

/// Whether enough of the points differ to fix a model. Many keypoints often match one, and a model that sends
/// them all there has many inliers and means nothing.
bool has_distinct_points(const std::vector<Vector2>& points, int least) {
  std::set<std::pair<double, double>> places;
  for (const auto& [x, y] : points) {
    places.emplace(x, y);
    if (std::ssize(places) == least) return true;
  }
  return false;
}

/// Whether the points spread less than a thousandth as far across their main axis as along it.
bool is_collinear(const std::vector<Vector2>& points) {
  const auto count = static_cast<double>(points.size());
  Vector2 mean{0, 0};
  for (const auto& [x, y] : points) mean = {mean.x + x / count, mean.y + y / count};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const auto& [x, y] : points) {
    xx += (x - mean.x) * (x - mean.x);
    xy += (x - mean.x) * (y - mean.y);
    yy += (y - mean.y) * (y - mean.y);
  }
  return xx * yy - xy * xy <= 1e-6 * (xx + yy) * (xx + yy);
}

/// One pair's matches, shuffled and conditioned.
class Problem {
 public:
  Problem(MatchSpan given, const GeometryOptions& options)
      : kind_(options.model), search_(checked_search(options)), random_(options.seed), places_(given.size()) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      places_[i] = static_cast<int>(i);
      std::swap(places_[i], places_[random_.below(i + 1)]);
    }
    matches_.reserve(given.size());
    for (const int place : places_) matches_.push_back(given[place]);
    if (kind_ == GeometryModel::essential) {
      cameras_ = checked_cameras(options.cameras);
    } else if (!given.empty()) {
      cameras_ = conditioning_cameras(matches_);
    }
    unproject(cameras_[0], matches_, &Correspondence::a);
    unproject(cameras_[1], matches_, &Correspondence::b);
    // Samples are scored in single precision.
    search_.threshold = std::max(search_.threshold, 1e-6 * cameras_[1].fx);
  }

  Geometry fit() { return is_epipolar(kind_) ? fit_epipolar() : fit_transfer(); }

 private:
  Vector2 pixels(std::size_t image) const { return {cameras_[image].fx, cameras_[image].fy}; }

  Geometry fit_transfer() {
    const TransferModel model(kind_, pixels(1));
    const auto [best, samples] = ransac(model, matches_, search_, random_);
    if (best.support == 0) return nothing(samples);
    const Matrix3 matrix = polish(model, best.matrix, matches_, search_.threshold);
    Geometry result = describe(model, matrix, samples);
    if (!result.found) return result;
    result.matrix = calibration_matrix(cameras_[1]) * matrix * inverse(calibration_matrix(cameras_[0]));
    // It is 0 if the origin of image a maps to infinity.
    if (const double last = result.matrix.values[8]; last != 0) {
      for (double& value : result.matrix.values) value /= last;
    }
    return result;
  }

  Geometry fit_epipolar() {
    const EpipolarModel model(kind_ == GeometryModel::essential, pixels(0), pixels(1));
    const auto [best, samples] = ransac(model, matches_, search_, random_);
    if (best.support == 0) return nothing(samples);
    const TransferModel plane_model(GeometryModel::homography, pixels(1));
    const auto [matrix, is_planar] =
        check_dominant_plane(model, plane_model, best, matches_, search_, random_);
    Geometry result = kind_ == GeometryModel::essential ? finish_essential(model, matrix, samples)
                                                        : finish_fundamental(model, matrix, samples);
    result.is_planar = is_planar && result.found;
    return result;
  }

  Geometry finish_fundamental(const EpipolarModel& model, const Matrix3& rough, int samples) const {
    const Matrix3 matrix = polish(model, rough, matches_, search_.threshold);
    Geometry result = describe(model, matrix, samples);
    if (!result.found) return result;
    result.matrix = with_norm(inverse(calibration_matrix(cameras_[1])).transposed() * matrix *
                                  inverse(calibration_matrix(cameras_[0])),
                              1);
    return result;
  }

  Geometry finish_essential(const EpipolarModel& model, const Matrix3& rough, int samples) const {
    const auto pose_of = [&](const Matrix3& matrix) {
      return choose_pose(matrix, matches_within(model, matrix, matches_, search_.threshold)).pose;
    };
    // A wrong match that lies on its epipolar line by chance is often behind a camera, and would pull hard.
    // Distant points are kept on either side of infinity, or the fit would be biased.
    MatchList possible = matches_;
    const double distant = std::pow(4 * search_.threshold / cameras_[1].fx, 2);
    std::erase_if(possible, [&, pose = pose_of(rough)](const Correspondence& match) {
      const Vector3 ray = pose.rotation * homogeneous(match.a);
      return !triangulate(pose, match) && squared_distance({ray.x / ray.z, ray.y / ray.z}, match.b) > distant;
    });
    const RelativePose pose = pose_of(model.project(polish(model, rough, possible, search_.threshold)));
    return describe(model, cross_matrix(pose.translation) * pose.rotation, samples, pose);
  }

  static Geometry nothing(int samples) {
    Geometry result;
    result.samples = samples;
    return result;
  }

  /// Lists the inliers in the caller's order.
  Geometry describe(const TwoViewModel& model, const Matrix3& matrix, int samples,
                    const std::optional<RelativePose>& pose = std::nullopt) const {
    const std::vector<double> errors = squared_errors(model, matrix, matches_);
    std::vector<std::size_t> shuffled_places(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) shuffled_places[places_[i]] = i;
    Geometry result = nothing(samples);
    std::array<std::vector<Vector2>, 2> in_images;
    double sum = 0;
    for (const std::size_t i : shuffled_places) {
      if (!(errors[i] < search_.threshold * search_.threshold)) continue;
      if (pose) {
        const std::optional<Vector3> point = triangulate(*pose, matches_[i]);
        if (!point) continue;
        result.points.push_back(*point);
      }
      result.inliers.push_back(places_[i]);
      in_images[0].push_back(matches_[i].a);
      in_images[1].push_back(matches_[i].b);
      sum += errors[i];
    }
    for (const std::vector<Vector2>& points : in_images) {
      if (!has_distinct_points(points, model.sample_size()) ||
          (kind_ != GeometryModel::similarity && is_collinear(points)))
        return nothing(samples);
    }
    result.found = true;
    result.matrix = matrix;
    result.rms_error = std::sqrt(sum / static_cast<double>(result.inliers.size()));
    if (pose) {
      result.rotation = pose->rotation;
      result.translation = pose->translation;
    }
    return result;
  }

  GeometryModel kind_;
  RansacOptions search_;
  SeededRandom random_;
  std::vector<int> places_;  ///< Each match's index among those given.
  MatchList matches_;
  std::array<Intrinsics, 2> cameras_{};
};

}  // namespace

Geometry fit_geometry(std::span<const Correspondence> matches, const GeometryOptions& options) {
  check_matches(matches);
  return Problem(matches, options).fit();
}

std::vector<Geometry> fit_geometries(std::span<const std::vector<Correspondence>> pairs,
                                     const GeometryOptions& options, std::span<const CameraPair> cameras) {
  if (!cameras.empty() && cameras.size() != pairs.size())
    fail<InputError>("`cameras` has {} entries for {} pairs", cameras.size(), pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) check_matches(pairs[i], " of pair " + std::to_string(i));
  std::vector<Geometry> results(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    GeometryOptions own = options;
    if (!cameras.empty()) own.cameras = cameras[i];
    results[i] = Problem(pairs[i], own).fit();
  });
  return results;
}

}  // namespace pixmoor
