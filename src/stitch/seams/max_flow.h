// Minimum s-t cut on a 4-connected grid, by push-relabel (Goldberg and Tarjan, "A New Approach to the
// Maximum-Flow Problem", JACM 1988) with frequent global relabelling. On the long paths across an overlap it
// is faster than augmenting paths. Only the preflow is computed, since that already determines the cut.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace pixmoor {

/// Gives each cell of a grid, or of any part of one, the first or the second of two labels, at the least
/// total of unary and edge costs. The first label is the sink's side of the cut.
class GridMaxFlow {
 public:
  /// Opposite directions differ in their lowest bit.
  enum Direction : std::uint8_t { left, right, up, down };

  explicit GridMaxFlow(int cell_count);

  /// Adds to a cell's unary costs of taking the first label and the second.
  void add_unary_costs(int cell, int first_cost, int second_cost) {
    excess_[cell] += first_cost - second_cost;
  }
  /// Adds to the cost of giving a cell and its neighbour different labels.
  void add_edge(int cell, Direction direction, int neighbour, int cost);

  void solve();
  bool is_first(int cell) const { return distance_[cell] < infinite_distance; }

 private:
  static constexpr int infinite_distance = 1 << 30;

  struct Node {
    std::array<int, 4> neighbour;
    std::array<int, 4> residual_capacity;  // for more flow to each neighbour
  };

  /// Finds exact distances to the sink by breadth-first search, and lists the cells that reach it, nearest
  /// first.
  void global_relabel();
  /// Pushes from and relabels each active cell once, farthest first. Returns false if no cell was active.
  bool discharge_sweep();

  // Each of the next three vectors ends with a sentinel that stands for a missing neighbour.
  std::vector<Node> nodes_;
  std::vector<int> excess_;         // excess flow or, if negative, the residual capacity to the sink
  std::vector<int> distance_;       // the distance label, along edges with residual capacity
  std::vector<int> nearest_first_;  // begins with the cells that reach the sink
  int reaching_count_;
};

}  // namespace pixmoor
