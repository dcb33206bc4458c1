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

// Fewer points than this are done before another core would take them.
constexpr std::size_t points_per_task = 64;

/// The terms are in ascending order of their global unknowns.
void add_pair(NormalEquations& equations, std::span<const Term> terms, int unknowns, const double* sums) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Term row = terms[i];
    equations.rhs[row.global] += row.sign * sums[PairUnknowns::entry_at(unknowns, row.local)];
    double* entry = nullptr;
    for (std::size_t k = 0; k <= i; ++k) {
      const Term column = terms[k];
      entry = k > 0 && column.global == terms[k - 1].global + 1 ? entry + 1
                                                                : &equations.at(row.global, column.global);
      *entry +=
          row.sign * column.sign *
          sums[PairUnknowns::entry_at(std::max(row.local, column.local), std::min(row.local, column.local))];
    }
  }
}

/// Draws a function of some unknowns towards 0.
struct Prior {
  double departure;
  double tolerance;
  std::span<const int> unknowns;              ///< In ascending order, or -1.
  std::array<double, homography_dof> slopes;  ///< The derivatives of `departure` by those.
};

class BundleProblem {
 public:
  /// They are assembled only when they are solved, which those after the last step never are.
  struct LazyEquations {
    std::optional<std::vector<double>> solve(double damping) {
      if (!assembled) assembled = problem->assemble(*this);
      return assembled->solve(damping);
    }

    const BundleProblem* problem;
    std::vector<double> sums;  ///< Of each pair in turn.
    std::vector<Prior> priors{};
    double prior_weight = 0;
    std::optional<NormalEquations> assembled{};
  };
  struct Evaluation {
    LazyEquations equations;
    double cost = 0;
    double data_cost = 0;
  };

  BundleProblem(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                const BundleOptions& options)
      : pairs_(pairs),
        options_(options),
        blocks_(cameras, pairs, options),
        prior_power_(options.prior_strength / static_cast<double>(cameras.size())),
        zeros_(blocks_.first_columns, blocks_.terms) {
    std::size_t points = 1;
    for (const ControlPoints& pair : pairs) {
      points += pair.points.size();
      starts_.push_back(starts_.back() + unknowns_.emplace_back(blocks_.unknowns_of(pair)).entry_count());
    }
    pairs_per_task_ = static_cast<int>(1 + points_per_task * pairs.size() / points);
  }

  Evaluation linearise(std::span<const Camera> cameras) const {
    LazyEquations equations{this, std::vector<double>(starts_.back())};
    parallel_strips(static_cast<int>(pairs_.size()), pairs_per_task_, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        linearise_pair(cameras[pairs_[i].a], cameras[pairs_[i].b], pairs_[i].points, unknowns_[i],
                       options_.outlier_sigmas,
                       std::span(equations.sums).subspan(starts_[i], starts_[i + 1] - starts_[i]));
      }
    });
    double data_cost = 1;  // never 0, so that the priors always count
    for (std::size_t i = 0; i < pairs_.size(); ++i) data_cost += equations.sums[starts_[i + 1] - 1];
    equations.prior_weight = data_cost * prior_power_;
    equations.priors.reserve(cameras.size() * (blocks_.intrinsics.size() + 1));
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      add_intrinsic_priors(equations.priors, cameras[i], i);
      if (cameras[i].is_flat && options_.flat.dof >= similarity_dof)
        add_shape_priors(equations.priors, cameras[i], blocks_.pose[i]);
    }
    double logarithm = 0;
    for (const Prior& prior : equations.priors)
      logarithm += std::log(1 + std::pow(prior.departure / prior.tolerance, 2));
    return {std::move(equations), data_cost * std::exp(prior_power_ * logarithm), data_cost};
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

  NormalEquations assemble(const LazyEquations& parts) const {
    NormalEquations equations = zeros_;
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      add_pair(equations, blocks_.terms[i], unknowns_[i].count(), &parts.sums[starts_[i]]);
    for (const auto& [departure, tolerance, unknowns, slopes] : parts.priors) {
      const double weight = parts.prior_weight / (tolerance * tolerance + departure * departure);
      for (std::size_t i = 0; i < unknowns.size(); ++i) {
        if (unknowns[i] < 0) continue;
        equations.rhs[unknowns[i]] -= weight * slopes[i] * departure;
        for (std::size_t k = 0; k <= i; ++k) {
          if (unknowns[k] >= 0) equations.at(unknowns[i], unknowns[k]) += weight * slopes[i] * slopes[k];
        }
      }
    }
    // This keeps the system definite, so that a camera without control points stays as it is.
    for (int i = 0; i < equations.size(); ++i) equations.at(i, i) += 1e-9;
    return equations;
  }

  void add_intrinsic_priors(std::vector<Prior>& priors, const Camera& camera, std::size_t index) const {
    for (std::size_t k = 0; k < blocks_.intrinsics.size(); ++k) {
      const Intrinsic intrinsic = blocks_.intrinsics[k];
      const auto add = [&](double departure, double slope, double tolerance) {
        priors.push_back({departure, tolerance, {&blocks_.intrinsic[index][k], 1}, {slope}});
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

  void add_shape_priors(std::vector<Prior>& priors, const Camera& camera,
                        std::span<const int> unknowns) const {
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
      priors.push_back({departures[k], k == 0 ? scale_tolerance : shape_tolerance, unknowns, slopes[k]});
  }

  std::span<const ControlPoints> pairs_;
  const BundleOptions& options_;
  ParameterBlocks blocks_;
  double prior_power_;
  NormalEquations zeros_;
  std::vector<PairUnknowns> unknowns_;
  std::vector<std::size_t> starts_{0};  // of each pair's sums, and then their end
  int pairs_per_task_ = 1;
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
