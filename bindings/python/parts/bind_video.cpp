#include <deque>

#include "base/fail.h"
#include "call.h"
#include "colour/video_format.h"
#include "parts.h"
#include "records.h"

namespace pixmoor::python {
namespace {

using Planes =
    Annotated<nb::detail::const_name("pixmoor.ArrayLike | collections.abc.Sequence[pixmoor.ArrayLike]")>;

/// A video frame whose planes stay in the library that made them until a call uses the frame.
struct PythonFrame {
  VideoFormat format;
  nb::tuple planes;
  double time = 0;
  std::vector<double> camera_times{};
  double arrival = 0;
};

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

void make_frame(PythonFrame* self, const VideoFormat& format, const Planes& given, double time) {
  const bool is_list = nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given);
  const nb::tuple planes = is_list ? nb::tuple(given) : nb::make_tuple(given);
  if (planes.size() != 1 && static_cast<int>(planes.size()) != plane_count(format))
    fail<InputError>("the frame has {} planes; expected {}, or one array that packs them", planes.size(),
                     plane_count(format));
  new (self) PythonFrame{format, planes, time};
}

class FrameOperand {
 public:
  FrameOperand(Call& call, const PythonFrame& frame, bool is_written = false)
      : format_(frame.format),
        time_(frame.time),
        is_packed_(static_cast<int>(frame.planes.size()) < plane_count(format_)) {
    for (const nb::handle plane : frame.planes)
      call.add(planes_.emplace_back(plane, is_packed_ ? Form::flat : Form::image, "a plane", is_written));
  }

  bool is_on_host() const { return std::ranges::all_of(planes_, &Operand::is_on_host); }
  Frame on(Stream& stream) {
    return assemble<DeviceArray>([&](Operand& plane) { return plane.on(stream); });
  }
  HostFrame on_host() {
    return assemble<Image>([](Operand& plane) { return plane.on_host(); });
  }
  /// Returns a frame that stays valid after the call, by copying the planes that another library owns.
  Frame kept(Stream& stream) {
    return assemble<DeviceArray>([&](Operand& plane) {
      const DeviceArray& pixels = plane.on(stream);
      return plane.is_own() || plane.is_copy() ? pixels : copy(stream, pixels);
    });
  }

 private:
  template <class Plane, class Take>
  BasicFrame<Plane> assemble(const Take& take) {
    BasicFrame<Plane> frame{format_};
    for (std::size_t i = 0; i < planes_.size(); ++i) frame.planes[i] = take(planes_[i]);
    if (is_packed_) {
      require_format(format_, "the frame");
      const std::size_t bytes = frame.planes[0].shape().row_bytes();
      if (bytes != packed_shape(format_).row_bytes())
        fail<InputError>("the frame has {} bytes; {} takes {}", bytes, describe(format_),
                         packed_shape(format_).row_bytes());
      frame = frame_over(frame.planes[0], format_);
    }
    frame.time = time_;
    return frame;
  }

  VideoFormat format_;
  double time_;
  bool is_packed_;
  std::deque<Operand> planes_;
};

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
}

Rig calibrate_rig(const std::vector<std::vector<PythonFrame>>& moments, Model model, Lens lens,
                  FeatureKind features, const std::vector<std::string>& names,
                  const std::vector<int>& quarter_turns, const DeviceChoice& device,
                  const StreamChoice& stream) {
  Call call(device, stream);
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
    return calibrate(on, frames, {model, lens, features, names, quarter_turns});
  });
}

using Stage = Annotated<nb::detail::const_name("collections.abc.Callable[[pixmoor.Frame], object]")>;
using OnCamera = Annotated<nb::detail::const_name("collections.abc.Callable[[int, str], object]")>;
using OwnedStitcher = Owned<VideoStitcher>;

// The callbacks are stored in the Python object's `__dict__`, so that the garbage collector can find cycles
// through them.
void make_stitcher(nb::pointer_and_handle<OwnedStitcher> self, const Rig& rig,
                   const std::vector<VideoInput>& inputs, Projection projection, bool full_sphere, int width,
                   PixelFormat pixels, bool track, SeamMode seams, double tolerance, int queue_length,
                   const Stage& stage, const OnCamera& on_camera, const DeviceChoice& choice) {
  VideoOptions options{projection, full_sphere, width, pixels, track, tolerance, queue_length};
  options.seams = seams;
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
           "seams"_a = usual.seams, "tolerance"_a = usual.tolerance, "queue_length"_a = usual.queue_length,
           "stage"_a = nb::none(), "on_camera"_a = nb::none(), "device"_a = nb::none(),
           "Inside pull, `stage` gets each panorama on a stream that runs beside the next stitch, and "
           "`on_camera` hears of stalls and ends.")
      .def_prop_ro(
          "format", [](const OwnedStitcher& self) { return self.handle.format(); }, "Of the panoramas.")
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
  bind_frames(module);
  const CalibrationOptions usual;
  module.def("calibrate", calibrate_rig, "moments"_a, nb::kw_only(), "model"_a = usual.model,
             "lens"_a = usual.lens, "features"_a = usual.features, "names"_a = usual.names,
             "quarter_turns"_a = usual.quarter_turns, "device"_a = nb::none(), "stream"_a = nb::none(),
             "Finds a rig from the pooled matches of several moments, each a frame of every camera.");
  def_record<VideoInput>(module, "VideoInput", "One camera of a VideoStitcher.",
                         field("format", &VideoInput::format), field("frame_rate", &VideoInput::frame_rate),
                         field("offset", &VideoInput::offset, "Seconds to add to its frames' times."),
                         field("live", &VideoInput::live, "If so, a full queue drops its oldest frame."),
                         field("stall_timeout", &VideoInput::stall_timeout,
                               "The seconds without a frame after which the rest go on; 0 means never."),
                         field("name", &VideoInput::name));
  bind_stitcher(module);
}

}  // namespace pixmoor::python
