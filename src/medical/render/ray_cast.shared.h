#pragma once

#include "medical/render/bricks.shared.h"
#include "medical/render/display.shared.h"

BEGIN_SHARED

CONSTANT int max_bounds = 12;
// Early ray termination: below this transmittance, the rest of a ray changes its pixel by under half a level.
CONSTANT float min_transmittance = 0.0019f;
// A pixel's depth is where its ray's transmittance falls to this.
CONSTANT float half_transmittance = 0.5f;
CONSTANT float no_depth = 1.0e30f;
CONSTANT float ambient_light = 0.25f;
CONSTANT float diffuse_light = 0.75f;
CONSTANT float specular_light = 0.2f;

// The ray of pixel (x, y) is inside the half-space at those depths at which start + per_x * x + per_y * y +
// per_mm * depth is not negative.
RECORD(HalfSpace) {
  float start;
  float per_x;
  float per_y;
  float per_mm;
};

// The camera, in the volume's frame, and the settings of one picture.
RECORD(Rays) {
  int width;
  int height;
  int target_pitch;
  int depth_pitch;  // 0 if there is no picture of depths.
  Vec3f centre;
  float centre_depth;  // How far `centre` lies beyond the plane of the caller's camera.
  Vec3f across;
  Vec3f down;
  Vec3f forward;  // The step along a ray that covers one millimetre.
  // Dotted with the central differences along the frame's axes, these two vectors give the gradient along the
  // camera's right and down axes, per millimetre.
  Vec3f to_right;
  Vec3f to_down;
  float gradient_threshold;  // The squared gradient below which shading fades out, as there is no surface.
  float step_mm;
  int shades;
  int skips;
  int is_mip;
  DisplayParams mip_display;  // Its window is in levels from 0 to 1, not in voxel values.
  Scaling to_entries;
  Bricks bricks;
  int bound_count;
  HalfSpace bounds[12];
  uint palette[256];
};
BUFFER_OF(Rays)

// The samples of one pixel's ray, in the volume's frame.
RECORD(Ray) {
  Vec3f first;
  Vec3f stride;
  Vec3f inverse_stride;
  int count;
  float step_mm;
  float first_depth;
};

FUNCTION float inverse_of(float value) { return fabs(value) > 1.0e-12f ? 1.0f / value : 1.0e12f; }

FUNCTION Ray ray_of_pixel(IN(Rays) jobs, int column, int row) {
  const float x = float(column) - 0.5f * float(AT(jobs, 0).width - 1);
  const float y = float(row) - 0.5f * float(AT(jobs, 0).height - 1);
  float t_near = -1.0e30f;
  float t_far = 1.0e30f;
  for (int i = 0; i < AT(jobs, 0).bound_count; ++i) {
    const HalfSpace bound = AT(jobs, 0).bounds[i];
    const float signed_distance = bound.start + bound.per_x * x + bound.per_y * y;
    if (bound.per_mm > 0.0f) t_near = max(t_near, -signed_distance / bound.per_mm);
    if (bound.per_mm < 0.0f) t_far = min(t_far, -signed_distance / bound.per_mm);
    if (bound.per_mm == 0.0f && signed_distance < 0.0f) t_far = -1.0e30f;
  }
  // The step is shortened so that a whole number fill the ray, which makes a uniform medium's opacity exact.
  Ray ray;
  ray.count = t_far > t_near ? int(min((t_far - t_near) / AT(jobs, 0).step_mm + 1.0f, 65536.0f)) : 0;
  ray.step_mm = (t_far - t_near) / float(max(ray.count, 1));
  const Vec3f forward = AT(jobs, 0).forward;
  const float t_first = t_near + 0.5f * ray.step_mm;
  ray.first =
      add_scaled(add_scaled(add_scaled(AT(jobs, 0).centre, AT(jobs, 0).across, x), AT(jobs, 0).down, y),
                 forward, t_first);
  ray.first_depth = AT(jobs, 0).centre_depth + t_first;
  ray.stride = make_vec3f(forward.x * ray.step_mm, forward.y * ray.step_mm, forward.z * ray.step_mm);
  ray.inverse_stride =
      make_vec3f(inverse_of(ray.stride.x), inverse_of(ray.stride.y), inverse_of(ray.stride.z));
  return ray;
}

FUNCTION float depth_of(Ray ray, int index) { return ray.first_depth + float(index) * ray.step_mm; }

// The number of steps along one axis until the ray has left all bricks within `reach` of the one at `at`.
FUNCTION float steps_to_leave(float at, float inverse_stride, int bricks, int reach) {
  const int brick = brick_along(at, bricks);
  return (float((inverse_stride > 0.0f ? brick + 1 + reach : brick - reach) * brick_side) - at) *
         inverse_stride;
}

// The number of samples from `at` onwards that lie in empty space, given its brick's clearance.
FUNCTION int empty_steps(Ray ray, Bricks bricks, Vec3f at, int clearance) {
  const float steps = min(min(steps_to_leave(at.x, ray.inverse_stride.x, bricks.across, clearance - 1),
                              steps_to_leave(at.y, ray.inverse_stride.y, bricks.down, clearance - 1)),
                          steps_to_leave(at.z, ray.inverse_stride.z, bricks.deep, clearance - 1));
  return int(clamp(steps - 0.01f, 0.0f, 65536.0f)) + 1;
}

RECORD(Lighting) {
  float diffuse;
  float specular;
};

FUNCTION Lighting unlit() {
  Lighting light;
  light.diffuse = 1.0f;
  light.specular = 0.0f;
  return light;
}

#ifdef ON_HOST
inline float fast_divide(float a, float b) { return a / b; }
inline float fast_sqrt(float value) { return sqrt(value); }
#endif

FUNCTION float dot_of(Vec3f a, Vec3f b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Blinn-Phong shading with the light at the eye, from a field's differences along the frame's axes.
FUNCTION Lighting headlight(IN(Rays) jobs, Vec3f differences) {
  const Vec3f gradient =
      make_vec3f(dot_of(AT(jobs, 0).to_right, differences), dot_of(AT(jobs, 0).to_down, differences),
                 dot_of(AT(jobs, 0).forward, differences));
  const float squared = dot_of(gradient, gradient);
  const float surface = fast_divide(squared, squared + AT(jobs, 0).gradient_threshold);
  float facing = fast_divide(gradient.z * gradient.z, max(squared, 1.0e-30f));
  Lighting light;
  light.diffuse = lerp(1.0f, ambient_light + diffuse_light * fast_sqrt(facing), surface);
  UNROLL
  for (int doubling = 0; doubling < 4; ++doubling) facing *= facing;
  light.specular = specular_light * facing * surface;
  return light;
}

FUNCTION Vec3f lit(Lighting light, float red, float green, float blue) {
  return make_vec3f(red * light.diffuse + light.specular, green * light.diffuse + light.specular,
                    blue * light.diffuse + light.specular);
}

END_SHARED
