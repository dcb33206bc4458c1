#pragma once

#include "medical/render/ray_cast.shared.h"

BEGIN_SHARED

// A surface behind the volume's own keeps this share of its opacity. It fades to that over a few millimetres,
// so that a segment of a bone does not flicker against the bone.
CONSTANT float hidden_share = 0.5f;
CONSTANT float fade_mm = 8.0f;
CONSTANT int smoothing_radius = 3;  // In voxels.

FUNCTION int label_at(IN(u8) labels, Stack stack, int x, int y, int z) {
  if (x < 0 || x >= stack.columns || y < 0 || y >= stack.rows || z < 0 || z >= stack.slices) return 0;
  return int(AT(labels, (z * stack.rows + y) * stack.pitch + x));
}

// The biweight kernel is the square of this.
FUNCTION float biweight_root(float offset) {
  return 1.0f - offset * offset / float(smoothing_radius * smoothing_radius);
}

// The gradient of a label's indicator function, smoothed by a biweight kernel so that single voxels do not
// show.
FUNCTION Vec3f smoothed_gradient(IN(u8) labels, Stack stack, Vec3f indices, int label) {
  const int left = int(floor(indices.x)) - smoothing_radius + 1;
  const int top = int(floor(indices.y)) - smoothing_radius + 1;
  const int front = int(floor(indices.z)) - smoothing_radius + 1;
  Vec3f gradient = make_vec3f(0.0f, 0.0f, 0.0f);
  for (int row = 0; row < 4 * smoothing_radius * smoothing_radius; ++row) {
    const int y = top + row % (2 * smoothing_radius);
    const int z = front + row / (2 * smoothing_radius);
    const float dy = float(y) - indices.y;
    const float dz = float(z) - indices.z;
    const float wy = biweight_root(dy);
    const float wz = biweight_root(dz);
    UNROLL
    for (int i = 0; i < 2 * smoothing_radius; ++i) {
      if (label_at(labels, stack, left + i, y, z) != label) continue;
      const float dx = float(left + i) - indices.x;
      const float wx = biweight_root(dx);
      gradient = add_scaled(gradient, make_vec3f(dx * wy * wz, wx * dy * wz, wx * wy * dz), wx * wy * wz);
    }
  }
  return gradient;
}

FUNCTION Vec3f channels_of(uint colour) {
  return make_vec3f(float(colour & 255u) / 255.0f, float((colour >> 8) & 255u) / 255.0f,
                    float((colour >> 16) & 255u) / 255.0f);
}

// The pixel `under`, with each surface that its ray enters composited over it from front to back.
FUNCTION uint with_surfaces(IN(Rays) jobs, IN(StackSlice) table, Stack stack, IN(u8) labels,
                            IN(int) clearances, IN(float) depths, float opacity, int x, int y, uint under) {
  const Ray ray = ray_of_pixel(jobs, x, y);
  const Bricks bricks = AT(jobs, 0).bricks;
  const float volume_depth =
      AT(jobs, 0).depth_pitch > 0 ? AT(depths, y * AT(jobs, 0).depth_pitch + x) : no_depth;
  Vec3f colour = make_vec3f(0.0f, 0.0f, 0.0f);
  float transmittance = 1.0f;
  int drawn = 0;  // The label of the last surface. A ray that grazes it leaves and enters it many times.
  for (int i = 0; i < ray.count && transmittance > min_transmittance; ++i) {
    const Vec3f at = add_scaled(ray.first, ray.stride, float(i));
    const int clearance = AT(jobs, 0).skips != 0 ? AT(clearances, brick_at(bricks, at)) : 0;
    if (clearance > 0) {
      i += empty_steps(ray, bricks, at, clearance) - 1;
      continue;
    }
    const Vec3f indices = to_indices(table, stack, at);
    if (!is_scanned(table, stack, indices)) continue;
    const int label =
        label_at(labels, stack, int(indices.x + 0.5f), int(indices.y + 0.5f), int(indices.z + 0.5f));
    if (label == drawn || AT(jobs, 0).palette[label] == 0u) continue;
    drawn = label;
    Lighting light = unlit();
    // A ray that starts inside a segment sees a flat cut.
    if (AT(jobs, 0).shades != 0 && i > 0)
      light = headlight(jobs, smoothed_gradient(labels, stack, indices, label));
    light.specular = 0.0f;  // Highlights would pick out the steps of the voxels.
    const Vec3f own = channels_of(AT(jobs, 0).palette[label]);
    const float behind = clamp_to_unit((depth_of(ray, i) - volume_depth) / fade_mm);
    const float absorbed = transmittance * opacity * lerp(1.0f, hidden_share, behind);
    colour = add_scaled(colour, lit(light, own.x, own.y, own.z), absorbed);
    transmittance -= absorbed;
  }
  colour = add_scaled(colour, channels_of(under), transmittance);
  return pack_rgb(to_level(colour.x, 255.0f), to_level(colour.y, 255.0f), to_level(colour.z, 255.0f));
}

END_SHARED
