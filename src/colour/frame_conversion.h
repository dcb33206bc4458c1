#pragma once

#include "colour/video_format.shared.h"
#include "pixmoor/video_frame.h"

namespace pixmoor {

/// For each of the three components, the address of the plane that holds it.
using HostPlanes = std::array<std::uint8_t*, 3>;

/// Enqueues a conversion between formats that have_same_samples(), which filters nothing.
void move_samples(Stream& stream, const Frame& source, const Frame& target);

void to_rgb_cpu(const HostPlanes& source, const kernels::FrameView& view, const Image& target);
void from_rgb_cpu(const Image& source, const kernels::FrameView& view, int component, std::uint8_t* plane);

}  // namespace pixmoor
