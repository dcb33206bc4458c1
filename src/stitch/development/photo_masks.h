// The polygons and brush strokes of PlacedPhoto::masks.
#pragma once

#include "stitch/warp/low_res_warps.h"

namespace pixmoor {

/// Sets the pixels of a picture of bytes whose centres the mask holds. The picture spans the whole photo, at
/// any size. Returns a box that holds those pixels.
Rect draw_mask(const PhotoMask& mask, const PlacedPhoto& photo, std::uint8_t value, const Image& picture);

/// A photo of the store without what the view's masks remove; the photo itself if they remove nothing.
int without_removed(PhotoStore& store, int photo, const PlacedPhoto& view);

/// Makes the warped thumbnails obey the masks: where one view is kept, no other covers a cell, and no view
/// covers a cell that it removes. There is one placed photo for each. Removed cells get `removed_weight`;
/// with 1, the view is still the label where no other is, so its edge there is exact.
void apply_masks(LowResWarps& low_res, std::span<const PlacedPhoto* const> views,
                 std::uint8_t removed_weight = 1);

}  // namespace pixmoor
