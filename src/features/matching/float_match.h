// The search among float descriptors, between the steps that match.cpp takes for every kind.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "features/matching/float_match.shared.h"
#include "features/matching/match.h"

namespace pixmoor {

/// Between a squared distance and the integer that a StoredMatch holds for it.
constexpr int key_of(float squared) { return std::bit_cast<int>(squared) - kernels::float_key_offset; }
constexpr float squared_distance_of(int key) { return std::bit_cast<float>(key + kernels::float_key_offset); }
static_assert(key_of(kernels::no_float_distance) == kernels::no_distance);

/// Enqueues the searches. Forward ones that fail the ratio test give an index of -1.
Searched search_floats(Stream& stream, const MatchBatch& batch, const SearchPlan& plan);

/// Descriptors of u8 or f32 as floats, in transposed blocks of FLOAT_BLOCK.
struct FloatBlocks {
  FloatBlocks() = default;
  explicit FloatBlocks(const Image& descriptors);

  int count = 0;
  int length = 0;
  std::vector<float> values;
};

/// Each query's nearest neighbours. One that fails the ratio test gets an index of -1.
std::vector<kernels::Nearest> search_floats_cpu(const FloatBlocks& queries, const FloatBlocks& train,
                                                float squared_ratio);

}  // namespace pixmoor
