#include "medical/series/resampling.h"

namespace pixmoor {

std::vector<SliceSource> resample_evenly(const StackGeometry& geometry) {
  const std::size_t last = geometry.gaps.size();
  const double mean_gap = dot(geometry.slice_step, geometry.layout.normal());
  const double steps = std::round(last * std::min(mean_gap / std::ranges::min(geometry.gaps), 8.0));
  std::vector<SliceSource> sources;
  for (std::size_t k = 0; static_cast<double>(sources.size()) < steps;) {
    const double z = static_cast<double>(sources.size() * last) / steps;
    const auto z_of = [&](std::size_t slice) { return double{geometry.table[slice].origin.z}; };
    while (k + 1 < last && z_of(k + 1) <= z) ++k;
    const double fraction = (z - z_of(k)) / (z_of(k + 1) - z_of(k));
    const std::vector<Slice>& slices = geometry.layout.slices;
    const Vector3 place = slices[k].origin + (slices[k + 1].origin - slices[k].origin) * fraction;
    sources.push_back({k, fraction, is_unscanned(geometry.layout, place)});
  }
  sources.push_back({last});
  return sources;
}

void shift_upright(const VolumeLayout& layout, std::vector<SliceSource>& sources, Vector3& origin,
                   Shape& shape) {
  const Matrix3 to_indices = to_pixel_steps(layout);
  std::array<double, 2> low{};
  std::array<double, 2> high{};
  for (SliceSource& source : sources) {
    const Vector3 from = layout.slices[source.frame].origin;
    const Vector3 to = layout.slices[std::min(source.frame + 1, layout.slices.size() - 1)].origin;
    const Vector3 at = to_indices * (from + (to - from) * source.fraction - origin);
    source.shift = {at.x, at.y};
    for (const int axis : {0, 1}) {
      low[axis] = std::min(low[axis], std::round(source.shift[axis]));
      high[axis] = std::max(high[axis], std::round(source.shift[axis]));
    }
  }
  for (SliceSource& source : sources) source.shift = {source.shift[0] - low[0], source.shift[1] - low[1]};
  origin = origin + layout.column_step * low[0] + layout.row_step * low[1];
  shape.width += static_cast<int>(std::min(high[0] - low[0], 1e6));
  shape.height += static_cast<int>(std::min(high[1] - low[1], 1e6));
}

std::vector<double> shifted(const std::vector<double>& values, const Shape& from, const Shape& to,
                            std::array<double, 2> shift, double outside) {
  std::vector<double> result;
  for (int row = 0; row < to.height; ++row) {
    for (int column = 0; column < to.width; ++column) {
      const double x = column - shift[0];
      const double y = row - shift[1];
      const bool is_inside = x >= -0.5 && x <= from.width - 0.5 && y >= -0.5 && y <= from.height - 0.5;
      const double left = std::floor(x);
      const double top = std::floor(y);
      for (int channel = 0; channel < to.channels; ++channel) {
        const auto at = [&](double across, double down) {
          const auto inside = [](double index, int size) {
            return static_cast<std::size_t>(std::clamp(index, 0.0, size - 1.0));
          };
          return values[(inside(down, from.height) * from.width + inside(across, from.width)) * to.channels +
                        channel];
        };
        const auto along = [&](double down) {
          return std::lerp(at(left, down), at(left + 1, down), x - left);
        };
        result.push_back(is_inside ? std::lerp(along(top), along(top + 1), y - top) : outside);
      }
    }
  }
  return result;
}

}  // namespace pixmoor
