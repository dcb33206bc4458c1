// The CPU back end's search for SIFT's extrema, which sift.cpp describes.
#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "features/sift/sift.h"
#include "platform/compiler.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/sift/sift_detect_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::Extremum;
using kernels::Octave;
using kernels::sift_border;
using Floats = hn::ScalableTag<float>;

constexpr int differences = kernels::sift_levels - 1;
// This many columns are searched at a time, so that three rows of every difference of Gaussians stay in the
// first-level cache.
constexpr int span_width = 256;
// A cache line on each side keeps the span itself aligned.
constexpr int span_margin = 16;
constexpr int span_pitch = span_width + 2 * span_margin;

/// Three rows of all differences of Gaussians, over one span of columns and one more on each side.
struct Rows {
  float* at(int y, int layer) { return values[y % 3][layer] + span_margin; }

  void fill(const float* levels, const Octave& octave, int y, int left, int count) {
    for (int layer = 0; layer < differences; ++layer) {
      const float* HWY_RESTRICT finer = levels + kernels::place_of(octave, layer, left, y);
      const float* HWY_RESTRICT coarser = finer + octave.level_size;
      float* HWY_RESTRICT out = at(y, layer);
      out[-1] = coarser[-1] - finer[-1];
      for (int x = 0; x <= count; ++x) out[x] = coarser[x] - finer[x];
    }
    // The hardware prefetcher does not follow short runs in six levels at once, so the next row is
    // prefetched.
    for (int level = 0; level < kernels::sift_levels; ++level) {
      const float* next = levels + kernels::place_of(octave, level, left, y + 1);
      for (int x = 0; x < count + 16; x += 16) platform::prefetch(next + x);
    }
  }

  /// Of the lanes in `wanted`, those whose value is the highest or lowest of its 3 x 3 in `layer`.
  HWY_INLINE hn::Mask<Floats> stand_out(hn::Vec<Floats> value, hn::Mask<Floats> wanted, int x, int y,
                                        int layer) {
    const Floats d;
    auto highest = value;
    auto lowest = value;
    for (int row = y - 1; row <= y + 1; ++row) {
      for (int column = x - 1; column <= x + 1; ++column) {
        const auto neighbour = hn::LoadU(d, at(row, layer) + column);
        highest = hn::Max(highest, neighbour);
        lowest = hn::Min(lowest, neighbour);
      }
    }
    return hn::And(wanted, value == hn::IfThenElse(value > hn::Zero(d), highest, lowest));
  }

  alignas(64) float values[3][differences][span_pitch] = {};
};

void search_rows(const float* levels, const Octave& octave, const kernels::SiftLimits& limits, int begin,
                 int end, std::vector<Extremum>& found) {
  const Floats d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const auto least = hn::Set(d, limits.least_difference);
  Rows rows;
  for (int left = sift_border; left < octave.width - sift_border; left += span_width) {
    const int count = std::min(span_width, octave.width - sift_border - left);
    rows.fill(levels, octave, begin - 1, left, count);
    rows.fill(levels, octave, begin, left, count);
    for (int y = begin; y < end; ++y) {
      rows.fill(levels, octave, y + 1, left, count);
      for (int layer = 1; layer <= kernels::sift_layers; ++layer) {
        for (int x = 0; x < count; x += lanes) {
          const auto value = hn::LoadU(d, rows.at(y, layer) + x);
          auto hits = rows.stand_out(value, hn::Abs(value) > least, x, y, layer);
          if (hn::AllFalse(d, hits)) continue;
          hits = rows.stand_out(value, rows.stand_out(value, hits, x, y, layer - 1), x, y, layer + 1);
          hits = hn::And(hits, hn::FirstN(d, std::min(lanes, count - x)));
          for (auto lane = hn::FindFirstTrue(d, hits); lane >= 0; lane = hn::FindFirstTrue(d, hits)) {
            hits = hn::AndNot(hn::FirstN(d, lane + 1), hits);
            const int place = kernels::place_of(octave, layer, left + x + static_cast<int>(lane), y);
            const Extremum extremum = kernels::refine_extremum(levels, octave, place, limits);
            if (extremum.response >= 0) found.push_back(extremum);
          }
        }
      }
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(search_rows);

std::vector<kernels::Extremum> find_extrema_cpu(const float* levels, std::span<const kernels::Octave> octaves,
                                                const kernels::SiftLimits& limits) {
  using kernels::Extremum;
  struct Strip {
    const kernels::Octave* octave;
    int begin;
    int end;
    std::vector<Extremum> found;
  };
  constexpr int strip_rows = 24;
  std::vector<Strip> strips;
  for (const kernels::Octave& octave : octaves) {
    const int bottom = octave.height - kernels::sift_border;
    for (int y = kernels::sift_border; y < bottom; y += strip_rows) {
      strips.push_back({&octave, y, std::min(bottom, y + strip_rows), {}});
    }
  }
  parallel_for(static_cast<int>(strips.size()), [&](int i) {
    Strip& strip = strips[i];
    HWY_DYNAMIC_DISPATCH(search_rows)(levels, *strip.octave, limits, strip.begin, strip.end, strip.found);
  });

  std::vector<Extremum> extrema;
  for (const Strip& strip : strips) extrema.insert(extrema.end(), strip.found.begin(), strip.found.end());
  std::ranges::sort(extrema, [](const Extremum& a, const Extremum& b) {
    return kernels::comes_before(a.response, a.place, b);
  });
  const auto repeats = std::ranges::unique(extrema, {}, &Extremum::place);
  extrema.erase(repeats.begin(), repeats.end());
  return extrema;
}

}  // namespace pixmoor
#endif
