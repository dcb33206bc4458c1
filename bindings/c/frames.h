// Video frames and their formats, as the C API passes them.
#pragma once

#include "boundary.h"
#include "colour/video_format.h"
#include "pixmoor/video_frame.h"

namespace pixmoor::c {

template <>
struct Kind<pixmoor_frame> {
  using Object = Frame;
};

ColourEncoding encoding_of(pixmoor_colour_primaries primaries, pixmoor_transfer_curve transfer);
VideoFormat format_of(const pixmoor_video_format* format);
void describe_format(const VideoFormat& format, pixmoor_video_format* target);

inline Frame frame_at(pixmoor_frame handle, double time) {
  Frame frame = *find(handle, "frame");
  frame.time = time;
  return frame;
}

template <class Plane>
BasicFrame<Plane> frame_of(const VideoFormat& format, const std::vector<Plane>& planes, double time = 0) {
  BasicFrame<Plane> frame{format, {}, time};
  if (planes.size() > frame.planes.size())
    fail<InputError>("a frame has at most 3 planes, not {}", planes.size());
  std::ranges::copy(planes, frame.planes.begin());
  require_frame(frame, "the frame");
  return frame;
}

}  // namespace pixmoor::c
