// The CPU's warp and multi-band blend of a tile, which keeps no layer in memory. Each photo is warped
// straight into the result, and its Gaussian levels G_k are kept only where blend_cells.h finds a need. With
// B_k as in blend.h and L_k a Laplacian level, a pixel from layer a then gains the correction D_0 = B_0 -
// G_0(a), where
//   D_k = expand(D_k+1) + sum(W_k * L_k) / sum(W_k) - L_k(a).
// The coarse levels are blended whole. Of the fine levels, only cells with a seam have more than the first
// term.
#pragma once

#include <atomic>

#include "base/parallel.h"
#include "stitch/blend/blend.h"
#include "stitch/blend/blend_cells.h"

namespace pixmoor {

/// Calls `visit(first, count)` for each run of consecutive indices below `end` that pass a test.
template <class Test, class Visit>
void for_each_run(int end, const Test& passes, const Visit& visit) {
  for (int i = 0; i < end; ++i) {
    const int first = i;
    while (i < end && passes(i)) ++i;
    if (i > first) visit(first, i - first);
  }
}

class SparseBlend {
 public:
  /// Blends the pixels `part` of the canvas into `target`. `area` holds all that they depend on, and starts
  /// at a pixel of the coarsest level.
  SparseBlend(Stream& stream, const Composition& plan, const BlendCells& cells, const LabelMap& label_map,
              const Rect& area, const Rect& part, const DeviceArray& target);

  /// At most how much of the device's memory that takes.
  static std::uint64_t bytes_for(const Composition& plan, const BlendCells& cells, const Rect& area,
                                 const Rect& part);

  /// One of the plan's photos.
  struct Source {
    int photo;
    WarpSource pixels;
  };
  /// Warps some photos. Each that has a layer in the area must come once, in any order.
  void add(std::span<const Source> sources);
  /// Blends them.
  void finish() const;

 private:
  /// A layer that lies in the area. Its index is also its place in each of `levels_`.
  struct Layer {
    int planned;
    Rect pixels;
    Rect cells;
  };
  /// A square of cells, which one thread works on.
  struct Group {
    Rect cells;
    std::vector<int> layers;
  };
  /// Where a cell's own memory starts, if it has any.
  struct Slots {
    int owners = 0;
    int patches = 0;
  };
  /// All that needs no memory of the device.
  struct Outline {
    Outline(const Composition& plan, const BlendCells& all_cells, const Rect& area, const Rect& part);
    bool has(int layer, int x, int y, BlendCells::Role role) const;
    const Slots& slots_of(int x, int y) const;

    const BlendCells& cells;
    Rect result_cells;
    std::vector<Layer> layers;
    std::vector<Group> groups;
    std::vector<Slots> slots;
    Slots total;
  };
  class Warper;
  class Corrector;

  /// A cell's correction reads this many pixels round it at each level.
  static constexpr int rim = 2;
  /// An owner is the layer's place in its group, counted down from this, plus `has_weight`. The largest wins.
  static constexpr int first_owner = 0x7FFF;
  static constexpr int has_weight = 0x8000;

  static int patch_pixels(int end_level);
  static kernels::Patch as_patch(const Rect& rect) { return {rect.x, rect.y, rect.width, rect.height, 0}; }
  /// Copies part of a layer's level. Beyond the source, its edge continues with no weight.
  static void copy_patch(const kernels::float4* source, const kernels::Patch& from, kernels::float4* target,
                         const Rect& part, const kernels::Patch& to);
  void clear() const;
  /// Pixels of the canvas at one level of the pyramids, counted from the area's corner.
  Rect at_level(const Rect& pixels, int level) const;
  /// The part of a level that a cell's correction reads.
  Rect support_of(int x, int y, int level) const;
  /// A fine level of the `rank`th layer near a cell with a seam.
  kernels::float4* fine_patch(int x, int y, int rank, int level) const;
  /// The owners of a cell's pixels from this one to the end of its row; 0 for none.
  std::uint16_t* owners_at(int x, int y) const;
  /// Calls `visit(first, count)` for each run of pixels that has this owner.
  template <class Visit>
  static void for_each_owned_run(const std::uint16_t* owners, int count, int owner, const Visit& visit) {
    const auto is_owned = [=](int i) { return (owners[i] & first_owner) == owner; };
    // Most rows have one owner, which this loop finds in whole vectors.
    int owned = 0;
    for (int i = 0; i < count; ++i) owned += is_owned(i) ? 1 : 0;
    if (owned > 0) owned == count ? visit(0, count) : for_each_run(count, is_owned, visit);
  }
  std::uint8_t* target_at(int x, int y) const;
  /// Fetches a later row of some pixels of the target. Its rows lie too far apart for the hardware to do so.
  void prefetch_below(const Rect& pixels, int y) const;

  Stream& stream_;
  const Composition& plan_;
  const BlendCells& cells_;
  const LabelMap& label_map_;
  Rect area_;
  Rect part_;
  Image target_;
  Outline outline_;
  DirectionTable directions_;
  std::vector<BlendLevel> levels_;  // from the first coarse level on
  Buffer<kernels::float4> patch_memory_;
  Buffer<std::uint16_t> owner_memory_;
  kernels::float4* coarse_ = nullptr;
  kernels::float4* patches_;
  std::uint16_t* owners_;
};

/// Shares the items among the cores. Each core makes one worker, which can keep scratch memory.
template <class Item, class MakeWorker>
void share_among_workers(const std::vector<Item>& items, const MakeWorker& make_worker) {
  std::atomic<std::size_t> next = 0;
  parallel_for(std::min(core_count(), static_cast<int>(items.size())), [&](int) {
    auto worker = make_worker();
    for (std::size_t i = next++; i < items.size(); i = next++) worker(items[i]);
  });
}

}  // namespace pixmoor
