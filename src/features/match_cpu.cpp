#include <cstring>
#include <limits>
#include <numeric>

#include "features/match.h"
#include "runtime/integer_math.h"
#include "runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/match_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PIXMOOR_MATCH_CPU_TYPES
#define PIXMOOR_MATCH_CPU_TYPES
namespace pixmoor {

/// Sixteen descriptors, transposed: for each pair of elements, that pair of all sixteen. One multiply-add of
/// pairs then advances sixteen dot products.
struct alignas(64) DescriptorBlock {
  static constexpr int size = 16;
  static constexpr int pairs = descriptor_bytes / 2;
  std::int16_t values[pairs][size][2];
  std::int32_t norms[size];
};

}  // namespace pixmoor
#endif

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Sums = hn::CappedTag<std::int32_t, DescriptorBlock::size>;
using Pairs = hn::Repartition<std::int16_t, Sums>;

constexpr int lanes = hn::MaxLanes(Sums());
// Queries whose sums stay in registers together.
constexpr int rows = 8;

/// For one query, the best two that each lane has seen.
struct LaneBest {
  HWY_INLINE void add(hn::Vec<Sums> candidate, hn::Vec<Sums> candidate_index) {
    second = hn::Min(second, hn::Max(distance, candidate));
    index = hn::IfThenElse(candidate < distance, candidate_index, index);
    distance = hn::Min(distance, candidate);
  }

  kernels::Nearest merged() const {
    const Sums d;
    const auto least = hn::MinOfLanes(d, distance);
    const auto first = hn::MinOfLanes(
        d, hn::IfThenElse(distance == least, index, hn::Set(d, std::numeric_limits<std::int32_t>::max())));
    return {hn::GetLane(first), hn::GetLane(least),
            hn::GetLane(hn::MinOfLanes(d, hn::IfThenElse(index == first, second, distance)))};
  }

  hn::Vec<Sums> index;
  hn::Vec<Sums> distance;
  hn::Vec<Sums> second;
};

void search_block(const DescriptorBlock& queries, std::span<const DescriptorBlock> train,
                  kernels::Nearest* results) {
  const Sums d;
  LaneBest best[DescriptorBlock::size];
  for (LaneBest& row : best) {
    row = {hn::Set(d, -1), hn::Set(d, kernels::no_distance), hn::Set(d, kernels::no_distance)};
  }

  for (int first = 0; first < std::ssize(train) * DescriptorBlock::size; first += lanes) {
    const DescriptorBlock& block = train[first / DescriptorBlock::size];
    const int lane = first % DescriptorBlock::size;
    const auto norms = hn::Load(d, block.norms + lane);
    const auto indices = hn::Iota(d, 0) + hn::Set(d, first);
    for (int first_row = 0; first_row < DescriptorBlock::size; first_row += rows) {
      hn::Vec<Sums> even[rows];
      hn::Vec<Sums> odd[rows];
      for (int row = 0; row < rows; ++row) even[row] = odd[row] = hn::Zero(d);
      for (int pair = 0; pair < DescriptorBlock::pairs; ++pair) {
        const auto candidates = hn::Load(Pairs(), block.values[pair][lane]);
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row) {
          std::int32_t both = 0;
          std::memcpy(&both, queries.values[pair][first_row + row], sizeof both);
          even[row] = hn::ReorderWidenMulAccumulate(d, hn::BitCast(Pairs(), hn::Set(d, both)), candidates,
                                                    even[row], odd[row]);
        }
      }
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        const auto dots = hn::RearrangeToOddPlusEven(even[row], odd[row]);
        best[first_row + row].add(norms - dots - dots, indices);
      }
    }
  }
  for (int row = 0; row < DescriptorBlock::size; ++row) {
    results[row] = kernels::with_query_norm(best[row].merged(), queries.norms[row]);
  }
}

// Each target's own instructions count the bits.
void search_bits(const Image& queries, const Image& train, int begin, int end, kernels::Nearest* results) {
  using Words = std::array<std::uint64_t, binary_descriptor_bytes / 8>;
  for (int query = begin; query < end; ++query) {
    Words own;
    std::memcpy(own.data(), queries.row(query), sizeof own);
    kernels::Nearest best = kernels::nothing_near();
    const std::uint8_t* row = train.row(0);
    for (int i = 0, count = train.height(); i < count; ++i, row += sizeof own) {
      int distance = 0;
      for (std::size_t k = 0; k < own.size(); ++k) {
        std::uint64_t other = 0;
        std::memcpy(&other, row + 8 * k, sizeof other);
        distance += __builtin_popcountll(own[k] ^ other);
      }
      if (HWY_UNLIKELY(distance < best.second))
        best = kernels::merge_nearest(best, {i, distance, kernels::no_distance});
    }
    results[query] = best;
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(search_block);
HWY_EXPORT(search_bits);

namespace {

using Blocks = std::vector<DescriptorBlock>;

Blocks transpose(const Image& descriptors) {
  Blocks blocks(divide_up(descriptors.height(), DescriptorBlock::size));
  if (!blocks.empty()) std::ranges::fill(blocks.back().norms, kernels::no_distance);
  for (int i = 0; i < descriptors.height(); ++i) {
    DescriptorBlock& block = blocks[i / DescriptorBlock::size];
    const int lane = i % DescriptorBlock::size;
    const std::uint8_t* bytes = descriptors.row(i);
    for (int k = 0; k < descriptor_bytes; ++k) block.values[k / 2][lane][k % 2] = bytes[k];
    block.norms[lane] = std::inner_product(bytes, bytes + descriptor_bytes, bytes, 0);
  }
  return blocks;
}

std::vector<kernels::Nearest> search(const Blocks& queries, const Blocks& train) {
  std::vector<kernels::Nearest> results(queries.size() * DescriptorBlock::size);
  parallel_for(static_cast<int>(queries.size()), [&](int i) {
    HWY_DYNAMIC_DISPATCH(search_block)(queries[i], train, results.data() + i * DescriptorBlock::size);
  });
  return results;
}

std::vector<kernels::Nearest> search(const Image& queries, const Image& train) {
  std::vector<kernels::Nearest> results(queries.height());
  parallel_strips(queries.height(), 64, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(search_bits)(queries, train, begin, end, results.data());
  });
  return results;
}

}  // namespace

std::vector<std::vector<kernels::StoredMatch>> match_cpu(std::span<const Image> descriptors,
                                                         std::span<const FeaturePair> pairs,
                                                         const MatchOptions& options, bool is_binary) {
  std::vector<bool> used(descriptors.size());
  for (const FeaturePair& pair : pairs) used[pair.query] = used[pair.train] = true;
  std::vector<Blocks> sets(descriptors.size());
  parallel_for(static_cast<int>(sets.size()), [&](int i) {
    if (used[i] && !is_binary) sets[i] = transpose(descriptors[i]);
  });
  const auto nearest_of = [&](int query, int train) {
    return is_binary ? search(descriptors[query], descriptors[train]) : search(sets[query], sets[train]);
  };

  std::vector<std::vector<kernels::StoredMatch>> matches(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const FeaturePair& pair = pairs[i];
    const auto forward = nearest_of(pair.query, pair.train);
    const auto reverse =
        options.cross_check ? nearest_of(pair.train, pair.query) : std::vector<kernels::Nearest>();
    for (int query = 0; query < descriptors[pair.query].height(); ++query) {
      const kernels::Nearest& nearest = forward[query];
      if (!kernels::passes_ratio(nearest, stored_ratio(options, is_binary))) continue;
      if (!options.cross_check || reverse[nearest.index].index == query) {
        matches[i].push_back({query, nearest});
      }
    }
  });
  return matches;
}

}  // namespace pixmoor
#endif
