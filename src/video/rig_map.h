#pragma once

#include "pixmoor/video.h"
#include "runtime/buffer.h"
#include "stitch/canvas.h"
#include "video/rig_map.shared.h"

namespace pixmoor {

/// Where each block of a panorama lies in each camera, and which camera it shows.
class RigMap {
 public:
  /// The cameras are in the canvas's frame. Layers reach `margin` blocks past what they see, and `slack` more
  /// for them to move in.
  RigMap(Stream& stream, std::span<const Camera> cameras, std::span<const RigCameraLook> looks,
         const Canvas& canvas, int margin, int slack);

  /// Whether the layers still cover these cameras.
  bool covers(std::span<const Camera> cameras) const;
  /// Enqueues the making of all nodes.
  void update(Stream& stream, std::span<const Camera> cameras, const std::vector<bool>& shown);

  Rect area;  ///< In blocks. Round a full circle it runs past both edges of the canvas.
  std::vector<kernels::RigLayer> layers;
  Buffer<kernels::RigLayer> device_layers;
  Buffer<kernels::RigCamera> device_cameras;
  Buffer<kernels::float4> nodes;

 private:
  void add_layers(int camera, const Rect& bounds, std::vector<kernels::float4>& parts);

  Canvas canvas_;
  std::vector<Rect> bounds_;  // of each camera, in pixels, with the slack
  std::vector<kernels::RigCamera> cameras_;
  Buffer<std::uint8_t> seams_;
  Buffer<kernels::float4> parts_;
};

}  // namespace pixmoor
