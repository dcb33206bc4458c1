#include "imgproc/geometry/fisheye.shared.h"
#include "imgproc/pixels.shared.h"

KERNEL(map_fisheye, GROUP(64, 4), WRITES(float, target), VALUE(Pixels, size), VALUE(FisheyeView, lens)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const FisheyePlace place = fisheye_place(lens, GLOBAL_X, GLOBAL_Y);
  AT(target, GLOBAL_Y * size.pitch + 2 * GLOBAL_X) = place.x;
  AT(target, GLOBAL_Y * size.pitch + 2 * GLOBAL_X + 1) = place.y;
}
