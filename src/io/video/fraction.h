#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

namespace pixmoor {

/// The numerator and denominator that come nearest to a positive value, in lowest terms.
inline std::pair<int, int> nearest_fraction(double value, int largest_denominator) {
  std::pair<int, int> best{1, 1};
  const auto error_of = [&](std::pair<int, int> fraction) {
    return std::abs(1.0 * fraction.first / fraction.second - value);
  };
  for (int below = 1; below <= largest_denominator; ++below) {
    const std::pair fraction{std::max(1, static_cast<int>(std::lround(value * below))), below};
    if (error_of(fraction) < error_of(best)) best = fraction;
  }
  return best;
}

}  // namespace pixmoor
