// Plane and parallax, as in DEGENSAC (Chum, Werner and Matas, "Two-View Geometry Estimation Unaffected by a
// Dominant Plane", CVPR 2005). Given the plane's homography H, two matches off it fix the epipole e, and the
// matrix is [e]x H.
#include "estimators/two_view/dominant_plane.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "estimators/two_view/refinement.h"

namespace pixmoor {
namespace {

class ParallaxModel final : public EpipolarModel {
 public:
  ParallaxModel(const EpipolarModel& model, const Matrix3& plane) : EpipolarModel(model), plane_(plane) {}

  int sample_size() const override { return 2; }

  void solve(MatchSpan sample, std::vector<Matrix3>& solutions) const override {
    const auto line = [&](const Correspondence& match) {
      return cross(plane_ * homogeneous(match.a), homogeneous(match.b));
    };
    solutions.push_back(cross_matrix(normalized(cross(line(sample[0]), line(sample[1])))) * plane_);
  }

  // Only the epipole moves, since the few matches off the plane could not fix the rest.
  std::vector<Matrix3> tangents(const Matrix3& matrix) const override {
    const auto [u, v] = perpendiculars(null_vector(matrix.transposed()));
    return {cross_matrix(u) * plane_, cross_matrix(v) * plane_};
  }
  Matrix3 project(const Matrix3& matrix) const override { return matrix; }

 private:
  Matrix3 plane_;
};

// An a-contrario test (Moisan and Stival, IJCV 2004). Any two matches fix an epipole, and the number of
// others that agree with it by chance follows Poisson's law. Matches with their partners exchanged show its
// mean.
bool agree_by_chance(const EpipolarModel& model, const Matrix3& matrix, MatchList matches, double threshold) {
  const auto agreeing = [&] {
    return static_cast<double>(matches_within(model, matrix, matches, threshold).size());
  };
  const double others = agreeing() - 2;
  if (others <= 0) return true;
  const auto count = static_cast<double>(matches.size());
  const int trials = static_cast<int>(std::min(count - 1, 16.0));
  double mean = 1.0 / trials;
  for (int trial = 0; trial < trials; ++trial) {
    for (std::size_t i = 1; i < matches.size(); ++i) std::swap(matches[i - 1].b, matches[i].b);
    mean += agreeing() / trials;
  }
  double log_false_alarms = std::log(count * (count - 1) / 2) - mean;
  for (int i = 1; i <= others; ++i) log_false_alarms += std::log(mean / i);
  return others <= mean || log_false_alarms > std::log(0.3);
}

}  // namespace

PlaneCheck check_dominant_plane(const EpipolarModel& model, const TransferModel& plane_model,
                                const Hypothesis& best, MatchSpan matches, const RansacOptions& options,
                                SeededRandom& random) {
  // A transfer error has two dimensions, and the noise of both images.
  const double plane_threshold = 2 * options.threshold;
  const MatchList inliers = matches_within(model, best.matrix, matches, options.threshold, 256);
  // These few samples are enough for a plane that holds half of the inliers.
  Hypothesis plane = ransac(plane_model, inliers, {plane_threshold, 0.999, 112}, random).best;
  if (2 * plane.inliers < std::ssize(inliers) || plane.support == 0) return {best.matrix};
  plane.matrix = polish(plane_model, plane.matrix, inliers, plane_threshold);

  const std::vector<double> errors = squared_errors(plane_model, plane.matrix, matches);
  MatchList off_plane;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (!(errors[i] < std::pow(1.5 * plane_threshold, 2))) off_plane.push_back(matches[i]);
  }
  const RansacOptions search{options.threshold, options.confidence, std::min(options.max_samples, 20'000)};
  const Hypothesis parallax = ransac(ParallaxModel(model, plane.matrix), off_plane, search, random).best;
  if (parallax.support == 0) return {best.matrix, true};

  // Only the matches off the plane may decide: the noise of the many on it favours one epipole by chance.
  const auto support_in = [&](const Matrix3& matrix, MatchSpan some) {
    return support_of(model, matrix, some, options.threshold);
  };
  Matrix3 chosen = best.matrix;
  // Local optimisation mends what the projection spoils, but its wide start can lose those few matches.
  const Matrix3 projected = model.project(parallax.matrix);
  for (const Matrix3& other : {projected, optimise_locally(model, projected, matches, options.threshold)}) {
    const bool fits_plane = support_in(other, matches) > 0.9 * best.support;
    if (fits_plane && support_in(other, off_plane) > support_in(chosen, off_plane)) chosen = other;
  }
  const bool is_planar = agree_by_chance(model, chosen, off_plane, options.threshold);
  return {is_planar ? best.matrix : chosen, is_planar};
}

}  // namespace pixmoor
