// Image completion from coarse to fine (Wexler, Shechtman and Irani, "Space-time completion of video", PAMI
// 2007): each patch near a hole's edge finds the most similar one that the photos saw, by PatchMatch (Barnes
// et al., SIGGRAPH 2009), and the patches vote for the colours. Deeper in, that texture fades into a smooth
// continuation of the edge, which is weighted as in mean value coordinates (Farbman et al., "Coordinates for
// instant image cloning", SIGGRAPH 2009).
#include "stitch/fill/inpainting.h"

#include "base/integer_math.h"
#include "base/parallel.h"
#include "stitch/fill/inpainting.launch.h"

namespace pixmoor {
namespace {

using kernels::FillLevel;
using kernels::float4;

class Inpainter {
 public:
  explicit Inpainter(Stream& stream) : stream_(stream) {}

  Buffer<kernels::FillCell> run(const Holes& holes) {
    const FillLevel& level = holes.level;
    const Buffer<float4> cells = continued(holes);
    const Buffer<int> offsets = match(cells, level);
    const Buffer<float4> estimate = vote(cells, offsets, level);
    const Buffer<float> row_shares(stream_, holes.row_shares);
    return compute<kernels::FillCell>(
        level,
        [&](const auto& target) {
          return kernels::FinishCells{cells, estimate, offsets, row_shares, target, level};
        },
        [&, own = host(cells), voted = host(estimate), found = host(offsets)](int x, int y) {
          return kernels::finished_cell(own, voted, found, level, x, y, holes.row_shares[y]);
        });
  }

 private:
  template <class T>
  const T* host(const Buffer<T>& buffer) const {
    return is_cpu(stream_) ? buffer.on_cpu(stream_).data() : nullptr;
  }

  /// A value for each cell, from the kernel that `launch_for` returns, or on the CPU from `value_at`.
  template <class T, class Launch, class Value>
  Buffer<T> compute(const FillLevel& level, const Launch& launch_for, const Value& value_at) {
    Buffer<T> target(stream_, std::size_t{1} * level.width * level.height);
    if (!is_cpu(stream_)) {
      launch_over(stream_, level.width, level.height, launch_for(target));
      return target;
    }
    parallel_for(level.height, [&, values = target.on_cpu(stream_)](int y) {
      for (int x = 0; x < level.width; ++x) values[y * level.width + x] = value_at(x, y);
    });
    return target;
  }

  Buffer<float4> continued(const Holes& holes) {
    const FillLevel& coarse = holes.coarse;
    const int count = static_cast<int>(holes.edge.size());
    const float least_squared = holes.edge_spacing * holes.edge_spacing;
    const Buffer<float4> smooth = compute<float4>(
        coarse,
        [&](const auto& target) {
          return kernels::ContinueEdges{Buffer<kernels::EdgeSample>(stream_, holes.edge),
                                        Buffer<float4>(stream_, holes.places),
                                        target,
                                        count,
                                        least_squared,
                                        coarse};
        },
        [&](int x, int y) {
          return kernels::smooth_continuation(holes.edge.data(), count, holes.places[y * coarse.width + x],
                                              least_squared);
        });
    const FillLevel& level = holes.level;
    return compute<float4>(
        level,
        [&](const auto& target) {
          return kernels::ContinueCells{Buffer<float4>(stream_, holes.cells), smooth, target, coarse, level};
        },
        [&, colours = host(smooth)](int x, int y) {
          return kernels::continued_cell(holes.cells[y * level.width + x], colours, coarse, level, x, y);
        });
  }

  Buffer<float4> vote(const Buffer<float4>& cells, const Buffer<int>& offsets, const FillLevel& level) {
    return compute<float4>(
        level, [&](const auto& target) { return kernels::VotePatches{cells, offsets, target, level}; },
        [&, own = host(cells), found = host(offsets)](int x, int y) {
          return kernels::voted_cell(own, found, level, x, y);
        });
  }

  /// The offsets of the next coarser level, at this one.
  Buffer<int> first_offsets(const Buffer<float4>& cells, const FillLevel& level) {
    constexpr int coarsest = 4;
    if (level.shrink == coarsest)
      return {stream_, std::vector(std::size_t{1} * level.width * level.height, kernels::no_offset)};
    const FillLevel coarse{divide_up(level.width, 2), divide_up(level.height, 2), level.wraps,
                           2 * level.shrink};
    const Buffer<float4> halved = compute<float4>(
        coarse, [&](const auto& target) { return kernels::HalveCells{cells, target, level, coarse}; },
        [&, finer = host(cells)](int x, int y) { return kernels::halved_cell(finer, level, x, y); });
    const Buffer<int> coarser = match(halved, coarse);
    return compute<int>(
        level, [&](const auto& target) { return kernels::DoubleOffsets{coarser, target, coarse, level}; },
        [&, found = host(coarser)](int x, int y) { return kernels::doubled_offset(found, coarse, x, y); });
  }

  Buffer<int> match(const Buffer<float4>& cells, const FillLevel& level) {
    Buffer<int> offsets = first_offsets(cells, level);
    // The coarse levels settle the structure, and are cheap.
    const int radius = level.shrink > 1 ? kernels::longest_offset / level.shrink : 2;
    for (int round = 0; round < 2 * level.shrink; ++round) {
      const Buffer<float4> estimate = vote(cells, offsets, level);
      for (const int jump : {3, 1}) {
        const int seed = ++seed_ * 7919;
        offsets = compute<int>(
            level,
            [&](const auto& target) {
              return kernels::ImproveOffsets{cells, estimate, offsets, target, jump, radius, seed, level};
            },
            [&, own = host(cells), voted = host(estimate), found = host(offsets)](int x, int y) {
              return kernels::better_offset(own, voted, found, level, x, y, jump, radius, seed);
            });
      }
    }
    return offsets;
  }

  Stream& stream_;
  int seed_ = 0;
};

}  // namespace

Buffer<kernels::FillCell> inpaint(Stream& stream, const Holes& holes) { return Inpainter(stream).run(holes); }

}  // namespace pixmoor
