// The surface on which two photos are compared. It is their own, not the panorama's, so that neither a pole
// nor the wrap nor the choice of projection matters.
#pragma once

#include "stitch/photo_store.h"
#include "stitch/photometry/photo_tone.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {

/// Two views, the lower number first.
using ViewPair = std::pair<int, int>;

/// Photos are compared at this diagonal, or at their own size if that is smaller.
inline constexpr double working_diagonal = 900;

/// The size of a working pixel, in radians or in the unit of a flat scene's plane.
double working_step(std::span<const WarpMap> maps);

/// A canvas without bounds, whose pixels are `step` wide. For a camera that turns it is a sphere with its
/// equator midway between the two axes, where a seam is likeliest.
Canvas pair_surface(const Camera& a, const Camera& b, double step);

/// The canvas of a rectangle of another's pixels.
Canvas part_of(Canvas canvas, const Rect& area);

/// Whether photos are read at their own size, or from their reduced copies.
enum class Resolution : std::uint8_t { full, reduced };

/// The views of a panorama, and where their pixels come from.
struct ViewSources {
  /// Brings the photos of some views to the device, and calls `use` with each of those views.
  void visit(std::span<const int> views, Resolution resolution,
             const std::function<void(int, const DevicePhoto&)>& use) const;

  Stream& stream;
  PhotoStore& store;
  std::span<const int> photos;  ///< Each view's index in the store.
  std::span<const PhotoTone> tones;
  double photo_range = 65535;       ///< The value of white in photos of u16.
  std::uint64_t working_bytes = 0;  ///< About how much device memory one batch of work may take.
};

/// Divides some items into runs that take at most `bytes` together, or are one item long, and calls `use`
/// with the first index and the length of each.
void for_each_batch(std::size_t count, std::uint64_t bytes,
                    const std::function<std::uint64_t(std::size_t)>& bytes_of,
                    const std::function<void(std::size_t, std::size_t)>& use);

}  // namespace pixmoor
