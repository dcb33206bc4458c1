// The minimal solver for a homography.
#pragma once

#include <array>
#include <optional>

#include "pixmoor/vector.h"

namespace pixmoor {

using Quad = std::array<Vector3, 4>;

/// Twice the signed area of the triangle that leaves out each corner.
inline std::array<double, 4> triangle_areas(const Quad& q) {
  const auto area = [](Vector3 a, Vector3 b, Vector3 c) { return dot(a, cross(b, c)); };
  return {area(q[3], q[1], q[2]), area(q[0], q[3], q[2]), area(q[0], q[1], q[3]), area(q[0], q[1], q[2])};
}

/// Maps the points a to the projective basis, and that to the points b, each with a positive third
/// coordinate. Two views of a surface preserve the orientation of every triangle, so the product of each
/// one's areas in a and b must exceed `least_product`. That rejects most bad samples before they are scored.
inline std::optional<Matrix3> four_point_homography(const Quad& a, const Quad& b, double least_product) {
  const std::array<double, 4> areas_a = triangle_areas(a);
  const std::array<double, 4> areas_b = triangle_areas(b);
  for (int i = 0; i < 4; ++i) {
    if (!(areas_a[i] * areas_b[i] > least_product)) return std::nullopt;
  }
  const auto scaled = [&](int i) { return b[i] * (areas_b[i] / areas_a[i] / areas_a[3]); };
  return Matrix3::from_rows(scaled(0), scaled(1), scaled(2)).transposed() *
         Matrix3::from_rows(a[0], a[1], a[2]).transposed().adjugate();
}

}  // namespace pixmoor
