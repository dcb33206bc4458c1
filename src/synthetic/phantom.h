#pragma once

#include "pixmoor/volume.h"

namespace pixmoor {

/// A made-up CT of a thigh, 240 mm wide and 320 long: fat, muscle, and a hollow bone with a ball at its top.
Volume make_phantom(Stream& stream, int side, int slices);

}  // namespace pixmoor
