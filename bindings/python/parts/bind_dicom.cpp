#include <fmt/format.h>

#include "base/fail.h"
#include "call.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Path = std::filesystem::path;

void warn_of(const DicomSeries& series, const char* code, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    warn({code, fmt::format("series {}: {}", series.number, warning)});
}

/// Issues the series' warnings, for the calls that read all its values.
DicomSeries with_warnings(DicomSeries series) {
  warn_of(series, "dicom_series", series.warnings);
  return series;
}

NumpyArray values_of(const DicomSeries& self, int time_point, const Progress& report) {
  const Image values = without_gil([&] { return read_values(with_warnings(self), time_point); }, report);
  const int slices = static_cast<int>(self.time_points[time_point].layout.slices.size());
  return NumpyArray(to_numpy(values, Axes::of_stack(values.shape(), slices)));
}

NumpyArray affine_of(const DicomSeries& self) {
  const VolumeLayout& layout = self.time_points.at(0).layout;
  const SliceSpacing spacing = slice_spacing(layout);
  for (std::size_t k = 0; k < layout.slices.size(); ++k) {
    if (length(spacing.origin + spacing.step * static_cast<double>(k) - layout.slices[k].origin) >
        0.05 * length(spacing.step))
      fail<InputError>("series {}: its slices are not evenly spaced, so use its layout's positions",
                       self.number);
  }
  const std::array columns{layout.column_step, layout.row_step, spacing.step, spacing.origin};
  std::array<double, 16> matrix{};
  for (std::size_t i = 0; i < 4; ++i)
    std::tie(matrix[i], matrix[4 + i], matrix[8 + i]) = std::tie(columns[i].x, columns[i].y, columns[i].z);
  matrix.back() = 1;
  return NumpyArray(matrix_to_numpy(matrix, 4));
}

NumpyArray mask_of(const Segment& self, const VolumeLayout& layout) {
  const Image mask = segment_mask(self, layout);
  return NumpyArray(to_numpy(mask, Axes::of_stack(mask.shape(), static_cast<int>(layout.slices.size()))));
}

void bind_records(nb::module_& module) {
  def_record<Diffusion>(module, "Diffusion", "The weighting of one volume.",
                        field("b_value", &Diffusion::b_value, "In s/mm2."),
                        field("gradient", &Diffusion::gradient, "Of length 1 in the patient's axes, or 0."));
  def_record<DicomTag>(module, "DicomTag", "An attribute of a file, as text.",
                       field("depth", &DicomTag::depth, "How many sequences it lies in."),
                       field("number", &DicomTag::number), field("keyword", &DicomTag::keyword),
                       field("value", &DicomTag::value, "Several have backslashes between them."));
  def_record<TimePoint>(
      module, "TimePoint", "One volume of a series.", field("layout", &TimePoint::layout),
      field("display", &TimePoint::display, "The window and polarity of its middle slice."),
      field("has_window", &TimePoint::has_window, "If not, `display` spans all that the pixels could hold."),
      field("diffusion", &TimePoint::diffusion));
}

void bind_reading(nb::class_<DicomSeries>& series) {
  const auto progress = "progress"_a = nb::none();
  series
      .def("read_slice", read_slice, "slice"_a, "time_point"_a = 0, nb::call_guard<WithoutGil>(),
           "The stored values of one slice, as a NumPy array.")
      .def("values", values_of, "time_point"_a = 0, nb::kw_only(), progress,
           "The values in the series' unit, as a NumPy array of float32: (slices, rows, columns).")
      .def_prop_ro("affine", affine_of,
                   "The 4x4 matrix from (column, row, slice, 1) to the patient's LPS millimetres.")
      .def("tags", read_tags, "slice"_a = 0, "time_point"_a = 0, nb::kw_only(), "identify_patient"_a = false,
           nb::call_guard<WithoutGil>(),
           "The attributes of a slice's file. What could identify the patient is hidden unless asked for.")
      .def("in_suv", in_suv, nb::call_guard<WithoutGil>(),
           "The same PET series, with its values as SUV by body weight.")
      .def(
          "export",
          [](const DicomSeries& self, const Path& path, std::optional<int> time_point, bool resample,
             const Progress& report) {
            return without_gil(
                [&] {
                  std::vector<std::string> warnings =
                      export_series(with_warnings(self), path, time_point, {resample});
                  warn_of(self, "dicom_export", warnings);
                  return warnings;
                },
                report);
          },
          "path"_a, "time_point"_a = nb::none(), nb::kw_only(), "resample"_a = false, progress,
          "Writes the values as .npy, .nii or .nii.gz, of one time point or else of all. `resample` puts "
          "tilted slices on an upright grid. Returns its warnings too.")
      .def("__repr__", [](const DicomSeries& self) {
        return fmt::format("<DicomSeries {}, {} {}>", self.number, self.modality, self.description);
      });
  def_operator(
      series, "load",
      [](Stream& on, const DicomSeries& self, int time_point, bool mapped, const Progress& /*report*/) {
        return Owned<Volume>{load_volume(on, with_warnings(self), time_point, mapped), on.device()};
      },
      "time_point"_a = 0, nb::kw_only(), "mapped"_a = false, progress,
      "Decodes one volume on all cores. A `mapped` one stays in host memory that the device reads.");
  def_operator(
      series, "load_time_points",
      [](Stream& on, const DicomSeries& self, const Progress& /*report*/) {
        std::vector<Owned<Volume>> volumes;
        for (const Volume& volume : load_time_points(on, with_warnings(self)))
          volumes.push_back({volume, on.device()});
        return volumes;
      },
      nb::kw_only(), progress, "Decodes all of them.");
}

void bind_segments(nb::module_& module, nb::class_<DicomSeries>& series) {
  nb::class_<Segment> segment(module, "Segment", "A named set of the voxels of one series.");
  def_fields<Segment>(segment, field("name", &Segment::name),
                      field("colour", &Segment::colour, "RGB, from 0 to 255."));
  segment.def("mask", mask_of, "layout"_a,
              "A NumPy array of uint8 in the shape of that series' values, with 1 for its voxels.");
  segment.def("__repr__", [](const Segment& self) { return fmt::format("<Segment {}>", self.name); });
  def_operator(
      segment, "statistics",
      [](Stream& on, const Segment& self, const Owned<Volume>& volume) {
        return segment_statistics(on, volume.handle, self);
      },
      "volume"_a, nb::kw_only(), "Of the voxels in it, in a volume of that series. Waits.");
  series.def(
      "read_segments",
      [](const DicomSeries& self, const Path& path, int time_point) {
        return without_gil([&] {
          Segmentation found = read_segments(path, self, time_point);
          warn_of(self, "segments", found.warnings);
          return std::move(found.segments);
        });
      },
      "path"_a, "time_point"_a = 0,
      "The segments of a SEG, an RTSTRUCT or a label map, on this series' grid.");
}

}  // namespace

void bind_dicom(nb::module_& module) {
  bind_records(module);
  nb::class_<DicomSeries> series(
      module, "DicomSeries",
      "Images that make one volume, or one for each time point. Only their headers have been read.");
  def_fields<DicomSeries>(
      series, field("number", &DicomSeries::number), field("modality", &DicomSeries::modality),
      field("description", &DicomSeries::description),
      field("part", &DicomSeries::part, "What sets it apart from others of that number."),
      field("patient", &DicomSeries::patient, "Name and ID; empty unless asked for."),
      field("transfer_syntax", &DicomSeries::transfer_syntax),
      field("photometric", &DicomSeries::photometric), field("channels", &DicomSeries::channels),
      field("dtype", &DicomSeries::type, "On the device."),
      field("has_position", &DicomSeries::has_position, "If not, the patient's axes are made up."),
      field("has_spacing", &DicomSeries::has_spacing, "If not, so are the millimetres."),
      field("frame_ms", &DicomSeries::frame_ms), field("time_points", &DicomSeries::time_points),
      field("warnings", &DicomSeries::warnings),
      field("problem", &DicomSeries::problem, "Why it cannot be loaded; empty if it can."),
      field("unit", &DicomSeries::unit, "Of the values, such as 'HU'; empty if the files name none."),
      field("repetition_ms", &DicomSeries::repetition_ms));
  bind_reading(series);
  bind_segments(module, series);
  module.def(
      "find_dicom_series",
      [](const Path& path, bool identify_patient, const Progress& report) {
        return without_gil([&] { return find_dicom_series(path, identify_patient); }, report);
      },
      "path"_a, nb::kw_only(), "identify_patient"_a = false, "progress"_a = nb::none(),
      "The series in a file, a zip archive or a folder; NIfTI and NRRD too. Those of most slices come "
      "first.");
}

}  // namespace pixmoor::python
