// Python bindings for finding a part and inspecting it.
#include "call.h"
#include "parts.h"
#include "pixmoor/compare.h"
#include "pixmoor/inspection.h"
#include "records.h"
#include "sampling.h"

namespace pixmoor::python {

/// A filter's weights. People write them as whole numbers, which NumPy stores as int64.
struct FilterKernel : In {
  using In::In;
};

}  // namespace pixmoor::python

template <>
struct nanobind::detail::type_caster<pixmoor::python::FilterKernel> {
  NB_TYPE_CASTER(pixmoor::python::FilterKernel, const_name("pixmoor.ArrayLike"))
  bool from_python(handle source, uint32_t, cleanup_list* cleanup) noexcept {
    try {
      const module_ numpy = module_::import_("numpy");
      object weights = isinstance(source, numpy.attr("ndarray")) ? numpy.attr("asarray")(source, "float32")
                                                                 : borrow(source);
      value = pixmoor::python::FilterKernel(weights);
      cleanup->append(weights.release().ptr());
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
};

namespace pixmoor::python {
namespace {

/// As Differences, with arrays that know their device.
struct FoundDifferences {
  RigidAlignment alignment;
  std::vector<ConnectedComponent> regions;
  Array aligned;
  Array labels;
};

void bind_edges_and_components(nb::module_& module) {
  def_operator(
      module, "filter_2d",
      [](Stream& on, In& source, FilterKernel& kernel, std::pair<int, int> anchor, double offset,
         Border border, bool as_float, Out& out) {
        return filter_2d(on, source.on(on), kernel.on(on),
                         {anchor.first, anchor.second, offset, border, as_float}, out.on(on));
      },
      "source"_a, "kernel"_a, nb::kw_only(), "anchor"_a = std::pair(-1, -1), "offset"_a = 0.0,
      "border"_a = Border::reflect_101, "as_float"_a = false, "out"_a = nb::none(),
      "Correlates each channel with a kernel, as cv2.filter2D. One that is not NumPy's must be of floats. "
      "`anchor` is its (x, y) that lies on the pixel.");
  def_operator(
      module, "canny",
      [](Stream& on, In& source, double low, double high, int size, bool l2_gradient, Out& out) {
        return canny(on, source.on(on), low, high, {size, l2_gradient}, out.on(on));
      },
      "source"_a, "low"_a, "high"_a, nb::kw_only(), "size"_a = 3, "l2_gradient"_a = false,
      "out"_a = nb::none(), "Canny's edges of uint8, as 0 and 255. The Sobel filter's size is 3, 5 or 7.");
  def_operator(
      module, "connected_components",
      [](Stream& on, In& mask, int connectivity, Out& out) {
        return connected_components(on, mask.on(on), connectivity, out.on(on));
      },
      "mask"_a, nb::kw_only(), "connectivity"_a = 8, "out"_a = nb::none(),
      "Labels what is not 0 as int32, from 1 in the raster order of each component's first pixel.");
  using Component = ConnectedComponent;
  def_record<Component>(
      module, "ConnectedComponent", "A label's bounding box, area and centroid, in pixels.",
      field("label", &Component::label), field("x", &Component::x), field("y", &Component::y),
      field("width", &Component::width), field("height", &Component::height), field("area", &Component::area),
      field("centroid_x", &Component::centroid_x), field("centroid_y", &Component::centroid_y));
  def_operator(
      module, "component_statistics",
      [](Stream& on, In& labels) { return component_statistics(on, labels.on(on)); }, "labels"_a,
      nb::kw_only(), "Measures each label above 0 that occurs, in their order. Waits.");
}

void bind_correlations(nb::module_& module) {
  def_operator(
      module, "match_template",
      [](Stream& on, In& image, In& pattern, Out& out) {
        return match_template(on, image.on(on), pattern.on(on), out.on(on));
      },
      "image"_a, "pattern"_a, nb::kw_only(), "out"_a = nb::none(),
      "The scores of cv2.TM_CCOEFF_NORMED, for each place of the pattern's top left pixel.");
  def_record<ScorePeak>(module, "ScorePeak", "A local maximum, placed to a fraction of a pixel.",
                        field("x", &ScorePeak::x), field("y", &ScorePeak::y),
                        field("score", &ScorePeak::score));
  const auto def_finder = [&](const char* name, auto body, const char* doc, const auto&... names) {
    def_operator(module, name, body, names..., nb::kw_only(), "least_score"_a = PeakOptions().least_score,
                 "max_count"_a = 0, "least_distance"_a = 0.0, doc);
  };
  def_finder(
      "find_peaks",
      [](Stream& on, In& scores, double least_score, int max_count, double least_distance) {
        return find_peaks(on, scores.on(on), {least_score, max_count, least_distance});
      },
      "The local maxima of float32, best first. A `max_count` of 0 gives all. Waits.", "scores"_a);
  def_finder(
      "find_template",
      [](Stream& on, In& image, In& pattern, double least_score, int max_count, double least_distance) {
        return find_template(on, image.on(on), pattern.on(on), {least_score, max_count, least_distance});
      },
      "Where the pattern's top left pixel lies, for each repeat, best first. They are at least "
      "`least_distance` "
      "apart, or else half the pattern. Waits.",
      "image"_a, "pattern"_a);
  def_record<PhaseShift>(
      module, "PhaseShift", "A shift in pixels.", field("x", &PhaseShift::x), field("y", &PhaseShift::y),
      field("response", &PhaseShift::response, "Near 1 for a pure shift, and 0 for unrelated pictures."));
  def_operator(
      module, "phase_correlate",
      [](Stream& on, In& a, In& b, bool hann_window) {
        return phase_correlate(on, a.on(on), b.on(on), hann_window);
      },
      "a"_a, "b"_a, nb::kw_only(), "hann_window"_a = true,
      "How far what `a` shows has moved in `b`, as cv2.phaseCorrelate. Waits.");
}

using CameraMatrix = Matrix<3>;

PinholeIntrinsics pinhole_of(const std::optional<CameraMatrix>& matrix) {
  if (!matrix) return {};
  const CameraMatrix& k = *matrix;
  if (k[1] != 0 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
    fail<InputError>("a camera matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]");
  return {k[0], k[4], k[2], k[5]};
}

FisheyeIntrinsics fisheye_of(const CameraMatrix& matrix, const Distortion& d) {
  if (d[4] != 0 || d[5] != 0 || d[6] != 0 || d[7] != 0)
    fail<InputError>("a fisheye's distortion is k1, k2, k3 and k4");
  const auto [fx, fy, cx, cy] = pinhole_of(matrix);
  return {fx, fy, cx, cy, {d[0], d[1], d[2], d[3]}};
}

void bind_fisheyes(nb::module_& module) {
  def_operator(
      module, "fisheye_undistortion_map",
      [](Stream& on, const CameraMatrix& camera, const Distortion& distortion, Size size,
         const std::optional<CameraMatrix>& view, Out& out) {
        return fisheye_undistortion_map(on, fisheye_of(camera, distortion), size, pinhole_of(view),
                                        out.on(on));
      },
      "camera"_a, "distortion"_a, "size"_a, "view"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(),
      "The map with which remap undistorts, from cv2.fisheye's K and D. `view` is the result's K.");
  def_sampler(
      module, "undistort_fisheye",
      [](Stream& on, In& source, const CameraMatrix& camera, const Distortion& distortion,
         const std::optional<CameraMatrix>& view, Interpolation interpolation, Border border,
         const Fill& fill, Out& out) {
        return undistort_fisheye(on, source.on(on), fisheye_of(camera, distortion), pinhole_of(view),
                                 sampling_of(interpolation, border, fill), out.on(on));
      },
      "Undistorts by cv2.fisheye's K and D. `view` is the result's K, and without it the camera's.",
      "source"_a, "camera"_a, "distortion"_a, "view"_a = nb::none());
}

void bind_differences(nb::module_& module) {
  def_record<RigidAlignment>(
      module, "RigidAlignment", "The motion that takes a reference picture onto another.",
      field("shift_x", &RigidAlignment::shift_x, "Of the reference's centre, in pixels."),
      field("shift_y", &RigidAlignment::shift_y),
      field("degrees", &RigidAlignment::degrees, "Clockwise on the screen."),
      field("correlation", &RigidAlignment::correlation, "Below about 0.5 they do not show the same thing."),
      field<Matrix<2>>("matrix", &RigidAlignment::matrix,
                       "From the picture to the reference, as warp_affine takes it."));
  const DifferenceOptions usual;
  def_operator(
      module, "align_rigidly",
      [](Stream& on, In& reference, In& picture, double max_degrees) {
        return align_rigidly(on, reference.on(on), picture.on(on), max_degrees);
      },
      "reference"_a, "picture"_a, nb::kw_only(), "max_degrees"_a = usual.max_degrees,
      "Finds the shift and the turn between them, to a fraction of a pixel. Waits.");
  nb::class_<FoundDifferences> type(module, "Differences",
                                    "What differs between two pictures, in the reference's frame.");
  def_fields<FoundDifferences>(
      type, field("alignment", &FoundDifferences::alignment),
      field("regions", &FoundDifferences::regions, "The largest first."),
      field("aligned", &FoundDifferences::aligned, "The picture, moved onto the reference."),
      field("labels", &FoundDifferences::labels, "Each region's pixels have its label."));
  def_operator(
      module, "find_differences",
      [](Stream& on, In& reference, In& picture, double threshold, double tolerance, int least_area,
         double max_degrees, double data_range) {
        const auto [alignment, regions, aligned, labels] =
            find_differences(on, reference.on(on), picture.on(on),
                             {threshold, tolerance, least_area, max_degrees, data_range});
        return FoundDifferences{alignment, regions, {aligned, on.device()}, {labels, on.device()}};
      },
      "reference"_a, "picture"_a, nb::kw_only(), "threshold"_a = usual.threshold,
      "tolerance"_a = usual.tolerance, "least_area"_a = usual.least_area, "max_degrees"_a = usual.max_degrees,
      "data_range"_a = 0.0,
      "Aligns them, and finds the regions that differ by `threshold` of white, more than an edge that is "
      "`tolerance` pixels out of place would. Waits.");
}

}  // namespace

void bind_inspection(nb::module_& module) {
  bind_edges_and_components(module);
  bind_correlations(module);
  bind_fisheyes(module);
  bind_differences(module);
}

}  // namespace pixmoor::python
