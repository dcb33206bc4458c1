#include "stitch/warp.h"

#include "imgproc/shrink.h"
#include "stitch/warp.launch.h"

namespace pixmoor {
namespace {

kernels::float4 entry(Vector3 factor, float cell) {
  return {static_cast<float>(factor.x), static_cast<float>(factor.y), static_cast<float>(factor.z), cell};
}

float cell_coordinate(int pixel, int pixels, int cells, bool wraps) {
  const double cell = (pixel + 0.5) * cells / pixels - 0.5;
  if (!wraps) return static_cast<float>(std::clamp(cell, 0.0, cells - 1.0));
  const auto wrapped = static_cast<float>(cell - cells * std::floor(cell / cells));
  return wrapped < static_cast<float>(cells) ? wrapped : 0;
}

HostWarp on_cpu(Stream& stream, const WarpSource& source, const Directions& directions, const Rect& area,
                const Buffer<std::uint32_t>& target) {
  return {on_cpu(stream, source.pixels).row(0), source.camera, directions.columns(area).on_cpu(stream),
          directions.rows(area).on_cpu(stream), target.on_cpu(stream).data()};
}

}  // namespace

WarpSource::WarpSource(Stream& stream, const DeviceArray& photo, const Camera& original,
                       const Canvas& canvas) {
  const double most = std::clamp(std::min(photo.width(), photo.height()) / 8, 1, 1024);
  const int shrink = static_cast<int>(std::clamp(original.focal * canvas.step.x + 0.25, 1.0, most));
  pixels = shrink_to_rgb(stream, photo, shrink);

  const Matrix3 to_camera = original.rotation.transposed();
  for (int i = 0; i < 9; ++i) {
    camera.matrix[i] = static_cast<float>(to_camera.values[i] * (i < 6 ? original.focal / shrink : 1));
  }
  const double squared_unit = original.squared_half_diagonal() / (shrink * shrink);
  camera.centre_x = static_cast<float>(shrunk(original.centre().x, shrink));
  camera.centre_y = static_cast<float>(shrunk(original.centre().y, shrink));
  camera.distortion = static_cast<float>(original.distortion / squared_unit);
  camera.max_squared_radius = static_cast<float>(Camera::max_squared_radius * squared_unit);
  camera.width = pixels.width();
  camera.height = pixels.height();
  camera.pitch = element_pitch(pixels);
  set_gain({1, 1, 1});
}

void WarpSource::set_gain(const Gain& gain) {
  for (int i = 0; i < 3; ++i) camera.tone[i] = kernels::tone_curve(static_cast<float>(gain[i]));
}

Directions::Directions(Stream& stream, const Canvas& canvas, const Rect& area, const Canvas& grid)
    : area_(area) {
  std::vector<kernels::float4> table;
  for (int x = area.x; x < area.x + area.width; ++x) {
    table.push_back(
        entry(canvas.column_factor(x), cell_coordinate(x, canvas.width, grid.width, canvas.wraps)));
  }
  for (int y = area.y; y < area.y + area.height; ++y) {
    table.push_back(entry(canvas.row_factor(y), cell_coordinate(y, canvas.height, grid.height, false)));
  }
  const Buffer<kernels::float4> both(stream, table);
  columns_ = both.slice(0, area.width);
  rows_ = both.slice(area.width, area.height);
}

void warp_thumbnail(Stream& stream, const WarpSource& source, const Directions& directions, const Rect& area,
                    const Buffer<std::uint32_t>& target) {
  if (is_cpu(stream)) {
    warp_thumbnail_cpu(on_cpu(stream, source, directions, area, target));
    return;
  }
  launch_over(stream, area.width, area.height,
              kernels::WarpThumbnail{.photo = source.pixels,
                                     .columns = directions.columns(area),
                                     .rows = directions.rows(area),
                                     .target = target,
                                     .cameras = Buffer<kernels::WarpCamera>(stream, {&source.camera, 1}),
                                     .width = area.width,
                                     .height = area.height});
}

void warp_layer(Stream& stream, const WarpSource& source, const Directions& directions, const Rect& area,
                const Share& share, const Buffer<std::uint32_t>& target) {
  const Rect within = share.within.moved(-area.x, -area.y);
  if (is_cpu(stream)) {
    warp_layer_cpu(
        on_cpu(stream, source, directions, area, target),
        {share.ownership.owners.on_cpu(stream).data(), share.ownership.width, share.owner, within});
    return;
  }
  launch_over(stream, area.width, area.height,
              kernels::WarpLayer{.photo = source.pixels,
                                 .columns = directions.columns(area),
                                 .rows = directions.rows(area),
                                 .owners = share.ownership.owners,
                                 .target = target,
                                 .cameras = Buffer<kernels::WarpCamera>(stream, {&source.camera, 1}),
                                 .width = area.width,
                                 .height = area.height,
                                 .grid_width = share.ownership.width,
                                 .owner = share.owner,
                                 .left = within.x,
                                 .top = within.y,
                                 .right = within.x + within.width,
                                 .bottom = within.y + within.height});
}

}  // namespace pixmoor
