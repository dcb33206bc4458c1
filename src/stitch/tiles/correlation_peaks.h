#pragma once

#include "stitch/tiles/tile_detail.h"

namespace pixmoor {

struct CorrelationPeak {
  Shift shift;
  double correlation = 0;  ///< The normalised cross-correlation of the overlap.
  double score = 0;        ///< It grows with that, and with the root of the area that holds detail.
  /// Only for the best peak: the significance of the overlap without the quarter that gives most to it.
  double breadth = 0;
};

/// The shifts at which two tiles look most alike, the best first, in working pixels. It waits for the stream.
std::vector<CorrelationPeak> find_peaks(Stream& stream, const TileDetail& a, const TileDetail& b);

}  // namespace pixmoor
