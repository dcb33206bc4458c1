#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace pixmoor::backend::vulkan {

/// Returns a kernel's SPIR-V without integer dot products, which a device that lacks them refuses even in
/// dead code. Their results become undefined, so the prelude's `has_dot_product` must be specialised to
/// false.
std::vector<std::uint32_t> without_dot_products(std::string_view spirv);

}  // namespace pixmoor::backend::vulkan
