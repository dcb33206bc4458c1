// A small error of the matches proves little: it counts only the points that fit. So every overlap that the
// cameras imply is also compared in the previews, whether or not it has matches.
#include "stitch/registration/verdict.h"

#include <map>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/warn.h"
#include "estimators/flat_scene.h"
#include "pixmoor/names.h"
#include "stitch/registration/overlap_agreement.h"
#include "stitch/registration/predicted_pairs.h"

namespace pixmoor {
namespace {

enum class Finding : std::uint8_t { unknown, sound, doubtful };

struct JudgedOverlap {
  int a;
  int b;
  bool has_matches;
  Finding finding = Finding::unknown;
};

// Near things that shift, or things that move, spoil the correlation but not the matches; and repeated
// patterns the reverse. So a pair is doubtful only if neither speaks for it, or if its pictures are plainly
// unlike.
Finding finding_of(const GradientSums& sums, std::optional<double> error, const OptimiseOptions& options) {
  constexpr double least_detail = 12;
  const bool fits = error && *error < options.max_consistent_error;
  if (std::min(sums.energy_a, sums.energy_b) < least_detail) return fits ? Finding::sound : Finding::unknown;
  const bool fits_closely = error && *error < options.max_consistent_error / 3;
  return fits_closely || sums.correlation() >= (fits ? 0.5 : 1) * options.min_agreement ? Finding::sound
                                                                                        : Finding::doubtful;
}

std::vector<JudgedOverlap> judge_overlaps(std::span<const Camera> cameras, const AlignmentProblem& problem,
                                          std::span<const ViewHints* const> hints) {
  constexpr double least_share = 0.1;
  std::map<std::pair<int, int>, const TwoViewGeometry*> verified;
  for (const TwoViewGeometry& pair : problem.geometries) {
    if (!pair.inliers.empty()) verified[std::minmax(pair.a, pair.b)] = &pair;
  }
  std::vector<JudgedOverlap> overlaps;
  for (const auto [a, b, share] : overlapping_pairs(cameras, 0)) {
    if (const bool has_matches = verified.contains({a, b}); has_matches || share >= least_share)
      overlaps.push_back({a, b, has_matches});
  }
  parallel_for(static_cast<int>(overlaps.size()), [&](int i) {
    const int a = overlaps[i].a;
    const int b = overlaps[i].b;
    std::optional<double> error;
    if (const auto pair = verified.find({a, b}); pair != verified.end())
      error = median_error(cameras, sample_inliers(*pair->second, cameras));
    GradientSums sums;
    if (!hints.empty() && !(error && *error < problem.options.max_consistent_error / 3)) {
      const Matrix3 a_to_b = cameras[b].inverse_pose() * cameras[a].pose;
      sums = total_of(compare_overlap(
          cameras[a], hints[a]->preview, cameras[b], hints[b]->preview,
          [&](Point pixel) { return cameras[b].project_local(a_to_b * cameras[a].local_ray(pixel)); }));
    }
    overlaps[i].finding = finding_of(sums, error, problem.options);
  });
  return overlaps;
}

// Photos that have no matches but lie well beside a third are in their places. They differ by parallax or
// movement, which is the seams' business.
void excuse_corroborated(std::vector<JudgedOverlap>& overlaps, std::size_t camera_count) {
  std::vector<std::vector<int>> neighbours(camera_count);
  for (const JudgedOverlap& overlap : overlaps) {
    if (overlap.finding != Finding::sound) continue;
    neighbours[overlap.a].push_back(overlap.b);
    neighbours[overlap.b].push_back(overlap.a);
  }
  for (JudgedOverlap& overlap : overlaps) {
    const std::vector<int>& of_a = neighbours[overlap.a];
    if (overlap.finding == Finding::doubtful && !overlap.has_matches &&
        std::ranges::find_first_of(of_a, neighbours[overlap.b]) != of_a.end())
      overlap.finding = Finding::unknown;
  }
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
  std::vector<JudgedOverlap> doubtful = judge_overlaps(alignment.cameras, problem, hints);
  excuse_corroborated(doubtful, names.size());
  const auto sound = std::ranges::count(doubtful, Finding::sound, &JudgedOverlap::finding);
  std::erase_if(doubtful, [](const JudgedOverlap& overlap) { return overlap.finding != Finding::doubtful; });
  // A person who placed points has seen the photos, and is only warned.
  const bool is_manual = std::ranges::any_of(
      problem.geometries, [](const TwoViewGeometry& pair) { return !pair.manual.empty(); });
  if (std::ssize(doubtful) > sound && !is_manual) {
    fail<NoAnswerError>(
        "the photos share detail, but no model fits them: {} of {} overlaps disagree, such as that of {} and "
        "{}; {}",
        doubtful.size(), std::ssize(doubtful) + sound, names[doubtful[0].a], names[doubtful[0].b],
        likely_cause(alignment.cameras[0], problem));
  }
  for (const JudgedOverlap& overlap : doubtful)
    warn("doubtful_overlap", "{} and {}: they disagree where they overlap, so look at their seam",
         names[overlap.a], names[overlap.b]);
  if (alignment.cameras[0].is_flat) warn_of_drift(alignment, names);
}

}  // namespace pixmoor
