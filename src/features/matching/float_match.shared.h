// What all back ends' searches of float descriptors share.
#pragma once

#include "features/matching/match.shared.h"

BEGIN_SHARED

// Descriptors lie in blocks of this many, transposed: the first element of each, then the second, and so on.
#define FLOAT_BLOCK 16

// A squared distance as large as this, or one that is not a number, counts as none.
CONSTANT float no_float_distance = 1.0e38f;

// As Nearest, with whole squared distances.
RECORD(FloatNearest) {
  int index;
  float distance;
  float second;
};
BUFFER_OF(FloatNearest)

FUNCTION FloatNearest no_float_near() {
  FloatNearest nearest;
  nearest.index = -1;
  nearest.distance = no_float_distance;
  nearest.second = no_float_distance;
  return nearest;
}

// Candidates must come by rising index, so that a tie goes to the lower one.
FUNCTION FloatNearest with_candidate(FloatNearest nearest, int index, float squared) {
  const bool is_best = squared < nearest.distance;
  FloatNearest result;
  result.index = is_best ? index : nearest.index;
  result.distance = is_best ? squared : nearest.distance;
  result.second = is_best ? nearest.distance : squared < nearest.second ? squared : nearest.second;
  return result;
}

FUNCTION bool passes_float_ratio(FloatNearest nearest, float squared_ratio) {
  return nearest.index >= 0 && (squared_ratio >= 1.0f || nearest.distance < squared_ratio * nearest.second);
}

// The bits of positive floats sort as the floats do. With this taken from them, those of no_float_distance
// become no_distance, so the steps that follow the search treat them as they do integer distances.
CONSTANT int float_key_offset = 2107012762;

END_SHARED
