#pragma once

#include <fmt/format.h>

#include "pixmoor/warning.h"

namespace pixmoor {

template <class... Args>
void warn(std::string_view code, fmt::format_string<Args...> format, Args&&... args) {
  warn({std::string(code), fmt::format(format, std::forward<Args>(args)...)});
}

}  // namespace pixmoor
