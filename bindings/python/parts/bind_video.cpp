#include <deque>

#include "call.h"
#include "frames.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Mask = Annotated<nb::detail::const_name("pixmoor.ArrayLike | None")>;

Rig calibrate_rig(const std::vector<std::vector<PythonFrame>>& moments, Model model, Lens lens,
                  FeatureKind features, const std::vector<std::string>& names,
                  const std::vector<int>& quarter_turns, const std::vector<Mask>& masks,
                  const DeviceChoice& device, const StreamChoice& stream) {
  Call call(device, stream);
  CalibrationOptions options{model, lens, features, names, quarter_turns};
  for (const Mask& mask : masks) options.masks.push_back(image_from_python(mask));
  std::deque<FrameOperand> operands;
  for (const std::vector<PythonFrame>& moment : moments) {
    for (const PythonFrame& frame : moment) operands.emplace_back(call, frame);
  }
  return call.run([&](Stream& on) {
    std::vector<std::vector<Frame>> frames;
    auto next = operands.begin();
    for (const std::vector<PythonFrame>& moment : moments)
      std::generate_n(std::back_inserter(frames.emplace_back()), moment.size(),
                      [&] { return (next++)->on(on); });
    return calibrate(on, frames, options);
  });
}

using Stage = Annotated<nb::detail::const_name("collections.abc.Callable[[pixmoor.Frame], object]")>;
using OnCamera = Annotated<nb::detail::const_name("collections.abc.Callable[[int, str], object]")>;
using OwnedStitcher = Owned<VideoStitcher>;

// The callbacks are stored in the Python object's `__dict__`, so that the garbage collector can find cycles
// through them.
void make_stitcher(nb::pointer_and_handle<OwnedStitcher> self, const Rig& rig,
                   const std::vector<VideoInput>& inputs, Projection projection, bool full_sphere, int width,
                   PixelFormat pixels, bool track, SeamMode seams, bool crop, std::optional<double> yaw,
                   std::optional<double> pitch, std::optional<double> roll, std::array<double, 2> fov,
                   bool steady, double tolerance, int queue_length, const Stage& stage,
                   const OnCamera& on_camera, const DeviceChoice& choice) {
  VideoOptions options{projection, full_sphere, width, pixels, track, tolerance, queue_length, {},
                       {},         seams,       crop,  yaw,    pitch, roll,      fov,          steady};
  const nb::handle object = self.h;
  object.attr("_stage") = stage;
  object.attr("_on_camera") = on_camera;
  if (!stage.is_none()) {
    options.stage = [object](Stream& stream, const Frame& panorama) {
      const EnteredQueue entered(std::make_shared<Queue>(stream));
      WithoutGil::with_gil([&] { object.attr("_stage")(frame_to_python(panorama, stream.device())); });
    };
  }
  if (!on_camera.is_none()) {
    options.on_camera = [object](int camera, CameraState state) {
      WithoutGil::with_gil([&] { object.attr("_on_camera")(camera, state); });
    };
  }
  const Device device = device_from_python(choice);
  new (self.p)
      OwnedStitcher{without_gil([&] { return VideoStitcher(device, rig, inputs, options); }), device};
}

// Neither push() nor pull() keeps its stream locked while it blocks, since both may use the same stream.
void push(OwnedStitcher& self, int camera, const PythonFrame& frame, const StreamChoice& stream) {
  Call call(nb::none(), stream);
  FrameOperand planes(call.prefer(self.device), frame);
  if (planes.is_on_host()) {
    without_gil([&] { self.handle.push(camera, planes.on_host()); });
  } else {
    const Frame kept = call.run([&](Stream& on) { return planes.kept(on); });
    without_gil([&] { self.handle.push(camera, kept); });
  }
}

std::optional<PythonFrame> pull(OwnedStitcher& self) {
  const SharedQueue consumer = current_queue(self.device);
  const std::optional<VideoPanorama> panorama = without_gil([&] {
    const std::scoped_lock lock(*self.mutexes.front());
    return self.handle.pull(consumer->stream);
  });
  if (!panorama) return std::nullopt;
  PythonFrame frame = frame_to_python(*panorama, self.device);
  frame.camera_times = panorama->camera_times;
  frame.arrival = std::chrono::duration<double>(panorama->arrival.time_since_epoch()).count();
  return frame;
}

void bind_stitcher(nb::module_& module) {
  const VideoOptions usual;
  nb::class_<OwnedStitcher>(module, "VideoStitcher",
                            "Stitches frames as they come. Each camera may push from a thread of its own, "
                            "while one thread pulls or iterates.",
                            nb::dynamic_attr())
      .def("__init__", make_stitcher, "rig"_a, "inputs"_a, nb::kw_only(), "projection"_a = usual.projection,
           "full_sphere"_a = false, "width"_a = 0, "pixels"_a = usual.pixels, "track"_a = false,
           "seams"_a = usual.seams, "crop"_a = false, "yaw"_a = nb::none(), "pitch"_a = nb::none(),
           "roll"_a = nb::none(), "fov"_a = usual.fov, "steady"_a = false, "tolerance"_a = usual.tolerance,
           "queue_length"_a = usual.queue_length, "stage"_a = nb::none(), "on_camera"_a = nb::none(),
           "device"_a = nb::none(),
           "Inside pull, `stage` gets each panorama on a stream that runs beside the next stitch, and "
           "`on_camera` hears of stalls and ends.")
      .def_prop_ro(
          "format", [](const OwnedStitcher& self) { return self.handle.format(); }, "Of the panoramas.")
      .def_prop_ro(
          "sphere", [](const OwnedStitcher& self) { return self.handle.sphere(); },
          "For a VideoWriter, if players can show the panoramas as a sphere; else None.")
      .def_prop_ro(
          "dropped", [](const OwnedStitcher& self) { return self.handle.dropped(); },
          "The frames that will never be shown.")
      .def("push", push, "camera"_a, "frame"_a, nb::kw_only(), "stream"_a = nb::none(),
           "Takes a copy of the frame. A camera's times must rise. Unless the camera is live, it waits for "
           "room.")
      .def(
          "end", [](OwnedStitcher& self, int camera) { self.handle.end(camera); }, "camera"_a,
          "Says that a camera has no more frames.")
      .def(
          "ready", [](OwnedStitcher& self) { return self.handle.ready(); },
          "Whether pull has its frames already.")
      .def("pull", pull,
           "Waits for the next frames, and enqueues their stitch; None once the cameras have ended. The "
           "panorama is valid until the third pull after this.")
      .def(
          "__iter__", [](OwnedStitcher& self) -> OwnedStitcher& { return self; }, nb::rv_policy::none)
      .def("__next__", [](OwnedStitcher& self) {
        std::optional<PythonFrame> frame = pull(self);
        if (!frame) throw nb::stop_iteration();
        return std::move(*frame);
      });
}

}  // namespace

void bind_video(nb::module_& module) {
  const CalibrationOptions usual;
  module.def("calibrate", calibrate_rig, "moments"_a, nb::kw_only(), "model"_a = usual.model,
             "lens"_a = usual.lens, "features"_a = usual.features, "names"_a = usual.names,
             "quarter_turns"_a = usual.quarter_turns, "masks"_a = nb::tuple(), "device"_a = nb::none(),
             "stream"_a = nb::none(),
             "Finds a rig from the pooled matches of several moments, each a frame of every camera.");
  def_record<VideoInput>(
      module, "VideoInput", "One camera of a VideoStitcher.", field("format", &VideoInput::format),
      field("frame_rate", &VideoInput::frame_rate),
      field("offset", &VideoInput::offset, "Seconds to add to its frames' times."),
      field("live", &VideoInput::live, "If so, a full queue drops its oldest frame."),
      field("stall_timeout", &VideoInput::stall_timeout,
            "The seconds without a frame after which the rest go on; 0 means never."),
      field("name", &VideoInput::name),
      field("mask", &VideoInput::mask, "None, or a uint8 picture over the frame: 0 hides."));
  bind_stitcher(module);
}

}  // namespace pixmoor::python
