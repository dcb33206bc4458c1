#pragma once

#include <fmt/format.h>

#include "pixmoor/error.h"

namespace pixmoor {

/// Throws `Exception` with a formatted message.
template <class Exception, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Exception(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace pixmoor
