// The PQ and HLG functions of ITU-R BT.2100, for signals from 0 to 1.
#pragma once

#include <algorithm>
#include <cmath>

namespace pixmoor {

/// The reference white of ITU-R BT.2408.
inline constexpr double white_nits = 203;
inline constexpr double hlg_white_signal = 0.75;

/// In units of the reference white.
inline double pq_to_light(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  return 10000 / white_nits *
         std::pow(std::max(0.0, root - 0.8359375) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
}

/// From 0 to 1.
inline double hlg_to_scene_light(double signal) {
  return signal <= 0.5 ? signal * signal / 3
                       : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

}  // namespace pixmoor
