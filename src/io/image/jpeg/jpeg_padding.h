#pragma once

#include "io/image/jpeg/libjpeg.h"

namespace pixmoor::jpeg {

/// The layout of a sequential Huffman scan. It is copied, since libjpeg frees it at the end of the image.
struct ScanLayout {
  /// Call once the decoder has started. For a progressive or arithmetic file, or one of several scans, there
  /// are no blocks.
  explicit ScanLayout(jpeg_decompress_struct& codec);

  struct Block {
    JHUFF_TBL dc;
    JHUFF_TBL ac;
  };
  std::vector<Block> blocks;  ///< The Huffman tables of each block of one MCU.
  std::int64_t mcus = 0;
  std::int64_t restart_interval = 0;
};

/// Judges a scan in which libjpeg found extraneous bytes. Returns true if they are padding, and false if
/// damage made the decoder finish early. `scan` runs from the first entropy-coded byte to the end of the
/// file.
bool is_only_padded(const ScanLayout& layout, ByteSpan scan);

}  // namespace pixmoor::jpeg
