// The vertical vanishing point, on the Gaussian sphere (Barnard, "Interpreting Perspective Images", 1983).
// Pairs of long segments propose it, as in MSAC (Torr and Zisserman, 2000), and iteratively reweighted least
// squares refines it. A segment's residual is the angle, at its middle, between it and the way to that point.
//
// The point must then pass a likelihood-ratio test. Of the segments that point roughly towards it, most point
// exactly there if they were built plumb. Trunks, strata and cobbles scatter by degrees, and fail the test.
#include "stitch/hints/vertical_lines.h"

#include <algorithm>

#include "base/parallel.h"
#include "estimators/linear_solvers.h"
#include "stitch/hints/line_segments.h"

namespace pixmoor {
namespace {

// Beyond this, a horizontal vanishing point may be nearer to the prior than the vertical one.
constexpr double max_correction = radians(45);
// The error that the lens and the alignment add to every segment's direction.
constexpr double camera_sigma = radians(0.4);
constexpr double roll_sigma = radians(1.5);
// Segments within this angle point roughly towards a direction, and this share of them is plumb in a built
// scene.
constexpr double rough_angle = radians(10);
constexpr double plumb_share = 0.6;
// The log-likelihood ratio that overrules the prior, and what is added to it for each radian of correction.
constexpr double min_evidence = 12;
constexpr double evidence_per_radian = 15;

constexpr std::size_t max_lines = 1500;
constexpr std::size_t scoring_lines = 300;
constexpr std::size_t proposing_lines = 32;

struct Line {
  Line(const LineSegment& segment, int of_view)
      : normal(segment.normal),
        middle(segment.middle),
        precision(1 / (segment.sigma * segment.sigma + camera_sigma * camera_sigma)),
        weight(std::min(segment.length_px / 16, 2.0)),
        view(of_view) {}

  /// The squared sine of the residual. It is 1 close to the point, where only lines on the ground can lie.
  double squared_residual(Vector3 down) const {
    const double squared_distance = 1 - std::pow(dot(middle, down), 2);
    return squared_distance > 0.07 ? std::pow(dot(normal, down), 2) / squared_distance : 1;
  }
  /// From 1 for no residual, to 0 at three standard deviations.
  double agreement(Vector3 down) const { return std::max(0.0, 1 - squared_residual(down) * precision / 9); }

  Vector3 normal;
  Vector3 middle;
  double precision;  ///< The reciprocal of the residual's variance.
  double weight;     ///< An edge that several photos show counts once in all.
  int view;
};

/// The lines of one view that could be vertical.
std::vector<Line> lines_of(const Preview& preview, int view, Vector3 prior_down) {
  std::vector<Line> lines;
  for (const LineSegment& segment : find_line_segments(preview)) {
    if (std::abs(dot(segment.normal, prior_down)) <= std::sin(max_correction))
      lines.emplace_back(segment, view);
  }
  return lines;
}

/// Divides the weights of one view's lines by the number of views that show them.
void share_weights(std::span<Line* const> lines, const Preview& own, std::span<const Preview> all) {
  if (lines.empty()) return;
  std::vector<const Camera*> neighbours;
  for (const Preview& other : all) {
    if (&other != &own && own.may_overlap(other)) neighbours.push_back(&other.camera());
  }
  for (Line* line : lines) {
    const auto shows_it = [&](const Camera* camera) { return camera->sees(line->middle); };
    line->weight /= static_cast<double>(1 + std::ranges::count_if(neighbours, shows_it));
  }
}

/// The most precise first.
std::vector<Line> best_lines(std::span<const Preview> previews, Vector3 prior_down) {
  const int count = static_cast<int>(previews.size());
  std::vector<std::vector<Line>> found(count);
  parallel_for(count, [&](int i) { found[i] = lines_of(previews[i], i, prior_down); });
  std::vector<Line> lines;
  for (const std::vector<Line>& some : found) lines.insert(lines.end(), some.begin(), some.end());
  std::ranges::stable_sort(lines, std::greater(), &Line::precision);
  if (lines.size() > max_lines) lines.erase(lines.begin() + max_lines, lines.end());
  std::vector<std::vector<Line*>> kept(count);
  for (Line& line : lines) kept[line.view].push_back(&line);
  parallel_for(count, [&](int i) { share_weights(kept[i], previews[i], previews); });
  return lines;
}

double angle_between(Vector3 a, Vector3 b) { return std::atan2(length(cross(a, b)), dot(a, b)); }

struct Candidate {
  Vector3 down;
  double score = 0;
};

/// The best point in which the line `first` meets a more precise one.
Candidate propose(std::span<const Line> lines, std::size_t first, Vector3 prior_down) {
  Candidate best{prior_down};
  for (const Line& second : lines.first(first)) {
    const Vector3 meeting = cross(lines[first].normal, second.normal);
    if (length(meeting) < 0.02) continue;  // they are parts of one line
    const Vector3 down = normalized(meeting * dot(meeting, prior_down));
    if (!(dot(down, prior_down) > std::cos(max_correction))) continue;
    double score = 0;
    for (const Line& line : lines.first(std::min(lines.size(), scoring_lines)))
      score += line.weight * line.agreement(down);
    if (score > best.score) best = {down, score};
  }
  return best;
}

/// Tukey's loss is on the lines, and Cauchy's on the roll, since a whole sweep may be rolled.
Vector3 refine(std::span<const Line> lines, const AxesPrior& prior, Vector3 down) {
  constexpr double roll_variance = roll_sigma * roll_sigma;
  for (int round = 0; round < 12; ++round) {
    const double roll_weight = 1 / (roll_variance + dot(down, prior.roll * down));
    Matrix3 scatter;
    for (int i = 0; i < 9; ++i)
      scatter.values[i] =
          roll_weight * prior.roll.values[i] + pitch_weight / roll_variance * prior.pitch.values[i];
    for (const Line& line : lines) {
      const double agreement = line.agreement(down);
      if (agreement == 0) continue;
      add_outer_product(
          scatter, line.normal, line.normal,
          line.weight * line.precision * agreement * agreement / (1 - std::pow(dot(line.middle, down), 2)));
    }
    const Vector3 next = smallest_eigenvector(scatter);
    const bool has_converged = length(cross(next, down)) < 1e-4;
    down = dot(next, prior.down) < 0 ? next * -1 : next;
    if (has_converged) break;
  }
  return down;
}

/// The log-likelihood ratio of a built scene with this vertical, against directions that scatter evenly. One
/// pole may lean, so it leaves out the best bundle of lines that are within `bundle_angle` of one plane.
double evidence_for(Vector3 down, std::span<const Line> lines, double bundle_angle) {
  std::vector<std::pair<Vector3, double>> supporters;
  double total = 0;
  for (const Line& line : lines) {
    const double squared = line.squared_residual(down);
    if (squared > rough_angle * rough_angle) continue;
    const double density = std::sqrt(line.precision / (2 * pi)) * std::exp(-squared * line.precision / 2);
    const double term = line.weight * std::log(1 - plumb_share + plumb_share * density * 2 * rough_angle);
    total += term;
    if (term > 0) supporters.emplace_back(line.normal, term);
  }
  const double min_cosine = std::cos(bundle_angle);
  double best_bundle = 0;
  for (const auto& [plane, unused] :
       std::span(supporters).first(std::min(supporters.size(), proposing_lines))) {
    double bundle = 0;
    for (const auto& [normal, term] : supporters)
      bundle += std::abs(dot(normal, plane)) > min_cosine ? term : 0;
    best_bundle = std::max(best_bundle, bundle);
  }
  return total - best_bundle;
}

}  // namespace

std::optional<Vector3> down_from_lines(std::span<const Preview> previews, const AxesPrior& prior) {
  const std::vector<Line> lines = best_lines(previews, prior.down);
  std::vector<Candidate> candidates(std::min(lines.size(), proposing_lines));
  parallel_for(static_cast<int>(candidates.size()),
               [&](int i) { candidates[i] = propose(lines, i, prior.down); });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  candidates.resize(std::min<std::size_t>(candidates.size(), 3));
  candidates.push_back({prior.down});

  double narrowest = pi;
  for (const Preview& preview : previews) narrowest = std::min(narrowest, preview.half_view());
  parallel_for(static_cast<int>(candidates.size()), [&](int i) {
    const Vector3 down = refine(lines, prior, candidates[i].down);
    const double correction = angle_between(down, prior.down);
    const double surplus = evidence_for(down, lines, std::min(0.06 * narrowest, radians(3))) - min_evidence -
                           evidence_per_radian * correction;
    candidates[i] = {down, correction < max_correction ? surplus : -1000};
  });
  const Candidate best = std::ranges::max(candidates, {}, &Candidate::score);
  return best.score > 0 ? std::optional(best.down) : std::nullopt;
}

}  // namespace pixmoor
