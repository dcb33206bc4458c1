// Geometric and photometric verification of an image pair. After the inlier test of match_graph.h, the
// overlap's cells that have no inliers are compared in the previews, by a normalised correlation of their
// gradients g:
//   photometric_score = sum(2 g_a g_b + noise) / sum(g_a^2 + g_b^2 + noise).
#include "stitch/matching/verification.h"

#include <utility>

#include "estimators/fisheye_rotation.h"
#include "pixmoor/features.h"
#include "stitch/views/overlap_agreement.h"

namespace pixmoor {
namespace {

double inlier_threshold(const Camera& camera, const MatchingOptions& options) {
  return std::max(2.0, options.inlier_threshold * camera.diagonal());
}

struct TwoViewModel {
  std::vector<int> inliers;
  PixelMap a_to_b;
};

/// The models that have enough inliers, the likelier first.
std::vector<TwoViewModel> models_of(std::span<const Correspondence> matches, const Camera& a, const Camera& b,
                                    Lens lens, const MatchingOptions& options) {
  std::vector<TwoViewModel> models;
  const double threshold = inlier_threshold(b, options);
  if (auto found = verify_overlap(matches, {a.width, a.height}, {b.width, b.height}, threshold))
    models.push_back(
        {std::move(found->inliers), [matrix = found->a_to_b](Point at) { return transform(matrix, at); }});
  const bool is_expected = is_fisheye(a.lens) || is_fisheye(b.lens);
  const std::size_t explained = models.empty() ? 0 : models[0].inliers.size();
  if (lens == Lens::rectilinear || (!is_expected && 2 * explained >= matches.size())) return models;

  // Where nothing points to a fisheye, it must win without a wider threshold, which would let in parallax.
  const double wider = std::max(threshold, options.fisheye_inlier_threshold * b.diagonal());
  auto found = verify_fisheye_overlap(matches, a, b,
                                      is_expected      ? wider
                                      : models.empty() ? std::sqrt(wider * threshold)
                                                       : threshold);
  if (!found) return models;
  const bool is_likelier =
      static_cast<double>(found->inliers.size()) > (is_expected ? 1 : 1.2) * static_cast<double>(explained);
  models.insert(is_likelier ? models.begin() : models.end(),
                {std::move(found->inliers), [cameras = std::move(found->cameras)](Point at) {
                   return cameras[1].project(cameras[0].ray(at));
                 }});
  return models;
}

/// The pair's photometric score, unless the pictures contradict the model.
std::optional<double> score_of(const TwoViewModel& model, std::span<const Correspondence> matches,
                               const View& a, const View& b, const MatchingOptions& options) {
  OverlapAgreement cells =
      compare_overlap(a.camera, a.hints.preview, b.camera, b.hints.preview, model.a_to_b);
  const double whole_correlation = total_of(cells).correlation();
  const auto count_cells = [&] {
    return static_cast<double>(std::ranges::count_if(cells, &GradientSums::count));
  };
  const double overlapping = count_cells();
  std::size_t still = 0;
  std::size_t near = 0;
  for (const int inlier : model.inliers) {
    cells.at(cell_of(a.camera, matches[inlier].a)) = {};
    still += is_static(matches[inlier]) ? 1 : 0;
    near += squared_distance(matches[inlier].a, matches[inlier].b) < std::pow(0.03 * a.camera.diagonal(), 2)
                ? 1
                : 0;
  }
  const double coverage = overlapping > 0 ? 1 - count_cells() / overlapping : 1;
  const GradientSums rest = total_of(cells);
  const double noise = 0.02 * (rest.count + 1);
  const double score = (2 * rest.products + noise) / (rest.energy_a + rest.energy_b + noise);

  // Dust and hot pixels stay in place all over the frame, but leave the scenes unlike.
  constexpr double min_static_correlation = 0.5;
  if (2 * still > model.inliers.size() && whole_correlation < min_static_correlation) return std::nullopt;
  // A letterhead moves a little from page to page, and the lines of text under it agree in part.
  const double least_score =
      2 * near <= model.inliers.size()
          ? options.min_photometric_score
          : options.min_photometric_score_if_static * (3 - 2 * coverage / options.sufficient_coverage);
  if (coverage < options.sufficient_coverage && score < least_score) return std::nullopt;
  return std::lerp(std::max(score, options.min_photometric_score), 1.0, coverage);
}

}  // namespace

void verify(TwoViewGeometry& geometry, const View& a, const View& b, Lens lens,
            const MatchingOptions& options) {
  const auto is_on_rim = [](Point point, const Camera& camera) {
    return camera.circle_radius > 0 &&
           std::sqrt(squared_distance(point, camera.centre())) > camera.circle_radius;
  };
  std::erase_if(geometry.matches, [&](const Correspondence& match) {
    return is_on_rim(match.a, a.camera) || is_on_rim(match.b, b.camera);
  });
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::vector<TwoViewModel> models = models_of(geometry.matches, a.camera, b.camera, lens, options);
    if (models.empty()) {
      // A stamp that is too small to pass for an overlap can still outvote a thin one.
      if (std::cmp_less(std::ranges::count_if(geometry.matches, is_static), min_inliers)) return;
      std::erase_if(geometry.matches, is_static);
      continue;
    }
    for (const TwoViewModel& model : models) {
      const std::optional<double> score = score_of(model, geometry.matches, a, b, options);
      if (!score) continue;
      geometry.inliers = model.inliers;
      geometry.photometric_score = *score;
      return;
    }
    for (auto inlier = models[0].inliers.rbegin(); inlier != models[0].inliers.rend(); ++inlier)
      geometry.matches.erase(geometry.matches.begin() + *inlier);
  }
}

void keep_guided_matches(TwoViewGeometry& geometry, const View& b, const MatchingOptions& options) {
  const double max_ratio = MatchOptions().ratio;
  std::vector<Correspondence> kept;
  std::ranges::copy_if(geometry.matches, std::back_inserter(kept),
                       [&](const Correspondence& match) { return match.ambiguity < max_ratio; });
  const double threshold = inlier_threshold(b.camera, options);
  if (const std::optional<Homography> guide = find_homography(kept, threshold)) {
    for (Correspondence match : geometry.matches) {
      const std::optional<Point> expected = transform(guide->a_to_b, match.a);
      if (match.ambiguity < max_ratio || !expected ||
          squared_distance(*expected, match.b) > threshold * threshold)
        continue;
      match.ambiguity = 0.9 * max_ratio;  // fitting the homography counts as passing the ratio test
      kept.push_back(match);
    }
  }
  geometry.matches = std::move(kept);
}

}  // namespace pixmoor
