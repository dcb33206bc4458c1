#include "testing/room.h"

#include <limits>

namespace pixmoor::testing {
namespace {

/// From -1 to 1, and smooth between the points of a lattice.
double value_noise(Vector3 at) {
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    std::uint32_t hash = 0;
    double weight = 1;
    for (int axis = 0; const double position : {at.x, at.y, at.z}) {
      const double node = std::floor(position) + (corner >> axis++ & 1);
      const double nearness = 1 - std::abs(position - node);
      weight *= nearness * nearness * (3 - 2 * nearness);
      hash = (hash ^ static_cast<std::uint32_t>(static_cast<int>(node))) * 0x9E3779B1U;
      hash = (hash ^ hash >> 15) * 0x85EBCA6BU + 1;
    }
    sum += weight * ((hash >> 8) / 8388608.0 - 1);
  }
  return sum;
}

/// How far along a ray it meets an upright cylinder: from inside if `side` is 1, and from outside if -1.
double to_cylinder(Vector3 origin, Vector3 ray, Point centre, double radius, double side) {
  const Point from{origin.x - centre.x, origin.z - centre.y};
  const double level = ray.x * ray.x + ray.z * ray.z;
  const double along = from.x * ray.x + from.y * ray.z;
  const double discriminant = along * along - level * (squared_distance(from, {}) - radius * radius);
  const double distance = (side * std::sqrt(discriminant) - along) / level;
  return distance > 0 ? distance : std::numeric_limits<double>::infinity();
}

}  // namespace

Vector3 Room::hit(Vector3 origin, Vector3 ray) const {
  double distance = std::min(to_cylinder(origin, ray, {}, radius, 1),
                             std::abs(((ray.y > 0 ? floor : ceiling) - origin.y) / ray.y));
  for (const Point& post : posts) {
    const double to_post = to_cylinder(origin, ray, post, post_radius, -1);
    if (to_post < distance && origin.y + to_post * ray.y > 0) distance = to_post;
  }
  return origin + ray * distance;
}

Vector3 Room::colour_at(Vector3 point) const {
  for (const Point& post : posts) {
    if (std::sqrt(squared_distance(post, {point.x, point.z})) < 1.001 * post_radius) return {220, 40, 220};
  }
  // The lines slope, so that a shift sideways breaks them too.
  const double out = std::hypot(point.x, point.z);
  const double wave = std::sin(2 * std::atan2(point.x, point.z));
  if (std::abs(point.y + 0.8 - 0.6 * wave) < 0.04 || (point.y > 0 && std::abs(out - 4.2 - 0.9 * wave) < 0.06))
    return {230, 40, 40};
  const double grey =
      128 + 45 * value_noise(point * 1.3) + 40 * value_noise(point * 4.1) + 30 * value_noise(point * 11.7);
  return {grey, grey, grey};
}

Image Room::view(const Camera& camera, Vector3 position) const {
  return paint_pixels(camera.width, camera.height, [&](int x, int y) {
    Vector3 sum;
    for (const Point tap : {Point{-0.375, -0.125}, {0.125, -0.375}, {0.375, 0.125}, {-0.125, 0.375}})
      sum = sum + colour_at(hit(position, camera.ray({x + tap.x, y + tap.y})));
    return sum * 0.25;
  });
}

}  // namespace pixmoor::testing
