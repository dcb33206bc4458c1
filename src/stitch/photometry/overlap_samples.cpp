#include "stitch/photometry/overlap_samples.h"

#include "base/parallel.h"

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

}  // namespace

std::vector<OverlapSamples> sample_overlaps(const LowResWarps& low_res, int count) {
  std::vector<OverlapSamples> pairs;
  for (int b = 0; b < std::ssize(low_res.images); ++b) {
    for (int a = 0; a < b; ++a) {
      if (!low_res.overlap(a, b).empty()) pairs.push_back({a, b, {}});
    }
  }
  parallel_for(static_cast<int>(pairs.size()),
               [&](int i) { pairs[i] = sample_overlap(low_res, pairs[i].a, pairs[i].b, count); });
  std::erase_if(pairs, [](const OverlapSamples& pair) { return pair.cells.empty(); });
  return pairs;
}

}  // namespace pixmoor
