// SIFT's Gaussian scale space (Lowe, IJCV 2004, section 3). In its octave's pixels, level i has
//   sigma_i = 1.6 * 2^(i / 3),
// and is the level before it blurred by sqrt(sigma_i^2 - sigma_(i-1)^2). Every other pixel of level 3 starts
// the next octave. The input is taken to have a sigma of 0.5.
#include "features/sift/scale_space.h"

#include <array>
#include <cmath>

#include "features/sift/scale_space.launch.h"

namespace pixmoor {
namespace {

using kernels::Octave;
using kernels::sift_layers;
using kernels::sift_levels;

// A GPU makes levels 1 to 3 of an octave in one launch if each has at most this many pixels.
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

/// The blur that makes a level from the one before, or the first from the image.
const Gaussian& gaussian_to(int level, bool double_image) {
  static const auto steps = [] {
    constexpr double camera_sigma = 0.5;
    std::array<Gaussian, sift_levels + 1> all;
    all.front() = gaussian_between(camera_sigma, sigma_of(0));
    all.back() = gaussian_between(2 * camera_sigma, sigma_of(0));
    for (int i = 1; i < sift_levels; ++i) all[i] = gaussian_between(sigma_of(i - 1), sigma_of(i));
    return all;
  }();
  return level == 0 && double_image ? steps.back() : steps[level];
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

void build_on_cpu(Stream& stream, const ScaleSpace& space, const DeviceArray& grey, bool double_image) {
  const auto level = [&](const Octave& octave, int index) {
    return space.levels.slice(kernels::place_of(octave, index, 0, 0), octave.level_size);
  };
  const auto blur = [&](const Buffer<float>& source, int pitch, const Octave& octave, int index) {
    const auto& [radius, taps] = gaussian_to(index, double_image);
    const bool feeds_next = index == sift_layers && &octave != &space.octaves.back();
    blur_level_cpu(stream, {source, pitch, level(octave, index),
                            feeds_next ? level(kernels::next_octave(octave), 0) : Buffer<float>(), octave,
                            radius, taps});
  };
  const Octave& first = space.octaves.front();
  if (double_image) {
    // The second level is free until the first is done, so the doubled image borrows it.
    double_size_cpu(on_cpu(stream, grey), level(first, 1).on_cpu(stream).data(), first.pitch);
    blur(level(first, 1), first.pitch, first, 0);
  } else {
    blur(Buffer<float>(grey), grey.width(), first, 0);
  }
  for (const Octave& octave : space.octaves) {
    for (int i = 1; i < sift_levels; ++i) blur(level(octave, i - 1), octave.pitch, octave, i);
  }
}

/// The logarithm of the passes that each workgroup makes. Taller tiles read fewer rows twice, but there must
/// be enough of them to fill a large card.
int log_passes_for(int tiles_of_one_pass) {
  constexpr int least_tiles = 1000;
  int log_passes = 0;
  while (log_passes < 3 && tiles_of_one_pass >> (log_passes + 1) >= least_tiles) ++log_passes;
  return log_passes;
}

void blur_level(Stream& stream, const ScaleSpace& space, const Buffer<float>& source, const Octave& octave,
                int step, const kernels::Taps& taps) {
  const int across = divide_up(octave.width, BLUR_COLUMNS(step));
  const int down = divide_up(octave.height, BLUR_ROWS(step));
  const int log_passes = step == THREE_LEVELS ? 0 : log_passes_for(across * down * space.pictures);
  launch(
      stream,
      {across, divide_up(down, 1 << log_passes), space.pictures * (step == THREE_LEVELS ? sift_layers : 1)},
      kernels::BlurLevel{step, source, space.levels, octave, space.size_each(), log_passes, taps});
}

void blur_last_levels(Stream& stream, const ScaleSpace& space) {
  const auto tiles_with = [&](int log_passes) {
    int tiles = 0;
    for (const Octave& octave : space.octaves) tiles += kernels::last_tiles(octave, log_passes);
    return tiles;
  };
  const int log_passes = log_passes_for(tiles_with(0) * space.pictures);
  const int tiles = tiles_with(log_passes);
  Grid grid = linear_grid(tiles);
  grid.z = space.pictures;
  launch(stream, grid,
         kernels::BlurLastLevels{space.levels, space.levels, space.octaves.front(), space.size_each(), tiles,
                                 log_passes});
}

void build_on_gpu(Stream& stream, const ScaleSpace& space, const DeviceArray& grey, bool double_image) {
  blur_level(stream, space, Buffer<float>(grey), space.octaves.front(),
             double_image ? FROM_DOUBLED_GREY : FROM_GREY, gaussian_to(0, double_image).taps);
  for (const Octave& octave : space.octaves) {
    if (octave.level_size <= small_octave) {
      blur_level(stream, space, space.levels, octave, THREE_LEVELS, {});
    } else {
      for (int i = 1; i <= sift_layers; ++i)
        blur_level(stream, space, space.levels, octave, i, gaussian_to(i, double_image).taps);
    }
  }
  blur_last_levels(stream, space);
}

}  // namespace

ScaleSpace build_scale_space(Stream& stream, const DeviceArray& grey, bool double_image, int pictures) {
  ScaleSpace space{plan_octaves(grey.width(), grey.height() / pictures, double_image ? 2 : 1), {}, pictures};
  if (space.octaves.empty()) return space;
  space.levels = Buffer<float>(stream, static_cast<std::size_t>(space.size_each()) * pictures);
  (is_cpu(stream) ? build_on_cpu : build_on_gpu)(stream, space, grey, double_image);
  return space;
}

}  // namespace pixmoor
