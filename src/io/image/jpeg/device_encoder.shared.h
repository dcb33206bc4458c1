#pragma once

#include "io/image/jpeg/blocks.shared.h"

BEGIN_SHARED

// The tables of luma, or of chroma. A code has its bits above its 5 bits of length.
RECORD(EncodingTables) {
  int quantiser[64];  // in zigzag order
  int dc_codes[16];
  int ac_codes[256];
};
BUFFER_OF(EncodingTables)

END_SHARED
