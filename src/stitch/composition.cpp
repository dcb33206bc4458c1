#include "stitch/composition.h"

#include <utility>

#include "runtime/integer_math.h"
#include "stitch/blend.h"
#include "stitch/exposure.h"
#include "stitch/seams.h"

namespace pixmoor {
namespace {

// The coarsest band fades over about a quarter of a photo's shorter side.
int choose_bands(std::span<const Camera> cameras, const Canvas& canvas) {
  double mean_side = 0;
  for (const Camera& camera : cameras) {
    mean_side += std::min(camera.width, camera.height) / camera.focal / canvas.step.x /
                 static_cast<double>(cameras.size());
  }
  return std::clamp(static_cast<int>(std::lround(std::log2(mean_side / 16))), 1, 10);
}

/// The canvas pixels round the cells that a photo owns; past the right edge if its thumbnail wraps.
Rect owned_area(const std::vector<int>& owners, const Sketch& sketch, int photo, const Canvas& canvas) {
  const kernels::Thumbnail& thumbnail = sketch.thumbnails[photo];
  const Canvas& grid = sketch.grid;
  std::int64_t left = thumbnail.x + thumbnail.width;
  std::int64_t top = thumbnail.y + thumbnail.height;
  std::int64_t right = 0;
  std::int64_t bottom = 0;
  for (std::int64_t y = thumbnail.y; y < thumbnail.y + thumbnail.height; ++y) {
    for (std::int64_t x = thumbnail.x; x < thumbnail.x + thumbnail.width; ++x) {
      if (owners[y * grid.width + (x < grid.width ? x : x - grid.width)] != photo) continue;
      left = std::min(left, x);
      top = std::min(top, y);
      right = std::max(right, x + 1);
      bottom = std::max(bottom, y + 1);
    }
  }
  if (right == 0) return {};
  const int x = static_cast<int>(left * canvas.width / grid.width);
  const int y = static_cast<int>(top * canvas.height / grid.height);
  return {x, y, static_cast<int>(divide_up(right * canvas.width, grid.width)) - x,
          static_cast<int>(divide_up(bottom * canvas.height, grid.height)) - y};
}

/// Where a photo's layers go. Round a full circle the area to blend runs past both edges, and a photo near
/// the join appears at each; so the blender need not know about wrapping.
std::vector<Rect> layer_areas(const Rect& wanted, const Canvas& canvas, const Rect& area) {
  if (!canvas.wraps) return {wanted.intersection(area)};
  if (wanted.width >= canvas.width)
    return {Rect{area.x, wanted.y, area.width, wanted.height}.intersection(area)};
  std::vector<Rect> copies;
  for (int turn = -2; turn <= 1; ++turn) {
    const Rect copy = wanted.moved(turn * canvas.width, 0).intersection(area);
    if (!copy.empty()) copies.push_back(copy);
  }
  return copies;
}

}  // namespace

Composition compose(Stream& stream, std::vector<DeviceArray> photos, std::span<const Camera> cameras,
                    const Canvas& canvas, Stages& stages) {
  stages.begin("exposure", 0.65);
  Sketch sketch = make_sketch(stream, photos, cameras, canvas);
  const std::vector<Gain> gains = find_gains(stream, sketch);

  stages.begin("seams", 0.7);
  apply_gains(stream, sketch, gains);
  const Ownership ownership = find_seams(stream, sketch, cameras);
  const std::vector<int> owners = ownership.owners.read(stream);

  stages.begin("blend", 0.75);
  const int bands = choose_bands(cameras, canvas);
  const int margin = blend_margin(bands) + divide_up(canvas.width, sketch.grid.width);
  const int overhang = canvas.wraps ? margin : 0;
  const Rect area{-overhang, 0, canvas.width + 2 * overhang, canvas.height};
  std::vector<Rect> layers;
  std::vector<int> layer_counts(photos.size());
  for (int photo = 0; photo < std::ssize(photos); ++photo) {
    const Rect owned = owned_area(owners, sketch, photo, canvas);
    if (owned.empty()) continue;
    for (const Rect& copy : layer_areas(owned.grown(margin), canvas, area)) {
      layers.push_back(copy);
      ++layer_counts[photo];
    }
  }

  const LayerStack stack(stream, layers, area);
  const Directions directions(stream, canvas, area, sketch.grid);
  for (int photo = 0, layer = 0; photo < std::ssize(photos); ++photo) {
    WarpSource source(stream, std::exchange(photos[photo], {}), cameras[photo], canvas);
    source.set_gain(gains[photo]);
    for (int i = 0; i < layer_counts[photo]; ++i, ++layer) {
      warp_layer(stream, source, directions, layers[layer], ownership, photo, stack.pixels_of(layer));
    }
  }
  const DeviceArray image(stream, {canvas.width, canvas.height, 3});
  blend(stream, stack, bands, image);
  return {image, gains};
}

}  // namespace pixmoor
