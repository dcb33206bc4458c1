#include "stitch/photometry/smooth_field.h"

#include "base/median.h"
#include "camera/footprint.h"

namespace pixmoor {
namespace {

constexpr double sigmas_in_reach = 4;

/// A point of the unit sphere, or of a flat scene's plane.
Vector3 place_of(const Camera& camera, Point pixel) {
  const Vector3 ray = camera.ray(within_circle(camera, pixel));
  return ray * (1 / (camera.is_flat ? std::max(ray.z, 1e-6) : length(ray)));
}

double distance(Vector3 a, Vector3 b) { return length(a - b); }

Point node_of(const Camera& camera, int column, int row, int columns, int rows) {
  return {1.0 * camera.width * column / (columns - 1) - 0.5, 1.0 * camera.height * row / (rows - 1) - 0.5};
}

}  // namespace

SmoothField::SmoothField(std::span<const Camera> cameras, std::vector<Sites> sites, int length, double sigma)
    : cameras_(cameras),
      sites_(std::move(sites)),
      places_(cameras.size()),
      radii_(cameras.size()),
      length_(length) {
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const Camera& camera = cameras[i];
    for (const Point pixel : sites_[i].pixels) places_[i].push_back(place_of(camera, pixel));
    for (int corner = 0; corner < 4; ++corner) {
      radii_[i] =
          std::max(radii_[i], distance(place_of(camera, node_of(camera, corner % 2, corner / 2, 2, 2)),
                                       place_of(camera, camera.centre())));
    }
  }
  std::vector<double> radii = radii_;
  sigma_ = 2 * sigma * median_of(radii);
}

void SmoothField::sample(int photo, int columns, int rows,
                         const std::function<void(std::span<const float>)>& use) const {
  std::vector<Point> pixels;
  for (int node = 0; node < columns * rows; ++node)
    pixels.push_back(node_of(cameras_[photo], node % columns, node / columns, columns, rows));
  sample(photo, pixels, use);
}

std::vector<float> SmoothField::at(int photo, Point pixel) const {
  std::vector<float> result;
  sample(photo, {&pixel, 1},
         [&](std::span<const float> values) { result.assign(values.begin(), values.end()); });
  return result;
}

void SmoothField::sample(int photo, std::span<const Point> pixels,
                         const std::function<void(std::span<const float>)>& use) const {
  const Camera& camera = cameras_[photo];
  const double reach = sigmas_in_reach * sigma_;
  const Vector3 middle = place_of(camera, camera.centre());
  std::vector<std::pair<Vector3, const float*>> near;
  for (std::size_t other = 0; other < places_.size(); ++other) {
    for (std::size_t i = 0; i < places_[other].size(); ++i) {
      const double gap = distance(places_[other][i], middle) - radii_[photo] - reach;
      if (gap > 2 * radii_[other]) break;
      if (gap < 0) near.emplace_back(places_[other][i], &sites_[other].values[i * length_]);
    }
  }
  std::vector<float> sums(length_);
  for (const Point pixel : pixels) {
    const Vector3 place = place_of(camera, pixel);
    std::ranges::fill(sums, 0);
    float total = 1e-20F;
    for (const auto& [site, values] : near) {
      const double squared = dot(site - place, site - place);
      if (squared >= reach * reach) continue;
      const float weight = std::exp(static_cast<float>(-squared / (2 * sigma_ * sigma_)));
      for (int i = 0; i < length_; ++i) sums[i] += weight * values[i];
      total += weight;
    }
    for (float& sum : sums) sum /= total;
    use(sums);
  }
}

}  // namespace pixmoor
