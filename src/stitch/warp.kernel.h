#include "stitch/warp.shared.h"

KERNEL(warp_thumbnail, GROUP(32, 4), READS(u8, photo), READS(float4, columns), READS(float4, rows),
       WRITES(uint, target), READS(WarpCamera, cameras), VALUE(int, width), VALUE(int, height)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  AT(target, GLOBAL_Y * width + GLOBAL_X) =
      thumbnail_pixel(photo, AT(cameras, 0), AT(columns, GLOBAL_X), AT(rows, GLOBAL_Y));
}

// How much of the way between two cells of a row belongs to `owner`.
FUNCTION float share_along(IN(int) owners, int row_start, int grid_width, float x, int owner) {
  const int left = int(x);
  const int right = left + 1 < grid_width ? left + 1 : 0;
  return (AT(owners, row_start + left) == owner ? 1.0f - (x - float(left)) : 0.0f) +
         (AT(owners, row_start + right) == owner ? x - float(left) : 0.0f);
}

KERNEL(warp_layer, GROUP(32, 8), READS(u8, photo), READS(float4, columns), READS(float4, rows),
       READS(int, owners), WRITES(uint, target), READS(WarpCamera, cameras), VALUE(int, width),
       VALUE(int, height), VALUE(int, grid_width), VALUE(int, owner)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const WarpCamera camera = AT(cameras, 0);
  const float4 column = AT(columns, GLOBAL_X);
  const float4 row = AT(rows, GLOBAL_Y);
  const PhotoPlace place = place_in_photo(camera, column, row);
  uint pixel = sample_photo(photo, camera, place);
  if (min(depth_inside(place.x, camera.width), depth_inside(place.y, camera.height)) >= 0.0f) {
    const int top = int(row.w);
    const float to_below = row.w - float(top);
    float share = share_along(owners, top * grid_width, grid_width, column.w, owner) * (1.0f - to_below);
    if (to_below > 0.0f)
      share += share_along(owners, (top + 1) * grid_width, grid_width, column.w, owner) * to_below;
    pixel |= layer_mask(share) << 24;
  }
  AT(target, GLOBAL_Y * width + GLOBAL_X) = pixel;
}
