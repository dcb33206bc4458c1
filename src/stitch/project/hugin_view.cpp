#include "stitch/project/hugin_view.h"

#include "base/fail.h"
#include "stitch/warp/extent.h"

namespace pixmoor {
namespace {

struct HuginProjection {
  const char* name;
  Projection ours = Projection::automatic;
};

/// By the "f" of a "p" line.
constexpr auto projections = std::to_array<HuginProjection>({
    {"rectilinear", Projection::planar},
    {"cylindrical", Projection::cylindrical},
    {"equirectangular", Projection::spherical},
    {"fisheye"},
    {"stereographic", Projection::stereographic},
    {"Mercator", Projection::mercator},
    {"transverse Mercator", Projection::transverse_mercator},
    {"sinusoidal"},
    {"Lambert cylindrical equal-area"},
    {"Lambert azimuthal equal-area"},
    {"Albers equal-area conic"},
    {"Miller cylindrical"},
    {"Panini", Projection::panini},
    {"architectural"},
    {"orthographic"},
    {"equisolid"},
    {"equirectangular Panini", Projection::panini},
    {"biplane"},
    {"triplane"},
    {"general Panini", Projection::panini},
    {"Thoby"},
    {"Hammer-Aitoff"},
});
// Of the three Paninis, the equirectangular one is the general one with a compression of 1. The first
// stretches the top and the bottom more than either.
constexpr int first_panini = 12;
constexpr int general_panini = 19;

// Hugin's "cmpr" runs from 0 to 150 as the compression runs from 0 to infinity, and is 100 where that is 1.
double compression_at(double cmpr) { return 1.5 / ((150 - cmpr) / 50 + 1e-4) - 1.5 / 3.0001; }
double cmpr_at(double compression) {
  return std::max(0.0, 150 - 50 * (1.5 / (compression + 1.5 / 3.0001) - 1e-4));
}

/// Hugin narrows a wider view to this half angle.
double widest_half_view(Surface surface) {
  if (surface.has_longitudes()) return pi;
  if (surface.projection == Projection::stereographic) return radians(179.5);
  if (surface.projection != Projection::panini) return radians(89.5);
  // Its rays stay within 80 degrees of the axis, as seen from the centre of the projection.
  const double d = surface.compression;
  const double sine = d * std::sin(radians(80));
  return std::min(
      {radians(160), std::acos(d > 1 ? -1 / d : -d), sine < 1 ? std::asin(sine) + radians(80) : pi});
}

/// The angle from the middle of a surface to a point on its horizon.
double angle_at(Surface surface, double u) {
  if (surface.has_longitudes()) return u;
  if (surface.projection == Projection::stereographic) return 2 * std::atan(u / 2);
  const Canvas point{
      .projection = surface.projection, .corner = {u, 0}, .step = {}, .compression = surface.compression};
  const Vector3 direction = point.direction(0, 0);
  return std::atan2(direction.x, direction.z);
}

double compression_of(const HuginView& view, Losses& losses) {
  if (view.projection == first_panini)
    losses.emplace_back("the Panini projection f12 is shown as the general Panini, f19, which is less tall");
  if (view.projection != general_panini || view.parameters.size() != 3) return 1;
  if (view.parameters[1] != 0 || view.parameters[2] != 0)
    losses.emplace_back("the general Panini's squeeze of the top and the bottom (tops, bots) is left out");
  constexpr double most = 10;
  const double compression = compression_at(std::clamp(view.parameters[0], 0.0, 150.0));
  if (compression > most)
    losses.push_back(
        fmt::format("the general Panini's compression (cmpr) is lowered to {:.0f}", cmpr_at(most)));
  return std::clamp(compression, 0.0, most);
}

/// Hugin's canvas is centred on the surface's origin, so ours is a crop of a larger one.
struct Span {
  Span(double corner, int pixels)
      : whole(static_cast<int>(std::lround(2 * std::max(-corner, corner + pixels)))),
        first(static_cast<int>(std::lround(corner + whole / 2.0))) {}
  int whole;
  int first;
};

/// Turns the canvas about its vertical axis where Hugin could not hold it: its canvas ends at 180 degrees on
/// either side, and on a sphere it has an even width.
void turn_to_fit(Canvas& canvas) {
  const auto span = [&] { return Span(canvas.corner.x / canvas.step.x, canvas.width).whole; };
  const auto fits = [&](int pixels) { return (pixels - 0.01) * canvas.step.x < 2 * pi; };
  const auto turn = [&](double pixels) {
    canvas.corner.x -= pixels * canvas.step.x;
    canvas.orientation = canvas.orientation * rotation_about({0, pixels * canvas.step.x, 0});
  };
  if (!fits(span() + 1)) turn(canvas.corner.x / canvas.step.x + canvas.width / 2.0);
  if (canvas.projection == Projection::spherical && span() % 2 != 0 && fits(span() + 1)) turn(0.5);
}

}  // namespace

Framing framing_of(const HuginView& view, Losses& losses) {
  const bool is_known = view.projection >= 0 && view.projection < std::ssize(projections);
  const auto [name, projection] = is_known ? projections.at(view.projection) : HuginProjection{"unknown"};
  if (projection == Projection::automatic) {
    losses.push_back(fmt::format("pixmoor lacks the projection f{} ({}), and chooses its own view and size",
                                 view.projection, name));
    return {};
  }
  Framing framing{.projection = projection, .compression = compression_of(view, losses)};
  if (view.width == 0 || view.height == 0 || view.field_of_view == 0) return framing;
  const double widest = 2 * widest_half_view({projection, framing.compression}) / radians(1);
  framing.fov = {std::clamp(view.field_of_view, 0.001, std::min(widest, 360.0)), 0};
  const int width = view.width + (projection == Projection::spherical ? view.width % 2 : 0);
  framing.size = {width, view.height};
  const Rect crop = view.crop.intersection({0, 0, width, view.height});
  if (!view.crop.empty() && crop.empty())
    losses.emplace_back("the panorama's crop lies outside it, and is left out");
  if (!crop.empty()) {
    framing.window = {1.0 * crop.x / width, 1.0 * crop.y / view.height, 1.0 * (crop.x + crop.width) / width,
                      1.0 * (crop.y + crop.height) / view.height};
  }
  return framing;
}

PlacedView hugin_view_of(const OutputFrame& frame, bool is_flat, Losses& losses) {
  Canvas canvas = frame.canvas;
  const Surface surface{canvas.projection, canvas.compression};
  if (surface.has_longitudes()) turn_to_fit(canvas);
  // Hugin's origin is the centre or the corner of a pixel, which that of tiles need not be.
  const Point nudge = is_flat ? Point{-std::remainder(canvas.corner.x, canvas.step.x / 2),
                                      -std::remainder(canvas.corner.y, canvas.step.y / 2)}
                              : Point();
  const Span across((canvas.corner.x + nudge.x) / canvas.step.x, canvas.width);
  const Span down((canvas.corner.y + nudge.y) / canvas.step.y, canvas.height);
  // A flat scene is scaled to fill a modest field of view.
  const double scale = is_flat ? 1 / (std::max(canvas.width, canvas.height) * canvas.step.x) : 1;
  const auto half_view = [&](int width) { return angle_at(surface, width * canvas.step.x * scale / 2); };
  int width = across.whole;
  while (width > 2 && half_view(width) > widest_half_view(surface) + 1e-9) width -= 2;
  const Rect window = frame.window.moved(across.first - (across.whole - width) / 2, down.first);

  const auto listed = std::ranges::find(projections, canvas.projection, &HuginProjection::ours);
  HuginView view{static_cast<int>(listed - projections.begin()), width, down.whole,
                 2 * half_view(width) / radians(1), window.intersection({0, 0, width, down.whole})};
  if (canvas.projection == Projection::panini) {
    view.projection = general_panini;
    view.parameters = {cmpr_at(canvas.compression), 0, 0};
  }
  if (view.crop != window)
    losses.push_back(fmt::format("Hugin ends this projection at {:.0f} degrees across", view.field_of_view));
  if (canvas.projection == Projection::spherical && width % 2 != 0)
    losses.emplace_back("Hugin makes a full circle of odd width one pixel wider");
  // Hugin's stereographic plane lies ahead of the viewer, whereas ours lies below.
  const Matrix3 onto_canvas = canvas.projection == Projection::stereographic
                                  ? Matrix3{{1, 0, 0, 0, 0, -1, 0, 1, 0}}
                                  : Matrix3{{scale, 0, scale * nudge.x, 0, scale, scale * nudge.y, 0, 0, 1}};
  return {view, onto_canvas * canvas.orientation.transposed()};
}

}  // namespace pixmoor
