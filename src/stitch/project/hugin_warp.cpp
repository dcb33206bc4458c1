#include "stitch/project/hugin_warp.h"

#include <limits>

#include "camera/footprint.h"

namespace pixmoor {
namespace {

constexpr double negligible_px = 0.25;

/// Hugin uses all of a fisheye's frame, whereas a camera without a circle ends at 90 degrees.
void reach_corners(Camera& camera) {
  if (camera.circle_radius == 0 && camera.usable_radius() < corner_radius(camera))
    camera.circle_radius = std::ceil(corner_radius(camera));
}

/// Gives the camera the direction, roll and scale that the mapping has at its centre.
void aim(Camera& camera, const HuginMap& hugin) {
  constexpr double step = 1e-3;
  const Vector3 forward = normalized(hugin.ray(camera.centre()));
  const Vector3 aside = normalized(hugin.ray({camera.centre().x + step, camera.centre().y})) - forward;
  const Vector3 down = normalized(cross(forward, aside));
  camera.pose = Matrix3::from_rows(cross(down, forward), down, forward).transposed();
  camera.focal = step / length(aside);
}

/// Widens the camera's view until its frame holds the whole photo, because a grid ends at the frame.
void widen(Camera& camera, std::span<const Sighting> sightings) {
  for (int i = 0; i < 20; ++i) {
    double reach = 1;
    for (const Sighting& sighting : sightings) {
      const Point pixel = camera.project(sighting.direction).value_or(camera.centre());
      reach = std::max({reach, std::abs(2 * (pixel.x + 0.5) / camera.width - 1),
                        std::abs(2 * (pixel.y + 0.5) / camera.height - 1)});
    }
    if (reach < 1.0001) return;
    camera.focal /= reach;
  }
}

/// `target` gives the pixel that a direction should have, if any.
template <class Target>
DisplacementGrid grid_towards(const Camera& camera, int across, const Target& target) {
  DisplacementGrid grid{across, across};
  for (int i = 0; i < across * across; ++i) {
    const auto [row, column] = std::div(i, across);
    const Point node{1.0 * camera.width * column / (across - 1) - 0.5,
                     1.0 * camera.height * row / (across - 1) - 0.5};
    const Vector3 direction = camera.ray(node);
    // A node beyond the lens's reach takes the offset at its rim. One that Hugin does not map is sent
    // outwards.
    const Point from = camera.project(direction).value_or(node);
    const Point to =
        target(direction).value_or(Point{2 * from.x - camera.centre().x, 2 * from.y - camera.centre().y});
    const double share = std::min(1.0, 0.99 * camera.diagonal() / std::sqrt(squared_distance(from, to)));
    grid.cells.push_back({(to.x - from.x) * share, (to.y - from.y) * share});
  }
  return grid;
}

double largest_error(const WarpMap& map, std::span<const Sighting> sightings) {
  double largest = 0;
  for (const auto& [direction, pixel] : sightings) {
    // A photo's bounds come from the inverse, so that must hold too.
    for (const Vector3& ray : {direction, map.ray(pixel)}) {
      const std::optional<Point> seen = map.project(ray);
      if (!seen || !std::isfinite(seen->x + seen->y)) return std::numeric_limits<double>::infinity();
      largest = std::max(largest, std::sqrt(squared_distance(*seen, pixel)));
    }
  }
  return largest;
}

}  // namespace

double corner_radius(const Camera& camera) {
  return std::hypot(camera.width / 2.0 + std::abs(camera.centre_offset.x),
                    camera.height / 2.0 + std::abs(camera.centre_offset.y));
}

std::vector<Point> sample_pixels(const Camera& camera, int across) {
  // At its very limit a lens may not project what it has just unprojected.
  Camera inner = camera;
  if (camera.has_circle()) inner.circle_radius = 0.995 * camera.usable_radius();
  std::vector<Point> pixels;
  for (int i = 0; i < across * across; ++i) {
    const auto [row, column] = std::div(i, across);
    pixels.push_back(within_circle(
        inner, {(camera.width - 1.0) * column / (across - 1), (camera.height - 1.0) * row / (across - 1)}));
  }
  return pixels;
}

WarpFit warp_map_of(const HuginImage& image, Camera stored, const Storage& storage) {
  reach_corners(stored);
  if (!image.is_translated() && image.shear == Point()) return {{storage.upright(stored)}};
  const HuginMap hugin(image);
  std::vector<Sighting> sightings;
  for (const Point pixel : sample_pixels(stored, 20))
    sightings.push_back({hugin.ray(pixel), storage.upright(pixel, stored)});
  if (!stored.is_flat) aim(stored, hugin);
  WarpFit fit{{storage.upright(stored)}};
  fit.max_error_px = largest_error(fit.map, sightings);
  if (fit.max_error_px > negligible_px && !stored.is_flat) widen(fit.map.camera, sightings);
  reach_corners(fit.map.camera);
  const auto target = [&](Vector3 direction) {
    const std::optional<Point> pixel = hugin.project(direction);
    return pixel ? storage.upright(*pixel, stored) : pixel;
  };
  for (int cells = 8; cells <= 128 && fit.max_error_px > negligible_px; cells *= 2) {
    fit.map.displacement = grid_towards(fit.map.camera, cells + 1, target);
    fit.max_error_px = largest_error(fit.map, sightings);
  }
  return fit;
}

HuginFit hugin_image_of(const WarpMap& map, const Storage& storage) {
  const Camera stored = storage.stored(map.camera);
  HuginFit plain = hugin_image_of(stored);
  double largest_offset = 0;
  for (const Point offset : map.displacement.cells)
    largest_offset = std::max(largest_offset, std::hypot(offset.x, offset.y));
  plain.max_error_px += largest_offset;
  if (largest_offset < negligible_px || stored.is_flat) return plain;
  std::vector<Sighting> sightings;
  for (const Point pixel : sample_pixels(map.camera, 12))
    sightings.push_back({map.ray(pixel), storage.stored(pixel, map.camera)});
  HuginFit fit = hugin_image_of(stored, sightings);
  // A fine grid may have more between the sightings, so its nodes are checked too.
  const HuginMap hugin(fit.image);
  for (const Point pixel : sample_pixels(
           map.camera, std::min(257, 2 * std::max(map.displacement.width, map.displacement.height) - 1))) {
    const Point seen = hugin.project(map.ray(pixel)).value_or(Point{1e6, 1e6});
    fit.max_error_px =
        std::max(fit.max_error_px, std::sqrt(squared_distance(seen, storage.stored(pixel, map.camera))));
  }
  return fit.max_error_px < plain.max_error_px ? fit : plain;
}

}  // namespace pixmoor
