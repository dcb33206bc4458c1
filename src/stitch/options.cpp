#include "stitch/options.h"

#include "base/fail.h"
#include "imgproc/arguments.h"
#include "pixmoor/names.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

void require_valid(const MatchingOptions& options) {
  for (const DetectorOptions& detector : {options.detector, options.rescue_detector}) {
    require_within(detector.working_pixels, 1e3, 6e7, "working_pixels");
    require_within(detector.max_features, 10, 1e5, "max_features");
    require_within(detector.contrast_threshold, 0, 1, "contrast_threshold");
    require_within(detector.fast_threshold, 1, 254, "fast_threshold");
  }
  require_within(options.exhaustive_limit, 2, 5000, "exhaustive_limit");
  require_within(options.inlier_threshold, 0, 1, "inlier_threshold");
  require_within(options.fisheye_inlier_threshold, 0, 1, "fisheye_inlier_threshold");
  require_within(options.min_photometric_score, -1, 1, "min_photometric_score");
  require_within(options.min_photometric_score_if_static, -1, 1, "min_photometric_score_if_static");
  require_within(options.sufficient_coverage, 0, 1, "sufficient_coverage");
}

void require_valid(const OptimiseOptions& options) {
  require_within(options.max_consistent_error, 1e-6, 10, "max_consistent_error");
  require_within(options.max_loop_error, 0, 10, "max_loop_error");
  require_within(options.match_cutoff, 1e-6, 10, "match_cutoff");
  require_within(options.zoom_cost_ratio, 0, 1e9, "zoom_cost_ratio");
  require_within(options.prior_strength, 0, 10, "prior_strength");
  require_within(options.perspective_error_ratio, 0, 1, "perspective_error_ratio");
  require_within(options.fuller_model_cost_ratio, 0, 1, "fuller_model_cost_ratio");
  require_within(options.min_agreement, -1, 1, "min_agreement");
  require_within(options.poor_fit, 1e-6, 10, "poor_fit");
  require_within(options.max_rounds, 1, 100, "max_rounds");
  require_within(options.converged_degrees, 0, 180, "converged_degrees");
}

void require_valid(const PhotometryOptions& options) {
  require_within(options.samples_per_overlap, 1, 1e6, "samples_per_overlap");
  require_within(options.min_level, 1, 255, "min_level");
  require_within(options.gain_prior, 1e-9, 1e9, "gain_prior");
  require_within(options.white_balance_prior, 0, 1e9, "white_balance_prior");
  for (const double prior : options.vignetting_prior) require_within(prior, 1e-9, 1e9, "vignetting_prior");
}

void require_valid(const SeamOptions& options) {
  require_within(options.max_passes, 0, 100, "max_passes");
  require_within(options.max_repairs, 0, 100, "max_repairs");
  require_within(options.blend_radius, 0, 100, "blend_radius");
  require_within(options.edge_cost, 0, 1e4, "edge_cost");
  require_within(options.clipped_cost, 0, 1e4, "clipped_cost");
}

void require_valid_tile_hints(const StitchOptions& options) {
  const auto [columns, rows] = options.grid;
  const bool has_grid = columns != 0 || rows != 0;
  if (has_grid && std::min(columns, rows) < 1)
    fail<InputError>("`grid` is {}x{}; expected at least one column and one row", columns, rows);
  if (!has_grid && options.positions.empty()) return;
  const char* hint = has_grid ? "`grid`" : "`positions`";
  if (options.model == Model::rotation || needs_rotation(options))
    fail<InputError>("{} is for the tiles of a flat scene, which has only the planar projection", hint);
  if (options.lens != Lens::automatic && options.lens != Lens::rectilinear)
    fail<InputError>("{} cannot be used with `lens` {}", hint, name_of(options.lens));
}

}  // namespace

void require_valid(const StitchOptions& options) {
  if (options.width < 0) fail<InputError>("the width is {}; expected 0 or more", options.width);
  if (options.full_sphere && options.projection != Projection::automatic &&
      options.projection != Projection::spherical) {
    fail<InputError>("`full_sphere` is spherical, and cannot be {}", name_of(options.projection));
  }
  if (options.full_sphere && options.crop)
    fail<InputError>("`full_sphere` is the whole image, and cannot be cut by `crop`");
  if (options.model == Model::flat && options.lens != Lens::automatic && options.lens != Lens::rectilinear)
    fail<InputError>("`model` flat cannot be used with `lens` {}", name_of(options.lens));
  if (options.full_sphere && options.fov[0] != 0)
    fail<InputError>("`full_sphere` is the whole image, and has no other `fov`");
  require_valid(Framing{.yaw = options.yaw.value_or(0),
                        .pitch = options.pitch.value_or(0),
                        .roll = options.roll.value_or(0),
                        .fov = options.fov});
  require_valid_tile_hints(options);
  require_valid(options.matching);
  require_valid(options.optimisation);
  require_valid(options.photometry);
  require_valid(options.seams);
  require_within(options.rendering.bands, 0, 8, "bands");
  require_within(options.rendering.white_fraction, 0, 1, "white_fraction");
}

}  // namespace pixmoor
