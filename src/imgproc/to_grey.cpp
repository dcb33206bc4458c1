#include "imgproc/to_grey.h"

#include "imgproc/to_grey.launch.h"
#include "runtime/shape.h"

namespace pixmoor {

void to_grey(Stream& stream, const DeviceArray& source, const DeviceArray& target) {
  require_picture(source.shape(), "the image");
  require_target(target, {source.width(), source.height(), 1, ElementType::f32}, "the grey image");
  const ElementType type = source.shape().type;
  const float scale = level_scale(type);
  if (is_cpu(stream)) {
    to_grey_cpu(on_cpu(stream, source), on_cpu(stream, target), scale);
    return;
  }
  launch_over(stream, source.width(), divide_up(source.height(), 4),
              kernels::ToGrey{.pixel = type,
                              .source = source,
                              .target = target,
                              .width = source.width(),
                              .height = source.height(),
                              .channels = source.channels(),
                              .source_pitch = element_pitch(source),
                              .target_pitch = element_pitch(target),
                              .scale = scale});
}

DeviceArray to_grey(Stream& stream, const DeviceArray& source) {
  DeviceArray target(stream, {source.width(), source.height(), 1, ElementType::f32});
  to_grey(stream, source, target);
  return target;
}

}  // namespace pixmoor
