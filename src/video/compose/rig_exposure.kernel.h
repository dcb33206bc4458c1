#include "video/compose/rig_exposure.shared.h"

// Each work group sums the colours that both cameras of a pair see at PROBES_PER_PART of the pair's probes.
KERNEL(sum_probes, GROUP(128, 1), SHARED(int, sums, SUMS_PER_PART), READS(u8, frames),
       READS(FrameView, views), READS(RigCamera, cameras), READS(u8, fields), READS(float, displacements),
       READS(CameraPair, pairs), READS(float4, probes), READS(float4, exposures), WRITES(int, part_sums)) {
  const CameraPair pair = AT(pairs, GROUP_X / PARTS_PER_PAIR);
  if (LOCAL_X < SUMS_PER_PART) sums[LOCAL_X] = 0;
  BARRIER();
  const float4 towards = AT(probes, GLOBAL_X);
  const float4 a = probe(frames, AT(views, pair.a), AT(cameras, pair.a), fields, displacements, towards);
  const float4 b = probe(frames, AT(views, pair.b), AT(cameras, pair.b), fields, displacements, towards);
  if (min(a.x, b.x) >= 0.0f) {
    const float weight = probe_weight(a, AT(exposures, pair.a), b, AT(exposures, pair.b));
    ATOMIC_ADD(sums[0], 1);
    ATOMIC_ADD(sums[1], int(weight * a.x));
    ATOMIC_ADD(sums[2], int(weight * a.y));
    ATOMIC_ADD(sums[3], int(weight * a.z));
    ATOMIC_ADD(sums[4], int(weight * b.x));
    ATOMIC_ADD(sums[5], int(weight * b.y));
    ATOMIC_ADD(sums[6], int(weight * b.z));
  }
  BARRIER();
  if (LOCAL_X < SUMS_PER_PART) AT(part_sums, SUMS_PER_PART * GROUP_X + LOCAL_X) = sums[LOCAL_X];
}

// A single work group computes each pair's difference, and then relaxes the exposures.
KERNEL(relax_exposures, GROUP(128, 1), SHARED(float4, differences, MOST_PAIRS), READS(CameraPair, pairs),
       READS(int, part_sums), WRITES(float4, exposures), VALUE(int, pair_count), VALUE(int, camera_count),
       VALUE(int, sweeps), VALUE(float, rate)) {
  if (LOCAL_X < pair_count) differences[LOCAL_X] = exposure_difference(part_sums, LOCAL_X);
  BARRIER();
  // The relaxation is a few dozen steps that each depend on the one before, so one invocation does it.
  if (LOCAL_X > 0) return;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int i = 0; i < pair_count; ++i) {
      const CameraPair pair = AT(pairs, i);
      const float4 a = AT(exposures, pair.a);
      const float4 b = AT(exposures, pair.b);
      AT(exposures, pair.a) = relaxed_exposure(a, b, differences[i], 1.0f, rate);
      AT(exposures, pair.b) = relaxed_exposure(b, a, differences[i], -1.0f, rate);
    }
    for (int i = 0; i < camera_count; ++i) AT(exposures, i) = regularised_exposure(AT(exposures, i), rate);
  }
}
