#pragma once

#include <map>

#include "pixmoor/stage_options.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Two labels, the lower first.
using LabelPair = std::pair<int, int>;

/// How much two photos differ in each cell of their overlap, by a closer look than their thumbnails give.
struct PairDifferences {
  static constexpr std::int16_t unknown = -1;
  static constexpr std::int16_t no_overlap = -2;  ///< None is left once they are bent.

  /// Null outside the area.
  const std::int16_t* find(int x, int y, const LowResWarps& low_res) const;
  /// Adds to the known cells round a point of the grid.
  void raise(Point cell, int amount, const LowResWarps& low_res);

  Rect area;  ///< As LowResWarps::overlap gives it.
  std::vector<std::int16_t> cells;
  int usual = 0;  ///< Their mean.
};

/// Returns the label map, from the thumbnails alone: for each cell of the grid, the photo to take it from, or
/// -1 if none covers it.
std::vector<int> cut_seams(const LowResWarps& low_res, const SeamOptions& options = {});

/// How far a seam may move: within the box whose differences are known, or anywhere.
enum class SeamReach : std::uint8_t { compared, overlap };

/// Cuts between each of some pairs. Thumbnails stand in for the differences that are not known.
void cut_pairs(const LowResWarps& low_res, const std::map<LabelPair, PairDifferences>& differences,
               std::vector<LabelPair> waiting, SeamReach reach, const SeamOptions& options,
               std::vector<int>& labels);

/// The pairs of labels that touch, longest border first, so that the slow cuts run in parallel.
std::vector<LabelPair> neighbouring_labels(const Canvas& grid, const std::vector<int>& labels);

/// Where a pair's overlap lies along the panorama's longer side. In that order, few photos are needed at a
/// time.
int place_along(const LowResWarps& low_res, LabelPair pair);

/// The label map that gives each cell to the photo in which it is most central.
std::vector<int> central_labels(const LowResWarps& low_res);

}  // namespace pixmoor
