// With e a control point's reprojection error in standard deviations, w its weight and c the outlier scale,
// it minimises
//   (1 + sum of w c^2 log(1 + e^2 / c^2)) * product over the priors of (1 + (departure / tolerance)^2) ^
//   power.
// Real errors, such as parallax, are systematic, so more matches do not average them out; and in a sweep
// along one line they easily trade focal length for distortion. That is why a prior multiplies the cost
// instead of adding to it. A true departure cuts the cost by far more than the prior raises it.
#include "estimators/bundle_adjustment.h"

#include <algorithm>

#include "base/parallel.h"
#include "estimators/flat_scene.h"
#include "estimators/parameter_blocks.h"

namespace pixmoor {
namespace {

constexpr double distortion_tolerance = 0.02;
// Beside the cubic term, the quadratic one is as loose, since the two largely cancel. The linear term stays
// tight: no real lens has one, and it would take over part of the focal length.
constexpr double cancelling_tolerance = 0.1;
constexpr double centre_tolerance = 0.02;      // in diagonals
constexpr double known_focal_tolerance = 0.1;  // of its logarithm
constexpr double guessed_focal_tolerance = 10;
constexpr double shape_tolerance = 0.02;
constexpr double scale_tolerance = 0.05;  // of its logarithm
constexpr double shared_tilt_tolerance = 0.1;
constexpr double max_shared_tilt = 1;

/// The cost and the normal equations of one direction of one image pair.
struct PairSystem {
  double cost = 0;
  std::array<std::array<double, Reprojection::max_unknowns>, Reprojection::max_unknowns> matrix{};
  std::array<double, Reprojection::max_unknowns> rhs{};
};

/// A constant number of `Unknowns` lets the compiler unroll the sums; with 0 it is not known.
template <int Unknowns>
PairSystem linearise_pair(std::span<const Camera> cameras, const ControlPoints& pair, bool reversed,
                          std::span<const Intrinsic> intrinsics, double outlier_sigmas) {
  constexpr double out_of_reach = 1e12;  // the squared error of a point that has no projection
  const Camera& from = cameras[reversed ? pair.b : pair.a];
  const ReprojectionResidual residual(from, cameras[reversed ? pair.a : pair.b], intrinsics);
  const int unknowns = Unknowns > 0 ? Unknowns : residual.unknowns();
  const double squared_scale = outlier_sigmas * outlier_sigmas;
  // Each ray is a long chain of divisions, which the processor overlaps only in a loop of their own.
  std::vector<Vector3> rays(pair.points.size());
  std::ranges::transform(pair.points, rays.begin(), [&](const WeightedMatch& point) {
    return from.local_ray(reversed ? point.match.b : point.match.a);
  });
  PairSystem system;
  Reprojection projected;
  const Vector3* ray = rays.data();
  for (const auto& [match, prior_weight] : pair.points) {
    const Point observed = reversed ? match.a : match.b;
    const bool is_reached = residual.evaluate(*ray++, projected);
    const double variance = match.sigma * match.sigma;
    const double excess = (is_reached ? squared_distance(projected.pixel, observed) : out_of_reach) /
                          (variance * squared_scale);
    system.cost += prior_weight * squared_scale * std::log(1 + excess);  // Cauchy's loss
    if (!is_reached) continue;
    const double weight = prior_weight / (variance * (1 + excess));
    const auto& derivatives = projected.derivatives;
    for (int i = 0; i < unknowns; ++i) {
      const Point weighted{derivatives[i].x * weight, derivatives[i].y * weight};
      system.rhs[i] +=
          weighted.x * (observed.x - projected.pixel.x) + weighted.y * (observed.y - projected.pixel.y);
      for (int k = 0; k <= i; ++k)
        system.matrix[i][k] += weighted.x * derivatives[k].x + weighted.y * derivatives[k].y;
    }
  }
  return system;
}

class BundleProblem {
 public:
  BundleProblem(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                const BundleOptions& options)
      : pairs_(pairs),
        options_(options),
        blocks_(cameras, pairs, options),
        prior_power_(options.prior_strength / static_cast<double>(cameras.size())) {}

  Linearisation linearise(std::span<const Camera> cameras) const {
    constexpr int usual_unknowns = rotation_dof + 4;
    const bool is_usual =
        ReprojectionResidual(cameras[0], cameras[0], blocks_.intrinsics).unknowns() == usual_unknowns;
    const auto linearise_one = is_usual ? linearise_pair<usual_unknowns> : linearise_pair<0>;
    std::vector<PairSystem> systems(2 * pairs_.size());
    const int count = static_cast<int>(systems.size());
    // A single pair is done before another core would wake.
    parallel_strips(count, count > 2 ? 1 : 2, [&](int begin, int end) {
      for (int i = begin; i < end; ++i)
        systems[i] =
            linearise_one(cameras, pairs_[i / 2], i % 2 == 1, blocks_.intrinsics, options_.outlier_sigmas);
    });
    Linearisation result{NormalEquations(blocks_.first_columns),
                         1};  // never 0, so that the priors always count
    for (std::size_t i = 0; i < systems.size(); ++i) {
      add_block(result.equations, blocks_.terms[i], systems[i].matrix, systems[i].rhs);
      result.cost += systems[i].cost;
    }
    result.data_cost = result.cost;
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      add_intrinsic_priors(result, cameras[i], i);
      if (cameras[i].is_flat && options_.flat.dof >= similarity_dof)
        add_shape_prior(result, cameras[i], blocks_.pose[i]);
    }
    // This keeps the system definite, so that a camera without control points stays as it is.
    for (int i = 0; i < result.equations.size(); ++i) result.equations.at(i, i) += 1e-9;
    return result;
  }

  std::vector<Camera> retract(std::vector<Camera> cameras, std::span<const double> step) const {
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      Camera& camera = cameras[i];
      std::array<double, homography_dof> pose_steps{};
      std::ranges::transform(blocks_.pose[i], pose_steps.begin(),
                             [&](int at) { return at < 0 ? 0 : step[at]; });
      camera.pose = moved_pose(camera, pose_steps);
      for (std::size_t k = 0; k < blocks_.intrinsics.size(); ++k) {
        const Intrinsic which = blocks_.intrinsics[k];
        camera.set_intrinsic(which, stepped(camera, which, step[blocks_.intrinsic[i][k]]));
      }
    }
    return cameras;
  }

 private:
  // A focal length changes in its logarithm, so it stays positive. The bounds on the distortion keep it
  // one-to-one past the photo's corners.
  static double stepped(const Camera& camera, Intrinsic intrinsic, double step) {
    const double value = camera.intrinsic(intrinsic);
    if (intrinsic == Intrinsic::focal) return value * std::exp(std::clamp(step / value, -1.0, 1.0));
    if (intrinsic == Intrinsic::distortion)
      return std::clamp(value + step, -0.13 - std::max(0.0, camera.odd_distortion[1]), 0.3);
    if (intrinsic == Intrinsic::cubic_distortion) return std::clamp(value + step, -0.1, 0.2);
    const double bound = intrinsic >= Intrinsic::tilt_x     ? max_shared_tilt
                         : intrinsic >= Intrinsic::centre_x ? camera.diagonal() / 2
                                                            : 0.1;
    return std::clamp(value + step, -bound, bound);
  }

  /// `slopes` are the derivatives of `departure` by `unknowns`, which are in ascending order or -1.
  void add_prior(Linearisation& result, std::span<const int> unknowns, std::span<const double> slopes,
                 double departure, double tolerance) const {
    const double weight = result.data_cost * prior_power_ / (tolerance * tolerance + departure * departure);
    for (std::size_t i = 0; i < unknowns.size(); ++i) {
      if (unknowns[i] < 0) continue;
      result.equations.rhs[unknowns[i]] -= weight * slopes[i] * departure;
      for (std::size_t k = 0; k <= i; ++k) {
        if (unknowns[k] >= 0) result.equations.at(unknowns[i], unknowns[k]) += weight * slopes[i] * slopes[k];
      }
    }
    result.cost *= std::pow(1 + departure * departure / (tolerance * tolerance), prior_power_);
  }

  void add_intrinsic_priors(Linearisation& result, const Camera& camera, std::size_t index) const {
    for (std::size_t k = 0; k < blocks_.intrinsics.size(); ++k) {
      const Intrinsic intrinsic = blocks_.intrinsics[k];
      const auto add = [&](double departure, double slope, double tolerance) {
        add_prior(result, {&blocks_.intrinsic[index][k], 1}, {&slope, 1}, departure, tolerance);
      };
      if (intrinsic == Intrinsic::focal) {
        const double prior = options_.focal_priors.empty() ? 0 : options_.focal_priors[index];
        add(std::log(camera.focal / (prior > 0 ? prior : camera.diagonal())), 1 / camera.focal,
            prior > 0 ? known_focal_tolerance : guessed_focal_tolerance);
      } else if (intrinsic == Intrinsic::centre_x || intrinsic == Intrinsic::centre_y) {
        const Point prior = options_.centre_priors.empty() ? Point() : options_.centre_priors[index];
        add(camera.intrinsic(intrinsic) - (intrinsic == Intrinsic::centre_x ? prior.x : prior.y), 1,
            centre_tolerance * camera.diagonal());
      } else {
        const bool cancels = options_.refine.odd_distortion && intrinsic != Intrinsic::linear_distortion;
        add(camera.intrinsic(intrinsic), 1,
            intrinsic >= Intrinsic::tilt_x ? shared_tilt_tolerance
            : cancels                      ? cancelling_tolerance
                                           : distortion_tolerance);
      }
    }
  }

  /// The departures of the scale, the stretch, the skew and the two tilts from what is usual.
  std::array<double, 5> shape_of(const Matrix3& pose) const {
    const FlatFreedom& flat = options_.flat;
    const auto [stretch, skew, tilt_x, tilt_y] = deviation_from_similarity(pose);
    return {flat.usual_scale > 0 ? std::log(scale_of(pose) / flat.usual_scale) : 0, stretch, skew,
            tilt_x - flat.usual_tilt.x, tilt_y - flat.usual_tilt.y};
  }

  void add_shape_prior(Linearisation& result, const Camera& camera, std::span<const int> unknowns) const {
    constexpr double step = 1e-7;
    const std::array<double, 5> departures = shape_of(camera.pose);
    std::array<std::array<double, homography_dof>, 5> slopes{};
    for (int i = 0; i < options_.flat.dof; ++i) {
      std::array<double, homography_dof> steps{};
      steps[i] = step;
      const std::array<double, 5> moved = shape_of(moved_pose(camera, steps));
      for (int k = 0; k < 5; ++k) slopes[k][i] = (moved[k] - departures[k]) / step;
    }
    for (int k = 0; k < (options_.flat.dof == homography_dof ? 5 : 1); ++k)
      add_prior(result, unknowns, slopes[k], departures[k], k == 0 ? scale_tolerance : shape_tolerance);
  }

  std::span<const ControlPoints> pairs_;
  const BundleOptions& options_;
  ParameterBlocks blocks_;
  double prior_power_;
};

}  // namespace

LmSummary adjust_bundle(std::vector<Camera>& cameras, std::span<const ControlPoints> pairs,
                        const BundleOptions& options) {
  const BundleProblem problem(cameras, pairs, options);
  return levenberg_marquardt(
      cameras, [&](const std::vector<Camera>& at) { return problem.linearise(at); },
      [&](const std::vector<Camera>& from, std::span<const double> step) {
        return problem.retract(from, step);
      },
      options.solver);
}

}  // namespace pixmoor
