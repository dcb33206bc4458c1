// The pyramids and the scratch memory of pairs whose flow is found together.
#pragma once

#include <array>

#include "features/flow/flow.shared.h"
#include "pixmoor/flow.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

struct FlowBatch {
  /// No pair may be empty.
  FlowBatch(Stream& stream, std::span<const FlowPair> pairs, const FlowOptions& given);

  FlowOptions options;
  int pair_count = 0;
  /// How many of a level's pictures get a flow.
  int searched_count = 0;
  /// The finest first. Each has every pair's `from`, and then every pair's `to`.
  std::vector<std::vector<kernels::FlowLevel>> levels;

  Buffer<kernels::FlowLevel> table;  // `levels`, one after another
  Buffer<float> greys;
  Buffer<float> contrasts;  // of one level at a time, as are all that follow
  Buffer<float> seeds;
  std::array<Buffer<kernels::float4>, 2> patches;
  std::array<Buffer<float>, 2> flows;  // a level begins and ends with the first
  Buffer<float> terms;
  Buffer<float> confidences;
};

/// The momentum of each step of the variational refinement. Their number is even.
inline constexpr std::array flow_momenta{0.0F, 0.9F, 0.75F, 0.65F, 0.6F, 0.6F, 0.6F, 0.6F};

/// A picture with its mask, which may be absent.
struct MaskedPicture {
  DeviceArray pixels;
  DeviceArray mask;
};

/// `pictures` are in the order of a level's, and white is their type's. It only enqueues, and allocates
/// nothing.
void solve_flow(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                std::span<const Flow> results);

void find_flow_cpu(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                   std::span<const Flow> results);

}  // namespace pixmoor
