// Multilevel B-spline approximation (Lee, Wolberg and Shin, "Scattered Data Interpolation with Multilevel
// B-Splines", 1997), for all photos together. With d the displacement of a photo at a seam point, it lowers
//   sum of e' weight e,  e = shift + d_first - d_second,
// so it is no matter how many seams meet. Coarse lattices take what they can, and finer ones only the rest.
// So a shift fades over a distance like that along which the seam keeps it, and lines bend as little as they
// can. Each lattice's coefficients are bounded by its spacing, which bounds the stretch.
#include "stitch/parallax/local_warps.h"

#include <Eigen/LU>

#include "base/parallel.h"

namespace pixmoor {
namespace {

using Eigen::Matrix2f;
using Eigen::Vector2f;

// The coarsest lattice has about this many spans along the photo's diagonal, and each of the others twice as
// many as the last.
constexpr double coarsest_spans = 4;
constexpr int level_count = 5;
constexpr int sweeps_per_level = 5;
constexpr float max_coefficient = 0.16F;  // in spans
// No part of a photo is stretched or squeezed by more than this, so none folds.
constexpr double max_strain = 0.45;

/// The four coefficients of a uniform cubic B-spline round a position, which counts spans.
struct Taps {
  Taps() = default;
  Taps(double position, int spans) {
    const double inside = std::clamp(position, 0.0, 1.0 * spans);
    first = std::min(static_cast<int>(inside), spans - 1);
    const auto t = static_cast<float>(inside - first);
    const float s = 1 - t;
    weights = {s * s * s / 6, (4 + t * t * (3 * t - 6)) / 6, (4 + s * s * (3 * s - 6)) / 6, t * t * t / 6};
  }

  int first = 0;
  std::array<float, 4> weights{};
};

/// One photo's spline. Its offsets are in the photo's pixels.
class PhotoSpline {
 public:
  explicit PhotoSpline(const Camera& camera)
      : width_(camera.width),
        height_(camera.height),
        columns_(
            std::max(1, static_cast<int>(std::lround(coarsest_spans * camera.width / camera.diagonal())))),
        rows_(std::max(1, static_cast<int>(std::lround(coarsest_spans * camera.height / camera.diagonal())))),
        total_(size(), Vector2f::Zero()) {}

  void add(const SeamPoint& point, int side, int index) {
    const Matrix2f effect = (side == 0 ? 1.0F : -1.0F) * point.to_photo[side].inverse().cast<float>();
    const Matrix2f pull = effect.transpose() * point.weight.cast<float>();
    const auto share = static_cast<float>(side == 0 ? point.first_share : 1 - point.first_share);
    samples_.push_back({index, side, point.pixels[side], effect, 2 * share * pull, pull * effect, {}, {}});
  }

  /// Starts the next finer lattice, and works out how stiff each of its coefficients is.
  void begin_level(int level) {
    if (level > 0) subdivide();
    own_.assign(size(), Vector2f::Zero());
    std::vector<Matrix2f> masses(size(), Matrix2f::Zero());
    std::vector<bool> is_touched(size());
    for (Sample& sample : samples_) {
      sample.across = {(sample.pixel.x + 0.5) / width_ * columns_, columns_};
      sample.down = {(sample.pixel.y + 0.5) / height_ * rows_, rows_};
      for_each_tap(sample, [&](int node, float weight) {
        masses[node] += weight * sample.mass;
        is_touched[node] = true;
      });
    }
    // The ridge is in squared working pixels. It lets a coefficient that is far from the seam stay near 0.
    const auto unit = static_cast<float>(std::max(1.0, std::hypot(width_, height_) / working_diagonal));
    ridge_ = 0.03F / (unit * unit);
    touched_.clear();
    for (int node = 0; node < size(); ++node) {
      if (is_touched[node])
        touched_.push_back({node, (2 * masses[node] + ridge_ * Matrix2f::Identity()).inverse()});
    }
    forces_.resize(size());
  }

  /// One Jacobi step against the points' errors. Then it notes how this lattice moves its side of each.
  void relax(std::span<const Vector2f> errors, std::span<std::array<Vector2f, 2>> moves) {
    for (const auto& [node, compliance] : touched_) forces_[node] = ridge_ * own_[node];
    for (const Sample& sample : samples_) {
      const Vector2f force = sample.pull * errors[sample.point];
      for_each_tap(sample, [&](int node, float weight) { forces_[node] += weight * force; });
    }
    const float bound = max_coefficient * static_cast<float>(std::min(width_ / columns_, height_ / rows_));
    for (const auto& [node, compliance] : touched_) {
      own_[node] -= compliance * forces_[node];
      if (own_[node].squaredNorm() > bound * bound) own_[node] *= bound / own_[node].norm();
    }
    for (const Sample& sample : samples_) {
      Vector2f offset = Vector2f::Zero();
      for_each_tap(sample, [&](int node, float weight) { offset += weight * own_[node]; });
      moves[sample.point][sample.side] = sample.effect * offset;
    }
  }

  void end_level() {
    for (const auto& [node, compliance] : touched_) total_[node] += own_[node];
  }

  /// The spline's values at twice the density of its finest lattice.
  DisplacementGrid grid() {
    subdivide();
    DisplacementGrid grid{columns_ + 1, rows_ + 1};
    const auto along_row = [&](int node) -> Vector2f {
      return total_[node] + 4 * total_[node + 1] + total_[node + 2];
    };
    for (int y = 0; y <= rows_; ++y) {
      for (int x = 0, node = y * pitch(); x <= columns_; ++x, ++node) {
        const Vector2f value =
            (along_row(node) + 4 * along_row(node + pitch()) + along_row(node + 2 * pitch())) / 36;
        grid.cells.push_back({value.x(), value.y()});
      }
    }
    return grid;
  }

 private:
  struct Sample {
    int point;
    int side;
    Point pixel;
    Matrix2f effect;  // of an offset on the point's error
    Matrix2f pull;    // of that error on the offset
    Matrix2f mass;
    Taps across;
    Taps down;
  };

  int pitch() const { return columns_ + 3; }
  int size() const { return pitch() * (rows_ + 3); }

  template <class Visit>
  void for_each_tap(const Sample& sample, const Visit& visit) const {
    for (int y = 0; y < 4; ++y) {
      for (int x = 0; x < 4; ++x)
        visit((sample.down.first + y) * pitch() + sample.across.first + x,
              sample.down.weights[y] * sample.across.weights[x]);
    }
  }

  /// The same spline on a lattice of half the spacing.
  void subdivide() {
    const auto refined = [](const Vector2f* line, int step, int index) -> Vector2f {
      const Vector2f* at = line + index / 2 * step;
      return index % 2 == 0 ? Vector2f((at[0] + at[step]) / 2)
                            : Vector2f((at[0] + 6 * at[step] + at[2 * step]) / 8);
    };
    const int old_pitch = pitch();
    columns_ *= 2;
    std::vector<Vector2f> wider;
    wider.reserve(size());
    for (int y = 0; y < rows_ + 3; ++y) {
      for (int x = 0; x < pitch(); ++x) wider.push_back(refined(&total_[y * old_pitch], 1, x));
    }
    rows_ *= 2;
    total_.resize(size());
    for (int y = 0; y < rows_ + 3; ++y) {
      for (int x = 0; x < pitch(); ++x) total_[y * pitch() + x] = refined(&wider[x], pitch(), y);
    }
  }

  double width_;
  double height_;
  int columns_;  // of spans
  int rows_;
  std::vector<Vector2f> total_;  // all the levels so far, on this level's lattice
  std::vector<Vector2f> own_;    // what this level adds
  std::vector<Vector2f> forces_;
  std::vector<std::pair<int, Matrix2f>> touched_;
  float ridge_ = 0;
  std::vector<Sample> samples_;
};

/// Scales a grid down if it strains too much, and rounds it so that a file holds it exactly. One that moves
/// nothing becomes empty.
void finish(DisplacementGrid& grid, const Camera& camera) {
  const Point scale{(grid.width - 1.0) / camera.width, (grid.height - 1.0) / camera.height};
  double largest = 1e-9;
  for (int y = 0; y + 1 < grid.height; ++y) {
    for (int x = 0; x + 1 < grid.width; ++x) {
      largest = std::max(largest, squared_distance(grid.at(x + 1, y), grid.at(x, y)) * scale.x * scale.x +
                                      squared_distance(grid.at(x, y + 1), grid.at(x, y)) * scale.y * scale.y);
    }
  }
  const double factor = std::min(1.0, max_strain / std::sqrt(largest));
  const auto rounded = [&](double offset) {
    return std::rint(factor * offset * warp_steps) / warp_steps + 0.0;
  };
  for (Point& offset : grid.cells) offset = {rounded(offset.x), rounded(offset.y)};
  if (std::ranges::all_of(grid.cells, [](Point offset) { return offset == Point(); })) grid = {};
}

}  // namespace

std::vector<DisplacementGrid> fit_local_warps(std::span<const WarpMap> maps, std::span<SeamPoint> points) {
  const int count = static_cast<int>(maps.size());
  std::vector<PhotoSpline> splines;
  for (const WarpMap& map : maps) splines.emplace_back(map.camera);
  std::vector<Vector2f> remaining;
  for (int i = 0; i < std::ssize(points); ++i) {
    remaining.emplace_back(points[i].shift.cast<float>());
    for (const int side : {0, 1}) splines[points[i].view(side)].add(points[i], side, i);
  }
  std::vector<std::array<Vector2f, 2>> moves(points.size());
  std::vector<DisplacementGrid> grids(count);
  for (int level = 0; level < level_count; ++level) {
    std::vector<Vector2f> errors = remaining;
    for (int sweep = 0; sweep < sweeps_per_level; ++sweep) {
      parallel_for(count, [&](int photo) {
        if (sweep == 0) splines[photo].begin_level(level);
        splines[photo].relax(errors, moves);
        if (sweep + 1 == sweeps_per_level) splines[photo].end_level();
      });
      for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = remaining[i] + moves[i][0] + moves[i][1];
    }
    remaining = std::move(errors);
  }
  parallel_for(count, [&](int photo) { finish(grids[photo] = splines[photo].grid(), maps[photo].camera); });
  for (SeamPoint& point : points) point.shift += shift_by(grids, maps, point);
  return grids;
}

Eigen::Vector2d shift_by(std::span<const DisplacementGrid> warps, std::span<const WarpMap> maps,
                         const SeamPoint& point) {
  if (warps.empty()) return Eigen::Vector2d::Zero();
  const auto move = [&](int side) -> Eigen::Vector2d {
    const Point offset =
        offset_at(warps[point.view(side)], maps[point.view(side)].camera, point.pixels[side]);
    return point.to_photo[side].inverse() * Eigen::Vector2d(offset.x, offset.y);
  };
  return move(0) - move(1);
}

}  // namespace pixmoor
