// Finds the lag between two cameras from when their overlap changes. Only changes to most of it count, such
// as shakes and flashes: by parallax, a near object passes the same background at another time in each.
#pragma once

#include "camera/camera.h"
#include "io/video/video_module.h"
#include "video/sync/timeline.h"

namespace pixmoor {

/// How much each cell of a coarse grid changed from each frame to the next.
struct Motion {
  std::vector<double> times;  ///< Midway between the frames, in seconds after the first.
  std::vector<Raster<float>> changes;
};

/// Reads the source's first half minute. Its frames must be on the host.
Motion watch_motion(VideoSource& source);

/// Empty unless the cameras overlap, and several changes agree at one lag much better than at any other.
std::optional<Lag> match_motion(const Motion& first, const Camera& first_camera, const Motion& second,
                                const Camera& second_camera);

}  // namespace pixmoor
