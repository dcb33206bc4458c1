// The closed-form decomposition of an essential matrix (Horn, "Recovering Baseline and Orientation from
// Essential Matrix", 1990), with the choice among its poses by cheirality.
#include "estimators/two_view/relative_pose.h"

#include <algorithm>
#include <array>
#include <numbers>

namespace pixmoor {
namespace {

struct Depths {
  double a;
  double b;
  double divisor;  ///< Never negative, so signs need no division.
};

/// The depths that bring the two rays closest.
Depths depths_of(const RelativePose& pose, const Correspondence& match) {
  const Vector3 a = pose.rotation * homogeneous(match.a);
  const Vector3 b = homogeneous(match.b);
  const Vector3 normal = cross(a, b);
  return {dot(cross(b, pose.translation), normal), dot(cross(a, pose.translation), normal),
          dot(normal, normal)};
}

}  // namespace

std::optional<Vector3> triangulate(const RelativePose& pose, const Correspondence& match) {
  const auto [a, b, divisor] = depths_of(pose, match);
  if (!(a > 0 && b > 0 && divisor > 0)) return std::nullopt;
  const Vector3 from_b =
      pose.rotation.transposed() * (homogeneous(match.b) * (b / divisor) - pose.translation);
  const Vector3 point = (homogeneous(match.a) * (a / divisor) + from_b) * 0.5;
  if (!(point.z > 0 && (pose.rotation * point + pose.translation).z > 0)) return std::nullopt;
  return point;
}

SupportedPose choose_pose(const Matrix3& essential, MatchSpan matches) {
  const Matrix3 unit = with_norm(essential, std::numbers::sqrt2);
  const Vector3 baseline = null_vector(unit.transposed());
  std::array<SupportedPose, 4> poses;
  for (const std::size_t i : {0, 2}) {
    const Matrix3 rotation =
        add_scaled(unit.adjugate().transposed(), cross_matrix(baseline) * unit, i == 0 ? 1 : -1);
    poses[i].pose = {rotation, baseline};
    poses[i + 1].pose = {rotation, baseline * -1};
    for (const Correspondence& match : matches) {
      // Reversing the translation negates both depths.
      const Depths depths = depths_of(poses[i].pose, match);
      if (depths.a * depths.b > 0) ++poses[depths.a > 0 ? i : i + 1].in_front;
    }
  }
  return std::ranges::max(poses, {}, &SupportedPose::in_front);
}

}  // namespace pixmoor
