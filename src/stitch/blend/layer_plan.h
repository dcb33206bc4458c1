#pragma once

#include "stitch/seams/fine_labels.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

struct PlannedLayer {
  int photo = 0;
  Rect area;      ///< The pixels of the canvas to warp.
  Rect weighted;  ///< The part of `area` in which the photo's label gives this layer weight.
};

/// Returns layers that cover each photo's label with a margin of `margin` pixels, in the order of the photos.
/// In a 360-degree panorama `area` runs past both edges of the canvas, and a photo near the wrap-around
/// appears at both, so the blender need not know about wrapping.
std::vector<PlannedLayer> plan_layers(const FineLabels& labels, const LowResWarps& low_res,
                                      const Canvas& canvas, const Rect& area, int margin);

}  // namespace pixmoor
