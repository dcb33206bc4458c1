// The last level of the seams' coarse-to-fine cut. The device samples both photos at each pixel of the band
// and compares them, and the host cuts through those costs.
#include "stitch/seams/fine_seams.h"

#include <map>
#include <set>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "stitch/parallax/block_samples.h"
#include "stitch/seams/band_costs.launch.h"
#include "stitch/seams/band_cut.h"
#include "stitch/seams/seams.h"

namespace pixmoor {
namespace {

/// The cells along the seam of two views, as ascending indices into the grid.
struct Band {
  ViewPair views;
  std::vector<int> cells;
};

/// A label other than its own among a cell's eight neighbours, the nearest first; -1 if there is none.
int rival_at(const LowResWarps& low_res, std::span<const int> labels, int x, int y) {
  constexpr std::array<std::pair<int, int>, 8> steps{
      {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
  const int own = labels[y * low_res.grid.width + x];
  for (const auto& [right, down] : steps) {
    const int cell = low_res.grid.index_of(x + right, y + down);
    const int label = cell < 0 ? -1 : labels[cell];
    if (label >= 0 && label != own && low_res.find(label, x, y) != nullptr) return label;
  }
  return -1;
}

std::vector<Band> find_bands(const LowResWarps& low_res, std::span<const int> labels) {
  const Canvas& grid = low_res.grid;
  std::vector<std::vector<std::pair<ViewPair, int>>> by_row(grid.height);
  parallel_for(grid.height, [&](int y) {
    const int* row = &labels[y * grid.width];
    const int* above = y > 0 ? row - grid.width : row;
    const int* below = y + 1 < grid.height ? row + grid.width : row;
    const auto is_plain = [&](int x, int label) {
      return row[x] == label && above[x] == label && below[x] == label;
    };
    for (int x = 0; x < grid.width; ++x) {
      if (row[x] < 0 || (x > 0 && x + 1 < grid.width && is_plain(x - 1, row[x]) && is_plain(x, row[x]) &&
                         is_plain(x + 1, row[x])))
        continue;
      if (const int rival = rival_at(low_res, labels, x, y); rival >= 0)
        by_row[y].emplace_back(std::minmax(row[x], rival), y * grid.width + x);
    }
  });
  std::map<ViewPair, std::vector<int>> by_pair;
  for (const auto& row : by_row) {
    for (const auto& [views, cell] : row) by_pair[views].push_back(cell);
  }
  std::vector<Band> bands;
  for (auto& [views, cells] : by_pair) bands.push_back({views, std::move(cells)});
  std::ranges::stable_sort(bands, {}, [&](const Band& band) { return place_along(low_res, band.views); });
  return bands;
}

/// A square of the grid in which a band is cut by itself, so that a long seam can use many cores. A rim round
/// it is cut too and then dropped, so that neighbouring stretches meet.
struct Stretch {
  static constexpr int side = 24;
  static constexpr int rim = 2;

  int band;
  Rect own;
};

std::vector<Stretch> stretches_of(std::span<const Band> bands, const Canvas& grid) {
  std::vector<Stretch> stretches;
  for (int i = 0; i < std::ssize(bands); ++i) {
    std::set<std::pair<int, int>> corners;
    for (const int cell : bands[i].cells)
      corners.emplace(round_down(cell % grid.width, Stretch::side),
                      round_down(cell / grid.width, Stretch::side));
    for (const auto& [x, y] : corners) stretches.push_back({i, {x, y, Stretch::side, Stretch::side}});
  }
  return stretches;
}

/// `part` has some of the band's cells, in order.
std::vector<BandCell> connect(const Band& band, std::span<const int> part, const Rect& reach,
                              const Canvas& grid, std::span<const int> labels) {
  const auto neighbour = [&](int x, int y) -> int {
    const int cell = grid.index_of(x, y);
    if (cell < 0) return BandCell::nothing;
    if (const auto found = std::ranges::lower_bound(part, cell); found != part.end() && *found == cell)
      return static_cast<int>(found - part.begin());
    if (!reach.holds(x, y) && std::ranges::binary_search(band.cells, cell)) return BandCell::nothing;
    return labels[cell] == band.views.first    ? BandCell::first_label
           : labels[cell] == band.views.second ? BandCell::second_label
                                               : BandCell::nothing;
  };
  std::vector<BandCell> cells;
  for (const int cell : part) {
    const int x = cell % grid.width;
    const int y = cell / grid.width;
    cells.push_back({{neighbour(x - 1, y), neighbour(x + 1, y), neighbour(x, y - 1), neighbour(x, y + 1)}});
  }
  return cells;
}

// Each block loses its usual colour, since the blend hides a difference in that.
std::vector<BlockRequest> requests_for(const Band& band, std::span<const WarpMap> maps, const Canvas& grid,
                                       int side) {
  constexpr float mid_grey = 128;
  constexpr Point nowhere{-1e4, -1e4};
  std::vector<BlockRequest> requests;
  for (const int cell : band.cells) {
    const int x = cell % grid.width;
    const int y = cell / grid.width;
    const std::array directions{grid.direction(x, y), grid.direction(x + 0.5, y), grid.direction(x, y + 0.5)};
    for (const int view : {band.views.first, band.views.second}) {
      const auto [middle, right, below] =
          std::array{maps[view].project(directions[0]), maps[view].project(directions[1]),
                     maps[view].project(directions[2])};
      BlockRequest& request = requests.emplace_back(BlockRequest{view, side, nowhere, {}, {}, mid_grey});
      if (!middle || !right || !below) continue;
      request.middle = *middle;
      request.across = {(right->x - middle->x) * 2 / side, (right->y - middle->y) * 2 / side};
      request.down = {(below->x - middle->x) * 2 / side, (below->y - middle->y) * 2 / side};
    }
  }
  return requests;
}

std::vector<std::uint8_t> find_costs(Stream& stream, const Buffer<std::uint8_t>& samples, int area) {
  const int count = static_cast<int>(samples.size() / 6);
  if (!is_cpu(stream)) {
    const Buffer<std::uint8_t> costs(stream, count);
    launch_along(stream, count, kernels::FindBandCosts{samples, costs, area, count});
    return costs.read(stream);
  }
  std::vector<std::uint8_t> costs(count);
  const std::uint8_t* levels = samples.on_cpu(stream).data();
  parallel_strips(count / area, 64, [&](int begin, int end) {
    for (int cell = begin; cell < end; ++cell) {
      for (int pixel = 0; pixel < area; ++pixel)
        costs[cell * area + pixel] = kernels::band_cost(levels, area, cell, pixel);
    }
  });
  return costs;
}

/// `costs` and `is_second` are those of the whole band.
void cut_stretch(const Band& band, const Rect& own, const Canvas& grid, std::span<const int> labels,
                 std::span<const std::uint8_t> costs, int side, std::span<std::uint32_t> is_second) {
  const auto lies_in = [&](const Rect& area, int cell) {
    return area.holds(cell % grid.width, cell / grid.width);
  };
  const std::size_t area = static_cast<std::size_t>(side) * side;
  std::vector<int> part;
  std::vector<std::size_t> places;
  std::vector<std::uint8_t> part_costs;
  for (std::size_t i = 0; i < band.cells.size(); ++i) {
    if (!lies_in(own.grown(Stretch::rim), band.cells[i])) continue;
    // Where the photos agree throughout a cell, no path through it is better than another.
    constexpr int unseen_cost = 20;
    if (std::ranges::max(costs.subspan(i * area, area)) <= unseen_cost) {
      if (lies_in(own, band.cells[i]) && labels[band.cells[i]] == band.views.second)
        std::fill_n(&is_second[i * side], side, ~0U >> (32 - side));
      continue;
    }
    part.push_back(band.cells[i]);
    places.push_back(i);
    part_costs.insert(part_costs.end(), &costs[i * area], &costs[i * area] + area);
  }
  const std::vector<std::uint32_t> cut =
      cut_band(connect(band, part, own.grown(Stretch::rim), grid, labels), part_costs, side);
  for (std::size_t i = 0; i < part.size(); ++i) {
    if (lies_in(own, part[i])) std::copy_n(&cut[i * side], side, &is_second[places[i] * side]);
  }
}

void add_blocks(const Band& band, std::span<const std::uint32_t> is_second, FineLabels& fine) {
  const std::uint32_t full = ~0U >> (32 - fine.side);
  for (std::size_t i = 0; i < band.cells.size(); ++i) {
    const std::span rows = is_second.subspan(i * fine.side, fine.side);
    if (std::ranges::count(rows, rows[0]) == fine.side && (rows[0] == 0 || rows[0] == full)) {
      fine.words[band.cells[i]] = rows[0] == 0 ? band.views.first : band.views.second;
      continue;
    }
    fine.words[band.cells[i]] = -static_cast<int>(fine.words.size());
    fine.words.insert(fine.words.end(), {band.views.first, band.views.second});
    fine.words.insert(fine.words.end(), rows.begin(), rows.end());
  }
}

void cut_bands(const ViewSources& sources, std::span<const WarpMap> maps, const Canvas& grid,
               std::span<const int> labels, std::span<const Band> bands, FineLabels& fine) {
  const int count = static_cast<int>(bands.size());
  const int area = fine.side * fine.side;
  std::vector<std::size_t> starts{0};
  for (const Band& band : bands) starts.push_back(starts.back() + band.cells.size());
  std::vector<BlockRequest> requests(2 * starts.back());
  parallel_for(count, [&](int i) {
    std::ranges::copy(requests_for(bands[i], maps, grid, fine.side), &requests[2 * starts[i]]);
  });
  const std::vector<std::uint8_t> costs =
      find_costs(sources.stream, sample_blocks(sources, maps, requests, 3, Resolution::full), area);
  std::vector<std::uint32_t> is_second(starts.back() * fine.side);
  const auto rows_of = [&](int band) { return std::span(is_second).subspan(starts[band] * fine.side); };
  const std::vector<Stretch> stretches = stretches_of(bands, grid);
  parallel_for(static_cast<int>(stretches.size()), [&](int i) {
    const auto& [band, own] = stretches[i];
    cut_stretch(bands[band], own, grid, labels, std::span(costs).subspan(starts[band] * area), fine.side,
                rows_of(band));
  });
  for (int i = 0; i < count; ++i) add_blocks(bands[i], rows_of(i), fine);
}

}  // namespace

FineLabels cut_fine_seams(const ViewSources& sources, std::span<const WarpMap> maps,
                          const LowResWarps& low_res, std::span<const int> labels, const Canvas& canvas) {
  FineLabels fine{{labels.begin(), labels.end()}, band_cell_side(1.0 * canvas.width / low_res.grid.width)};
  if (fine.side == 1) return fine;
  const std::vector<Band> bands = find_bands(low_res, labels);
  constexpr std::uint64_t bytes_per_pixel = 7;
  for_each_batch(
      bands.size(), sources.working_bytes,
      [&](std::size_t i) { return bands[i].cells.size() * fine.side * fine.side * bytes_per_pixel; },
      [&](std::size_t first, std::size_t count) {
        cut_bands(sources, maps, low_res.grid, labels, std::span(bands).subspan(first, count), fine);
      });
  return fine;
}

}  // namespace pixmoor
