#include "stitch/views/view_hints.h"

#include <algorithm>
#include <map>

#include "imgproc/geometry/shrink.h"

namespace pixmoor {
namespace {

/// The grey of an RGB picture, from 1 up, or 0 where `is_shown(x, y)` is false.
template <class IsShown>
Raster<std::uint8_t> preview_of(const Image& colour, const IsShown& is_shown) {
  Raster<std::uint8_t> preview{colour.width(), colour.height()};
  preview.cells.resize(static_cast<std::size_t>(preview.width) * preview.height);
  for (int y = 0; y < preview.height; ++y) {
    const std::uint8_t* rgb = colour.row(y);
    for (int x = 0; x < preview.width; ++x, rgb += 3) {
      if (is_shown(x, y)) preview.at(x, y) = std::max(1, (rgb[0] + 2 * rgb[1] + rgb[2] + 2) / 4);
    }
  }
  return preview;
}

}  // namespace

ViewHints hints_of(const ImageInfo& photo) {
  const Image& mask = photo.thumbnail_mask;
  const bool is_masked = !mask.shape().empty();
  return {preview_of(photo.thumbnail, [&](int x, int y) { return !is_masked || mask.row(y)[x] == 255; }),
          photo.metadata.taken, photo.metadata.gimbal_degrees};
}

Image fetch_sphere_thumbnail(Stream& stream, const DeviceArray& pixels, double circle_radius) {
  constexpr double wanted_radius = 240;
  const double scale = std::min(1.0, wanted_radius / circle_radius);
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(side * scale)); };
  return to_host(stream, shrink(stream, pixels,
                                {scaled(pixels.width()), scaled(pixels.height()), 3, pixels.shape().type}));
}

void enlarge_preview(ViewHints& hints, const Image& larger) {
  const Raster<std::uint8_t>& small = hints.preview;
  if (larger.width() <= small.width) return;
  hints.preview = preview_of(larger, [&](int x, int y) {
    return small.at(x * small.width / larger.width(), y * small.height / larger.height()) > 0;
  });
}

void enlarge_sphere_previews(Stream& stream, PhotoStore& store, MatchGraph& graph) {
  std::map<int, std::vector<int>> round_views;
  std::vector<int> photos;
  for (int view = 0; view < std::ssize(graph.photos); ++view) {
    photos.push_back(graph.photos[view].index);
    if (graph.photos[view].circle_radius_px > 0) round_views[photos.back()].push_back(view);
  }
  for (const auto& [photo, views] : round_views) {
    if (views.size() < 2 && graph.photos.size() > 2) continue;
    const PlacedPhoto& first = graph.photos[views[0]];
    Image larger;
    store.visit(stream, {&first.index, 1}, [&](int, const DevicePhoto& loaded) {
      larger = fetch_sphere_thumbnail(stream, loaded.pixels, first.circle_radius_px);
    });
    larger = to_8_bits(larger, store.data_range(photos));
    for (const int view : views) enlarge_preview(graph.hints.at(view), larger);
  }
}

}  // namespace pixmoor
