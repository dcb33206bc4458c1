// Direct volume rendering by orthographic ray casting, with the emission-absorption model (Max, "Optical
// models for direct volume rendering", IEEE TVCG, 1995). Samples are composited front to back:
//   alpha = 1 - exp(-extinction * step),  C += T * alpha * colour,  T *= 1 - alpha
// Each sample is classified after trilinear interpolation, and shaded by Blinn-Phong with a headlight and a
// central-difference gradient. Rays end once they are opaque (Levoy, "Efficient ray tracing of volume data",
// ACM TOG, 1990), and skip empty space as bricks.shared.h describes. A maximum intensity projection (MIP)
// keeps each ray's largest sample instead.
#include "medical/render/ray_cast.h"

#include "base/fail.h"
#include "medical/render/bricks.h"
#include "medical/render/display.h"
#include "medical/render/ray_cast.launch.h"
#include "medical/render/transfer_function.h"
#include "medical/volume/plane.h"
#include "medical/volume/value_range.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

constexpr int box_faces = 6;

/// The half-space behind the plane through `on_it` with the normal `inwards`, in the camera's coordinates.
kernels::HalfSpace half_space_of(const Plane& camera, Vector3 on_it, Vector3 inwards) {
  const double per_mm = dot(camera.forward(), inwards);
  return {static_cast<float>(dot(camera.centre - on_it, inwards)),
          static_cast<float>(dot(camera.right, inwards) * camera.pixel_mm),
          static_cast<float>(dot(camera.down, inwards) * camera.pixel_mm),
          std::abs(per_mm) > 1e-9 ? static_cast<float>(per_mm) : 0};
}

void add_bounds(kernels::Rays& rays, const StackGeometry& geometry, const Plane& camera,
                std::span<const Clip> clips) {
  const std::vector<Vector3> corners = geometry.corners();
  const Vector3 drift = (geometry.layout.column_step + geometry.layout.row_step) * geometry.drift;
  std::vector<Clip> bounds;
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3 inwards = normalized(geometry.to_frame.row(axis));
    bounds.push_back({corners.front() - drift, inwards * -1});
    bounds.push_back({corners.back() + drift, inwards});
  }
  for (const Clip& clip : clips) {
    const Vector3 outwards = normalized(clip.normal);
    if (!is_finite(clip.point) || !is_finite(outwards)) {
      fail<InputError>("a clip's point and normal must be finite, and the normal not 0");
    }
    // A clip along a face of the volume only moves that face, so a crop box costs nothing.
    const auto faces = std::span(bounds).first(box_faces);
    const auto face =
        std::ranges::find_if(faces, [&](const Clip& one) { return length(one.normal - outwards) < 1e-9; });
    if (face == faces.end()) {
      bounds.push_back({clip.point, outwards});
    } else if (dot(clip.point - face->point, outwards) < 0) {
      face->point = clip.point;
    }
  }
  if (bounds.size() > kernels::max_bounds) {
    fail<InputError>("there are {} clips that lie along no face of the volume; the most is {}",
                     bounds.size() - box_faces, kernels::max_bounds - box_faces);
  }
  for (const auto& [point, outwards] : bounds)
    rays.bounds[rays.bound_count++] = half_space_of(camera, point, outwards * -1);
}

}  // namespace

kernels::Rays rays_through(const DeviceStack& volume, Plane camera, const RayOptions& options,
                           const DeviceArray& target, const DeviceArray& depths) {
  require_valid(camera);
  const StackGeometry& geometry = volume.geometry;
  if (!(options.step_voxels >= 0.05 && options.step_voxels <= 16)) {
    fail<InputError>("step_voxels must be from 0.05 to 16, not {}", options.step_voxels);
  }
  require_rgba_target(target, camera.width, camera.height);
  kernels::Rays rays{};
  rays.width = camera.width;
  rays.height = camera.height;
  rays.target_pitch = static_cast<int>(target.pitch() / 4);
  if (!depths.shape().empty()) {
    require_shape(depths.shape(), {camera.width, camera.height, 1, ElementType::f32}, "depths");
    rays.depth_pitch = element_pitch(depths);
  }
  // The camera is moved along its axis to the volume's centre, so that depths are small and precise as
  // floats.
  const double centre_depth = dot(geometry.layout.centre() - camera.centre, camera.forward());
  camera.centre = camera.centre + camera.forward() * centre_depth;
  rays.centre = to_vec3f(geometry.in_frame(camera.centre));
  rays.centre_depth = static_cast<float>(centre_depth);
  rays.across = to_vec3f(geometry.to_frame * camera.right * camera.pixel_mm);
  rays.down = to_vec3f(geometry.to_frame * camera.down * camera.pixel_mm);
  rays.forward = to_vec3f(geometry.to_frame * camera.forward());
  rays.to_right = to_vec3f(geometry.to_frame * camera.right);
  rays.to_down = to_vec3f(geometry.to_frame * camera.down);
  rays.step_mm = static_cast<float>(options.step_voxels * geometry.finest_mm());
  rays.shades = options.shade ? 1 : 0;
  rays.skips = options.skip_empty ? 1 : 0;
  rays.bricks = bricks_of(volume.stack);
  add_bounds(rays, geometry, camera, options.clips);
  return rays;
}

double most_steps(const StackGeometry& geometry, const kernels::Rays& rays) {
  const std::vector<Vector3> corners = geometry.corners();
  return std::min(length(corners.back() - corners.front()) / rays.step_mm + 1, 65536.0);
}

struct RayCaster::State {
  double to_level(double value) const { return (value - values.low) / (values.high - values.low); }
  kernels::Scaling to_levels() const {
    return {static_cast<float>(values.low), static_cast<float>(1 / (values.high - values.low))};
  }
  void add_classification(kernels::Rays& rays, const RayOptions& options) const;

  std::shared_ptr<const DeviceStack> volume;
  ValueRange values{};
  std::optional<SampledImage> texture{};
  Buffer<std::uint32_t> ranges{};

  kernels::Scaling to_entries{};
  float least_level = 0;
  Buffer<kernels::float4> transfer{};
  Buffer<int> clearances{};
};

void RayCaster::State::add_classification(kernels::Rays& rays, const RayOptions& options) const {
  // Shading fades out below a change of 1% of the transfer function's span across a central difference.
  const double faint = 0.01 * kernels::transfer_entries / to_entries.scale / volume->geometry.finest_mm();
  rays.gradient_threshold = static_cast<float>(std::max(faint * faint, 1e-20));
  rays.is_mip = options.mip ? 1 : 0;
  if (options.mip) {
    std::ranges::copy(palette_of(options.mip->colour_map), rays.palette);
    const kernels::Voi voi = to_voi(options.mip->window);
    rays.mip_display = to_display_params(*options.mip);
    rays.mip_display.voi = {voi.function, static_cast<float>(to_level(voi.centre)),
                            static_cast<float>(voi.scale * (values.high - values.low))};
  }
  rays.to_entries = to_entries;
}

RayCaster::RayCaster(Stream& stream, const Volume& volume, const TransferFunction& transfer) {
  require_valid(transfer);
  const auto snapshot = stack_of(volume);
  if (snapshot->stack.slices == 0) fail<InputError>("a RayCaster needs a volume with at least one slice");
  state_ = std::make_shared<State>(State{snapshot});
  State& state = *state_;
  state.values = range_of(statistics(stream, volume));
  const Levels levels = make_levels(stream, *snapshot, state.to_levels());
  state.ranges = levels.ranges;
  try {
    if (!is_cpu(stream)) state.texture.emplace(stream, levels.copy, snapshot->stack.slices);
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} cannot cast rays through {}x{}x{} voxels: {}", stream.device().info().id,
                        snapshot->stack.columns, snapshot->stack.rows, snapshot->stack.slices, error.what());
  }
  set_transfer(stream, transfer);
}

void RayCaster::set_transfer(Stream& stream, const TransferFunction& transfer) {
  require_valid(transfer);
  auto state = std::make_shared<State>(*state_);  // Other copies of this RayCaster keep the old state.
  // The table covers the part of the transfer function that lies within the volume's values, and one more
  // level on each side.
  const auto [least, most] = state->values;
  const double level = (most - least) / 65535;
  const ValueRange span{std::clamp(transfer.front().value, least, most) - level,
                        std::clamp(transfer.back().value, least, most) + level};
  const std::vector<kernels::float4> table = tabulate(transfer, span, kernels::transfer_entries);
  state->to_entries = {
      static_cast<float>(state->to_level(span.low)),
      static_cast<float>((kernels::transfer_entries - 1) * (most - least) / (span.high - span.low))};
  const auto clear =
      std::ranges::find_if(table, [](const auto& entry) { return entry.w > 0; }) - table.begin();
  state->least_level =
      clear > 0
          ? std::max(state->to_entries.start + static_cast<float>(clear - 1) / state->to_entries.scale, 0.0F)
          : 0;
  state->transfer = Buffer<kernels::float4>(stream, table);
  state->clearances =
      find_clearances(stream, bricks_of(state->volume->stack), state->ranges, table, state->to_entries);
  state_ = std::move(state);
}

void RayCaster::render(Stream& stream, const Plane& camera, const RayOptions& options,
                       const DeviceArray& target, const DeviceArray& depths) const {
  const State& state = *state_;
  kernels::Rays rays = rays_through(*state.volume, camera, options, target, depths);
  state.add_classification(rays, options);
  if (is_cpu(stream)) {
    volumes::cast_rays_cpu(
        {rays, HostStack(stream, *state.volume), state.to_levels(), state.transfer.on_cpu(stream).data(),
         state.ranges.on_cpu(stream).data(), state.clearances.on_cpu(stream).data(), state.least_level},
        on_cpu(stream, target), rays.depth_pitch > 0 ? on_cpu(stream, depths) : Image());
    return;
  }
  if (!state.texture) fail<InputError>("a RayCaster of the CPU was given to a stream of another Device");
  kernels::Stack stack = state.volume->stack;
  // The texture's levels are already rescaled, so only the spacing of the slices matters.
  stack.is_regular = state.volume->geometry.is_even ? 1 : 0;
  launch_over(stream, camera.width, camera.height,
              kernels::CastRays{.jobs = Buffer<kernels::Rays>(stream, std::span(&rays, 1)),
                                .table = state.volume->table,
                                .transfer = state.transfer,
                                .ranges = state.ranges,
                                .clearances = state.clearances,
                                .target = target,
                                .depths = depths,
                                .levels = *state.texture,
                                .stack = stack,
                                .work = most_steps(state.volume->geometry, rays) *
                                        (options.shade && !options.mip ? 200 : 50)});
}

DeviceArray RayCaster::render(Stream& stream, const Plane& camera, const RayOptions& options) const {
  DeviceArray target(stream, {camera.width, camera.height, 4});
  render(stream, camera, options, target);
  return target;
}

}  // namespace pixmoor
