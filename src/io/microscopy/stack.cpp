#include "io/microscopy/stack.h"

#include <algorithm>

namespace pixmoor {

Stack arrange_planes(std::span<const std::uint64_t> directories, int samples, int colours,
                     const StackDescription& description) {
  constexpr int most_channels = 7;
  const int pages = static_cast<int>(directories.size());
  const int per_page = std::max(1, samples);
  if (pages * per_page == 1) return {};
  // Until the end, this counts pages. OME counts each sample of a page as a channel, and ImageJ does not.
  PlaneAxes axes = description.axes;
  const int per_pixel = std::max(samples, colours);
  if (axes.count() != pages && axes.channels % per_pixel == 0) axes.channels /= per_pixel;
  if (axes.count() != pages) {
    axes = {.slice_spacing_um = axes.slice_spacing_um};
    (pages <= most_channels && per_pixel == 1 ? axes.channels : axes.slices) = pages;
  }
  Stack stack;
  for (int i = 0; i < pages; ++i) {
    int page = 0;
    for (auto axis = description.order.rbegin(); axis != description.order.rend(); ++axis) {
      if (*axis == 'C') page = page * axes.channels + i % axes.channels;
      if (*axis == 'Z') page = page * axes.slices + i / axes.channels % axes.slices;
      if (*axis == 'T') page = page * axes.frames + i / axes.channels / axes.slices;
    }
    for (int sample = 0; sample < per_page; ++sample)
      stack.planes.push_back({directories[page], samples > 0 ? sample : -1});
  }
  axes.channels *= per_page;
  if (std::ssize(axes.channel_names) != axes.channels) axes.channel_names.clear();
  stack.axes = std::move(axes);
  return stack;
}

}  // namespace pixmoor
