// Wahba's problem ("A Least Squares Estimate of Satellite Attitude", 1965): the rotation that best takes the
// gimbal's poses to the cameras'. An accelerometer gives the vertical far better than a compass gives the
// heading, so the vertical is found first and by itself.
#include "stitch/hints/gimbal.h"

namespace pixmoor {
namespace {

// The root mean square of the disagreement may reach these.
constexpr double max_tilt_error = radians(3);
constexpr double max_heading_error = radians(10);

}  // namespace

Matrix3 gimbal_pose(const std::array<double, 3>& degrees) {
  const auto [yaw, pitch, roll] = degrees;
  return rotation_about({0, radians(yaw), 0}) * rotation_about({radians(pitch), 0, 0}) *
         rotation_about({0, 0, radians(roll)});
}

std::optional<Matrix3> gimbal_frame(std::span<const Camera> cameras,
                                    std::span<const ViewHints* const> hints) {
  if (hints.empty()) return std::nullopt;
  Vector3 down;
  Vector3 north;
  double squared_roll = 0;
  const double share = 1.0 / static_cast<double>(cameras.size());
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const auto& degrees = hints[i]->gimbal_degrees;
    if (!degrees) return std::nullopt;
    const Matrix3 pose = gimbal_pose(*degrees);
    const Matrix3 frame = cameras[i].pose * pose.transposed();
    down = down + frame.column(1) * share;
    north = north + frame.column(2) * share;
    squared_roll += std::pow(pose.column(0).y, 2) * share;
  }
  // A gimbal that is turned for an upright picture says so, though the picture is already turned to suit.
  if (squared_roll > 0.25) return std::nullopt;
  // The mean of unit vectors is as long as the mean cosine of their angles from it.
  if (!(length(down) > std::cos(max_tilt_error) && length(north) > std::cos(max_heading_error)))
    return std::nullopt;
  const Vector3 east = normalized(cross(down, north));
  return Matrix3::from_rows(east, normalized(down), cross(east, normalized(down))).transposed();
}

}  // namespace pixmoor
