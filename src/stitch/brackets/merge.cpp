#include "stitch/brackets/merge.h"

#include "base/parallel.h"
#include "stitch/blend/blend.h"
#include "stitch/brackets/merge.launch.h"
#include "stitch/brackets/merge.shared.h"
#include "stitch/warp/warp.h"

namespace pixmoor {
namespace {

std::vector<float> tables_of(std::span<const MergedFrame> frames, const LightCoding& coding) {
  // A camera's noise is about this in its values, and never less than the second share of white in its light.
  constexpr double noise = 1.5 / 255;
  constexpr double read_noise = 4e-4;
  std::vector<float> tables;
  const auto append = [&](const Curve& curve, double factor) {
    for (const float value : curve.table) tables.push_back(static_cast<float>(value * factor));
  };
  for (const MergedFrame& frame : frames) {
    for (const Curve& curve : frame.to_light) append(curve, 1 / coding.scale);
    const Curve& green = frame.to_light[1];
    append(Curve([&](double value) {
             return std::hypot(green(value + noise) - green(value), read_noise * green.white());
           }),
           1 / coding.scale);
  }
  append(Curve([&](double root) { return std::pow(root, kernels::light_root / coding.gamma); }), 1);
  for (const MergedFrame& frame : frames)
    tables.insert(tables.end(), frame.stillness.cells.begin(), frame.stillness.cells.end());
  return tables;
}

void merge_on_cpu(const kernels::Merge merge, const std::uint32_t* layers, const float* tables,
                  std::uint16_t* target) {
  parallel_strips(merge.pixels, 1 << 14, [&](int begin, int end) {
    std::uint16_t* out = target + std::ptrdiff_t{3} * begin;
    for (int pixel = begin; pixel < end; ++pixel) {
      const kernels::float4 colour = kernels::merged_colour(merge, layers, tables, pixel);
      for (const float value : {colour.x, colour.y, colour.z}) *out++ = static_cast<std::uint16_t>(value);
    }
  });
}

}  // namespace

DeviceArray merge_frames(Stream& stream, std::span<const MergedFrame> frames, double white,
                         const LightCoding& coding) {
  // The frames are aligned and merged in bands of about this many pixels, to bound the memory.
  constexpr int band_pixels = 1 << 21;
  const Shape shape = frames[0].photo.pixels.shape();
  DeviceArray merged(stream, {shape.width, shape.height, 3, ElementType::u16});
  if (shape.empty()) return merged;
  Camera camera{shape.width, shape.height};
  camera.focal = camera.diagonal();
  const Canvas canvas{Projection::planar,
                      shape.width,
                      shape.height,
                      {-shape.width / camera.focal / 2, -shape.height / camera.focal / 2},
                      {1 / camera.focal, 1 / camera.focal}};
  std::vector<WarpSource> sources;
  for (const MergedFrame& frame : frames)
    sources.emplace_back(stream, frame.photo, WarpMap{camera, frame.displacement}, canvas, PhotoTone(),
                         LayerEncoding{shape.type, white, white});
  const DirectionTable directions(stream, canvas, canvas.whole(), canvas.resampled(1, 1));
  const LabelMap everywhere = uniform_label_map(stream);
  const Buffer<float> tables(stream, tables_of(frames, coding));
  const int rows = std::clamp(band_pixels / shape.width, 1, shape.height);
  const int format = layer_format(shape.type);
  const Buffer<std::uint32_t> layers(stream, frames.size() * rows * shape.width * format);
  for (int top = 0; top < shape.height; top += rows) {
    const Rect band = Rect{0, top, shape.width, rows}.intersection(canvas.whole());
    const kernels::Merge merge{static_cast<int>(frames.size()),
                               band.width * band.height,
                               format,
                               static_cast<float>(1 / white),
                               shape.width,
                               shape.height,
                               top,
                               frames[0].stillness.width,
                               frames[0].stillness.height};
    const std::size_t words = band.area() * format;
    for (std::size_t i = 0; i < sources.size(); ++i)
      warp_layer(stream, sources[i], directions, band, {everywhere, 0, band}, layers.slice(i * words, words));
    const Buffer<std::uint16_t> target(merged.region(0, top, band.width, band.height));
    if (is_cpu(stream)) {
      merge_on_cpu(merge, layers.on_cpu(stream).data(), tables.on_cpu(stream).data(),
                   target.on_cpu(stream).data());
    } else {
      launch_along(stream, merge.pixels, kernels::MergeFrames{layers, tables, target, merge});
    }
  }
  return merged;
}

}  // namespace pixmoor
