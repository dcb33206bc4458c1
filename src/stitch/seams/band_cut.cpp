// A banded graph cut (see coarse_to_fine_cut.cpp) on a sparse set of cells: first on groups of pixels, and
// then on the quarters of the groups along that cut, down to single pixels.
#include "stitch/seams/band_cut.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/integer_math.h"
#include "stitch/seams/band_costs.shared.h"
#include "stitch/seams/max_flow.h"

namespace pixmoor {
namespace {

int group_side(int side) { return side > 12 ? 4 : side > 4 ? 2 : 1; }

/// One bit for each node of each cell.
using Bits = std::vector<std::uint32_t>;

struct Place {
  int cell;  // or a BandCell::Outside
  int x;
  int y;
};

/// The band as nodes of `group` x `group` pixels.
class BandLevel {
 public:
  BandLevel(std::span<const BandCell> cells, std::span<const std::uint8_t> costs, int side, int group)
      : cells_(cells), costs_(costs), side_(side), group_(group), nodes_(side / group) {}

  /// Relabels the free nodes.
  void cut(const Bits& is_free, Bits& is_second) const {
    std::vector<int> first_in_row{0};
    for (const std::uint32_t row : is_free) first_in_row.push_back(first_in_row.back() + std::popcount(row));
    GridMaxFlow graph(first_in_row.back());
    std::vector<int> node_costs;
    node_costs.reserve(first_in_row.back());
    for_each_set(is_free, [&](Place place) {
      const NodeCost own = cost_at(place);
      graph.add_unary_costs(static_cast<int>(node_costs.size()), own.of_first, own.of_second);
      node_costs.push_back(own.of_seam);
    });
    int node = 0;
    for_each_set(is_free, [&](Place place) {
      for (const auto direction :
           {GridMaxFlow::left, GridMaxFlow::right, GridMaxFlow::up, GridMaxFlow::down}) {
        const Place next = beside(place, direction);
        if (next.cell >= 0 && bit(is_free, next)) {
          const int other =
              first_in_row[row_of(next)] + std::popcount(is_free[row_of(next)] & ((1U << next.x) - 1));
          if (direction % 2 == 1)
            graph.add_edge(node, direction, other, node_costs[node] + node_costs[other]);
        } else if (next.cell != BandCell::nothing) {
          const int cost = node_costs[node] + (next.cell < 0 ? node_costs[node] : cost_at(next).of_seam);
          const bool is_beside_second = label_at(is_second, next);
          graph.add_unary_costs(node, is_beside_second ? cost : 0, is_beside_second ? 0 : cost);
        }
      }
      ++node;
    });
    graph.solve();
    node = 0;
    for_each_set(is_free, [&](Place place) {
      std::uint32_t& row = is_second[row_of(place)];
      row = graph.is_first(node++) ? row & ~(1U << place.x) : row | 1U << place.x;
    });
  }

  Bits all() const { return Bits(cells_.size() * nodes_, ~0U >> (32 - nodes_)); }

  /// The nodes that have a neighbour with the other label.
  Bits along_cut(const Bits& is_second) const {
    Bits marked(is_second.size());
    for_each_set(all(), [&](Place place) {
      for (const auto direction :
           {GridMaxFlow::left, GridMaxFlow::right, GridMaxFlow::up, GridMaxFlow::down}) {
        const Place next = beside(place, direction);
        if (next.cell != BandCell::nothing && label_at(is_second, next) != bit(is_second, place))
          marked[row_of(place)] |= 1U << place.x;
      }
    });
    return marked;
  }

  /// The same for nodes of half the side.
  Bits doubled(const Bits& bits) const {
    Bits finer;
    finer.reserve(2 * bits.size());
    for (const std::uint32_t row : bits) {
      std::uint32_t wide = 0;
      for (int x = 0; x < nodes_; ++x) wide |= (row >> x & 1) * 3 << (2 * x);
      finer.insert(finer.end(), 2, wide);
    }
    return finer;
  }

 private:
  struct NodeCost {
    int of_seam = 0;
    int of_first = 0;
    int of_second = 0;
  };

  int row_of(Place place) const { return place.cell * nodes_ + place.y; }
  bool bit(const Bits& bits, Place place) const { return (bits[row_of(place)] >> place.x & 1) != 0; }
  bool label_at(const Bits& is_second, Place place) const {
    return place.cell < 0 ? place.cell == BandCell::second_label : bit(is_second, place);
  }

  template <class Visit>
  void for_each_set(const Bits& bits, const Visit& visit) const {
    for (int cell = 0; cell < std::ssize(cells_); ++cell) {
      for (int y = 0; y < nodes_; ++y) {
        for (std::uint32_t row = bits[cell * nodes_ + y]; row != 0; row &= row - 1)
          visit(Place{cell, std::countr_zero(row), y});
      }
    }
  }

  Place beside(Place place, GridMaxFlow::Direction direction) const {
    int& along = direction < GridMaxFlow::up ? place.x : place.y;
    along += direction % 2 == 0 ? -1 : 1;
    if (along >= 0 && along < nodes_) return place;
    along = along < 0 ? nodes_ - 1 : 0;
    place.cell = cells_[place.cell].neighbours[direction];
    return place;
  }

  NodeCost cost_at(Place place) const {
    constexpr int missing_cost = 8000;
    constexpr int edge_cost = 20;
    NodeCost cost;
    for (int y = 0; y < group_; ++y) {
      const std::uint8_t* row =
          &costs_[(static_cast<std::size_t>(place.cell) * side_ + place.y * group_ + y) * side_ +
                  place.x * group_];
      for (int x = 0; x < group_; ++x) {
        cost.of_seam += row[x] <= kernels::largest_band_cost ? row[x] : edge_cost;
        cost.of_first += row[x] == kernels::only_second ? missing_cost : 0;
        cost.of_second += row[x] == kernels::only_first ? missing_cost : 0;
      }
    }
    return cost;
  }

  std::span<const BandCell> cells_;
  std::span<const std::uint8_t> costs_;
  int side_;
  int group_;
  int nodes_;  // along a cell's side
};

}  // namespace

int band_cell_side(double pixels) {
  const int side = static_cast<int>(std::clamp(std::ceil(pixels - 0.01), 1.0, 32.0));
  return round_up(side, group_side(side));
}

std::vector<std::uint32_t> cut_band(std::span<const BandCell> cells, std::span<const std::uint8_t> costs,
                                    int side) {
  int group = group_side(side);
  Bits is_free = BandLevel(cells, costs, side, group).all();
  Bits is_second = is_free;
  for (;; group /= 2) {
    const BandLevel level(cells, costs, side, group);
    level.cut(is_free, is_second);
    if (group == 1) return is_second;
    is_free = level.doubled(level.along_cut(is_second));
    is_second = level.doubled(is_second);
  }
}

}  // namespace pixmoor
