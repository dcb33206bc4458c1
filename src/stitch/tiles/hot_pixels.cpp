// A switching rank-order filter (after Abreu, Lightstone, Mitra and Arakawa, "A New Efficient Approach for
// the Removal of Impulse Noise from Highly Corrupted Images", 1996): only outliers among their neighbours are
// replaced. A plain median would move every edge a little, and so spoil shifts of a fraction of a pixel.
#include "stitch/tiles/hot_pixels.h"

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "stitch/tiles/hot_pixels.launch.h"
#include "stitch/tiles/hot_pixels.shared.h"

namespace pixmoor {

DeviceArray without_hot_pixels(Stream& stream, const DeviceArray& grey) {
  require_shape(grey.shape(), {grey.width(), grey.height(), 1, ElementType::f32}, "the grey image");
  DeviceArray target(stream, grey.shape());
  if (grey.shape().empty()) return target;
  const kernels::Pixels size = pixels_of(grey);
  if (!is_cpu(stream)) {
    launch_over(stream, size.width, size.height,
                kernels::ReplaceHotPixels{.source = grey, .target = target, .size = size});
    return target;
  }
  const float* source = on_cpu(stream, grey).row<float>(0);
  const Image cleaned = on_cpu(stream, target);
  parallel_strips(size.height, 64, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < size.width; ++x) cleaned.row<float>(y)[x] = kernels::unless_hot(source, size, x, y);
    }
  });
  return target;
}

}  // namespace pixmoor
