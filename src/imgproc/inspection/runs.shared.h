// A union-find forest over the runs of a picture of bits. Each word holds 32 pixels of a row, the first in
// its lowest bit, and has 16 nodes: one for each of its runs, from the left. So nodes are in raster order.
//
// A node holds its parent's number negated, and a parent is never later than its child. So ATOMIC_MAX only
// moves a node towards the first run of its component, whatever the order of the work. Node 0 is no run's.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

#ifdef ON_HOST
inline uint count_bits(uint value) { return std::popcount(value); }
// The host's threads work on separate trees.
inline int raise_to(int& place, int value) {
  const int old = place;
  if (value > old) place = value;
  return old;
}
#define RAISE_TO raise_to
#else
#define RAISE_TO ATOMIC_MAX
#endif

FUNCTION int first_node(int word) { return 16 * word + 16; }
FUNCTION uint run_starts(uint bits) { return bits & ~(bits << 1); }
FUNCTION uint lowest_bit(uint bits) { return bits & (~bits + 1u); }

// The node of the run that holds `bit`, which is a mask of one pixel.
FUNCTION int node_at(int word, uint bits, uint bit) {
  return first_node(word) + int(count_bits(run_starts(bits) & (bit | (bit - 1u)))) - 1;
}

// Makes each run of a word a root, but for those that hold one of `seeds`, which become children of node 0.
FUNCTION void plant_runs(OUT(int) parents, int word, uint bits, uint seeds) {
  if (word == 0) AT(parents, 0) = 0;
  int node = first_node(word);
  for (uint rest = bits; rest != 0u; ++node) {
    const uint run = rest & ~(rest + lowest_bit(rest));
    AT(parents, node) = (run & seeds) != 0u ? 0 : -node;
    rest &= ~run;
  }
}

// Each node on the way is moved up to its grandparent, which keeps the trees shallow.
FUNCTION int root_of(OUT(int) parents, int start) {
  int node = start;
  int parent = -AT(parents, node);
  while (parent != node) {
    const int grandparent = -AT(parents, parent);
    if (grandparent != parent) RAISE_TO(AT(parents, node), -grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}

FUNCTION void unite_runs(OUT(int) parents, int one, int other) {
  int a = root_of(parents, one);
  int b = root_of(parents, other);
  while (a != b) {
    const int later = max(a, b);
    const int earlier = min(a, b);
    // If another invocation gave `later` a parent first, that parent must be united instead.
    const int old = -RAISE_TO(AT(parents, later), -earlier);
    a = old == later ? earlier : root_of(parents, old);
    b = earlier;
  }
}

// Unites the first run of a word with the last of the word before it.
FUNCTION void unite_along(IN(uint) words, OUT(int) parents, int word, int column) {
  const uint left = column > 0 ? AT(words, word - 1) : 0u;
  if ((AT(words, word) & (left >> 31)) != 0u)
    unite_runs(parents, first_node(word), node_at(word - 1, left, 0x80000000u));
}

// Unites the runs of a word with those that they touch in the row above, once for each contact.
FUNCTION void unite_upwards(IN(uint) words, OUT(int) parents, int word, int column, int columns,
                            int connectivity) {
  const uint own = AT(words, word);
  if (own == 0u) return;
  const int up = word - columns;
  const uint above = AT(words, up);
  const uint left = column > 0 ? AT(words, word - 1) : 0u;
  const uint above_left = column > 0 ? AT(words, up - 1) : 0u;
  for (uint rest = run_starts(own & above) & ~((left & above_left) >> 31); rest != 0u; rest &= rest - 1u)
    unite_runs(parents, node_at(word, own, lowest_bit(rest)), node_at(up, above, lowest_bit(rest)));
  if (connectivity == 4) return;
  // A corner counts only where neither pixel beside it makes the contact already.
  const uint right = column + 1 < columns ? AT(words, word + 1) : 0u;
  const uint above_right = column + 1 < columns ? AT(words, up + 1) : 0u;
  const uint corners = above & ~own;
  for (uint rest = own & ~above & (corners << 1 | (above_left & ~left) >> 31); rest != 0u;
       rest &= rest - 1u) {
    const uint bit = lowest_bit(rest);
    unite_runs(parents, node_at(word, own, bit),
               bit == 1u ? node_at(up - 1, above_left, 0x80000000u) : node_at(up, above, bit >> 1));
  }
  for (uint rest = own & ~above & (corners >> 1 | (above_right & ~right) << 31); rest != 0u;
       rest &= rest - 1u) {
    const uint bit = lowest_bit(rest);
    unite_runs(parents, node_at(word, own, bit),
               bit == 0x80000000u ? first_node(up + 1) : node_at(up, above, bit << 1));
  }
}

END_SHARED
