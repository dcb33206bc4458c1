#include "stitch/coarse_to_fine_cut.h"

#include <algorithm>

namespace pixmoor {
namespace {

GridCut cut_blocks(const CutProblem& problem) {
  GridCut cut(problem.block_count);
  for (const auto& [block, on_first, on_second] : problem.cells) cut.add_costs(block, on_first, on_second);
  for (const auto& [cell, direction, neighbour, cost] : problem.edges) {
    const int from = problem.cells[cell].block;
    const int to = problem.cells[neighbour].block;
    if (from != to) cut.join(from, direction, to, cost);
  }
  cut.solve();
  return cut;
}

/// The blocks that pay for something, and their neighbours.
std::vector<bool> near_the_cut(const CutProblem& problem, const GridCut& coarse) {
  constexpr int negligible = 4;
  std::vector<bool> pays(problem.block_count);
  for (const auto& [block, on_first, on_second] : problem.cells) {
    if ((coarse.is_first(block) ? on_first : on_second) > negligible) pays[block] = true;
  }
  for (const CutProblem::Edge& edge : problem.edges) {
    const int from = problem.cells[edge.cell].block;
    const int to = problem.cells[edge.neighbour].block;
    if (coarse.is_first(from) != coarse.is_first(to)) pays[from] = pays[to] = true;
  }
  std::vector<bool> near = pays;
  for (const CutProblem::Edge& edge : problem.edges) {
    const int from = problem.cells[edge.cell].block;
    const int to = problem.cells[edge.neighbour].block;
    if (pays[from] || pays[to]) near[from] = near[to] = true;
  }
  return near;
}

}  // namespace

std::vector<bool> cut_coarse_to_fine(const CutProblem& problem) {
  const GridCut coarse = cut_blocks(problem);
  const std::vector<bool> near = near_the_cut(problem, coarse);
  std::vector<int> node_of;  // -1 for a cell that keeps its block's side
  int count = 0;
  for (const CutProblem::Cell& cell : problem.cells) node_of.push_back(near[cell.block] ? count++ : -1);

  GridCut fine(count);
  for (std::size_t i = 0; i < node_of.size(); ++i) {
    if (node_of[i] >= 0) fine.add_costs(node_of[i], problem.cells[i].on_first, problem.cells[i].on_second);
  }
  for (const auto& [cell, direction, neighbour, cost] : problem.edges) {
    const auto [lower, higher] = std::minmax(node_of[cell], node_of[neighbour]);
    if (lower >= 0) {
      fine.join(node_of[cell], direction, node_of[neighbour], cost);
    } else if (higher >= 0) {
      const bool is_first = coarse.is_first(problem.cells[node_of[cell] < 0 ? cell : neighbour].block);
      fine.add_costs(higher, is_first ? 0 : cost, is_first ? cost : 0);
    }
  }
  fine.solve();
  std::vector<bool> sides;
  for (std::size_t i = 0; i < node_of.size(); ++i) {
    sides.push_back(node_of[i] >= 0 ? fine.is_first(node_of[i]) : coarse.is_first(problem.cells[i].block));
  }
  return sides;
}

}  // namespace pixmoor
