// Converts a photo's photometric correction to Hugin's model (d'Angelo, "Radiometric Alignment and Vignetting
// Calibration", 2007).
#pragma once

#include "pixmoor/project.h"

namespace pixmoor {

/// The letters in the comments are the parameters' names on an "i" line. The panorama's exposure value is 0.
struct HuginPhotometry {
  double exposure_value = 0;                  ///< Eev: the photo is brightened by this many stops.
  std::array<double, 2> white_balance{1, 1};  ///< Er, Eb: red and blue are divided by these.
  std::array<double, 3> vignetting{};         ///< Vb, Vc, Vd: the lens passes 1 + b r^2 + c r^4 + d r^6.
  std::array<double, 5> response{};           ///< Ra to Re: the weights of the EMoR basis.
  bool is_linear = false;                     ///< Rt: there is no response curve.
};

/// Hugin has no local gains.
HuginPhotometry hugin_photometry_of(const Exposure& exposure, const ResponseCurve& response);

}  // namespace pixmoor
