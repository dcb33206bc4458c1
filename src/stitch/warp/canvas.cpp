#include "stitch/warp/canvas.h"

#include <limits>
#include <vector>

#include "base/fail.h"
#include "base/integer_math.h"
#include "camera/footprint.h"
#include "pixmoor/names.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

static_assert(kernels::planar_surface == static_cast<int>(Projection::planar) &&
              kernels::cylindrical_surface == static_cast<int>(Projection::cylindrical) &&
              kernels::stereographic_surface == static_cast<int>(Projection::stereographic));

constexpr double infinity = std::numeric_limits<double>::infinity();
// Directions are floats on the device, which place a pixel to a sixteenth at this size.
constexpr double max_side = 1 << 20;
constexpr double max_gigapixels = 30;
// A canvas with more pixels than this for each pixel of the photos means a wrong projection or wrong cameras.
constexpr double max_stretch = 16;
// Unbounded projections are cut off: Mercator at 85 degrees of latitude, and stereographic at 135 from its
// centre.
constexpr double mercator_limit = pi;
constexpr double stereographic_limit = 4.83;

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

double height_at(double latitude, Projection projection) {
  if (projection == Projection::spherical) return latitude;
  return projection == Projection::mercator ? std::asinh(std::tan(latitude)) : std::tan(latitude);
}

// The stereographic plane touches the sphere at y = 1.
Point on_surface(Vector3 ray, Projection projection) {
  if (projection == Projection::planar)
    return ray.z > 0 ? Point{ray.x / ray.z, ray.y / ray.z} : Point{infinity, infinity};
  if (projection != Projection::stereographic)
    return {longitude_of(ray), height_at(latitude_of(ray), projection)};
  const double scale = 2 / (std::sqrt(dot(ray, ray)) + ray.y);
  return {ray.x * scale, -ray.z * scale};
}

Extent extent_of(const WarpMap& map, Projection projection) {
  if (projection != Projection::planar && projection != Projection::stereographic) {
    const AngularBox box = footprint_of(map);
    return {{box.west, height_at(box.top, projection)}, {box.east, height_at(box.bottom, projection)}};
  }
  constexpr Extent unbounded{{-infinity, -infinity}, {infinity, infinity}};
  if (projection == Projection::stereographic && map.sees({0, -1, 0})) return unbounded;
  Extent extent;
  for (const Vector3& ray : outline_of(map)) {
    const Point point = on_surface(ray, projection);
    if (!std::isfinite(point.x)) return unbounded;
    extent.include(point);
  }
  return extent;
}

Extent extent_of(std::span<const Camera> cameras, Projection projection) {
  Extent all;
  for (const Camera& camera : cameras) {
    const Extent extent = extent_of(WarpMap{camera}, projection);
    all.include(extent.low);
    all.include(extent.high);
  }
  const double reach = projection == Projection::stereographic ? stereographic_limit
                       : projection == Projection::mercator    ? mercator_limit
                                                               : infinity;
  const double across = projection == Projection::stereographic ? reach : infinity;
  return {{std::max(all.low.x, -across), std::max(all.low.y, -reach)},
          {std::min(all.high.x, across), std::min(all.high.y, reach)}};
}

// Chooses the flattest surface that does not stretch the edges too far. A plane keeps straight lines
// straight, and stretches a vertical sweep no more than a cylinder does. Viewers of 360-degree panoramas
// expect spheres.
Projection choose_projection(std::span<const Camera> cameras, bool full_circle) {
  if (cameras.front().is_flat) return Projection::planar;
  if (full_circle) return Projection::spherical;
  const double limit = std::tan(radians(55));
  const Point on_plane = extent_of(cameras, Projection::planar).reach();
  if (on_plane.y < limit && on_plane.x < std::max(std::tan(radians(35)), on_plane.y)) {
    return Projection::planar;
  }
  return extent_of(cameras, Projection::cylindrical).reach().y < limit ? Projection::cylindrical
                                                                       : Projection::spherical;
}

double median_scale(std::span<const Camera> cameras) {
  std::vector<double> scales;
  for (const Camera& camera : cameras) scales.push_back(camera.pixels_per_unit());
  std::ranges::sort(scales);
  return scales[scales.size() / 2];
}

void require_modest_stretch(std::span<const Camera> cameras, Projection projection, Point size) {
  double photo_pixels = 0;
  for (const Camera& camera : cameras) photo_pixels += 1.0 * camera.width * camera.height;
  // A diagonal strip leaves most of its box empty.
  const double allowed = max_stretch * photo_pixels * std::max(1.0, static_cast<double>(cameras.size()) / 16);
  if (size.x * size.y * std::pow(median_scale(cameras), 2) <= allowed) return;
  if (projection != Projection::automatic && projection != Projection::spherical &&
      !cameras.front().is_flat) {
    fail<InputError>("the photos span too wide an angle for the {} projection; use `projection` spherical",
                     name_of(projection));
  }
  fail<NoAnswerError>("the photos overlap, but fit neither a camera that turns on one spot nor a flat scene");
}

// Faces the surface towards the middle of the photos: estimated cameras are centred already, but a project's
// need not be. For 360 degrees the stereographic plane lies on the ground, which gives a little planet.
Matrix3 orientation_for(std::span<const Camera> cameras, const StitchOptions& options) {
  if (options.full_sphere || cameras.front().is_flat) return {};
  const std::optional<double> middle = middle_longitude(cameras);
  if (!middle) return {};
  const Matrix3 facing = std::abs(*middle) > 1e-9 ? rotation_about({0, *middle, 0}) : Matrix3();
  return options.projection == Projection::stereographic ? facing * Matrix3{{1, 0, 0, 0, 0, -1, 0, 1, 0}}
                                                         : facing;
}

// Pixels are square, and the surface's origin is the centre or the corner of one, as Hugin has it.
void set_pixel_grid(Canvas& canvas, const Extent& extent, double width) {
  const double step = extent.size().x / width;
  const double height = std::max(1.0, std::round(extent.size().y / step));
  if (!(width * height <= max_gigapixels * 1e9 && std::max(width, height) <= max_side)) {
    fail<ResourceError>(
        "the panorama would be {:.0f}x{:.0f}, over the limit of {} gigapixels or {} pixels a side; ask for "
        "less with `width`",
        width, height, max_gigapixels, max_side);
  }
  const auto start = [&](double low, double high, double count) {
    return (std::round((low + high) / step) - count) / 2 * step;
  };
  canvas.width = static_cast<int>(width);
  canvas.height = static_cast<int>(height);
  canvas.corner = {start(extent.low.x, extent.high.x, width), start(extent.low.y, extent.high.y, height)};
  canvas.step = {step, step};
}

}  // namespace

bool are_shifted_only(std::span<const Camera> cameras) {
  return std::ranges::all_of(cameras, [&](const Camera& camera) {
    const std::array<double, 9>& pose = camera.pose.values;
    const double departure = std::abs(pose[0] - 1) + std::abs(pose[1]) + std::abs(pose[3]) +
                             std::abs(pose[4] - 1) + std::abs(pose[6]) + std::abs(pose[7]) +
                             std::abs(camera.distortion);
    return camera.is_flat && departure < 1e-9 && camera.focal == cameras.front().focal;
  });
}

Canvas Canvas::resampled(int new_width, int new_height) const {
  return {
      projection, new_width,  new_height, corner, {step.x * width / new_width, step.y * height / new_height},
      wraps,      orientation};
}

Camera Canvas::local(Camera camera) const {
  camera.pose = orientation.transposed() * camera.pose;
  return camera;
}

Canvas::Line Canvas::column(double x) const {
  const double u = corner.x + (x + 0.5) * step.x;
  return {u, std::sin(u), std::cos(u), 0};
}

Canvas::Line Canvas::row(double y) const {
  const double v = corner.y + (y + 0.5) * step.y;
  return projection == Projection::mercator ? Line{v, std::tanh(v), 1 / std::cosh(v), 0}
                                            : Line{v, std::sin(v), std::cos(v), 0};
}

Point Canvas::pixel_of(Vector3 direction) const {
  const Point point = on_surface(direction, projection);
  return {(point.x - corner.x) / step.x - 0.5, (point.y - corner.y) / step.y - 0.5};
}

Rect Canvas::bounds_of(const WarpMap& map, int margin) const {
  const Extent extent = extent_of(map, projection);
  const auto x_at = [&](double u) { return std::clamp((u - corner.x) / step.x, -2.0 * width, 3.0 * width); };
  const auto y_at = [&](double v) {
    return std::clamp((v - corner.y) / step.y, -1.0 * height, 2.0 * height);
  };
  const int left = static_cast<int>(std::floor(x_at(extent.low.x)));
  const int top = static_cast<int>(std::floor(y_at(extent.low.y)));
  const int right = static_cast<int>(std::ceil(x_at(extent.high.x)));
  const int bottom = static_cast<int>(std::ceil(y_at(extent.high.y)));
  Rect bounds = Rect{left, top, right - left, bottom - top}.grown(margin);
  bounds = wraps ? bounds.intersection({bounds.x, 0, width, height}).moved(-round_down(bounds.x, width), 0)
                 : bounds.intersection(whole());
  return bounds.empty() ? Rect() : bounds;
}

std::vector<WarpMap> warp_maps_of(const Layout& layout, const Canvas& canvas) {
  std::vector<WarpMap> maps;
  for (const Camera& camera : cameras_of(layout))
    maps.push_back({canvas.local(camera), layout.photos[maps.size()].displacement});
  return maps;
}

bool is_full_circle(std::span<const Camera> cameras) {
  return !cameras.front().is_flat && !middle_longitude(cameras);
}

Canvas plan_canvas(std::span<const Camera> cameras, const StitchOptions& options) {
  const bool is_plane =
      options.projection == Projection::automatic || options.projection == Projection::planar;
  if (cameras.front().is_flat && (options.full_sphere || !is_plane)) {
    fail<InputError>("a flat scene has only the planar projection; use `model` rotation for another");
  }
  Canvas canvas;
  canvas.orientation = orientation_for(cameras, options);
  canvas.wraps = options.full_sphere;
  Extent extent{{-pi, -pi / 2}, {pi, pi / 2}};
  if (!options.full_sphere) {
    std::vector<Camera> local;
    for (const Camera& camera : cameras) local.push_back(canvas.local(camera));
    const bool full_circle = is_full_circle(cameras);
    canvas.projection = options.projection == Projection::automatic ? choose_projection(local, full_circle)
                                                                    : options.projection;
    canvas.wraps = full_circle && canvas.projection != Projection::planar &&
                   canvas.projection != Projection::stereographic;
    extent = extent_of(local, canvas.projection);
    if (canvas.wraps) extent = {{-pi, extent.low.y}, {pi, extent.high.y}};
    require_modest_stretch(cameras, options.projection, extent.size());
  }
  double width =
      options.width > 0 ? options.width : std::max(1.0, std::round(extent.size().x * median_scale(cameras)));
  // Hugin takes only even widths of a sphere.
  if (canvas.projection == Projection::spherical && options.width == 0) width = 2 * std::ceil(width / 2);
  set_pixel_grid(canvas, extent, width);
  // Tiles keep the exact size of their pixels, and those that lie whole pixels apart are not resampled.
  if (options.width == 0 && are_shifted_only(cameras)) {
    const double step = 1 / cameras.front().focal;
    canvas.step = {step, step};
    canvas.corner = extent.low;
    canvas.height = std::max(1, static_cast<int>(std::lround(extent.size().y / step)));
  }
  return canvas;
}

}  // namespace pixmoor
