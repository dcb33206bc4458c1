#pragma once

#include <vector>

#include "stitch/seams/fine_labels.shared.h"

namespace pixmoor {

/// Which view is shown at each pixel, in the form that fine_labels.shared.h describes.
struct FineLabels {
  /// Whether a view is shown anywhere in a cell.
  bool has(int cell, int view) const {
    const int label = words[cell];
    return label < -1 ? words[-label] == view || words[1 - label] == view : label == view;
  }

  std::vector<int> words;
  int side = 1;  ///< How many parts a divided cell has each way.
};

}  // namespace pixmoor
