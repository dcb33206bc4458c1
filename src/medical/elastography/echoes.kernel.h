#include "medical/elastography/echoes.shared.h"

// Finds each channel's largest magnitude. Floats that are not negative sort as their bits do, so an integer
// atomic maximum finds it.
KERNEL(find_amplitudes, GROUP(256, 1), VARIANTS(ECHO, i16, f32), SHARED(int, highest, 1), READS(ECHO, values),
       WRITES(int, amplitudes), VALUE(RfShape, shape), VALUE(int, pitch), WORK(0.05 * shape.samples)) {
  if (LOCAL_X == 0) highest[0] = 0;
  BARRIER();
  float peak = 0.0f;
  for (int x = LOCAL_X; x < shape.samples; x += 256)
    peak = max(peak, fabs(finite_or_zero(float(AT(values, GROUP_Y * pitch + x)))));
  ATOMIC_MAX(highest[0], float_bits(peak));
  BARRIER();
  if (LOCAL_X == 0) ATOMIC_MAX(AT(amplitudes, GROUP_Y / shape.lines), highest[0]);
}

KERNEL(scale_echoes, GROUP(256, 1), VARIANTS(ECHO, i16, f32), READS(ECHO, frame), READS(float, amplitudes),
       WRITES(float, rf), VALUE(RfShape, shape), VALUE(int, pitch)) {
  if (GLOBAL_X >= shape.samples) return;
  const float amplitude = AT(amplitudes, GLOBAL_Y / shape.lines);
  AT(rf, GLOBAL_Y * shape.samples + GLOBAL_X) =
      amplitude > 0.0f ? finite_or_zero(float(AT(frame, GLOBAL_Y * pitch + GLOBAL_X))) / amplitude : 0.0f;
}

KERNEL(find_envelopes, GROUP(256, 1), READS(float, rf), WRITES(float, envelope), VALUE(RfShape, shape),
       WORK(10.0 * hilbert_radius)) {
  const int x = GLOBAL_X;
  if (x >= shape.samples) return;
  const int row = GLOBAL_Y * shape.samples;
  float in_phase = AT(rf, row + x);
  float quadrature = 0.0f;
  UNROLL
  for (int offset = 1; offset <= hilbert_radius; offset += 2) {
    const float earlier = AT(rf, row + max(x - offset, 0));
    const float later = AT(rf, row + min(x + offset, shape.samples - 1));
    in_phase -= mean_weight(offset) * (earlier + later);
    quadrature += hilbert_weight(offset) * (earlier - later);
  }
  AT(envelope, row + x) = sqrt(in_phase * in_phase + quadrature * quadrature);
}

KERNEL(compress_envelopes, GROUP(256, 1), READS(float, envelope), READS(float, peaks), WRITES(u8, target),
       VALUE(RfShape, shape), VALUE(int, pitch), VALUE(float, range_db)) {
  if (GLOBAL_X >= shape.samples) return;
  AT(target, GLOBAL_Y * pitch + GLOBAL_X) = u8(b_mode_level(AT(envelope, GLOBAL_Y * shape.samples + GLOBAL_X),
                                                            AT(peaks, GLOBAL_Y / shape.lines), range_db));
}
