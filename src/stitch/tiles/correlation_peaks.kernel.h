#include "stitch/tiles/correlation_peaks.shared.h"

KERNEL(find_cell_peaks, GROUP(8, 8), READS(float, sums), WRITES(CellPeak, peaks), VALUE(Surface, surface),
       VALUE(int, columns), VALUE(int, rows), WORK(10000)) {
  if (GLOBAL_X >= columns || GLOBAL_Y >= rows) return;
  AT(peaks, GLOBAL_Y * columns + GLOBAL_X) = peak_in_cell(sums, surface, GLOBAL_X, GLOBAL_Y);
}
