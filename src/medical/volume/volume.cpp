#include <mutex>

#include "base/fail.h"
#include "medical/volume/stack.h"
#include "runtime/shape.h"

namespace pixmoor {

namespace {

/// The layout's unscanned stretches, less a slice that has arrived at that depth.
std::vector<ValueRange> still_unscanned(const VolumeLayout& layout, double depth) {
  std::vector<ValueRange> stretches;
  for (const auto& [low, high] : layout.unscanned) {
    if (depth < low || depth > high) {
      stretches.push_back({low, high});
      continue;
    }
    for (const ValueRange rest :
         {ValueRange{low, depth - layout.thickness / 2}, {depth + layout.thickness / 2, high}}) {
      if (rest.high - rest.low > layout.thickness / 2) stretches.push_back(rest);
    }
  }
  return stretches;
}

}  // namespace

struct VolumeState {
  static VolumeState& of(const Volume& volume) { return *volume.state_; }

  std::mutex mutex;
  std::shared_ptr<const DeviceStack> stack;
  /// The allocation that holds the voxels from its slice `first` on. It may have spare slices at both ends.
  DeviceArray store;
  int first = 0;
};

std::shared_ptr<const DeviceStack> stack_of(const Volume& volume) {
  VolumeState& state = VolumeState::of(volume);
  const std::scoped_lock lock(state.mutex);
  return state.stack;
}

Volume::Volume(Stream& stream, const DeviceArray& voxels, VolumeLayout layout)
    : state_(std::make_shared<VolumeState>()) {
  state_->stack = std::make_shared<DeviceStack>(stream, voxels, std::move(layout));
  state_->store = voxels;
}

VolumeLayout Volume::layout() const { return stack_of(*this)->geometry.layout; }

DeviceArray Volume::voxels() const { return stack_of(*this)->voxels; }

DeviceArray Volume::slice(int index) const {
  const auto snapshot = stack_of(*this);
  const kernels::Stack& stack = snapshot->stack;
  if (index < 0 || index >= stack.slices) fail<InputError>("no slice {} among {}", index, stack.slices);
  return snapshot->voxels.region(0, index * stack.rows, stack.columns, stack.rows);
}

void Volume::append(Stream& stream, const DeviceArray& pixels, const Slice& place) const {
  const std::scoped_lock lock(state_->mutex);
  const DeviceArray old = state_->stack->voxels;
  VolumeLayout layout = state_->stack->geometry.layout;
  const Shape one{layout.columns, layout.rows, old.channels(), old.shape().type};
  require_shape(pixels.shape(), one, "the new slice");
  const auto slices_of = [&](const DeviceArray& array, int first, int count) {
    return array.region(0, first * one.height, one.width, count * one.height);
  };
  const auto depth = [normal = layout.normal()](const Slice& slice) { return dot(slice.origin, normal); };
  const int count = static_cast<int>(layout.slices.size());
  const auto after = std::ranges::upper_bound(layout.slices, depth(place), {}, depth);
  const int index = static_cast<int>(after - layout.slices.begin());
  layout.slices.insert(after, place);
  layout.unscanned = still_unscanned(layout, depth(place));

  DeviceArray store = state_->store;
  int first = state_->first;
  const bool fits_behind = index == count && (first + count + 1) * std::int64_t{one.height} <= store.height();
  const bool fits_before = index == 0 && first > 0 && !fits_behind;
  if (fits_before) --first;
  const bool moves = !fits_behind && !fits_before;
  if (moves) {
    // The spare capacity grows geometrically, so that appending copies a constant amortised number of slices.
    const bool can_grow = 1.5 * old.pitch() * old.height() < 0x1p31;
    first = can_grow ? count / 4 + 1 : 0;
    store = DeviceArray(stream, stacked_shape(one, count + 1 + 2 * first), aligned_pitch(one));
  }
  const DeviceArray voxels = slices_of(store, first, count + 1);
  auto grown = std::make_shared<DeviceStack>(stream, voxels, std::move(layout));
  if (moves) {
    copy(stream, slices_of(old, 0, index), slices_of(voxels, 0, index));
    copy(stream, slices_of(old, index, count - index), slices_of(voxels, index + 1, count - index));
  }
  copy(stream, pixels, slices_of(voxels, index, 1));
  state_->stack = std::move(grown);
  state_->store = store;
  state_->first = first;
}

}  // namespace pixmoor
