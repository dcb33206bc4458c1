// The patches of dense inverse search on the CPU. A patch's row is one Highway vector, or two.
#include <vector>

#include "features/flow/flow_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/flow/flow_search_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::float4;
using kernels::FlowLevel;
using kernels::patch_side;
using Floats = hn::CappedTag<float, patch_side>;
using Vector = hn::Vec<Floats>;

constexpr Floats floats;
constexpr int lanes = hn::MaxLanes(floats);

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float* first) { return hn::LoadU(floats, first); }
HWY_INLINE float sum_of(Vector values) { return hn::GetLane(hn::SumOfLanes(floats, values)); }
HWY_INLINE auto are_visible(Vector values) { return hn::Abs(values) < all(kernels::largest_visible); }
HWY_INLINE Vector slopes(const float* at, int step) {
  const Vector difference = load(at + step) - load(at - step);
  return hn::IfThenElseZero(are_visible(difference), difference * all(0.5F));
}

/// The other picture under a shifted patch.
class ShiftedPatch {
 public:
  HWY_INLINE ShiftedPatch(const HostFlow& flow, int column, int row, float4 shift)
      : pitch_(kernels::contrast_pitch(flow.level)) {
    const float left =
        kernels::near_picture(static_cast<float>(kernels::patch_corner(column)) + shift.x, flow.level.width);
    const float top =
        kernels::near_picture(static_cast<float>(kernels::patch_corner(row)) + shift.y, flow.level.height);
    first_ = flow.contrasts + flow.level.other_contrast + static_cast<int>(std::floor(top)) * pitch_ +
             static_cast<int>(std::floor(left));
    across_ = left - std::floor(left);
    down_ = top - std::floor(top);
  }

  HWY_INLINE Vector along(int x, int y) const {
    const float* at = first_ + y * pitch_ + x;
    return hn::MulAdd(load(at), all(1 - across_), load(at + 1) * all(across_));
  }
  HWY_INLINE Vector between(Vector upper, Vector lower) const {
    return hn::MulAdd(upper, all(1 - down_), lower * all(down_));
  }

 private:
  int pitch_;
  const float* first_;
  float across_;
  float down_;
};

/// A patch with its slopes. Its two sums are those of patch_moments() and patch_errors() in the kernels.
class FlowPatch {
 public:
  HWY_INLINE FlowPatch(const HostFlow& flow, int column, int row) : flow_(flow), column_(column), row_(row) {
    const int pitch = kernels::contrast_pitch(flow.level);
    const float* first = flow.contrasts + flow.level.contrast + kernels::patch_corner(row) * pitch +
                         kernels::patch_corner(column);
    for (int i = 0; i < size; i += lanes) {
      const float* at = first + i / patch_side * pitch + i % patch_side;
      const auto is_shown = are_visible(load(at));
      hn::Store(load(at), floats, &values_[i]);
      hn::Store(hn::IfThenElseZero(is_shown, load(at) * load(at)), floats, &squares_[i]);
      hn::Store(hn::IfThenElseZero(is_shown, slopes(at, 1)), floats, &across_[i]);
      hn::Store(hn::IfThenElseZero(is_shown, slopes(at, pitch)), floats, &down_[i]);
    }
  }

  HWY_INLINE float4 moments() const {
    Vector xx = all(0), xy = all(0), yy = all(0), energy = all(0);
    for (int i = 0; i < size; i += lanes) {
      xx = hn::MulAdd(load(&across_[i]), load(&across_[i]), xx);
      xy = hn::MulAdd(load(&across_[i]), load(&down_[i]), xy);
      yy = hn::MulAdd(load(&down_[i]), load(&down_[i]), yy);
      energy = energy + load(&squares_[i]);
    }
    return {sum_of(xx), sum_of(xy), sum_of(yy), sum_of(energy)};
  }

  HWY_INLINE float4 errors(float4 shift) const {
    const ShiftedPatch other(flow_, column_, row_, shift);
    Vector across = all(0), down = all(0), cost = all(0), count = all(0);
    for (int x = 0; x < patch_side; x += lanes) {
      Vector upper = other.along(x, 0);
      for (int y = 0; y < patch_side; ++y) {
        const int i = y * patch_side + x;
        const Vector lower = other.along(x, y + 1);
        const Vector seen = other.between(upper, lower);
        upper = lower;
        const auto is_seen = seen + load(&values_[i]) < all(kernels::largest_visible);
        const Vector error = hn::IfThenElseZero(is_seen, seen - load(&values_[i]));
        across = hn::MulAdd(error, load(&across_[i]), across);
        down = hn::MulAdd(error, load(&down_[i]), down);
        cost = cost + hn::IfThenElse(is_seen, hn::Min(error * error, all(kernels::largest_error)),
                                     load(&squares_[i]) * all(kernels::unseen_error));
        count = count + hn::IfThenElseZero(is_seen, all(1));
      }
    }
    return {sum_of(across), sum_of(down), sum_of(cost), sum_of(count)};
  }

 private:
  static constexpr int size = patch_side * patch_side;

  HWY_ALIGN std::array<float, size> values_;
  HWY_ALIGN std::array<float, size> squares_;
  HWY_ALIGN std::array<float, size> across_;
  HWY_ALIGN std::array<float, size> down_;
  const HostFlow& flow_;
  int column_;
  int row_;
};

HWY_INLINE float4 descend(const FlowPatch& patch, float4 moments, float4 shift, float4 errors) {
  for (int i = 0; i < kernels::descent_steps; ++i) {
    const float4 next = kernels::descended(shift, moments, errors);
    if (kernels::shift_distance(next, shift) < kernels::least_step) break;
    const float4 own = patch.errors(next);
    if (own.z >= errors.z) break;
    shift = next;
    errors = own;
  }
  return {shift.x, shift.y, errors.z, 0};
}

HWY_INLINE float4 search_patch(const HostFlow& flow, bool is_first, int column, int row) {
  const auto candidate_at = [&](int k, float4 start) HWY_ATTR {
    return is_first ? kernels::first_candidate(flow.level, flow.flows[0], flow.seeds, column, row, k, start)
                    : kernels::second_candidate(flow.level, flow.patches[1], column, row, k);
  };
  const float4 start = candidate_at(0, {});
  float4 best = start;
  float least = is_first ? kernels::hidden_pixel : start.z;
  const int count = kernels::candidate_count(flow.level, is_first);
  // In smooth flow the second search has nothing to try, and need not load the patch.
  int first = 0;
  while (!is_first && first < count && kernels::is_tried(candidate_at(first, start), start, start)) ++first;
  if (first == count) return start;
  const FlowPatch patch(flow, column, row);
  const float4 moments = patch.moments();
  if (moments.w < kernels::least_energy) return start;
  std::optional<float4> errors;
  for (int k = first; k < count; ++k) {
    const float4 candidate = k == 0 ? start : candidate_at(k, start);
    if (k > 0 && (kernels::is_tried(candidate, start, best) || kernels::leap_cost(candidate, start) >= least))
      continue;
    const float4 own = patch.errors(candidate);
    if (own.z + kernels::leap_cost(candidate, start) >= least) continue;
    least = own.z + kernels::leap_cost(candidate, start);
    best = candidate;
    errors = own;
  }
  return errors ? descend(patch, moments, best, *errors) : start;
}

HWY_FLATTEN void search_rows(const HostFlow& flow, bool is_first, int begin, int end) {
  const int columns = kernels::patches_along(flow.level.width);
  float4* patches = flow.patches[is_first ? 1 : 0] + flow.level.patches;
  for (int row = begin; row < end; ++row) {
    for (int column = 0; column < columns; ++column)
      patches[row * columns + column] = search_patch(flow, is_first, column, row);
  }
}

HWY_FLATTEN void densify_rows(const HostFlow& flow, int begin, int end) {
  constexpr int stride = kernels::patch_stride;
  const FlowLevel level = flow.level;
  const int columns = kernels::patches_along(level.width);
  const int length = (columns + 1) * stride;
  std::vector<float> sums;
  const auto add = [&](int at, Vector values)
                       HWY_ATTR { hn::StoreU(load(&sums[at]) + values, floats, &sums[at]); };
  for (int y = begin; y < end; ++y) {
    sums.assign(std::size_t{3} * length, 0);
    const float* own = flow.contrasts + level.contrast + y * kernels::contrast_pitch(level) - stride;
    // Every other patch at a time, since a load that overlaps the last store would stall.
    for (int pass = 0; pass < 4; ++pass) {
      const int row = y / stride + pass / 2;
      const int line = y - kernels::patch_corner(row);
      for (int column = pass % 2; column < columns; column += 2) {
        const float4 shift = flow.patches[0][level.patches + row * columns + column];
        const ShiftedPatch other(flow, column, row, shift);
        for (int x = 0; x < patch_side; x += lanes) {
          const int at = column * stride + x;
          const Vector seen = other.between(other.along(x, line), other.along(x, line + 1));
          const Vector error = seen - load(own + at);
          const Vector square = hn::IfThenElse(are_visible(seen + load(own + at)), error * error, all(1));
          const Vector weight = all(kernels::patch_weight(0, shift.z) * kernels::least_square) /
                                (square + all(kernels::least_square));
          add(at, weight * all(shift.x));
          add(length + at, weight * all(shift.y));
          add(2 * length + at, weight);
        }
      }
    }
    for (int c = 0; c < 2; ++c) {
      float* __restrict target = flow.flows[0] + 2 * level.field + (c * level.height + y) * level.width;
      for (int x = 0; x < level.width; ++x)
        target[x] = sums[c * length + stride + x] / sums[2 * length + stride + x];
    }
  }
}

HWY_FLATTEN void judge_rows(const HostFlow& flow, bool checks_backward, int begin, int end) {
  const FlowLevel level = flow.level;
  const int columns = kernels::patches_along(level.width);
  for (int row = begin; row < end; ++row) {
    for (int column = 0; column < columns; ++column) {
      const float4 shift = kernels::flow_at(flow.flows[0], level.field, level.width, level.height,
                                            kernels::patch_centre(column), kernels::patch_centre(row));
      const FlowPatch patch(flow, column, row);
      flow.confidences[level.patches + row * columns + column] = kernels::confidence_of(
          level, flow.flows[0], column, row, shift, patch.moments().w, patch.errors(shift), checks_backward);
    }
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(search_rows);
HWY_EXPORT(densify_rows);
HWY_EXPORT(judge_rows);

void HostFlow::search() const {
  for (const bool is_first : {true, false})
    in_strips(HWY_DYNAMIC_DISPATCH(search_rows), kernels::patches_along(level.height), is_first);
  in_strips(HWY_DYNAMIC_DISPATCH(densify_rows), level.height);
}

void HostFlow::judge(bool checks_backward) const {
  in_strips(HWY_DYNAMIC_DISPATCH(judge_rows), kernels::patches_along(level.height), checks_backward);
}

}  // namespace pixmoor
#endif
