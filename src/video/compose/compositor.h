#pragma once

#include "pixmoor/graph.h"
#include "stitch/blend/blend.h"
#include "video/compose/prepared_frames.h"
#include "video/compose/rig_exposure.h"
#include "video/compose/rig_map.h"
#include "video/seams/moving_seams.h"

namespace pixmoor {

/// Turns the frames of a FrameSet into a panorama with one recorded graph. It works directly on luma and
/// chroma, and blends at the resolution of chroma, which is a quarter of the work.
class Compositor {
 public:
  /// `masks` has one for each camera, which may be empty.
  Compositor(Stream& stream, const Rig& rig, const PreparedFrames& prepared, std::span<const Image> masks,
             const VideoOptions& options);
  Compositor(const Compositor&) = delete;
  Compositor& operator=(const Compositor&) = delete;

  const VideoFormat& format() const { return format_; }
  const VideoCanvas& view() const { return view_; }

  /// Gives the cameras new poses. It allocates only if a camera has moved out of the area planned for it.
  void move_cameras(Stream& stream, std::span<const Camera> cameras);
  /// `turn` takes directions from the steadied view's frame to the rig's.
  void turn_view(const Matrix3& turn);
  /// Enqueues the panorama of the inputs that are shown into `target`, which has packed_shape(format()).
  void run(Stream& stream, const std::vector<bool>& shown, const DeviceArray& target);
  /// Makes the next run solve for the exposures and the seams at once, instead of adapting them gradually.
  void restart() { is_first_ = true; }

 private:
  struct Plan {
    RigMap map;
    Buffer<std::uint32_t> means;
    Buffer<std::uint32_t> lumas;
    std::vector<std::pair<Blender, DeviceArray>> blends;  // each with its target region of blended_
    std::vector<Rect> plain_strips;
    ExposureCompensator compensator;
    Graph<> graph;
  };

  void plan(Stream& stream);
  void enqueue(Stream& stream, const DeviceArray& target) const;

  std::vector<int> inputs_;  // of each camera
  std::vector<CameraPicture> pictures_;
  VideoCanvas view_;
  Matrix3 turn_;  // in the canvas's frame
  std::vector<WarpMap> maps_;
  VideoFormat format_;
  int words_;  // for each block's mean, and as many for its lumas: two for ten bits
  bool may_move_;
  bool has_plain_frames_ = false;
  SeamMode seam_mode_;
  RigFrames frames_;
  Buffer<kernels::FrameView> target_view_;
  Buffer<kernels::float4> exposures_;
  DeviceArray blended_;
  std::optional<Plan> plan_;
  std::optional<MovingSeams> moving_seams_;
  std::vector<bool> mapped_;  // the cameras that were shown when the map was made; empty if it is out of date
  bool is_first_ = true;
  bool are_seams_new_ = true;
};

/// The arguments of the kernels warp_rig and finish_rig in host memory, for their CPU versions.
struct HostRig {
  const std::uint8_t* frames;
  std::span<const kernels::FrameView> views;
  std::span<const kernels::RigCamera> cameras;
  std::span<const kernels::RigLayer> layers;
  const std::uint8_t* fields;
  const kernels::float4* nodes;
  const kernels::float4* exposures;
  std::uint32_t* means;
  std::uint32_t* lumas;
  std::span<const Rect> plain_strips;  ///< The strips with at most one camera, which skip the blend.
  int words;
};
void warp_rig_cpu(const HostRig& rig);
void finish_rig_cpu(const HostRig& rig, const Image& blended, const kernels::FrameView& view,
                    std::uint8_t* target);

}  // namespace pixmoor
