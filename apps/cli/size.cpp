#include "cli/size.h"
#include "pixmoor/error.h"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace pixmoor::cli {

std::uint64_t parse_size(std::string_view flag, std::string_view text) {
  double number = 0;
  const char* end = std::to_address(text.end());
  std::string unit;
  for (const char* rest = std::from_chars(std::to_address(text.begin()), end, number).ptr; rest != end;
       ++rest) {
    if (*rest != ' ') unit += static_cast<char>(std::tolower(static_cast<unsigned char>(*rest)));
  }
  for (const char* suffix : {"b", "i"}) {
    if (unit.ends_with(suffix)) unit.pop_back();
  }
  const std::size_t power = unit.empty()       ? 0
                            : unit.size() == 1 ? std::string_view("_kmgt").find(unit)
                                               : std::string_view::npos;
  const double bytes = number * std::pow(1024, power);
  // Sizes below 1 MiB are rejected, since a small number most likely lacks its unit.
  if (power == std::string_view::npos || !(bytes >= 0x1p20 && bytes < 0x1p60)) {
    throw InputError(fmt::format("{} {}: expected a size of at least 1M, such as 512M or 2G", flag, text));
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace pixmoor::cli
