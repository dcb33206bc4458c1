// Simulated ultrasound: random scatterers, and a pulse with 8 samples a cycle.
#pragma once

#include "pixmoor/image.h"

namespace pixmoor {

struct SpecklePhantom {
  /// How far from the inclusion's centre, in its radii. It is round in a square picture, and 0.4 of that
  /// wide.
  double from_inclusion(double line, double sample) const;

  int lines = 128;
  int samples = 2048;
  int channels = 1;
  double strain = 0.01;
  double inclusion_share = 0.25;  ///< Of that strain.
};

struct RfPair {
  Image before;
  Image after;
};

/// As f32, with noise 30 dB below the echoes.
RfPair simulate(const SpecklePhantom& phantom);

}  // namespace pixmoor
