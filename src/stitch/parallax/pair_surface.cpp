#include "stitch/parallax/pair_surface.h"

namespace pixmoor {

double working_step(std::span<const WarpMap> maps) {
  double sum = 0;
  for (const auto& [camera, displacement] : maps)
    sum += std::max(1.0, camera.diagonal() / working_diagonal) / camera.pixels_per_unit();
  return sum / static_cast<double>(maps.size());
}

Canvas pair_surface(const Camera& a, const Camera& b, double step) {
  Canvas surface{.projection = Projection::planar, .corner = {}, .step = {step, step}};
  if (a.is_flat) return surface;
  // The axes may be equal or opposite, and then the first photo's own sides decide.
  constexpr double nudge = 1e-4;
  const Vector3 pole = normalized(a.axis() - b.axis() + a.pose.column(1) * nudge);
  const Vector3 middle = a.axis() + b.axis() + a.pose.column(0) * nudge;
  const Vector3 right = normalized(cross(pole, middle));
  surface.projection = Projection::spherical;
  surface.orientation = Matrix3::from_rows(right, pole, cross(right, pole)).transposed();
  return surface;
}

Canvas part_of(Canvas canvas, const Rect& area) {
  canvas.corner = {canvas.corner.x + area.x * canvas.step.x, canvas.corner.y + area.y * canvas.step.y};
  canvas.width = area.width;
  canvas.height = area.height;
  canvas.wraps = false;
  return canvas;
}

void ViewSources::visit(std::span<const int> views, Resolution resolution,
                        const std::function<void(int, const DevicePhoto&)>& use) const {
  std::vector<int> needed;
  for (const int view : views) {
    if (std::ranges::find(needed, photos[view]) == needed.end()) needed.push_back(photos[view]);
  }
  // Otherwise each pass over more photos than the cache holds would evict them just before their turn.
  std::ranges::stable_partition(needed, [&](int photo) { return store.is_cached(photo); });
  const auto use_views = [&](int photo, const DevicePhoto& pixels) {
    for (const int view : views) {
      if (photos[view] == photo) use(view, pixels);
    }
  };
  if (resolution == Resolution::reduced) return store.visit_reduced(stream, needed, use_views);
  store.visit(stream, needed, use_views);
}

void for_each_batch(std::size_t count, std::uint64_t bytes,
                    const std::function<std::uint64_t(std::size_t)>& bytes_of,
                    const std::function<void(std::size_t, std::size_t)>& use) {
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    std::uint64_t taken = bytes_of(end++);
    while (end < count && taken + bytes_of(end) <= bytes) taken += bytes_of(end++);
    use(first, end - first);
  }
}

}  // namespace pixmoor
