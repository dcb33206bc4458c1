// The GPU's ray caster, with one invocation for each pixel. ray_cast.cpp describes the algorithm.
#include "medical/render/ray_cast.shared.h"

// The number of samples that a ray takes in a visible brick before it tests for empty space again.
#define BURST 4

#define LEVEL_AT(indices) SAMPLE_3D(levels, indices.x, indices.y, indices.z).x

KERNEL(cast_rays, GROUP(8, 8), READS(Rays, jobs), READS(StackSlice, table), READS(float4, transfer),
       READS(uint, ranges), READS(int, clearances), WRITES(uint, target), WRITES(float, depths),
       SAMPLES_3D(levels), VALUE(Stack, stack), WORK()) {
  if (GLOBAL_X >= AT(jobs, 0).width || GLOBAL_Y >= AT(jobs, 0).height) return;
  const Ray ray = ray_of_pixel(jobs, GLOBAL_X, GLOBAL_Y);
  const Bricks bricks = AT(jobs, 0).bricks;
  const Scaling to_entries = AT(jobs, 0).to_entries;
  const bool is_mip = AT(jobs, 0).is_mip != 0;
  const bool skips = AT(jobs, 0).skips != 0;

  Vec3f colour = make_vec3f(0.0f, 0.0f, 0.0f);
  float transmittance = 1.0f;
  float peak = -1.0f;
  int last_seen = 0;
  for (int i = 0; i < ray.count && transmittance > min_transmittance;) {
    const Vec3f at = add_scaled(ray.first, ray.stride, float(i));
    const int brick = brick_at(bricks, at);
    const int clearance = !skips   ? 0
                          : is_mip ? (float(AT(ranges, brick) >> 16) / 65535.0f <= peak ? 1 : 0)
                                   : AT(clearances, brick);
    if (clearance > 0) {
      i += empty_steps(ray, bricks, at, clearance);
      continue;
    }
    const int end = min(i + BURST, ray.count);
    for (; i < end && transmittance > min_transmittance; ++i) {
      const Vec3f place = add_scaled(ray.first, ray.stride, float(i));
      const Vec3f indices = to_indices(table, stack, place);
      if (stack.is_regular == 0 && !is_scanned(table, stack, indices)) continue;
      const float level = LEVEL_AT(indices);
      peak = max(peak, level);
      if (is_mip) continue;
      const float4 material = AT(transfer, entry_of(to_entries, level));
      if (material.w == 0.0f) continue;
      Lighting light = unlit();
      if (AT(jobs, 0).shades != 0) {
        const Vec3f ahead = to_indices(table, stack, make_vec3f(place.x, place.y, place.z + 1.0f));
        const Vec3f behind = to_indices(table, stack, make_vec3f(place.x, place.y, place.z - 1.0f));
        const Vec3f differences = make_vec3f(SAMPLE_3D(levels, indices.x + 1.0f, indices.y, indices.z).x -
                                                 SAMPLE_3D(levels, indices.x - 1.0f, indices.y, indices.z).x,
                                             SAMPLE_3D(levels, indices.x, indices.y + 1.0f, indices.z).x -
                                                 SAMPLE_3D(levels, indices.x, indices.y - 1.0f, indices.z).x,
                                             LEVEL_AT(ahead) - LEVEL_AT(behind));
        light = headlight(jobs, differences);
      }
      const float absorbed = transmittance * (1.0f - fast_exp(-material.w * ray.step_mm));
      colour = add_scaled(colour, lit(light, material.x, material.y, material.z), absorbed);
      if (transmittance > half_transmittance) last_seen = i;
      transmittance -= absorbed;
    }
  }
  uint pixel = pack_rgb(to_level(colour.x, 255.0f), to_level(colour.y, 255.0f), to_level(colour.z, 255.0f));
  if (is_mip && peak >= 0.0f) {
    const DisplayParams display = AT(jobs, 0).mip_display;
    pixel = AT(jobs, 0).palette[display_level(display, apply_window(display.voi, peak))];
  }
  AT(target, GLOBAL_Y * AT(jobs, 0).target_pitch + GLOBAL_X) = pixel;
  if (AT(jobs, 0).depth_pitch > 0) {
    AT(depths, GLOBAL_Y * AT(jobs, 0).depth_pitch + GLOBAL_X) =
        transmittance > half_transmittance ? no_depth : depth_of(ray, last_seen);
  }
}
