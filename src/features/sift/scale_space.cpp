// SIFT's Gaussian scale space (Lowe, IJCV 2004, section 3). In its octave's pixels, level i has
//   sigma_i = 1.6 * 2^(i / 3),
// and is the level before it blurred by sqrt(sigma_i^2 - sigma_(i-1)^2). Every other pixel of level 3 starts
// the next octave. The input is taken to have a sigma of 0.5.
#include "features/sift/scale_space.h"

#include <array>
#include <cmath>
#include <utility>

#include "features/sift/scale_space.launch.h"

namespace pixmoor {
namespace {

using kernels::Octave;
using kernels::sift_layers;
using kernels::sift_levels;

// A GPU makes all levels of an octave in one launch if each has at most this many pixels.
constexpr int small_octave = 200'000;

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

using Steps = std::array<Gaussian, sift_levels>;

Steps steps_between_levels() {
  Steps steps;
  for (int i = 1; i < sift_levels; ++i) steps[i] = gaussian_between(sigma_of(i - 1), sigma_of(i));
  return steps;
}

/// For each level after the first, the filter that makes it directly from the first: the convolution of all
/// the steps between them. Only the centre tap and one side are stored.
std::vector<float> whole_taps_of(const Steps& steps) {
  constexpr int reach = 2 * WHOLE_RADIUS;
  std::array<double, reach> whole{1};
  std::vector<float> taps;
  for (const Gaussian& step : std::span(steps).subspan(1)) {
    const std::array before = std::exchange(whole, {});
    for (int x = 0; x < reach; ++x) {
      for (int i = -step.radius; i <= step.radius && x + i < reach; ++i)
        whole[x] += before[std::abs(x + i)] * step.taps.weight[std::abs(i)];
    }
    taps.insert(taps.end(), whole.begin(), whole.begin() + WHOLE_RADIUS + 1);
  }
  return taps;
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

void double_size(Stream& stream, const ScaleSpace& space, const DeviceArray& grey,
                 const Buffer<float>& target) {
  const int pitch = space.octaves.front().pitch;
  if (is_cpu(stream)) {
    double_size_cpu(on_cpu(stream, grey), target.on_cpu(stream).data(), pitch);
    return;
  }
  const int height = grey.height() / space.pictures;
  launch_over(stream, divide_up(grey.width(), 2), height, space.pictures,
              kernels::DoubleSize{.source = grey,
                                  .target = target,
                                  .width = grey.width(),
                                  .height = height,
                                  .target_pitch = pitch,
                                  .target_stride = space.size_each()});
}

void blur_level(Stream& stream, const ScaleSpace& space, const BlurStep& step,
                const Buffer<float>& whole_taps = {}) {
  if (is_cpu(stream)) {
    blur_level_cpu(stream, step);
    return;
  }
  const Octave& octave = step.octave;
  launch(
      stream,
      {divide_up(octave.width, BLUR_COLUMNS(step.radius)), divide_up(octave.height, BLUR_ROWS(step.radius)),
       space.pictures * (step.radius == WHOLE_RADIUS ? sift_levels - 1 : 1)},
      kernels::BlurLevel{.radius = step.radius,
                         .source = step.source,
                         .whole_taps = whole_taps,
                         .target = step.target,
                         .halved = step.halved,
                         .width = octave.width,
                         .height = octave.height,
                         .source_pitch = step.source_pitch,
                         .target_pitch = octave.pitch,
                         .halved_pitch = step.halved.size() > 0 ? kernels::next_octave(octave).pitch : 0,
                         .source_stride = step.source_stride,
                         .target_stride = space.size_each(),
                         .taps = step.taps});
}

}  // namespace

ScaleSpace build_scale_space(Stream& stream, const DeviceArray& grey, bool double_image, int pictures) {
  const int scale = double_image ? 2 : 1;
  const int height = grey.height() / pictures;
  ScaleSpace space{plan_octaves(grey.width(), height, scale), {}, pictures};
  if (space.octaves.empty()) return space;
  const int stride = space.size_each();
  space.levels = Buffer<float>(stream, static_cast<std::size_t>(stride) * pictures);
  // From these levels of the first picture to those of the last.
  const auto level = [&](const Octave& octave, int index, int count = 1) {
    return space.levels.slice(kernels::place_of(octave, index, 0, 0),
                              (pictures - 1) * stride + count * octave.level_size);
  };

  static const Steps steps = steps_between_levels();
  static const std::vector<float> taps_on_host = whole_taps_of(steps);
  const Buffer<float> whole_taps = is_cpu(stream) ? Buffer<float>() : Buffer<float>(stream, taps_on_host);

  const Octave& first = space.octaves.front();
  // The second level is free until the first is done, so the doubled image borrows it.
  if (double_image) double_size(stream, space, grey, level(first, 1));
  constexpr double camera_sigma = 0.5;
  const Gaussian base = gaussian_between(camera_sigma * scale, sigma_of(0));
  blur_level(stream, space,
             {double_image ? level(first, 1) : Buffer<float>(grey),
              double_image ? first.pitch : grey.width(),
              double_image ? stride : grey.width() * height,
              level(first, 0),
              {},
              first,
              base.radius,
              base.taps});

  for (const Octave& octave : space.octaves) {
    const Buffer<float> next =
        &octave != &space.octaves.back() ? level(kernels::next_octave(octave), 0) : Buffer<float>();
    if (!is_cpu(stream) && octave.level_size <= small_octave) {
      blur_level(stream, space,
                 {level(octave, 0),
                  octave.pitch,
                  stride,
                  level(octave, 1, sift_levels - 1),
                  next,
                  octave,
                  WHOLE_RADIUS,
                  {}},
                 whole_taps);
      continue;
    }
    for (int i = 1; i < sift_levels; ++i) {
      blur_level(stream, space,
                 {level(octave, i - 1), octave.pitch, stride, level(octave, i),
                  i == sift_layers ? next : Buffer<float>(), octave, steps[i].radius, steps[i].taps});
    }
  }
  return space;
}

}  // namespace pixmoor
