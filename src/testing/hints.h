// The previews that known cameras take of a scene.
#pragma once

#include <algorithm>
#include <functional>

#include "camera/camera.h"

namespace pixmoor::testing {

/// The grey level in the direction of a unit ray.
using Scene = std::function<double(Vector3)>;

/// Each pixel is the mean of several rays, and is black outside a round image.
inline ViewHints hints_from(const Scene& scene, const Camera& camera, double diagonal = 270) {
  constexpr int side = 3;
  const auto scaled = [&](int size) { return static_cast<int>(size * diagonal / camera.diagonal()); };
  Raster<std::uint8_t> preview{scaled(camera.width), scaled(camera.height)};
  for (int y = 0; y < preview.height; ++y) {
    for (int x = 0; x < preview.width; ++x) {
      double sum = 0;
      for (int i = 0; i < side * side; ++i) {
        // No two of the rays share a row or a column, so that upright edges are smooth too.
        const Point pixel{
            (x + (i + 0.5) / (side * side)) * camera.width / preview.width - 0.5,
            (y + (i * 4 % (side * side) + 0.5) / (side * side)) * camera.height / preview.height - 0.5};
        sum += camera.contains(pixel) ? scene(normalized(camera.ray(pixel))) : 0;
      }
      preview.cells.push_back(static_cast<std::uint8_t>(std::clamp(sum / (side * side) + 0.5, 1.0, 255.0)));
    }
  }
  return {preview};
}

inline std::vector<ViewHints> hints_from(const Scene& scene, const std::vector<Camera>& cameras,
                                         double diagonal = 270) {
  std::vector<ViewHints> hints;
  hints.reserve(cameras.size());
  for (const Camera& camera : cameras) hints.push_back(hints_from(scene, camera, diagonal));
  return hints;
}

inline std::vector<const ViewHints*> pointers_to(const std::vector<ViewHints>& hints) {
  std::vector<const ViewHints*> pointers;
  pointers.reserve(hints.size());
  for (const ViewHints& view : hints) pointers.push_back(&view);
  return pointers;
}

}  // namespace pixmoor::testing
