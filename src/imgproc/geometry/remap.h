#pragma once

#include "imgproc/geometry/sampling.shared.h"
#include "pixmoor/image.h"

namespace pixmoor {

/// Fills `target` with `source`, interpolated where a map or a matrix says. `taps` is 1, 2 or 4.
void sample_cpu(const Image& source, const Image& map, const kernels::SourceMapping& mapping,
                const kernels::BorderRule& border_rule, int taps, const Image& target);

}  // namespace pixmoor
