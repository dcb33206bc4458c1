#include "stitch/parallax/block_samples.shared.h"

// Each workgroup does one block. With one channel, that is green.
KERNEL(sample_blocks, GROUP(64, 1), VARIANTS(PIXEL, u8, u16), READS(PIXEL, photo), READS(u8, mask),
       READS(SampleBlock, blocks), WRITES(u8, samples), VALUE(PhotoBounds, bounds), VALUE(int, count),
       VALUE(int, channels), WORK(10000)) {
  if (GROUP_INDEX >= count) return;
  const SampleBlock block = AT(blocks, GROUP_INDEX);
  const int right = bounds.channels;
  for (int index = LOCAL_INDEX; index < block.side * block.side; index += 64) {
    const int i = index % block.side;
    const int j = index / block.side;
    const bool is_shown = is_in_bounds(bounds, mask, block_position(block, float(i), float(j)));
    UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      if (channels == 1 && channel != 1) continue;
      float sum = 0.0f;
      for (int tap = 0; tap < block.taps * block.taps; ++tap) {
        const float4 at = tap_position(block, bounds, i, j, tap);
        const int upper = int(at.y) * bounds.pitch + int(at.x) * right + min(channel, right - 1);
        const int lower = upper + bounds.pitch;
        sum += (float(AT(photo, upper)) * (1.0f - at.z) + float(AT(photo, upper + right)) * at.z) *
                   (1.0f - at.w) +
               (float(AT(photo, lower)) * (1.0f - at.z) + float(AT(photo, lower + right)) * at.z) * at.w;
      }
      // A product, since choosing between the level and 0 aborts the compiler of PoCL 6.
      AT(samples, (block.target + index) * channels + (channels == 1 ? 0 : channel)) =
          u8(sample_level(block, channel, sum) * (is_shown ? 1 : 0));
    }
  }
}
