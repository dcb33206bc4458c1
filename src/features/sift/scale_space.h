#pragma once

#include "features/sift/scale_space.shared.h"
#include "runtime/memory/buffer.h"

namespace pixmoor {

struct ScaleSpace {
  std::vector<kernels::Octave> octaves;  ///< Only those large enough to hold an extremum.
  Buffer<float> levels;                  ///< Each picture's pyramid after the last one's.
  int pictures = 1;

  int size_each() const { return kernels::octave_end(octaves.back()); }
};

/// Enqueues SIFT's Gaussian pyramid of a packed float image. On a GPU, that may be several pictures, one
/// below another.
ScaleSpace build_scale_space(Stream& stream, const DeviceArray& grey, bool double_image, int pictures = 1);

/// One separable blur on the CPU, with mirrored borders, from a plane to a level of `octave`.
struct BlurStep {
  Buffer<float> source;
  int source_pitch;
  Buffer<float> target;
  Buffer<float> halved;  ///< If not empty, the next octave's first level, which takes every other pixel.
  kernels::Octave octave;
  int radius;
  kernels::Taps taps;
};

void double_size_cpu(const Image& grey, float* target, int target_pitch);
void blur_level_cpu(Stream& stream, const BlurStep& step);

}  // namespace pixmoor
