#include "stitch/canvas.h"

#include <limits>
#include <vector>

#include "geometry/levelling.h"
#include "runtime/fail.h"
#include "runtime/integer_math.h"

namespace pixmoor {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Three bytes a pixel must fit the 31 bits that kernels index with.
constexpr double max_megapixels = 700;
constexpr double max_side = 1 << 18;
// No sound projection needs this many pixels for each one in the photos.
constexpr double max_stretch = 16;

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

Extent extent_of(const Camera& camera, Projection projection) {
  if (projection == Projection::planar) {
    Extent extent;
    for (const Vector3& ray : outline_of(camera)) {
      if (ray.z <= 0) return {{-infinity, -infinity}, {infinity, infinity}};
      extent.include({ray.x / ray.z, ray.y / ray.z});
    }
    return extent;
  }
  const Footprint box = footprint_of(camera);
  if (projection == Projection::spherical) return {{box.west, box.top}, {box.east, box.bottom}};
  return {{box.west, std::tan(box.top)}, {box.east, std::tan(box.bottom)}};
}

Extent extent_of(std::span<const Camera> cameras, Projection projection) {
  Extent all;
  for (const Camera& camera : cameras) {
    const Extent extent = extent_of(camera, projection);
    all.include(extent.low);
    all.include(extent.high);
  }
  return all;
}

// The flattest surface on which the edges are not stretched too far. A plane keeps straight lines straight,
// and stretches a vertical sweep no more than a cylinder does.
Projection choose_projection(std::span<const Camera> cameras) {
  const double limit = std::tan(radians(55));
  const Point on_plane = extent_of(cameras, Projection::planar).reach();
  if (on_plane.y < limit && on_plane.x < std::max(std::tan(radians(35)), on_plane.y)) {
    return Projection::planar;
  }
  return extent_of(cameras, Projection::cylindrical).reach().y < limit ? Projection::cylindrical
                                                                       : Projection::spherical;
}

double median_focal(std::span<const Camera> cameras) {
  std::vector<double> focals;
  for (const Camera& camera : cameras) focals.push_back(camera.focal);
  std::ranges::sort(focals);
  return focals[focals.size() / 2];
}

void require_modest_stretch(std::span<const Camera> cameras, const StitchOptions& options, Point size) {
  double photo_pixels = 0;
  for (const Camera& camera : cameras) photo_pixels += 1.0 * camera.width * camera.height;
  if (size.x * size.y * std::pow(median_focal(cameras), 2) <= max_stretch * photo_pixels) return;
  if (options.projection == Projection::planar || options.projection == Projection::cylindrical) {
    fail<InputError>("the photos span too wide an angle for the {} projection; use --projection spherical",
                     name_of(options.projection));
  }
  fail<NoAnswerError>("the photos overlap, but do not fit a camera that turns on one spot");
}

}  // namespace

Canvas Canvas::resampled(int new_width, int new_height) const {
  return {
      projection, new_width, new_height, corner, {step.x * width / new_width, step.y * height / new_height},
      wraps};
}

Vector3 Canvas::column_factor(int x) const {
  const double u = corner.x + (x + 0.5) * step.x;
  return projection == Projection::planar ? Vector3{u, 1, 1} : Vector3{std::sin(u), 1, std::cos(u)};
}

Vector3 Canvas::row_factor(int y) const {
  const double v = corner.y + (y + 0.5) * step.y;
  return projection == Projection::spherical ? Vector3{std::cos(v), std::sin(v), std::cos(v)}
                                             : Vector3{1, v, 1};
}

Rect Canvas::bounds_of(const Camera& camera, int margin) const {
  const Extent extent = extent_of(camera, projection);
  const int left = static_cast<int>(std::floor((extent.low.x - corner.x) / step.x));
  const int top = static_cast<int>(std::floor((extent.low.y - corner.y) / step.y));
  const int right = static_cast<int>(std::ceil((extent.high.x - corner.x) / step.x));
  const int bottom = static_cast<int>(std::ceil((extent.high.y - corner.y) / step.y));
  const Rect bounds = Rect{left, top, right - left, bottom - top}.grown(margin);
  if (!wraps) return bounds.intersection({0, 0, width, height});
  return bounds.intersection({bounds.x, 0, width, height}).moved(-round_down(bounds.x, width), 0);
}

Canvas plan_canvas(std::span<const Camera> cameras, const StitchOptions& options) {
  Canvas canvas;
  canvas.wraps = options.full_sphere || !middle_longitude(cameras);
  Extent extent{{-pi, -pi / 2}, {pi, pi / 2}};
  if (!options.full_sphere) {
    canvas.projection =
        options.projection == Projection::automatic ? choose_projection(cameras) : options.projection;
    extent = extent_of(cameras, canvas.projection);
    if (canvas.wraps && canvas.projection != Projection::planar) {
      extent = {{-pi, extent.low.y}, {pi, extent.high.y}};
    }
    require_modest_stretch(cameras, options, extent.size());
  }

  const Point size = extent.size();
  double width =
      options.width > 0 ? options.width : std::max(1.0, std::round(size.x * median_focal(cameras)));
  if (options.full_sphere && options.width == 0) width = 2 * std::ceil(width / 2);
  const double height = std::max(1.0, std::round(width * size.y / size.x));
  if (!(width * height <= max_megapixels * 1e6 && std::max(width, height) <= max_side)) {
    fail<ResourceError>(
        "the panorama would be {:.0f}x{:.0f}, over the limit of {} megapixels or {} pixels a side; "
        "ask for less with --width",
        width, height, max_megapixels, max_side);
  }
  canvas.width = static_cast<int>(width);
  canvas.height = static_cast<int>(height);
  canvas.corner = extent.low;
  canvas.step = {size.x / width, size.y / height};
  return canvas;
}

std::string_view name_of(Projection projection) {
  constexpr std::array<std::string_view, 4> names{"auto", "planar", "cylindrical", "spherical"};
  return names.at(static_cast<std::size_t>(projection));
}

}  // namespace pixmoor
