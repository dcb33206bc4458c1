// Finds the lag between two recordings of one event. It correlates whitened sound, as GCC-PHAT does (Knapp
// and Carter, 1976), so levels, microphones and rooms matter little.
#pragma once

#include "io/video/video_module.h"
#include "video/sync/timeline.h"

namespace pixmoor {

/// A sound with its spectrum made flat, and without its silences and pure tones.
struct Soundprint {
  /// `first_frame` is the time from which lags count.
  Soundprint(const Sound& sound, double first_frame);

  double start = 0;  ///< Of the first sample, in seconds after the first frame.
  std::vector<std::int8_t> samples;
  std::vector<float> levels;  ///< Of each short block, before it was made flat.
};

/// Empty unless the sounds agree at one lag much better than at any other.
std::optional<Lag> match_sounds(const Soundprint& first, const Soundprint& second);

}  // namespace pixmoor
