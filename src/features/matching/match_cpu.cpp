// The CPU back end's brute-force matching, which match.cpp describes.
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "features/matching/float_match.h"
#include "features/matching/match.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/matching/match_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PIXMOOR_MATCH_CPU_TYPES
#define PIXMOOR_MATCH_CPU_TYPES
namespace pixmoor {

/// Sixteen descriptors, transposed: for each word of elements, that word of all sixteen. One multiply-add of
/// words then advances sixteen dot products.
struct alignas(64) DescriptorBlock {
  static constexpr int size = 16;
  std::int32_t words[descriptor_bytes / 2][size];  // only half are used if the elements are bytes
  std::int32_t norms[size];
  std::int32_t totals[size];
};

}  // namespace pixmoor
#endif

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Sums = hn::CappedTag<std::int32_t, DescriptorBlock::size>;

constexpr int lanes = hn::MaxLanes(Sums());
// The number of queries whose sums stay in registers together.
constexpr int rows = 8;

/// One query's dot products, two elements at a time.
struct PairDots {
  using Element = std::int16_t;

  HWY_INLINE void start(int /*query_total*/) { even = odd = hn::Zero(Sums()); }
  HWY_INLINE void add(hn::Vec<Sums> query, hn::Vec<Sums> candidates) {
    const hn::Repartition<Element, Sums> pairs;
    even = hn::ReorderWidenMulAccumulate(Sums(), hn::BitCast(pairs, query), hn::BitCast(pairs, candidates),
                                         even, odd);
  }
  HWY_INLINE hn::Vec<Sums> result() const { return hn::RearrangeToOddPlusEven(even, odd); }

  hn::Vec<Sums> even;
  hn::Vec<Sums> odd;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 && defined(__GNUC__)
/// One query's dot products, four bytes at a time, by AVX-512 VNNI, which Highway 1.0 has no target for. The
/// instruction needs signed candidates, so 128 is taken from each byte, and start() adds it back.
struct ByteDots {
  using Element = std::uint8_t;

  HWY_INLINE void start(int query_total) { sums = hn::Set(Sums(), 128 * query_total); }
  HWY_INLINE void add(hn::Vec<Sums> query, hn::Vec<Sums> candidates) {
    const auto centred = candidates ^ hn::Set(Sums(), static_cast<std::int32_t>(0x80808080));
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(query.raw), "v"(centred.raw));
  }
  HWY_INLINE hn::Vec<Sums> result() const { return sums; }

  hn::Vec<Sums> sums;
};
bool has_byte_dots() { return __builtin_cpu_supports("avx512vnni"); }
#else
using ByteDots = PairDots;
bool has_byte_dots() { return false; }
#endif

template <class Dots>
constexpr int words_for = descriptor_bytes * sizeof(typename Dots::Element) / sizeof(std::int32_t);

template <class Dots>
void put_words(const std::uint8_t* bytes, int lane, DescriptorBlock& block) {
  std::array<typename Dots::Element, descriptor_bytes> elements;
  std::copy_n(bytes, descriptor_bytes, elements.begin());
  const auto words = std::bit_cast<std::array<std::int32_t, words_for<Dots>>>(elements);
  for (int i = 0; i < words_for<Dots>; ++i) block.words[i][lane] = words[i];
}

void put_descriptor(const std::uint8_t* bytes, int lane, DescriptorBlock& block) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two differ in the AVX-512 targets only.
  (has_byte_dots() ? put_words<ByteDots> : put_words<PairDots>)(bytes, lane, block);
  block.norms[lane] = std::inner_product(bytes, bytes + descriptor_bytes, bytes, 0);
  block.totals[lane] = std::accumulate(bytes, bytes + descriptor_bytes, 0);
}

/// The two nearest candidates that each SIMD lane has seen for one query.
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

template <class Dots>
void search_by(const DescriptorBlock& queries, std::span<const DescriptorBlock> train,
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
      Dots dots[rows];
      for (int row = 0; row < rows; ++row) dots[row].start(queries.totals[first_row + row]);
      for (int word = 0; word < words_for<Dots>; ++word) {
        const auto candidates = hn::Load(d, block.words[word] + lane);
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row)
          dots[row].add(hn::Set(d, queries.words[word][first_row + row]), candidates);
      }
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row)
        best[first_row + row].add(norms - hn::ShiftLeft<1>(dots[row].result()), indices);
    }
  }
  for (int row = 0; row < DescriptorBlock::size; ++row) {
    results[row] = kernels::with_query_norm(best[row].merged(), queries.norms[row]);
  }
}

void search_block(const DescriptorBlock& queries, std::span<const DescriptorBlock> train,
                  kernels::Nearest* results) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two differ in the AVX-512 targets only.
  (has_byte_dots() ? search_by<ByteDots> : search_by<PairDots>)(queries, train, results);
}

// Searches by Hamming distance. It is compiled for each Highway target, to use that target's popcount.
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
        distance += std::popcount(own[k] ^ other);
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

HWY_EXPORT(put_descriptor);
HWY_EXPORT(search_block);
HWY_EXPORT(search_bits);

namespace {

using Blocks = std::vector<DescriptorBlock>;

Blocks transpose(const Image& descriptors) {
  Blocks blocks(divide_up(descriptors.height(), DescriptorBlock::size));
  if (!blocks.empty()) std::ranges::fill(blocks.back().norms, kernels::no_distance);
  for (int i = 0; i < descriptors.height(); ++i) {
    HWY_DYNAMIC_DISPATCH(put_descriptor)(descriptors.row(i), i % DescriptorBlock::size,
                                         blocks[i / DescriptorBlock::size]);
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
                                                         const MatchBatch& batch) {
  const std::span<const FeaturePair> pairs = batch.pairs;
  const MatchOptions& options = batch.options;
  const bool is_binary = batch.is_binary;
  const bool is_float = batch.float_length > 0;
  std::vector<bool> used(descriptors.size());
  for (const FeaturePair& pair : pairs) used[pair.query] = used[pair.train] = true;
  std::vector<Blocks> sets(descriptors.size());
  std::vector<FloatBlocks> floats(descriptors.size());
  parallel_for(static_cast<int>(sets.size()), [&](int i) {
    if (used[i] && is_float) floats[i] = FloatBlocks(descriptors[i]);
    if (used[i] && !is_float && !is_binary) sets[i] = transpose(descriptors[i]);
  });
  const float ratio = stored_ratio(options, is_binary);
  // The search of floats makes the ratio test itself.
  const auto nearest_of = [&](int query, int train, float float_ratio) {
    if (is_float) return search_floats_cpu(floats[query], floats[train], float_ratio);
    return is_binary ? search(descriptors[query], descriptors[train]) : search(sets[query], sets[train]);
  };

  std::vector<std::vector<kernels::StoredMatch>> matches(pairs.size());
  parallel_for(static_cast<int>(pairs.size()), [&](int i) {
    const FeaturePair& pair = pairs[i];
    const auto forward = nearest_of(pair.query, pair.train, ratio);
    const auto reverse =
        options.cross_check ? nearest_of(pair.train, pair.query, 1) : std::vector<kernels::Nearest>();
    for (int query = 0; query < descriptors[pair.query].height(); ++query) {
      const kernels::Nearest& nearest = forward[query];
      if (!kernels::passes_ratio(nearest, is_float ? 1 : ratio)) continue;
      if (!options.cross_check || reverse[nearest.index].index == query) {
        matches[i].push_back({query, nearest});
      }
    }
  });
  return matches;
}

}  // namespace pixmoor
#endif
