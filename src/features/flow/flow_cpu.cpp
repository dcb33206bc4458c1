// Dense inverse search (see flow.cpp) on the CPU. A patch's row is one Highway vector, or two. The steps on
// whole rows call the kernels' own functions, in loops that the compiler vectorises.
#include <vector>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "features/flow/flow_batch.h"
#include "imgproc/arguments.h"
#include "imgproc/to_grey.h"

#ifndef PIXMOOR_HOST_FLOW
#define PIXMOOR_HOST_FLOW
namespace pixmoor {

/// One picture's level, with the buffers of its batch.
struct HostFlow {
  kernels::FlowLevel level;
  float* greys;
  float* contrasts;
  const float* seeds;
  std::array<kernels::float4*, 2> patches;
  std::array<float*, 2> flows;
  float* terms;
  float* confidences;
};

}  // namespace pixmoor
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/flow/flow_cpu.cpp"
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

template <class T, int Channels>
HWY_FLATTEN void add_picture_row(const T* __restrict pixels, const std::uint8_t* __restrict mask, int width,
                                 float to_levels, float* __restrict sums, float* __restrict counts) {
  for (int x = 0; x < width; ++x) {
    const auto at = [&](int channel) {
      return static_cast<float>(pixels[x * Channels + channel % Channels]);
    };
    const float grey = to_levels * (Channels == 1 ? at(0) : kernels::luma(at(0), at(1), at(2)));
    const float shown = Channels == 4 && at(3) == 0 ? 0 : mask[x] != 0 ? 1 : 0;
    const float count = kernels::is_visible(grey) ? shown : 0;
    sums[x] += count != 0 ? grey : 0;
    counts[x] += count;
  }
}

template <class T>
void load_typed_rows(const HostFlow& flow, const Image& picture, const Image& mask, int begin, int end) {
  const FlowLevel level = flow.level;
  const int width = picture.width();
  const std::vector<std::uint8_t> unmasked(width, 1);
  std::vector<float> sums;
  std::vector<float> counts;
  const auto add_row = picture.channels() == 1   ? add_picture_row<T, 1>
                       : picture.channels() == 3 ? add_picture_row<T, 3>
                                                 : add_picture_row<T, 4>;
  for (int y = begin; y < end; ++y) {
    sums.assign(width, 0);
    counts.assign(width, 0);
    for (int k = 0; k < level.scale; ++k) {
      const int row = std::min(y * level.scale + k, picture.height() - 1);
      add_row(picture.row<T>(row), mask.shape().empty() ? unmasked.data() : mask.row(row), width,
              level_scale(picture.shape().type), sums.data(), counts.data());
    }
    for (std::vector<float>* row : {&sums, &counts}) {
      row->resize(static_cast<std::size_t>(level.width) * level.scale, row->back());
      for (int length = level.width * level.scale / 2; length >= level.width; length /= 2) {
        for (int x = 0; x < length; ++x) (*row)[x] = (*row)[2 * x] + (*row)[2 * x + 1];
      }
    }
    float* greys = flow.greys + level.grey + y * level.width;
    for (int x = 0; x < level.width; ++x)
      greys[x] = kernels::visible_mean(sums[x], counts[x], static_cast<float>(level.scale * level.scale));
  }
}

void load_rows(const HostFlow& flow, const Image& picture, const Image& mask, int begin, int end) {
  const ElementType type = picture.shape().type;
  (type == ElementType::u8    ? load_typed_rows<std::uint8_t>
   : type == ElementType::u16 ? load_typed_rows<std::uint16_t>
                              : load_typed_rows<float>)(flow, picture, mask, begin, end);
}

/// Sums down the columns of the visible pixels, of their count and of their squares, with a margin.
struct ColumnSums {
  static constexpr int margin = kernels::contrast_radius;
  static_assert(margin >= 2, "halving reads two pixels past a row's end");

  void clear(int width) {
    for (std::vector<float>* row : {&values, &counts, &squares}) row->assign(width + 2 * margin, 0);
  }
  HWY_FLATTEN void add(const float* __restrict row, int width, float weight) {
    float* __restrict to_values = values.data() + margin;
    float* __restrict to_counts = counts.data() + margin;
    float* __restrict to_squares = squares.data() + margin;
    for (int x = 0; x < width; ++x) {
      const float count = kernels::is_visible(row[x]) ? weight : 0;
      to_counts[x] += count;
      to_values[x] += count * row[x];
      to_squares[x] += count * row[x] * row[x];
    }
  }

  std::vector<float> values, counts, squares;
};

HWY_FLATTEN void halve_rows(const HostFlow& flow, const FlowLevel& finer, int begin, int end) {
  const FlowLevel level = flow.level;
  ColumnSums sums;
  for (int y = begin; y < end; ++y) {
    sums.clear(finer.width);
    for (int k = 0; k < 4; ++k) {
      sums.add(flow.greys + finer.grey + std::clamp(2 * y + k - 1, 0, finer.height - 1) * finer.width,
               finer.width, k % 3 == 0 ? 1 : 3);
    }
    float* values = sums.values.data() + ColumnSums::margin;
    float* counts = sums.counts.data() + ColumnSums::margin;
    for (float* row : {values, counts}) {
      row[-1] = row[0];
      row[finer.width] = row[finer.width + 1] = row[finer.width - 1];
    }
    const auto filtered = [](const float* at) { return at[-1] + 3 * (at[0] + at[1]) + at[2]; };
    float* __restrict greys = flow.greys + level.grey + y * level.width;
    for (int x = 0; x < level.width; ++x)
      greys[x] = kernels::visible_mean(filtered(values + 2 * x), filtered(counts + 2 * x), 64);
  }
}

HWY_FLATTEN void find_contrast_rows(const HostFlow& flow, int begin, int end) {
  constexpr int radius = kernels::contrast_radius;
  constexpr int border = kernels::contrast_border;
  const FlowLevel level = flow.level;
  const int pitch = kernels::contrast_pitch(level);
  float* first = flow.contrasts + level.contrast - border;
  std::fill(first + (begin == 0 ? -border : begin) * pitch,
            first + (end == level.height ? end + border : end) * pitch, kernels::hidden_pixel);
  const float* greys = flow.greys + level.grey;
  ColumnSums sums;
  for (int y = begin; y < end; ++y) {
    sums.clear(level.width);
    for (int row = std::max(y - radius, 0); row <= std::min(y + radius, level.height - 1); ++row)
      sums.add(greys + row * level.width, level.width, 1);
    const auto across = [](const float* at) {
      float sum = 0;
      for (int k = 0; k <= 2 * radius; ++k) sum += at[k];
      return sum;
    };
    float* __restrict contrasts = first + y * pitch + border;
    for (int x = 0; x < level.width; ++x) {
      contrasts[x] = kernels::local_contrast(greys[y * level.width + x], across(&sums.counts[x]),
                                             across(&sums.values[x]), across(&sums.squares[x]),
                                             kernels::noise_variance(level));
    }
  }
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

/// Calls `step(x, neighbours)` along a row. Between its ends the neighbours are constants.
template <class Step>
HWY_INLINE void along_row(const FlowLevel level, int y, const Step& step) {
  const kernels::Neighbours first = kernels::neighbours_of(level, 0, y);
  step(0, first);
#pragma GCC ivdep
  for (int x = 1; x < level.width - 1; ++x) step(x, kernels::Neighbours{-1, 1, first.up, first.down});
  if (level.width > 1) step(level.width - 1, kernels::neighbours_of(level, level.width - 1, y));
}

HWY_INLINE void gather_row(const HostFlow& flow, int y, std::vector<float>& seen) {
  const FlowLevel level = flow.level;
  const hn::RebindToSigned<Floats> ints;
  const int pitch = kernels::contrast_pitch(level);
  const float* u = flow.flows[0] + 2 * level.field + y * level.width;
  const float* v = u + level.width * level.height;
  const float* other = flow.contrasts + level.other_contrast;
  const auto near = [](Vector position, int side) HWY_ATTR {
    return hn::Min(hn::Max(position, all(1 - kernels::contrast_border)), all(static_cast<float>(side)));
  };
  int x = 0;
  for (; x + lanes <= level.width; x += lanes) {
    const Vector column = near(hn::Iota(floats, x) + load(u + x), level.width);
    const Vector row = near(all(static_cast<float>(y)) + load(v + x), level.height);
    const auto at =
        hn::ConvertTo(ints, hn::Floor(row)) * hn::Set(ints, pitch) + hn::ConvertTo(ints, hn::Floor(column));
    const Vector across = column - hn::Floor(column);
    const Vector down = row - hn::Floor(row);
    const auto line = [&](const float* first) HWY_ATTR {
      return hn::MulAdd(hn::GatherIndex(floats, first, at), all(1) - across,
                        hn::GatherIndex(floats, first + 1, at) * across);
    };
    hn::StoreU(hn::MulAdd(line(other), all(1) - down, line(other + pitch) * down), floats, &seen[x]);
  }
  for (; x < level.width; ++x) {
    seen[x] = kernels::other_picture_at(flow.contrasts, level, static_cast<float>(x) + u[x],
                                        static_cast<float>(y) + v[x]);
  }
}

HWY_FLATTEN void linearise_rows(const HostFlow& flow, float smoothness, int begin, int end) {
  const HostFlow own = flow;
  const int plane = own.level.width * own.level.height;
  std::vector<float> row(own.level.width);
  const float* seen = row.data();
  for (int y = begin; y < end; ++y) {
    gather_row(own, y, row);
    float* terms = own.terms + 4 * own.level.field + y * own.level.width;
    along_row(own.level, y, [=](int x, kernels::Neighbours near) HWY_ATTR {
      const float4 result =
          kernels::linearised(own.contrasts, own.flows[0], own.level, x, y, near, seen[x], smoothness);
      terms[x] = result.x;
      terms[x + plane] = result.y;
      terms[x + 2 * plane] = result.z;
      terms[x + 3 * plane] = result.w;
    });
  }
}

HWY_FLATTEN void relax_rows(const HostFlow& flow, int step, int begin, int end) {
  const FlowLevel level = flow.level;
  const float momentum = flow_momenta[step];
  const float* terms = flow.terms;
  const float* source = flow.flows[step % 2];
  float* u = flow.flows[1 - step % 2] + 2 * level.field;
  float* v = u + level.width * level.height;
  // The first step has nothing older, and its momentum of 0 must not meet a NaN.
  const float* older_u = step == 0 ? source + 2 * level.field : u;
  const float* older_v = older_u + level.width * level.height;
  for (int y = begin; y < end; ++y) {
    along_row(level, y, [=](int x, kernels::Neighbours near) HWY_ATTR {
      const int pixel = y * level.width + x;
      const float4 result = kernels::relaxed(terms, source, level, pixel, near);
      u[pixel] = kernels::accelerated(result.x, older_u[pixel], momentum);
      v[pixel] = kernels::accelerated(result.y, older_v[pixel], momentum);
    });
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

/// Resamples a plane bilinearly, a row at a time. Pixel x reads it at x * scale + shift.
class PlaneScaler {
 public:
  PlaneScaler(const float* plane, Size size, float scale, float shift, int width)
      : plane_(plane), size_(size), scale_(scale), shift_(shift), mixed_(size.width + 1) {
    for (int x = 0; x < width; ++x) {
      const float column = position(x, size.width);
      columns_.push_back(static_cast<int>(column));
      shares_.push_back(column - std::floor(column));
    }
  }

  HWY_INLINE void write_row(int y, float gain, float* __restrict target, int step) {
    const float row = position(y, size_.height);
    const float* upper = plane_ + static_cast<int>(row) * size_.width;
    const float* lower = plane_ + static_cast<int>(std::ceil(row)) * size_.width;
    const float down = row - std::floor(row);
    float* __restrict mixed = mixed_.data();
    for (int x = 0; x < size_.width; ++x) mixed[x] = gain * (upper[x] + down * (lower[x] - upper[x]));
    for (std::size_t x = 0; x < columns_.size(); ++x)
      target[step * x] = mixed[columns_[x]] + shares_[x] * (mixed[columns_[x] + 1] - mixed[columns_[x]]);
  }

 private:
  float position(int pixel, int side) const {
    return std::clamp(static_cast<float>(pixel) * scale_ + shift_, 0.0F, static_cast<float>(side - 1));
  }

  const float* plane_;
  Size size_;
  float scale_;
  float shift_;
  std::vector<float> mixed_;
  std::vector<int> columns_;
  std::vector<float> shares_;
};

HWY_FLATTEN void store_rows(const HostFlow& flow, const Image& vectors, const Image& confidence, int begin,
                            int end) {
  const FlowLevel level = flow.level;
  const auto scale = static_cast<float>(level.scale);
  for (int c = 0; c < 2; ++c) {
    PlaneScaler scaler(flow.flows[0] + 2 * level.field + c * level.width * level.height,
                       {level.width, level.height}, 1 / scale, 0.5F / scale - 0.5F, vectors.width());
    for (int y = begin; y < end; ++y) scaler.write_row(y, scale, vectors.row<float>(y) + c, 2);
  }
  const float to_patches = 1 / (scale * kernels::patch_stride);
  PlaneScaler scaler(flow.confidences + level.patches,
                     {kernels::patches_along(level.width), kernels::patches_along(level.height)}, to_patches,
                     to_patches / 2, vectors.width());
  for (int y = begin; y < end; ++y) scaler.write_row(y, 1, confidence.row<float>(y), 1);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(load_rows);
HWY_EXPORT(halve_rows);
HWY_EXPORT(find_contrast_rows);
HWY_EXPORT(search_rows);
HWY_EXPORT(densify_rows);
HWY_EXPORT(linearise_rows);
HWY_EXPORT(relax_rows);
HWY_EXPORT(judge_rows);
HWY_EXPORT(store_rows);

namespace {

/// Calls a function of (flow, arguments..., begin, end) on strips of some rows that have `width` pixels'
/// work.
template <class Rows, class... Arguments>
void in_strips(Rows rows, const HostFlow& flow, int height, const Arguments&... arguments) {
  const int strips = divide_up(flow.level.width * flow.level.height, 16'000);
  parallel_strips(height, divide_up(height, strips),
                  [&](int begin, int end) { rows(flow, arguments..., begin, end); });
}

void solve_level(const HostFlow& flow, float smoothness) {
  const int height = flow.level.height;
  for (const bool is_first : {true, false})
    in_strips(HWY_DYNAMIC_DISPATCH(search_rows), flow, kernels::patches_along(height), is_first);
  in_strips(HWY_DYNAMIC_DISPATCH(densify_rows), flow, height);
  if (smoothness == 0) return;
  in_strips(HWY_DYNAMIC_DISPATCH(linearise_rows), flow, height, smoothness);
  for (int step = 0; step < std::ssize(flow_momenta); ++step)
    in_strips(HWY_DYNAMIC_DISPATCH(relax_rows), flow, height, step);
}

/// `host` has the buffers. `pictures` and `results` are the pair's own.
void find_pair_flow(const FlowBatch& batch, const HostFlow& host, int pair,
                    std::span<const Image, 4> pictures, std::span<const Image, 2> results) {
  const auto flow_of = [&](std::size_t level, int side) {
    HostFlow flow = host;
    flow.level = batch.levels[level][pair + side * batch.pair_count];
    return flow;
  };
  std::size_t count = 0;
  for (; count < batch.levels.size() && batch.levels[count][pair].width > 0; ++count) {
    parallel_for(2, [&](int side) {
      const HostFlow flow = flow_of(count, side);
      if (count == 0) {
        in_strips(HWY_DYNAMIC_DISPATCH(load_rows), flow, flow.level.height, pictures[2 * side],
                  pictures[2 * side + 1]);
      } else {
        in_strips(HWY_DYNAMIC_DISPATCH(halve_rows), flow, flow.level.height, flow_of(count - 1, side).level);
      }
    });
  }
  for (std::size_t level = count; level-- > 0;) {
    parallel_for(2, [&](int side) {
      in_strips(HWY_DYNAMIC_DISPATCH(find_contrast_rows), flow_of(level, side),
                flow_of(level, side).level.height);
    });
    parallel_for(batch.options.checks_backward ? 2 : 1, [&](int side) {
      solve_level(flow_of(level, side), static_cast<float>(batch.options.smoothness));
    });
  }
  const HostFlow flow = flow_of(0, 0);
  in_strips(HWY_DYNAMIC_DISPATCH(judge_rows), flow, kernels::patches_along(flow.level.height),
            batch.options.checks_backward);
  in_strips(HWY_DYNAMIC_DISPATCH(store_rows), flow, results[0].height(), results[0], results[1]);
}

}  // namespace

void find_flow_cpu(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                   std::span<const Flow> results) {
  const auto address = [&](const auto& buffer) { return buffer.on_cpu(stream).data(); };
  const HostFlow host{{},
                      address(batch.greys),
                      address(batch.contrasts),
                      address(batch.seeds),
                      {address(batch.patches[0]), address(batch.patches[1])},
                      {address(batch.flows[0]), address(batch.flows[1])},
                      address(batch.terms),
                      address(batch.confidences)};
  std::vector<std::array<Image, 6>> images;
  for (int i = 0; i < batch.pair_count; ++i) {
    const MaskedPicture& to = pictures[batch.pair_count + i];
    images.push_back({on_cpu(stream, pictures[i].pixels), on_cpu(stream, pictures[i].mask),
                      on_cpu(stream, to.pixels), on_cpu(stream, to.mask), on_cpu(stream, results[i].vectors),
                      on_cpu(stream, results[i].confidence)});
  }
  parallel_for(batch.pair_count, [&](int i) {
    find_pair_flow(batch, host, i, std::span(images[i]).first<4>(), std::span(images[i]).last<2>());
  });
}

}  // namespace pixmoor
#endif
