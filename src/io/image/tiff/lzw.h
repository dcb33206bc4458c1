#pragma once

#include "io/image/codec.h"

namespace pixmoor::tiff {

/// Compresses one strip or tile.
Bytes lzw_coded(ByteSpan plain);

}  // namespace pixmoor::tiff
