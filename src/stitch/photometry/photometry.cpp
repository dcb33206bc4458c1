// Photometric alignment: the response, exposure, white balance and vignetting, estimated jointly from the
// overlaps (Goldman and Chen, "Vignette and Exposure Calibration and Compensation", ICCV 2005). With L the
// logarithm of the light that a value stands for, over gamma, photos a and b that see one point with the
// values v in channel c, at the radii r, have
//   L(v_a) - L(v_b) = e_a,c - e_b,c + f_a(r_a) - f_b(r_b),  f(r) = k1 r^2 + k2 r^4.
// Gauss-Newton steps with Cauchy weights find e for each photo, f for each lens, and the offset and shoulder
// of L, and discount whatever moved between the shots. Overlaps cannot tell gamma; EXIF's exposures can.
#include "stitch/photometry/photometry.h"

#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "estimators/linear_solvers.h"
#include "stitch/photometry/overlap_samples.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

/// The offset and the shoulder.
using CurveTerms = std::array<double, 2>;
constexpr CurveTerms largest_terms{0.12, 1.5};
// The weights of their priors, as multiples of the samples' own cost. So only real differences of exposure
// move them, and misplaced detail does not.
constexpr CurveTerms term_priors{150, 0.45};

/// L at a level, and the variance that a level of noise gives it, with their derivatives by the curve's
/// terms.
struct Level {
  Level() = default;
  Level(int level, CurveTerms terms) {
    constexpr double step = 1e-5;
    std::tie(logarithm, variance) = evaluate(level, terms);
    for (int i = 0; i < 2; ++i) {
      const auto moved = evaluate(level, {terms[0] + (1 - i) * step, terms[1] + i * step});
      logarithm_by[i] = (moved.first - logarithm) / step;
      variance_by[i] = (moved.second - variance) / step;
    }
  }

  static std::pair<double, double> evaluate(int level, CurveTerms terms) {
    // Misplaced detail and flare spoil bright values more.
    const double squared_noise = 1 + std::pow(level / 120.0, 2);
    const double above = std::max(0.0, level / 255.0 - 0.5);
    const double stretch = 1 / (1 - terms[1] * above);
    const double plain = level / 255.0 + above * (stretch - 1) + terms[0];
    return {std::log(plain), std::pow(stretch * stretch / (255 * plain), 2) * squared_noise};
  }

  double logarithm = 0;
  double variance = 0;
  CurveTerms logarithm_by{};
  CurveTerms variance_by{};
};

/// Solves the system on construction. The unknowns are three exposures for each photo, two coefficients of
/// vignetting for each lens, and a step in the curve's terms.
class PhotometricSolver {
 public:
  PhotometricSolver(std::span<const OverlapSamples> pairs, std::span<const ImageInfo* const> photos,
                    std::span<const int> lens_of, const ResponsePrior& prior,
                    const PhotometryOptions& options)
      : response(prior.curve),
        options_(options),
        prior_(prior),
        pairs_(pairs),
        photos_(photos),
        exposure_at_(photos.size()),
        falloff_at_(photos.size()),
        expected_(photos.size()) {
    std::vector<std::pair<int, int>> edges;
    for (const OverlapSamples& pair : pairs) edges.emplace_back(pair.a, pair.b);
    int size = 0;
    for (const int photo : reverse_cuthill_mckee(static_cast<int>(photos.size()), edges))
      exposure_at_[photo] = std::exchange(size, size + 3);
    for (int i = 0; i < std::ssize(photos); ++i)
      falloff_at_[i] = lens_of[i] == i ? std::exchange(size, size + 2) : falloff_at_[lens_of[i]];
    curve_at_ = size;
    values_.resize(size + 2);
    std::vector<int> first_columns(values_.size());
    std::iota(first_columns.begin(), first_columns.end(), 0);
    for (const int first : exposure_at_) std::fill_n(&first_columns[first], 3, first);
    for (const OverlapSamples& pair : pairs) terms_.push_back(terms_of(pair));
    zeros_ = {first_columns, terms_};
    for (int photo = 0; photo < std::ssize(photos); ++photo)
      std::fill_n(&values_[exposure_at_[photo]], 3, expected_[photo] = unscaled(photo));
    // The scale of the robust weights, in levels, starts wide, since the exposures start out equal. The curve
    // is free only once they are near, and they have the last word.
    step(60, false);
    step(10, !prior.is_exact);
    follow_exif();
    for (const bool frees_curve : {true, true, false}) step(4, frees_curve && !prior.is_exact);
    follow_exif();
  }

  double exposure(int photo, int channel) const { return values_[exposure_at_[photo] + channel]; }
  double falloff(int photo, int term) const { return values_[falloff_at_[photo] + term]; }

  ResponseCurve response;

 private:
  /// The normal equations of one pair. The unknowns are the three differences of exposure, the vignetting
  /// coefficients of a and of b, and the curve's.
  struct Block {
    std::array<std::array<double, 9>, 9> matrix{};
    std::array<double, 9> rhs{};
    double cost = 0;
  };

  /// The exposure at which a photo's gain is 1.
  double unscaled(int photo) const { return -std::log(photos_[photo]->coding.scale) / prior_.curve.gamma; }

  std::vector<Term> terms_of(const OverlapSamples& pair) const {
    std::vector<Term> terms;
    for (int c = 0; c < 3; ++c)
      terms.insert(terms.end(), {{c, exposure_at_[pair.a] + c, 1}, {c, exposure_at_[pair.b] + c, -1}});
    for (int i = 0; i < 2; ++i)
      terms.insert(
          terms.end(),
          {{3 + i, falloff_at_[pair.a] + i}, {5 + i, falloff_at_[pair.b] + i}, {7 + i, curve_at_ + i}});
    return terms;
  }

  Block linearise(const OverlapSamples& pair, const std::array<Level, 256>& levels,
                  double outlier_scale) const {
    Block block;
    for (const auto& [a, b] : pair.cells) {
      const double in_a = a.squared_radius / 255.0;
      const double in_b = b.squared_radius / 255.0;
      std::array<double, 6> row{in_a, in_a * in_a, -in_b, -in_b * in_b};
      const double log_falloff = row[0] * falloff(pair.a, 0) + row[1] * falloff(pair.a, 1) +
                                 row[2] * falloff(pair.b, 0) + row[3] * falloff(pair.b, 1);
      for (int c = 0; c < 3; ++c) {
        if (std::min(a.colour[c], b.colour[c]) < options_.min_level) continue;
        const Level& first = levels[a.colour[c]];
        const Level& second = levels[b.colour[c]];
        const double log_ratio = first.logarithm - second.logarithm;
        const double residual = log_ratio - log_falloff - exposure(pair.a, c) + exposure(pair.b, c);
        const double variance = (first.variance + second.variance) / 2;
        // The residual counts in levels, or flattening the curve would seem to improve the fit.
        for (int i = 0; i < 2; ++i) {
          row[4 + i] = second.logarithm_by[i] - first.logarithm_by[i] +
                       residual * (first.variance_by[i] + second.variance_by[i]) / (4 * variance);
        }
        const double weight = pair.cells_per_sample / (variance + std::pow(residual / outlier_scale, 2));
        block.cost += weight * residual * residual;
        block.matrix[c][c] += weight;
        block.rhs[c] += weight * log_ratio;
        for (int i = 0; i < 6; ++i) {
          block.matrix[3 + i][c] += weight * row[i];
          block.rhs[3 + i] += weight * row[i] * log_ratio;
          for (int k = 0; k <= i; ++k) block.matrix[3 + i][3 + k] += weight * row[i] * row[k];
        }
      }
    }
    return block;
  }

  /// Returns the weight of all the samples.
  double add_priors(NormalEquations& equations, double strength) const {
    double total = 0;
    for (std::size_t photo = 0; photo < photos_.size(); ++photo) {
      const auto diagonal = [&](int unknown) -> double& { return equations.at(unknown, unknown); };
      const int first = exposure_at_[photo];
      const double samples = 1 + (diagonal(first) + diagonal(first + 1) + diagonal(first + 2)) / 3;
      const double weight = strength * samples;
      for (int c = 0; c < 3; ++c) {
        diagonal(first + c) += weight * (options_.gain_prior + options_.white_balance_prior * 2 / 3);
        equations.rhs[first + c] += weight * options_.gain_prior * expected_[photo];
        for (int k = 0; k < c; ++k)
          equations.at(first + c, first + k) -= weight * options_.white_balance_prior / 3;
      }
      for (int i = 0; i < 2; ++i) diagonal(falloff_at_[photo] + i) += weight * options_.vignetting_prior[i];
      total += samples;
    }
    return total;
  }

  void step(double outlier_scale, bool frees_curve) {
    const CurveTerms terms{response.offset, response.shoulder};
    std::array<Level, 256> levels;
    for (int level = 1; level < 256; ++level) levels[level] = {level, terms};
    std::vector<Block> blocks(pairs_.size());
    parallel_for(static_cast<int>(blocks.size()),
                 [&](int i) { blocks[i] = linearise(pairs_[i], levels, outlier_scale); });
    NormalEquations equations = zeros_;
    double cost = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      add_block(equations, terms_[i], blocks[i].matrix, blocks[i].rhs);
      cost += blocks[i].cost;
    }
    // The priors prefer small exposures, and would flatten a free curve to get them.
    const double total = add_priors(equations, frees_curve ? 0.02 : 1);
    const auto pull = [&](int term, double towards, double weight) {
      equations.at(curve_at_ + term, curve_at_ + term) += weight * total;
      equations.rhs[curve_at_ + term] += weight * total * (towards - terms[term]);
    };
    constexpr double rigid = 1e6;
    const CurveTerms nominal{prior_.curve.offset, prior_.curve.shoulder};
    for (int i = 0; i < 2; ++i)
      frees_curve ? pull(i, nominal[i], term_priors[i] * (cost / total + 1e-5)) : pull(i, terms[i], rigid);
    values_ = equations.solve().value_or(values_);
    if (!frees_curve) return;
    const auto bounded = [&](int i) {
      return std::clamp(terms[i] + values_[curve_at_ + i], 0.0, largest_terms[i]);
    };
    for (int i = 0; i < 2; ++i) {
      if (bounded(i) == terms[i] + values_[curve_at_ + i]) continue;
      pull(i, bounded(i), rigid);
      values_ = equations.solve().value_or(values_);
    }
    response = {response.gamma, bounded(0), bounded(1)};
  }

  // Regresses the exposures on EXIF's. If they follow them, those become the prior, and their slope gives
  // gamma. A photo that was edited, or that a phone has merged from several, follows them no more.
  void follow_exif() {
    if (std::ranges::any_of(photos_, [](const ImageInfo* photo) { return !(photo->metadata.exposure > 0); }))
      return;
    const auto stated = [&](int photo) { return std::log(photos_[photo]->metadata.exposure); };
    const auto found = [&](int photo) { return exposure(photo, 1) - unscaled(photo); };
    double stated_squares = 0;
    double found_squares = 0;
    double products = 0;
    for (const OverlapSamples& pair : pairs_) {
      const double x = stated(pair.a) - stated(pair.b);
      const double y = found(pair.a) - found(pair.b);
      stated_squares += x * x;
      found_squares += y * y;
      products += x * y;
    }
    if (products <= 0.95 * std::sqrt(stated_squares * found_squares)) return;
    const double gamma = stated_squares / products;
    if (std::abs(std::log(gamma / prior_.curve.gamma)) > 0.4) return;
    // EXIF rounds to a third of a stop, so smaller steps say little.
    if (!prior_.is_exact && stated_squares > 0.1 * static_cast<double>(pairs_.size())) response.gamma = gamma;
    double mean = 0;
    for (int photo = 0; photo < std::ssize(photos_); ++photo)
      mean += stated(photo) / static_cast<double>(photos_.size());
    for (int photo = 0; photo < std::ssize(photos_); ++photo)
      expected_[photo] = unscaled(photo) + (stated(photo) - mean) / response.gamma;
  }

  const PhotometryOptions& options_;
  ResponsePrior prior_;
  std::span<const OverlapSamples> pairs_;
  std::span<const ImageInfo* const> photos_;
  std::vector<int> exposure_at_;
  std::vector<int> falloff_at_;
  int curve_at_ = 0;
  std::vector<double> expected_;          // each photo's exposure before its overlaps are seen
  std::vector<std::vector<Term>> terms_;  // for each pair
  NormalEquations zeros_{0};
  std::vector<double> values_;
};

}  // namespace

Photometry estimate_photometry(const LowResWarps& low_res, std::span<const ImageInfo* const> photos,
                               std::span<const Camera> cameras, const ResponsePrior& response,
                               const PhotometryOptions& options) {
  const std::vector<OverlapSamples> pairs = sample_overlaps(low_res, photos, options.samples_per_overlap);
  PhotometryOptions used = options;
  // Two discs back to back share only their rims, which tell nothing of how bright a centre is beside them.
  const bool is_sphere =
      cameras.size() == 2 && cameras[0].has_circle() && dot(cameras[0].axis(), cameras[1].axis()) < -0.95;
  if (is_sphere) used.vignetting_prior = {1e3, 1e3};
  const PhotometricSolver solved(pairs, photos, lens_groups(cameras), response, used);
  Photometry photometry{{}, solved.response};
  const double gamma = solved.response.gamma;
  for (int photo = 0; photo < std::ssize(photos); ++photo) {
    const auto gain = [&](int channel) {
      return std::exp(-gamma * solved.exposure(photo, channel)) / photos[photo]->coding.scale;
    };
    photometry.exposures.push_back(
        {{gain(0), gain(1), gain(2)}, {gamma * solved.falloff(photo, 0), gamma * solved.falloff(photo, 1)}});
  }
  return photometry;
}

}  // namespace pixmoor
