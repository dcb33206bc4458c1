// Photometric alignment: exposure, white balance and vignetting, estimated jointly from the overlaps. The
// model is that of Goldman and Chen ("Vignette and Exposure Calibration and Compensation", ICCV 2005), but
// with a fixed power-law response, which makes it linear in logarithms. Where photos a and b see one point
// with the values v in channel c, at the radii r,
//   log(v_a + offset) - log(v_b + offset) = e_a,c - e_b,c + f_a(r_a) - f_b(r_b),  f(r) = k1 r^2 + k2 r^4.
// Iteratively reweighted least squares with Cauchy weights finds e for each photo and f for each lens, and
// discounts whatever moved between the shots. Where the transfer curve is not known, it is run with sRGB's
// offset and with none, and the second wins only if it fits clearly better.
#include "stitch/photometry/photometry.h"

#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "colour/encoding.h"
#include "estimators/linear_solvers.h"
#include "stitch/photometry/tone.h"

namespace pixmoor {
namespace {

struct Sample {
  Cell a;
  Cell b;
};

struct Pair {
  int a;
  int b;
  std::vector<Sample> samples;
  double cells_per_sample = 1;  ///< How many cells of the overlap each sample stands for.
};

Pair sample_overlap(const LowResWarps& low_res, int a, int b, int samples) {
  const Rect area = low_res.overlap(a, b);
  const int stride = std::max(1, static_cast<int>(std::sqrt(static_cast<double>(area.area()) / samples)));
  Pair pair{a, b, {}, 1.0 * stride * stride};
  const auto is_usable = [](const Cell* cell) {
    return cell != nullptr && cell->is_covered() && !cell->is_clipped;
  };
  for (int y = area.y + stride / 2; y < area.y + area.height; y += stride) {
    for (int x = area.x + stride / 2; x < area.x + area.width; x += stride) {
      const Cell* in_a = low_res.find(a, low_res.wrapped(x), y);
      const Cell* in_b = low_res.find(b, low_res.wrapped(x), y);
      if (is_usable(in_a) && is_usable(in_b)) pair.samples.push_back({*in_a, *in_b});
    }
  }
  return pair;
}

std::vector<Pair> sample_overlaps(const LowResWarps& low_res, int samples) {
  std::vector<Pair> pairs;
  for (int b = 0; b < std::ssize(low_res.images); ++b) {
    for (int a = 0; a < b; ++a) {
      if (!low_res.overlap(a, b).empty()) pairs.push_back({a, b, {}});
    }
  }
  parallel_for(static_cast<int>(pairs.size()),
               [&](int i) { pairs[i] = sample_overlap(low_res, pairs[i].a, pairs[i].b, samples); });
  std::erase_if(pairs, [](const Pair& pair) { return pair.samples.empty(); });
  return pairs;
}

/// Solves the system on construction. The unknowns are logarithms of factors on encoded values, not on linear
/// light: three exposures for each photo, then two coefficients of vignetting for each lens.
class PhotometricSolver {
 public:
  PhotometricSolver(std::span<const Pair> pairs, std::span<const int> lens_of,
                    std::span<const double> saturated, double value_offset, const PhotometryOptions& options)
      : offset(value_offset),
        options_(options),
        pairs_(pairs),
        saturated_(saturated),
        exposure_at_(lens_of.size()),
        falloff_at_(lens_of.size()) {
    std::vector<std::pair<int, int>> edges;
    for (const Pair& pair : pairs) edges.emplace_back(pair.a, pair.b);
    int size = 0;
    for (const int photo : reverse_cuthill_mckee(static_cast<int>(lens_of.size()), edges))
      exposure_at_[photo] = std::exchange(size, size + 3);
    for (int i = 0; i < std::ssize(lens_of); ++i)
      falloff_at_[i] = lens_of[i] == i ? std::exchange(size, size + 2) : falloff_at_[lens_of[i]];
    values_.resize(size);
    first_columns_.resize(size);
    std::iota(first_columns_.begin(), first_columns_.end(), 0);
    for (const int first : exposure_at_) std::fill_n(&first_columns_[first], 3, first);
    for (const Pair& pair : pairs) widen_skyline(first_columns_, terms_of(pair));
    for (int level = 1; level < 256; ++level) logarithms_[level] = std::log(level + offset);
    // The scale of the robust weights, in grey levels. It starts wide, since the exposures start out equal.
    for (const double outlier_scale : {60.0, 10.0, 4.0, 4.0}) irls_step(outlier_scale);
  }

  double exposure(int photo, int channel) const { return values_[exposure_at_[photo] + channel]; }
  double falloff(int photo, int term) const { return values_[falloff_at_[photo] + term]; }

  double offset;
  double cost = 0;

 private:
  /// The normal equations of one image pair. The unknowns are the three differences of exposure, then the
  /// vignetting coefficients of a and of b.
  struct Block {
    std::array<std::array<double, 7>, 7> matrix{};
    std::array<double, 7> rhs{};
    double cost = 0;
  };

  std::vector<Term> terms_of(const Pair& pair) const {
    std::vector<Term> terms;
    for (int c = 0; c < 3; ++c)
      terms.insert(terms.end(), {{c, exposure_at_[pair.a] + c, 1}, {c, exposure_at_[pair.b] + c, -1}});
    for (int i = 0; i < 2; ++i)
      terms.insert(terms.end(), {{3 + i, falloff_at_[pair.a] + i}, {5 + i, falloff_at_[pair.b] + i}});
    return terms;
  }

  Block linearise(const Pair& pair, double outlier_scale) const {
    Block block;
    for (const auto& [a, b] : pair.samples) {
      const double in_a = a.squared_radius / 255.0;
      const double in_b = b.squared_radius / 255.0;
      const std::array radial{in_a, in_a * in_a, -in_b, -in_b * in_b};
      const double log_falloff = radial[0] * falloff(pair.a, 0) + radial[1] * falloff(pair.a, 1) +
                                 radial[2] * falloff(pair.b, 0) + radial[3] * falloff(pair.b, 1);
      double total = 0;
      double weighted_log_ratio = 0;
      for (int c = 0; c < 3; ++c) {
        const int darker = std::min(a.colour[c], b.colour[c]);
        if (darker < options_.min_level) continue;
        const double log_ratio = logarithms_[a.colour[c]] - logarithms_[b.colour[c]];
        // Bright samples measure ratios best, but only up to the level where cameras' tone curves roll off.
        const double level = std::min(darker, 120) + offset;
        const double squared_residual = std::pow(
            (log_ratio - log_falloff - exposure(pair.a, c) + exposure(pair.b, c)) * level / outlier_scale, 2);
        const double weight = pair.cells_per_sample * level * level / (1 + squared_residual);
        block.cost += pair.cells_per_sample * squared_residual / (1 + squared_residual);
        block.matrix[c][c] += weight;
        block.rhs[c] += weight * log_ratio;
        for (int i = 0; i < 4; ++i) block.matrix[3 + i][c] += weight * radial[i];
        total += weight;
        weighted_log_ratio += weight * log_ratio;
      }
      for (int i = 0; i < 4; ++i) {
        block.rhs[3 + i] += weighted_log_ratio * radial[i];
        for (int k = 0; k <= i; ++k) block.matrix[3 + i][3 + k] += total * radial[i] * radial[k];
      }
    }
    return block;
  }

  void irls_step(double outlier_scale) {
    std::vector<Block> blocks(pairs_.size());
    parallel_for(static_cast<int>(blocks.size()),
                 [&](int i) { blocks[i] = linearise(pairs_[i], outlier_scale); });
    NormalEquations equations(first_columns_);
    cost = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      add_block(equations, terms_of(pairs_[i]), blocks[i].matrix, blocks[i].rhs);
      cost += blocks[i].cost;
    }
    for (std::size_t photo = 0; photo < exposure_at_.size(); ++photo) {
      const auto diagonal = [&](int unknown) -> double& { return equations.at(unknown, unknown); };
      const int first = exposure_at_[photo];
      const double weight = 1 + (diagonal(first) + diagonal(first + 1) + diagonal(first + 2)) / 3;
      for (int c = 0; c < 3; ++c)
        diagonal(first + c) += weight * (options_.gain_prior + 0.3 * saturated_[photo]);
      for (int c = 0; c < 3; ++c) {
        diagonal(first + c) += weight * options_.white_balance_prior * 2 / 3;
        for (int k = 0; k < c; ++k)
          equations.at(first + c, first + k) -= weight * options_.white_balance_prior / 3;
      }
      for (int i = 0; i < 2; ++i) diagonal(falloff_at_[photo] + i) += weight * options_.vignetting_prior[i];
    }
    values_ = equations.solve().value_or(values_);
  }

  const PhotometryOptions& options_;
  std::span<const Pair> pairs_;
  std::span<const double> saturated_;
  std::vector<int> exposure_at_;
  std::vector<int> falloff_at_;
  std::vector<int> first_columns_;
  std::vector<double> values_;
  std::array<double, 256> logarithms_{};
};

}  // namespace

Photometry estimate_photometry(const LowResWarps& low_res, std::span<const int> lens_of,
                               TransferCurve transfer, const PhotometryOptions& options) {
  const int count = static_cast<int>(low_res.images.size());
  const std::vector<Pair> pairs = sample_overlaps(low_res, options.samples_per_overlap);
  std::vector<double> saturated(count);
  parallel_for(count, [&](int photo) { saturated[photo] = saturated_fraction(low_res.images[photo]); });
  std::vector<ResponseCurve> curves{response_of(transfer)};
  if (transfer == TransferCurve::unspecified) curves.push_back({.offset = 0});
  std::vector<Photometry> results(curves.size());
  std::vector<double> costs(curves.size());
  parallel_for(static_cast<int>(curves.size()), [&](int i) {
    const PhotometricSolver solved(pairs, lens_of, saturated, 255 * curves[i].offset, options);
    const double gamma = curves[i].gamma;
    results[i].response = curves[i];
    for (int photo = 0; photo < count; ++photo) {
      const auto gain = [&](int channel) { return std::exp(-gamma * solved.exposure(photo, channel)); };
      results[i].exposures.push_back({{gain(0), gain(1), gain(2)},
                                      {gamma * solved.falloff(photo, 0), gamma * solved.falloff(photo, 1)}});
    }
    costs[i] = solved.cost;
  });
  return costs.back() < 0.85 * costs.front() ? results.back() : results.front();
}

}  // namespace pixmoor
