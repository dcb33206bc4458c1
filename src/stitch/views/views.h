// What registration assumes of each picture before it has any match: its lens, and where its image circles
// are.
#pragma once

#include "camera/camera.h"
#include "stitch/photo_store.h"

namespace pixmoor {

/// A photo, or one disc of a 360-degree camera's frame.
struct View {
  int photo = 0;  ///< Which of the caller's pictures it is of.
  Camera camera;  ///< Its size, its likely lens and circle, and its focal length where that is known.
  ViewHints hints{};
  bool is_half = false;  ///< Its photo has another view, which comes next to it in any list.
};

/// Calls `use` with the pixels of one of the caller's pictures.
using PixelSource = std::function<void(int photo, const std::function<void(const DeviceArray&)>& use)>;

/// The views of these photos, in their order, where `lens` is the user's choice. Their thumbnails must be
/// finished. Pixels are asked for only if some thumbnail shows a circle.
std::vector<View> find_views(Stream& stream, std::span<const ImageInfo* const> photos, Lens lens,
                             const PixelSource& pixels);

}  // namespace pixmoor
