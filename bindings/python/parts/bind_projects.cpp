// Python bindings for the results of alignment: layouts, projects and rigs.
#include "gil.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

void bind_camera(nb::module_& module) {
  def_record<PhotoMask>(
      module, "PhotoMask",
      "A part of a photo to remove or to keep: a brush stroke, or with a radius of 0 a polygon.",
      field("kind", &PhotoMask::kind), field("points", &PhotoMask::points),
      field("radius_px", &PhotoMask::radius_px));
  def_record<Framing>(
      module, "Framing", "The view that is rendered, in degrees. project.h explains the fields.",
      field("projection", &Framing::projection), field("yaw", &Framing::yaw), field("pitch", &Framing::pitch),
      field("roll", &Framing::roll), field("fov", &Framing::fov), field("size", &Framing::size),
      field("window", &Framing::window), field("compression", &Framing::compression),
      field("crop", &Framing::crop), field("fill", &Framing::fill));
  def_record<PlacedPhoto>(
      module, "Camera",
      "A photo's place. Its axes are x right, y down, z forward, and its pixels those of the upright photo.",
      field("name", &PlacedPhoto::name),
      field("index", &PlacedPhoto::index, "Among the photos that were given."),
      field("width", &PlacedPhoto::width), field("height", &PlacedPhoto::height),
      field("lens", &PlacedPhoto::lens),
      field("distortion", &PlacedPhoto::distortion,
            "A point at r half diagonals appears at r * (1 + distortion * r * r)."),
      field("odd_distortion", &PlacedPhoto::odd_distortion, "The terms in r and in r cubed."),
      field("centre_offset", &PlacedPhoto::centre_offset),
      field("focal_px", &PlacedPhoto::focal_px, "In the rotation model."),
      field<Matrix<3>>("rotation", &PlacedPhoto::rotation,
                       "In the rotation model: from the camera's frame to the panorama's."),
      field<Matrix<3>>("homography", &PlacedPhoto::homography,
                       "In the flat model: from pixels to the scene's plane."),
      field("circle_radius_px", &PlacedPhoto::circle_radius_px,
            "Only pixels this near the optical centre are used. With 0, a fisheye is used up to 90 degrees."),
      field("displacement", &PlacedPhoto::displacement,
            "None, or (rows, columns, 2) offsets in pixels that span the photo, and move where it is read."),
      field("masks", &PlacedPhoto::masks), field("is_shown", &PlacedPhoto::is_shown));
}

}  // namespace

void bind_projects(nb::module_& module) {
  using Path = std::filesystem::path;
  const auto released = nb::call_guard<WithoutGil>();
  bind_camera(module);
  def_record<Overlap>(module, "Overlap", "Two cameras that share matches, by their places in the list.",
                      field("a", &Overlap::a), field("b", &Overlap::b), field("matches", &Overlap::matches),
                      field("rms_px", &Overlap::rms_px));
  const auto def_layout = [&]<class Record>(const Record& /*kind*/, const char* name, const char* doc,
                                            const auto&... more) {
    return def_record<Record>(
        module, name, doc, field("model", &Layout::model),
        field("rms_px", &Layout::rms_px, "The reprojection error, in the photos' pixels."),
        field("cameras", &Layout::photos), field("overlaps", &Layout::overlaps), more...);
  };
  def_layout(Layout(), "Layout", "The photos of one panorama.",
             field("control_points", &Layout::control_points, "To optimise again, put them in a MatchGraph."),
             field("photometry", &Layout::photometry, "If it is None, a render finds its own."),
             field("seams", &Layout::seams, "If it is None, a render finds its own."),
             field("framing", &Layout::framing, "If it is None, the view faces the middle of the photos."),
             field("exposure_mode", &Layout::exposure_mode, "An option other than auto takes its place."),
             field("stops", &Layout::stops, "Brightens the whole panorama."));
  def_record<LeftOut>(module, "LeftOut", "A photo that is in no panorama.", field("name", &LeftOut::name),
                      field("reason", &LeftOut::reason),
                      field("index", &LeftOut::index, "-1 for a file that was not read."));
  def_record<ViewHints>(module, "ViewHints", "What is known of a view beside its control points.",
                        field("preview", &ViewHints::preview,
                              "None, or the whole photo, small and grey; 0 where it is hidden."),
                        field("taken", &ViewHints::taken),
                        field("gimbal_degrees", &ViewHints::gimbal_degrees));
  def_record<MatchGraph>(module, "MatchGraph", "Photos and the points that they share.",
                         field("cameras", &MatchGraph::photos,
                               "Their poses are not used, and a focal length other than 0 is a hint."),
                         field("pairs", &MatchGraph::pairs), field("left_out", &MatchGraph::left_out),
                         field("feature_counts", &MatchGraph::feature_counts),
                         field("ranks", &MatchGraph::ranks, "The order in which the photos are optimised."),
                         field("hints", &MatchGraph::hints, "Empty, or one for each camera."),
                         field("is_tiled", &MatchGraph::is_tiled, "The photos differ by shifts alone."),
                         field("stacked_on", &MatchGraph::stacked_on,
                               "For each photo of a bracket, the one that stands for its stack; else -1."));
  def_record<Project>(
      module, "Project", "All that is needed to render photos again.",
      field("layouts", &Project::layouts, "That of most photos first."),
      field("left_out", &Project::left_out),
      field("projection", &Project::projection, "Used if no framing and no option names one."))
      .def_static("load", Project::load, "path"_a, released, "Reads pixmoor's JSON, or a Hugin .pto.")
      .def("save", &Project::save, "path"_a, released,
           "Writes JSON, with the photos' paths relative to the file.")
      .def(
          "with_photos",
          [](Project self, const std::vector<Path>& files) {
            std::vector<Path> paths = self.use_photos(files);
            return std::pair(std::move(self), std::move(paths));
          },
          "files"_a = std::vector<Path>(),
          "The project with other photos from the same positions, or else with its own, and the paths to "
          "give a Stitcher.");

  def_record<RigCameraLook>(module, "RigCameraLook", "How a rig shows one camera.",
                            field("vignetting", &RigCameraLook::vignetting),
                            field("seam", &RigCameraLook::seam,
                                  "None, or a small picture that is 0 where another camera is shown."));
  def_layout(Rig(), "Rig", "Cameras that are fixed to each other, in the order of their inputs.",
             field("looks", &Rig::looks))
      .def_static("load", Rig::load, "path"_a, released, "Reads its JSON.")
      .def("save", &Rig::save, "path"_a, released, "Writes it as JSON.");
}

}  // namespace pixmoor::python
