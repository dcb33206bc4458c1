// The colour spaces of photos, as the store holds them.
#pragma once

#include <algorithm>

#include "colour/colour_space.h"
#include "stitch/photo_store.h"

namespace pixmoor {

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

/// The colour spaces of a panorama's files.
class Spaces {
 public:
  Spaces(const PhotoStore& store, std::span<const int> photos) {
    for (const int photo : photos) {
      const ImageInfo& info = store.info(photo);
      if (std::ranges::none_of(kinds_, [&](const Kind& kind) {
            return has_same_tags(*kind.photo, info) && kind.is_grey() == (info.shape.channels == 1);
          }))
        kinds_.push_back({&info, {info.metadata.icc_profile, info.metadata.encoding}});
    }
    // Grey fits any primaries, and a photo with tags says more than one without.
    std::ranges::stable_sort(kinds_, {}, [](const Kind& kind) {
      return std::tuple(kind.is_grey(), kind.photo->metadata.icc_profile.empty(),
                        kind.photo->metadata.encoding == ColourEncoding());
    });
  }

  const Metadata& leading_tags() const { return kinds_[0].photo->metadata; }
  const ColourSpace& leading() const { return kinds_[0].space; }
  bool are_one() const {
    return std::ranges::all_of(kinds_, [&](const Kind& kind) {
      return has_same_tags(*kind.photo, *kinds_[0].photo) || kind.fits(leading());
    });
  }
  bool fit(const ColourSpace& space, const ImageInfo& photo) const {
    const auto own =
        std::ranges::find_if(kinds_, [&](const Kind& kind) { return has_same_tags(*kind.photo, photo); });
    return own->fits(space);
  }
  /// The encoding that holds them all.
  ColourEncoding common() const {
    std::vector<const ColourSpace*> spaces;
    for (const Kind& kind : kinds_) {
      if (!kind.is_grey() || spaces.empty()) spaces.push_back(&kind.space);
    }
    const ColourPrimaries primaries = primaries_holding(spaces);
    return {primaries,
            primaries == ColourPrimaries::adobe_rgb ? TransferCurve::gamma22 : TransferCurve::srgb};
  }

 private:
  struct Kind {
    bool is_grey() const { return photo->shape.channels == 1; }
    bool fits(const ColourSpace& other) const {
      return have_like_curves(space, other) && (is_grey() || have_like_primaries(space, other));
    }

    const ImageInfo* photo;
    ColourSpace space;
  };

  std::vector<Kind> kinds_;
};

}  // namespace pixmoor
