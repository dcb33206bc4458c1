#pragma once

#include "medical/display.h"
#include "medical/reslice.shared.h"
#include "medical/stack.h"

namespace pixmoor {

struct ResliceJob {
  kernels::Tiling tiling;
  std::vector<kernels::Cut> cuts;
  kernels::Look look;
  std::span<const float> curve;
  const Palette& palette;
};

namespace volumes {
void reslice_cpu(const HostStack& volume, const ResliceJob& job, const Image& target);
}

}  // namespace pixmoor
