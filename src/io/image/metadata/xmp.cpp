#include "io/image/metadata/xmp.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace pixmoor {
namespace {

std::string_view after_any(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.size(), text.find_first_not_of(letters)));
}

/// A property of any namespace. Cameras write it as an attribute, and some editors save it as an element.
std::optional<double> angle_in(std::string_view xmp, const std::string& name) {
  const std::size_t found = xmp.find(name);
  if (found == std::string_view::npos) return std::nullopt;
  std::string_view text = after_any(xmp.substr(found + name.size()), " \t\r\n");
  if (!text.starts_with('=') && !text.starts_with('>')) return std::nullopt;
  text = after_any(text.substr(1), " \t\r\n\"'+");
  double degrees = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), degrees);
  const bool is_closed = after_any(text.substr(end - text.data()), " \t\r\n").find_first_of("\"'<") == 0;
  return error == std::errc() && is_closed && std::abs(degrees) <= 360 ? std::optional(degrees)
                                                                       : std::nullopt;
}

}  // namespace

std::optional<std::array<double, 3>> read_gimbal_degrees(std::string_view xmp) {
  // The first name is DJI's, which other makers have taken up, and the second is Parrot's.
  for (const char* part : {"Gimbal", "Camera"}) {
    const auto angle = [&](const char* axis) {
      return angle_in(xmp, fmt::format(":{}{}Degree", part, axis));
    };
    const std::optional<double> yaw = angle("Yaw");
    const std::optional<double> pitch = angle("Pitch");
    const std::optional<double> roll = angle("Roll");
    // Three exact zeros stand for no reading.
    if (yaw && pitch && roll && (*yaw != 0 || *pitch != 0 || *roll != 0))
      return std::array{*yaw, *pitch, *roll};
  }
  return std::nullopt;
}

}  // namespace pixmoor
