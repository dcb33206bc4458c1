// Finds the slices that are missing from a stack, and the stretches that were not scanned.
#include "base/median.h"
#include "medical/series/dicom_frames.h"

namespace pixmoor::dicom {
namespace {

/// The step from one slice to the next.
struct Step {
  double mm;
  double numbers;  ///< The difference between the two slices' instance numbers.
};

/// Each step as a multiple of the smallest, by the instance numbers. It is empty unless those numbers are in
/// proportion to the positions.
std::vector<double> multiples_by_number(const std::vector<Step>& steps) {
  const Step least = std::ranges::min(steps, {}, &Step::mm);
  std::vector<double> multiples;
  for (const auto& [mm, numbers] : steps) {
    if (least.numbers == 0 || std::abs(mm / least.mm - numbers / least.numbers) > 0.05 * mm / least.mm)
      return {};
    multiples.push_back(numbers / least.numbers);
  }
  return multiples;
}

/// Each step as a multiple of the usual spacing, by the gaps alone. A gap counts as more than 1 only if a gap
/// beside it is of a common, smaller size, and it does not start a run of a new spacing.
std::vector<double> multiples_by_gap(const std::vector<Step>& steps) {
  const auto gap = [&](std::size_t k) { return k < steps.size() ? steps[k].mm : 0; };
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.05 * b; };
  std::vector<Step> sorted = steps;
  std::ranges::sort(sorted, {}, &Step::mm);
  const auto first_over = [&](double mm) { return std::ranges::upper_bound(sorted, mm, {}, &Step::mm); };
  const auto is_usual = [&](double mm) {
    return mm > 0 && (steps.size() < 4 || first_over(1.05 * mm) - first_over(0.95 * mm) > 1);
  };
  std::vector<double> multiples(steps.size(), 1);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (is_near(gap(k - 1), gap(k)) || is_near(gap(k + 1), gap(k))) continue;
    for (const double beside : {gap(k - 1), gap(k + 1)}) {
      if (gap(k) > 1.5 * beside && is_usual(beside)) multiples[k] = gap(k) / beside;
    }
  }
  return multiples;
}

}  // namespace

void warn_of_gaps(const Frames& slices, std::vector<std::string>& warnings) {
  const auto depth = [&, normal = normal_of(slices)](std::size_t k) {
    return depth_along(normal, slices[k]);
  };
  std::vector<Step> steps;
  for (std::size_t k = 1; k < slices.size(); ++k) {
    steps.push_back({depth(k) - depth(k - 1), std::abs(1.0 * slices[k].header().instance_number -
                                                       slices[k - 1].header().instance_number)});
  }
  if (steps.empty()) return;
  std::vector<double> multiples = multiples_by_number(steps);
  if (multiples.empty()) multiples = multiples_by_gap(steps);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const double lost = std::round(multiples[k]) - 1;
    if (lost < 1 || std::abs(multiples[k] - 1 - lost) > 0.05) continue;
    warnings.push_back(fmt::format(
        "{:.0f} slice{} missing between {} and {}, at {:.2f} and {:.2f} mm along the normal", lost,
        lost == 1 ? " is" : "s are", slices[k].name(), slices[k + 1].name(), depth(k), depth(k + 1)));
  }
}

std::vector<ValueRange> unscanned_stretches(const Frames& slices, Vector3 normal) {
  std::vector<double> gaps;
  for (std::size_t k = 1; k < slices.size(); ++k)
    gaps.push_back(depth_along(normal, slices[k]) - depth_along(normal, slices[k - 1]));
  if (gaps.empty()) return {};
  std::vector<double> sorted = gaps;
  const double usual = quantile_of(sorted, 0.499);
  const auto gap = [&](std::size_t k) { return k < gaps.size() ? gaps[k] : 0; };
  std::vector<ValueRange> stretches;
  for (std::size_t k = 0; k < gaps.size(); ++k) {
    double below = slices[k].frame().thickness;
    double above = slices[k + 1].frame().thickness;
    // MR leaves up to a slice's thickness between all its slices, and is read as a continuous volume.
    bool is_unscanned = gaps[k] > 1.025 * (below + above) || gaps[k] > 1.5 * std::max({below, above, usual});
    if (!(std::min(below, above) > 0)) {
      // With no thickness to go by, a wider gap may be a change of spacing, unless it is much wider.
      below = above = std::max(gap(k - 1), gap(k + 1));
      is_unscanned = below > 0 && gaps[k] > 3.05 * below;
    }
    if (is_unscanned && !slices[k].frame().is_sampled)
      stretches.push_back(
          {depth_along(normal, slices[k]) + below / 2, depth_along(normal, slices[k + 1]) - above / 2});
  }
  return stretches;
}

}  // namespace pixmoor::dicom
