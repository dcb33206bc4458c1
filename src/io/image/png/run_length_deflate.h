#pragma once

#include "io/image/codec.h"

namespace pixmoor {

/// Compresses to Deflate blocks that end on a whole byte, so that results can be joined into one stream.
/// `is_last` ends that stream.
Bytes run_length_deflate(ByteSpan plain, bool is_last);

}  // namespace pixmoor
