// Each photo's heading and pose give one longitude of north. A compass near iron can be far out, so the
// result is the mean of those near the circular median.
#include "stitch/hints/compass.h"

#include <algorithm>

#include "stitch/hints/gimbal.h"

namespace pixmoor {
namespace {

constexpr double max_disagreement = radians(30);
// The heading of a camera that points more steeply than this says little.
constexpr double max_pitch = radians(65);

double longitude_of(Vector3 direction) { return std::atan2(direction.x, direction.z); }
double difference(double a, double b) { return std::remainder(a - b, 2 * pi); }

std::optional<double> robust_mean(const std::vector<double>& angles) {
  if (angles.empty()) return std::nullopt;
  const double median = std::ranges::min(angles, {}, [&](double candidate) {
    double distance = 0;
    for (const double angle : angles) distance += std::abs(difference(angle, candidate));
    return distance;
  });
  double sum = 0;
  int count = 0;
  for (const double angle : angles) {
    if (std::abs(difference(angle, median)) > max_disagreement) continue;
    sum += difference(angle, median);
    ++count;
  }
  return 2 * count > std::ssize(angles) ? std::optional(median + sum / count) : std::nullopt;
}

}  // namespace

std::optional<double> Compass::heading_of(Vector3 direction) const {
  if (std::abs(normalized(direction).y) > std::sin(radians(89))) return std::nullopt;
  return std::fmod(difference(longitude_of(direction), north) * 180 / pi + 360, 360);
}

std::optional<Compass> find_north(std::span<const CompassReading> readings) {
  std::vector<double> by_gimbal;
  std::vector<double> by_true_heading;
  std::vector<double> by_magnetic_heading;
  for (const auto& [pose, location, gimbal_degrees] : readings) {
    if (gimbal_degrees)
      by_gimbal.push_back(longitude_of((pose * gimbal_pose(*gimbal_degrees).transposed()).column(2)));
    if (!location || !location->heading_degrees || std::abs(pose.column(2).y) > std::sin(max_pitch)) continue;
    (location->is_heading_magnetic ? by_magnetic_heading : by_true_heading)
        .push_back(longitude_of(pose.column(2)) - radians(*location->heading_degrees));
  }
  if (const std::optional<double> north = robust_mean(by_gimbal)) return Compass{*north};
  const bool is_magnetic = by_magnetic_heading.size() > by_true_heading.size();
  const std::optional<double> north = robust_mean(is_magnetic ? by_magnetic_heading : by_true_heading);
  return north ? std::optional(Compass{*north, is_magnetic}) : std::nullopt;
}

}  // namespace pixmoor
