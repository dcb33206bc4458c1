#include <deque>

#include "base/fail.h"
#include "call.h"
#include "colour/video_format.h"
#include "parts.h"
#include "pixmoor/network_stage.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using AnyFrame = Annotated<nb::detail::const_name("pixmoor.Frame")>;
using Outputs = Annotated<nb::detail::const_name("dict[str, NDArray[typing.Any]]")>;

struct PythonStage {
  NetworkStage stage;
  Device device;
};

struct PythonResult {
  std::uint64_t frame;
  double time;
  Letterbox letterbox;
  nb::dict outputs;
};

template <class Number>
nb::object array_of(const std::vector<Number>& values, const std::vector<std::int64_t>& shape) {
  const char* type = std::is_integral_v<Number> ? "int64" : sizeof(Number) == 4 ? "float32" : "float64";
  const nb::bytearray bytes(values.data(), values.size() * sizeof(Number));
  return nb::module_::import_("numpy").attr("frombuffer")(bytes, type).attr("reshape")(shape);
}

std::vector<PythonResult> take_results(const PythonStage& self) {
  std::vector<PythonResult> results;
  for (const NetworkResult& result : without_gil([&] { return self.stage.take_results(); })) {
    const nb::dict outputs;
    for (const NetworkOutput& output : result.outputs)
      outputs[nb::cast(output.name)] =
          std::visit([&](const auto& values) { return array_of(values, output.shape); }, output.values);
    results.push_back({result.frame, result.time, result.letterbox, outputs});
  }
  return results;
}

Frame unpacked(const Frame& packed) {
  require_format(packed.format, "the frame");
  const std::size_t bytes = packed.planes[0].shape().row_bytes();
  const std::size_t expected = packed_shape(packed.format).row_bytes();
  if (bytes != expected)
    fail<InputError>("the frame has {} bytes; {} takes {}", bytes, describe(packed.format), expected);
  Frame frame = frame_over(packed.planes[0], packed.format);
  frame.time = packed.time;
  return frame;
}

bool submit(const PythonStage& self, const AnyFrame& given, const StreamChoice& stream) {
  if (!nb::isinstance(given, nb::module_::import_("pixmoor").attr("Frame")))
    throw nb::type_error("expected a pixmoor.Frame");
  Frame frame{.format = nb::cast<VideoFormat>(given.attr("format")),
              .time = nb::cast<double>(given.attr("time"))};
  const nb::tuple planes(given.attr("planes"));
  const bool is_packed = planes.size() == 1 && !frame.format.plane(1).empty();
  Call call(nb::none(), stream);
  call.prefer(self.device);
  std::deque<Operand> operands;
  for (const nb::handle plane : planes)
    call.add(operands.emplace_back(plane, is_packed ? Form::flat : Form::image, "a plane"));
  return call.run([&](Stream& on) {
    for (std::size_t i = 0; i < operands.size(); ++i) frame.planes.at(i) = operands[i].on(on);
    return self.stage.submit(on, is_packed ? unpacked(frame) : frame);
  });
}

void make_stage(PythonStage* self, const std::filesystem::path& model, std::optional<Size> size,
                std::array<float, 3> mean, std::array<float, 3> deviation, bool bgr, std::uint8_t padding,
                const std::string& provider, int threads, bool every_frame, const DeviceChoice& choice) {
  const NetworkOptions options{
      size.value_or(Size()), mean, deviation, bgr, padding, provider, threads, every_frame};
  const Device device = device_from_python(choice);
  new (self) PythonStage{without_gil([&] { return NetworkStage(device, model, options); }), device};
}

}  // namespace

void bind_network_stage(nb::module_& module) {
  def_record<Letterbox>(
      module, "Letterbox",
      "Where a frame lies in a model's input. `u` across that is `(u - x) * scale_x` across "
      "the frame.",
      field("x", &Letterbox::x), field("y", &Letterbox::y), field("width", &Letterbox::width),
      field("height", &Letterbox::height), field("scale_x", &Letterbox::scale_x),
      field("scale_y", &Letterbox::scale_y));
  nb::class_<PythonResult> result(module, "NetworkResult", "What a model gave for one frame.");
  def_fields<PythonResult>(
      result, field("frame", &PythonResult::frame, "Counts the frames that were offered, from 0."),
      field("time", &PythonResult::time, "The frame's own."), field("letterbox", &PythonResult::letterbox),
      field<Outputs>("outputs", &PythonResult::outputs));

  const NetworkOptions usual;
  nb::class_<PythonStage>(
      module, "NetworkStage",
      "An ONNX model with a thread and a stream of its own. Give it to a VideoStitcher as "
      "its `stage`, or call it with any frames.")
      .def("__init__", make_stage, "model"_a, nb::kw_only(), "input_size"_a = nb::none(),
           "input_mean"_a = usual.input_mean, "input_deviation"_a = usual.input_deviation, "bgr"_a = false,
           "padding"_a = usual.padding, "provider"_a = usual.provider, "threads"_a = usual.threads,
           "every_frame"_a = false, "device"_a = nb::none(), "Loads the model, and runs it once.")
      .def("__call__", submit, "frame"_a, nb::kw_only(), "stream"_a = nb::none(),
           "Starts the model on a copy of the frame. Returns False if it is busy or has failed.")
      .def("take_results", take_results, "The results since the last call, in order. It does not wait.")
      .def(
          "finish", [](const PythonStage& self) { without_gil([&] { self.stage.finish(); }); },
          "Waits for the frame that the model is working on. Raises the error if the model has failed.")
      .def_prop_ro("provider", [](const PythonStage& self) { return self.stage.provider(); })
      .def_prop_ro("input_size",
                   [](const PythonStage& self) {
                     return std::pair(self.stage.input_size().width, self.stage.input_size().height);
                   })
      .def_prop_ro("completed", [](const PythonStage& self) { return self.stage.completed(); })
      .def_prop_ro("skipped", [](const PythonStage& self) { return self.stage.skipped(); });
}

}  // namespace pixmoor::python
