// Automatic straightening, or wave correction in OpenCV's terms (Brown and Lowe, "Automatic Panoramic Image
// Stitching using Invariant Features", IJCV 2007, section 5). The vertical u is the unit vector that
// minimises
//   sum of (u . x)^2 + horizon_prior * (u . z)^2
// over the cameras' horizontal axes x and optical axes z. The second term is an addition to their method.
#include "stitch/registration/levelling.h"

#include <algorithm>

#include "camera/footprint.h"
#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

// People rarely roll a camera, so the vertical is at right angles to every camera's horizontal axis. That
// leaves it undetermined in a vertical or a narrow sweep, where a weak prior that cameras face the horizon
// decides.
Vector3 find_down(const std::vector<Camera>& cameras) {
  constexpr double horizon_prior = 0.004;  // the variance of roll over that of pitch: 1 and 15 degrees
  Vector3 photos_down;
  for (const Camera& camera : cameras) photos_down = photos_down + camera.pose.column(1);
  Vector3 down = photos_down;
  for (int pass = 0; pass < 2; ++pass) {
    Matrix3 scatter{{}};
    for (const Camera& camera : cameras) {
      // A photo that is stored on its side has its y axis horizontal.
      const Vector3 x = camera.pose.column(0);
      const Vector3 y = camera.pose.column(1);
      const bool sideways =
          std::abs(dot(x, down)) > std::abs(dot(y, down)) + 0.5 * std::sqrt(dot(down, down));
      add_outer_product(scatter, sideways ? y : x, sideways ? y : x);
      add_outer_product(scatter, camera.axis(), camera.axis(), horizon_prior);
    }
    down = smallest_eigenvector(scatter);
  }
  return dot(down, photos_down) < 0 ? down * -1 : down;
}

void rotate_all(std::vector<Camera>& cameras, const Matrix3& rotation) {
  for (Camera& camera : cameras) camera.pose = rotation * camera.pose;
}

}  // namespace

void level(std::vector<Camera>& cameras, std::span<const ViewHints* const> /*hints*/) {
  const Vector3 down = find_down(cameras);
  const Matrix3& first = cameras.front().pose;
  const Vector3 right = cross(down, first.column(2));
  // Only a camera that looks straight up or down has no heading of its own.
  const Vector3 x = normalized(dot(right, right) > 1e-6 ? right : cross(down, first.column(1)));
  rotate_all(cameras, Matrix3::from_rows(x, down, cross(x, down)));
  rotate_all(cameras, rotation_about({0, -middle_longitude(cameras).value_or(0), 0}));
}

}  // namespace pixmoor
