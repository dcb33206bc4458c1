#include "imgproc/shrink.h"

#include "imgproc/shrink.launch.h"
#include "runtime/fail.h"
#include "runtime/shape.h"

namespace pixmoor {

DeviceArray shrink_to_rgb(Stream& stream, const DeviceArray& source, int factor) {
  constexpr int max_factor = 2048;  // keeps a box's sum within 32 bits
  require_picture(source.shape(), "the image");
  if (source.shape().type != ElementType::u8) fail<InputError>("cannot shrink {}", describe(source.shape()));
  if (factor < 1 || factor > max_factor) fail<InputError>("cannot shrink an image by a factor of {}", factor);
  if (factor == 1 && source.channels() == 3) return source;

  const int box_width = std::clamp(source.width(), 1, factor);
  const int box_height = std::clamp(source.height(), 1, factor);
  DeviceArray target(stream, {source.width() / box_width, source.height() / box_height, 3});
  require_indexable(target);

  if (is_cpu(stream)) {
    shrink_to_rgb_cpu(on_cpu(stream, source), on_cpu(stream, target), box_width, box_height);
    return target;
  }
  launch_over(stream, target.width(), target.height(),
              kernels::ShrinkToRgb{.source = source,
                                   .target = target,
                                   .width = target.width(),
                                   .height = target.height(),
                                   .channels = source.channels(),
                                   .source_pitch = element_pitch(source),
                                   .box_width = box_width,
                                   .box_height = box_height});
  return target;
}

}  // namespace pixmoor
