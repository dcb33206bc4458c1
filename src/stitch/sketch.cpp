#include "stitch/sketch.h"

#include "runtime/integer_math.h"

namespace pixmoor {
namespace {

using kernels::Thumbnail;

// Fine enough for a seam to pass between people, and coarse enough to cost nothing.
constexpr double cells_per_diagonal = 270;

Rect area_of(const Thumbnail& thumbnail) {
  return {thumbnail.x, thumbnail.y, thumbnail.width, thumbnail.height};
}

Canvas plan_grid(std::span<const Camera> cameras, const Canvas& canvas) {
  double mean_angle = 0;
  for (const Camera& camera : cameras) {
    mean_angle += camera.diagonal() / camera.focal / static_cast<double>(cameras.size());
  }
  const double cell_pixels = std::max(1.0, mean_angle / cells_per_diagonal / canvas.step.x);
  return canvas.resampled(static_cast<int>(std::ceil(canvas.width / cell_pixels)),
                          static_cast<int>(std::ceil(canvas.height / cell_pixels)));
}

std::vector<kernels::Overlap> find_overlaps(const std::vector<Thumbnail>& thumbnails, const Canvas& grid) {
  const std::vector<int> shifts = grid.wraps ? std::vector{-grid.width, 0, grid.width} : std::vector{0};
  std::vector<kernels::Overlap> overlaps;
  for (int b = 0; b < std::ssize(thumbnails); ++b) {
    for (int a = 0; a < b; ++a) {
      const Thumbnail& first = thumbnails[a];
      const Thumbnail& second = thumbnails[b];
      for (const int shift : shifts) {
        const Rect both = area_of(first).intersection(area_of(second).moved(shift, 0));
        if (both.empty()) continue;
        overlaps.push_back({a, b, both.x, both.y, both.width, both.height,
                            first.offset + (both.y - first.y) * first.width + both.x - first.x, first.width,
                            second.offset + (both.y - second.y) * second.width + both.x - shift - second.x,
                            second.width});
      }
    }
  }
  return overlaps;
}

void paint(Stream& stream, const Sketch& sketch) {
  const Canvas& grid = sketch.grid;
  const Directions directions(stream, grid, {0, 0, grid.wraps ? 2 * grid.width : grid.width, grid.height},
                              grid);
  for (std::size_t i = 0; i < sketch.sources.size(); ++i) {
    const Thumbnail& thumbnail = sketch.thumbnails[i];
    warp_thumbnail(stream, sketch.sources[i], directions, area_of(thumbnail),
                   sketch.pixels.slice(thumbnail.offset, thumbnail.width * thumbnail.height));
  }
}

}  // namespace

Sketch make_sketch(Stream& stream, std::span<const DeviceArray> photos, std::span<const Camera> cameras,
                   const Canvas& canvas) {
  Sketch sketch;
  sketch.grid = plan_grid(cameras, canvas);
  const Canvas& grid = sketch.grid;
  int total = 0;
  for (const Camera& camera : cameras) {
    const Rect area = grid.bounds_of(camera, 2);
    sketch.thumbnails.push_back({area.x, area.y, area.width, area.height, total});
    total = checked_count(total + std::int64_t{area.width} * area.height, "the panorama's sketch");
  }
  sketch.overlaps = find_overlaps(sketch.thumbnails, grid);
  sketch.pixels = Buffer<std::uint32_t>(stream, total);

  for (std::size_t i = 0; i < photos.size(); ++i) {
    sketch.sources.emplace_back(stream, photos[i], cameras[i], grid);
  }
  paint(stream, sketch);
  return sketch;
}

void apply_gains(Stream& stream, Sketch& sketch, std::span<const Gain> gains) {
  for (std::size_t i = 0; i < gains.size(); ++i) sketch.sources[i].set_gain(gains[i]);
  paint(stream, sketch);
}

}  // namespace pixmoor
