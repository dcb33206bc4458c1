#pragma once

#include "imgproc/colour_spaces.shared.h"
#include "pixmoor/image.h"

namespace pixmoor {

void change_colours_cpu(const Image& source, const kernels::ColourChange& change, const Image& target);

}  // namespace pixmoor
