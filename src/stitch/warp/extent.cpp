#include "stitch/warp/extent.h"

#include "base/parallel.h"
#include "camera/footprint.h"

namespace pixmoor {
namespace {

constexpr Extent unbounded{{-infinity, -infinity}, {infinity, infinity}};

double height_at(double latitude, Projection projection) {
  if (projection == Projection::spherical) return latitude;
  return projection == Projection::mercator ? std::asinh(std::tan(latitude)) : std::tan(latitude);
}

// Mercator's ends 85 degrees from its equator, stereographic 135 from its centre, and Panini's 120 to the
// sides.
Point reach_of(Projection projection) {
  switch (projection) {
    case Projection::mercator:
      return {infinity, pi};
    case Projection::transverse_mercator:
      return {pi, pi};
    case Projection::stereographic:
      return {4.83, 4.83};
    case Projection::panini:
      return {3.46, 3.46};
    default:
      return {infinity, infinity};
  }
}

/// Whether the photo has a place that the projection sends to infinity, which its outline does not tell.
bool sees_pole(const WarpMap& map, Projection projection) {
  if (projection == Projection::stereographic) return map.sees({0, -1, 0});
  if (projection == Projection::transverse_mercator) return map.sees({1, 0, 0}) || map.sees({-1, 0, 0});
  return projection == Projection::panini && (map.sees({0, 1, 0}) || map.sees({0, -1, 0}));
}

}  // namespace

Point Surface::place_of(Vector3 ray) const {
  if (has_longitudes()) return {longitude_of(ray), height_at(latitude_of(ray), projection)};
  if (projection == Projection::transverse_mercator)
    return {std::asinh(ray.x / std::hypot(ray.y, ray.z)), std::atan2(ray.y, ray.z)};
  if (projection == Projection::stereographic) {
    // The plane touches the sphere at y = 1.
    const double scale = 2 / (std::sqrt(dot(ray, ray)) + ray.y);
    return {ray.x * scale, -ray.z * scale};
  }
  // Panini's is a perspective view of the cylinder, from `compression` behind its axis (Sharpless, Postle and
  // German, "Pannini: a new projection for rendering wide angle perspective images", 2010).
  const double distance = projection == Projection::panini ? compression : 0;
  const double radius = distance > 0 ? std::sqrt(ray.x * ray.x + ray.z * ray.z) : 0;
  const double depth = (ray.z + distance * radius) / (1 + distance);
  const bool is_visible = depth > 0 && (distance <= 1 || ray.z * distance > -radius);
  return is_visible ? Point{ray.x / depth, ray.y / depth} : Point{infinity, infinity};
}

Extent extent_of(const WarpMap& map, Surface surface) {
  const Projection projection = surface.projection;
  if (surface.has_longitudes()) {
    const AngularBox box = footprint_of(map);
    return {{box.west, height_at(box.top, projection)}, {box.east, height_at(box.bottom, projection)}};
  }
  if (sees_pole(map, projection)) return unbounded;
  Extent extent;
  for (const Vector3& ray : outline_of(map)) {
    const Point point = surface.place_of(ray);
    if (!std::isfinite(point.x)) return unbounded;
    extent.include(point);
  }
  // A photo that may straddle the ends of the transverse cylinder reaches both.
  if (projection == Projection::transverse_mercator && extent.size().y > pi)
    return {{extent.low.x, -pi}, {extent.high.x, pi}};
  return extent;
}

Extent extent_of(std::span<const Camera> cameras, Surface surface) {
  std::vector<Extent> extents(cameras.size());
  parallel_for(static_cast<int>(cameras.size()),
               [&](int i) { extents[i] = extent_of(WarpMap{cameras[i]}, surface); });
  Extent all;
  for (const Extent& extent : extents) {
    all.include(extent.low);
    all.include(extent.high);
  }
  const Point reach = reach_of(surface.projection);
  return {{std::max(all.low.x, -reach.x), std::max(all.low.y, -reach.y)},
          {std::min(all.high.x, reach.x), std::min(all.high.y, reach.y)}};
}

}  // namespace pixmoor
