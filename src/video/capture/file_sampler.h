#pragma once

#include "video/capture/input_timing.h"

namespace pixmoor {

/// Takes up to `count` moments, each a frame of every file, spread over the time that the files share, or
/// over its first `longest` seconds if that is not 0. It passes over moments at which a camera shows nothing.
/// Empty if it finds none, or if a file does not state its length.
std::vector<std::vector<Frame>> sample_files(Stream& stream, const Sources& sources,
                                             const InputTiming& timing, int count, double longest);

}  // namespace pixmoor
