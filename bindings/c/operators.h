// The C API's arguments that several groups of operators share.
#pragma once

#include "boundary.h"
#include "pixmoor/imgproc.h"

namespace pixmoor::c {

Border border_of(pixmoor_border_mode border);
Sampling sampling_of(const pixmoor_sampling* sampling);
Intrinsics intrinsics_of(const pixmoor_intrinsics* camera);

}  // namespace pixmoor::c
