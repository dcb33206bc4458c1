// The outlines of a picture's regions, by crack following, simplified as in Douglas and Peucker, "Algorithms
// for the Reduction of the Number of Points Required to Represent a Digitized Line or its Caricature", 1973.
#pragma once

#include <vector>

#include "base/linear_algebra.h"
#include "pixmoor/image.h"

namespace pixmoor {

/// A polygon for each region of bytes that have `value`, within about half a pixel of its edge. A hole runs
/// the other way round and is joined to its polygon by a doubled edge, so the even-odd rule and the nonzero
/// rule agree.
std::vector<std::vector<Point>> outlines_of(const Image& picture, std::uint8_t value);

}  // namespace pixmoor
