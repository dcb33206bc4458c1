#pragma once

#include "io/video/video_module.h"

namespace pixmoor {

/// The mean brightness, from 0 to 255, in each cell of a coarse grid over a frame that is on the host. The
/// grid is not mirrored, even if the frame is.
Raster<float> coarse_luma(const DecodedFrame& frame, const VideoFormat& format);

}  // namespace pixmoor
