// The small steps of projective geometry that the two-view models share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "pixmoor/vector.h"

namespace pixmoor {

inline Vector3 homogeneous(Vector2 point) { return {point.x, point.y, 1}; }

/// The matrix that takes x to the cross product of v and x.
inline Matrix3 cross_matrix(Vector3 v) { return {{0, -v.z, v.y, v.z, 0, -v.x, -v.y, v.x, 0}}; }

/// a + factor * b.
inline Matrix3 add_scaled(Matrix3 a, const Matrix3& b, double factor) {
  for (std::size_t i = 0; i < 9; ++i) a.values[i] += factor * b.values[i];
  return a;
}

inline constexpr Matrix3 zero_matrix{{0, 0, 0, 0, 0, 0, 0, 0, 0}};

/// The unit vector that a matrix of rank 2 takes to zero.
inline Vector3 null_vector(const Matrix3& m) {
  const std::array crosses{cross(m.row(0), m.row(1)), cross(m.row(1), m.row(2)), cross(m.row(2), m.row(0))};
  return normalized(std::ranges::max(crosses, {}, [](Vector3 v) { return dot(v, v); }));
}

/// Two unit vectors at right angles to this one and to each other.
inline std::array<Vector3, 2> perpendiculars(Vector3 unit) {
  const Vector3 first = normalized(cross(unit, std::abs(unit.x) < 0.7 ? Vector3{1, 0, 0} : Vector3{0, 1, 0}));
  return {first, cross(unit, first)};
}

inline double dot_entries(const std::array<double, 9>& a, const std::array<double, 9>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The multiple of a matrix that has this Frobenius norm.
inline Matrix3 with_norm(const Matrix3& m, double norm) {
  return add_scaled(zero_matrix, m, norm / std::sqrt(dot_entries(m.values, m.values)));
}

}  // namespace pixmoor
