// Where directions and photos lie on a projection's surface. canvas.h lists the projections.
#pragma once

#include <limits>
#include <span>

#include "camera/warp_map.h"

namespace pixmoor {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Surface {
  /// Whether u is the longitude, so that the surface can close round a full circle.
  bool has_longitudes() const {
    return projection == Projection::cylindrical || projection == Projection::spherical ||
           projection == Projection::mercator;
  }
  /// It is infinite for a direction that the projection cannot show.
  Point place_of(Vector3 ray) const;

  Projection projection = Projection::spherical;
  double compression = 1;  ///< As in Framing.
};

/// A box on a projection's surface. It is infinite if the projection cannot hold the photo.
struct Extent {
  Point low{infinity, infinity};
  Point high{-infinity, -infinity};

  void include(Point point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }
  Point size() const { return {high.x - low.x, high.y - low.y}; }
  Point reach() const { return {std::max(-low.x, high.x), std::max(-low.y, high.y)}; }
};

Extent extent_of(const WarpMap& map, Surface surface);
/// Of all the photos. A projection that has no end is cut off, except for a plane or a cylinder.
Extent extent_of(std::span<const Camera> cameras, Surface surface);

}  // namespace pixmoor
