// Phase correlation (Kuglin and Hines, "The Phase Correlation Image Alignment Method", 1975): the peak of the
// inverse transform of the whitened cross-power spectrum. As in OpenCV, its place is the centroid of 5x5
// points.
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/frequency/cross_correlation.h"
#include "imgproc/frequency/fft.h"
#include "imgproc/inspection/phase_correlation.launch.h"
#include "imgproc/rows.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

using kernels::Summit;

void pack_faded_cpu(const Image& picture, bool fades, int part, const Image& pair) {
  rows::Row across(picture.width(), 1);
  for (int x = 0; x < picture.width() && fades; ++x) across[x] = kernels::faded(x, picture.width());
  parallel_strips(picture.height(), 32, [&](int begin, int end) {
    rows::Row values(across.size());
    for (int y = begin; y < end; ++y) {
      rows::load(picture, y, values.data());
      const float down = fades ? kernels::faded(y, picture.height()) : 1;
      float* row = pair.row<float>(y) + part;
      for (std::size_t x = 0; x < values.size(); ++x) row[2 * x] = values[x] * across[x] * down;
    }
  });
}

std::vector<Summit> row_summits(Stream& stream, const DeviceArray& surface) {
  const kernels::Pixels size = pixels_of(surface);
  if (!is_cpu(stream)) {
    const Buffer<Summit> summits(stream, size.height);
    launch(stream, linear_grid(size.height), kernels::FindRowSummits{surface, summits, size});
    return summits.read(stream);
  }
  const Image values = on_cpu(stream, surface);
  std::vector<Summit> summits(size.height);
  parallel_for(size.height, [&](int y) {
    const float* row = values.row<float>(y);
    int best = 0;
    for (int i = 2; i < 2 * size.width; i += 2) best = row[i] > row[best] ? i : best;
    summits[y] = summit_at(values.row<float>(0), size, best / 2, y);
  });
  return summits;
}

}  // namespace

PhaseShift phase_correlate(Stream& stream, const DeviceArray& a, const DeviceArray& b, bool hann_window) {
  require_image(a, "a");
  const Shape shape{a.width(), a.height(), 1, a.shape().type};
  require_shape(a.shape(), shape, "a");
  require_shape(b.shape(), shape, "b");
  if (shape.empty()) return {};
  const DeviceArray pair(stream, {fft_length(shape.width), fft_length(shape.height), 2, ElementType::f32});
  require_indexable(pair);
  if (is_cpu(stream)) {
    clear_bytes(stream, bytes_of(pair));
    pack_faded_cpu(on_cpu(stream, b), hann_window, 0, on_cpu(stream, pair));
    pack_faded_cpu(on_cpu(stream, a), hann_window, 1, on_cpu(stream, pair));
  } else {
    launch_over(stream, pair.width(), pair.height(),
                kernels::PackPhasePair{shape.type, b, a, pair, pixels_of(b), element_pitch(a),
                                       pixels_of(pair), hann_window ? 1 : 0});
  }
  const Summit summit = std::ranges::max(
      row_summits(stream, correlate_circularly(stream, pair, Whitening::on)), {}, &Summit::value);
  if (!(summit.sum > 0)) return {};
  const auto shift = [&](int place, float moment, int period) {
    return (2 * place > period ? place - period : place) + std::clamp(double{moment} / summit.sum, -2.0, 2.0);
  };
  return {shift(summit.x, summit.moment_x, pair.width()), shift(summit.y, summit.moment_y, pair.height()),
          summit.sum};
}

}  // namespace pixmoor
