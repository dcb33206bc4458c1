// Tone mapping by a base and a detail layer (Durand and Dorsey, "Fast Bilateral Filtering for the Display of
// High-Dynamic-Range Images", 2002). The base is the bilateral filter of the brightness in stops, found from
// local histograms of the thumbnails. It alone is compressed, so detail keeps its contrast, and a bright sky
// casts no halo.
#include "stitch/development/range_compression.h"

#include "base/median.h"
#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "stitch/photometry/smooth_field.h"
#include "stitch/photometry/tone.h"

namespace pixmoor {
namespace {

constexpr int bins = 48;
constexpr int nodes = 33;
constexpr int block_side = 8;  // in a thumbnail's pixels
// The bilateral filter's widths, as a fraction of a photo's diagonal and in stops.
constexpr double spatial_sigma = 0.03;
constexpr double range_sigma = 3;

/// A pixel of a thumbnail.
struct Sample {
  Point pixel;
  int block;
  double stops;
};

double to_stops(double level, double gamma) { return gamma * std::log2(level / 255); }

kernels::float4 levels_at(const ImageInfo& photo, const Sample& sample) {
  const Image& small = photo.thumbnail;
  const std::uint8_t* rgb =
      small.row(static_cast<int>((sample.pixel.y + 0.5) * small.height() / photo.shape.height)) +
      3 * static_cast<int>((sample.pixel.x + 0.5) * small.width() / photo.shape.width);
  return {static_cast<float>(rgb[0]), static_cast<float>(rgb[1]), static_cast<float>(rgb[2]), 0};
}

kernels::float4 gains_at(const kernels::ToneMap& map, const Sample& sample) {
  return kernels::gains_of_pixel(map, static_cast<float>(sample.pixel.x), static_cast<float>(sample.pixel.y));
}

std::vector<Sample> samples_of(const ImageInfo& photo, const Camera& camera, const kernels::ToneMap& map) {
  // The rim of a round image fades to black.
  const double squared_limit = std::pow(0.95 * camera.usable_radius(), 2);
  const Image& small = photo.thumbnail;
  std::vector<Sample> samples;
  for (int y = 0; y < small.height(); y += 2) {
    for (int x = y / 2 % 2 % small.width(); x < small.width(); x += 2) {
      Sample sample{{rescaled(x, 1.0 * camera.width / small.width()),
                     rescaled(y, 1.0 * camera.height / small.height())},
                    y / block_side * small.width() + x / block_side,
                    0};
      const bool is_masked = !photo.thumbnail_mask.shape().empty() && photo.thumbnail_mask.row(y)[x] < 255;
      const kernels::float4 levels = levels_at(photo, sample);
      if (is_masked || kernels::brightest_of(levels) == 0 ||
          squared_distance(sample.pixel, camera.centre()) > squared_limit)
        continue;
      sample.stops = to_stops(kernels::brightness_of(gains_at(map, sample), levels), photo.coding.gamma);
      samples.push_back(sample);
    }
  }
  std::ranges::stable_sort(samples, {}, &Sample::block);
  return samples;
}

/// What the base becomes, in stops. Both ends bend towards the pivot, where the slope is 1.
class BaseCurve {
 public:
  /// The brightest part of a scene that overflows is shown as the value `highest`.
  BaseCurve(std::vector<double> stops, const Curve& display, double highest) {
    const auto shown_as = [&](double value) { return std::log2(display(value) / display.white()); };
    const double pivot = pivot_ = shown_as(0.46);
    const double median = median_of(stops);
    const double dark = quantile_of(stops, 0.03);
    const double bright = quantile_of(stops, 0.99);
    // Light may come in any unit, and a middle exposure may be far too dark.
    shift_ = std::clamp(median, -7.0, -0.8) - median;
    shift_ += std::max(0.0, std::min(-1 - bright, pivot - median) - shift_);
    // Nothing else is done to a scene that fits, and all of it to one that overflows by two stops.
    const double overflow = std::clamp((bright + shift_ - 0.2) / 2, 0.0, 1.0);
    shift_ += 0.7 * overflow * std::clamp(pivot - median - shift_, -3.0, 3.0);
    const auto compression = [](double from, double to) { return from > to ? 1 / to - 1 / from : 0; };
    highlights_ = compression(bright + shift_ - pivot, std::lerp(0.2, shown_as(highest), overflow) - pivot);
    shadows_ = overflow * compression(pivot - dark - shift_, pivot - shown_as(0.22));
    // The display's shoulder flattens what is bright, so there the detail is strengthened.
    detail_ = 0.25 * overflow;
    first = quantile_of(stops, 0.001) - 2;
    step = (std::ranges::max(stops) + 2 - first) / (bins - 1);
  }

  /// In stops too, for a brightness that has that base.
  double gain(double own, double base) const {
    const double away = base + shift_ - pivot_;
    // Lifting the shadows any more would show their noise.
    constexpr double most_lift = 2;
    return shift_ + std::min(most_lift, away / (1 + (away > 0 ? highlights_ : -shadows_) * away) - away) +
           detail_ * std::clamp(away, 0.0, 1.0) * std::clamp(own - base, -range_sigma, 1.0);
  }

  double first = 0;  ///< The bins of brightness that span the scene.
  double step = 1;

 private:
  double pivot_ = 0;  // middle grey
  double shift_ = 0;
  double highlights_ = 0;
  double shadows_ = 0;
  double detail_ = 0;
};

Sites histograms_of(std::span<const Sample> samples, const BaseCurve& curve) {
  Sites sites;
  for (auto begin = samples.begin(), end = begin; begin != samples.end(); begin = end) {
    end = std::find_if(begin, samples.end(),
                       [&](const Sample& sample) { return sample.block != begin->block; });
    sites.pixels.push_back({(begin->pixel.x + end[-1].pixel.x) / 2, (begin->pixel.y + end[-1].pixel.y) / 2});
    sites.values.resize(sites.values.size() + bins);
    for (const Sample& sample : std::span(begin, end)) {
      const double place = std::clamp((sample.stops - curve.first) / curve.step, 0.0, bins - 1.001);
      float* bin = &sites.values[sites.values.size() - bins + static_cast<int>(place)];
      const auto share = static_cast<float>(place - std::floor(place));
      bin[0] += 1 - share;
      bin[1] += share;
    }
  }
  return sites;
}

/// Appends the gains, on coded values, of a node that has this histogram round it.
void append_gains(std::span<const float> histogram, const BaseCurve& curve, double gamma,
                  std::vector<float>& numbers) {
  // A brightness that is rare nearby is its own base. There are 16 samples in a block.
  constexpr double own_weight = 0.5;
  std::array<double, bins> weights{};
  for (int gap = 0; gap < bins; ++gap)
    weights[gap] = std::exp(-std::pow(gap * curve.step / range_sigma, 2) / 2);
  for (int bin = 0; bin < bins; ++bin) {
    double total = own_weight;
    double sum = own_weight * bin;
    for (int other = 0; other < std::ssize(histogram); ++other) {
      total += histogram[other] * weights[std::abs(other - bin)];
      sum += histogram[other] * weights[std::abs(other - bin)] * other;
    }
    numbers.push_back(static_cast<float>(std::exp2(
        curve.gain(curve.first + curve.step * bin, curve.first + curve.step * sum / total) / gamma)));
  }
}

kernels::ToneMap parameters_of(const ImageInfo& photo, const Camera& camera, Exposure exposure) {
  for (double& gain : exposure.gain) gain *= photo.coding.scale;
  kernels::ToneMap map{};
  map.tone = tone_of(exposure, {photo.coding.gamma, 0});
  map.width = camera.width;
  map.height = camera.height;
  map.centre_x = static_cast<float>(camera.centre().x);
  map.centre_y = static_cast<float>(camera.centre().y);
  map.squared_half_diagonal = static_cast<float>(camera.squared_half_diagonal());
  map.columns = map.rows = nodes;
  map.bins = bins;
  map.whitening = static_cast<float>(0.6 * photo.coding.gamma);
  return map;
}

double mapped_peak(const ImageInfo& photo, const PhotoToneMap& map, const Sample& sample) {
  const kernels::float4 gains = gains_at(map.parameters, sample);
  const kernels::float4 levels = levels_at(photo, sample);
  // Compressing what all the frames have clipped would bring back no detail.
  if (kernels::brightest_of(levels) > Cell::clipped_level) return 0;
  return kernels::brightest_of(kernels::exposed_colour(map.parameters.tone, gains, levels)) *
         kernels::grid_gain(map.parameters, map.numbers.data(), static_cast<float>(sample.pixel.x),
                            static_cast<float>(sample.pixel.y), kernels::brightness_of(gains, levels));
}

}  // namespace

std::vector<PhotoToneMap> compress_range(std::span<const ImageInfo* const> photos,
                                         std::span<const Camera> cameras, std::span<const Exposure> exposures,
                                         const Curve& display, bool is_local, double white_fraction) {
  const int count = static_cast<int>(photos.size());
  const double gamma = photos[0]->coding.gamma;
  std::vector<PhotoToneMap> maps(count);
  std::vector<std::vector<Sample>> samples(count);
  parallel_for(count, [&](int i) {
    maps[i].parameters = parameters_of(*photos[i], cameras[i], exposures[i]);
    samples[i] = samples_of(*photos[i], cameras[i], maps[i].parameters);
  });
  std::vector<double> stops;
  for (const std::vector<Sample>& own : samples)
    std::ranges::transform(own, std::back_inserter(stops), &Sample::stops);
  if (stops.empty()) stops.push_back(0);
  // The base leaves room for detail above it. A bright part with none, such as a hazy sky, is then raised, or
  // it would look grey.
  constexpr double highest_base = 0.7;
  constexpr double least_peak = 0.92;
  const BaseCurve first(stops, display, highest_base);
  std::vector<Sites> sites(count);
  for (int i = 0; i < count && is_local; ++i) sites[i] = histograms_of(samples[i], first);
  const SmoothField field(cameras, std::move(sites), bins, spatial_sigma);
  const Curve encoding = display.inverse(gamma);
  const auto fill_grids = [&](const BaseCurve& curve) {
    parallel_for(count, [&](int i) {
      maps[i].parameters.bin_scale = static_cast<float>(gamma * std::numbers::log2e / curve.step);
      maps[i].parameters.bin_shift = static_cast<float>((to_stops(1, gamma) - curve.first) / curve.step);
      maps[i].numbers = encoding.table;
      field.sample(i, nodes, nodes, [&](std::span<const float> histogram) {
        append_gains(histogram, curve, gamma, maps[i].numbers);
      });
    });
    std::vector<double> peaks{0};
    for (int i = 0; i < count; ++i) {
      for (const Sample& sample : samples[i]) peaks.push_back(mapped_peak(*photos[i], maps[i], sample));
    }
    return quantile_of(peaks, white_fraction);
  };
  double top = fill_grids(first);
  if (const double lack = least_peak - encoding(top / 255); lack > 0)
    top = fill_grids({stops, display, std::min(least_peak, highest_base + lack)});
  for (PhotoToneMap& map : maps) set_top(map.parameters.tone, static_cast<float>(top));
  return maps;
}

}  // namespace pixmoor
