#pragma once

#include <algorithm>
#include <span>

namespace pixmoor {

/// The value that this fraction of the others lie below. It reorders `values`, which must not be empty.
inline double quantile_of(std::span<double> values, double fraction) {
  const auto place =
      values.begin() + std::min(std::ssize(values) - 1,
                                static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size())));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The median, or of an even count the upper of the two middle values. It reorders `values`, which must not
/// be empty.
inline double median_of(std::span<double> values) { return quantile_of(values, 0.5); }

}  // namespace pixmoor
