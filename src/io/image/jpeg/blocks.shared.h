// How a baseline JPEG's blocks of 8x8 samples cover its picture (ITU-T T.81, A.2). A minimum coded unit (MCU)
// has some blocks of luma and, in colour, one of Cb and one of Cr. Blocks are numbered in the order of the
// scan, and their samples lie in one buffer as three planes of whole MCUs.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

RECORD(BlockLayout) {
  int width;
  int height;
  int luma_across;  // blocks in an MCU, 1 or 2
  int luma_down;
  int mcu_blocks;
  int mcu_columns;
  int mcu_rows;
};

FUNCTION int block_count(BlockLayout blocks) {
  return blocks.mcu_blocks * blocks.mcu_columns * blocks.mcu_rows;
}

// The component of a block of an MCU: 0 for luma, 1 for Cb and 2 for Cr.
FUNCTION int component_of(BlockLayout blocks, int member) {
  return max(0, member + 1 - blocks.luma_across * blocks.luma_down);
}

FUNCTION int plane_pitch(BlockLayout blocks, int component) {
  return 8 * blocks.mcu_columns * (component == 0 ? blocks.luma_across : 1);
}

FUNCTION int plane_start(BlockLayout blocks, int component) {
  const int before = component == 0 ? 0 : blocks.luma_across * blocks.luma_down + component - 1;
  return 64 * before * blocks.mcu_columns * blocks.mcu_rows;
}

// A block's corner in its plane, in samples.
RECORD(BlockPlace) {
  int component;
  int x;
  int y;
};

FUNCTION BlockPlace place_of(BlockLayout blocks, int block) {
  const int mcu = block / blocks.mcu_blocks;
  const int member = block % blocks.mcu_blocks;
  BlockPlace place;
  place.component = component_of(blocks, member);
  place.x = 8 * (mcu % blocks.mcu_columns);
  place.y = 8 * (mcu / blocks.mcu_columns);
  if (place.component == 0) {
    place.x = place.x * blocks.luma_across + 8 * (member % blocks.luma_across);
    place.y = place.y * blocks.luma_down + 8 * (member / blocks.luma_across);
  }
  return place;
}

// The index of a word of four samples in one of a block's rows.
FUNCTION int word_of(BlockLayout blocks, BlockPlace place, int row, int word) {
  return (plane_start(blocks, place.component) + (place.y + row) * plane_pitch(blocks, place.component) +
          place.x) /
             4 +
         word;
}

// The index, row by row, of each coefficient in zigzag order. It folds to a constant in an unrolled loop.
FUNCTION int natural_index(int zigzag) {
  const int from_end = min(zigzag, 63 - zigzag);
  const int diagonal = int(from_end >= 1) + int(from_end >= 3) + int(from_end >= 6) + int(from_end >= 10) +
                       int(from_end >= 15) + int(from_end >= 21) + int(from_end >= 28);
  const int along = from_end - diagonal * (diagonal + 1) / 2;
  const int row = diagonal % 2 == 1 ? along : diagonal - along;
  const int index = 8 * row + diagonal - row;
  return zigzag < 32 ? index : 63 - index;
}

// A scan's first bit is the highest of its first byte, and words are little-endian.
FUNCTION uint swap_bytes(uint word) {
  return word << 24 | (word & 0xFF00u) << 8 | (word >> 8 & 0xFF00u) | word >> 24;
}

END_SHARED
