#pragma once

#include "medical/elastography/motion.h"
#include "medical/elastography/windows.shared.h"

namespace pixmoor {

/// Windows of that length along each line. A line that is shorter is one window.
kernels::Windows windows_of(const kernels::RfShape& shape, int length, int stride, int search);

/// For each window, the shift that remains once the second frame is warped by the guide, and its correlation.
Buffer<kernels::Peak> track_windows(Stream& stream, const Echoes& before, const Echoes& after,
                                    const MotionField& guide, const kernels::Windows& windows);

/// A smooth field with a band for each line, in which those shifts have corrected the guide.
MotionField refine_guide(Stream& stream, const MotionField& guide, const kernels::Windows& windows,
                         const Buffer<kernels::Peak>& peaks);

}  // namespace pixmoor
