#include "pixmoor/video_io.h"

#include <sstream>

#include "frames.h"

using namespace pixmoor;
using namespace pixmoor::c;

template <>
struct c::Kind<pixmoor_video_reader> {
  using Object = Shared<VideoReader>;
};
template <>
struct c::Kind<pixmoor_video_writer> {
  using Object = Shared<VideoWriter>;
};

namespace {

VideoReaderOptions reader_options(const pixmoor_video_reader_options* options) {
  const auto given = options_or(options, PIXMOOR_VIDEO_READER_DEFAULTS);
  VideoReaderOptions ours{.software_decoding = given.software_decoding != 0};
  std::istringstream lines(given.demuxer_options != nullptr ? given.demuxer_options : "");
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) fail<InputError>("a line of `demuxer_options` is not NAME=VALUE");
    ours.demuxer_options.emplace_back(line.substr(0, equals), line.substr(equals + 1));
  }
  return ours;
}

VideoWriterOptions writer_options(const pixmoor_video_writer_options* options,
                                  pixmoor_video_reader audio_from) {
  const auto given = options_or(options, PIXMOOR_VIDEO_WRITER_DEFAULTS);
  VideoWriterOptions ours{.quality = given.quality,
                          .bit_depth = given.bit_depth,
                          .quarter_turns = given.quarter_turns,
                          .rgb_encoding = encoding_of(given.rgb_primaries, given.rgb_transfer),
                          .live = given.live != 0,
                          .force = given.force != 0};
  if (given.is_sphere != 0) ours.sphere = {given.missing_top, given.missing_bottom};
  if (audio_from != nullptr) ours.audio_from = find(audio_from, "audio_from")->object;
  return ours;
}

template <class Body>
pixmoor_status on_writer(pixmoor_video_writer writer, const Body& body) {
  return guarded([&] { with_locked(writer, "writer", body); });
}

}  // namespace

pixmoor_status pixmoor_video_reader_open(pixmoor_device device, const char* location,
                                         const pixmoor_video_reader_options* options,
                                         pixmoor_video_reader* reader) {
  return make_handle(reader, [&] {
    return VideoReader(*find(device, "device"), text(location, "location"), reader_options(options));
  });
}

pixmoor_status pixmoor_video_reader_describe(pixmoor_video_reader reader, pixmoor_video_format* format,
                                             pixmoor_video_reader_info* info) {
  return guarded([&] {
    with_locked(reader, "reader", [&](const VideoReader& found) {
      describe_format(found.format(), format);
      fill_info(info, {0, found.quarter_turns(), found.frame_rate(), found.duration(), found.is_live(),
                       found.has_audio(), found.decoder().c_str()});
    });
  });
}

pixmoor_status pixmoor_video_reader_read(pixmoor_video_reader reader, pixmoor_frame* frame) {
  return guarded([&] {
    required(frame, "frame") = nullptr;
    if (const auto next = with_locked(reader, "reader", [](VideoReader& found) { return found.read(); }))
      create(*frame, *next);
  });
}

pixmoor_status pixmoor_video_reader_seek(pixmoor_video_reader reader, double time) {
  return guarded([&] { with_locked(reader, "reader", [&](VideoReader& found) { found.seek(time); }); });
}

pixmoor_status pixmoor_video_reader_stop(pixmoor_video_reader reader) {
  // It takes no lock, since a read that waits holds that.
  return guarded([&] { find(reader, "reader")->object.stop(); });
}

pixmoor_status pixmoor_video_writer_open(pixmoor_device device, const char* location, double frame_rate,
                                         const pixmoor_video_writer_options* options,
                                         pixmoor_video_reader audio_from, pixmoor_video_writer* writer) {
  return make_handle(writer, [&] {
    return VideoWriter(*find(device, "device"), text(location, "location"), frame_rate,
                       writer_options(options, audio_from));
  });
}

pixmoor_status pixmoor_video_writer_write(pixmoor_video_writer writer, pixmoor_frame frame, double time) {
  return on_writer(writer, [&](VideoWriter& found) { found.write(frame_at(frame, time)); });
}

pixmoor_status pixmoor_video_writer_write_rgb(pixmoor_video_writer writer, pixmoor_array rgb, double time) {
  return on_writer(writer, [&](VideoWriter& found) { found.write(*find(rgb, "rgb"), time); });
}

pixmoor_status pixmoor_video_writer_finish(pixmoor_video_writer writer) {
  return on_writer(writer, [](VideoWriter& found) { found.finish(); });
}
