// The options and the results of a stitch's stages. stage_options.h and project.h explain their fields.
#include "parts.h"
#include "records.h"

namespace pixmoor::python {

void bind_stage_options(nb::module_& module) {
  def_record<DetectorOptions>(module, "DetectorOptions",
                              "How many features to find in a photo, and at what size.",
                              field("working_pixels", &DetectorOptions::working_pixels),
                              field("max_features", &DetectorOptions::max_features),
                              field("contrast_threshold", &DetectorOptions::contrast_threshold),
                              field("fast_threshold", &DetectorOptions::fast_threshold));
  def_record<MatchingOptions>(
      module, "MatchingOptions", "For Stitcher.match. Thresholds of distance are in diagonals of the photo.",
      field("detector", &MatchingOptions::detector),
      field("rescue_detector", &MatchingOptions::rescue_detector),
      field("exhaustive_limit", &MatchingOptions::exhaustive_limit),
      field("inlier_threshold", &MatchingOptions::inlier_threshold),
      field("fisheye_inlier_threshold", &MatchingOptions::fisheye_inlier_threshold),
      field("min_photometric_score", &MatchingOptions::min_photometric_score),
      field("min_photometric_score_if_static", &MatchingOptions::min_photometric_score_if_static),
      field("sufficient_coverage", &MatchingOptions::sufficient_coverage));
  def_record<RefineMask>(module, "RefineMask", "Which intrinsics bundle adjustment may change.",
                         field("focal", &RefineMask::focal), field("distortion", &RefineMask::distortion),
                         field("odd_distortion", &RefineMask::odd_distortion),
                         field("centre", &RefineMask::centre));
  def_record<OptimiseOptions>(
      module, "OptimiseOptions", "For Stitcher.optimise. Errors are in diagonals of the photo.",
      field("refine", &OptimiseOptions::refine),
      field("fuller_model_cost_ratio", &OptimiseOptions::fuller_model_cost_ratio),
      field("max_consistent_error", &OptimiseOptions::max_consistent_error),
      field("max_loop_error", &OptimiseOptions::max_loop_error),
      field("match_cutoff", &OptimiseOptions::match_cutoff),
      field("zoom_cost_ratio", &OptimiseOptions::zoom_cost_ratio),
      field("prior_strength", &OptimiseOptions::prior_strength),
      field("perspective_error_ratio", &OptimiseOptions::perspective_error_ratio),
      field("poor_fit", &OptimiseOptions::poor_fit), field("max_rounds", &OptimiseOptions::max_rounds),
      field("converged_degrees", &OptimiseOptions::converged_degrees),
      field("min_agreement", &OptimiseOptions::min_agreement));
  def_record<PhotometryOptions>(module, "PhotometryOptions", "For Stitcher.estimate_photometry.",
                                field("samples_per_overlap", &PhotometryOptions::samples_per_overlap),
                                field("min_level", &PhotometryOptions::min_level),
                                field("gain_prior", &PhotometryOptions::gain_prior),
                                field("white_balance_prior", &PhotometryOptions::white_balance_prior),
                                field("vignetting_prior", &PhotometryOptions::vignetting_prior));
  def_record<SeamOptions>(
      module, "SeamOptions", "For Stitcher.find_seams.", field("max_passes", &SeamOptions::max_passes),
      field("blend_radius", &SeamOptions::blend_radius), field("edge_cost", &SeamOptions::edge_cost),
      field("clipped_cost", &SeamOptions::clipped_cost), field("max_repairs", &SeamOptions::max_repairs));
  def_record<RenderOptions>(module, "RenderOptions",
                            "For Stitcher.render. With `linear`, the panorama is float16 in linear light.",
                            field("bands", &RenderOptions::bands), field("linear", &RenderOptions::linear),
                            field("white_fraction", &RenderOptions::white_fraction));
}

void bind_stage_results(nb::module_& module) {
  def_record<ControlPoint>(module, "ControlPoint",
                           "One point of the scene in two photos. Two or more manual ones join their photos.",
                           field("a", &ControlPoint::a), field("b", &ControlPoint::b),
                           field("kind", &ControlPoint::kind), field("sigma_px", &ControlPoint::sigma_px),
                           field("ambiguity", &ControlPoint::ambiguity));
  def_record<PhotoPair>(
      module, "PhotoPair", "The control points of two cameras, by their places in the list.",
      field("a", &PhotoPair::a), field("b", &PhotoPair::b), field("points", &PhotoPair::points),
      field("photometric_score", &PhotoPair::photometric_score));
  def_record<Exposure>(
      module, "Exposure", "What is undone in a photo, in linear light.",
      field("gain", &Exposure::gain, "Of red, green and blue."), field("vignetting", &Exposure::vignetting),
      field("local_gain", &Exposure::local_gain, "Further factors for this part of the panorama."));
  def_record<ResponseCurve>(
      module, "ResponseCurve",
      "A value v from 0 to 1 stands for the light ((v + offset) / (1 + offset)) ** gamma.",
      field("gamma", &ResponseCurve::gamma), field("offset", &ResponseCurve::offset),
      field("shoulder", &ResponseCurve::shoulder,
            "How much the camera has compressed the values above 0.5."));
  const char* checksum =
      "Of what it was found from. If that has changed, it is found anew; with 0 it is always used.";
  def_record<Photometry>(module, "Photometry", "The exposure of each photo of a layout.",
                         field("exposures", &Photometry::exposures), field("response", &Photometry::response),
                         field("checksum", &Photometry::checksum, checksum));
  def_record<Seams>(
      module, "Seams", "Which photo is shown where.",
      field("labels", &Seams::labels,
            "A small picture of the uncropped panorama: places in the list of cameras, or -1."),
      field("projection", &Seams::projection), field("extent", &Seams::extent),
      field<Matrix<3>>("orientation", &Seams::orientation), field("checksum", &Seams::checksum, checksum),
      field("warps", &Seams::warps, "Empty, or for each camera None or a grid like its `displacement`."));
  def_record<SeamStep>(
      module, "SeamStep", "A place where detail does not meet across a seam, in the panorama's pixels.",
      field("x", &SeamStep::x), field("y", &SeamStep::y), field("step_px", &SeamStep::step_px));
}

}  // namespace pixmoor::python
