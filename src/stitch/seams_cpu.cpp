#include <algorithm>
#include <vector>

#include "runtime/parallel.h"
#include "stitch/seams.h"

namespace pixmoor {
namespace {

using kernels::Claimants;
using kernels::Seam;

void cut_along(const Seam& seam, const std::uint32_t* pixels, const Claimants* claimants, int grid_width,
               std::span<int> owners) {
  const int last = seam.positions - 1;
  std::vector<int> turns(static_cast<std::size_t>(seam.steps) * seam.positions);
  std::vector<int> totals(seam.positions);
  std::vector<int> earlier(seam.positions);
  for (int step = 0; step < seam.steps; ++step) {
    std::swap(totals, earlier);
    for (int i = 0; i <= last; ++i) {
      const int turn =
          kernels::cheapest_turn(earlier[std::max(i - 1, 0)], earlier[i], earlier[std::min(i + 1, last)]);
      turns[step * seam.positions + i] = turn;
      totals[i] = earlier[i + turn] + kernels::seam_cost(pixels, claimants, seam, grid_width, step, i);
    }
  }

  int path = static_cast<int>(std::ranges::min_element(totals) - totals.begin());
  for (int step = seam.steps - 1; step >= 0; --step) {
    for (int i = 0; i <= last; ++i) {
      const int cell = kernels::cell_of(seam.overlap, grid_width, kernels::seam_x(seam, step, i),
                                        kernels::seam_y(seam, step, i));
      if (kernels::is_contested(claimants[cell], seam.overlap)) {
        owners[cell] = i <= path ? seam.overlap.a : seam.overlap.b;
      }
    }
    path += turns[step * seam.positions + path];
  }
}

}  // namespace

void find_seams_cpu(const std::uint32_t* pixels, const Sketch& sketch, std::span<const Seam> seams,
                    std::span<int> owners) {
  const int width = sketch.grid.width;
  std::vector<Claimants> claimants(owners.size());
  parallel_for(sketch.grid.height, [&](int y) {
    for (int x = 0; x < width; ++x) {
      const int cell = y * width + x;
      claimants[cell] = kernels::find_claimants(pixels, sketch.thumbnails.data(),
                                                static_cast<int>(sketch.thumbnails.size()), width, x, y);
      owners[cell] = claimants[cell].first;
    }
  });
  parallel_for(static_cast<int>(seams.size()),
               [&](int i) { cut_along(seams[i], pixels, claimants.data(), width, owners); });
}

}  // namespace pixmoor
