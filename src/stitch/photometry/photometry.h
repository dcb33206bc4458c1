#pragma once

#include "pixmoor/stage_options.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// What the photos' files say of their response.
struct ResponsePrior {
  ResponseCurve curve{};
  /// Otherwise it is only that of their colour space, to which a camera may have added contrast.
  bool is_exact = false;
};

/// Estimates the response, each photo's exposure and white balance, and each lens's vignetting. The gains are
/// for the light that a photo stands for, which is that of its values times its coding's scale.
Photometry estimate_photometry(const LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                               std::span<const Camera> cameras, const ResponsePrior& response,
                               const PhotometryOptions& options = {});

}  // namespace pixmoor
