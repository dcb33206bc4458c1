// Turns a photometry into the correction that the warp applies.
#pragma once

#include "stitch/photometry/photo_tone.h"
#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Undoes an exposure in values with that response. It neither lifts burnt white nor compresses highlights.
kernels::Tone tone_of(const Exposure& exposure, const ResponseCurve& response);

/// Makes the tone compress the colours up to `top` into its range, and keep burnt white as white.
void set_top(kernels::Tone& tone, float top);

/// Each photo's tone, with its local gains and with the highlights fitted to the whole panorama. It also
/// corrects `low_res` by them.
std::vector<PhotoTone> fit_tones(LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                                 std::span<const Camera> cameras, const Photometry& photometry,
                                 double white_fraction);

}  // namespace pixmoor
