// Measures rulers, angles and areas, with the scale of the place where they lie.
#include "medical/measurements/marks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "medical/volume/stack.h"

namespace pixmoor {
namespace {

/// The region that gives the mark its scale. The smallest counts where several overlap. A mark may reach a
/// little beyond it, as a ruler along the picture's own scale does, but not into a region of another scale.
const UltrasoundRegion* region_of(const Mark& mark, const VolumeLayout& layout,
                                  const Calibration& calibration) {
  const auto region_at = [&](Vector3 point) {
    const Vector3 at = to_pixel_steps(layout) * (point - layout.slices.at(0).origin);
    const auto area = [](const UltrasoundRegion& one) {
      return (1.0 * one.right - one.left) * (1.0 * one.bottom - one.top);
    };
    const UltrasoundRegion* smallest = nullptr;
    for (const UltrasoundRegion& one : calibration.regions) {
      const bool holds = at.x >= one.left - 0.5 && at.x <= one.right + 0.5 && at.y >= one.top - 0.5 &&
                         at.y <= one.bottom + 0.5;
      if (holds && (smallest == nullptr || area(one) < area(*smallest))) smallest = &one;
    }
    return smallest;
  };
  const UltrasoundRegion* middle = region_at((mark.points[0] + mark.points.back()) * 0.5);
  const bool is_one_scale =
      middle != nullptr && std::ranges::all_of(mark.points, [&](Vector3 point) {
        const UltrasoundRegion* own = region_at(point);
        return own == nullptr || (own->across == middle->across && own->down == middle->down);
      });
  return is_one_scale ? middle : nullptr;
}

/// Measures in the space that `convert` takes steps to, where lengths have that unit.
Quantity measure_in(const Mark& mark, const Matrix3& convert, const std::string& unit,
                    std::string_view where) {
  const Vector3 first = mark.points[0] - mark.points[1];
  if (mark.kind == Mark::Kind::ruler) return {length(convert * first), fmt::format("{}{}", unit, where)};
  if (mark.kind == Mark::Kind::area) {
    const Vector3 width = convert * mark.right * dot(first, mark.right);
    const Vector3 height = convert * mark.down * dot(first, mark.down);
    return {pi / 4 * length(cross(width, height)), fmt::format("{}2{}", unit, where)};
  }
  const Vector3 a = convert * first;
  const Vector3 b = convert * (mark.points[2] - mark.points[1]);
  return {std::atan2(length(cross(a, b)), dot(a, b)) / radians(1), "degrees"};
}

}  // namespace

void require_valid(const Mark& mark) {
  const std::size_t count = mark.kind == Mark::Kind::angle ? 3 : 2;
  if (mark.points.size() != count)
    fail<InputError>("a mark of its kind has {} points, not {}", count, mark.points.size());
  const double error = std::abs(length(mark.right) - 1) + std::abs(length(mark.down) - 1) +
                       std::abs(dot(mark.right, mark.down));
  if (!(error < 1e-3)) fail<InputError>("a mark's right and down must be of length 1, and at right angles");
  if (!std::ranges::all_of(mark.points, [](Vector3 point) { return length(point) < 1e11; }) ||
      !(mark.thickness_mm >= 0 && mark.thickness_mm < 1e9)) {
    fail<InputError>("a mark's points or its thickness are out of range");
  }
}

std::vector<Quantity> measure_mark(const Mark& mark, const VolumeLayout& layout,
                                   const Calibration& calibration) {
  require_valid(mark);
  const Matrix3 same = Matrix3::from_rows({1, 0, 0}, {0, 1, 0}, {0, 0, 1});
  if (calibration.regions.empty() && calibration.scale != Scale::pixels)
    return {measure_in(mark, same, "mm", calibration.scale == Scale::detector ? " at the detector" : "")};
  const UltrasoundRegion* region = region_of(mark, layout, calibration);
  const Matrix3 pixels = to_pixel_steps(layout);
  if (region != nullptr && region->across.unit == "mm" && region->down.unit == "mm") {
    return {measure_in(
        mark,
        Matrix3::from_rows(pixels.row(0) * region->across.value, pixels.row(1) * region->down.value, {}),
        "mm", "")};
  }
  if (region == nullptr || mark.kind != Mark::Kind::ruler)
    return {measure_in(mark, mark.kind == Mark::Kind::angle ? same : pixels, "px", "")};
  const Vector3 step = pixels * (mark.points[1] - mark.points[0]);
  std::vector<Quantity> parts{{std::abs(step.y) * region->down.value, region->down.unit},
                              {std::abs(step.x) * region->across.value, region->across.unit}};
  std::erase_if(parts, [](const Quantity& part) { return part.unit.empty(); });
  return parts;
}

std::string describe_quantities(std::span<const Quantity> quantities) {
  std::vector<std::string> parts;
  for (const auto& [value, unit] : quantities)
    parts.push_back(value < 1e4 ? fmt::format("{:.4g} {}", value, unit)
                                : fmt::format("{:.0f} {}", value, unit));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace pixmoor
