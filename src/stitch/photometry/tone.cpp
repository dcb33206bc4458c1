#include "stitch/photometry/tone.h"

#include "base/median.h"
#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "stitch/photometry/cell_tones.h"
#include "stitch/photometry/smooth_field.h"

namespace pixmoor {
namespace {

// A value up to this does not look clipped.
constexpr float unclipped_level = 240;

kernels::float4 colour_of(const std::uint8_t* rgb) {
  return {static_cast<float>(rgb[0]), static_cast<float>(rgb[1]), static_cast<float>(rgb[2]), 0};
}

void spread_local_gains(std::span<const Camera> cameras, const Photometry& photometry,
                        std::span<PhotoTone> tones) {
  // The change from one photo to the next is spread over all the way between their middles, so that a clear
  // sky shows no band.
  constexpr double sigma = 0.26;
  constexpr int nodes = 17;
  if (std::ranges::all_of(photometry.exposures,
                          [](const Exposure& one) { return one.local_gain == Exposure().local_gain; }))
    return;
  std::vector<Sites> sites;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    Sites& own = sites.emplace_back(std::vector{cameras[i].centre()});
    for (const double gain : photometry.exposures[i].local_gain)
      own.values.push_back(static_cast<float>(std::log(gain) / photometry.response.gamma));
  }
  // Smoothing draws each photo towards its neighbours. Asking for as much again the other way undoes most of
  // that.
  const SmoothField blurred(cameras, sites, 3, sigma);
  parallel_for(static_cast<int>(sites.size()), [&](int photo) {
    const std::vector<float> got = blurred.at(photo, cameras[photo].centre());
    for (int c = 0; c < 3; ++c) sites[photo].values[c] = 2 * sites[photo].values[c] - got[c];
  });
  const SmoothField field(cameras, std::move(sites), 3, sigma);
  parallel_for(static_cast<int>(tones.size()), [&](int photo) {
    GainGrid& grid = tones[photo].exposure_gains = {nodes, nodes};
    field.sample(photo, nodes, nodes, [&](std::span<const float> logarithms) {
      grid.cells.push_back({std::exp(logarithms[0]), std::exp(logarithms[1]), std::exp(logarithms[2])});
    });
  });
}

/// At a sample of a photo's places, the top that would show each as no nearer to clipping than the photo
/// does. Burnt white asks for none, since compressing it would bring back no detail.
std::vector<double> exposed_peaks(const ImageInfo& photo, const Camera& camera, const PhotoTone& tone) {
  constexpr int step = 5;
  const Image& small = photo.thumbnail;
  const double squared_limit = std::pow(camera.usable_radius(), 2);
  std::vector<double> peaks{0};
  for (int y = 0; y < small.height(); y += step) {
    for (int x = y / step % step; x < small.width(); x += step) {
      const Point pixel{rescaled(x, 1.0 * camera.width / small.width()),
                        rescaled(y, 1.0 * camera.height / small.height())};
      if (squared_distance(pixel, camera.centre()) > squared_limit) continue;
      const kernels::float4 colour = colour_of(small.row(y) + 3 * x);
      const bool is_burnt = std::min({colour.x, colour.y, colour.z}) > unclipped_level;
      const float limit = kernels::rolled_off(kernels::shoulder_level, -tone.curve.shoulder,
                                              std::max(kernels::brightest_of(colour), unclipped_level));
      const float exposed =
          kernels::brightest_of(kernels::exposed_colour(tone.curve, tone.gains_at(camera, pixel), colour));
      peaks.push_back(is_burnt ? 0 : exposed * tone.curve.white / limit);
    }
  }
  return peaks;
}

/// Gives all the tones the top that keeps `white_fraction` of the panorama below white, and nearly as much of
/// each photo.
void fit_highlights(std::span<PhotoTone> tones, std::span<const ImageInfo* const> photos,
                    std::span<const Camera> cameras, double white_fraction) {
  std::vector<std::vector<double>> peaks(tones.size());
  std::vector<double> tops(tones.size());
  parallel_for(static_cast<int>(tones.size()), [&](int i) {
    peaks[i] = exposed_peaks(*photos[i], cameras[i], tones[i]);
    tops[i] = quantile_of(peaks[i], std::pow(white_fraction, 3));
  });
  std::vector<double> all;
  for (const std::vector<double>& own : peaks) all.insert(all.end(), own.begin(), own.end());
  const auto peak = static_cast<float>(std::max(quantile_of(all, white_fraction), std::ranges::max(tops)));
  // All photos get the same curve, so that they still agree at the seams.
  for (PhotoTone& tone : tones) set_top(tone.curve, peak);
}

}  // namespace

kernels::Tone tone_of(const Exposure& exposure, const ResponseCurve& response) {
  kernels::Tone tone = identity_tone;
  tone.offset = static_cast<float>(255 * response.offset);
  tone.shoulder = static_cast<float>(response.shoulder / 255);
  tone.white = tone.knee = kernels::rolled_off(kernels::shoulder_level, -tone.shoulder, kernels::full_level);
  // Near black the curve is straight, so values there must be multiplied by the gain in light itself.
  const double light = exposure.gain[1] * exposure.local_gain[1];
  const double green = std::pow(light, 1 / response.gamma);
  tone.toe_slope =
      static_cast<float>(std::abs(green - 1) > 1e-6 ? (light - green) / (green - 1) : response.gamma - 1);
  // The Taylor series of exp(a r^2 + b r^4) in r^2, with its last term chosen to be exact in the corners.
  const double a = -exposure.vignetting[0] / response.gamma;
  const double b = -exposure.vignetting[1] / response.gamma;
  tone.falloff[0] = static_cast<float>(a);
  tone.falloff[1] = static_cast<float>(b + a * a / 2);
  tone.falloff[2] = static_cast<float>(std::exp(a + b) - 1 - a - tone.falloff[1]);
  for (int c = 0; c < 3; ++c)
    tone.gain[c] = static_cast<float>(std::pow(exposure.gain[c], 1 / response.gamma));
  return tone;
}

void set_top(kernels::Tone& tone, float top) {
  constexpr float lowest_knee = 150;
  tone.top = std::max(top, tone.white);
  tone.knee = tone.white;
  tone.compression = 0;
  if (top < tone.white + 1) return;
  tone.knee = std::max(lowest_knee, tone.white - 1.5F * (top - tone.white));
  tone.compression = 1 / (tone.white - tone.knee) - 1 / (top - tone.knee);
}

std::vector<PhotoTone> fit_tones(LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                                 std::span<const Camera> cameras, const Photometry& photometry,
                                 double white_fraction) {
  // The noise of a camera's black, in levels. Linear data has its shadows there.
  const float noise_floor = photometry.response.gamma > 1.5 ? 8 : 0;
  std::vector<PhotoTone> tones;
  for (const Exposure& exposure : photometry.exposures)
    tones.emplace_back(tone_of(exposure, photometry.response)).curve.noise_floor = noise_floor;
  spread_local_gains(cameras, photometry, tones);
  fit_highlights(tones, photos, cameras, white_fraction);
  parallel_for(static_cast<int>(tones.size()), [&](int photo) {
    constexpr int cells_in_a_strip = 8192;
    const std::span<Cell> cells = low_res.images[photo].cells;
    parallel_strips(static_cast<int>(cells.size()), cells_in_a_strip, [&](int begin, int end) {
      correct_cells(cells.subspan(begin, end - begin), tones[photo]);
    });
  });
  return tones;
}

}  // namespace pixmoor
