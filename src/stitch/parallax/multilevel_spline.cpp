#include "stitch/parallax/multilevel_spline.h"

#include <Eigen/LU>

#include "base/parallel.h"

namespace pixmoor {
namespace {

constexpr int sweeps_per_level = 5;

/// The four coefficients of a uniform cubic B-spline round a position, which counts spans.
struct Taps {
  Taps() = default;
  Taps(double position, int spans) {
    const double inside = std::clamp(position, 0.0, 1.0 * spans);
    first = std::min(static_cast<int>(inside), spans - 1);
    const auto t = static_cast<float>(inside - first);
    const float s = 1 - t;
    weights = {s * s * s / 6, (4 + t * t * (3 * t - 6)) / 6, (4 + s * s * (3 * s - 6)) / 6, t * t * t / 6};
    slopes = {-s * s / 2, t * (3 * t - 4) / 2, s * (4 - 3 * s) / 2, t * t / 2};
  }

  int first = 0;
  std::array<float, 4> weights{};
  std::array<float, 4> slopes{};  // the weights' derivatives
};

template <int N>
class PhotoSpline {
 public:
  using Value = FieldValue<N>;
  using Matrix = Eigen::Matrix<float, N, N>;

  PhotoSpline(const Camera& camera, const SplineOptions& options)
      : options_(options),
        width_(camera.width),
        height_(camera.height),
        columns_(std::max(
            1, static_cast<int>(std::lround(options.coarsest_spans * camera.width / camera.diagonal())))),
        rows_(std::max(
            1, static_cast<int>(std::lround(options.coarsest_spans * camera.height / camera.diagonal())))),
        total_(size(), Value::Zero()) {}

  void add(const SeamConstraint<N>& constraint, int side, int index) {
    const Matrix& effect = constraint.effects[side];
    const Matrix pull = effect.transpose() * constraint.weight;
    const float share = side == 0 ? constraint.first_share : 1 - constraint.first_share;
    samples_.push_back(
        {index, side, constraint.pixels[side], effect, 2 * share * pull, pull * effect, {}, {}});
    ridge_ = options_.ridge * effect.squaredNorm() / N;
  }

  void add(const SlopeConstraint<N>& constraint) { slopes_.push_back({constraint, 0, {}}); }

  /// Starts the next finer lattice, and works out how stiff each of its coefficients is.
  void begin_level(int level) {
    if (level > 0) subdivide();
    own_.assign(size(), Value::Zero());
    std::vector<Matrix> masses(size(), Matrix::Zero());
    std::vector<bool> is_touched(size());
    for (Sample& sample : samples_) {
      sample.across = {(sample.pixel.x + 0.5) / width_ * columns_, columns_};
      sample.down = {(sample.pixel.y + 0.5) / height_ * rows_, rows_};
      for_each_tap(sample, [&](int node, float weight) {
        masses[node] += weight * sample.mass;
        is_touched[node] = true;
      });
    }
    for (Slope& slope : slopes_) {
      const float total = place(slope);
      for (int i = 0; i < 16; ++i) {
        masses[node_of(slope, i)] += total * std::abs(slope.taps[i]) / 2 * slope.constraint.weight;
        is_touched[node_of(slope, i)] = true;
      }
    }
    touched_.clear();
    for (int node = 0; node < size(); ++node) {
      if (is_touched[node])
        touched_.push_back({node, (2 * masses[node] + ridge_ * Matrix::Identity()).inverse()});
    }
    forces_.resize(size());
  }

  /// One Jacobi step against the points' errors. Then it notes how this lattice moves its side of each.
  void relax(std::span<const Value> errors, std::span<std::array<Value, 2>> moves) {
    for (const auto& [node, compliance] : touched_) forces_[node] = ridge_ * own_[node];
    for (const Sample& sample : samples_) {
      const Value force = sample.pull * errors[sample.point];
      for_each_tap(sample, [&](int node, float weight) { forces_[node] += weight * force; });
    }
    for (const Slope& slope : slopes_) {
      Value value = Value::Zero();
      for (int i = 0; i < 16; ++i)
        value += slope.taps[i] * (total_[node_of(slope, i)] + own_[node_of(slope, i)]);
      const Value force = slope.constraint.weight * value;
      for (int i = 0; i < 16; ++i) forces_[node_of(slope, i)] += slope.taps[i] * force;
    }
    const auto bound = static_cast<float>(options_.max_slope * std::min(width_ / columns_, height_ / rows_));
    for (const auto& [node, compliance] : touched_) {
      own_[node] -= compliance * forces_[node];
      if (own_[node].squaredNorm() > bound * bound) own_[node] *= bound / own_[node].norm();
    }
    for (const Sample& sample : samples_) {
      Value offset = Value::Zero();
      for_each_tap(sample, [&](int node, float weight) { offset += weight * own_[node]; });
      moves[sample.point][sample.side] = sample.effect * offset;
    }
  }

  void end_level() {
    for (const auto& [node, compliance] : touched_) total_[node] += own_[node];
  }

  /// The spline's values at twice the density of its finest lattice.
  Raster<Value> grid() {
    subdivide();
    Raster<Value> grid{columns_ + 1, rows_ + 1};
    const auto along_row = [&](int node) -> Value {
      return total_[node] + 4 * total_[node + 1] + total_[node + 2];
    };
    for (int y = 0; y <= rows_; ++y) {
      for (int x = 0, node = y * pitch(); x <= columns_; ++x, ++node) {
        const Value value =
            (along_row(node) + 4 * along_row(node + pitch()) + along_row(node + 2 * pitch())) / 36;
        grid.cells.push_back(value);
      }
    }
    return grid;
  }

 private:
  struct Sample {
    int point;
    int side;
    Point pixel;
    Matrix effect;  // of an offset on the point's error
    Matrix pull;    // of that error on the offset
    Matrix mass;
    Taps across;
    Taps down;
  };

  struct Slope {
    SlopeConstraint<N> constraint;
    int first_node;
    std::array<float, 16> taps;
  };

  /// Finds its taps on this lattice, and returns the sum of their sizes.
  float place(Slope& slope) const {
    const auto& [view, pixel, along, weight] = slope.constraint;
    const Taps across((pixel.x + 0.5) / width_ * columns_, columns_);
    const Taps down((pixel.y + 0.5) / height_ * rows_, rows_);
    slope.first_node = down.first * pitch() + across.first;
    float total = 0;
    for (int i = 0; i < 16; ++i) {
      slope.taps[i] =
          static_cast<float>(along.x * columns_ / width_ * across.slopes[i % 4] * down.weights[i / 4] +
                             along.y * rows_ / height_ * across.weights[i % 4] * down.slopes[i / 4]);
      total += std::abs(slope.taps[i]);
    }
    return total;
  }

  int node_of(const Slope& slope, int tap) const { return slope.first_node + tap / 4 * pitch() + tap % 4; }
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
    const auto refined = [](const Value* line, int step, int index) -> Value {
      const Value* at = line + index / 2 * step;
      return index % 2 == 0 ? Value((at[0] + at[step]) / 2)
                            : Value((at[0] + 6 * at[step] + at[2 * step]) / 8);
    };
    const int old_pitch = pitch();
    columns_ *= 2;
    std::vector<Value> wider;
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

  SplineOptions options_;
  double width_;
  double height_;
  int columns_;  // of spans
  int rows_;
  std::vector<Value> total_;  // all the levels so far, on this level's lattice
  std::vector<Value> own_;    // what this level adds
  std::vector<Value> forces_;
  std::vector<std::pair<int, Matrix>> touched_;
  float ridge_ = 1;
  std::vector<Sample> samples_;
  std::vector<Slope> slopes_;
};

}  // namespace

template <int N>
std::vector<Raster<FieldValue<N>>> fit_splines(std::span<const WarpMap> maps,
                                               std::span<const SeamConstraint<N>> constraints,
                                               const SplineOptions& options,
                                               std::span<const SlopeConstraint<N>> slopes) {
  const int count = static_cast<int>(maps.size());
  std::vector<PhotoSpline<N>> splines;
  for (const WarpMap& map : maps) splines.emplace_back(map.camera, options);
  for (const SlopeConstraint<N>& slope : slopes) splines[slope.view].add(slope);
  std::vector<FieldValue<N>> remaining;
  for (int i = 0; i < std::ssize(constraints); ++i) {
    remaining.push_back(constraints[i].error);
    for (const int side : {0, 1}) splines[constraints[i].views[side]].add(constraints[i], side, i);
  }
  std::vector<std::array<FieldValue<N>, 2>> moves(constraints.size());
  for (int level = 0; level < options.level_count; ++level) {
    std::vector<FieldValue<N>> errors = remaining;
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
  std::vector<Raster<FieldValue<N>>> fields(count);
  parallel_for(count, [&](int photo) { fields[photo] = splines[photo].grid(); });
  return fields;
}

template std::vector<Raster<FieldValue<2>>> fit_splines(std::span<const WarpMap>,
                                                        std::span<const SeamConstraint<2>>,
                                                        const SplineOptions&,
                                                        std::span<const SlopeConstraint<2>>);
template std::vector<Raster<FieldValue<3>>> fit_splines(std::span<const WarpMap>,
                                                        std::span<const SeamConstraint<3>>,
                                                        const SplineOptions&,
                                                        std::span<const SlopeConstraint<3>>);

}  // namespace pixmoor
