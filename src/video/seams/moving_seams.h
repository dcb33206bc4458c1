#pragma once

#include "features/flow/flow_batch.h"
#include "video/compose/rig_exposure.h"
#include "video/seams/moving_seams.shared.h"
#include "video/seams/seam_strips.h"

namespace pixmoor {

/// Seams that step round what moves, and a mesh that bends to meet along them. All its state stays on the
/// device.
class MovingSeams {
 public:
  /// There must be a strip.
  MovingSeams(Stream& stream, SeamStrips plan);

  /// Forgets all earlier frames, and settles on these.
  void restart(Stream& stream, const RigFrames& frames, const RigMap& map,
               const Buffer<kernels::float4>& exposures) const;
  /// Follows the next frames, and writes the map's nodes. It only enqueues, and allocates nothing.
  void update(Stream& stream, const RigFrames& frames, const RigMap& map,
              const Buffer<kernels::float4>& exposures) const;

 private:
  void sample(Stream& stream, const RigFrames& frames, const RigMap& map,
              const Buffer<kernels::float4>& exposures) const;
  void follow(Stream& stream, int is_first) const;
  void follow_on_cpu(Stream& stream, int is_first) const;
  void bend(Stream& stream, const RigMap& map) const;
  int count() const { return static_cast<int>(plan_.strips.size()); }

  SeamStrips plan_;
  Buffer<kernels::SeamStrip> strips_;
  Buffer<float> fixed_costs_;
  Buffer<kernels::SeamColumn> first_state_;
  Buffer<kernels::SeamColumn> state_;
  Buffer<kernels::SeamColumn> next_state_;
  Buffer<kernels::SeamCell> cells_;
  Buffer<float> costs_;
  Buffer<std::uint8_t> origins_;
  Buffer<float> last_totals_;
  Buffer<int> path_;
  DeviceArray atlas_;
  Flow flows_;  // laid out as the atlas is
  std::vector<MaskedPicture> pictures_;
  std::vector<Flow> results_;
  std::optional<FlowBatch> batch_;
};

}  // namespace pixmoor
