#include "stitch/seams/band_costs.shared.h"

KERNEL(find_band_costs, GROUP(256, 1), READS(u8, samples), WRITES(u8, costs), VALUE(int, area),
       VALUE(int, count)) {
  if (LINEAR_INDEX >= count) return;
  AT(costs, LINEAR_INDEX) = u8(band_cost(samples, area, LINEAR_INDEX / area, LINEAR_INDEX % area));
}
