// The compositing surface and its projections (Szeliski, "Image Alignment and Stitching: A Tutorial", 2006,
// section 6.1). With y pointing down, the surface's point (u, v) has the direction
//   planar         (u, v, 1)
//   cylindrical    (sin u, v, cos u)
//   mercator       (sin u / cosh v, tanh v, cos u / cosh v)
//   spherical      (sin u cos v, sin v, cos u cos v)
//   stereographic  (u, 1 - (u^2 + v^2) / 4, -v)
//   panini         (u, v, k cos a),  where u = k sin a and k = (d + 1) / (d + cos a), for the compression d
//   transverse Mercator  (sinh u, sin v, cos v)
#pragma once

#include <span>
#include <tuple>

#include "camera/warp_map.h"
#include "pixmoor/stitch.h"
#include "stitch/rect.h"
#include "stitch/warp/surface.shared.h"

namespace pixmoor {

/// A grid of pixels on a projection's surface.
struct Canvas {
  Projection projection = Projection::spherical;
  int width = 0;
  int height = 0;
  Point corner;            ///< The surface's coordinates at the outer corner of the first pixel.
  Point step;              ///< The size of a pixel on the surface: radians, at the middle of the panorama.
  bool wraps = false;      ///< The right edge meets the left.
  Matrix3 orientation{};   ///< From the surface's frame to the panorama's.
  double compression = 1;  ///< As in Framing.

  bool operator==(const Canvas& other) const {
    const auto members = [](const Canvas& one) {
      return std::tie(one.projection, one.width, one.height, one.corner, one.step, one.wraps,
                      one.orientation.values, one.compression);
    };
    return members(*this) == members(other);
  }
  Rect whole() const { return {0, 0, width, height}; }
  /// The index of a pixel, row by row, or -1 outside. If the canvas wraps, x may be one width outside.
  int index_of(int x, int y) const {
    if (wraps) x = (x + width) % width;
    return whole().holds(x, y) ? y * width + x : -1;
  }
  /// A canvas over the same part of the surface, at another resolution.
  Canvas resampled(int new_width, int new_height) const;
  /// Returns the camera with its pose in the surface's frame, which is the frame of the functions below.
  Camera local(Camera camera) const;

  /// What surface.shared.h tabulates for a column or a row.
  using Line = kernels::Vector4<double>;
  Line column(double x) const;
  Line row(double y) const;
  Vector3 direction(const Line& column, const Line& row) const {
    const Line towards = kernels::surface_direction(static_cast<int>(projection), column, row);
    return {towards.x, towards.y, towards.z};
  }
  Vector3 direction(double x, double y) const { return direction(column(x), row(y)); }
  /// The inverse of direction(). It is infinite for a direction that the projection cannot show.
  Point pixel_of(Vector3 direction) const;
  /// The same if the canvas has that direction, also where it reaches past 180 degrees.
  std::optional<Point> find(Vector3 direction) const;

  /// The pixels that a photo may show, and `margin` more. If the canvas wraps, the rectangle starts inside it
  /// and may run past its right edge.
  Rect bounds_of(const WarpMap& map, int margin) const;
};

/// A column or a row for kernels, with anything else that they need in w.
inline kernels::float4 to_table_entry(const Canvas::Line& line, float w = 0) {
  return {static_cast<float>(line.x), static_cast<float>(line.y), static_cast<float>(line.z), w};
}

/// The warp map of each photo of a layout, in the canvas's frame.
std::vector<WarpMap> warp_maps_of(const Layout& layout, const Canvas& canvas);

/// The median of the cameras' pixels per unit, which a panorama has unless its width is given.
double median_scale(std::span<const Camera> cameras);

/// Chooses the projection and the size. Displacements have no say, so that they can be changed on a fixed
/// canvas. Throws if the result would be absurdly large.
Canvas plan_canvas(std::span<const Camera> cameras, const StitchOptions& options);

/// The same for a view that the framing sets. `width` is in pixels, or 0.
Canvas plan_canvas(std::span<const Camera> cameras, const Framing& framing, int width);

/// Whether they are a flat scene's, and differ by shifts alone, as a microscope's tiles do.
bool are_shifted_only(std::span<const Camera> cameras);

/// Whether the cameras see every longitude.
bool is_full_circle(std::span<const Camera> cameras);

}  // namespace pixmoor
