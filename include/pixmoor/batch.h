// Operators on a batch: `count` pictures of one size, which lie one below another in one array. So does the
// result. Each picture gets the pixels that it would get alone, but all share one set of launches. A batch
// has at most 65,535 pictures. All else is as in imgproc.h and network.h.
#pragma once

#include <array>
#include <span>

#include "pixmoor/export.h"
#include "pixmoor/imgproc.h"
#include "pixmoor/network.h"

namespace pixmoor {

/// `size` is that of each picture of the result, here and below.
PIXMOOR_API DeviceArray resize_batch(Stream& stream, const DeviceArray& source, int count, Size size,
                                     Interpolation interpolation = Interpolation::linear,
                                     const DeviceArray& target = {});

/// `maps` is a batch too, of `map_count` maps: one for all pictures, or one for each.
PIXMOOR_API DeviceArray remap_batch(Stream& stream, const DeviceArray& source, int count,
                                    const DeviceArray& maps, int map_count, const Sampling& sampling = {},
                                    const DeviceArray& target = {});

/// There is one matrix for all pictures, or one for each. Several are uploaded, which a Graph cannot do.
PIXMOOR_API DeviceArray warp_affine_batch(Stream& stream, const DeviceArray& source, int count,
                                          std::span<const std::array<double, 6>> matrices, Size size,
                                          const Sampling& sampling = {}, const DeviceArray& target = {});
PIXMOOR_API DeviceArray warp_perspective_batch(Stream& stream, const DeviceArray& source, int count,
                                               std::span<const std::array<double, 9>> matrices, Size size,
                                               const Sampling& sampling = {}, const DeviceArray& target = {});

/// The result has the planes of the first picture, then those of the second, and so on: NCHW.
PIXMOOR_API DeviceArray to_tensor_batch(Stream& stream, const DeviceArray& pictures, int count, Size size,
                                        const Normalisation& normalisation = {},
                                        const DeviceArray& target = {});

}  // namespace pixmoor
