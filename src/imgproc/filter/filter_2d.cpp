// Correlation with any kernel: target(p) = offset + the sum over q of kernel(q) * source(p + q - anchor).
#include "imgproc/arguments.h"
#include "imgproc/filter/filter_2d.launch.h"
#include "imgproc/rows.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

void correlate_cpu(const Image& source, const Image& kernel, const kernels::CorrelationPlan& plan,
                   const Image& target) {
  const int length = row_length(source.shape());
  const int margin = kernel.width() - 1;
  const auto pad = [&](float* row) { rows::extend(row, source.shape(), margin, plan.border); };
  const rows::Row ones(length, 1);
  rows::fill(target, [&] {
    return [&, cache = rows::Cache(source, kernel.height(), margin, pad), terms = std::vector<const float*>(),
            weights = rows::Row()](int y, float* values) mutable {
      terms = {ones.data()};
      weights = {plan.offset};
      for (int dy = 0; dy < kernel.height(); ++dy) {
        const int row = kernels::inside_border(plan.border, y + dy - plan.anchor_y, source.height());
        if (row < 0) continue;
        const float* first = cache.row(row, y + dy);
        for (int dx = 0; dx < kernel.width(); ++dx) {
          terms.push_back(first + std::ptrdiff_t{dx - plan.anchor_x} * plan.channels);
          weights.push_back(kernel.row<float>(dy)[dx]);
        }
      }
      rows::weigh(terms, weights.data(), values, length);
    };
  });
}

}  // namespace

DeviceArray filter_2d(Stream& stream, const DeviceArray& source, const DeviceArray& kernel,
                      const FilterOptions& options, const DeviceArray& target) {
  require_image(source);
  const Size size{kernel.width(), kernel.height()};
  require_shape(kernel.shape(), {size.width, size.height, 1, ElementType::f32}, "kernel");
  require_size(size, 1, 255, "kernel");
  require_within(options.anchor_x, -1, size.width - 1, "anchor_x");
  require_within(options.anchor_y, -1, size.height - 1, "anchor_y");
  require_within(options.offset, -3e38, 3e38, "offset");
  const auto [width, height, channels, type] = source.shape();
  const bool widens = options.as_float && type != ElementType::f32;
  DeviceArray result = make_target(
      stream, target, with_type(source.shape(), widens ? ElementType::f32 : type), {source, kernel});
  if (result.shape().empty()) return result;
  const kernels::CorrelationPlan plan{channels,
                                      std::min(size.width, kernels::max_correlation_halo / channels + 1),
                                      options.anchor_x < 0 ? size.width / 2 : options.anchor_x,
                                      options.anchor_y < 0 ? size.height / 2 : options.anchor_y,
                                      static_cast<int>(options.border),
                                      static_cast<float>(options.offset)};
  if (is_cpu(stream)) {
    correlate_cpu(on_cpu(stream, source), on_cpu(stream, kernel), plan, on_cpu(stream, result));
    return result;
  }
  const int block_height = size.height <= 3 ? 3 : size.height <= 5 ? 5 : 8;
  const DeviceArray unused;
  launch(stream,
         {divide_up(width * channels, 128 - (plan.block_width - 1) * channels),
          divide_up(height, kernels::correlated_rows)},
         kernels::CorrelateImage{type, block_height, widens ? 1 : 0, source, kernel, widens ? unused : result,
                                 widens ? result : unused, pixels_of(source), pixels_of(kernel),
                                 element_pitch(result), limits_of(type), plan});
  return result;
}

}  // namespace pixmoor
