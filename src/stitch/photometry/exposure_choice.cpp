// Each photo's part of the scene bears a range of exposures: a little either side of the way it was shot, and
// further wherever that makes it better exposed. The scene fits in one exposure if all the ranges meet.
// Exposures here are in stops, as the logarithm of a factor on the light that the gains give.
#include "stitch/photometry/exposure_choice.h"

#include "base/median.h"
#include "base/parallel.h"
#include "colour/encoding.h"

namespace pixmoor {
namespace {

/// A change of this many stops is hardly noticed.
constexpr double slight = 0.3;
/// The roll-off absorbs highlights that are this far above white.
constexpr double headroom = 0.5;

struct ExposureRange {
  double as_shot = 0;
  double low = -slight;  // both from `as_shot`
  double high = slight;
};

ExposureRange range_of(const WarpedImage& image, const Exposure& exposure,
                       const std::array<double, 256>& stops) {
  // A part should not be darkened until its median is further below white than this.
  constexpr double darkest_key = -4.2;
  // Any more would show the noise of its shadows.
  constexpr double most_brightening = 4;
  ExposureRange range{-std::log2(exposure.gain[1])};
  const std::array tints{std::log2(exposure.gain[0] / exposure.gain[1]),
                         std::log2(exposure.gain[2] / exposure.gain[1])};
  std::vector<double> keys;
  std::vector<double> peaks;
  for (std::size_t i = 0; i < image.cells.size(); i += 13) {
    const Cell& cell = image.cells[i];
    if (!cell.is_covered()) continue;
    const double r = cell.squared_radius / 255.0;
    const double vignetting = r * (exposure.vignetting[0] + r * exposure.vignetting[1]) * std::numbers::log2e;
    keys.push_back(stops[(cell.colour[0] + 2 * cell.colour[1] + cell.colour[2]) / 4] - vignetting);
    // What undoing the vignetting adds to the highlights, no other exposure would save.
    if (cell.clipped_channels == 0)
      peaks.push_back(std::max({stops[cell.colour[0]] + tints[0], stops[cell.colour[1]],
                                stops[cell.colour[2]] + tints[1]}) -
                      stops.back());
  }
  if (peaks.empty()) return range;
  range.low = std::min(range.low, darkest_key - median_of(keys));
  range.high = std::min(headroom - quantile_of(peaks, 0.98), most_brightening);
  return range;
}

}  // namespace

void choose_exposure(const LowResWarps& low_res, Photometry& photometry) {
  const kernels::Response response = to_kernel_response(photometry.response);
  std::array<double, 256> stops{};
  for (int level = 0; level < 256; ++level) {
    stops[level] = std::log2(kernels::to_linear(response, std::max(0.5F, static_cast<float>(level)) / 255));
  }
  std::vector<ExposureRange> ranges(low_res.images.size());
  parallel_for(static_cast<int>(ranges.size()),
               [&](int i) { ranges[i] = range_of(low_res.images[i], photometry.exposures[i], stops); });
  double mean = 0;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  for (const auto& [as_shot, low, high] : ranges) {
    mean += as_shot / static_cast<double>(ranges.size());
    lowest = std::max(lowest, as_shot + low);
    highest = std::min(highest, as_shot + high);
  }
  const double overall =
      std::min(std::max(mean, std::min(lowest, highest - slight)), std::max(lowest, highest));
  // The scene does not fit if the photos' mean exposure burns some part of it, or if the brightest exposure
  // that does not leaves another nearly two stops too dark. Then each part may as well come near the way it
  // was shot.
  const double misfit = std::clamp(
      std::max(mean - (highest - headroom) - slight / 3, lowest - highest - 1.8) / slight, 0.0, 1.0);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto& [as_shot, low, high] = ranges[i];
    Exposure& exposure = photometry.exposures[i];
    const double change = std::clamp(overall - as_shot, -slight, std::clamp(high, 0.0, slight));
    for (int c = 0; c < 3 && misfit > 0; ++c)
      exposure.local_gain[c] = std::exp2(misfit * (as_shot + change - overall)) *
                               std::pow(exposure.gain[1] / exposure.gain[c], misfit);
    for (double& gain : exposure.gain) gain *= std::exp2(overall);
  }
}

}  // namespace pixmoor
