#include "stitch/warp/warp.h"

#include "base/integer_math.h"
#include "colour/encoding.h"
#include "imgproc/geometry/shrink.h"
#include "stitch/blend/blend.h"
#include "stitch/warp/device_map.h"
#include "stitch/warp/warp.launch.h"
#include "stitch/warp/warp_cpu.h"

namespace pixmoor {
namespace {

float label_coordinate(int pixel, int pixels, int cells, int parts, bool wraps) {
  const int inside = wraps ? pixel - round_down(pixel, pixels) : std::clamp(pixel, 0, pixels - 1);
  const auto part = static_cast<int>((inside + 0.5) * cells * parts / pixels);
  const int coordinate = part / parts * kernels::most_parts + part % parts;
  return static_cast<float>(coordinate);
}

kernels::GainNodes append_gains(const GainGrid& grid, std::vector<float>& nodes) {
  const kernels::GainNodes placed{static_cast<int>(nodes.size()), grid.width, grid.height};
  for (const std::array<float, 3>& gain : grid.cells) nodes.insert(nodes.end(), gain.begin(), gain.end());
  return placed;
}

}  // namespace

Shape sampled_shape(const Shape& photo, const Camera& camera, const Canvas& canvas, ElementType layer_type) {
  // Bicubic sampling can minify by this much without visible aliasing, and stays sharper than resampling
  // twice.
  constexpr double most_without_shrinking = 1.2;
  const double ratio = camera.pixels_per_unit() * canvas.step.x;
  // A reduced copy has fewer pixels than its camera.
  const auto side = [&](int pixels, int most) {
    return ratio <= most_without_shrinking
               ? most
               : std::clamp(static_cast<int>(std::lround(pixels / ratio)), 1, most);
  };
  return {side(camera.width, photo.width), side(camera.height, photo.height), 3,
          layer_type == ElementType::u16 ? layer_type : photo.type};
}

WarpSource::WarpSource(Stream& stream, const DevicePhoto& photo, const WarpMap& map, const Canvas& canvas,
                       const PhotoTone& tone, const LayerEncoding& encoding)
    : layer_type(encoding.type),
      pixels(
          shrink(stream, photo.pixels, sampled_shape(photo.pixels.shape(), map.camera, canvas, layer_type))) {
  if (!photo.mask.shape().empty()) mask = shrink(stream, photo.mask, {pixels.width(), pixels.height()});
  std::vector<float> offsets;
  // A level of the tone is 256 values of u16, so that they agree with a layer's high byte.
  const double stretch = photo.pixels.shape().type == ElementType::u16 ? 65535 / encoding.photo_range : 1;
  const double unit = pixels.shape().type == ElementType::u8 ? 1 : layer_type == ElementType::u16 ? 256 : 257;
  const double white = layer_type == ElementType::u16 ? encoding.layer_range : 255;
  parameters = {
      .map = to_device_map(map, canvas.projection, {pixels.width(), pixels.height()}, false, offsets),
      .pitch = element_pitch(pixels),
      .mask_pitch = element_pitch(mask),
      .tone = tone.curve,
      .response = to_kernel_response(encoding.response),
      .to_levels = static_cast<float>(stretch / unit),
      .from_levels = static_cast<float>(layer_type == ElementType::u16 ? 256 * white / 65535 : 1),
      .white = static_cast<float>(white),
      .exposure_gains = append_gains(tone.exposure_gains, offsets),
      .seam_gains = append_gains(tone.seam_gains, offsets)};
  if (!offsets.empty()) nodes = Buffer<float>(stream, offsets);
}

DirectionTable::DirectionTable(Stream& stream, const Canvas& canvas, const Rect& area, const Canvas& grid,
                               int parts)
    : area_(is_cpu(stream) ? lines_for_warping(area) : area) {
  std::vector<kernels::float4> table;
  for (int x = area_.x; x < area_.x + area_.width; ++x) {
    table.push_back(
        to_table_entry(canvas.column(x), label_coordinate(x, canvas.width, grid.width, parts, canvas.wraps)));
  }
  for (int y = area_.y; y < area_.y + area_.height; ++y) {
    table.push_back(
        to_table_entry(canvas.row(y), label_coordinate(y, canvas.height, grid.height, parts, false)));
  }
  const Buffer<kernels::float4> both(stream, table);
  columns_ = both.slice(0, area_.width);
  rows_ = both.slice(area_.width, area_.height);
}

void warp_layer(Stream& stream, const WarpSource& source, const DirectionTable& directions, const Rect& area,
                const SeamMask& seam_mask, const Buffer<std::uint32_t>& target) {
  if (is_cpu(stream))
    return warp_layer_cpu({stream, source, directions, area, seam_mask}, area, target.on_cpu(stream).data());
  const Rect within = seam_mask.within.intersection(area).moved(-area.x, -area.y);
  launch_over(stream, area.width, area.height,
              kernels::WarpLayer{
                  .pixel = source.pixels.shape().type,
                  .photo = source.pixels,
                  // Some drivers load through a null address even where no invocation does.
                  .mask = source.parameters.mask_pitch > 0 ? source.mask : source.pixels,
                  .nodes = source.nodes.size() > 0 ? source.nodes : Buffer<float>(directions.rows(area)),
                  .columns = directions.columns(area),
                  .rows = directions.rows(area),
                  .labels = seam_mask.label_map.labels,
                  .target = target,
                  .parameters = Buffer<kernels::WarpParameters>(stream, {&source.parameters, 1}),
                  .width = area.width,
                  .height = area.height,
                  .format = layer_format(source.layer_type),
                  .grid_width = seam_mask.label_map.width,
                  .label = seam_mask.label,
                  .left = within.x,
                  .top = within.y,
                  .right = within.x + within.width,
                  .bottom = within.y + within.height});
}

}  // namespace pixmoor
