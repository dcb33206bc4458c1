// Filming a sphere with cameras that are known.
#pragma once

#include "pixmoor/video.h"
#include "stitch/canvas.h"
#include "testing/images.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {

inline Frame frame_of(Stream& stream, const Image& rgb, VideoFormat format = {}) {
  format.width = rgb.width();
  format.height = rgb.height();
  Frame frame = allocate_frame(stream, format);
  from_rgb(stream, upload(stream, rgb), frame);
  return frame;
}

inline Camera turned(Camera camera, const Matrix3& turn) {
  camera.pose = turn * camera.pose;
  return camera;
}

/// What a canvas should show of the sphere, whose frame `turn` leads to.
inline Image expected_panorama(const Image& sphere, const Canvas& canvas, const Matrix3& turn = {}) {
  return paint_pixels(canvas.width, canvas.height, [&](int x, int y) {
    return colour_towards(sphere, turn * (canvas.orientation * canvas.direction(x, y)));
  });
}

/// Of the rows within that many degrees of a whole sphere's horizon.
inline Image horizon_of(const Image& panorama, double degrees) {
  const int rows = static_cast<int>(panorama.height() * degrees / 180);
  return rows_of(panorama, panorama.height() / 2 - rows, 2 * rows);
}

}  // namespace pixmoor::testing
