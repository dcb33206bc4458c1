#include "video/rig_exposure.shared.h"

KERNEL(measure_gaps, GROUP(256, 1), SHARED(int, sums, 7), READS(u8, frames), READS(FrameView, views),
       READS(RigCamera, cameras), READS(CameraPair, pairs), READS(float4, probes), WRITES(float4, gaps)) {
  const CameraPair pair = AT(pairs, GROUP_X);
  if (LOCAL_X < 7) sums[LOCAL_X] = 0;
  BARRIER();
  int own[7];
  UNROLL
  for (int k = 0; k < 7; ++k) own[k] = 0;
  for (int i = LOCAL_X; i < PROBES_PER_PAIR; i += 256) {
    const float4 towards = AT(probes, GROUP_X * PROBES_PER_PAIR + i);
    const float4 a = probe(frames, AT(views, pair.a), AT(cameras, pair.a), towards);
    const float4 b = probe(frames, AT(views, pair.b), AT(cameras, pair.b), towards);
    if (min(a.x, b.x) < 0.0f) continue;
    own[0] += 1;
    own[1] += int(a.x);
    own[2] += int(a.y);
    own[3] += int(a.z);
    own[4] += int(b.x);
    own[5] += int(b.y);
    own[6] += int(b.z);
  }
  UNROLL
  for (int k = 0; k < 7; ++k) ATOMIC_ADD(sums[k], own[k]);
  BARRIER();
  if (LOCAL_X == 0)
    AT(gaps, GROUP_X) = gap_between(sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]);
}

// A few dozen steps, each of which needs the last.
KERNEL(close_gaps, GROUP(64, 1), READS(CameraPair, pairs), READS(float4, gaps), WRITES(float4, exposures),
       VALUE(int, pair_count), VALUE(int, camera_count), VALUE(int, sweeps), VALUE(float, rate)) {
  if (GLOBAL_X > 0) return;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int i = 0; i < pair_count; ++i) {
      const CameraPair pair = AT(pairs, i);
      const float4 a = AT(exposures, pair.a);
      const float4 b = AT(exposures, pair.b);
      AT(exposures, pair.a) = nearer(a, b, AT(gaps, i), 1.0f, rate);
      AT(exposures, pair.b) = nearer(b, a, AT(gaps, i), -1.0f, rate);
    }
    for (int i = 0; i < camera_count; ++i) AT(exposures, i) = settled(AT(exposures, i), rate);
  }
}
