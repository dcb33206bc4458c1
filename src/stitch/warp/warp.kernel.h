// The GPU kernel of the inverse warp (see warp.h). Its WarpParameters are too large to pass by value, so they
// come in a buffer.
#include "stitch/warp/warp.shared.h"

// The Catmull-Rom weight of tap 0 to 3, for a position that lies the fraction `t` of the way from tap 1 to
// tap 2.
FUNCTION float cubic_weight(int tap, float t) {
  if (tap == 0) return t * (t * (1.0f - 0.5f * t) - 0.5f);
  if (tap == 1) return 1.0f + t * t * (1.5f * t - 2.5f);
  if (tap == 2) return t * (0.5f + t * (2.0f - 1.5f * t));
  return 0.5f * t * t * (t - 1.0f);
}

#define COLOUR_AT(index) \
  float4(float(AT(photo, index)), float(AT(photo, (index) + 1)), float(AT(photo, (index) + 2)), 0.0f)

// Samples bicubically inside the seam mask's rectangle. The rest feeds only the blend's coarse bands, so the
// nearest pixel is enough there.
KERNEL(warp_layer, GROUP(32, 8), VARIANTS(PIXEL, u8, u16), READS(PIXEL, photo), READS(u8, mask),
       READS(float, nodes), READS(float4, columns), READS(float4, rows), READS(int, labels),
       WRITES(uint, target), READS(WarpParameters, parameters), VALUE(int, width), VALUE(int, height),
       VALUE(int, format), VALUE(int, grid_width), VALUE(int, label), VALUE(int, left), VALUE(int, top),
       VALUE(int, right), VALUE(int, bottom), WORK(400)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const WarpParameters warp = AT(parameters, 0);
  const float4 column = AT(columns, GLOBAL_X);
  const float4 row = AT(rows, GLOBAL_Y);
  const float4 towards = surface_direction(warp.map.projection, column, row);
  const float4 place = sampling_point(warp.map, warp.tone, map_direction(warp.map, nodes, towards));
  const int near_x = int(place.x + 0.5f);
  const int near_y = int(place.y + 0.5f);
  float4 colour = float4(0.0f, 0.0f, 0.0f, 0.0f);
  uint weight = 1u;
  if (GLOBAL_X >= left && GLOBAL_X < right && GLOBAL_Y >= top && GLOBAL_Y < bottom) {
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const int start = clamp(int(place.y) + i - 1, 0, warp.map.height - 1) * warp.pitch;
      const float down = cubic_weight(i, place.y - floor(place.y));
      UNROLL
      for (int k = 0; k < 4; ++k) {
        const int at = start + clamp(int(place.x) + k - 1, 0, warp.map.width - 1) * 3;
        colour = colour + COLOUR_AT(at) * (down * cubic_weight(k, place.x - floor(place.x)));
      }
    }
    if (fine_label(labels, grid_width, int(column.w), int(row.w)) == label) weight = 255u;
  } else {
    colour = COLOUR_AT(near_y * warp.pitch + near_x * 3);
  }

  const float4 gains =
      total_gains(warp.tone, place.z, local_gains(warp.map, warp.exposure_gains, nodes, place.x, place.y));
  const float4 seam = local_gains(warp.map, warp.seam_gains, nodes, place.x, place.y);
  uint first = 0u;
  uint second = 0u;
  if (format == layer_f16) {
    first = linear_channel(warp, gains.z * seam.z, colour.z);
    second = linear_channel(warp, gains.x * seam.x, colour.x) |
             linear_channel(warp, gains.y * seam.y, colour.y) << 16;
  } else {
    const float4 toned = apply_tone(warp.tone, gains, colour * warp.to_levels) * warp.from_levels;
    UNROLL
    for (int c = 0; c < 3; ++c) {
      const float value = c == 0 ? toned.x * seam.x : c == 1 ? toned.y * seam.y : toned.z * seam.z;
      const uint level = uint(clamp(value, 0.0f, warp.white) + 0.5f);
      first |= (format == layer_u16 ? level >> 8 : level) << (8 * c);
      second |= (level & 255u) << (8 * c);
    }
  }
  bool is_shown = place.w != 0.0f;
  if (is_shown && warp.mask_pitch > 0) is_shown = int(AT(mask, near_y * warp.mask_pitch + near_x)) >= 128;
  const int at = (GLOBAL_Y * width + GLOBAL_X) * words_of(format);
  AT(target, at) = first | (is_shown ? weight << 24 : 0u);
  if (format != layer_u8) AT(target, at + 1) = second;
}
