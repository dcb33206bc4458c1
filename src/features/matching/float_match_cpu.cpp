// The CPU back end's search among float descriptors, which float_match.cpp describes.
#include <algorithm>
#include <array>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "features/matching/float_match.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/matching/float_match_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Finds the nearest neighbours of one block of queries, which lie in the lanes.
void search_float_block(const float* queries, const FloatBlocks& train, kernels::FloatNearest* nearest) {
  using Lanes = hn::CappedTag<float, FLOAT_BLOCK>;
  constexpr int lanes = hn::MaxLanes(Lanes());
  constexpr int rows = 8;  // the candidates whose sums stay in registers together
  const Lanes d;
  for (int first = 0; first < train.count; first += rows) {
    const float* candidates =
        &train.values[std::size_t{1} * round_down(first, FLOAT_BLOCK) * train.length + first % FLOAT_BLOCK];
    for (int lane = 0; lane < FLOAT_BLOCK; lane += lanes) {
      hn::Vec<Lanes> sums[rows];
      for (auto& sum : sums) sum = hn::Zero(d);
      for (int at = 0; at < train.length * FLOAT_BLOCK; at += FLOAT_BLOCK) {
        const auto own = hn::LoadU(d, queries + at + lane);
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row) {
          const auto difference = own - hn::Set(d, candidates[at + row]);
          sums[row] = hn::MulAdd(difference, difference, sums[row]);
        }
      }
      std::array<float, rows * lanes> squared;
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) hn::StoreU(sums[row], d, &squared[row * lanes]);
      for (int i = 0; i < std::min(rows, train.count - first) * lanes; ++i) {
        kernels::FloatNearest& best = nearest[lane + i % lanes];
        if (HWY_UNLIKELY(squared[i] < best.second))
          best = with_candidate(best, first + i / lanes, squared[i]);
      }
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(search_float_block);

FloatBlocks::FloatBlocks(const Image& descriptors)
    : count(descriptors.height()),
      length(descriptors.width()),
      values(std::size_t{1} * round_up(count, FLOAT_BLOCK) * length) {
  const bool is_float = descriptors.shape().type == ElementType::f32;
  for (int i = 0; i < count; ++i) {
    float* first = &values[std::size_t{1} * round_down(i, FLOAT_BLOCK) * length + i % FLOAT_BLOCK];
    for (int k = 0; k < length; ++k)
      first[k * FLOAT_BLOCK] = is_float ? descriptors.row<float>(i)[k] : descriptors.row(i)[k];
  }
}

std::vector<kernels::Nearest> search_floats_cpu(const FloatBlocks& queries, const FloatBlocks& train,
                                                float squared_ratio) {
  std::vector<kernels::Nearest> results(queries.count);
  parallel_strips(queries.count, FLOAT_BLOCK, [&](int begin, int end) {
    std::array<kernels::FloatNearest, FLOAT_BLOCK> nearest;
    nearest.fill(kernels::no_float_near());
    HWY_DYNAMIC_DISPATCH(search_float_block)(&queries.values[std::size_t{1} * begin * queries.length], train,
                                             nearest.data());
    std::transform(nearest.begin(), nearest.begin() + (end - begin), &results[begin], [&](const auto& found) {
      return kernels::Nearest{passes_float_ratio(found, squared_ratio) ? found.index : -1,
                              key_of(found.distance), key_of(found.second)};
    });
  });
  return results;
}

}  // namespace pixmoor
#endif
