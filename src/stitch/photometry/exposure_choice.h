#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Scales all the gains alike, to the exposure that suits the whole scene best. If some parts cannot bear
/// that one, it also sets the local gains that take them back towards the way they were shot.
void choose_exposure(const LowResWarps& low_res, Photometry& photometry);

}  // namespace pixmoor
