#pragma once

#include "colour/colour_space.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// The space of a photo's pixels as the store holds them.
inline ColourSpace colour_space_of(const ImageInfo& photo) {
  ColourSpace space(photo.metadata.icc_profile, photo.metadata.encoding);
  if (photo.coding.gamma > 0) space.to_light.fill(photo.coding.curve());
  return space;
}

inline bool has_same_tags(const ImageInfo& a, const ImageInfo& b) {
  return a.metadata.icc_profile == b.metadata.icc_profile && a.metadata.encoding == b.metadata.encoding;
}

/// Whether a photo holds the scene's light, which has yet to be rendered for a display.
inline bool is_scene_referred(const ImageInfo& photo) {
  const TransferCurve transfer = photo.metadata.encoding.transfer;
  return photo.coding.gamma > 0 || (photo.metadata.icc_profile.empty() &&
                                    (transfer == TransferCurve::pq || transfer == TransferCurve::hlg));
}

}  // namespace pixmoor
