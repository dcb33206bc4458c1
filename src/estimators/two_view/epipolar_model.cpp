// Epipolar geometry, fitted by Sampson's distance: b' M a over the length of its gradient by the four pixel
// coordinates (Hartley and Zisserman, "Multiple View Geometry in Computer Vision", 11.4.3).
#include "estimators/two_view/epipolar_model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "estimators/linear_solvers.h"
#include "estimators/two_view/epipolar_solvers.h"
#include "estimators/two_view/relative_pose.h"

namespace pixmoor {
namespace {

template <class Real>
struct Sampson {
  Real algebraic;
  Real variance;  ///< Of the algebraic error.
  /// Its gradient by a.x, a.y, b.x and b.y, times the variance of each.
  std::array<Real, 4> pull;

  Sampson(const std::array<Real, 9>& m, Real ax, Real ay, Real bx, Real by,
          const std::array<double, 4>& variances) {
    const std::array gradient{m[0] * bx + m[3] * by + m[6], m[1] * bx + m[4] * by + m[7],
                              m[0] * ax + m[1] * ay + m[2], m[3] * ax + m[4] * ay + m[5]};
    const auto weighted = [&](std::size_t i) { return gradient[i] * static_cast<Real>(variances[i]); };
    pull = {weighted(0), weighted(1), weighted(2), weighted(3)};
    algebraic = gradient[2] * bx + gradient[3] * by + m[6] * ax + m[7] * ay + m[8];
    variance = gradient[0] * pull[0] + gradient[1] * pull[1] + gradient[2] * pull[2] + gradient[3] * pull[3];
  }

  Real squared_distance() const { return algebraic * algebraic / variance; }
};

// Points in front of both cameras lie on the same half of their epipolar lines (Chum, Werner and Matas,
// "Epipolar Geometry Estimation via RANSAC Benefits from the Oriented Epipolar Constraint", ICPR 2004).
bool is_oriented(const Matrix3& matrix, MatchSpan sample) {
  const Vector3 epipole = null_vector(matrix.transposed());
  std::size_t positive = 0;
  for (const Correspondence& match : sample)
    positive += dot(cross(epipole, homogeneous(match.b)), matrix * homogeneous(match.a)) > 0 ? 1 : 0;
  return positive == 0 || positive == sample.size();
}

Matrix3 outer_product(Vector3 a, Vector3 b) { return Matrix3::from_rows(b * a.x, b * a.y, b * a.z); }

}  // namespace

EpipolarModel::EpipolarModel(bool is_essential, Vector2 pixels_a, Vector2 pixels_b)
    : is_essential_(is_essential),
      variances_{1 / (pixels_a.x * pixels_a.x), 1 / (pixels_a.y * pixels_a.y), 1 / (pixels_b.x * pixels_b.x),
                 1 / (pixels_b.y * pixels_b.y)} {}

void EpipolarModel::solve(MatchSpan sample, std::vector<Matrix3>& solutions) const {
  (is_essential_ ? solve_five_point : solve_seven_point)(sample, solutions);
  std::erase_if(solutions, [&](const Matrix3& matrix) {
    return !is_oriented(matrix, sample) ||
           (is_essential_ && choose_pose(matrix, sample).in_front < std::ssize(sample));
  });
}

void EpipolarModel::squared_errors(const Matrix3& matrix, MatchSpan matches, double* errors) const {
  for (const Correspondence& match : matches)
    *errors++ =
        Sampson(matrix.values, match.a.x, match.a.y, match.b.x, match.b.y, variances_).squared_distance();
}

MatchBlock::Column EpipolarModel::squared_errors(const std::array<float, 9>& matrix,
                                                 const MatchBlock& block) const {
  MatchBlock::Column errors;
  for (std::size_t i = 0; i < MatchBlock::size; ++i)
    errors[i] =
        Sampson(matrix, block.ax[i], block.ay[i], block.bx[i], block.by[i], variances_).squared_distance();
  return errors;
}

EntryEquations EpipolarModel::linearise(const Matrix3& matrix, MatchSpan matches, double cutoff) const {
  EntryEquations equations{.cost = static_cast<double>(matches.size())};
  for (const Correspondence& match : matches) {
    const auto [algebraic, variance, pull] =
        Sampson(matrix.values, match.a.x, match.a.y, match.b.x, match.b.y, variances_);
    const double precision = 1 / (variance * match.sigma * match.sigma * cutoff * cutoff);
    const double closeness = tukey_closeness(algebraic * algebraic * precision);
    if (closeness == 0) continue;
    equations.cost -= closeness * closeness * closeness;
    // The distance's derivative by the entries, times the root of the variance.
    const Vector3 a = homogeneous(match.a);
    const Vector3 b = homogeneous(match.b);
    const double ratio = algebraic / variance;
    const std::array<double, 9> slope = add_scaled(outer_product(b, a - Vector3{pull[0], pull[1], 0} * ratio),
                                                   outer_product({pull[2], pull[3], 0}, a), -ratio)
                                            .values;
    for (std::size_t i = 0; i < 9; ++i) {
      const double weighted = slope[i] * closeness * closeness * precision;
      equations.rhs[i] -= weighted * algebraic;
      for (std::size_t k = 0; k < 9; ++k) equations.matrix[i][k] += weighted * slope[k];
    }
  }
  return equations;
}

// Both kinds may turn each epipole two ways. An essential matrix may also turn about the baseline, and a
// fundamental matrix may change the map between the two pencils of epipolar lines in three ways.
std::vector<Matrix3> EpipolarModel::tangents(const Matrix3& matrix) const {
  const Vector3 epipole_b = null_vector(matrix.transposed());
  const std::array<Vector3, 2> across_b = perpendiculars(epipole_b);
  const std::array<Vector3, 2> across_a = perpendiculars(null_vector(matrix));
  std::vector result{cross_matrix(across_b[0]) * matrix, cross_matrix(across_b[1]) * matrix,
                     matrix * cross_matrix(across_a[0]), matrix * cross_matrix(across_a[1]),
                     cross_matrix(epipole_b) * matrix};
  if (is_essential_) return result;
  const auto [u, v] = across_b;
  result.push_back(add_scaled(outer_product(u, u), outer_product(v, v), -1) * matrix);
  result.push_back(add_scaled(outer_product(u, v), outer_product(v, u), 1) * matrix);
  return result;
}

Matrix3 EpipolarModel::project(const Matrix3& matrix) const {
  const Vector3 epipole_a = smallest_eigenvector(matrix.transposed() * matrix);
  const Matrix3 singular = with_norm(add_scaled(matrix, outer_product(matrix * epipole_a, epipole_a), -1), 1);
  if (!is_essential_) return singular;
  // For U diag(s, t, 0) V', the cofactors are U diag(0, 0, s t) V', which completes it to a positive
  // determinant. The nearest rotation to that is U V'.
  const Matrix3 rotation = nearest_rotation(add_scaled(singular, singular.adjugate().transposed(), 1));
  return add_scaled(rotation, outer_product(rotation * epipole_a, epipole_a), -1);
}

// A wrong match can lie on its epipolar line by chance, with a disparity far beyond the true ones. Its
// leverage is then high, and the fit bends to keep it. So weights are cut as in Mallows's bounded-influence
// regression.
void EpipolarModel::bound_leverage(const Matrix3& matrix, MatchList& matches, double cutoff) const {
  const EntryEquations equations = linearise(matrix, matches, cutoff);
  // Gram-Schmidt makes the normal matrix the identity, so that a leverage is a sum of squares.
  std::vector<Matrix3> directions = tangents(matrix);
  for (auto next = directions.begin(); next != directions.end(); ++next) {
    const std::array<double, 9> product = equations.times(*next);
    for (auto done = directions.begin(); done != next; ++done)
      *next = add_scaled(*next, *done, -dot_entries(product, done->values));
    const double square = dot_entries(equations.times(*next), next->values);
    if (!(square > 0)) return;
    *next = add_scaled(zero_matrix, *next, 1 / std::sqrt(square));
  }
  // The mean leverage is the number of unknowns over that of matches.
  const double bound = 3 * static_cast<double>(directions.size()) / static_cast<double>(matches.size());
  for (Correspondence& match : matches) {
    const Sampson terms(matrix.values, match.a.x, match.a.y, match.b.x, match.b.y, variances_);
    double leverage = 0;
    for (const Matrix3& direction : directions)
      leverage += std::pow(dot(homogeneous(match.b), direction * homogeneous(match.a)), 2);
    leverage /= terms.variance * std::pow(match.sigma * cutoff, 2);
    // This is what it would be against the other matches alone.
    const double excess = leverage / std::max(1 - leverage, 0.05) / bound;
    if (excess > 1) match.sigma *= excess;
  }
}

}  // namespace pixmoor
