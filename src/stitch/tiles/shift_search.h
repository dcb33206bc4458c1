// Finds the shift between two tiles, and decides how far its peak can be believed.
#pragma once

#include <map>

#include "stitch/tiles/correlation_peaks.h"

namespace pixmoor {

/// A shift that a pair of tiles may have.
struct Vote {
  /// The weight of a shift that needs no other evidence. Those of lesser peaks are at most 1.
  static constexpr double conclusive = 1.5;

  Shift shift;
  double weight = 0;
};

/// Correlates each pair at most once, at a scale that bounds the cost. Shifts are in the tiles' own pixels.
class ShiftSearch {
 public:
  ShiftSearch(Stream& stream, PhotoStore& store, std::span<const Tile> tiles);

  /// How many of a tile's pixels make the side of a working pixel.
  double scale() const { return scale_; }

  /// The pair's best few shifts, the best first.
  std::vector<Vote> votes(int a, int b);
  /// The pair's shift, if its peak stands so far above all others that it is no chance.
  std::optional<TileLink> conclusive(int a, int b);
  /// The pair's shift, if it has a fair peak within `tolerance` tiles of the one that is expected.
  std::optional<TileLink> near(const TileLink& expected, double tolerance);
  /// Whether the pair shows a repeating pattern, which fits better at another shift than the link's.
  bool is_mere_repeat(const TileLink& link);

  /// The contrast of the overlap, in the tile where it is lower.
  double shared_contrast(const TileLink& link);
  double contrast(int tile);

 private:
  const TileDetail& detail(int tile);
  Shift in_pixels(int tile, Shift working);
  const std::vector<CorrelationPeak>& peaks(int a, int b);

  Stream& stream_;
  PhotoStore& store_;
  std::span<const Tile> tiles_;
  double scale_;
  std::vector<TileDetail> details_;  // empty until a pair is correlated
  std::map<std::pair<int, int>, std::vector<CorrelationPeak>> peaks_;
};

}  // namespace pixmoor
