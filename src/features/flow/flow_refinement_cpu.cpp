// The variational refinement of dense inverse search on the CPU. It calls the kernels' own functions, in
// loops that the compiler vectorises.
#include <vector>

#include "features/flow/flow_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/flow/flow_refinement_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::float4;
using kernels::FlowLevel;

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
  constexpr hn::CappedTag<float, 8> floats;
  constexpr int lanes = hn::MaxLanes(floats);
  using Vector = hn::Vec<decltype(floats)>;
  const hn::RebindToSigned<decltype(floats)> ints;
  const int pitch = kernels::contrast_pitch(level);
  const float* u = flow.flows[0] + 2 * level.field + y * level.width;
  const float* v = u + level.width * level.height;
  const float* other = flow.contrasts + level.other_contrast;
  const auto near = [&](Vector position, int side) HWY_ATTR {
    return hn::Min(hn::Max(position, hn::Set(floats, 1 - kernels::contrast_border)),
                   hn::Set(floats, static_cast<float>(side)));
  };
  int x = 0;
  for (; x + lanes <= level.width; x += lanes) {
    const Vector column = near(hn::Iota(floats, x) + hn::LoadU(floats, u + x), level.width);
    const Vector row = near(hn::Set(floats, static_cast<float>(y)) + hn::LoadU(floats, v + x), level.height);
    const auto at =
        hn::ConvertTo(ints, hn::Floor(row)) * hn::Set(ints, pitch) + hn::ConvertTo(ints, hn::Floor(column));
    const Vector across = column - hn::Floor(column);
    const Vector down = row - hn::Floor(row);
    const auto line = [&](const float* first) HWY_ATTR {
      return hn::MulAdd(hn::GatherIndex(floats, first, at), hn::Set(floats, 1) - across,
                        hn::GatherIndex(floats, first + 1, at) * across);
    };
    hn::StoreU(hn::MulAdd(line(other), hn::Set(floats, 1) - down, line(other + pitch) * down), floats,
               &seen[x]);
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

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(linearise_rows);
HWY_EXPORT(relax_rows);

void HostFlow::refine(float smoothness) const {
  in_strips(HWY_DYNAMIC_DISPATCH(linearise_rows), level.height, smoothness);
  for (int step = 0; step < std::ssize(flow_momenta); ++step)
    in_strips(HWY_DYNAMIC_DISPATCH(relax_rows), level.height, step);
}

}  // namespace pixmoor
#endif
