#include "frames.h"

#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Planes =
    Annotated<nb::detail::const_name("pixmoor.ArrayLike | collections.abc.Sequence[pixmoor.ArrayLike]")>;

void make_frame(PythonFrame* self, const VideoFormat& format, const Planes& given, double time) {
  const bool is_list = nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given);
  const nb::tuple planes = is_list ? nb::tuple(given) : nb::make_tuple(given);
  if (planes.size() != 1 && static_cast<int>(planes.size()) != plane_count(format))
    fail<InputError>("the frame has {} planes; expected {}, or one array that packs them", planes.size(),
                     plane_count(format));
  new (self) PythonFrame{format, planes, time};
}

Result frame_to_rgb(const PythonFrame& frame, Out& out, const DeviceChoice& device,
                    const StreamChoice& stream) {
  Call call(device, stream);
  FrameOperand source(call, frame);
  return call.result(call.add(out).run([&](Stream& on) {
    if (out.is_given()) to_rgb(on, source.on(on), out.on(on));
    return Array(out.is_given() ? out.on(on) : to_rgb(on, source.on(on)), on.device());
  }));
}

PythonFrame new_frame(const VideoFormat& format, const DeviceChoice& device, const StreamChoice& stream) {
  Call call(device, stream);
  const Frame frame = call.run([&](Stream& on) { return allocate_frame(on, format); });
  return frame_to_python(frame, call.queue()->device());
}

void fill_frame(In& source, const PythonFrame& frame, const DeviceChoice& device,
                const StreamChoice& stream) {
  Call call(device, stream);
  FrameOperand target(call.add(source), frame, true);
  call.run([&](Stream& on) { from_rgb(on, source.on(on), target.on(on)); });
}

void convert_into(const PythonFrame& source, const PythonFrame& target, const DeviceChoice& device,
                  const StreamChoice& stream) {
  Call call(device, stream);
  FrameOperand from(call, source);
  FrameOperand to(call, target, true);
  call.run([&](Stream& on) { convert_frame(on, from.on(on), to.on(on)); });
}

}  // namespace

int plane_count(const VideoFormat& format) {
  VideoFormat probe = format;
  probe.width = probe.height = 2;
  return 1 + (probe.plane(1).empty() ? 0 : 1) + (probe.plane(2).empty() ? 0 : 1);
}

PythonFrame frame_to_python(const Frame& frame, const Device& device) {
  nb::list planes;
  for (int i = 0; i < plane_count(frame.format); ++i) planes.append(Array(frame.planes[i], device));
  return {frame.format, nb::tuple(planes), frame.time};
}

void bind_frames(nb::module_& module) {
  def_record<VideoFormat>(
      module, "VideoFormat", "How a frame's samples lie, and what they mean.",
      field("width", &VideoFormat::width), field("height", &VideoFormat::height),
      field("pixels", &VideoFormat::pixels),
      field("matrix", &VideoFormat::matrix, "'auto' is BT.601 below 720 lines, and else BT.709."),
      field("range", &VideoFormat::range), field("siting", &VideoFormat::siting),
      field("pixel_aspect", &VideoFormat::pixel_aspect, "A pixel's width over its height."),
      field("mirrored", &VideoFormat::mirrored, "Whether it is stored with left and right exchanged."),
      field("encoding", &VideoFormat::encoding));
  def_record<SphereCoverage>(
      module, "SphereCoverage", "Marks a video as an equirectangular view that goes all the way round.",
      field("missing_top", &SphereCoverage::missing_top, "The share of the 180 degrees that it lacks above."),
      field("missing_bottom", &SphereCoverage::missing_bottom));
  nb::class_<PythonFrame> frame(module, "Frame", "A video frame, whose planes are any library's arrays.");
  frame.def("__init__", make_frame, "format"_a, "planes"_a, "time"_a = 0.0,
            "Takes an array for each plane, or one that packs them all. The time is in seconds, on any clock "
            "that all cameras share.");
  def_fields<PythonFrame>(
      frame, field("format", &PythonFrame::format),
      field<Annotated<nb::detail::const_name("tuple[typing.Any, ...]")>>("planes", &PythonFrame::planes),
      field("time", &PythonFrame::time),
      field("camera_times", &PythonFrame::camera_times,
            "Of a panorama: the times of the frames shown; NaN where there is none."),
      field("arrival", &PythonFrame::arrival,
            "Of a panorama: when the first of its new frames was pushed, as time.monotonic() tells."));
  const auto device = "device"_a = nb::none();
  const auto stream = "stream"_a = nb::none();
  module.def("allocate_frame", new_frame, "format"_a, nb::kw_only(), device, stream,
             "An uninitialised frame on the device.");
  module.def("to_rgb", frame_to_rgb, "frame"_a, nb::kw_only(), "out"_a = nb::none(), device, stream,
             "Converts a frame to RGB, or to the form of `out`.");
  module.def("from_rgb", fill_frame, "source"_a, "frame"_a, nb::kw_only(), device, stream,
             "Converts RGB or RGBA into a frame's planes.");
  module.def("convert_frame", convert_into, "source"_a, "target"_a, nb::kw_only(), device, stream,
             "Converts a frame into the planes of another of the same size. Colours are converted where both "
             "formats state their encodings, and HDR that the target cannot hold is tone-mapped.");
}

}  // namespace pixmoor::python
