// The planes of a TIFF: its pages, and the channels of each beyond grey or colour.
#pragma once

#include <cstdint>
#include <span>

#include "io/microscopy/stack_description.h"

namespace pixmoor {

struct PlaneAddress {
  std::uint64_t directory = 0;  ///< The offset of its page in the file.
  int sample = -1;              ///< One sample of each pixel, or -1 for the page's whole picture.
};

struct Stack {
  PlaneAxes axes;
  std::vector<PlaneAddress> planes;  ///< In the order of `axes`; empty for a file that is a single picture.
  int other_pages = 0;               ///< The pages that are no planes.
};

/// Arranges pages of one form. Each gives a plane for each of its `samples`, or its whole picture if that is
/// 0. `colours` is 1 or 3. If the description does not fit them, a few pages are channels, and more are
/// slices.
Stack arrange_planes(std::span<const std::uint64_t> directories, int samples, int colours,
                     const StackDescription& description);

}  // namespace pixmoor
