// The seven-point algorithm (Hartley and Zisserman, "Multiple View Geometry in Computer Vision", 11.1.2), and
// the five-point algorithm (Nister, "An Efficient Solution to the Five-Point Relative Pose Problem", PAMI
// 2004). Both look in the null space of the sample's epipolar constraints for the matrices of their kind.
#include "estimators/two_view/epipolar_solvers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "estimators/two_view/polynomial.h"

namespace pixmoor {
namespace {

template <std::size_t Size>
void subtract_multiple(std::array<double, Size>& row, const std::array<double, Size> other, double factor) {
  for (std::size_t i = 0; i < Size; ++i) row[i] -= factor * other[i];
}

// Gauss-Jordan elimination with each row's largest entry as its pivot. A repeated match gives NaNs, which
// have no roots.
template <std::size_t Count>
std::array<Matrix3, 9 - Count> epipolar_null_space(MatchSpan sample) {
  std::array<std::array<double, 9>, Count> rows;
  for (std::size_t i = 0; i < Count; ++i) {
    const Vector3 a = homogeneous(sample[i].a);
    rows[i] = Matrix3::from_rows(a * sample[i].b.x, a * sample[i].b.y, a).values;
  }
  std::array<std::size_t, Count> pivots{};
  std::array<bool, 9> is_pivot{};
  for (std::size_t i = 0; i < Count; ++i) {
    double largest = 0;
    for (std::size_t k = 0; k < 9; ++k) {
      const double size = is_pivot[k] ? 0 : std::abs(rows[i][k]);
      pivots[i] = size > largest ? k : pivots[i];
      largest = std::max(largest, size);
    }
    is_pivot[pivots[i]] = true;
    const double scale = 1 / rows[i][pivots[i]];
    for (double& entry : rows[i]) entry *= scale;
    for (std::size_t k = 0; k < Count; ++k) {
      if (k != i) subtract_multiple(rows[k], rows[i], rows[k][pivots[i]]);
    }
  }
  std::array<Matrix3, 9 - Count> basis;
  std::size_t column = 0;
  for (Matrix3& vector : basis) {
    while (is_pivot[column]) ++column;
    vector = zero_matrix;
    vector.values[column] = -1;
    for (std::size_t i = 0; i < Count; ++i) vector.values[pivots[i]] = rows[i][column];
    ++column;
  }
  // The solvers fix the last coefficient at 1. Mixing keeps it from being 0 for a motion along an axis.
  for (std::size_t i = 0; i + 1 < basis.size(); ++i)
    basis[i] = add_scaled(basis[i], basis.back(), 0.3719 - 0.2843 * static_cast<double>(i));
  return basis;
}

// Polynomials in x, y and z. A monomial is written as the digits of its three exponents, so that a product is
// a sum. The cubic ones are in Nister's order.
constexpr std::array linear_terms{100, 10, 1, 0};
constexpr std::array quadratic_terms{200, 110, 101, 100, 20, 11, 10, 2, 1, 0};
constexpr std::array cubic_terms{300, 30,  210, 120, 201, 200, 21, 20, 111, 110,
                                 102, 101, 100, 12,  11,  10,  3,  2,  1,   0};
using Linear = std::array<double, 4>;
using Quadratic = std::array<double, 10>;
using Cubic = std::array<double, 20>;
using Constraints = std::array<Cubic, 10>;

template <std::size_t In, std::size_t Out>
constexpr auto product_places(const std::array<int, In>& terms, const std::array<int, Out>& products) {
  std::array<std::ptrdiff_t, In * 4> places{};
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = std::ranges::find(products, terms[i / 4] + linear_terms[i % 4]) - products.begin();
  return places;
}

void add_product(Quadratic& sum, const Linear& a, const Linear& b, double factor = 1) {
  static constexpr auto places = product_places(linear_terms, quadratic_terms);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < places.size(); ++i) sum[places[i]] += a[i / 4] * (b[i % 4] * factor);
}

void add_product(Cubic& sum, const Quadratic a, const Linear b) {
  static constexpr auto places = product_places(quadratic_terms, cubic_terms);
#pragma GCC unroll 40
  for (std::size_t i = 0; i < places.size(); ++i) sum[places[i]] += a[i / 4] * b[i % 4];
}

/// For E = x X + y Y + z Z + W: the nine entries of (E E' - trace(E E') / 2) E, and det E.
Constraints essential_constraints(const std::array<Matrix3, 4>& basis) {
  const auto e = [&](std::size_t row, std::size_t column) {
    const std::size_t i = 3 * row + column % 3;
    return Linear{basis[0].values[i], basis[1].values[i], basis[2].values[i], basis[3].values[i]};
  };
  std::array<std::array<Quadratic, 3>, 3> gram{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t k = 0; k < 3; ++k) add_product(gram[i][j], e(i, k), e(j, k));
      gram[j][i] = gram[i][j];
    }
  }
  for (std::size_t term = 0; term < quadratic_terms.size(); ++term) {
    const double half_trace = (gram[0][0][term] + gram[1][1][term] + gram[2][2][term]) / 2;
    for (std::size_t i = 0; i < 3; ++i) gram[i][i][term] -= half_trace;
  }
  Constraints rows{};
  for (std::size_t k = 0; k < 3; ++k) {
    for (std::size_t i = 0; i < 9; ++i) add_product(rows[i], gram[i / 3][k], e(k, i % 3));
    Quadratic cofactor{};
    add_product(cofactor, e(1, k + 1), e(2, k + 2));
    add_product(cofactor, e(1, k + 2), e(2, k + 1), -1);
    add_product(rows[9], cofactor, e(0, k));
  }
  return rows;
}

/// Makes the first ten columns the identity, in the last six rows, which are all that is used.
void eliminate(Constraints& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto size = [i](const Cubic& row) { return std::abs(row[i]); };
    std::swap(rows[i], *std::ranges::max_element(rows.begin() + i, rows.end(), {}, size));
    const double scale = 1 / rows[i][i];
    for (double& entry : rows[i]) entry *= scale;
    for (std::size_t k = std::min<std::size_t>(i, 4); k < rows.size(); ++k) {
      if (k != i) subtract_multiple(rows[k], rows[i], rows[k][i]);
    }
  }
}

/// An equation x p(z) + y q(z) + r(z) = 0.
struct HiddenRow {
  Polynomial<3> p;
  Polynomial<3> q;
  Polynomial<4> r;

  /// The first row less z times the second, in which their leading monomials cancel.
  HiddenRow(const Cubic& a, const Cubic& b)
      : p{a[12], a[11] - b[12], a[10] - b[11], -b[10]},
        q{a[15], a[14] - b[15], a[13] - b[14], -b[13]},
        r{a[19], a[18] - b[19], a[17] - b[18], a[16] - b[17], -b[16]} {}

  Vector3 at(double z) const { return {evaluate(p, z), evaluate(q, z), evaluate(r, z)}; }
};

}  // namespace

void solve_seven_point(MatchSpan sample, std::vector<Matrix3>& solutions) {
  const auto [a, b] = epipolar_null_space<7>(sample);
  const auto mixed = [](const Matrix3& twice, const Matrix3& once) {
    return dot_entries(once.values, twice.adjugate().transposed().values);
  };
  for (const double x : cubic_roots({b.determinant(), mixed(b, a), mixed(a, b), a.determinant()}))
    solutions.push_back(add_scaled(b, a, x));
}

void solve_five_point(MatchSpan sample, std::vector<Matrix3>& solutions) {
  const std::array<Matrix3, 4> basis = epipolar_null_space<5>(sample);
  Constraints rows = essential_constraints(basis);
  eliminate(rows);
  const std::array hidden{HiddenRow(rows[4], rows[5]), HiddenRow(rows[6], rows[7]),
                          HiddenRow(rows[8], rows[9])};
  Polynomial<10> determinant{};
  for (std::size_t i = 0; i < 3; ++i) {
    const HiddenRow& next = hidden[(i + 1) % 3];
    const HiddenRow& last = hidden[(i + 2) % 3];
    Polynomial<6> minor = multiply(next.p, last.q);
    subtract_multiple(minor, multiply(next.q, last.p), 1);
    subtract_multiple(determinant, multiply(minor, hidden[i].r), -1);
  }
  for (const double z : real_roots(determinant)) {
    const Vector3 xy = null_vector(Matrix3::from_rows(hidden[0].at(z), hidden[1].at(z), hidden[2].at(z)));
    solutions.push_back(add_scaled(add_scaled(add_scaled(basis[3], basis[2], z), basis[1], xy.y / xy.z),
                                   basis[0], xy.x / xy.z));
  }
}

}  // namespace pixmoor
