#pragma once

#include "pixmoor/imgproc.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

/// The memory of the forest that runs.shared.h describes. The caller writes the words and plants their runs.
struct RunForest {
  RunForest(Stream& stream, Size size);

  /// Unites all runs that touch.
  void unite(Stream& stream, int connectivity) const;

  int columns;  ///< The words of one row.
  int count;    ///< All words.
  Buffer<std::uint32_t> words;
  Buffer<int> parents;
};

}  // namespace pixmoor
