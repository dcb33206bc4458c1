#include "io/image/jpeg/dct.device.h"
#include "io/image/jpeg/device_encoder.shared.h"

// Converts 2x2 pixels to four samples of luma and one each of Cb and Cr. Past the picture's edges the last
// column and the last row of each plane repeat.
KERNEL(pixels_to_planes, GROUP(32, 8), READS(u8, pixels), WRITES(u8, planes), VALUE(BlockLayout, blocks),
       VALUE(int, pitch)) {
  if (GLOBAL_X >= 8 * blocks.mcu_columns || GLOBAL_Y >= 8 * blocks.mcu_rows) return;
  const int top = 2 * min(GLOBAL_Y, (blocks.height - 1) / 2);
  int cb = 1 + (GLOBAL_X & 1);  // the rounding alternates, so that it has no bias
  int cr = cb;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int x = 2 * GLOBAL_X + i % 2;
    const int at = min(top + i / 2, blocks.height - 1) * pitch + 3 * min(x, blocks.width - 1);
    const int red = int(AT(pixels, at));
    const int green = int(AT(pixels, at + 1));
    const int blue = int(AT(pixels, at + 2));
    cb += (32768 * blue - 11059 * red - 21709 * green + (128 << 16) + 32767) >> 16;
    cr += (32768 * red - 27439 * green - 5329 * blue + (128 << 16) + 32767) >> 16;
    if (2 * GLOBAL_Y + i / 2 < blocks.height) {
      AT(planes, (2 * GLOBAL_Y + i / 2) * plane_pitch(blocks, 0) + x) =
          u8(descale(19595 * red + 38470 * green + 7471 * blue, 16));
    }
  }
  AT(planes, plane_start(blocks, 1) + GLOBAL_Y * plane_pitch(blocks, 1) + GLOBAL_X) = u8(cb >> 2);
  AT(planes, plane_start(blocks, 2) + GLOBAL_Y * plane_pitch(blocks, 2) + GLOBAL_X) = u8(cr >> 2);
}

// A block of luma that lies wholly outside the picture only fills its MCU.
FUNCTION bool is_dummy(BlockLayout blocks, BlockPlace place) {
  return place.component == 0 && (place.x >= blocks.width || place.y >= blocks.height);
}

// Transforms and quantises a block. Its coefficients are written in zigzag order.
KERNEL(forward_dct, GROUP(64, 1), READS(uint, planes), READS(EncodingTables, tables),
       WRITES(uint4, coefficients), VALUE(BlockLayout, blocks), WORK(4000)) {
  const int block = LINEAR_INDEX;
  if (block >= block_count(blocks)) return;
  const BlockPlace place = place_of(blocks, block);
  const int last_row = place.component == 0 ? blocks.height - 1 - place.y : 7;
  int v[64];
  UNROLL
  for (int y = 0; y < 8; ++y) {
    UNROLL
    for (int word = 0; word < 2; ++word) {
      const uint four = AT(planes, word_of(blocks, place, min(y, last_row), word));
      UNROLL
      for (int i = 0; i < 4; ++i) v[8 * y + 4 * word + i] = int(four >> (8 * i) & 255u) - 128;
    }
    FORWARD_DCT(v, 8 * y, 1, 11)
  }
  UNROLL
  for (int x = 0; x < 8; ++x) FORWARD_DCT(v, x, 8, 15)
  const uint kept = is_dummy(blocks, place) ? 0u : 0xFFFFu;
  UNROLL
  for (int part = 0; part < 8; ++part) {
    uint halves[8];
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const int value = v[natural_index(8 * part + i)];
      const int step = AT(tables, min(place.component, 1)).quantiser[8 * part + i];
      // The transform leaves a factor of 8. Half a step more keeps an inexact division from changing the
      // floor.
      const int size = int(fast_divide(float((max(value, -value) + 4 * step) >> 3) + 0.5f, float(step)));
      halves[i] = uint(value < 0 ? -size : size) & kept;
    }
    AT(coefficients, 8 * block + part) = uint4(halves[0] | halves[1] << 16, halves[2] | halves[3] << 16,
                                               halves[4] | halves[5] << 16, halves[6] | halves[7] << 16);
  }
}

// A block's DC less that of its component's last real block in the restart interval.
FUNCTION int dc_difference(IN(i16) coefficients, BlockLayout blocks, int block, int interval_blocks) {
  if (is_dummy(blocks, place_of(blocks, block))) return 0;
  const int member = block % 6;
  const int own = int(AT(coefficients, 64 * block));
  int before = block - (member >= 4 ? 6 : member == 0 ? 3 : 1);
  if (before < block - block % interval_blocks) return own;
  while (is_dummy(blocks, place_of(blocks, before))) --before;
  return own - int(AT(coefficients, 64 * before));
}

// The number of bits in a value's magnitude, from the exponent of a float.
FUNCTION int category_of(int value) { return max((float_bits(float(max(value, -value))) >> 23) - 126, 0); }

// Appends a code and a value of `size` bits. Neighbouring blocks share a word, but no bit of it, so adding
// joins them.
#define PUT_SYMBOL(table_entry, value, size)                                            \
  {                                                                                     \
    const int code = table_entry;                                                       \
    const int length = (code & 31) + (size);                                            \
    if (WRITES_BITS == 1) {                                                             \
      const int low_bits = ((value) < 0 ? (value) - 1 : (value)) & ((1 << (size)) - 1); \
      const uint aligned = uint((code >> 5) << (size) | low_bits) << (32 - length);     \
      const int used = bit & 31;                                                        \
      pending |= aligned >> used;                                                       \
      if (used + length >= 32) {                                                        \
        ATOMIC_ADD(AT(words, first_word + (bit >> 5)), swap_bytes(pending));            \
        pending = aligned << (32 - used);                                               \
      }                                                                                 \
    }                                                                                   \
    bit += length;                                                                      \
  }

// Huffman-codes a block. The first variant only counts its bits into `offsets`. Once those are prefix sums
// within each restart interval, the second writes the bits there, after the interval's first word.
KERNEL(encode_huffman, GROUP(128, 1), VARIANTS(WRITES_BITS, 0, 1), READS(i16, coefficients),
       READS(uint4, vectors), READS(EncodingTables, tables), READS(int, first_words), WRITES(int, offsets),
       WRITES(uint, words), VALUE(BlockLayout, blocks), VALUE(int, interval_blocks), WORK(3000)) {
  const int block = LINEAR_INDEX;
  if (block >= block_count(blocks)) return;
  const int table = block % 6 / 4;
  const int first_word = WRITES_BITS == 1 ? AT(first_words, block / interval_blocks) : 0;
  int bit = WRITES_BITS == 1 ? AT(offsets, block) : 0;
  uint pending = 0u;
  const int difference = dc_difference(coefficients, blocks, block, interval_blocks);
  PUT_SYMBOL(AT(tables, table).dc_codes[category_of(difference)], difference, category_of(difference))

  LOAD_BLOCK(pairs, vectors, block)
  int last = 0;
  UNROLL
  for (int first = 0; first < 64; first += 32) {
    uint nonzero = 0u;
    UNROLL
    for (int i = 0; i < 32; ++i)
      nonzero |= first + i > 0 && COEFFICIENT(pairs, first + i) != 0 ? 1u << i : 0u;
    for (; nonzero != 0u; nonzero &= nonzero - 1u) {
      const int index = first + int(count_bits(~nonzero & (nonzero - 1u)));
      for (; index - last > 16; last += 16) PUT_SYMBOL(AT(tables, table).ac_codes[0xF0], 0, 0)
      const int value = int(AT(coefficients, 64 * block + index));
      const int size = category_of(value);
      PUT_SYMBOL(AT(tables, table).ac_codes[16 * (index - last - 1) + size], value, size)
      last = index;
    }
  }
  if (last < 63) PUT_SYMBOL(AT(tables, table).ac_codes[0], 0, 0)
  if (WRITES_BITS == 0) AT(offsets, block) = bit;
  if (pending != 0u) ATOMIC_ADD(AT(words, first_word + (bit >> 5)), swap_bytes(pending));
}
