// Zero-mean normalised cross-correlation (Lewis, "Fast Normalized Cross-Correlation", 1995). The products
// come from the FFT, and each window's norm from sums of its columns. A GPU scores a small pattern directly.
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/frequency/cross_correlation.h"
#include "imgproc/frequency/fft.h"
#include "imgproc/inspection/match_template.launch.h"
#include "imgproc/rows.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

constexpr int max_direct_elements = 256;

/// The pattern less its first pixel, as floats. Its mean is then exact enough, however bright it is.
DeviceArray lowered(Stream& stream, const DeviceArray& pattern) {
  DeviceArray result(stream, with_type(pattern.shape(), ElementType::f32));
  const kernels::Pixels size = elements_of(pattern);
  const int channels = pattern.channels();
  if (!is_cpu(stream)) {
    launch_over(stream, size.width, size.height,
                kernels::SubtractFirstPixel{pattern.shape().type, pattern, result, size, channels});
    return result;
  }
  float* values = on_cpu(stream, convert(stream, pattern, ElementType::f32, 1, 0, result)).row<float>(0);
  for (int i = size.width * size.height; i-- > 0;) values[i] -= values[i % channels];
  return result;
}

/// Writes the standardised picture into one part of `pair`.
void pack_cpu(const Image& picture, const float* summary, int part, const Image& pair) {
  const int channels = picture.channels();
  const float norm = kernels::summary_norm(summary, channels, picture.width(), picture.height());
  parallel_strips(picture.height(), 32, [&](int begin, int end) {
    rows::Row values(row_length(picture.shape()));
    for (int y = begin; y < end; ++y) {
      rows::load(picture, y, values.data());
      float* row = pair.row<float>(y) + part;
      for (int c = 0; c < channels; ++c) {
        const float mean = kernels::summary_mean(summary, channels, c);
        for (std::size_t i = c; i < values.size(); i += channels)
          row[2 * i] = kernels::standardised(values[i], mean, norm);
      }
    }
  });
}

/// The sums of a window's finite elements, which slide in double precision, and the number of the others.
struct WindowSums {
  double sum = 0;
  double squares = 0;
  double faults = 0;

  void add(const WindowSums& other, double sign) {
    sum += sign * other.sum;
    squares += sign * other.squares;
    faults += sign * other.faults;
  }
};

void score_row_cpu(std::span<const WindowSums> columns, const Shape& window, const float* products,
                   float norm, std::span<float> scores) {
  const std::size_t channels = window.channels;
  const double share = 1 / (1.0 * window.width * window.height);
  std::array<WindowSums, 4> sums{};
  for (std::size_t i = 0; i < (window.width - 1) * channels; ++i) sums[i % channels].add(columns[i], 1);
  // Sliding leaves rounding errors in the sums of floats, so less than this share of the largest is flat.
  const double noise = window.type == ElementType::f32 ? 1e-13 : 1e-15;
  double largest = 0;
  for (std::size_t x = 0; x < scores.size(); ++x) {
    double spread = 0;
    double faults = 0;
    for (std::size_t c = 0; c < channels; ++c) {
      sums[c].add(columns[(x + window.width - 1) * channels + c], 1);
      spread += sums[c].squares - sums[c].sum * sums[c].sum * share;
      faults += sums[c].faults;
      largest = std::max(largest, sums[c].squares);
      sums[c].add(columns[x * channels + c], -1);
    }
    const bool is_scored = faults == 0 && spread > noise * largest;
    scores[x] =
        is_scored ? kernels::correlation_score(norm * products[2 * x * channels], static_cast<float>(spread))
                  : 0;
  }
}

void score_cpu(const Image& image, const Shape& window, const Image& products, float norm,
               const Image& target) {
  parallel_strips(target.height(), std::max(64, 2 * window.height), [&](int begin, int end) {
    rows::Row values(row_length(image.shape()));
    std::vector<WindowSums> columns(values.size());
    const auto add_row = [&](int y, double sign) {
      rows::load(image, y, values.data());
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double value = values[i];
        columns[i].add(std::isfinite(value) ? WindowSums{value, value * value, 0} : WindowSums{0, 0, 1},
                       sign);
      }
    };
    for (int y = begin; y < begin + window.height - 1; ++y) add_row(y, 1);
    for (int y = begin; y < end; ++y) {
      add_row(y + window.height - 1, 1);
      score_row_cpu(columns, window, products.row<float>(y), norm,
                    std::span(target.row<float>(y), target.width()));
      add_row(y, -1);
    }
  });
}

void score_by_fft(Stream& stream, const DeviceArray& image, const DeviceArray& pattern,
                  const DeviceArray& pattern_summary, const DeviceArray& target) {
  const auto [width, height, channels, type] = image.shape();
  const DeviceArray summary = summarise(stream, image);
  // The scored shifts never wrap round, so the image needs no margin.
  const DeviceArray pair(stream, {fft_length(width * channels), fft_length(height), 2, ElementType::f32});
  require_indexable(pair);
  if (is_cpu(stream)) {
    const float* facts = on_cpu(stream, summary).row<float>(0);
    const float* pattern_facts = on_cpu(stream, pattern_summary).row<float>(0);
    clear_bytes(stream, bytes_of(pair));
    pack_cpu(on_cpu(stream, image), facts, 0, on_cpu(stream, pair));
    pack_cpu(on_cpu(stream, pattern), pattern_facts, 1, on_cpu(stream, pair));
    const DeviceArray products = correlate_circularly(stream, pair, Whitening::off);
    score_cpu(on_cpu(stream, image), with_type(pattern.shape(), type), on_cpu(stream, products),
              kernels::product_scale(facts, pattern_facts, channels, width, height), on_cpu(stream, target));
    return;
  }
  launch_over(stream, pair.width(), pair.height(),
              kernels::PackTemplatePair{type, image, pattern, summary, pattern_summary, pair,
                                        pixels_of(image), pixels_of(pattern), pixels_of(pair), channels});
  const DeviceArray products = correlate_circularly(stream, pair, Whitening::off);
  const std::size_t count = static_cast<std::size_t>(width) * channels * target.height();
  const Buffer<float> means(stream, count);
  const Buffer<float> spreads(stream, count);
  const int rows = pattern.height() >= 8 ? 8 : 1;
  launch_over(
      stream, width * channels, divide_up(target.height(), rows),
      kernels::SumWindowColumns{type, rows, image, means, spreads, elements_of(image), pattern.height()});
  launch_over(
      stream, target.width(), target.height(),
      kernels::ScoreProducts{products, means, spreads, summary, pattern_summary, target, pixels_of(target),
                             pixels_of(pattern), element_pitch(products), channels});
}

}  // namespace

DeviceArray match_template(Stream& stream, const DeviceArray& image, const DeviceArray& pattern,
                           const DeviceArray& target) {
  require_image(image, "image");
  const Size window{pattern.width(), pattern.height()};
  require_shape(pattern.shape(), with_size(image.shape(), window), "pattern");
  require_size(window, 1, max_window, "pattern");
  const Size size{image.width() - window.width + 1, image.height() - window.height + 1};
  if (size.width < 1 || size.height < 1) {
    fail<InputError>("pattern is {}x{}, and does not fit in the image of {}x{}", window.width, window.height,
                     image.width(), image.height());
  }
  DeviceArray result =
      make_target(stream, target, {size.width, size.height, 1, ElementType::f32}, {image, pattern});
  const DeviceArray weights = lowered(stream, pattern);
  const DeviceArray summary = summarise(stream, weights);
  if (is_cpu(stream) || row_length(pattern.shape()) * window.height > max_direct_elements) {
    score_by_fft(stream, image, weights, summary, result);
    return result;
  }
  launch_over(stream, size.width, divide_up(size.height, kernels::scored_rows),
              kernels::ScoreDirectly{image.shape().type, image, weights, summary, result, pixels_of(result),
                                     pixels_of(weights), element_pitch(image), image.channels()});
  return result;
}

}  // namespace pixmoor
