#include "video/capture/decoded_frames.h"

#include "colour/video_format.h"
#include "pixmoor/interop.h"

namespace pixmoor {

HostFrame view_on_host(const DecodedFrame& decoded, const VideoFormat& format) {
  HostFrame frame{format, {}, decoded.time};
  for (int i = 0; i < 3 && !format.plane(i).empty(); ++i)
    frame.planes[i] = Image::wrap(decoded.planes[i], format.plane(i), decoded.pitches[i]);
  return frame;
}

Frame view_on_device(Stream& stream, const DecodedFrame& decoded, const VideoFormat& format) {
  Frame frame{format, {}, decoded.time};
  for (int i = 0; i < 3 && !format.plane(i).empty(); ++i) {
    frame.planes[i] =
        decoded.is_on_device
            ? view(stream.device(), CudaPointer{decoded.planes[i]}, format.plane(i), decoded.pitches[i])
            : view(stream.device(), Image::wrap(decoded.planes[i], format.plane(i), decoded.pitches[i]));
    frame.planes[i].hand_to(stream);
  }
  return frame;
}

Frame copy_to_device(Stream& stream, const DecodedFrame& decoded, const VideoFormat& format) {
  Frame frame = allocate_frame(stream, format);
  frame.time = decoded.time;
  if (decoded.is_on_device) {
    copy_frame(stream, view_on_device(stream, decoded, format), frame);
    stream.synchronize();
    return frame;
  }
  const HostFrame source = view_on_host(decoded, format);
  for (int i = 0; i < 3 && !format.plane(i).empty(); ++i) upload(stream, source.planes[i], frame.planes[i]);
  return frame;
}

DecodedFrame ProgressiveFrames::run(const DecodedFrame& frame) {
  if (frame.scan == Scan::progressive) return frame;
  if (!deinterlacer_) {
    deinterlacer_.emplace(format_);
    warn_({"interlaced",
           name_ + " is interlaced; each frame is made from its first field where the picture moves"});
  }
  return deinterlacer_->run(frame);
}

}  // namespace pixmoor
