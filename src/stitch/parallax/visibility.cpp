// The cost of a seam is the colour difference that remains after the flow, plus what speaks against the flow:
// low confidence, and breaks in it, which are the edges of near things. Those two count only as far as there
// is detail to show them. The cost then spreads sideways, since a seam between the two places of a near thing
// would double it or lose it, though the pictures agree there.
#include "stitch/parallax/visibility.h"

#include "base/parallel.h"

namespace pixmoor {
namespace {

using kernels::ComparedCell;

/// The larger second difference of the flow, in pixels. It is 0 on any flat surface.
float flow_break(const Raster<ComparedCell>& cells, int x, int y) {
  constexpr int reach = 2;
  const ComparedCell& own = cells.at(x, y);
  const auto between = [&](const ComparedCell& before, const ComparedCell& after) {
    return std::min(before.confidence, after.confidence) < 0
               ? 0
               : std::abs(before.shift_x + after.shift_x - 2 * own.shift_x) +
                     std::abs(before.shift_y + after.shift_y - 2 * own.shift_y);
  };
  return std::max(
      between(cells.at(std::max(x - reach, 0), y), cells.at(std::min(x + reach, cells.width - 1), y)),
      between(cells.at(x, std::max(y - reach, 0)), cells.at(x, std::min(y + reach, cells.height - 1))));
}

float flaw_at(const Raster<ComparedCell>& cells, int x, int y) {
  // Slopes below this are noise, and resampling alone leaves this share of them.
  constexpr float noise_slope = 6;
  constexpr float resampling_share = 0.3F;
  const ComparedCell& cell = cells.at(x, y);
  const float slope = std::sqrt(cell.xx + cell.yy);
  const float detail = std::clamp((slope - noise_slope) / 20, 0.0F, 1.0F);
  const float doubt = 25 * std::max(0.0F, 1 - cell.confidence / 0.6F) +
                      std::clamp(8 * (flow_break(cells, x, y) - 1), 0.0F, 60.0F);
  return std::max(0.0F, cell.detail_difference - resampling_share * slope) + detail * doubt;
}

/// Raises each value to its neighbours' times `decay`, in both senses of both axes.
void spread(Raster<float>& values, float decay) {
  const int width = values.width;
  float* cells = values.cells.data();
  for (int y = 0; y < values.height; ++y) {
    float* row = cells + y * width;
    for (int x = 1; x < width; ++x) row[x] = std::max(row[x], decay * row[x - 1]);
    for (int x = width - 2; x >= 0; --x) row[x] = std::max(row[x], decay * row[x + 1]);
  }
  const int count = width * values.height;
  for (int i = width; i < count; ++i) cells[i] = std::max(cells[i], decay * cells[i - width]);
  for (int i = count - width - 1; i >= 0; --i) cells[i] = std::max(cells[i], decay * cells[i + width]);
}

/// How far trusted shifts differ within the overlap, in pixels.
float parallax_of(const Raster<ComparedCell>& cells) {
  std::array<double, 4> sums{0, 0, 0, 1e-9};
  for (const ComparedCell& cell : cells.cells) {
    if (cell.confidence < 0.5F) continue;
    sums = {sums[0] + cell.shift_x, sums[1] + cell.shift_y,
            sums[2] + cell.shift_x * cell.shift_x + cell.shift_y * cell.shift_y, sums[3] + 1};
  }
  const double variance = sums[2] / sums[3] - (sums[0] * sums[0] + sums[1] * sums[1]) / (sums[3] * sums[3]);
  return static_cast<float>(std::sqrt(std::max(variance, 0.0)));
}

}  // namespace

std::vector<float> seam_visibility(const ComparedOverlap& overlap) {
  const Raster<ComparedCell>& cells = overlap.cells;
  Raster<float> flaws{cells.width, cells.height, std::vector<float>(cells.cells.size())};
  parallel_for(cells.height, [&](int y) {
    for (int x = 0; x < cells.width; ++x) {
      const ComparedCell& cell = cells.at(x, y);
      // The blend hides a small difference of colour, but a large one is another thing.
      if (cell.confidence >= 0)
        flaws.at(x, y) = flaw_at(cells, x, y) + std::max(0.0F, cell.colour_difference - 40);
    }
  });
  Raster<float> nearby = flaws;
  const float reach = std::clamp(1 + parallax_of(cells) / kernels::cell_side, 1.0F, 5.0F);
  spread(nearby, std::exp(-1 / reach));
  std::vector<float> visibility(cells.cells.size());
  for (std::size_t i = 0; i < visibility.size(); ++i) {
    const ComparedCell& cell = cells.cells[i];
    const float shift = std::abs(cell.shift_x) + std::abs(cell.shift_y);
    visibility[i] = cell.confidence < 0 ? -1
                                        : std::min(cell.colour_difference, 40.0F) +
                                              (flaws.cells[i] + nearby.cells[i]) / 2 + shift / 8;
  }
  return visibility;
}

PairDifferences on_grid(std::span<const float> visibility, const ComparedOverlap& overlap, ViewPair pair,
                        const LowResWarps& low_res) {
  const Rect area = low_res.overlap(pair.first, pair.second);
  PairDifferences differences{area, std::vector<std::int16_t>(area.area(), PairDifferences::unknown)};
  // Places on the pair's surface are found for every few cells, and interpolated unless the surface ends
  // between.
  constexpr int stride = 8;
  const auto place_of = [&](int x, int y) {
    return overlap.pixel_of(low_res.grid.direction(area.x + x, area.y + y));
  };
  const auto find_row = [&](int y) {
    int run_start = -stride;
    Point left;
    Point right;
    for (int x = 0; x < area.width; ++x) {
      const int column = low_res.wrapped(area.x + x);
      if (!low_res.covers(pair.first, column, area.y + y) || !low_res.covers(pair.second, column, area.y + y))
        continue;
      if (x >= run_start + stride) {
        left = x == run_start + stride && x > 0 ? right : place_of(x, y);
        right = place_of(x + stride, y);
        run_start = x;
      }
      const double along = 1.0 * (x - run_start) / stride;
      const bool is_smooth = squared_distance(left, right) < std::pow(4 * stride * kernels::cell_side, 2);
      const int cell = overlap.cell_midway(
          is_smooth ? Point{left.x + along * (right.x - left.x), left.y + along * (right.y - left.y)}
                    : place_of(x, y));
      if (cell < 0) continue;
      differences.cells[y * area.width + x] =
          visibility[cell] < 0 ? PairDifferences::no_overlap
                               : static_cast<std::int16_t>(std::min(visibility[cell], 765.0F));
    }
  };
  parallel_strips(area.height, 16, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) find_row(y);
  });
  std::int64_t sum = 0;
  std::int64_t count = 1;
  for (const std::int16_t cell : differences.cells) {
    sum += std::max<int>(cell, 0);
    count += cell >= 0 ? 1 : 0;
  }
  differences.usual = static_cast<int>(sum / count);
  return differences;
}

}  // namespace pixmoor
