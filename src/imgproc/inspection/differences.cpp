// Comparison with a golden template: the aligned picture's differences from the reference, as connected
// regions.
#include "base/linear_algebra.h"
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/inspection/differences.launch.h"
#include "pixmoor/compare.h"

namespace pixmoor {
namespace {

kernels::WarpedFrame frame_of(const RigidAlignment& alignment, const DeviceArray& picture) {
  Matrix3 forward;
  std::ranges::copy(alignment.matrix, forward.values.begin());
  kernels::WarpedFrame frame{
      {}, static_cast<float>(picture.width() - 1), static_cast<float>(picture.height() - 1)};
  std::copy_n(inverse(forward).values.begin(), 6, frame.matrix);
  return frame;
}

void cover_gaps(Stream& stream, const DeviceArray& reference, const kernels::WarpedFrame& frame,
                const DeviceArray& warped) {
  constexpr float margin = -0.25F;  // so that rounding does not lose the edge of a picture that has not moved
  const int channels = reference.channels();
  const kernels::Pixels size = elements_of(reference);
  if (!is_cpu(stream))
    return launch_over(stream, size.width, size.height,
                       kernels::CoverGaps{reference, warped, size, channels, frame, margin});
  const Image from = on_cpu(stream, reference);
  const Image to = on_cpu(stream, warped);
  parallel_for(size.height, [&](int y) {
    for (int i = 0; i < size.width; ++i) {
      if (!is_covered(frame, i / channels, y, margin)) to.row<float>(y)[i] = from.row<float>(y)[i];
    }
  });
}

DeviceArray mask_of_differences(Stream& stream, const DeviceArray& reference, const DeviceArray& warped,
                                float threshold, float tolerance) {
  const kernels::Pixels size = pixels_of(reference);
  const int channels = reference.channels();
  DeviceArray mask(stream, {size.width, size.height, 1, ElementType::u8});
  if (!is_cpu(stream)) {
    launch_over(stream, size.width, size.height,
                kernels::MarkDifferences{reference, warped, mask, size, channels, threshold, tolerance});
    return mask;
  }
  const float* fixed = on_cpu(stream, reference).row<float>(0);
  const float* moved = on_cpu(stream, warped).row<float>(0);
  const Image marks = on_cpu(stream, mask);
  parallel_for(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x)
      marks.row(y)[x] = differs_at(fixed, moved, size, channels, threshold, tolerance, x, y) ? 255 : 0;
  });
  return mask;
}

}  // namespace

Differences find_differences(Stream& stream, const DeviceArray& reference, const DeviceArray& picture,
                             const DifferenceOptions& options) {
  require_within(options.threshold, 0, 1, "threshold");
  require_within(options.tolerance, 0, 100, "tolerance");
  require_within(options.least_area, 0, 0x1p31 - 1, "least_area");
  require_within(options.data_range, 0, 1e38, "data_range");
  const RigidAlignment alignment = align_rigidly(stream, reference, picture, options.max_degrees);
  const double white =
      options.data_range > 0 ? options.data_range : shared_data_range(stream, reference, picture);
  const DeviceArray fixed = convert(stream, reference, ElementType::f32);
  const DeviceArray warped =
      warp_affine(stream, convert(stream, picture, ElementType::f32), alignment.matrix,
                  {fixed.width(), fixed.height()}, {Interpolation::cubic, Border::replicate});
  cover_gaps(stream, fixed, frame_of(alignment, picture), warped);
  // The blur tames noise, and the finest detail, which no interpolation can move.
  constexpr double sigma = 0.7;
  const DeviceArray mask = mask_of_differences(
      stream, gaussian_blur(stream, fixed, sigma), gaussian_blur(stream, warped, sigma),
      static_cast<float>(options.threshold * white), static_cast<float>(options.tolerance));
  // Closing joins the pieces of a scratch that crosses edges.
  const DeviceArray labels =
      connected_components(stream, morphology(stream, mask, Morphology::close, {7, 7}));
  std::vector<ConnectedComponent> regions = component_statistics(stream, labels);
  std::erase_if(regions, [&](const ConnectedComponent& region) { return region.area < options.least_area; });
  std::ranges::stable_sort(regions, std::greater(), &ConnectedComponent::area);
  return {alignment, std::move(regions), convert(stream, warped, reference.shape().type), labels};
}

}  // namespace pixmoor
