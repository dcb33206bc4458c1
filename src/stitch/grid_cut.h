#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

namespace pixmoor {

/// The cheapest way to give the cells of a grid, or of any part of one, to two sides. It is Boykov and
/// Kolmogorov's maximum flow (2004), for four neighbours.
class GridCut {
 public:
  /// Opposite directions differ in their lowest bit.
  enum Direction : std::uint8_t { left, right, up, down };

  explicit GridCut(int cell_count) : nodes_(cell_count) {}

  /// What it costs to give a cell to the first side, and to the second.
  void add_costs(int cell, int on_first, int on_second) { nodes_[cell].excess += on_second - on_first; }
  /// Adds to what it costs to part a cell from its neighbour.
  void join(int cell, Direction direction, int neighbour, int cost);

  void solve();
  bool is_first(int cell) const { return nodes_[cell].tree == from_first; }

 private:
  enum Tree : std::uint8_t { no_tree, from_first, from_second };
  static constexpr std::uint8_t root = 4;
  static constexpr std::uint8_t orphan = 5;

  struct Node {
    std::array<int, 4> neighbour{-1, -1, -1, -1};
    std::array<int, 4> room{};  // for more flow to each neighbour
    int excess = 0;             // room from the first side or, if negative, to the second
    int checked_at = 0;         // when `depth` was last right
    int depth = 0;
    std::uint8_t parent = orphan;
    Tree tree = no_tree;
    bool is_active = false;
  };

  /// The room of the edge by which a cell of that tree could be the parent of its neighbour.
  int& room_to_child(Tree tree, int cell, int direction);
  void activate(int cell);
  /// Returns the direction in which the other tree was met, or -1.
  int grow(int cell);
  void augment(int cell, int direction);
  void adopt(int cell);
  /// 0 if the cell has no root.
  int depth_of(int cell);

  std::vector<Node> nodes_;
  std::deque<int> active_;
  std::deque<int> orphans_;
  int time_ = 0;
};

}  // namespace pixmoor
