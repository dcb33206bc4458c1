// Products of bytes on a card's matrix units, by VK_NV_cooperative_matrix. The later KHR extension would need
// a newer glslang than Debian 12 has.
#pragma once

#include "runtime/backend.h"

namespace pixmoor::backend::vulkan {

/// True if the context is Vulkan's, and its kernels may multiply 16 x 32 by 32 x 8 unsigned bytes, in
/// subgroups of 32 invocations. An adopted device never may.
bool multiplies_byte_matrices(const Context& context);

}  // namespace pixmoor::backend::vulkan
