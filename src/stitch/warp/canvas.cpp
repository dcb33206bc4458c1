#include "stitch/warp/canvas.h"

#include <vector>

#include "base/fail.h"
#include "base/integer_math.h"
#include "camera/footprint.h"
#include "pixmoor/names.h"
#include "stitch/project/layout.h"
#include "stitch/warp/extent.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

static_assert(kernels::planar_surface == static_cast<int>(Projection::planar) &&
              kernels::cylindrical_surface == static_cast<int>(Projection::cylindrical) &&
              kernels::stereographic_surface == static_cast<int>(Projection::stereographic) &&
              kernels::panini_surface == static_cast<int>(Projection::panini) &&
              kernels::transverse_surface == static_cast<int>(Projection::transverse_mercator));

// Directions are floats on the device, which place a pixel to a sixteenth at this size.
constexpr double max_side = 1 << 20;
constexpr double max_gigapixels = 30;
// A canvas with more pixels than this for each pixel of the photos means a wrong projection or wrong cameras.
constexpr double max_stretch = 16;
constexpr double widest_plane_degrees = 120;
// The stereographic plane's own axis is y. This turns it to face forwards.
constexpr Matrix3 stereographic_frame{{1, 0, 0, 0, 0, -1, 0, 1, 0}};

// Chooses the flattest surface that does not stretch the edges too far. A plane keeps straight lines
// straight, and stretches a vertical sweep no more than a cylinder does. Viewers of 360-degree panoramas
// expect spheres.
Projection choose_projection(std::span<const Camera> cameras, bool full_circle) {
  if (cameras.front().is_flat) return Projection::planar;
  if (full_circle) return Projection::spherical;
  const double limit = std::tan(radians(55));
  const Point on_plane = extent_of(cameras, {Projection::planar}).reach();
  if (on_plane.y < limit && on_plane.x < std::max(std::tan(radians(35)), on_plane.y)) {
    return Projection::planar;
  }
  return extent_of(cameras, {Projection::cylindrical}).reach().y < limit ? Projection::cylindrical
                                                                         : Projection::spherical;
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
Matrix3 orientation_for(std::optional<double> middle, const StitchOptions& options) {
  if (!middle) return {};
  const Matrix3 facing = std::abs(*middle) > 1e-9 ? rotation_about({0, *middle, 0}) : Matrix3();
  return options.projection == Projection::stereographic ? facing * stereographic_frame : facing;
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

/// With a width of 0, the canvas has the photos' scale.
void set_scale(Canvas& canvas, const Extent& extent, std::span<const Camera> cameras, int wanted_width) {
  double width =
      wanted_width > 0 ? wanted_width : std::max(1.0, std::round(extent.size().x * median_scale(cameras)));
  // Hugin takes only even widths of a sphere.
  if (canvas.projection == Projection::spherical && wanted_width == 0) width = 2 * std::ceil(width / 2);
  set_pixel_grid(canvas, extent, width);
  // Tiles keep the exact size of their pixels, and those that lie whole pixels apart are not resampled.
  if (wanted_width == 0 && are_shifted_only(cameras)) {
    const double step = 1 / cameras.front().focal;
    canvas.step = {step, step};
    canvas.corner = extent.low;
    canvas.height = std::max(1, static_cast<int>(std::lround(extent.size().y / step)));
  }
}

/// The field of view that the framing gives, round the middle of the surface.
Extent extent_of_view(std::span<const Camera> local, Surface surface, const Framing& framing) {
  const Matrix3 to_surface =
      surface.projection == Projection::stereographic ? stereographic_frame.transposed() : Matrix3();
  const auto reach_to = [&](int axis) {
    const double angle = radians(framing.fov[axis] / 2);
    if (axis == 0 ? surface.has_longitudes() : surface.projection == Projection::transverse_mercator)
      return angle;
    const Point place =
        surface.place_of(to_surface * Vector3{axis == 0 ? std::sin(angle) : 0,
                                              axis == 0 ? 0 : std::sin(angle), std::cos(angle)});
    const double reach = axis == 0 ? place.x : place.y;
    const bool ends_at_poles = axis == 1 ? surface.projection != Projection::stereographic
                                         : surface.projection == Projection::transverse_mercator;
    if (!(reach > 0 && reach < 30) || (ends_at_poles && framing.fov[axis] > 180)) {
      fail<InputError>("`fov`: the {} projection cannot show {:g} degrees {}", name_of(surface.projection),
                       framing.fov[axis], axis == 0 ? "across" : "down");
    }
    return reach;
  };
  const double across = reach_to(0);
  double down = framing.fov[1] > 0    ? reach_to(1)
                : framing.size[1] > 0 ? across * framing.size[1] / framing.size[0]
                                      : 0;
  if (down == 0) {
    constexpr int steps = 256;
    const double most = surface.has_longitudes() ? std::min(2 * across / 3, pi / 2) : 2 * across / 3;
    const Canvas probe{surface.projection,
                       32,
                       2 * steps + 1,
                       {-across, -most * (1 + 0.5 / steps)},
                       {across / 16, most / steps},
                       false,
                       {},
                       surface.compression};
    const auto sees_row = [&](int y) {
      for (int x = 0; x < probe.width; ++x) {
        const Vector3 direction = probe.direction(x, y);
        if (std::ranges::any_of(local, [&](const Camera& camera) { return camera.sees(direction); }))
          return true;
      }
      return false;
    };
    int rows = steps;
    while (rows > 1 && !sees_row(steps - rows) && !sees_row(steps + rows)) --rows;
    down = most * rows / steps;
  }
  return {{-across, -down}, {across, down}};
}

}  // namespace

double median_scale(std::span<const Camera> cameras) {
  std::vector<double> scales;
  for (const Camera& camera : cameras) scales.push_back(camera.pixels_per_unit());
  std::ranges::sort(scales);
  return scales[scales.size() / 2];
}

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
      projection, new_width,   new_height, corner, {step.x * width / new_width, step.y * height / new_height},
      wraps,      orientation, compression};
}

Camera Canvas::local(Camera camera) const {
  camera.pose = orientation.transposed() * camera.pose;
  return camera;
}

Canvas::Line Canvas::column(double x) const {
  const double u = corner.x + (x + 0.5) * step.x;
  if (projection == Projection::transverse_mercator) return {u, std::sinh(u), 1, 0};
  if (projection != Projection::panini) return {u, std::sin(u), std::cos(u), 0};
  const double d = compression;
  const double squared = u * u / ((d + 1) * (d + 1));
  const double cosine = (std::sqrt(std::max(0.0, 1 + squared * (1 - d * d))) - squared * d) / (1 + squared);
  return {u, u, cosine * (d + 1) / (d + cosine), 0};
}

Canvas::Line Canvas::row(double y) const {
  const double v = corner.y + (y + 0.5) * step.y;
  return projection == Projection::mercator ? Line{v, std::tanh(v), 1 / std::cosh(v), 0}
                                            : Line{v, std::sin(v), std::cos(v), 0};
}

Point Canvas::pixel_of(Vector3 direction) const {
  const Point point = Surface{projection, compression}.place_of(direction);
  return {(point.x - corner.x) / step.x - 0.5, (point.y - corner.y) / step.y - 0.5};
}

std::optional<Point> Canvas::find(Vector3 direction) const {
  const Point pixel = pixel_of(direction);
  if (!(pixel.y >= -0.5 && pixel.y < height - 0.5)) return std::nullopt;
  for (const double turn : {0.0, -2 * pi, 2 * pi}) {
    const double x = pixel.x + turn / step.x;
    if (x >= -0.5 && x < width - 0.5) return Point{x, pixel.y};
    if (!Surface{projection}.has_longitudes()) break;
  }
  return std::nullopt;
}

Rect Canvas::bounds_of(const WarpMap& map, int margin) const {
  const Surface surface{projection, compression};
  Extent extent = extent_of(map, surface);
  // A wide view may show the far end of a photo that lies behind it.
  if (surface.has_longitudes() && !wraps) {
    if (extent.high.x - 2 * pi > corner.x + step.x) extent.low.x = -infinity;
    if (extent.low.x + 2 * pi < corner.x + (width - 1) * step.x) extent.high.x = infinity;
  }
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
  canvas.wraps = options.full_sphere;
  Extent extent{{-pi, -pi / 2}, {pi, pi / 2}};
  if (!options.full_sphere) {
    const std::optional<double> middle = cameras.front().is_flat ? 0 : middle_longitude(cameras);
    canvas.orientation = orientation_for(middle, options);
    std::vector<Camera> local;
    for (const Camera& camera : cameras) local.push_back(canvas.local(camera));
    const bool full_circle = !middle;
    canvas.projection = options.projection == Projection::automatic ? choose_projection(local, full_circle)
                                                                    : options.projection;
    canvas.wraps = full_circle && Surface{canvas.projection}.has_longitudes();
    extent = extent_of(local, {canvas.projection});
    if (canvas.wraps) extent = {{-pi, extent.low.y}, {pi, extent.high.y}};
    require_modest_stretch(cameras, options.projection, extent.size());
  }
  set_scale(canvas, extent, cameras, options.width);
  return canvas;
}

Canvas plan_canvas(std::span<const Camera> cameras, const Framing& framing, int width) {
  if (cameras.front().is_flat &&
      (framing.yaw != 0 || framing.pitch != 0 || framing.projection > Projection::planar))
    fail<InputError>(
        "a flat scene has only the planar projection, and no `yaw` or `pitch`; use `model` rotation for "
        "those");
  Canvas canvas;
  canvas.projection = framing.projection;
  canvas.compression = framing.compression;
  canvas.orientation = orientation_of(framing);
  if (canvas.projection == Projection::stereographic)
    canvas.orientation = canvas.orientation * stereographic_frame;
  std::vector<Camera> local;
  for (const Camera& camera : cameras) local.push_back(canvas.local(camera));
  const bool has_fov = framing.fov[0] > 0;
  const bool full_circle = has_fov ? framing.fov[0] > 360 - 1e-6 : is_full_circle(local);
  if (canvas.projection == Projection::automatic) {
    const bool is_narrow =
        cameras.front().is_flat || std::max(framing.fov[0], framing.fov[1]) <= widest_plane_degrees;
    canvas.projection = !has_fov    ? choose_projection(local, full_circle)
                        : is_narrow ? Projection::planar
                                    : Projection::spherical;
  }
  const Surface surface{canvas.projection, canvas.compression};
  Extent extent = has_fov ? extent_of_view(local, surface, framing) : extent_of(local, surface);
  canvas.wraps = surface.has_longitudes() && (full_circle || extent.size().x > 2 * pi);
  if (canvas.wraps) extent = {{-pi, extent.low.y}, {pi, extent.high.y}};
  if (!has_fov) require_modest_stretch(cameras, framing.projection, extent.size());
  set_scale(canvas, extent, cameras, width > 0 ? width : framing.size[0]);
  return canvas;
}

}  // namespace pixmoor
