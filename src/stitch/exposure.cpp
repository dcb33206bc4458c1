#include "stitch/exposure.h"

#include "geometry/solvers.h"
#include "runtime/parallel.h"
#include "stitch/exposure.launch.h"

namespace pixmoor {
namespace {

// Ties each gain weakly to 1, as a share of its photo's overlaps, so that errors cannot add up along a row.
constexpr double pull_to_one = 0.01;
// And more for each white cell: no gain can restore a burnt-out sky, and a strong one shows up its noise.
constexpr double pull_of_white = 0.5;

void sum_overlaps_cpu(const std::uint32_t* pixels, const std::vector<kernels::Overlap>& overlaps,
                      std::span<int> sums) {
  parallel_for(static_cast<int>(overlaps.size()), [&](int index) {
    const kernels::Overlap& overlap = overlaps[index];
    std::array<int, OVERLAP_SUMS> own{};
    for (int y = 0; y < overlap.height; ++y) {
      for (int x = 0; x < overlap.width; ++x) {
        const std::uint32_t a = kernels::pixel_of_a(pixels, overlap, x, y);
        const std::uint32_t b = kernels::pixel_of_b(pixels, overlap, x, y);
        if (!kernels::both_cover(a, b)) continue;
        for (int i = 0; i < OVERLAP_SUMS; ++i) own[i] += kernels::overlap_term(a, b, i);
      }
    }
    std::ranges::copy(own, &sums[index * OVERLAP_SUMS]);
  });
}

std::vector<int> sum_overlaps(Stream& stream, const Sketch& sketch) {
  const int count = static_cast<int>(sketch.overlaps.size());
  const Buffer<int> sums(stream, sketch.overlaps.size() * OVERLAP_SUMS);
  if (is_cpu(stream)) {
    sum_overlaps_cpu(sketch.pixels.on_cpu(stream).data(), sketch.overlaps, sums.on_cpu(stream));
  } else {
    sums.clear(stream);
    launch(stream, linear_grid(count),
           kernels::SumOverlaps{.pixels = sketch.pixels,
                                .overlaps = Buffer<kernels::Overlap>(stream, sketch.overlaps),
                                .sums = sums,
                                .count = count});
  }
  return sums.read(stream);
}

// Least squares on logarithms, which does not favour darkening everything.
std::vector<double> solve_channel(const Sketch& sketch, const std::vector<int>& sums, int channel) {
  NormalEquations equations(static_cast<int>(sketch.thumbnails.size()));
  for (int i = 0; i < equations.size; ++i) equations.at(i, i) = 1;
  for (std::size_t i = 0; i < sketch.overlaps.size(); ++i) {
    const kernels::Overlap& overlap = sketch.overlaps[i];
    const int* own = &sums[i * OVERLAP_SUMS];
    const double cells = own[kernels::sum_of_cells];
    if (cells == 0) continue;
    // One grey level added to each mean keeps the ratio of two black channels at 1.
    const double brighter_b = std::log((own[3 + channel] + cells) / (own[channel] + cells));
    equations.at(overlap.a, overlap.a) += cells + pull_of_white * own[kernels::sum_of_whites];
    equations.at(overlap.b, overlap.b) += cells + pull_of_white * own[kernels::sum_of_whites + 1];
    equations.at(overlap.b, overlap.a) -= cells;
    equations.right[overlap.a] += cells * brighter_b;
    equations.right[overlap.b] -= cells * brighter_b;
  }
  // The matrix is diagonally dominant, so it always has a solution.
  std::vector<double> gains = equations.solve(pull_to_one).value_or(std::vector<double>(equations.size));
  for (double& gain : gains) gain = std::exp(gain);
  return gains;
}

}  // namespace

std::vector<Gain> find_gains(Stream& stream, const Sketch& sketch) {
  const std::vector<int> sums = sum_overlaps(stream, sketch);
  const std::array channels{solve_channel(sketch, sums, 0), solve_channel(sketch, sums, 1),
                            solve_channel(sketch, sums, 2)};
  std::vector<Gain> gains(sketch.thumbnails.size());
  for (std::size_t i = 0; i < gains.size(); ++i) gains[i] = {channels[0][i], channels[1][i], channels[2][i]};
  return gains;
}

}  // namespace pixmoor
