#include "video/seams/seam_strips.h"

#include "camera/footprint.h"
#include "stitch/parallax/pair_surface.h"
#include "stitch/warp/extent.h"

namespace pixmoor {
namespace {

constexpr double strip_diagonal = 540;  // A frame's diagonal, in a strip's pixels.
constexpr int least_cells = 8;
constexpr float forbidden_cost = 500;

double step_for(const Camera& camera) {
  // A fisheye's frame is too wide to be the measure of detail.
  constexpr double coarsest_radians = 0.004;
  const double step = std::max(1.0, camera.diagonal() / strip_diagonal) / camera.pixels_per_unit();
  return camera.is_flat ? step : std::min(step, std::max(coarsest_radians, 1 / camera.pixels_per_unit()));
}

/// The part of the pair's surface that holds their overlap, turned so that the first camera lies below the
/// second.
Canvas strip_canvas(const WarpMap& a, const WarpMap& b) {
  const double step = std::max(step_for(a.camera), step_for(b.camera));
  Canvas canvas = pair_surface(a.camera, b.camera, step);
  if (a.camera.is_flat) {
    const Vector3 apart =
        a.camera.axis() * (1 / a.camera.axis().z) - b.camera.axis() * (1 / b.camera.axis().z);
    canvas.orientation = rotation_about({0, 0, std::atan2(-apart.x, apart.y)});
  }
  Extent extent;
  for (const auto& [own, other] : {std::tie(a, b), std::tie(b, a)}) {
    for (const Vector3 ray : outline_of(own)) {
      if (other.sees(ray))
        extent.include(Surface{canvas.projection}.place_of(canvas.orientation.transposed() * ray));
    }
  }
  if (!(extent.size().x > 0)) return canvas;
  canvas.wraps = !a.camera.is_flat && extent.size().x > 1.8 * pi;
  constexpr double most_columns = 2048;
  const double columns =
      std::min(std::ceil((canvas.wraps ? 2 * pi : extent.size().x) / step / 2), most_columns);
  const double rows = std::min<double>(std::ceil(extent.size().y / step / 2), kernels::most_strip_cells);
  const double pixel = canvas.wraps ? pi / columns : step;
  canvas.width = 2 * static_cast<int>(columns);
  canvas.height = 2 * static_cast<int>(rows);
  canvas.step = {pixel, pixel};
  canvas.corner = {canvas.wraps ? -pi : (extent.low.x + extent.high.x) / 2 - columns * pixel,
                   (extent.low.y + extent.high.y) / 2 - rows * pixel};
  return canvas;
}

/// How far from its centre a camera sees a direction, in half diagonals; infinite if it does not.
double radius_towards(const Camera& camera, Vector3 direction) {
  const std::optional<Point> pixel = camera.project(direction);
  return pixel && camera.contains(*pixel)
             ? std::sqrt(squared_distance(*pixel, camera.centre()) / camera.squared_half_diagonal())
             : infinity;
}

/// A slight pull to the middle of the overlap. A seam may not go where a third camera is more central.
std::vector<float> fixed_costs_of(std::span<const WarpMap> maps, int a, int b, const Canvas& cells) {
  std::vector<float> costs;
  for (int x = 0; x < cells.width; ++x) {
    for (int y = 0; y < cells.height; ++y) {
      const Vector3 direction = cells.orientation * cells.direction(x, y);
      const double first = radius_towards(maps[a].camera, direction);
      const double second = radius_towards(maps[b].camera, direction);
      const auto as_central = std::ranges::count_if(maps, [&](const WarpMap& map) {
        return radius_towards(map.camera, direction) <= std::max(first, second);
      });
      const bool is_allowed = std::isfinite(first + second) && as_central == 2;
      costs.push_back(is_allowed ? static_cast<float>(8 * (first - second) * (first - second))
                                 : forbidden_cost);
    }
  }
  return costs;
}

}  // namespace

SeamStrips plan_strips(std::span<const WarpMap> maps) {
  SeamStrips all;
  for (int b = 0; b < std::ssize(maps); ++b) {
    for (int a = 0; a < b; ++a) {
      const Canvas canvas = strip_canvas(maps[a], maps[b]);
      const int columns = canvas.width / 2;
      const int rows = canvas.height / 2;
      if (columns < least_cells || rows < least_cells / 2) continue;
      const std::vector<float> costs = fixed_costs_of(maps, a, b, canvas.resampled(columns, rows));
      if (std::ranges::count_if(costs, [](float cost) { return cost < forbidden_cost; }) <
          least_cells * least_cells / 2)
        continue;
      const Camera& camera = maps[a].camera;
      const double frame_pixels =
          std::max(camera.pixels_per_unit(), maps[b].camera.pixels_per_unit()) * canvas.step.x;
      const auto single = [](double value) { return static_cast<float>(value); };
      kernels::SeamStrip strip{.a = a,
                               .b = b,
                               .to_surface = {},
                               .is_flat = camera.is_flat ? 1 : 0,
                               .wraps = canvas.wraps ? 1 : 0,
                               .left = single(canvas.corner.x + canvas.step.x / 2),
                               .top = single(canvas.corner.y + canvas.step.y / 2),
                               .pixel = single(canvas.step.x),
                               .fade = single(0.25 * camera.diagonal() / frame_pixels),
                               .columns = columns,
                               .rows = rows,
                               .first_row = all.atlas_height,
                               .first_column = static_cast<int>(all.first_state.size()),
                               .first_cell = static_cast<int>(all.fixed_costs.size()),
                               .taps = std::clamp(static_cast<int>(frame_pixels / 2 + 0.9), 1, 4)};
      std::ranges::copy(canvas.orientation.transposed().values, strip.to_surface);
      all.strips.push_back(strip);
      all.fixed_costs.insert(all.fixed_costs.end(), costs.begin(), costs.end());
      all.first_state.insert(all.first_state.end(), columns,
                             {0, 0, 0.5F * static_cast<float>(rows), 0, 0, 0, 0});
      all.atlas_width = std::max(all.atlas_width, canvas.width);
      all.atlas_height += 2 * canvas.height;
    }
  }
  return all;
}

}  // namespace pixmoor
