#include "imgproc/inspection/phase_correlation.shared.h"

KERNEL(pack_phase_pair, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, i16, f32), READS(PIXEL, first),
       READS(PIXEL, second), WRITES(float, target), VALUE(Pixels, from), VALUE(int, second_pitch),
       VALUE(Pixels, size), VALUE(int, fades)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const bool is_inside = GLOBAL_X < from.width && GLOBAL_Y < from.height;
  const float weight = fades != 0 ? faded(GLOBAL_X, from.width) * faded(GLOBAL_Y, from.height) : 1.0f;
  const int at = GLOBAL_Y * size.pitch + 2 * GLOBAL_X;
  AT(target, at) = is_inside ? weight * float(AT(first, GLOBAL_Y * from.pitch + GLOBAL_X)) : 0.0f;
  AT(target, at + 1) = is_inside ? weight * float(AT(second, GLOBAL_Y * second_pitch + GLOBAL_X)) : 0.0f;
}

// A workgroup finds the first highest point of one row.
KERNEL(find_row_summits, GROUP(64, 1), SHARED(float, values, 64), SHARED(int, places, 64),
       READS(float, surface), WRITES(Summit, summits), VALUE(Pixels, size), WORK(500 + size.width / 8.0)) {
  const int y = min(GROUP_INDEX, size.height - 1);
  float best = -3.0e38f;
  int place = 0;
  for (int x = LOCAL_X; x < size.width; x += 64) {
    const float value = AT(surface, y * size.pitch + 2 * x);
    place = value > best ? x : place;
    best = max(best, value);
  }
  values[LOCAL_X] = best;
  places[LOCAL_X] = place;
  BARRIER();
  if (LOCAL_X > 0 || GROUP_INDEX >= size.height) return;
  for (int i = 1; i < 64; ++i) {
    place = values[i] > best || (values[i] == best && places[i] < place) ? places[i] : place;
    best = max(best, values[i]);
  }
  AT(summits, y) = summit_at(surface, size, place, y);
}
