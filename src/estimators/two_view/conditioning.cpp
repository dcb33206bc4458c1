// Coordinates in which the solvers are well conditioned (Hartley, "In Defense of the Eight-Point Algorithm",
// PAMI 1997), and the inverse of OpenCV's lens model.
#include "estimators/two_view/conditioning.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/median.h"

namespace pixmoor {
namespace {

// Medians keep a wild point from shrinking the others to a dot.
Intrinsics conditioning_camera(MatchSpan matches, Vector2 Correspondence::* side) {
  std::vector<double> values(matches.size());
  const auto quantile = [&](double fraction, const auto& value_of) {
    for (std::size_t i = 0; i < matches.size(); ++i) values[i] = value_of(matches[i].*side);
    return quantile_of(values, fraction);
  };
  const Vector2 centre{quantile(0.5, [](Vector2 point) { return point.x; }),
                       quantile(0.5, [](Vector2 point) { return point.y; })};
  const double radius =
      std::sqrt(quantile(0.7, [&](Vector2 point) { return squared_distance(point, centre); }));
  const double unit = radius > 0 ? radius : 1;
  return {unit, unit, centre.x, centre.y};
}

Vector2 distort(const std::array<double, 8>& coefficients, Vector2 point) {
  const auto [k1, k2, p1, p2, k3, k4, k5, k6] = coefficients;
  const auto [x, y] = point;
  const double r2 = x * x + y * y;
  const double radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
  return {x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
          y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y};
}

// Newton's method, since the usual fixed-point iteration fails at the corners of a wide lens.
Vector2 undistort(const std::array<double, 8>& coefficients, Vector2 target) {
  constexpr double step = 1e-6;
  Vector2 point = target;
  for (int i = 0; i < 20; ++i) {
    const Vector2 at = distort(coefficients, point);
    if (squared_distance(at, target) < 1e-22) return point;
    const Vector2 right = distort(coefficients, {point.x + step, point.y});
    const Vector2 below = distort(coefficients, {point.x, point.y + step});
    const Matrix3 slopes{{right.x - at.x, below.x - at.x, 0, right.y - at.y, below.y - at.y, 0, 0, 0, 1}};
    const Vector3 move = inverse(slopes) * Vector3{target.x - at.x, target.y - at.y, 0} * step;
    point = {point.x + move.x, point.y + move.y};
  }
  return {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN()};
}

}  // namespace

std::array<Intrinsics, 2> conditioning_cameras(MatchSpan matches) {
  const MatchSpan some = matches.first(std::min<std::size_t>(matches.size(), 64));
  return {conditioning_camera(some, &Correspondence::a), conditioning_camera(some, &Correspondence::b)};
}

void unproject(const Intrinsics& camera, MatchList& matches, Vector2 Correspondence::* side) {
  const Vector2 scale{1 / camera.fx, 1 / camera.fy};
  for (Correspondence& match : matches)
    match.*side = {((match.*side).x - camera.cx) * scale.x, ((match.*side).y - camera.cy) * scale.y};
  if (camera.distortion == std::array<double, 8>{}) return;
  for (Correspondence& match : matches) match.*side = undistort(camera.distortion, match.*side);
}

}  // namespace pixmoor
