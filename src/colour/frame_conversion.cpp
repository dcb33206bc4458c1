// Conversion between video frames (Y'CbCr, grey or RGB) and RGB images. Each pixel takes one affine colour
// transform. Subsampled chroma is interpolated bilinearly when read, and low-pass filtered when written. The
// transfer function and the primaries are left as they are.
#include "colour/frame_conversion.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "colour/frame_conversion.launch.h"
#include "colour/video_format.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

/// Checks that the frame and the RGB image fit each other, and returns the image's value of white.
double check(const Frame& frame, const Shape& rgb) {
  require_frame(frame, "the frame");
  const bool is_wide = rgb.type == ElementType::u16;
  require_shape(rgb,
                {frame.format.width, frame.format.height, rgb.channels == 4 ? 4 : 3,
                 is_wide ? ElementType::u16 : ElementType::u8},
                "the RGB image");
  return is_wide ? 65535 : 255;
}

const DeviceArray& plane_with(const Frame& frame, int component) {
  return frame.planes[plane_of(frame.format, component)];
}

}  // namespace

void to_rgb(Stream& stream, const Frame& source, const DeviceArray& target) {
  const double white = check(source, target.shape());
  require_target(target, target.shape(), "the RGB image");
  if (target.shape().empty()) return;
  const kernels::FrameView view =
      view_of(source, scaling(white, white, white).after(samples_to_rgb(source.format)));
  if (is_cpu(stream)) {
    const auto address = [&](int component) { return on_cpu(stream, plane_with(source, component)).row(0); };
    to_rgb_cpu({address(0), address(1), address(2)}, view, on_cpu(stream, target));
    return;
  }
  launch_over(stream, target.width(), target.height(),
              kernels::FrameToRgb{.pixel = target.shape().type,
                                  .first = plane_with(source, 0),
                                  .second = plane_with(source, 1),
                                  .third = plane_with(source, 2),
                                  .views = Buffer<kernels::FrameView>(stream, {&view, 1}),
                                  .target = target,
                                  .pitch = element_pitch(target),
                                  .channels = target.channels(),
                                  .white = static_cast<float>(white)});
}

DeviceArray to_rgb(Stream& stream, const Frame& source) {
  require_frame(source, "the frame");
  DeviceArray target(stream, {source.format.width, source.format.height, 3, source.format.plane(0).type});
  to_rgb(stream, source, target);
  return target;
}

void move_samples(Stream& stream, const Frame& source, const Frame& target) {
  if (target.format.plane(0).empty()) return;
  const kernels::FrameView from = view_of(source, {});
  const kernels::FrameView to =
      view_of(target, rgb_to_samples(target.format).after(rgb_to_samples(source.format).inverse()));
  for (int i = 0; i < (target.format.pixels == PixelFormat::grey ? 1 : 3); ++i) {
    const DeviceArray& plane = plane_with(target, i);
    require_target(plane, plane.shape(), "the target");
    const kernels::SampleMove move{from.components[i],   to.components[i], to.colour[5 * i],
                                   to.colour[4 * i + 3], to.quantum,       to.largest};
    if (!is_cpu(stream)) {
      launch_over(stream, move.to.width, move.to.height,
                  kernels::MoveComponent{plane_with(source, i), plane, move});
      continue;
    }
    parallel_for(move.to.height, [move, in = on_cpu(stream, plane_with(source, i)).row(0),
                                  out = on_cpu(stream, plane).row(0)](int y) {
      for (int x = 0; x < move.to.width; ++x) kernels::move_sample(move, in, out, x, y);
    });
  }
}

void from_rgb(Stream& stream, const DeviceArray& source, const Frame& target) {
  const double unit = 1 / check(target, source.shape());
  if (source.shape().empty()) return;
  const kernels::FrameView view =
      view_of(target, rgb_to_samples(target.format).after(scaling(unit, unit, unit)));
  const auto views =
      is_cpu(stream) ? Buffer<kernels::FrameView>() : Buffer<kernels::FrameView>(stream, {&view, 1});
  for (int i = 0; i < (target.format.pixels == PixelFormat::grey ? 1 : 3); ++i) {
    const DeviceArray& plane = plane_with(target, i);
    require_target(plane, plane.shape(), "the frame");
    if (is_cpu(stream)) {
      from_rgb_cpu(on_cpu(stream, source), view, i, on_cpu(stream, plane).row(0));
      continue;
    }
    launch_over(stream, view.components[i].width, view.components[i].height,
                kernels::RgbToComponent{.pixel = source.shape().type,
                                        .source = source,
                                        .views = views,
                                        .target = plane,
                                        .pitch = element_pitch(source),
                                        .channels = source.channels(),
                                        .index = i});
  }
}

}  // namespace pixmoor
