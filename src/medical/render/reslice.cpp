// Multiplanar reconstruction (MPR): samples arbitrary planes through a volume by trilinear or
// nearest-neighbour interpolation. A thick slab takes the maximum (MIP), minimum (MinIP) or mean of samples
// along its normal. Padding voxels are left out, and the other weights renormalised. Sharpening is an unsharp
// mask, v + amount * (v - mean of four neighbours).
#include "medical/render/reslice.h"

#include "base/fail.h"
#include "medical/render/reslice.launch.h"
#include "medical/volume/plane.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

constexpr int max_slab_samples = 8191;

kernels::CutPlane cut_of(const StackGeometry& geometry, const Plane& plane) {
  require_valid(plane);
  kernels::CutPlane cut{};
  cut.centre = to_vec3f(geometry.in_frame(plane.centre));
  cut.across = to_vec3f(geometry.to_frame * plane.right * plane.pixel_mm);
  cut.down = to_vec3f(geometry.to_frame * plane.down * plane.pixel_mm);
  cut.slab = static_cast<int>(plane.slab);
  cut.sharpen_radius = static_cast<float>(geometry.finest_mm() / plane.pixel_mm);
  cut.samples = 1;
  if (plane.thickness_mm > 0) {
    // A slab's samples are at most half a voxel apart on each axis. Their number is odd, so that one lies on
    // the plane itself.
    const Vector3 through = geometry.to_frame * plane.forward() * plane.thickness_mm;
    const double gaps_in_mean = dot(geometry.slice_step, geometry.layout.normal()) / geometry.median_gap;
    const double voxels = std::max(
        {std::abs(through.x), std::abs(through.y), std::abs(through.z) * std::max(gaps_in_mean, 1.0)});
    cut.samples = static_cast<int>(std::min<double>(2 * std::ceil(voxels) + 1, max_slab_samples));
    cut.through = to_vec3f(through * (1.0 / std::max(cut.samples - 1, 1)));
  }
  return cut;
}

/// Returns one CutPlane for each tile of the target, in row-major order.
std::vector<kernels::CutPlane> cuts_of(const StackGeometry& geometry, std::span<const Plane> planes,
                                       const Shape& target) {
  std::vector<kernels::CutPlane> cuts;
  for (const Plane& plane : planes) {
    if (plane.width != planes[0].width || plane.height != planes[0].height) {
      fail<InputError>("the planes must be of one size");
    }
    cuts.push_back(cut_of(geometry, plane));
  }
  if (planes.empty() || planes[0].width == 0 || planes[0].height == 0) {
    if (!target.empty())
      fail<InputError>("the planes have no pixels, but the target is {}", describe(target));
    return {};
  }
  const int width = planes[0].width;
  const int height = planes[0].height;
  const std::size_t across = target.width / width;
  if (across == 0 || target.width % width != 0 ||
      divide_up(planes.size(), across) * height != static_cast<std::size_t>(target.height)) {
    fail<InputError>("{} planes of {}x{} do not tile a target of {}", planes.size(), width, height,
                     describe(target));
  }
  cuts.resize(round_up(cuts.size(), across));
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    cuts[i].target_x = static_cast<int>(i % across) * width;
    cuts[i].target_y = static_cast<int>(i / across) * height;
    if (geometry.layout.slices.empty()) cuts[i].samples = 0;
  }
  return cuts;
}

/// The job's planes, display parameters, VOI table and palette, sent to the device in one upload.
struct Tables {
  Tables(Stream& stream, const ResliceJob& job) {
    std::vector<std::uint32_t> words;
    std::vector<std::size_t> starts{0};
    for (const auto part :
         {std::as_bytes(std::span(job.cuts)), std::as_bytes(std::span(&job.display, 1)),
          std::as_bytes(job.voi_lut), std::as_bytes(std::span<const std::uint32_t>(job.palette))}) {
      words.resize(words.size() + part.size() / 4);
      std::ranges::copy(part, reinterpret_cast<std::byte*>(words.data() + starts.back()));
      starts.push_back(words.size());
    }
    const Buffer<std::uint32_t> all(stream, words);
    const auto part = [&](int i) { return all.slice(starts[i], starts[i + 1] - starts[i]); };
    cuts = Buffer<kernels::CutPlane>(part(0));
    display = Buffer<kernels::DisplayParams>(part(1));
    voi_lut = Buffer<float>(part(2));
    palette = part(3);
  }

  Buffer<kernels::CutPlane> cuts;
  Buffer<kernels::DisplayParams> display;
  Buffer<float> voi_lut;
  Buffer<std::uint32_t> palette;
};

template <class Kernel>
void launch_tiles(Stream& stream, const DeviceStack& volume, const ResliceJob& job, int threads_across,
                  double work, const DeviceArray& target) {
  const Tables tables(stream, job);
  for (std::size_t first = 0; first < job.cuts.size(); first += backend::max_groups) {
    const std::size_t count = std::min<std::size_t>(job.cuts.size() - first, backend::max_groups);
    launch_over(
        stream, threads_across, job.tiling.height, static_cast<int>(count),
        Kernel{volume.voxels.shape().type, volume.voxels, volume.table, tables.cuts.slice(first, count),
               tables.display, tables.voi_lut, tables.palette, target, volume.stack, job.tiling, work});
  }
}

void draw(Stream& stream, const Volume& volume, std::span<const Plane> planes, const DisplayOptions& display,
          const Palette& palette, int writes, double opacity, const DeviceArray& target) {
  const auto snapshot = stack_of(volume);
  if (writes == kernels::writes_values) {
    require_target(target, {target.width(), target.height(), snapshot->stack.channels, ElementType::f32},
                   "the target");
    require_indexable(target);
  } else {
    require_rgba_target(target, target.width(), target.height());
  }
  ResliceJob job{.tiling = {},
                 .cuts = cuts_of(snapshot->geometry, planes, target.shape()),
                 .display = to_display_params(display),
                 .voi_lut = display.lut,
                 .palette = palette};
  if (job.cuts.empty()) return;
  job.tiling = {planes[0].width, planes[0].height, writes, display.nearest ? 1 : 0};
  job.display.opacity = static_cast<float>(opacity);
  if (is_cpu(stream)) {
    volumes::reslice_cpu(HostStack(stream, *snapshot), job, on_cpu(stream, target));
    return;
  }
  for (kernels::CutPlane& cut : job.cuts) cut.target_pitch = static_cast<int>(target.pitch() / 4);
  constexpr double work_of_sample = 100;
  const int samples = std::ranges::max(job.cuts, {}, &kernels::CutPlane::samples).samples;
  const bool is_plain = writes == kernels::writes_picture && display.sharpen == 0 &&
                        snapshot->stack.channels == 1 && snapshot->stack.slices > 0 && samples <= 1;
  if (is_plain) {
    constexpr int group_pixels = kernels::ShowPlanes::group_width * kernels::pixels_per_invocation;
    launch_tiles<kernels::ShowPlanes>(
        stream, *snapshot, job, divide_up(job.tiling.width, group_pixels) * kernels::ShowPlanes::group_width,
        work_of_sample * kernels::pixels_per_invocation, target);
  } else {
    const int taps = snapshot->stack.channels * (display.sharpen > 0 ? 5 : 1);
    launch_tiles<kernels::ReslicePlanes>(stream, *snapshot, job, job.tiling.width,
                                         work_of_sample * samples * taps, target);
  }
}

}  // namespace

void reslice(Stream& stream, const Volume& volume, std::span<const Plane> planes, const DeviceArray& target,
             bool nearest) {
  draw(stream, volume, planes, {.nearest = nearest}, palette_of(ColourMap::grey), kernels::writes_values, 1,
       target);
}

DeviceArray reslice(Stream& stream, const Volume& volume, const Plane& plane, bool nearest) {
  DeviceArray target(stream, {plane.width, plane.height, volume.voxels().channels(), ElementType::f32});
  reslice(stream, volume, {&plane, 1}, target, nearest);
  return target;
}

void render_planes(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                   const DisplayOptions& display, const DeviceArray& target) {
  draw(stream, volume, planes, display, palette_of(display.colour_map), kernels::writes_picture, 1, target);
}

DeviceArray render_plane(Stream& stream, const Volume& volume, const Plane& plane,
                         const DisplayOptions& display) {
  DeviceArray target(stream, {plane.width, plane.height, 4});
  render_planes(stream, volume, {&plane, 1}, display, target);
  return target;
}

void overlay_planes(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                    const DisplayOptions& display, double opacity, const DeviceArray& target) {
  overlay_with_palette(stream, volume, planes, display, palette_of(display.colour_map), opacity, target);
}

void overlay_with_palette(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                          const DisplayOptions& display, const Palette& palette, double opacity,
                          const DeviceArray& target) {
  if (!(opacity >= 0 && opacity <= 1)) fail<InputError>("opacity must be from 0 to 1, not {}", opacity);
  draw(stream, volume, planes, display, palette, kernels::writes_overlay, opacity, target);
}

std::vector<float> probe(Stream& stream, const Volume& volume, std::span<const Vector3> points) {
  std::vector<Plane> pixels;
  for (const Vector3 point : points) pixels.push_back({.centre = point, .width = 1, .height = 1});
  const int count = checked_count(std::ssize(points), "the points");
  const DeviceArray values(stream, {count, 1, volume.voxels().channels(), ElementType::f32});
  reslice(stream, volume, pixels, values);
  std::vector<float> found = Buffer<float>(values).read(stream);
  const auto snapshot = stack_of(volume);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (is_unscanned(snapshot->geometry.layout, points[i / values.channels()])) found[i] = NAN;
  }
  return found;
}

}  // namespace pixmoor
