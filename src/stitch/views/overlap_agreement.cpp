#include "stitch/views/overlap_agreement.h"

#include "imgproc/geometry/shrink.h"

namespace pixmoor {
namespace {

/// The preview's level at a pixel of the photo, unless that is hidden or outside.
std::optional<double> level_at(const Camera& camera, const Raster<std::uint8_t>& preview, Point pixel) {
  if (!camera.contains(pixel)) return std::nullopt;
  const double x =
      std::clamp(rescaled(pixel.x, 1.0 * preview.width / camera.width), 0.0, preview.width - 1.001);
  const double y =
      std::clamp(rescaled(pixel.y, 1.0 * preview.height / camera.height), 0.0, preview.height - 1.001);
  const std::uint8_t* upper = &preview.at(static_cast<int>(x), static_cast<int>(y));
  const std::uint8_t* lower = upper + preview.width;
  if (std::min({upper[0], upper[1], lower[0], lower[1]}) == 0) return std::nullopt;
  const auto along = [&](const std::uint8_t* row) {
    return row[0] + (x - std::floor(x)) * (row[1] - row[0]);
  };
  return along(upper) + (y - std::floor(y)) * (along(lower) - along(upper));
}

/// A round picture's rim would be an edge in its preview.
Camera inside_rim(Camera camera, double margin) {
  if (camera.circle_radius > 2 * margin) camera.circle_radius -= margin;
  return camera;
}

}  // namespace

OverlapAgreement compare_overlap(const Camera& a, const Raster<std::uint8_t>& preview_a, const Camera& b,
                                 const Raster<std::uint8_t>& preview_b, const PixelMap& a_to_b) {
  constexpr int samples_across = 3 * cells_across;
  OverlapAgreement cells{};
  if (std::min({preview_a.width, preview_a.height, preview_b.width, preview_b.height}) < 2) return cells;
  // Gradients are differences over this radius, which is wide enough to tolerate some parallax.
  const double radius = 0.0093 * a.diagonal();
  const Camera from = inside_rim(a, radius / 3);
  const Camera to = inside_rim(b, radius / 3);
  // The gradient saturates, so that no strong edge dominates the correlation.
  const auto gradient = [](double rise) { return rise / (4 + std::abs(rise)); };
  for (int i = 0; i < samples_across * samples_across; ++i) {
    const auto [row, column] = std::div(i, samples_across);
    const Point middle{(column + 0.5) * a.width / samples_across, (row + 0.5) * a.height / samples_across};
    const auto levels_at = [&](double across, double down) -> std::optional<Point> {
      const Point pixel{middle.x + across, middle.y + down};
      const std::optional<Point> mapped = from.contains(pixel) ? a_to_b(pixel) : std::nullopt;
      const std::optional<double> in_b = mapped ? level_at(to, preview_b, *mapped) : std::nullopt;
      const std::optional<double> in_a = in_b ? level_at(from, preview_a, pixel) : std::nullopt;
      return in_a && in_b ? std::optional(Point{*in_a, *in_b}) : std::nullopt;
    };
    for (const Point step : {Point{radius, 0}, Point{0, radius}}) {
      const std::optional<Point> before = levels_at(-step.x, -step.y);
      const std::optional<Point> after = before ? levels_at(step.x, step.y) : std::nullopt;
      if (!before || !after) continue;
      const double first = gradient(after->x - before->x);
      const double second = gradient(after->y - before->y);
      GradientSums& sums = cells.at(cell_of(a, middle));
      sums = {sums.products + first * second, sums.energy_a + first * first, sums.energy_b + second * second,
              sums.count + 1};
    }
  }
  return cells;
}

GradientSums total_of(const OverlapAgreement& cells) {
  GradientSums total;
  for (const GradientSums& cell : cells) {
    total = {total.products + cell.products, total.energy_a + cell.energy_a, total.energy_b + cell.energy_b,
             total.count + cell.count};
  }
  return total;
}

}  // namespace pixmoor
