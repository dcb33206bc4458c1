// Push-relabel maximum flow (Goldberg and Tarjan, 1988) for a minimum s-t cut. max_flow.h has the details.
#include "stitch/seams/max_flow.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace pixmoor {

GridMaxFlow::GridMaxFlow(int cell_count)
    : nodes_(cell_count + 1, {{cell_count, cell_count, cell_count, cell_count}, {}}),
      excess_(cell_count + 1),
      distance_(cell_count + 1),
      nearest_first_(cell_count + 1),
      reaching_count_(cell_count) {
  std::iota(nearest_first_.begin(), nearest_first_.end(), 0);
}

void GridMaxFlow::add_edge(int cell, Direction direction, int neighbour, int cost) {
  nodes_[cell].neighbour[direction] = neighbour;
  nodes_[neighbour].neighbour[direction ^ 1] = cell;
  nodes_[neighbour].residual_capacity[direction ^ 1] = nodes_[cell].residual_capacity[direction] += cost;
}

void GridMaxFlow::solve() {
  // Local relabelling only bounds the distances, and excess that is cut off from the sink would circulate for
  // long, so a global relabelling follows every few sweeps.
  constexpr int more_sweeps = 2;
  for (global_relabel(); discharge_sweep(); global_relabel()) {
    for (int i = 0; i < more_sweeps; ++i) discharge_sweep();
  }
}

// A cell that has lost its way to the sink never finds one again, so only those that had one are looked at.
// Branches on the graph cannot be predicted, so the list is written to always, and only its length varies.
void GridMaxFlow::global_relabel() {
  int* listed = nearest_first_.data();
  int count = 0;
  for (const int cell : std::span(listed, reaching_count_)) {
    distance_[cell] = excess_[cell] < 0 ? 0 : infinite_distance;
    listed[count] = cell;
    count += excess_[cell] < 0 ? 1 : 0;
  }
  for (int i = 0; i < count; ++i) {
    const std::array<int, 4> neighbours = nodes_[listed[i]].neighbour;
    const int further = distance_[listed[i]] + 1;
    for (int direction = 0; direction < 4; ++direction) {
      const int next = neighbours[direction];
      const int known = distance_[next];
      const int is_new = static_cast<int>(known >= infinite_distance) &
                         static_cast<int>(nodes_[next].residual_capacity[direction ^ 1] != 0);
      distance_[next] = known + is_new * (further - known);
      listed[count] = next;
      count += is_new;
    }
  }
  reaching_count_ = count;
}

bool GridMaxFlow::discharge_sweep() {
  bool has_pushed = false;
  for (int i = reaching_count_ - 1; i >= 0; --i) {
    const int cell = nearest_first_[i];
    int excess = excess_[cell];
    const int distance = distance_[cell];
    if (excess <= 0 || distance >= infinite_distance) continue;
    has_pushed = true;
    Node& node = nodes_[cell];
    int nearest = infinite_distance;
    for (int direction = 0; direction < 4; ++direction) {
      const int next = node.neighbour[direction];
      const int flow =
          std::min(excess, node.residual_capacity[direction]) * static_cast<int>(distance_[next] < distance);
      node.residual_capacity[direction] -= flow;
      nodes_[next].residual_capacity[direction ^ 1] += flow;
      excess_[next] += flow;
      excess -= flow;
      nearest =
          std::min(nearest, node.residual_capacity[direction] > 0 ? distance_[next] : infinite_distance);
    }
    excess_[cell] = excess;
    distance_[cell] = excess > 0 ? nearest + 1 : distance;
  }
  return has_pushed;
}

}  // namespace pixmoor
