#include "frames.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

Frame allocate_sized(Stream& stream, const pixmoor_video_format* format, int width, int height) {
  VideoFormat ours = format_of(format);
  ours.width = width;
  ours.height = height;
  return allocate_frame(stream, ours);
}

}  // namespace

ColourEncoding c::encoding_of(pixmoor_colour_primaries primaries, pixmoor_transfer_curve transfer) {
  return {choice(primaries, ColourPrimaries::prophoto, "primaries"),
          choice(transfer, TransferCurve::hlg, "transfer")};
}

VideoFormat c::format_of(const pixmoor_video_format* format) {
  const auto given = completed(format, PIXMOOR_VIDEO_FORMAT_DEFAULTS, "format");
  return {.width = given.width,
          .height = given.height,
          .pixels = choice(given.pixels, PixelFormat::uyvy, "format.pixels"),
          .matrix = choice(given.matrix, ColourMatrix::bt2020, "format.matrix"),
          .range = choice(given.range, ColourRange::full, "format.range"),
          .siting = choice(given.siting, ChromaSiting::top_left, "format.siting"),
          .pixel_aspect = given.pixel_aspect,
          .mirrored = given.mirrored != 0,
          .encoding = encoding_of(given.primaries, given.transfer)};
}

void c::describe_format(const VideoFormat& format, pixmoor_video_format* target) {
  const auto number = [](auto value) { return static_cast<int32_t>(value); };
  fill_info(target, {0, format.width, format.height, number(format.pixels), number(format.matrix),
                     number(format.range), number(format.siting), number(format.encoding.primaries),
                     number(format.encoding.transfer), format.mirrored, format.pixel_aspect});
}

pixmoor_status pixmoor_video_format_plane(const pixmoor_video_format* format, int32_t index,
                                          pixmoor_pixels* form) {
  return guarded([&] {
    const VideoFormat ours = format_of(format);
    require_format(ours, "the format");
    if (index < 0) fail<InputError>("no plane {}", index);
    const Shape shape = index < 3 ? ours.plane(index) : Shape{};
    required(form, "form") = {
        nullptr, shape.width, shape.height, shape.channels, static_cast<int32_t>(shape.type), 0};
  });
}

pixmoor_status pixmoor_frame_from_planes(const pixmoor_video_format* format, const pixmoor_array planes[],
                                         int32_t count, pixmoor_frame* frame) {
  return make_handle(frame, [&] { return frame_of(format_of(format), objects_of(planes, count, "planes")); });
}

pixmoor_status pixmoor_frame_from_rgb(pixmoor_stream stream, pixmoor_array rgb,
                                      const pixmoor_video_format* format, pixmoor_frame* frame) {
  return make_handle(stream, frame, [&](Stream& on) {
    const auto source = find(rgb, "rgb");
    Frame made = allocate_sized(on, format, source->width(), source->height());
    from_rgb(on, *source, made);
    return made;
  });
}

pixmoor_status pixmoor_frame_convert(pixmoor_stream stream, pixmoor_frame source,
                                     const pixmoor_video_format* format, pixmoor_frame* frame) {
  return make_handle(stream, frame, [&](Stream& on) {
    const auto found = find(source, "source");
    Frame made = allocate_sized(on, format, found->format.width, found->format.height);
    made.time = found->time;
    convert_frame(on, *found, made);
    return made;
  });
}

pixmoor_status pixmoor_frame_to_rgb(pixmoor_stream stream, pixmoor_frame frame, pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const DeviceArray& target) {
    if (target.shape().empty()) return to_rgb(on, *find(frame, "frame"));
    to_rgb(on, *find(frame, "frame"), target);
    return target;
  });
}

pixmoor_status pixmoor_frame_describe(pixmoor_frame frame, pixmoor_video_format* format, double* time) {
  return guarded([&] {
    const auto found = find(frame, "frame");
    describe_format(found->format, format);
    required(time, "time") = found->time;
  });
}

pixmoor_status pixmoor_frame_plane(pixmoor_frame frame, int32_t index, pixmoor_array* plane) {
  return make_handle(plane, [&] {
    const auto found = find(frame, "frame");
    if (index < 0 || index > 2 || found->format.plane(index).empty())
      fail<InputError>("the frame has no plane {}", index);
    return found->planes[index];
  });
}
