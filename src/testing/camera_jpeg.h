#pragma once

#include "base/file.h"
#include "pixmoor/image.h"

namespace pixmoor::testing {

struct JpegForm {
  int quality = 75;
  int luma_across = 2;  ///< The sampling factors of luma. Those of chroma are 1.
  int luma_down = 2;
  unsigned restart_interval = 0;
  bool has_own_codes = false;  ///< Optimised Huffman tables, in place of the standard ones.
  bool is_progressive = false;
};

/// Grey or RGB as a camera writes it: by libjpeg alone, with no metadata.
Bytes camera_jpeg(const Image& image, const JpegForm& form = {});

}  // namespace pixmoor::testing
