#include "stitch/composition.h"

#include <utility>

#include "stitch/blend.h"
#include "stitch/exposure.h"
#include "stitch/layer_plan.h"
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
  const int margin = blend_margin(bands);
  const int overhang = canvas.wraps ? margin : 0;
  const Rect area{-overhang, 0, canvas.width + 2 * overhang, canvas.height};
  const std::vector<PlannedLayer> layers = plan_layers(owners, sketch, canvas, area, margin);
  std::vector<Rect> areas(layers.size());
  std::ranges::transform(layers, areas.begin(), &PlannedLayer::area);
  const LayerStack stack(stream, areas, area);

  const Directions directions(stream, canvas, area, sketch.grid);
  std::size_t next = 0;
  for (int photo = 0; photo < std::ssize(photos); ++photo) {
    WarpSource source(stream, std::exchange(photos[photo], {}), cameras[photo], canvas);
    source.set_gain(gains[photo]);
    for (; next < layers.size() && layers[next].photo == photo; ++next) {
      warp_layer(stream, source, directions, layers[next].area, {ownership, photo, layers[next].weighted},
                 stack.pixels_of(next));
    }
  }
  const DeviceArray image(stream, {canvas.width, canvas.height, 3});
  blend(stream, stack, bands, image);
  return {image, gains};
}

}  // namespace pixmoor
