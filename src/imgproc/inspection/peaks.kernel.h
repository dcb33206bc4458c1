#include "imgproc/inspection/peaks.shared.h"

KERNEL(list_local_peaks, GROUP(64, 4), READS(float, scores), WRITES(LocalPeak, peaks), VALUE(Pixels, size),
       VALUE(float, least), VALUE(int, capacity)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  if (!is_local_peak(scores, size, GLOBAL_X, GLOBAL_Y, least)) return;
  const int slot = ATOMIC_ADD(AT(peaks, 0).x, 1) + 1;
  if (slot < capacity) AT(peaks, slot) = refined_peak(scores, size, GLOBAL_X, GLOBAL_Y);
}
