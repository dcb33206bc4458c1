// A camera is too large to be a value, so `cameras` holds one.
#include "stitch/warp.shared.h"

KERNEL(warp_thumbnail, GROUP(32, 4), READS(u8, photo), READS(float4, columns), READS(float4, rows),
       WRITES(uint, target), READS(WarpCamera, cameras), VALUE(int, width), VALUE(int, height)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  AT(target, GLOBAL_Y * width + GLOBAL_X) =
      thumbnail_pixel(photo, AT(cameras, 0), AT(columns, GLOBAL_X), AT(rows, GLOBAL_Y));
}

// How much of the way between two cells of a row belongs to `owner`.
FUNCTION float share_along(IN(int) owners, int row_start, int grid_width, float x, int owner) {
  const int before = int(x);
  const int after = before + 1 < grid_width ? before + 1 : 0;
  return (AT(owners, row_start + before) == owner ? 1.0f - (x - float(before)) : 0.0f) +
         (AT(owners, row_start + after) == owner ? x - float(before) : 0.0f);
}

KERNEL(warp_layer, GROUP(32, 8), READS(u8, photo), READS(float4, columns), READS(float4, rows),
       READS(int, owners), WRITES(uint, target), READS(WarpCamera, cameras), VALUE(int, width),
       VALUE(int, height), VALUE(int, grid_width), VALUE(int, owner), VALUE(int, left), VALUE(int, top),
       VALUE(int, right), VALUE(int, bottom)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const WarpCamera camera = AT(cameras, 0);
  const float4 column = AT(columns, GLOBAL_X);
  const float4 row = AT(rows, GLOBAL_Y);
  const PhotoPlace place = place_in_photo(camera, column, row);
  uint pixel = sample_photo(photo, camera, place);
  if (min(depth_inside(place.x, camera.width), depth_inside(place.y, camera.height)) >= 0.0f) {
    float share = 0.0f;
    if (GLOBAL_X >= left && GLOBAL_X < right && GLOBAL_Y >= top && GLOBAL_Y < bottom) {
      const int above = int(row.w) * grid_width;
      const float to_below = row.w - floor(row.w);
      share = share_along(owners, above, grid_width, column.w, owner) * (1.0f - to_below);
      if (to_below > 0.0f) {
        share += share_along(owners, above + grid_width, grid_width, column.w, owner) * to_below;
      }
    }
    pixel |= layer_mask(share) << 24;
  }
  AT(target, GLOBAL_Y * width + GLOBAL_X) = pixel;
}
