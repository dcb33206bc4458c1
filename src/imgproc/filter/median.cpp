// The median filter, over a square window of each channel, with a replicated border. Windows of 3x3 and 5x5
// use a selection network. Larger ones use bisection on the value. median_cpu.cpp has the CPU's forms.
#include "imgproc/filter/median.h"

#include "imgproc/arguments.h"
#include "imgproc/filter/median.launch.h"

namespace pixmoor {

DeviceArray median_blur(Stream& stream, const DeviceArray& source, int size, const DeviceArray& target) {
  require_image(source);
  if (size < 1 || size > 99 || size % 2 == 0)
    fail<InputError>("size is {}; expected an odd one up to 99", size);
  DeviceArray result = make_target(stream, target, source.shape(), {source});
  const auto [width, height, channels, type] = source.shape();
  if (size == 1) {
    copy(stream, source, result);
  } else if (is_cpu(stream)) {
    median_cpu(on_cpu(stream, source), size, on_cpu(stream, result));
  } else if (size <= 5) {
    launch_over(
        stream, width * channels, height,
        kernels::SmallMedian{type, size, source, result, pixels_of(source), element_pitch(result), channels});
  } else {
    const int halvings = 8 * static_cast<int>(element_bytes(type));
    launch_over(stream, width * channels, height,
                kernels::LargeMedian{type, source, result, pixels_of(source), element_pitch(result), channels,
                                     size / 2, limits_of(type), 15.0 * halvings * size * size});
  }
  return result;
}

}  // namespace pixmoor
