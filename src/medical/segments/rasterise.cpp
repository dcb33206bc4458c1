#include "medical/segments/rasterise.h"

#include "base/median.h"
#include "base/parallel.h"
#include "base/polygon.h"
#include "medical/volume/roi.h"

namespace pixmoor {
namespace {

// Planes are often placed to a hundredth of a millimetre.
constexpr double same_plane_mm = 0.02;

/// The voxels in a slab over a parallelogram, which has a corner and two sides. A voxel on the border between
/// two slabs goes to the upper one.
std::vector<kernels::VoxelRun> runs_in_slab(const VolumeLayout& target, Vector3 corner, Vector3 across,
                                            Vector3 down, ValueRange reach) {
  const Vector3 normal = normalized(cross(across, down));
  const double half = (reach.low + reach.high) / 2;
  const Vector3 centre = corner + (across + down) * 0.5 + normal * (reach.high - half * 1.001);
  return runs_of(target, Roi{Roi::Form::box, centre, across * 0.5, down * 0.5, normal * half});
}

/// A contour's normal, times twice its area, by Newell's method.
Vector3 area_vector(const std::vector<Vector3>& contour) {
  Vector3 sum;
  for (std::size_t i = 2; i < contour.size(); ++i)
    sum = sum + cross(contour[i - 1] - contour[0], contour[i] - contour[0]);
  return sum;
}

/// Axes in which contours are flat, and the target's rows run along x.
struct ContourAxes {
  ContourAxes(Vector3 across_planes, const VolumeLayout& target) : normal(across_planes) {
    const auto flattened = [&](Vector3 step) {
      return normalized(step) - normal * dot(normalized(step), normal);
    };
    const Vector3 along_row = flattened(target.column_step);
    x = normalized(length(along_row) > 1e-6 ? along_row : flattened(target.row_step));
    y = cross(normal, x);
  }

  Vector3 normal;
  Vector3 x;
  Vector3 y;
};

/// The positions along the normal of the planes that these contours lie on, in rising order.
std::vector<double> planes_of(std::span<const Contours* const> structures, Vector3 normal) {
  std::vector<double> depths;
  for (const Contours* contours : structures) {
    for (const std::vector<Vector3>& contour : *contours) {
      if (contour.size() > 2) depths.push_back(dot(contour[0], normal));
    }
  }
  std::ranges::sort(depths);
  depths.erase(
      std::unique(depths.begin(), depths.end(), [](double a, double b) { return b - a < same_plane_mm; }),
      depths.end());
  return depths;
}

/// The spacing of the slices that the structures were drawn on. Only equal steps within one structure show
/// it, since separate findings may lie any distance apart.
std::optional<double> drawn_spacing(std::span<const Contours* const> structures, Vector3 normal) {
  std::vector<double> steps;
  for (const Contours* contours : structures) {
    const std::vector<double> depths = planes_of({&contours, 1}, normal);
    for (std::size_t k = 2; k < depths.size(); ++k) {
      const double step = depths[k] - depths[k - 1];
      if (std::abs(depths[k - 1] - depths[k - 2] - step) < 0.05 * step) steps.push_back(step);
    }
  }
  return steps.empty() ? std::nullopt : std::optional(median_of(steps));
}

void fill(const std::vector<Polygon>& polygons, const ContourAxes& axes, double depth, ValueRange reach,
          const VolumeLayout& target, std::vector<VoxelSpan>& spans) {
  std::array<ValueRange, 2> box{{{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}};
  for (const Polygon& polygon : polygons) {
    for (const std::array<double, 2>& vertex : polygon) {
      for (const int axis : {0, 1})
        box[axis] = {std::min(box[axis].low, vertex[axis] - 1), std::max(box[axis].high, vertex[axis] + 1)};
    }
  }
  const Vector3 corner = axes.x * box[0].low + axes.y * box[1].low + axes.normal * depth;
  const double step = dot(target.column_step, axes.x);
  for (const auto& [row, first, end] : runs_in_slab(target, corner, axes.x * (box[0].high - box[0].low),
                                                    axes.y * (box[1].high - box[1].low), reach)) {
    const Vector3 start = target.position(0, row % target.rows, row / target.rows);
    const ScanLine line(polygons, dot(start, axes.y));
    for (int column = first; column < end; ++column) {
      if (line.is_inside(dot(start, axes.x) + column * step))
        add_voxel(spans, row / target.rows, row % target.rows, column);
    }
  }
}

}  // namespace

std::vector<VoxelSpan> united(std::vector<VoxelSpan> spans) {
  std::ranges::sort(spans);
  std::vector<VoxelSpan> joined;
  for (const VoxelSpan& span : spans) {
    VoxelSpan* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->slice == span.slice && last->row == span.row && last->end >= span.first) {
      last->end = std::max(last->end, span.end);
    } else {
      joined.push_back(span);
    }
  }
  return joined;
}

ValueRange reach_of(std::span<const double> depths, std::size_t index, double most) {
  const double below = index > 0 ? depths[index] - depths[index - 1] : INFINITY;
  const double above = index + 1 < depths.size() ? depths[index + 1] - depths[index] : INFINITY;
  // The outermost planes reach as far outwards as they do inwards.
  return {std::min(index > 0 ? below : above, most) / 2,
          std::min(index + 1 < depths.size() ? above : below, most) / 2};
}

SpansByLabel rasterise_labels(const VolumeLayout& source, int slice, ValueRange reach,
                              std::span<const int> labels, const VolumeLayout& target) {
  SpansByLabel found;
  if (std::ranges::count(labels, 0) == std::ssize(labels)) return found;
  const Matrix3 to_pixels = to_pixel_steps(source);
  const Vector3 corner = source.position(-0.5, -0.5, slice);
  const Vector3 step = to_pixels * target.column_step;
  for (const auto& [row, first, end] : runs_in_slab(target, corner, source.column_step * source.columns,
                                                    source.row_step * source.rows, reach)) {
    const Vector3 start = to_pixels * (target.position(0, row % target.rows, row / target.rows) - corner);
    for (int column = first; column < end; ++column) {
      const int x = std::clamp(static_cast<int>(start.x + step.x * column), 0, source.columns - 1);
      const int y = std::clamp(static_cast<int>(start.y + step.y * column), 0, source.rows - 1);
      if (const int label = labels[std::size_t{1} * y * source.columns + x]; label != 0)
        add_voxel(found[label], row / target.rows, row % target.rows, column);
    }
  }
  return found;
}

std::vector<std::vector<VoxelSpan>> rasterise_contours(std::span<const Contours> structures,
                                                       const VolumeLayout& target, bool is_drawn_on_target) {
  // Each structure lies on parallel planes, and most share theirs with the others.
  std::vector<Vector3> normals;
  for (const Contours& contours : structures) {
    Vector3 largest = target.normal() * 1e-9;
    for (const std::vector<Vector3>& contour : contours) {
      if (const Vector3 own = area_vector(contour); length(own) > length(largest)) largest = own;
    }
    const bool is_along_slices = length(cross(normalized(largest), target.normal())) < 1e-3;
    normals.push_back(is_along_slices ? target.normal() : normalized(largest));
  }
  const StackGeometry geometry(target);
  std::vector<std::vector<VoxelSpan>> spans(structures.size());
  parallel_for(static_cast<int>(structures.size()), [&](int i) {
    const ContourAxes axes(normals[i], target);
    std::vector<const Contours*> parallel;
    for (std::size_t other = 0; other < structures.size(); ++other) {
      if (length(cross(normals[other], axes.normal)) < 1e-3) parallel.push_back(&structures[other]);
    }
    const std::vector<double> depths = planes_of(parallel, axes.normal);
    const double usual = is_drawn_on_target && !geometry.gaps.empty()
                             ? std::ranges::min(geometry.gaps)
                             : drawn_spacing(parallel, axes.normal).value_or(geometry.median_gap);
    std::map<std::size_t, std::vector<Polygon>> planes;
    for (const std::vector<Vector3>& contour : structures[i]) {
      if (contour.size() < 3) continue;
      const auto above = std::ranges::upper_bound(depths, dot(contour[0], axes.normal));
      Polygon& polygon = planes[above - depths.begin() - 1].emplace_back();
      for (const Vector3 point : contour) polygon.push_back({dot(point, axes.x), dot(point, axes.y)});
    }
    for (const auto& [plane, polygons] : planes)
      fill(polygons, axes, depths[plane], reach_of(depths, plane, usual), target, spans[i]);
    spans[i] = united(std::move(spans[i]));
  });
  return spans;
}

}  // namespace pixmoor
