// Turns the C API's options of a stitch into the library's.
#include <string>
#include <tuple>

#include "stitch.h"

namespace pixmoor::c {
namespace {

// Each `paired` lists the fields of a C struct, and then their counterparts in the same order.

constexpr auto paired(const pixmoor_matching_options& given, MatchingOptions& ours) {
  DetectorOptions& first = ours.detector;
  DetectorOptions& rescue = ours.rescue_detector;
  return std::pair(
      std::tie(given.max_features, given.working_pixels, given.contrast_threshold, given.fast_threshold,
               given.rescue_max_features, given.rescue_working_pixels, given.rescue_contrast_threshold,
               given.rescue_fast_threshold, given.exhaustive_limit, given.inlier_threshold,
               given.fisheye_inlier_threshold, given.min_photometric_score,
               given.min_photometric_score_if_static, given.sufficient_coverage),
      std::tie(first.max_features, first.working_pixels, first.contrast_threshold, first.fast_threshold,
               rescue.max_features, rescue.working_pixels, rescue.contrast_threshold, rescue.fast_threshold,
               ours.exhaustive_limit, ours.inlier_threshold, ours.fisheye_inlier_threshold,
               ours.min_photometric_score, ours.min_photometric_score_if_static, ours.sufficient_coverage));
}

constexpr auto paired(const pixmoor_optimise_options& given, OptimiseOptions& ours) {
  return std::pair(
      std::tie(given.refine_focal, given.refine_distortion, given.refine_odd_distortion, given.refine_centre,
               given.max_rounds, given.converged_degrees, given.fuller_model_cost_ratio,
               given.max_consistent_error, given.max_loop_error, given.match_cutoff, given.zoom_cost_ratio,
               given.prior_strength, given.perspective_error_ratio, given.poor_fit, given.min_agreement),
      std::tie(ours.refine.focal, ours.refine.distortion, ours.refine.odd_distortion, ours.refine.centre,
               ours.max_rounds, ours.converged_degrees, ours.fuller_model_cost_ratio,
               ours.max_consistent_error, ours.max_loop_error, ours.match_cutoff, ours.zoom_cost_ratio,
               ours.prior_strength, ours.perspective_error_ratio, ours.poor_fit, ours.min_agreement));
}

constexpr auto paired(const pixmoor_photometry_options& given, PhotometryOptions& ours) {
  return std::pair(std::tie(given.samples_per_overlap, given.min_level, given.gain_prior,
                            given.white_balance_prior, given.vignetting_prior[0], given.vignetting_prior[1]),
                   std::tie(ours.samples_per_overlap, ours.min_level, ours.gain_prior,
                            ours.white_balance_prior, ours.vignetting_prior[0], ours.vignetting_prior[1]));
}

constexpr auto paired(const pixmoor_seam_options& given, SeamOptions& ours) {
  return std::pair(
      std::tie(given.max_passes, given.blend_radius, given.edge_cost, given.clipped_cost, given.max_repairs),
      std::tie(ours.max_passes, ours.blend_radius, ours.edge_cost, ours.clipped_cost, ours.max_repairs));
}

constexpr auto paired(const pixmoor_render_options& given, RenderOptions& ours) {
  return std::pair(std::tie(given.bands, given.linear, given.white_fraction),
                   std::tie(ours.bands, ours.linear, ours.white_fraction));
}

template <class Ours, class Theirs>
constexpr bool are_defaults_of(const Theirs& given) {
  Ours ours;
  const auto [from, to] = paired(given, ours);
  return from == to;
}
static_assert(are_defaults_of<MatchingOptions, pixmoor_matching_options>(PIXMOOR_MATCHING_DEFAULTS));
static_assert(are_defaults_of<OptimiseOptions, pixmoor_optimise_options>(PIXMOOR_OPTIMISE_DEFAULTS));
static_assert(are_defaults_of<PhotometryOptions, pixmoor_photometry_options>(PIXMOOR_PHOTOMETRY_DEFAULTS));
static_assert(are_defaults_of<SeamOptions, pixmoor_seam_options>(PIXMOOR_SEAM_DEFAULTS));
static_assert(are_defaults_of<RenderOptions, pixmoor_render_options>(PIXMOOR_RENDER_DEFAULTS));

template <class Ours, class Theirs>
Ours stage_options(const Theirs* options, const Theirs& defaults, const char* name) {
  const Theirs given = options_or(options, defaults, name);
  Ours ours;
  auto [from, to] = paired(given, ours);
  to = from;
  return ours;
}

}  // namespace

Lens lens_of(pixmoor_lens lens) {
  // C has numbers of its own, since a new lens model shifts the last two of the library's.
  constexpr std::array lenses{Lens::automatic, Lens::rectilinear,   Lens::fisheye,
                              Lens::equisolid, Lens::stereographic, Lens::dual_fisheye};
  return lenses[choice<int>(lens, PIXMOOR_LENS_DUAL_FISHEYE, "options.lens")];
}

StitchOptions stitch_options(const pixmoor_stitch_options* options) {
  const auto given = options_or(options, PIXMOOR_STITCH_DEFAULTS);
  const auto report = [progress = given.progress, user = given.user](std::string_view stage, double done) {
    if (progress != nullptr && progress(std::string(stage).c_str(), done, user) != 0)
      fail<Cancelled>("the progress callback cancelled the stitch");
  };
  return {.projection = choice(given.projection, Projection::transverse_mercator, "options.projection"),
          .full_sphere = given.full_sphere != 0,
          .width = given.width,
          .crop = given.crop != 0,
          .alpha = given.alpha != 0,
          .model = choice(given.model, Model::flat, "options.model"),
          .lens = given.fisheye != 0 && given.lens == PIXMOOR_AUTO ? Lens::fisheye : lens_of(given.lens),
          .features = choice(given.features, FeatureKind::orb, "options.features"),
          .masks = given.masks != nullptr ? given.masks : "",
          .max_memory_bytes = given.max_memory_bytes,
          .progress = report,
          .matching =
              stage_options<MatchingOptions>(given.matching, PIXMOOR_MATCHING_DEFAULTS, "options.matching"),
          .optimisation = stage_options<OptimiseOptions>(given.optimisation, PIXMOOR_OPTIMISE_DEFAULTS,
                                                         "options.optimisation"),
          .photometry = stage_options<PhotometryOptions>(given.photometry, PIXMOOR_PHOTOMETRY_DEFAULTS,
                                                         "options.photometry"),
          .seams = stage_options<SeamOptions>(given.seams, PIXMOOR_SEAM_DEFAULTS, "options.seams"),
          .rendering =
              stage_options<RenderOptions>(given.rendering, PIXMOOR_RENDER_DEFAULTS, "options.rendering"),
          .grid = std::to_array(given.grid),
          .positions = given.positions != nullptr ? given.positions : "",
          .parallax = choice(given.parallax, Parallax::off, "options.parallax"),
          .exposure = choice(given.exposure, ExposureMode::off, "options.exposure"),
          .keep_location = given.keep_location != 0,
          .yaw = optional_of(given.yaw),
          .pitch = optional_of(given.pitch),
          .roll = optional_of(given.roll),
          .fov = std::to_array(given.fov),
          .fill = given.fill != 0};
}

}  // namespace pixmoor::c
