#pragma once

#include <map>

#include "stitch/composition.h"

namespace pixmoor {

/// The view that a scene shows in a direction of the panorama's frame, or -1.
int view_towards(const Scene& scene, Vector3 direction);

/// Warps and blends a scene onto any canvas with next to no work on the host. It keeps each photo on the
/// device at about the canvas's scale, and reads the scene's labels only at every few pixels.
class DraftRenderer {
 public:
  /// Returns RGBA of the scene's type. Make a new renderer when the scene's photos or tones change.
  DeviceArray render(Stream& stream, PhotoStore& store, const Scene& scene, const Canvas& canvas, int bands);

 private:
  const WarpSource& source_for(Stream& stream, PhotoStore& store, const Scene& scene, int view,
                               const Canvas& canvas);

  int scale_ = 0;  // of the sources, in half octaves
  std::map<int, WarpSource> sources_;
};

}  // namespace pixmoor
