#include "viewer/pictures.h"

#include <utility>

#include "base/stopwatch.h"
#include "pixmoor/error.h"

namespace pixmoor::viewer {
namespace {

/// Stores `now` in `last`, and returns whether the two differed.
template <class Key>
bool has_changed(std::optional<Key>& last, std::type_identity_t<Key> now) {
  if (last == now) return false;
  last = std::move(now);
  return true;
}

}  // namespace

Pictures::Pictures(const Stream& compute_stream, const Stream& display_stream)
    : route(compute_stream, display_stream), compute_stream_(compute_stream) {}

void Pictures::invalidate() {
  casters_.clear();
  planes_key_.reset();
  volume_key_.reset();
  volume_problem.clear();
}

void Pictures::update_planes(Scene& scene) {
  std::vector<Plane> planes;
  for (int view = 0; view < volume_view; ++view) {
    if (scene.shows(view)) planes.push_back(scene.views[view]);
  }
  Overlays& overlays = scene.study.overlays;
  const int height = scene.views[0].height;
  if (!planes.empty() && has_changed(planes_key_, {scene.time, planes, scene.display, overlays.settings})) {
    Stopwatch stopwatch;
    route.fit(planes_, planes[0].width, height * static_cast<int>(planes.size()));
    render_planes(compute_stream_, scene.volume(), planes, scene.display, planes_.drawn);
    overlays.draw(compute_stream_, scene.time, planes, planes_.drawn);
    route.deliver(planes_);
    planes_host_ms = stopwatch.lap_ms();
  }
  for (int view = 0, tile = 0; view < volume_view; ++view) {
    const bool is_shown = scene.shows(view);
    shown[view] =
        is_shown ? planes_.shown.region(0, height * tile++, planes[0].width, height) : DeviceArray();
  }
}

void Pictures::update_volume(const Scene& scene, bool is_moving) {
  Plane camera = scene.views[volume_view];
  const TransferFunction& transfer = scene.transfer;
  const RayOptions options = scene.ray_options();
  const int coarseness = compute_stream_.device().info().is_gpu ? 1 : is_moving ? 4 : 2;
  const Overlays& overlays = scene.study.overlays;
  if (!has_changed(volume_key_, {scene.time, camera, options, transfer, overlays.settings}) &&
      coarseness >= coarseness_)
    return;
  coarseness_ = coarseness;
  camera.width = std::max(camera.width / coarseness, 1);
  camera.height = std::max(camera.height / coarseness, 1);
  camera.pixel_mm *= coarseness;
  Stopwatch stopwatch;
  if (!casters_.contains(scene.time))
    casters_.try_emplace(scene.time, RayCaster(compute_stream_, scene.volume(), transfer), transfer);
  auto& [caster, its_transfer] = casters_.at(scene.time);
  if (std::exchange(its_transfer, transfer) != transfer) caster.set_transfer(compute_stream_, transfer);
  route.fit(volume_, camera.width, camera.height);
  overlays.draw_volume(compute_stream_, caster, camera, options, volume_.drawn);
  route.deliver(volume_);
  volume_host_ms = stopwatch.lap_ms();
}

void Pictures::update(Scene& scene, bool is_moving) {
  update_planes(scene);
  const bool is_wanted = scene.shows(volume_view);
  try {
    if (is_wanted && volume_problem.empty()) update_volume(scene, is_moving);
  } catch (const ResourceError& error) {
    volume_problem = error.what();  // The planes need less memory, so they are still drawn.
  }
  shown[volume_view] = is_wanted && volume_problem.empty() ? volume_.shown : DeviceArray();
}

}  // namespace pixmoor::viewer
