#include "io/image/jpeg/huffman.shared.h"

// A decoder's place in a scan.
RECORD(Cursor) {
  int bit;
  int coefficient;  // in zigzag order
  int member;       // the block of the MCU
  uint high;        // the word that holds `bit`, and the two after it
  uint low;
  uint ahead;
  int ahead_index;
};

// The state in which a decoder leaves a subsequence, and enters the next. 0 is the start of an MCU.
FUNCTION int state_of(Cursor at, int boundary) {
  return max(at.bit - boundary, 0) | at.coefficient << 5 | at.member << 11;
}

FUNCTION Cursor cursor_at(IN(uint) bits, BatchEntry scan, int boundary, int state) {
  Cursor at;
  at.bit = boundary + (state & 31);
  at.coefficient = state >> 5 & 63;
  at.member = state >> 11;
  at.ahead_index = scan.first_word + (at.bit >> 5) + 2;
  at.high = swap_bytes(AT(bits, at.ahead_index - 2));
  at.low = swap_bytes(AT(bits, at.ahead_index - 1));
  at.ahead = AT(bits, at.ahead_index);
  return at;
}

FUNCTION uint next_bits(Cursor at) {
  return at.high << (at.bit & 31) | (at.low >> 1) >> (31 - (at.bit & 31));
}

FUNCTION int next_symbol(IN(ComponentTables) tables, IN(u16) lookups, BatchEntry scan, Cursor at) {
  const int table = scan.first_table + component_of(scan.blocks, at.member);
  HuffmanLookup lookup = AT(tables, table).ac;
  if (at.coefficient == 0) lookup = AT(tables, table).dc;
  return int(AT(lookups, scan.first_lookup + lookup_index(lookup, int(next_bits(at) >> 16))));
}

FUNCTION int value_of(Cursor at, int symbol) {
  const int size = size_of(symbol);
  const int raw = int(next_bits(at) >> (32 - length_of(symbol))) & ((1 << size) - 1);
  return 2 * raw < 1 << size ? raw + 1 - (1 << size) : raw;
}

FUNCTION Cursor after_symbol(IN(uint) bits, Cursor at, int symbol, int mcu_blocks) {
  if ((at.bit & 31) + length_of(symbol) >= 32) {
    at.high = at.low;
    at.low = swap_bytes(at.ahead);
    ++at.ahead_index;
    at.ahead = AT(bits, at.ahead_index);
  }
  at.bit += length_of(symbol);
  at.coefficient += advance_of(symbol);
  if (at.coefficient >= 64) {
    at.coefficient = 0;
    at.member = at.member + 1 == mcu_blocks ? 0 : at.member + 1;
  }
  return at;
}

// The bits that pad an interval's last byte are no symbol.
FUNCTION bool is_padding(Subsequence own, Cursor at, int symbol) {
  return own.end_block > 0 && at.bit + length_of(symbol) > own.end;
}

// One round of synchronisation for a batch of scans: each subsequence is decoded from the state in which the
// one before it ended in the last round, unless it has started from there already. `sums` gets four rows for
// each scan: the blocks that end in each subsequence, and the sum of its DC differences for each component.
KERNEL(synchronise_huffman, GROUP(64, 1), READS(BatchEntry, scans), READS(uint, bits),
       READS(Subsequence, subsequences), READS(ComponentTables, tables), READS(u16, lookups),
       READS(int, last_exits), WRITES(int, exits), WRITES(int, entries), WRITES(int, sums),
       VALUE(int, is_first_round), WORK(320.0 * COUNT(bits) / COUNT(exits))) {
  const BatchEntry scan = AT(scans, GROUP_Z);
  const int count = scan.subsequence_count;
  if (GLOBAL_X >= count) return;
  const int index = scan.first_subsequence + GLOBAL_X;
  const Subsequence own = AT(subsequences, index);
  const int entry = is_first_round != 0 || own.first == GLOBAL_X ? 0 : AT(last_exits, index - 1);
  if (is_first_round == 0 && entry == AT(entries, index)) {
    AT(exits, index) = AT(last_exits, index);
    return;
  }
  Cursor at = cursor_at(bits, scan, own.begin, entry);
  int ended = 0;
  int luma = 0;
  int blue = 0;
  int red = 0;
  while (at.bit < own.end) {
    const int component = component_of(scan.blocks, at.member);
    const int symbol = next_symbol(tables, lookups, scan, at);
    if (is_padding(own, at, symbol)) break;
    const int difference = at.coefficient == 0 ? value_of(at, symbol) : 0;
    luma += component == 0 ? difference : 0;
    blue += component == 1 ? difference : 0;
    red += component == 2 ? difference : 0;
    at = after_symbol(bits, at, symbol, scan.blocks.mcu_blocks);
    ended += at.coefficient == 0 ? 1 : 0;
  }
  AT(entries, index) = entry;
  AT(exits, index) = state_of(at, own.end);
  const int first_sum = 4 * scan.first_subsequence + GLOBAL_X;
  AT(sums, first_sum) = ended;
  AT(sums, first_sum + count) = luma;
  AT(sums, first_sum + 2 * count) = blue;
  AT(sums, first_sum + 3 * count) = red;
}

// Decodes each subsequence of one scan once more, now that `sums` tells what came before it, and writes the
// coefficients that are not 0, in zigzag order. The buffers with an element for each subsequence are its own.
KERNEL(decode_huffman, GROUP(64, 1), READS(BatchEntry, scans), READS(uint, bits),
       READS(Subsequence, subsequences), READS(ComponentTables, tables), READS(u16, lookups),
       READS(int, exits), READS(int, entries), READS(int, sums), WRITES(i16, coefficients),
       WRITES(int, verdict), WORK(480.0 * COUNT(bits) / COUNT(exits))) {
  const BatchEntry scan = AT(scans, 0);
  const int count = scan.subsequence_count;
  const int index = GLOBAL_X;
  if (index >= count) return;
  const Subsequence own = AT(subsequences, index);
  const int entry = AT(entries, index);
  if (own.first != index && entry != AT(exits, index - 1)) {
    ATOMIC_MAX(AT(verdict, 0), scan_is_unsettled);
    return;
  }
  Cursor at = cursor_at(bits, scan, own.begin, entry);
  int block = own.first_block + AT(sums, index) - AT(sums, own.first);
  int luma = AT(sums, count + index) - AT(sums, count + own.first);
  int blue = AT(sums, 2 * count + index) - AT(sums, 2 * count + own.first);
  int red = AT(sums, 3 * count + index) - AT(sums, 3 * count + own.first);
  bool is_regular = true;
  while (at.bit < own.end) {
    const int component = component_of(scan.blocks, at.member);
    const int symbol = next_symbol(tables, lookups, scan, at);
    if (is_padding(own, at, symbol)) break;
    int value = value_of(at, symbol);
    if (at.coefficient == 0) {
      luma += component == 0 ? value : 0;
      blue += component == 1 ? value : 0;
      red += component == 2 ? value : 0;
      value = component == 0 ? luma : component == 1 ? blue : red;
    }
    const int place = advance_of(symbol) == end_of_block ? 0 : at.coefficient + advance_of(symbol) - 1;
    if (place > 63 || block >= block_count(scan.blocks) || max(value, -value) > 32767) {
      is_regular = false;
      break;
    }
    if (value != 0) AT(coefficients, 64 * block + place) = i16(value);
    at = after_symbol(bits, at, symbol, scan.blocks.mcu_blocks);
    block += at.coefficient == 0 ? 1 : 0;
  }
  if (own.end_block > 0 && (block != own.end_block || at.coefficient != 0 || own.end - at.bit > 7))
    is_regular = false;
  if (!is_regular) ATOMIC_MAX(AT(verdict, 0), scan_is_irregular);
}
