// Keypoints and matches as NumPy arrays.
#pragma once

#include <vector>

#include "casters.h"

namespace pixmoor::python {

NumpyArray to_structured(const std::vector<Keypoint>& keypoints);
NumpyArray to_structured(const std::vector<Match>& matches);

/// Takes the array that to_structured() gives, or rows of floats that begin with x and y.
std::vector<Keypoint> keypoints_from(nb::handle given);

/// The positions among `count` that a slice, a list of indices or a mask of booleans selects, as in NumPy.
std::vector<int> indices_from(nb::handle index, int count);

}  // namespace pixmoor::python
