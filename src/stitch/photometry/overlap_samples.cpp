#include "stitch/photometry/overlap_samples.h"

#include <numeric>

#include "base/parallel.h"
#include "stitch/views/key_views.h"

namespace pixmoor {
namespace {

OverlapSamples sample_overlap(const LowResWarps& low_res, int a, int b, int count) {
  const Rect area = low_res.overlap(a, b);
  const int stride = std::max(1, static_cast<int>(std::sqrt(static_cast<double>(area.area()) / count)));
  OverlapSamples pair{a, b, {}, 1.0 * stride * stride};
  const auto is_usable = [](const Cell* cell) {
    return cell != nullptr && cell->is_covered() && cell->clipped_channels == 0;
  };
  for (int y = area.y + stride / 2; y < area.y + area.height; y += stride) {
    for (int x = area.x + stride / 2; x < area.x + area.width; x += stride) {
      const Cell* in_a = low_res.find(a, low_res.wrapped(x), y);
      const Cell* in_b = low_res.find(b, low_res.wrapped(x), y);
      if (is_usable(in_a) && is_usable(in_b)) pair.cells.emplace_back(*in_a, *in_b);
    }
  }
  return pair;
}

bool are_close(const Rect& a, const Rect& b) {
  const auto along = [](int start_a, int length_a, int start_b, int length_b) {
    return std::max(std::abs(start_a - start_b), std::abs(start_a + length_a - start_b - length_b)) <
           key_view_spacing * std::min(length_a, length_b);
  };
  return along(a.x, a.width, b.x, b.width) && along(a.y, a.height, b.y, b.height);
}

}  // namespace

std::vector<OverlapSamples> sample_overlaps(const LowResWarps& low_res,
                                            std::span<const ImageInfo* const> photos, int count) {
  // The order of the input must not choose the key views.
  std::vector<int> order(photos.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int photo) { return photos[photo]->fingerprint; });
  std::vector<OverlapSamples> pairs;
  for (const auto& [a, b] : pairs_with_key_views(
           order, [&](int one, int other) { return !low_res.overlap(one, other).empty(); },
           [&](int one, int other) {
             return are_close(low_res.images[one].area, low_res.images[other].area);
           }))
    pairs.push_back({a, b, {}});
  parallel_for(static_cast<int>(pairs.size()),
               [&](int i) { pairs[i] = sample_overlap(low_res, pairs[i].a, pairs[i].b, count); });
  std::erase_if(pairs, [](const OverlapSamples& pair) { return pair.cells.empty(); });
  return pairs;
}

}  // namespace pixmoor
