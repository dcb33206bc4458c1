#include "stitch/development/light_coding.h"

#include "base/median.h"
#include "base/parallel.h"

namespace pixmoor {
namespace {

/// What is not a number is black.
std::vector<float> row_of(const Image& image, int y) {
  std::vector<float> values(static_cast<std::size_t>(image.width()) * image.channels());
  if (image.shape().type == ElementType::f32) {
    std::copy_n(image.row<float>(y), values.size(), values.begin());
  } else {
    std::transform(image.row<std::uint16_t>(y), image.row<std::uint16_t>(y) + values.size(), values.begin(),
                   kernels::from_half);
  }
  for (float& value : values) value = value > 0 ? value : 0;
  return values;
}

}  // namespace

LightCoding choose_coding(double median, double white) {
  constexpr double dimmest_median = 0.2;
  LightCoding coding{2, white};
  while (coding.gamma < 8 && median < white * std::pow(dimmest_median, coding.gamma)) coding.gamma *= 2;
  return coding;
}

LightCoding encode_light(Photo& photo, bool clips_at_1) {
  // The brightest light of any other photo gets this share of white.
  constexpr double brightest_value = 0.84;
  const Image light = photo.image;
  std::vector<float> peaks(light.height());
  std::vector<double> samples(light.height());
  parallel_for(light.height(), [&](int y) {
    const std::vector<float> row = row_of(light, y);
    for (const float value : row) peaks[y] = std::isfinite(value) ? std::max(peaks[y], value) : peaks[y];
    samples[y] = row[(y * std::size_t{7919}) % row.size()];
  });
  const double peak = clips_at_1 ? 1 : std::max(1e-20F, std::ranges::max(peaks));
  std::erase(samples, 0.0);
  LightCoding coding = choose_coding(samples.empty() ? peak : median_of(samples), peak);
  if (!clips_at_1) coding.scale /= std::pow(brightest_value, coding.gamma);
  photo.image = Image({light.width(), light.height(), light.channels(), ElementType::u16});
  parallel_for(light.height(), [&, factor = static_cast<float>(1 / coding.scale)](int y) {
    std::vector<float> row = row_of(light, y);
    for (float& value : row) value = std::min(value * factor, 1.0F);
    for (int root = 1; root < coding.gamma; root *= 2) {
      for (float& value : row) value = std::sqrt(value);
    }
    std::ranges::transform(row, photo.image.row<std::uint16_t>(y),
                           [](float value) { return static_cast<std::uint16_t>(65535 * value + 0.5F); });
  });
  return coding;
}

}  // namespace pixmoor
