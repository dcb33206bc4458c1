// Reads what drones record in a photo's XMP packet.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace pixmoor {

/// In a JPEG segment, this comes before the packet.
inline constexpr std::string_view xmp_prefix("http://ns.adobe.com/xap/1.0/\0", 29);

/// Metadata::gimbal_degrees, or nothing if an angle is missing or is not valid.
std::optional<std::array<double, 3>> read_gimbal_degrees(std::string_view xmp);

}  // namespace pixmoor
