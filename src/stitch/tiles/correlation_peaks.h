#pragma once

#include "stitch/tiles/tile_detail.h"

namespace pixmoor {

/// Two round cells that happen to be alike score less than this.
inline constexpr double chance_score = 20;
/// A peak stands alone if it scores this many times as much as the next.
inline constexpr double clear_ratio = 1.8;

struct CorrelationPeak {
  Shift shift;
  double correlation = 0;  ///< The normalised cross-correlation of the overlap.
  double score = 0;        ///< It grows with that, and with the root of the area that holds detail.
  /// It is one of several strong peaks, as in a repeating pattern. Their scores rank how little each leaves
  /// unmatched.
  bool is_repeated = false;
  /// Only for the best peak: the significance of the overlap without the quarter that gives most to it.
  double breadth = 0;
};

/// The shifts at which two tiles look most alike, the best first, in working pixels. If `is_wanted` is given,
/// only those that it accepts. It waits for the stream.
std::vector<CorrelationPeak> find_peaks(Stream& stream, const TileDetail& a, const TileDetail& b,
                                        const std::function<bool(Shift)>& is_wanted = {});

}  // namespace pixmoor
