#include "call.h"
#include "parts.h"

namespace pixmoor::python {
namespace {

struct PythonElastogram : Elastogram {
  ElastographyOptions options;
  Device device;
};

}  // namespace

void bind_elastography(nb::module_& module) {
  nb::class_<PythonElastogram> result(module, "Elastogram",
                                      "Each array has a row for each line. But for `b_mode`, column i is the "
                                      "window that starts at sample i * step.");
  const auto def_array = [&](const char* name, DeviceArray Elastogram::* member, const char* doc) {
    result.def_prop_ro(
        name, [member](const PythonElastogram& self) { return Array(self.*member, self.device); }, doc);
  };
  def_array("b_mode", &Elastogram::b_mode, "The envelope before compression, in decibels, as uint8.");
  def_array("displacement", &Elastogram::displacement, "In samples away from the probe.");
  def_array("lateral", &Elastogram::lateral, "The displacement across the lines, in lines.");
  def_array("correlation", &Elastogram::correlation, "Up to 1.");
  def_array("strain", &Elastogram::strain, "Compression is positive. It is 0 where too little correlates.");
  result.def(
      "draw",
      [](const PythonElastogram& self, Size size, float largest_strain, Out& out,
         const StreamChoice& stream) {
        Call call(nb::none(), stream);
        return call.result(call.prefer(self.device).add(out).run([&](Stream& on) {
          return Array(draw_elastogram(on, self, self.options, size, largest_strain, out.on(on)),
                       on.device());
        }));
      },
      "size"_a, nb::kw_only(), "largest_strain"_a = 0.015, "out"_a = nb::none(), "stream"_a = nb::none(),
      "RGB of (width, height) for each channel, one below another: strain from blue to red, over the B-mode "
      "picture.");
  const ElastographyOptions usual;
  def_operator(
      module, "elastography",
      [](Stream& on, Parameter<Form::planes>& before, Parameter<Form::planes>& after, int window, int step,
         int search, int strain_window, float dynamic_range_db, float least_correlation,
         const PythonElastogram* out) {
        const Axes& axes = before.axes();
        const ElastographyOptions options{axes.count > 2 ? axes.sizes[axes.count - 3] : 1,
                                          window,
                                          step,
                                          search,
                                          strain_window,
                                          dynamic_range_db,
                                          least_correlation};
        return PythonElastogram{elastography(on, before.on(on), after.on(on), options,
                                             out != nullptr ? Elastogram(*out) : Elastogram()),
                                options, on.device()};
      },
      "before"_a, "after"_a, nb::kw_only(), "window"_a = usual.window, "step"_a = usual.step,
      "search"_a = usual.search, "strain_window"_a = usual.strain_window,
      "dynamic_range_db"_a = usual.dynamic_range_db,
      "least_correlation"_a = as_written(usual.least_correlation), "out"_a = nb::none(),
      "Strain from ultrasound RF frames of (lines, samples) or (channels, lines, samples), in int16 or "
      "float32. Lengths are in samples. "
      "`out` is an earlier result to write again. It has been checked on simulation only.");
}

}  // namespace pixmoor::python
