// Warps the overlaps of photos at working size, finds the optical flow in them, and compares them after it.
#pragma once

#include <map>

#include "pixmoor/flow.h"
#include "stitch/parallax/cell_comparison.shared.h"
#include "stitch/parallax/pair_surface.h"
#include "stitch/warp/low_res_warps.h"
#include "stitch/warp/warp.h"

namespace pixmoor {

struct ComparedOverlap {
  /// The cell of the first photo that comes to a direction when each photo moves by half of the flow; -1 if
  /// that was not compared.
  int cell_midway(Vector3 direction) const { return cell_midway(pixel_of(direction)); }
  int cell_midway(Point midway) const;
  Point pixel_of(Vector3 direction) const {
    return canvas.pixel_of(canvas.orientation.transposed() * direction);
  }

  Canvas canvas;  ///< A part of the pair's surface.
  Raster<kernels::ComparedCell> cells;
};

/// The shifts that are known between two views: pairs of a pixel in the first and one in the second.
using PairMatches = std::map<ViewPair, std::vector<Correspondence>>;

class OverlapComparer {
 public:
  /// Without `finds_flow`, the photos are compared as they lie.
  OverlapComparer(const ViewSources& sources, std::span<const WarpMap> maps, const PairMatches& matches,
                  bool finds_flow);

  /// Compares each pair where both its views reach, and one of them has the label. It waits.
  std::vector<ComparedOverlap> compare(std::span<const ViewPair> pairs, const LowResWarps& low_res,
                                       std::span<const int> labels);

 private:
  void load_views(std::span<const ViewPair> pairs);
  DeviceArray warp_view(int view, const Canvas& canvas, const DirectionTable& directions);
  FlowPair warp_pair(ViewPair pair, const Canvas& canvas);
  void compare_batch(std::span<const ViewPair> pairs, std::span<ComparedOverlap> overlaps);

  const ViewSources& sources_;
  std::span<const WarpMap> maps_;
  const PairMatches& matches_;
  bool finds_flow_;
  double step_;
  LabelMap everywhere_;
  std::map<int, WarpSource> loaded_;  // views at working size
};

}  // namespace pixmoor
