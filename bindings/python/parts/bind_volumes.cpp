#include <fmt/format.h>

#include "call.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using OwnedVolume = Owned<Volume>;

void bind_layout(nb::module_& module) {
  def_record<Slice>(module, "Slice", "A voxel's value is what is stored, times `slope`, plus `intercept`.",
                    field("origin", &Slice::origin, "The centre of its first voxel."),
                    field("slope", &Slice::slope), field("intercept", &Slice::intercept));
  def_record<VolumeLayout>(
      module, "VolumeLayout",
      "Parallel slices of one size, in DICOM's patient millimetres: x to the patient's left, y to the back, "
      "z to the head.",
      field("columns", &VolumeLayout::columns), field("rows", &VolumeLayout::rows),
      field("column_step", &VolumeLayout::column_step, "From a voxel to the next in its row."),
      field("row_step", &VolumeLayout::row_step),
      field("slices", &VolumeLayout::slices, "In rising position along the normal."),
      field("thickness", &VolumeLayout::thickness, "Of a lone slice."),
      field("padding", &VolumeLayout::padding, "The stored values that mean 'not scanned'."),
      field("unscanned", &VolumeLayout::unscanned,
            "Stretches between slices that were not scanned, along the normal."))
      .def_prop_ro("normal", &VolumeLayout::normal, "Of the slices.")
      .def_prop_ro("centre", &VolumeLayout::centre, "Half way between the first voxel and the last.")
      .def("position", &VolumeLayout::position, "column"_a, "row"_a, "slice"_a, "The place of a voxel.");
  def_record<Roi>(module, "Roi",
                  "A region of interest. `a`, `b` and `c` run from its centre to its surface, and a "
                  "cylinder's axis is `c`.",
                  field("form", &Roi::form), field("centre", &Roi::centre), field("a", &Roi::a),
                  field("b", &Roi::b), field("c", &Roi::c));
  def_record<Statistics>(
      module, "Statistics", "Of source voxels, without padding.", field("count", &Statistics::count),
      field("min", &Statistics::min), field("max", &Statistics::max), field("mean", &Statistics::mean),
      field("deviation", &Statistics::deviation), field("volume_mm3", &Statistics::volume_mm3));
}

VolumeLayout even_layout(const Axes& axes, Vector3 spacing) {
  VolumeLayout layout{axes.sizes[2], axes.sizes[1], {spacing.x, 0, 0}, {0, spacing.y, 0}, {}, spacing.z};
  for (int i = 0; i < axes.sizes[0]; ++i) layout.slices.push_back({{0, 0, i * spacing.z}});
  return layout;
}

void make_volume(OwnedVolume* self, Parameter<Form::volume>& voxels,
                 const std::optional<VolumeLayout>& layout, Vector3 spacing, const DeviceChoice& device,
                 const StreamChoice& stream) {
  voxels.set_name("voxels");
  new (self) OwnedVolume(Call(device, stream).add(voxels).run([&](Stream& on) {
    return OwnedVolume{Volume(on, voxels.on(on), layout ? *layout : even_layout(voxels.axes(), spacing)),
                       on.device()};
  }));
}

Array voxels_of(const OwnedVolume& self) {
  const DeviceArray voxels = self.handle.voxels();
  const int rows = self.handle.layout().rows;
  Axes axes = Axes::of_stack(voxels.shape(), rows > 0 ? voxels.height() / rows : 0);
  axes.sizes[1] = rows;
  return {voxels, self.device, axes};
}

Image probe_points(Stream& on, const OwnedVolume& self, const std::vector<Vector3>& points) {
  const auto values = std::make_shared<std::vector<float>>(probe(on, self.handle, points));
  return Image::wrap(values->data(),
                     {static_cast<int>(points.size()), 1, self.handle.voxels().channels(), ElementType::f32},
                     0, values);
}

}  // namespace

void bind_volumes(nb::module_& module) {
  bind_layout(module);
  nb::class_<OwnedVolume> volume(module, "Volume",
                                 "A stack of slices on a device. pixmoor is not a certified medical device.");
  volume
      .def("__init__", make_volume, "voxels"_a, "layout"_a = nb::none(), nb::kw_only(),
           "spacing"_a = Vector3{1, 1, 1}, "device"_a = nb::none(), "stream"_a = nb::none(),
           "Takes (slices, rows, columns), grey or RGB, with no copy where it can. Without a layout they are "
           "axial, and `spacing` is x, y, z.")
      .def_prop_ro(
          "layout", [](const OwnedVolume& self) { return self.handle.layout(); }, "Where its slices lie.")
      .def_prop_ro(
          "device", [](const OwnedVolume& self) { return self.device; }, "Where its voxels lie.")
      .def_prop_ro("voxels", voxels_of, "A view of the stored values, as (slices, rows, columns).")
      .def(
          "slice",
          [](const OwnedVolume& self, int index) { return Array(self.handle.slice(index), self.device); },
          "index"_a, "A view of one slice's stored values.")
      .def(
          "probe",
          [](const OwnedVolume& self, const std::vector<Vector3>& points) {
            const Image values =
                Call().add(self).run([&](Stream& on) { return probe_points(on, self, points); });
            return NumpyArray(to_numpy(values, Axes::of_row(values.shape())));
          },
          "points"_a,
          "The value at each point, sampled as reslice samples; NaN where nothing was scanned. Waits.")
      .def("__repr__", [](const OwnedVolume& self) {
        return fmt::format("<Volume {} on {}>", voxels_of(self).axes.text(), self.device.info().id);
      });
  def_operator(
      volume, "append",
      [](Stream& on, const OwnedVolume& self, In& pixels, const Slice& place) {
        self.handle.append(on, pixels.on(on), place);
      },
      "pixels"_a, "place"_a, nb::kw_only(), "Copies a slice in, wherever it belongs. The voxels may move.");
  def_operator(
      volume, "extract",
      [](Stream& on, const OwnedVolume& self, const Roi& roi) {
        return OwnedVolume{extract(on, self.handle, roi), self.device};
      },
      "roi"_a, nb::kw_only(), "A copy of the smallest block of voxels that holds the region.");
  def_operator(
      volume, "statistics",
      [](Stream& on, const OwnedVolume& self, const std::optional<Roi>& roi) {
        return statistics(on, self.handle, roi);
      },
      "roi"_a = nb::none(), nb::kw_only(), "Of the region, or else of the whole. Waits.");
  def_operator(
      volume, "histogram",
      [](Stream& on, const OwnedVolume& self, ValueRange range, int bins, const std::optional<Roi>& roi) {
        return histogram(on, self.handle, range, bins, roi);
      },
      "range"_a, "bins"_a, "roi"_a = nb::none(), nb::kw_only(),
      "Counts the values in up to 4,096 equal bins. Waits.");
}

}  // namespace pixmoor::python
