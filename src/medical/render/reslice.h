#pragma once

#include "medical/render/display.h"
#include "medical/render/reslice.shared.h"
#include "medical/volume/stack.h"

namespace pixmoor {

struct ResliceJob {
  kernels::Tiling tiling;
  std::vector<kernels::CutPlane> cuts;
  kernels::DisplayParams display;
  std::span<const float> voi_lut;
  const Palette& palette;
};

/// As overlay_planes, with a palette in place of the display's colour map.
void overlay_with_palette(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                          const DisplayOptions& display, const Palette& palette, double opacity,
                          const DeviceArray& target);

namespace volumes {
void reslice_cpu(const HostStack& volume, const ResliceJob& job, const Image& target);
}

}  // namespace pixmoor
