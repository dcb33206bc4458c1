#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "frames.h"
#include "parts.h"
#include "pixmoor/video_io.h"

namespace pixmoor::python {
namespace {

using Location = std::filesystem::path;
using OwnedReader = Owned<VideoReader>;
using OwnedWriter = Owned<VideoWriter>;
using DemuxerOptions = Annotated<nb::detail::const_name("collections.abc.Mapping[str, str | int | float]")>;

/// Calls `body(handle)` without the GIL, once no other thread does. No stream is locked, since it may block.
template <class Handle, class Body>
auto in_turn(Owned<Handle>& self, const Body& body) {
  return without_gil([&] {
    const std::scoped_lock lock(*self.mutexes.front());
    return body(self.handle);
  });
}

void make_reader(OwnedReader* self, const Location& location, bool software_decoding,
                 const DemuxerOptions& demuxer_options, int track, const DeviceChoice& choice) {
  VideoReaderOptions options{software_decoding};
  options.track = track;
  if (!demuxer_options.is_none()) {
    for (const nb::handle key : demuxer_options)
      options.demuxer_options.emplace_back(nb::str(key).c_str(),
                                           nb::str(nb::object(demuxer_options[key])).c_str());
  }
  const Device device = device_from_python(choice);
  new (self)
      OwnedReader{without_gil([&] { return VideoReader(device, location.string(), options); }), device};
}

std::optional<PythonFrame> read_frame(OwnedReader& self) {
  const std::optional<Frame> frame = in_turn(self, [](VideoReader& reader) { return reader.read(); });
  if (!frame) return std::nullopt;
  return frame_to_python(*frame, self.device);
}

// It takes no turn, since it is to end a read that waits.
void stop_reader(OwnedReader& self) {
  without_gil([&] { self.handle.stop(); });
}

template <auto Getter>
auto reader_property(const OwnedReader& self) {
  return (self.handle.*Getter)();
}

void bind_reader(nb::module_& module) {
  const auto itself = [](OwnedReader& self) -> OwnedReader& { return self; };
  nb::class_<OwnedReader>(module, "VideoReader", "Reads a video as frames on a device. Iterate over it.")
      .def("__init__", make_reader, "location"_a, nb::kw_only(), "software_decoding"_a = false,
           "demuxer_options"_a = nb::none(), "track"_a = 0, "device"_a = nb::none(),
           "Opens a file, a pipe ('-' is standard input), a V4L2 device or an address.")
      .def_prop_ro("format", reader_property<&VideoReader::format>, "Of every frame.")
      .def_prop_ro("frame_rate", reader_property<&VideoReader::frame_rate>)
      .def_prop_ro("duration", reader_property<&VideoReader::duration>,
                   "In seconds, as the file states it; 0 if it does not.")
      .def_prop_ro("quarter_turns", reader_property<&VideoReader::quarter_turns>,
                   "Clockwise, to make the frames upright once they are not mirrored.")
      .def_prop_ro("decoder", reader_property<&VideoReader::decoder>,
                   "'nvdec', 'y4m', or the name of FFmpeg's.")
      .def_prop_ro("is_live", reader_property<&VideoReader::is_live>)
      .def_prop_ro("has_audio", reader_property<&VideoReader::has_audio>)
      .def("read", read_frame,
           "The next frame, which stays valid; None at the end. Times count from the first frame, or for a "
           "live source are those of time.monotonic().")
      .def(
          "seek",
          [](OwnedReader& self, double time) {
            in_turn(self, [&](VideoReader& reader) { reader.seek(time); });
          },
          "time"_a, "Goes on from the frame nearest to that time. Only for files.")
      .def("stop", stop_reader, "Ends the video and closes its input. Another thread's read then returns.")
      .def("__enter__", itself, nb::rv_policy::none)
      .def("__exit__", [](OwnedReader& self, const nb::args&) { stop_reader(self); })
      .def("__iter__", itself, nb::rv_policy::none)
      .def("__next__", [](OwnedReader& self) {
        std::optional<PythonFrame> frame = read_frame(self);
        if (!frame) throw nb::stop_iteration();
        return std::move(*frame);
      });
}

void make_writer(OwnedWriter* self, const Location& location, double frame_rate, int quality, int bit_depth,
                 const std::optional<SphereCoverage>& sphere, int quarter_turns,
                 const ColourEncoding& rgb_encoding, const OwnedReader* audio_from, bool live, bool force,
                 const DeviceChoice& choice) {
  VideoWriterOptions options{quality, bit_depth, sphere, quarter_turns, rgb_encoding, {}, live, force};
  if (audio_from != nullptr) options.audio_from = audio_from->handle;
  const Device device = device_from_python(choice);
  new (self) OwnedWriter{
      without_gil([&] { return VideoWriter(device, location.string(), frame_rate, options); }), device};
}

void write_frame(OwnedWriter& self, const PythonFrame& frame, std::optional<double> time,
                 const StreamChoice& stream) {
  Call call(nb::none(), stream);
  FrameOperand planes(call.prefer(self.device), frame);
  Frame kept = call.run([&](Stream& on) { return planes.kept(on); });
  kept.time = time.value_or(kept.time);
  in_turn(self, [&](VideoWriter& writer) { writer.write(kept); });
}

void write_rgb(OwnedWriter& self, In& rgb, std::optional<double> time, const StreamChoice& stream) {
  Call call(nb::none(), stream);
  const DeviceArray kept =
      call.prefer(self.device).add(rgb).run([&](Stream& on) { return kept_on(on, rgb); });
  in_turn(self, [&](VideoWriter& writer) { writer.write(kept, time); });
}

void finish_writer(OwnedWriter& self) {
  in_turn(self, [](VideoWriter& writer) { writer.finish(); });
}

void leave_writer(OwnedWriter& self, const nb::args& exception) {
  if (exception.empty() || exception[0].is_none()) {
    finish_writer(self);
  } else {
    in_turn(self, [](VideoWriter& writer) { writer.break_off(); });
  }
}

void bind_writer(nb::module_& module) {
  const VideoWriterOptions usual;
  const auto time = "time"_a = nb::none();
  const auto stream = "stream"_a = nb::none();
  nb::class_<OwnedWriter>(module, "VideoWriter",
                          "Writes frames of a device as a video. A `with` block finishes it; one that raises "
                          "keeps the frames, but replaces no earlier file.")
      .def("__init__", make_writer, "location"_a, "frame_rate"_a, nb::kw_only(), "quality"_a = usual.quality,
           "bit_depth"_a = usual.bit_depth, "sphere"_a = nb::none(), "quarter_turns"_a = usual.quarter_turns,
           "rgb_encoding"_a = usual.rgb_encoding, "audio_from"_a = nb::none(), "live"_a = usual.live,
           "force"_a = usual.force, "device"_a = nb::none(),
           "For a file, a pipe ('-' is standard output) or an address. `quality` is as x264's CRF. "
           "`bit_depth` "
           "is 8, 10, or 0 for 10 where the frames are HDR and the output can hold that.")
      .def("write", write_frame, "frame"_a, nb::kw_only(), time, stream,
           "Takes a frame of any format. One whose time is not after the last one's follows that by an "
           "interval.")
      .def("write", write_rgb, "frame"_a, nb::kw_only(), time, stream,
           "Takes RGB or RGBA of uint8 or uint16. Without a time, it follows the last frame by an interval.")
      .def("finish", finish_writer, "Waits for the encoder, and puts the file in its place.")
      .def_prop_ro(
          "encoder",
          [](OwnedWriter& self) {
            return in_turn(self, [](const VideoWriter& writer) { return writer.encoder(); });
          },
          "'y4m', or the name of FFmpeg's. Empty before the first frame.")
      .def(
          "__enter__", [](OwnedWriter& self) -> OwnedWriter& { return self; }, nb::rv_policy::none)
      .def("__exit__", leave_writer);
}

}  // namespace

void bind_video_io(nb::module_& module) {
  bind_reader(module);
  bind_writer(module);
}

}  // namespace pixmoor::python
