#pragma once

#include "pixmoor/photo_files.h"

namespace pixmoor {

/// Keeps one file of each shot that is listed both as camera raw and in another form under the same name.
void choose_among_raw_twins(PhotoFiles& files);

}  // namespace pixmoor
