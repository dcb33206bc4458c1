#include "io/image/jpeg/dct.device.h"
#include "io/image/jpeg/huffman.shared.h"

// Dequantises a block and transforms it to samples. libjpeg's vector code overflows on values that no picture
// gives, so those make the scan irregular.
KERNEL(inverse_dct, GROUP(64, 1), READS(uint4, coefficients), READS(ComponentTables, tables),
       WRITES(uint, planes), WRITES(int, verdict), VALUE(BlockLayout, blocks), WORK(2000)) {
  const int block = LINEAR_INDEX;
  if (block >= block_count(blocks)) return;
  const BlockPlace place = place_of(blocks, block);
  LOAD_BLOCK(words, coefficients, block)
  int v[64];
  uint excess = 0u;
  UNROLL
  for (int i = 0; i < 64; ++i) {
    const int value = COEFFICIENT(words, i) * AT(tables, place.component).quantiser[i];
    excess |= uint(value + 8192);
    v[natural_index(i)] = clamp(value, -8192, 8191);
  }
  UNROLL
  for (int x = 0; x < 8; ++x) INVERSE_DCT(v, x, 8, 11)
  UNROLL
  for (int i = 0; i < 64; ++i) excess |= uint(v[i] + 8192);
  if (excess >= 16384u) ATOMIC_MAX(AT(verdict, 0), scan_is_irregular);
  UNROLL
  for (int y = 0; y < 8; ++y) {
    INVERSE_DCT(v, 8 * y, 1, 18)
    UNROLL
    for (int word = 0; word < 2; ++word) {
      uint four = 0u;
      UNROLL
      for (int i = 0; i < 4; ++i) four |= uint(clamp(v[8 * y + 4 * word + i] + 128, 0, 255)) << (8 * i);
      AT(planes, word_of(blocks, place, y, word)) = four;
    }
  }
}

// Chroma at a pixel, less 128, by libjpeg's triangle filter. Its rounding alternates, so that it has no bias.
FUNCTION int upsampled_chroma(IN(u8) planes, BlockLayout blocks, int component, int x, int y) {
  const int wide = blocks.luma_across - 1;
  const int tall = blocks.luma_down - 1;
  const int near_x = x >> wide;
  const int near_y = y >> tall;
  const int far_x = clamp(near_x + wide * (2 * (x & 1) - 1), 0, (blocks.width - 1) >> wide);
  const int far_y = clamp(near_y + tall * (2 * (y & 1) - 1), 0, (blocks.height - 1) >> tall);
  const int near_row = plane_start(blocks, component) + near_y * plane_pitch(blocks, component);
  const int far_row = plane_start(blocks, component) + far_y * plane_pitch(blocks, component);
  const int sum = 9 * int(AT(planes, near_row + near_x)) + 3 * int(AT(planes, near_row + far_x)) +
                  3 * int(AT(planes, far_row + near_x)) + int(AT(planes, far_row + far_x));
  const int rounding = wide + tall == 2 ? 8 - (x & 1) : 4 + 4 * ((wide == 1 ? x : y) & 1);
  return ((sum + rounding) >> 4) - 128;
}

// Converts the planes to upright grey or RGB. `corner` and the steps lead to the stored pixel, whose row is
// in the upper 16 bits and whose column is in the lower.
KERNEL(planes_to_pixels, GROUP(32, 8), READS(u8, planes), WRITES(u8, pixels), VALUE(BlockLayout, blocks),
       VALUE(int, width), VALUE(int, height), VALUE(uint, corner), VALUE(uint, step_x), VALUE(uint, step_y)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const uint stored = corner + uint(GLOBAL_X) * step_x + uint(GLOBAL_Y) * step_y;
  const int x = int(stored & 0xFFFFu);
  const int y = int(stored >> 16);
  const int luma = int(AT(planes, y * plane_pitch(blocks, 0) + x));
  const int pixel = GLOBAL_Y * width + GLOBAL_X;
  if (blocks.mcu_blocks == 1) {
    AT(pixels, pixel) = u8(luma);
    return;
  }
  const int blue = upsampled_chroma(planes, blocks, 1, x, y);
  const int red = upsampled_chroma(planes, blocks, 2, x, y);
  AT(pixels, 3 * pixel) = u8(clamp(luma + descale(91881 * red, 16), 0, 255));
  AT(pixels, 3 * pixel + 1) = u8(clamp(luma + descale(-22554 * blue - 46802 * red, 16), 0, 255));
  AT(pixels, 3 * pixel + 2) = u8(clamp(luma + descale(116130 * blue, 16), 0, 255));
}
