// A small error of the matches proves little: it counts only the points that fit. So every overlap that the
// cameras imply is also compared in the previews, whether or not it has matches.
#include "stitch/registration/verdict.h"

#include <set>

#include "base/fail.h"
#include "base/median.h"
#include "base/parallel.h"
#include "base/warn.h"
#include "estimators/flat_scene.h"
#include "estimators/match_graph.h"
#include "pixmoor/names.h"
#include "stitch/registration/predicted_pairs.h"
#include "stitch/views/overlap_agreement.h"

namespace pixmoor {
namespace {

// Matches that fit within this share of `max_consistent_error` need no second opinion.
constexpr double close_fit = 1.0 / 3;

enum class Finding : std::uint8_t { unknown, sound, doubtful, wrong };

struct JudgedOverlap {
  int a;
  int b;
  std::optional<double> error{};  ///< Of its matches, in diagonals.
  bool is_strong = false;         ///< It has about as many as the other pairs.
  GradientSums sums{};
  Finding finding = Finding::unknown;
};

// Near things that shift, or things that move, spoil the correlation but not the matches; and repeated
// patterns the reverse. So the worse the matches fit, the better the pictures must agree.
Finding finding_of(const JudgedOverlap& overlap, const OptimiseOptions& options) {
  constexpr double least_detail = 12;
  const double misfit = overlap.error.value_or(0) / options.max_consistent_error;
  if (overlap.error && misfit < close_fit) return Finding::sound;
  if (std::min(overlap.sums.energy_a, overlap.sums.energy_b) < least_detail) {
    if (misfit > 1) return overlap.is_strong ? Finding::doubtful : Finding::unknown;
    return overlap.error ? Finding::sound : Finding::unknown;
  }
  const double needed = options.min_agreement * (!overlap.error ? 0.4 : misfit > 1 ? 1 : 0.5);
  const double correlation = overlap.sums.correlation();
  if (correlation < needed) return Finding::wrong;
  return overlap.error && correlation < 1.6 * needed ? Finding::doubtful : Finding::sound;
}

// Under parallax the inliers may all lie on the near ground, while the cameras follow what is far. So a
// pair's error is that of its inliers, or of a good many of its other matches if those fit better.
double error_of(const TwoViewGeometry& pair, std::span<const Camera> cameras) {
  const double of_inliers = median_error(cameras, sample_inliers(pair, cameras));
  const std::vector<double> of_all = errors_px(cameras[pair.a], cameras[pair.b], pair.matches);
  std::vector<double> errors;
  for (int i = 0; i < std::ssize(pair.matches); ++i) {
    if (!std::ranges::binary_search(pair.inliers, i))
      errors.push_back(of_all[i] / cameras[pair.b].diagonal());
  }
  const auto enough = static_cast<std::ptrdiff_t>(std::max(2 * min_inliers, pair.inliers.size() / 4));
  if (enough >= std::ssize(errors)) return of_inliers;
  std::ranges::nth_element(errors, errors.begin() + enough);
  return std::min(errors[enough], of_inliers);
}

/// The pairs that have matches, and those others that the cameras put on each other.
std::vector<JudgedOverlap> list_overlaps(std::span<const Camera> cameras,
                                         std::span<const TwoViewGeometry> geometries) {
  constexpr double least_share = 0.1;
  std::vector<const TwoViewGeometry*> verified;
  std::vector<double> strengths;
  for (const TwoViewGeometry& pair : geometries) {
    if (pair.inliers.empty()) continue;
    verified.push_back(&pair);
    strengths.push_back(pair.strength());
  }
  const double usual_strength = median_of(strengths);
  std::vector<JudgedOverlap> overlaps(verified.size());
  parallel_for(static_cast<int>(verified.size()), [&](int i) {
    const TwoViewGeometry& pair = *verified[i];
    overlaps[i] = {std::min(pair.a, pair.b), std::max(pair.a, pair.b), error_of(pair, cameras),
                   pair.strength() > usual_strength / 2};
  });
  std::set<std::pair<int, int>> listed;
  for (const JudgedOverlap& overlap : overlaps) listed.emplace(overlap.a, overlap.b);
  for (const auto [a, b, share] : overlapping_pairs(cameras, 0)) {
    if (share >= least_share && !listed.contains({a, b})) overlaps.push_back({a, b});
  }
  return overlaps;
}

// Photos that have no matches but lie well beside others are in their places. They differ by parallax or
// movement, which is the seams' business. One witness could be a false pair, so then some likeness must
// remain.
void excuse_corroborated(std::vector<JudgedOverlap>& overlaps, std::size_t camera_count,
                         double min_agreement) {
  std::vector<std::set<int>> neighbours(camera_count);
  for (const JudgedOverlap& overlap : overlaps) {
    if (overlap.finding != Finding::sound || !overlap.error) continue;
    neighbours[overlap.a].insert(overlap.b);
    neighbours[overlap.b].insert(overlap.a);
  }
  for (JudgedOverlap& overlap : overlaps) {
    if (overlap.error || overlap.finding != Finding::wrong) continue;
    const auto witnesses = std::ranges::count_if(
        neighbours[overlap.a], [&](int third) { return neighbours[overlap.b].contains(third); });
    if (witnesses >= (overlap.sums.correlation() > min_agreement / 6 ? 1 : 2))
      overlap.finding = Finding::unknown;
  }
}

std::vector<JudgedOverlap> judge_overlaps(std::span<const Camera> cameras, const AlignmentProblem& problem,
                                          std::span<const ViewHints* const> hints) {
  std::vector<JudgedOverlap> overlaps = list_overlaps(cameras, problem.geometries);
  parallel_for(static_cast<int>(overlaps.size()), [&](int i) {
    JudgedOverlap& overlap = overlaps[i];
    const Camera& a = cameras[overlap.a];
    const Camera& b = cameras[overlap.b];
    if (!hints.empty() && overlap.error.value_or(1) >= close_fit * problem.options.max_consistent_error) {
      const Matrix3 a_to_b = b.inverse_pose() * a.pose;
      overlap.sums = total_of(
          compare_overlap(a, hints[overlap.a]->preview, b, hints[overlap.b]->preview,
                          [&](Point pixel) { return b.project_local(a_to_b * a.local_ray(pixel)); }));
    }
    overlap.finding = finding_of(overlap, problem.options);
  });
  excuse_corroborated(overlaps, cameras.size(), problem.options.min_agreement);
  return overlaps;
}

// Pairs that are placed apart may be a pattern that repeats, so they only add to what the pictures show.
bool fits_no_model(std::span<const JudgedOverlap> overlaps) {
  constexpr int several = 4;
  const auto wrong = std::ranges::count(overlaps, Finding::wrong, &JudgedOverlap::finding);
  const auto apart = std::ranges::count_if(overlaps, [](const JudgedOverlap& overlap) {
    return overlap.finding == Finding::doubtful && overlap.sums.count == 0;
  });
  const auto against = wrong + std::min(apart, wrong);
  const auto sound = std::ranges::count(overlaps, Finding::sound, &JudgedOverlap::finding);
  return (sound == 0 && wrong > 1) ||
         (3 * against > std::ssize(overlaps) && (against >= several || against > sound));
}

std::string likely_cause(const Camera& camera, const AlignmentProblem& problem) {
  if (problem.lens < Lens::automatic)
    return fmt::format("the lens may not be {}; try without `lens`", name_of(problem.lens));
  if (problem.model == Model::flat) return "the scene may not be flat; try without `model`";
  if (problem.model == Model::rotation)
    return "the camera may have moved over a flat scene; try `model` flat, with the planar `projection`";
  return camera.is_flat ? "the scene is probably not flat, or repeats itself"
                        : "the camera probably moved between them, or the scene changed or repeats itself";
}

// Neighbours of one scale can add up to a wedge, which no overlap shows.
void warn_of_drift(const Alignment& alignment, std::span<const std::string> names) {
  constexpr double zoom_step = 1.25;
  constexpr double max_drift = 1.5;
  const std::vector<Camera>& cameras = alignment.cameras;
  const auto scale = [&](const Camera& camera) { return scale_of(camera.pose); };
  const auto is_zoomed = [&](const Overlap& overlap) {
    return std::abs(std::log(scale(cameras[overlap.a]) / scale(cameras[overlap.b]))) > std::log(zoom_step);
  };
  const auto [least, most] = std::ranges::minmax_element(cameras, {}, scale);
  if (scale(*most) < max_drift * scale(*least) || std::ranges::any_of(alignment.overlaps, is_zoomed)) return;
  warn("scale_drift",
       "{} is shown at {:.1f} times the scale of {}; unless the camera's distance changed that much, the "
       "mosaic is distorted",
       names[most - cameras.begin()], scale(*most) / scale(*least), names[least - cameras.begin()]);
}

}  // namespace

void judge_alignment(const Alignment& alignment, const AlignmentProblem& problem,
                     std::span<const ViewHints* const> hints, std::span<const std::string> names) {
  std::vector<JudgedOverlap> overlaps = judge_overlaps(alignment.cameras, problem, hints);
  std::erase_if(overlaps, [](const JudgedOverlap& overlap) { return overlap.finding == Finding::unknown; });
  const auto sound = std::ranges::count(overlaps, Finding::sound, &JudgedOverlap::finding);
  // A person who placed points has seen the photos, and is only warned.
  const bool is_manual = std::ranges::any_of(
      problem.geometries, [](const TwoViewGeometry& pair) { return !pair.manual.empty(); });
  if (fits_no_model(overlaps) && !is_manual) {
    const JudgedOverlap& first = *std::ranges::find(overlaps, Finding::wrong, &JudgedOverlap::finding);
    fail<NoAnswerError>(
        "the photos share detail, but no model fits them: {} of {} overlaps disagree, such as that of {} and "
        "{}; {}",
        std::ssize(overlaps) - sound, overlaps.size(), names[first.a], names[first.b],
        likely_cause(alignment.cameras[0], problem));
  }
  const bool is_forced = problem.lens != Lens::automatic || problem.model == Model::flat;
  const std::string advice = is_forced ? "; " + likely_cause(alignment.cameras[0], problem) : "";
  for (const JudgedOverlap& overlap : overlaps) {
    if (overlap.finding == Finding::sound) continue;
    const auto [first, second] = std::minmax(names[overlap.a], names[overlap.b]);
    warn("doubtful_overlap", "{} and {}: {}{}", first, second,
         overlap.sums.count > 0 ? "they disagree where they overlap, so look at their seam"
                                : "they share much detail but are placed apart; the scene may repeat itself, "
                                  "or a circle may not have closed",
         advice);
  }
  if (alignment.cameras[0].is_flat) warn_of_drift(alignment, names);
}

}  // namespace pixmoor
