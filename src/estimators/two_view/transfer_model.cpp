// Maps from one image to another, fitted by their transfer error (Hartley and Zisserman, "Multiple View
// Geometry in Computer Vision", chapter 4).
#include "estimators/two_view/transfer_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "estimators/four_point.h"

namespace pixmoor {
namespace {

// Conditioned points are about 1 apart, so a sample with less area than this lies on a line or at a point.
constexpr double least_area = 1e-5;

std::optional<Matrix3> solve_homography(MatchSpan sample) {
  Quad a;
  Quad b;
  for (std::size_t i = 0; i < 4; ++i) {
    a[i] = homogeneous(sample[i].a);
    b[i] = homogeneous(sample[i].b);
  }
  // A mirror reverses every triangle, so it is taken out and put back.
  const double mirror = triangle_areas(a)[3] * triangle_areas(b)[3] < 0 ? -1 : 1;
  for (Vector3& point : b) point.x *= mirror;
  const std::optional<Matrix3> found = four_point_homography(a, b, least_area * least_area);
  if (!found) return std::nullopt;
  return Matrix3::from_rows(found->row(0) * mirror, found->row(1), found->row(2));
}

std::optional<Matrix3> solve_affine(MatchSpan sample) {
  const auto corners = [&](Vector2 Correspondence::* side) {
    return Matrix3::from_rows(homogeneous(sample[0].*side), homogeneous(sample[1].*side),
                              homogeneous(sample[2].*side))
        .transposed();
  };
  const Matrix3 a = corners(&Correspondence::a);
  const Matrix3 b = corners(&Correspondence::b);
  if (std::min(std::abs(a.determinant()), std::abs(b.determinant())) < least_area) return std::nullopt;
  const Matrix3 map = b * inverse(a);
  return Matrix3::from_rows(map.row(0), map.row(1), {0, 0, 1});
}

std::optional<Matrix3> solve_similarity(MatchSpan sample) {
  const auto [a, b] = std::array{sample[0].a, sample[0].b};
  const Vector2 from{sample[1].a.x - a.x, sample[1].a.y - a.y};
  const Vector2 to{sample[1].b.x - b.x, sample[1].b.y - b.y};
  const double square = squared_distance(from, {});
  if (std::min(square, squared_distance(to, {})) < least_area * least_area) return std::nullopt;
  const double c = (from.x * to.x + from.y * to.y) / square;
  const double s = (from.x * to.y - from.y * to.x) / square;
  return Matrix3{{c, -s, b.x - c * a.x + s * a.y, s, c, b.y - s * a.x - c * a.y, 0, 0, 1}};
}

template <class Real>
Real transfer_error(const std::array<Real, 9>& m, Real ax, Real ay, Real bx, Real by, Vector2 pixels) {
  const Real depth = m[6] * ax + m[7] * ay + m[8];
  const Real x = (m[0] * ax + m[1] * ay + m[2] - bx * depth) * static_cast<Real>(pixels.x);
  const Real y = (m[3] * ax + m[4] * ay + m[5] - by * depth) * static_cast<Real>(pixels.y);
  // A point that goes behind the camera is divided by 0.
  return (x * x + y * y) / (depth > 0 ? depth * depth : 0);
}

}  // namespace

int TransferModel::sample_size() const {
  return kind_ == GeometryModel::homography ? 4 : kind_ == GeometryModel::affine ? 3 : 2;
}

void TransferModel::solve(MatchSpan sample, std::vector<Matrix3>& solutions) const {
  const std::optional<Matrix3> found = kind_ == GeometryModel::homography ? solve_homography(sample)
                                       : kind_ == GeometryModel::affine   ? solve_affine(sample)
                                                                          : solve_similarity(sample);
  if (found) solutions.push_back(*found);
}

void TransferModel::squared_errors(const Matrix3& matrix, MatchSpan matches, double* errors) const {
  for (const Correspondence& match : matches)
    *errors++ = transfer_error(matrix.values, match.a.x, match.a.y, match.b.x, match.b.y, pixels_);
}

MatchBlock::Column TransferModel::squared_errors(const std::array<float, 9>& matrix,
                                                 const MatchBlock& block) const {
  MatchBlock::Column errors;
  for (std::size_t i = 0; i < MatchBlock::size; ++i)
    errors[i] = transfer_error(matrix, block.ax[i], block.ay[i], block.bx[i], block.by[i], pixels_);
  return errors;
}

// With u = a / depth, the mapped point p has the derivatives (u, 0, -p.x u) and (0, u, -p.y u). So each 3 x 3
// block of the normal matrix is a weighted sum of the outer products of u with itself.
EntryEquations TransferModel::linearise(const Matrix3& matrix, MatchSpan matches, double cutoff) const {
  const Vector2 square{pixels_.x * pixels_.x, pixels_.y * pixels_.y};
  std::array<std::array<double, 6>, 4> sums{};
  std::array<Vector3, 3> rhs{};
  double closeness_cubed = 0;
  for (const Correspondence& match : matches) {
    const Vector3 mapped = matrix * homogeneous(match.a);
    const Vector3 u = homogeneous(match.a) * (1 / mapped.z);
    const Vector2 p{mapped.x * u.z, mapped.y * u.z};
    const Vector2 r{match.b.x - p.x, match.b.y - p.y};
    const double precision = 1 / (match.sigma * match.sigma * cutoff * cutoff);
    const double closeness = tukey_closeness((r.x * r.x * square.x + r.y * r.y * square.y) * precision);
    if (closeness == 0 || mapped.z < 0) continue;
    closeness_cubed += closeness * closeness * closeness;
    const double weight = closeness * closeness * precision;
    const Vector2 pull{p.x * square.x * weight, p.y * square.y * weight};
    const std::array products{u.x * u.x, u.y * u.x, u.y * u.y, u.z * u.x, u.z * u.y, u.z * u.z};
    const std::array factors{weight, -pull.x, -pull.y, p.x * pull.x + p.y * pull.y};
    for (int block = 0; block < 4; ++block) {
      for (int k = 0; k < 6; ++k) sums[block][k] += factors[block] * products[k];
    }
    rhs = {rhs[0] + u * (r.x * square.x * weight), rhs[1] + u * (r.y * square.y * weight),
           rhs[2] - u * (r.x * pull.x + r.y * pull.y)};
  }
  EntryEquations equations{.rhs = Matrix3::from_rows(rhs[0], rhs[1], rhs[2]).values,
                           .cost = static_cast<double>(matches.size()) - closeness_cubed};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const int k = std::max(i, j) * (std::max(i, j) + 1) / 2 + std::min(i, j);
      equations.matrix[i][j] = sums[0][k] * square.x;
      equations.matrix[3 + i][3 + j] = sums[0][k] * square.y;
      equations.matrix[6 + i][j] = equations.matrix[j][6 + i] = sums[1][k];
      equations.matrix[6 + i][3 + j] = equations.matrix[3 + j][6 + i] = sums[2][k];
      equations.matrix[6 + i][6 + j] = sums[3][k];
    }
  }
  return equations;
}

// Two shifts, a scaling and a turn make a similarity; a stretch and a skew an affine map; and two tilts a
// homography.
std::vector<Matrix3> TransferModel::tangents(const Matrix3& matrix) const {
  static constexpr std::array<Matrix3, 8> generators{{{{0, 0, 1, 0, 0, 0, 0, 0, 0}},
                                                      {{0, 0, 0, 0, 0, 1, 0, 0, 0}},
                                                      {{1, 0, 0, 0, 1, 0, 0, 0, 0}},
                                                      {{0, -1, 0, 1, 0, 0, 0, 0, 0}},
                                                      {{1, 0, 0, 0, -1, 0, 0, 0, 0}},
                                                      {{0, 1, 0, 1, 0, 0, 0, 0, 0}},
                                                      {{0, 0, 0, 0, 0, 0, 1, 0, 0}},
                                                      {{0, 0, 0, 0, 0, 0, 0, 1, 0}}}};
  std::vector<Matrix3> result(2 * static_cast<std::size_t>(sample_size()));
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = matrix * generators[i];
  return result;
}

}  // namespace pixmoor
