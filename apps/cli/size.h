#pragma once

#include <cstdint>
#include <string_view>

namespace pixmoor::cli {

/// Bytes from such as "512M", "1.5 GiB" or "2gb", in powers of 1,024. Throws InputError, naming the flag.
std::uint64_t parse_size(std::string_view flag, std::string_view text);

}  // namespace pixmoor::cli
