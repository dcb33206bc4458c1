#include "stitch/photometry/smooth_field.h"

#include <map>

#include "base/median.h"
#include "camera/footprint.h"
#include "stitch/views/key_views.h"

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
    for (const Point pixel : sites_[i].pixels) places_[i].push_back({place_of(camera, pixel)});
    for (int corner = 0; corner < 4; ++corner) {
      radii_[i] =
          std::max(radii_[i], distance(place_of(camera, node_of(camera, corner % 2, corner / 2, 2, 2)),
                                       place_of(camera, camera.centre())));
    }
  }
  std::vector<double> radii = radii_;
  sigma_ = 2 * sigma * median_of(radii);
  if (std::ssize(cameras) > max_uncrowded_overlaps && sigma_ > 0) merge_close_sites();
}

// In a dense sweep, every photo would sum the sites of most others. Those in one voxel become their mean.
void SmoothField::merge_close_sites() {
  const double voxels_per_unit = 3 / sigma_;
  std::map<std::array<double, 3>, std::pair<Place*, float*>> firsts;
  for (std::size_t photo = 0; photo < places_.size(); ++photo) {
    for (std::size_t i = 0; i < places_[photo].size(); ++i) {
      Place& place = places_[photo][i];
      float* values = &sites_[photo].values[i * length_];
      const Vector3 voxel = place.at * voxels_per_unit;
      const auto [entry, is_new] =
          firsts.try_emplace({std::floor(voxel.x), std::floor(voxel.y), std::floor(voxel.z)}, &place, values);
      if (is_new) continue;
      const auto [first, means] = entry->second;
      const float share = 1 / ++first->weight;
      first->at = first->at + (place.at - first->at) * share;
      for (int k = 0; k < length_; ++k) means[k] += (values[k] - means[k]) * share;
      place.weight = 0;
    }
  }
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
  std::vector<std::pair<Place, const float*>> near;
  for (std::size_t other = 0; other < places_.size(); ++other) {
    for (std::size_t i = 0; i < places_[other].size(); ++i) {
      if (places_[other][i].weight == 0) continue;
      const double gap = distance(places_[other][i].at, middle) - radii_[photo] - reach;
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
      const double squared = dot(site.at - place, site.at - place);
      if (squared >= reach * reach) continue;
      const float weight = site.weight * std::exp(static_cast<float>(-squared / (2 * sigma_ * sigma_)));
      for (int i = 0; i < length_; ++i) sums[i] += weight * values[i];
      total += weight;
    }
    for (float& sum : sums) sum /= total;
    use(sums);
  }
}

}  // namespace pixmoor
