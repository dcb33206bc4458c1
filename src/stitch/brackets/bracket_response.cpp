// Recovers the response curve from brackets (Debevec and Malik, "Recovering High Dynamic Range Radiance Maps
// from Photographs", 1997), together with their exposures. With g the logarithm of the light that a value
// stands for, robust least squares brings
//   g(brighter) - g(darker) - log ratio
// to zero, where g is the colour space's curve plus a smooth correction. Any power of a solution is one too.
// EXIF's exposures choose among them, or else the one nearest to the colour space is taken.
#include "stitch/brackets/bracket_response.h"

#include <numeric>

#include "base/median.h"
#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

// They are evenly spaced in the root of the value, since a camera's toe bends sharply.
constexpr int knots = 25;
constexpr std::size_t least_samples = 12;

struct KnotPlace {
  explicit KnotPlace(double value) {
    const double place = std::sqrt(value) * (knots - 1);
    first = std::min(static_cast<int>(place), knots - 2);
    share = place - first;
  }
  double of(std::span<const double> at_knots) const {
    return std::lerp(at_knots[first], at_knots[first + 1], share);
  }

  int first;
  double share;
};

/// One channel of the samples of one tone.
struct Observation {
  int unknown;  ///< Its step's and channel's.
  KnotPlace darker;
  KnotPlace brighter;
  double log_ratio;  ///< By the colour spaces' curves.
  double variance;
};

// Averaging leaves the samples little noise. A flatter curve would hide any that is left, and so seem to fit
// better.
std::vector<std::pair<double, double>> transfer_function(const FrameLink& link, int channel) {
  constexpr std::size_t most_points = 32;
  std::vector<std::pair<double, double>> pairs;
  for (const auto& [dark, bright] : link.samples) pairs.emplace_back(dark[channel], bright[channel]);
  std::ranges::sort(pairs, {}, [](const auto& pair) { return std::pair(pair.second, pair.first); });
  const std::size_t count = std::min(most_points, pairs.size() / least_samples);
  std::vector<std::pair<double, double>> points(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::span tone(&pairs[i * pairs.size() / count], pairs.size() / count);
    // The middle half by their ratio leaves out what has moved.
    std::ranges::sort(
        tone, {}, [](const auto& pair) { return std::pair(pair.second / (pair.first + 0.02), pair.first); });
    const std::span middle = tone.subspan(tone.size() / 4, tone.size() / 2);
    for (const auto& [dark, bright] : middle)
      points[i] = {points[i].first + dark / static_cast<double>(middle.size()),
                   points[i].second + bright / static_cast<double>(middle.size())};
  }
  return points;
}

std::vector<Observation> observe(std::span<const ExposureStep> steps) {
  constexpr double noise = 0.5 / 255;
  constexpr double darkest = 5.0 / 255;
  constexpr double least_noise = 0.015;
  std::vector<Observation> observations;
  for (int unknown = 0; unknown < 3 * std::ssize(steps); ++unknown) {
    const auto& [link, spaces, stated] = steps[unknown / 3];
    const Curve& low = spaces[0]->to_light[unknown % 3];
    const Curve& high = spaces[1]->to_light[unknown % 3];
    for (const auto& [dark, bright] : transfer_function(*link, unknown % 3)) {
      if (std::min(dark, bright) < darkest || !(low(dark) > 0 && high(bright) > 0)) continue;
      const double variance = std::pow(low(dark + noise) / low(dark) - 1, 2) +
                              std::pow(high(bright + noise) / high(bright) - 1, 2) +
                              least_noise * least_noise;
      observations.push_back(
          {unknown, KnotPlace(dark), KnotPlace(bright), std::log(high(bright) / low(dark)), variance});
    }
  }
  return observations;
}

/// Adds the square of a weighted sum of unknowns, less `target`.
void add_equation(NormalEquations& equations, std::span<const std::pair<int, double>> terms, double target,
                  double weight) {
  for (const auto& [row, factor] : terms) {
    equations.rhs[row] += weight * factor * target;
    for (const auto& [column, other] : terms) {
      if (column <= row) equations.at(row, column) += weight * factor * other;
    }
  }
}

/// The logarithm of a curve at a knot, which stays finite at black.
double logarithm_at(const Curve& curve, int knot) {
  return std::log(curve(std::pow(knot / (knots - 1.0), 2)) + curve(1.0 / 255) + 1e-30);
}

// The correction changes the curve's slope by a modest share, which varies smoothly. In the middle tones it
// has no mean, and no part in common with the curve's logarithm.
void add_curve_priors(NormalEquations& equations, int first, const Curve& nominal, double total,
                      bool is_exact) {
  constexpr double slope_sigma = 0.5;
  constexpr double bend_sigma = 0.12;
  using Terms = std::vector<std::pair<int, double>>;
  const auto per_rise = [&](int k) {
    return 1 / (logarithm_at(nominal, k) - logarithm_at(nominal, k - 1) + 1e-3);
  };
  Terms mean;
  Terms power;
  double mean_logarithm = 0;
  for (int k = 0; k < knots; ++k) {
    const int at = first + k;
    if (is_exact) equations.at(at, at) += 1e6 * total;
    if (k >= 1)
      add_equation(equations, Terms{{at - 1, -per_rise(k)}, {at, per_rise(k)}}, 0, std::pow(slope_sigma, -2));
    if (k >= 2)
      add_equation(
          equations,
          Terms{{at - 2, per_rise(k - 1)}, {at - 1, -per_rise(k - 1) - per_rise(k)}, {at, per_rise(k)}}, 0,
          std::pow(bend_sigma, -2));
    const double value = std::pow(k / (knots - 1.0), 2);
    if (value < 0.15 || value > 0.85) continue;
    mean.emplace_back(at, 1);
    mean_logarithm += power.emplace_back(at, logarithm_at(nominal, k)).second;
  }
  for (auto& [unknown, logarithm] : power) logarithm -= mean_logarithm / static_cast<double>(power.size());
  add_equation(equations, mean, 0, total);
  add_equation(equations, power, 0, 1e3 * total);
}

/// The logarithms of the ratios, and then the correction.
std::vector<double> solve(std::span<const ExposureStep> steps, std::span<const Observation> observations,
                          bool is_exact) {
  const int first = 3 * static_cast<int>(steps.size());
  std::vector<double> solution(first + knots);
  std::vector<std::vector<double>> ratios(first);
  for (const Observation& one : observations) ratios[one.unknown].push_back(one.log_ratio);
  for (int i = 0; i < first; ++i) solution[i] = ratios[i].empty() ? 0 : median_of(ratios[i]);
  std::vector<int> skyline(solution.size());
  for (int i = 0; i < first; ++i) skyline[i] = i / 3 * 3;
  for (const double outlier_sigmas : {30.0, 10.0, 4.0, 2.0, 2.0, 2.0}) {
    NormalEquations equations(skyline);
    const std::span correction(&solution[first], knots);
    double total = 1;
    for (const auto& [unknown, darker, brighter, log_ratio, variance] : observations) {
      const double residual = log_ratio + brighter.of(correction) - darker.of(correction) - solution[unknown];
      const double weight = 1 / (variance + std::pow(residual / outlier_sigmas, 2));
      const std::array<std::pair<int, double>, 5> terms{{{unknown, 1},
                                                         {first + darker.first, 1 - darker.share},
                                                         {first + darker.first + 1, darker.share},
                                                         {first + brighter.first, brighter.share - 1},
                                                         {first + brighter.first + 1, -brighter.share}}};
      add_equation(equations, terms, log_ratio, weight);
      total += weight;
    }
    for (int i = 0; i < first; ++i) {
      // A channel that was black or clipped everywhere follows the others.
      add_equation(equations, std::array<std::pair<int, double>, 2>{{{i, 1}, {i / 3 * 3 + (i + 1) % 3, -1}}},
                   0, 1e3);
      equations.at(i, i) += 1e-6;
    }
    add_curve_priors(equations, first, steps[0].spaces[0]->to_light[1], total, is_exact);
    solution = equations.solve().value_or(solution);
  }
  return solution;
}

// Shutter speeds have rounded names: 1/30 is a stop from 1/60, which is one from 1/125.
double stated_logarithm(const ExposureStep& step) {
  const double stops = std::log2(step.stated);
  return std::numbers::ln2 * (std::abs(stops - std::round(stops)) < 0.1 ? std::round(stops) : stops);
}

}  // namespace

Curve BracketResponse::corrected(const Curve& nominal) const {
  return Curve([&](double value) {
    return nominal.white() * std::pow(nominal(value) / nominal.white() *
                                          std::exp(KnotPlace(value).of(correction) - correction.back()),
                                      power);
  });
}

BracketResponse fit_response(std::span<const ExposureStep> steps, bool is_exact) {
  const std::vector<Observation> observations = observe(steps);
  const std::vector<double> solution = solve(steps, observations, is_exact);
  BracketResponse response{1, {solution.end() - knots, solution.end()}, {}};
  // No camera's curve is this much steeper than its colour space's, and a plateau would lose all that lies on
  // it.
  const Curve& nominal = steps[0].spaces[0]->to_light[1];
  for (int k = knots - 1; k > 0; --k)
    response.correction[k - 1] =
        std::min(response.correction[k - 1],
                 response.correction[k] + 0.6 * (logarithm_at(nominal, k) - logarithm_at(nominal, k - 1)));
  std::vector<bool> is_measured(steps.size());
  for (const Observation& observation : observations) is_measured[observation.unknown / 3] = true;
  double stated = 0;
  double found = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!is_measured[i] || !(steps[i].stated > 0)) continue;
    stated += stated_logarithm(steps[i]);
    found += solution[3 * i + 1];
  }
  // Brackets that were made from one raw file all have its EXIF.
  if (!is_exact && stated > 0.5 * found && stated < 2 * found) response.power = stated / found;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::optional<std::array<double, 3>>& ratios = response.ratios.emplace_back();
    const auto ratio = [&](int c) {
      return std::exp(is_measured[i] ? response.power * solution[3 * i + c] : stated_logarithm(steps[i]));
    };
    if (is_measured[i] || steps[i].stated > 1) ratios = {ratio(0), ratio(1), ratio(2)};
  }
  return response;
}

}  // namespace pixmoor
