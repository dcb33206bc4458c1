#include "stitch/grid_cut.h"

#include <algorithm>
#include <cstdlib>

namespace pixmoor {

void GridCut::join(int cell, Direction direction, int neighbour, int cost) {
  nodes_[cell].neighbour[direction] = neighbour;
  nodes_[neighbour].neighbour[direction ^ 1] = cell;
  nodes_[neighbour].room[direction ^ 1] = nodes_[cell].room[direction] += cost;
}

int& GridCut::room_to_child(Tree tree, int cell, int direction) {
  Node& node = nodes_[cell];
  return tree == from_first ? node.room[direction] : nodes_[node.neighbour[direction]].room[direction ^ 1];
}

void GridCut::activate(int cell) {
  if (!nodes_[cell].is_active) active_.push_back(cell);
  nodes_[cell].is_active = true;
}

void GridCut::solve() {
  for (int cell = 0; cell < std::ssize(nodes_); ++cell) {
    Node& node = nodes_[cell];
    if (node.excess == 0) continue;
    node.tree = node.excess > 0 ? from_first : from_second;
    node.parent = root;
    node.depth = 1;
    activate(cell);
  }
  while (!active_.empty()) {
    const int cell = active_.front();
    const int meeting = nodes_[cell].tree != no_tree ? grow(cell) : -1;
    if (meeting < 0) {
      nodes_[cell].is_active = false;
      active_.pop_front();
      continue;
    }
    ++time_;
    augment(cell, meeting);
    for (; !orphans_.empty(); orphans_.pop_front()) adopt(orphans_.front());
  }
}

int GridCut::grow(int cell) {
  const Node& node = nodes_[cell];
  for (int direction = 0; direction < 4; ++direction) {
    if (node.neighbour[direction] < 0 || room_to_child(node.tree, cell, direction) == 0) continue;
    Node& next = nodes_[node.neighbour[direction]];
    if (next.tree == no_tree) {
      activate(node.neighbour[direction]);
    } else if (next.tree != node.tree) {
      return direction;
    } else if (next.checked_at > node.checked_at || next.depth <= node.depth) {
      continue;
    }
    next.tree = node.tree;
    next.parent = direction ^ 1;
    next.checked_at = node.checked_at;
    next.depth = node.depth + 1;
  }
  return -1;
}

void GridCut::augment(int cell, int direction) {
  const std::array ends{cell, nodes_[cell].neighbour[direction]};
  int flow = room_to_child(nodes_[cell].tree, cell, direction);
  for (int at : ends) {
    for (; nodes_[at].parent != root; at = nodes_[at].neighbour[nodes_[at].parent]) {
      const Node& node = nodes_[at];
      flow = std::min(flow, room_to_child(node.tree, node.neighbour[node.parent], node.parent ^ 1));
    }
    flow = std::min(flow, std::abs(nodes_[at].excess));
  }

  // Returns the room that is left.
  const auto push = [&](Tree tree, int parent, int towards_child) {
    room_to_child(tree, nodes_[parent].neighbour[towards_child], towards_child ^ 1) += flow;
    return room_to_child(tree, parent, towards_child) -= flow;
  };
  const auto make_orphan = [&](int at) {
    nodes_[at].parent = orphan;
    orphans_.push_front(at);
  };
  push(nodes_[cell].tree, cell, direction);
  for (int at : ends) {
    const Tree tree = nodes_[at].tree;
    while (nodes_[at].parent != root) {
      const int parent = nodes_[at].neighbour[nodes_[at].parent];
      if (push(tree, parent, nodes_[at].parent ^ 1) == 0) make_orphan(at);
      at = parent;
    }
    nodes_[at].excess += tree == from_first ? -flow : flow;
    if (nodes_[at].excess == 0) make_orphan(at);
  }
}

int GridCut::depth_of(int cell) {
  int depth = 0;
  int at = cell;
  for (; nodes_[at].checked_at != time_; at = nodes_[at].neighbour[nodes_[at].parent], ++depth) {
    if (nodes_[at].parent == orphan) return 0;
    if (nodes_[at].parent != root) continue;
    nodes_[at].checked_at = time_;
    nodes_[at].depth = 1;
    break;
  }
  depth += nodes_[at].depth;
  int remaining = depth;
  for (at = cell; nodes_[at].checked_at != time_; at = nodes_[at].neighbour[nodes_[at].parent]) {
    nodes_[at].checked_at = time_;
    nodes_[at].depth = remaining--;
  }
  return depth;
}

void GridCut::adopt(int cell) {
  Node& node = nodes_[cell];
  const auto is_kin = [&](int direction) {
    return node.neighbour[direction] >= 0 && nodes_[node.neighbour[direction]].tree == node.tree;
  };
  const auto could_feed = [&](int direction) {
    return room_to_child(node.tree, node.neighbour[direction], direction ^ 1) > 0;
  };
  int best = -1;
  int least_depth = 0;
  for (int direction = 0; direction < 4; ++direction) {
    const int depth = is_kin(direction) && could_feed(direction) ? depth_of(node.neighbour[direction]) : 0;
    if (depth == 0 || (best >= 0 && depth >= least_depth)) continue;
    best = direction;
    least_depth = depth;
  }
  if (best >= 0) {
    node.parent = best;
    node.checked_at = time_;
    node.depth = least_depth + 1;
    return;
  }
  for (int direction = 0; direction < 4; ++direction) {
    if (!is_kin(direction)) continue;
    const int neighbour = node.neighbour[direction];
    if (could_feed(direction)) activate(neighbour);
    if (nodes_[neighbour].parent != (direction ^ 1)) continue;
    nodes_[neighbour].parent = orphan;
    orphans_.push_back(neighbour);
  }
  node.tree = no_tree;
}

}  // namespace pixmoor
