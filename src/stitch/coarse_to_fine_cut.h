#pragma once

#include "stitch/grid_cut.h"

namespace pixmoor {

/// A GridCut's costs, for cells that also lie in square blocks.
struct CutProblem {
  struct Cell {
    int block;
    int on_first = 0;
    int on_second = 0;
  };
  struct Edge {
    int cell;
    GridCut::Direction direction;
    int neighbour;
    int cost;
  };

  int block_count = 0;
  std::vector<Cell> cells;
  std::vector<Edge> edges;
};

/// Which cells go to the first side. It cuts between whole blocks, and then again between the cells near that
/// cut, which is several times quicker than cutting between all.
std::vector<bool> cut_coarse_to_fine(const CutProblem& problem);

}  // namespace pixmoor
