// Changes to the ASCII characters of a text. All other bytes stay as they are.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace pixmoor {

inline std::string lowercase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

/// Replaces control characters by spaces, so that a file's text cannot steer a terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return text;
}

}  // namespace pixmoor
