#pragma once

#include "base/integer_math.h"
#include "base/parallel.h"
#include "features/flow/flow_batch.h"

namespace pixmoor {

/// One picture's level on the CPU, with the buffers of its batch. Each step does what the kernels of that
/// name do.
struct HostFlow {
  void load(const Image& picture, const Image& mask) const;
  void halve(const kernels::FlowLevel& finer) const;
  void find_contrast() const;
  /// Both searches, and densification.
  void search() const;
  void refine(float smoothness) const;
  void judge(bool checks_backward) const;
  void store(const Image& vectors, const Image& confidence) const;

  /// Calls `rows(*this, arguments..., begin, end)` on as many strips as the level's size repays.
  template <class Rows, class... Arguments>
  void in_strips(Rows rows, int height, const Arguments&... arguments) const {
    const int strips = divide_up(level.width * level.height, 16'000);
    parallel_strips(height, divide_up(height, strips),
                    [&](int begin, int end) { rows(*this, arguments..., begin, end); });
  }

  kernels::FlowLevel level;
  float* greys;
  float* contrasts;
  const float* seeds;
  std::array<kernels::float4*, 2> patches;
  std::array<float*, 2> flows;
  float* terms;
  float* confidences;
};

}  // namespace pixmoor
