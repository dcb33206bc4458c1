// The records of parallel Huffman decoding, which device_decoder.cpp describes.
#pragma once

#include "io/image/jpeg/blocks.shared.h"

BEGIN_SHARED

// A run of a scan's bits. It holds the symbols that begin in it.
RECORD(Subsequence) {
  int begin;
  int end;
  int first;        // the subsequence with which its restart interval begins
  int first_block;  // of that interval
  int end_block;    // of that interval, if this is its last subsequence, and otherwise 0
};
BUFFER_OF(Subsequence)

// Where a scan's part begins in each buffer of a batch.
RECORD(BatchEntry) {
  int first_word;
  int first_subsequence;
  int first_table;
  int first_lookup;
  int subsequence_count;
  BlockLayout blocks;
};
BUFFER_OF(BatchEntry)

// A lookup table takes the next 16 bits. Codes of up to 10 bits come first in it, by those 10. From
// `first_long` on, all 16 count.
RECORD(HuffmanLookup) {
  int offset;
  int first_long;
};

RECORD(ComponentTables) {
  HuffmanLookup dc;
  HuffmanLookup ac;
  int quantiser[64];  // in zigzag order
};
BUFFER_OF(ComponentTables)

FUNCTION int lookup_index(HuffmanLookup lookup, int bits) {
  return lookup.offset + (min(bits, lookup.first_long) >> 6) + max(bits - lookup.first_long, 0);
}

// How far a symbol moves on among a block's coefficients, if not by a run of zeros and a value.
CONSTANT int end_of_block = 64;
CONSTANT int invalid_code = 127;

// An entry of a lookup table. `length` counts the bits of the code and of the value, which has `size`.
FUNCTION int pack_symbol(int length, int size, int advance) { return length | size << 5 | advance << 9; }
FUNCTION int length_of(int symbol) { return symbol & 31; }
FUNCTION int size_of(int symbol) { return symbol >> 5 & 15; }
FUNCTION int advance_of(int symbol) { return symbol >> 9; }

// What decoding reports, if not 0. The largest wins.
CONSTANT int scan_is_irregular = 1;
CONSTANT int scan_is_unsettled = 2;

END_SHARED
