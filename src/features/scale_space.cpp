#include "features/scale_space.h"

#include <array>
#include <cmath>

#include "features/scale_space.launch.h"

namespace pixmoor {
namespace {

using kernels::Octave;
using kernels::sift_layers;
using kernels::sift_levels;

struct Gaussian {
  int radius = 0;
  kernels::Taps taps{};
};

// The blur that takes an image from one sigma to another, cut off at four sigmas as in OpenCV.
Gaussian gaussian_between(double from, double to) {
  const double sigma = std::sqrt(to * to - from * from);
  const auto density = [&](int i) { return std::exp(-0.5 * i * i / (sigma * sigma)); };
  Gaussian gaussian;
  gaussian.radius = static_cast<int>(std::lround(8 * sigma + 1)) / 2;
  double sum = 0;
  for (int i = -gaussian.radius; i <= gaussian.radius; ++i) sum += density(i);
  for (int i = 0; i <= gaussian.radius; ++i) gaussian.taps.weight[i] = static_cast<float>(density(i) / sum);
  return gaussian;
}

double sigma_of(int level) {
  return kernels::sift_sigma * std::exp2(static_cast<double>(level) / sift_layers);
}

std::vector<Octave> plan_octaves(int width, int height, int scale) {
  // All octaves together are under 4/3 of the first, and a pitch adds under 16 to a width.
  checked_count((std::int64_t{width} * scale + 32) * height * scale * sift_levels * 4 / 3,
                "the image's pyramid");
  std::vector<Octave> octaves;
  for (Octave octave = kernels::make_octave(0, 0, width * scale, height * scale);
       kernels::can_hold_extrema(octave); octave = kernels::next_octave(octave)) {
    octaves.push_back(octave);
  }
  return octaves;
}

void double_size(Stream& stream, const DeviceArray& grey, const Buffer<float>& target, int target_pitch) {
  if (is_cpu(stream)) {
    double_size_cpu(on_cpu(stream, grey), target.on_cpu(stream).data(), target_pitch);
    return;
  }
  launch_over(stream, divide_up(grey.width(), 2), grey.height(),
              kernels::DoubleSize{.source = grey,
                                  .target = target,
                                  .width = grey.width(),
                                  .height = grey.height(),
                                  .target_pitch = target_pitch});
}

void blur_level(Stream& stream, const BlurStep& step) {
  if (is_cpu(stream)) {
    blur_level_cpu(stream, step);
    return;
  }
  const Octave& octave = step.octave;
  launch(stream, {divide_up(octave.width, BLUR_COLUMNS(step.radius)), divide_up(octave.height, BLUR_ROWS)},
         kernels::BlurLevel{.radius = step.radius,
                            .source = step.source,
                            .target = step.target,
                            .halved = step.halved,
                            .width = octave.width,
                            .height = octave.height,
                            .source_pitch = step.source_pitch,
                            .target_pitch = octave.pitch,
                            .halved_pitch = step.halved.size() > 0 ? kernels::next_octave(octave).pitch : 0,
                            .taps = step.taps});
}

}  // namespace

ScaleSpace build_scale_space(Stream& stream, const DeviceArray& grey, bool double_image) {
  const int scale = double_image ? 2 : 1;
  ScaleSpace space{plan_octaves(grey.width(), grey.height(), scale), {}};
  if (space.octaves.empty()) return space;
  space.levels = Buffer<float>(stream, kernels::octave_end(space.octaves.back()));
  const auto level = [&](const Octave& octave, int index) {
    return space.levels.slice(kernels::place_of(octave, index, 0, 0), octave.level_size);
  };

  const Octave& first = space.octaves.front();
  // The second level is free until the first is done, so the doubled image borrows it.
  if (double_image) double_size(stream, grey, level(first, 1), first.pitch);
  constexpr double camera_sigma = 0.5;
  const Gaussian base = gaussian_between(camera_sigma * scale, sigma_of(0));
  blur_level(stream, {double_image ? level(first, 1) : Buffer<float>(grey),
                      double_image ? first.pitch : grey.width(),
                      level(first, 0),
                      {},
                      first,
                      base.radius,
                      base.taps});

  std::array<Gaussian, sift_levels> steps;
  for (int i = 1; i < sift_levels; ++i) steps[i] = gaussian_between(sigma_of(i - 1), sigma_of(i));
  for (const Octave& octave : space.octaves) {
    for (int i = 1; i < sift_levels; ++i) {
      const bool feeds_next = i == sift_layers && &octave != &space.octaves.back();
      blur_level(stream, {level(octave, i - 1), octave.pitch, level(octave, i),
                          feeds_next ? level(kernels::next_octave(octave), 0) : Buffer<float>(), octave,
                          steps[i].radius, steps[i].taps});
    }
  }
  return space;
}

}  // namespace pixmoor
