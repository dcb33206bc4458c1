#include "stitch/development/light_coding.h"

#include "base/median.h"
#include "base/parallel.h"
#include "io/image/pixel_forms.h"

namespace pixmoor {
namespace {

/// What is not finite counts as 0.
std::vector<float> row_of(const Image& image, int y) {
  std::vector<float> values(static_cast<std::size_t>(image.width()) * image.channels());
  with_sample_type(image.shape().type,
                   [&]<class T>(T /*type*/) { std::copy_n(image.row<T>(y), values.size(), values.begin()); });
  for (float& value : values) value = std::isfinite(value) ? value : 0;
  return values;
}

LightCoding coding_for(const Image& image, bool clips_at_1) {
  // The brightest light of any other photo gets this share of white.
  constexpr double brightest_value = 0.84;
  struct Row {
    float low;
    float high;
    bool is_whole;
    std::ptrdiff_t at_high;
  };
  std::vector<Row> rows(image.height());
  std::vector<double> samples(image.height());
  parallel_for(image.height(), [&](int y) {
    const std::vector<float> row = row_of(image, y);
    const auto [low, high] = std::ranges::minmax(row);
    rows[y] = {low, high, std::ranges::all_of(row, [](float value) { return value == std::floor(value); }),
               std::ranges::count(row, high)};
    samples[y] = row[(y * std::size_t{7919}) % row.size()];
  });
  const double low = std::ranges::min(rows, {}, &Row::low).low;
  const double high = std::ranges::max(rows, {}, &Row::high).high;
  if (!clips_at_1 &&
      ((high > 1 && std::ranges::all_of(rows, &Row::is_whole)) || (low < 0 && image.channels() == 1)))
    return coding_of_range(low, high);
  const double peak = clips_at_1 ? 1 : std::max(1e-20, high);
  std::erase_if(samples, [](double sample) { return sample <= 0; });
  LightCoding coding = choose_coding(samples.empty() ? peak : median_of(samples), peak);
  // Light that many pixels share as their highest has been clipped there.
  double at_high = 0;
  for (const Row& row : rows) at_high += row.high == high ? static_cast<double>(row.at_high) : 0;
  if (!clips_at_1 && at_high < 16 + 1e-3 * image.width() * image.height())
    coding.scale /= std::pow(brightest_value, coding.gamma);
  return coding;
}

}  // namespace

LightCoding choose_coding(double median, double white) {
  constexpr double dimmest_median = 0.2;
  LightCoding coding{2, white, 0, white};
  while (coding.gamma < 8 && median < white * std::pow(dimmest_median, coding.gamma)) coding.gamma *= 2;
  return coding;
}

LightCoding coding_of_range(double low, double high) {
  return {1, 65535 * std::exp2(std::ceil(std::log2(std::max(high - low, 1e-20) / 65535))), low, high};
}

LightCoding encode_light(Photo& photo, bool clips_at_1) {
  const Image light = photo.image;
  const LightCoding coding = coding_for(light, clips_at_1);
  photo.image = Image({light.width(), light.height(), light.channels(), ElementType::u16});
  parallel_for(light.height(), [&, factor = static_cast<float>(1 / coding.scale)](int y) {
    std::vector<float> row = row_of(light, y);
    for (float& value : row)
      value = std::clamp((value - static_cast<float>(coding.floor)) * factor, 0.0F, 1.0F);
    for (int root = 1; root < coding.gamma; root *= 2) {
      for (float& value : row) value = std::sqrt(value);
    }
    std::ranges::transform(row, photo.image.row<std::uint16_t>(y),
                           [](float value) { return static_cast<std::uint16_t>(65535 * value + 0.5F); });
  });
  return coding;
}

}  // namespace pixmoor
