// The records and arithmetic that all back ends' matchers share. Distances are squared, and so are exact
// integers on every back end.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// The batch's descriptors lie in one bank, each set padded to a whole number of tiles.
#define MATCH_TILE 128
// This exceeds any true distance, yet is small enough to share an int with an index within a tile. Padding
// descriptors have it as their norm, so they never win.
CONSTANT int no_distance = 16777215;

// One search: a query set against a train set.
RECORD(MatchJob) {
  int query_set;
  int train_set;
  int first_query;  // an index into the bank, as is first_train
  int first_train;
  int first_result;  // a multiple of 256
};
BUFFER_OF(MatchJob)

// A query's nearest neighbour, with the distances to it and to the second nearest. While a search runs, the
// distances lack the query's own squared norm, which is the same for every candidate.
RECORD(Nearest) {
  int index;
  int distance;
  int second;
};
BUFFER_OF(Nearest)

RECORD(StoredMatch) {
  int query;
  Nearest train;
};
BUFFER_OF(StoredMatch)

FUNCTION Nearest make_nearest(int index, int distance, int second) {
  Nearest nearest;
  nearest.index = index;
  nearest.distance = distance;
  nearest.second = second;
  return nearest;
}

FUNCTION Nearest nothing_near() { return make_nearest(-1, no_distance, no_distance); }

FUNCTION Nearest merge_nearest(Nearest a, Nearest b) {
  const bool b_wins = b.distance < a.distance || (b.distance == a.distance && b.index < a.index);
  return make_nearest(b_wins ? b.index : a.index, min(a.distance, b.distance),
                      min(max(a.distance, b.distance), min(a.second, b.second)));
}

FUNCTION Nearest with_query_norm(Nearest nearest, int norm) {
  return make_nearest(nearest.index, nearest.distance + norm, min(nearest.second + norm, no_distance));
}

FUNCTION bool passes_ratio(Nearest nearest, float squared_ratio) {
  return nearest.index >= 0 && (squared_ratio >= 1.0f || nearest.second == no_distance ||
                                float(nearest.distance) < squared_ratio * float(nearest.second));
}

// On tensor cores, keeping the best two costs as much as the products. So those searches keep only the best
// of each group of four train descriptors, whose indices differ in these two bits. The second nearest may
// then be missed in the nearest's own group, where filter_matches looks for it. Without groups, both are 0.
RECORD(GroupBits) {
  int low;
  int high;
};

// A train set is divided among `splits` workgroups, so that even one pair fills the device.
CONSTANT int most_splits = 16;
FUNCTION int split_length(int count, int splits) {
  return ((count + MATCH_TILE - 1) / MATCH_TILE + splits - 1) / splits * MATCH_TILE;
}

// The index of one split's result for a query. Results lie in blocks of 256 queries, split after split.
FUNCTION int result_at(int result, int split, int splits) {
  return (result & ~255) * splits + split * 256 + (result & 255);
}

// The number of queries that a workgroup of the search takes.
#define MATCH_QUERIES 256
// The number of queries that each of find_nearest's 128 invocations takes. Binary descriptors are compared so
// quickly that they need more workgroups to fill the device.
#define QUERIES_EACH(parts) ((parts) == 2 ? 1 : 2)

END_SHARED
