// Template matching by zero-mean normalised cross-correlation, from coarse to fine. The coarsest level also
// tries several rotations of the template, and the finer ones adjust its stretch and shear.
#include "stitch/editor/point_refinement.h"

#include "imgproc/geometry/shrink.h"
#include "pixmoor/imgproc.h"
#include "stitch/rect.h"

namespace pixmoor {
namespace {

constexpr double coarsest_diagonal = 700;
constexpr int template_radius = 12;
constexpr int search_radius = 24;  // at the coarsest level, which is 3.4% of the diagonal
constexpr double least_score = 0.6;

/// A 2x2 matrix, row by row.
using Distortion = std::array<double, 4>;

/// A grey square round a point of a photo, sampled in steps of `step` pixels.
class Neighbourhood {
 public:
  Neighbourhood(Stream& stream, PhotoStore& store, PhotoPoint point, double step, int radius)
      : centre_(point.pixel), step_(step) {
    const Shape& shape = store.info(point.photo).shape;
    area_ = Rect{static_cast<int>(centre_.x), static_cast<int>(centre_.y), 1, 1}
                .grown(static_cast<int>((radius + 2) * step))
                .intersection({0, 0, shape.width, shape.height});
    const auto side = [step](int pixels) { return std::clamp(static_cast<int>(pixels / step), 1, pixels); };
    store.visit(stream, {&point.photo, 1}, [&](int, const DevicePhoto& photo) {
      const DeviceArray small =
          shrink(stream, photo.pixels.region(area_.x, area_.y, area_.width, area_.height),
                 {side(area_.width), side(area_.height), 3, shape.type});
      grey_ = to_host(stream, convert_colours(stream, convert(stream, small, ElementType::f32), Colours::rgb,
                                              Colours::grey));
    });
  }

  /// The value at an offset from the point, in steps; NaN outside the photo.
  float at(Point offset) const {
    const double x = rescaled(centre_.x + offset.x * step_ - area_.x, 1.0 * grey_.width() / area_.width);
    const double y = rescaled(centre_.y + offset.y * step_ - area_.y, 1.0 * grey_.height() / area_.height);
    if (!(x >= 0 && y >= 0 && x < grey_.width() - 1 && y < grey_.height() - 1)) return NAN;
    const int column = static_cast<int>(x);
    const int row = static_cast<int>(y);
    const auto along = [&](const float* values) {
      return values[column] + (values[column + 1] - values[column]) * (x - column);
    };
    return static_cast<float>(
        std::lerp(along(grey_.row<float>(row)), along(grey_.row<float>(row + 1)), y - row));
  }

  /// The square of that radius, distorted about the point, row by row.
  std::vector<float> square(int radius, const Distortion& m = {1, 0, 0, 1}) const {
    std::vector<float> values;
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x)
        values.push_back(at({m[0] * x + m[1] * y, m[2] * x + m[3] * y}));
    }
    return values;
  }

 private:
  Point centre_;
  double step_;
  Rect area_;
  Image grey_;
};

/// The correlation of the template with the part of a larger square that starts at `first`.
double correlation(std::span<const float> pattern, const float* first, int pitch) {
  constexpr int side = 2 * template_radius + 1;
  double count = 0;
  std::array<double, 2> sums{};
  std::array<double, 3> products{};
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const double a = pattern[y * side + x];
      const double b = first[y * pitch + x];
      if (std::isnan(a + b)) continue;
      ++count;
      sums = {sums[0] + a, sums[1] + b};
      products = {products[0] + a * a, products[1] + b * b, products[2] + a * b};
    }
  }
  const double spread = (products[0] - sums[0] * sums[0] / count) * (products[1] - sums[1] * sums[1] / count);
  return count > side * side / 2.0 && spread > 1e-3
             ? (products[2] - sums[0] * sums[1] / count) / std::sqrt(spread)
             : -1;
}

struct Match {
  double score = -1;
  Distortion distortion{};
  Point shift;
};

Match best_match(const Neighbourhood& a, const Neighbourhood& b, std::span<const Distortion> distortions,
                 int radius) {
  const int pitch = 2 * (template_radius + radius + 1) + 1;
  const std::vector<float> area = b.square(template_radius + radius + 1);
  Match best;
  for (const Distortion& distortion : distortions) {
    const std::vector<float> pattern = a.square(template_radius, distortion);
    const auto score_at = [&](int x, int y) {
      return correlation(pattern, &area[(y + radius + 1) * pitch + x + radius + 1], pitch);
    };
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x) {
        // Of a pattern that repeats, the one nearest to the click is meant.
        const double score = score_at(x, y);
        const double ranked = score - 0.1 * std::hypot(x, y) / search_radius;
        if (ranked <= best.score) continue;
        const auto vertex = [score](double before, double after) {
          return std::clamp(0.5 * (after - before) / std::max(2 * score - before - after, 1e-9), -0.5, 0.5);
        };
        best = {ranked,
                distortion,
                {x + vertex(score_at(x - 1, y), score_at(x + 1, y)),
                 y + vertex(score_at(x, y - 1), score_at(x, y + 1))}};
      }
    }
  }
  return best;
}

}  // namespace

std::optional<Point> refine_point(Stream& stream, PhotoStore& store, PhotoPoint a, PhotoPoint b,
                                  std::optional<double> turn) {
  const auto coarsest_step = [&](int photo) {
    return std::hypot(store.info(photo).shape.width, store.info(photo).shape.height) / coarsest_diagonal;
  };
  std::vector<double> turns;
  for (const double degrees : {0, -7, 7, -15, 15}) turns.push_back(turn.value_or(0) + radians(degrees));
  if (!turn) turns.insert(turns.end(), {-pi / 2, pi / 2, pi});
  std::vector<Distortion> distortions;
  for (const double angle : turns)
    distortions.push_back({std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle)});
  const double ratio = coarsest_step(a.photo) / coarsest_step(b.photo);
  double step = std::max(1.0, coarsest_step(b.photo));
  constexpr int rounds = 8;
  for (int round = 0; round < rounds; ++round, step = std::max(1.0, step / 2)) {
    const int radius = round == 0 ? search_radius : 2;
    const Match match =
        best_match({stream, store, a, step * ratio, 2 * template_radius},
                   {stream, store, b, step, template_radius + radius + 1}, distortions, radius);
    // A finer level may show only noise, and then the coarser one stands.
    if (match.score < least_score) return round == 0 ? std::nullopt : std::optional(b.pixel);
    b.pixel = {b.pixel.x + match.shift.x * step, b.pixel.y + match.shift.y * step};
    distortions.assign(9, match.distortion);
    for (int i = 0; i < 8; ++i) distortions[i][i / 2] += i % 2 == 0 ? 0.06 : -0.06;
  }
  return b.pixel;
}

}  // namespace pixmoor
