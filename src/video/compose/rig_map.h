#pragma once

#include "base/parallel.h"
#include "pixmoor/video.h"
#include "runtime/memory/buffer.h"
#include "video/compose/rig_map.shared.h"
#include "video/compose/video_canvas.h"

namespace pixmoor {

/// What is known of a camera's frames, beside its warp map.
struct CameraPicture {
  VideoFormat format;
  RigCameraLook look;
  Image mask;
};

/// A rig's warp maps, sampled as a mesh: where each block of the panorama lies in each camera's frame, and
/// which camera is shown there. rig_map.shared.h defines blocks, layers and nodes.
class RigMap {
 public:
  /// A vertical strip of the panorama, and the range of `layers` that lie in it.
  struct Strip {
    Rect area;  ///< In blocks. In a 360-degree panorama the outer strips extend past the canvas.
    bool is_blended;
    std::size_t first_layer = 0;
    std::size_t layer_count = 0;
  };

  /// The maps are in the canvas's frame. Each layer extends `margin` blocks past its camera's
  /// view for the blend, and `slack` more for the camera to move in. With `in_strips`, layers are cut at the
  /// columns where overlaps begin and end.
  RigMap(Stream& stream, std::span<const WarpMap> maps, std::span<const CameraPicture> pictures,
         const VideoCanvas& view, int margin, int slack, bool in_strips);

  /// The number of blocks in all layers together.
  std::size_t block_count() const;

  /// Whether any camera is shrunk so much that a pixel takes several samples.
  bool minifies() const;
  /// Whether the layers still cover these cameras.
  bool covers(std::span<const WarpMap> maps) const;
  /// Gives the device these poses, and the turn of the view from the canvas's frame to theirs.
  void set_cameras(Stream& stream, std::span<const WarpMap> maps, const std::vector<bool>& shown,
                   const Matrix3& turn);
  /// Enqueues the computation of all nodes, for fixed seams.
  void make_nodes(Stream& stream) const;

  /// On the CPU, sets each node to what `make` returns for its camera, its column and its row.
  template <class Make>
  void fill_nodes(Stream& stream, const Make& make) const {
    for (const kernels::RigLayer& layer : layers) {
      const kernels::float4* table = &lines.on_cpu(stream)[layer.first_line];
      kernels::float4* out = &nodes.on_cpu(stream)[layer.first_node];
      parallel_for(layer.nodes_down, [&](int y) {
        for (int x = 0; x < layer.nodes_across; ++x)
          out[y * layer.nodes_across + x] = make(layer.camera, table[x], table[layer.nodes_across + y]);
      });
    }
  }

  std::vector<Strip> strips;
  std::vector<kernels::RigLayer> layers;
  Buffer<kernels::RigLayer> device_layers;
  Buffer<kernels::RigCamera> device_cameras;
  Buffer<std::uint8_t> seams;
  Buffer<kernels::float4> lines;
  Buffer<float> displacements;
  Buffer<kernels::float4> nodes;

 private:
  void add_layer(int camera, const Rect& blocks, std::vector<kernels::float4>& table);

  Canvas canvas_;
  int turn_reach_;
  std::vector<Rect> bounds_;  // each camera's bounds on the canvas, in pixels, with the slack
  std::vector<kernels::RigCamera> cameras_;
};

}  // namespace pixmoor
