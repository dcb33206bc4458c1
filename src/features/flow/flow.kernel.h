// The GPU kernels of dense inverse search (see flow.cpp). Most take a picture of the batch from GROUP_Z.
#include "features/flow/flow.shared.h"

// Averages blocks of a picture into its finest level.
KERNEL(load_flow_picture, GROUP(32, 8), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, picture), READS(u8, mask),
       WRITES(float, greys), VALUE(Pixels, size), VALUE(int, channels), VALUE(int, mask_pitch),
       VALUE(float, to_levels), VALUE(int, width), VALUE(int, height), VALUE(int, scale),
       WORK(20.0 * scale * scale)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  float sum = 0.0f;
  float visible = 0.0f;
  for (int i = 0; i < scale * scale; ++i) {
    const int x = min(GLOBAL_X * scale + i % scale, size.width - 1);
    const int y = min(GLOBAL_Y * scale + i / scale, size.height - 1);
    const int at = y * size.pitch + x * channels;
    float grey = float(AT(picture, at));
    if (channels > 1) grey = luma(grey, float(AT(picture, at + 1)), float(AT(picture, at + 2)));
    bool is_shown = is_visible(grey * to_levels);
    if (channels == 4) is_shown = is_shown && float(AT(picture, at + 3)) != 0.0f;
    if (mask_pitch > 0) is_shown = is_shown && int(AT(mask, y * mask_pitch + x)) != 0;
    sum += is_shown ? grey * to_levels : 0.0f;
    visible += is_shown ? 1.0f : 0.0f;
  }
  AT(greys, GLOBAL_Y * width + GLOBAL_X) = visible_mean(sum, visible, float(scale * scale));
}

// Halves a level with the filter 1 3 3 1.
KERNEL(halve_flow_level, GROUP(32, 8), READS(FlowLevel, finer_levels), READS(FlowLevel, levels),
       WRITES(float, greys)) {
  const FlowLevel finer = AT(finer_levels, GROUP_Z);
  const FlowLevel level = AT(levels, GROUP_Z);
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  float sum = 0.0f;
  float visible = 0.0f;
  UNROLL
  for (int i = 0; i < 16; ++i) {
    const float weight = (i % 4 == 0 || i % 4 == 3 ? 1.0f : 3.0f) * (i < 4 || i >= 12 ? 1.0f : 3.0f);
    const float value =
        AT(greys, finer.grey + clamp(2 * GLOBAL_Y + i / 4 - 1, 0, finer.height - 1) * finer.width +
                      clamp(2 * GLOBAL_X + i % 4 - 1, 0, finer.width - 1));
    sum += is_visible(value) ? weight * value : 0.0f;
    visible += is_visible(value) ? weight : 0.0f;
  }
  AT(greys, level.grey + GLOBAL_Y * level.width + GLOBAL_X) = visible_mean(sum, visible, 64.0f);
}

// Writes the border too.
KERNEL(find_flow_contrast, GROUP(32, 8), READS(FlowLevel, levels), READS(float, greys),
       WRITES(float, contrasts), WORK(400)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int x = GLOBAL_X - contrast_border;
  const int y = GLOBAL_Y - contrast_border;
  if (level.width == 0 || x >= level.width + contrast_border || y >= level.height + contrast_border) return;
  float result = hidden_pixel;
  if (x >= 0 && y >= 0 && x < level.width && y < level.height) {
    float count = 0.0f;
    float sum = 0.0f;
    float squares = 0.0f;
    for (int row = max(y - contrast_radius, 0); row <= min(y + contrast_radius, level.height - 1); ++row) {
      UNROLL
      for (int k = -contrast_radius; k <= contrast_radius; ++k) {
        const float stored = AT(greys, level.grey + row * level.width + clamp(x + k, 0, level.width - 1));
        const bool counts = is_visible(stored) && x + k >= 0 && x + k < level.width;
        const float value = counts ? stored : 0.0f;
        count += counts ? 1.0f : 0.0f;
        sum += value;
        squares += value * value;
      }
    }
    result = local_contrast(AT(greys, level.grey + y * level.width + x), count, sum, squares,
                            noise_variance(level));
  }
  AT(contrasts, level.contrast + y * contrast_pitch(level) + x) = result;
}

FUNCTION int patch_start(FlowLevel level, int column, int row) {
  return level.contrast + patch_corner(row) * contrast_pitch(level) + patch_corner(column);
}

// The sums of a patch's products of slopes xx, xy and yy, and of its squares.
FUNCTION float4 patch_moments(IN(float) contrasts, FlowLevel level, int column, int row) {
  const int pitch = contrast_pitch(level);
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int y = 0; y < patch_side; ++y) {
    UNROLL
    for (int x = 0; x < patch_side; ++x) {
      const int at = patch_start(level, column, row) + y * pitch + x;
      const float own = AT(contrasts, at);
      const float across = slope_between(AT(contrasts, at - 1), AT(contrasts, at + 1));
      const float down = slope_between(AT(contrasts, at - pitch), AT(contrasts, at + pitch));
      if (is_visible(own)) sums = sums + float4(across * across, across * down, down * down, own * own);
    }
  }
  return sums;
}

// The sums of a shifted patch's errors times its slopes, their cost, and the count of pixels that both show.
FUNCTION float4 patch_errors(IN(float) contrasts, FlowLevel level, int column, int row, float4 shift) {
  const int pitch = contrast_pitch(level);
  const float left = near_picture(float(patch_corner(column)) + shift.x, level.width);
  const float top = near_picture(float(patch_corner(row)) + shift.y, level.height);
  const int other = level.other_contrast + int(floor(top)) * pitch + int(floor(left));
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int y = 0; y < patch_side; ++y) {
    UNROLL
    for (int x = 0; x < patch_side; ++x) {
      const int at = patch_start(level, column, row) + y * pitch + x;
      const float own = AT(contrasts, at);
      const float seen =
          interpolate_at(contrasts, other + y * pitch + x, pitch, left - floor(left), top - floor(top));
      const bool is_seen = is_visible(seen + own);
      const float error = is_seen ? seen - own : 0.0f;
      const float unseen = is_visible(own) ? unseen_error * own * own : 0.0f;
      sums = sums + float4(error * slope_between(AT(contrasts, at - 1), AT(contrasts, at + 1)),
                           error * slope_between(AT(contrasts, at - pitch), AT(contrasts, at + pitch)),
                           is_seen ? min(error * error, largest_error) : unseen, is_seen ? 1.0f : 0.0f);
    }
  }
  return sums;
}

// Finds each patch's shift, with its cost in z. The first search ignores `found`, and the second `flow`.
KERNEL(search_flow_patches, GROUP(16, 4), VARIANTS(FIRST, 0, 1), READS(FlowLevel, levels),
       READS(float, contrasts), READS(float, flow), READS(float, seeds), READS(float4, found),
       WRITES(float4, patches), WORK(30000)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int column = GLOBAL_X;
  const int row = GLOBAL_Y;
  if (level.width == 0 || column >= patches_along(level.width) || row >= patches_along(level.height)) return;
  float4 start = float4(0.0f, 0.0f, 0.0f, 0.0f);
  float4 best = start;
  float4 errors = start;
  float least = hidden_pixel;
  bool has_moved = false;
  const float4 moments = patch_moments(contrasts, level, column, row);
  for (int k = 0; k < candidate_count(level, FIRST == 1); ++k) {
    const float4 candidate = FIRST == 1 ? first_candidate(level, flow, seeds, column, row, k, start)
                                        : second_candidate(level, found, column, row, k);
    if (k == 0) start = best = candidate;
    if (k == 0 && FIRST == 0) least = errors.z = candidate.z;
    if (moments.w < least_energy) break;
    if ((k > 0 || FIRST == 0) && (is_tried(candidate, start, best) || leap_cost(candidate, start) >= least))
      continue;
    const float4 own = patch_errors(contrasts, level, column, row, candidate);
    if (own.z + leap_cost(candidate, start) >= least) continue;
    least = own.z + leap_cost(candidate, start);
    best = candidate;
    errors = own;
    has_moved = true;
  }
  if (has_moved) {
    for (int i = 0; i < descent_steps; ++i) {
      const float4 next = descended(best, moments, errors);
      if (shift_distance(next, best) < least_step) break;
      const float4 own = patch_errors(contrasts, level, column, row, next);
      if (own.z >= errors.z) break;
      best = next;
      errors = own;
    }
  }
  AT(patches, level.patches + row * patches_along(level.width) + column) =
      float4(best.x, best.y, errors.z, 0.0f);
}

// Each pixel's flow is the weighted mean of the four patches over it.
KERNEL(densify_flow, GROUP(32, 8), READS(FlowLevel, levels), READS(float, contrasts), READS(float4, patches),
       WRITES(float, flow), WORK(200)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= level.width || y >= level.height) return;
  const float own = AT(contrasts, level.contrast + y * contrast_pitch(level) + x);
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const float4 shift = AT(patches, level.patches + (y / patch_stride + i / 2) * patches_along(level.width) +
                                         x / patch_stride + i % 2);
    const float seen = other_picture_at(contrasts, level, float(x) + shift.x, float(y) + shift.y);
    sum = sum + float4(shift.x, shift.y, 1.0f, 0.0f) *
                    patch_weight(is_visible(own) ? seen - own : hidden_pixel, shift.z);
  }
  AT(flow, 2 * level.field + y * level.width + x) = sum.x / sum.z;
  AT(flow, 2 * level.field + (level.height + y) * level.width + x) = sum.y / sum.z;
}

KERNEL(linearise_flow, GROUP(32, 8), READS(FlowLevel, levels), READS(float, contrasts), READS(float, flow),
       WRITES(float, terms), VALUE(float, smoothness)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= level.width || y >= level.height) return;
  const int plane = level.width * level.height;
  const int u = 2 * level.field + y * level.width + x;
  const float seen =
      other_picture_at(contrasts, level, float(x) + AT(flow, u), float(y) + AT(flow, u + plane));
  const float4 own = linearised(contrasts, flow, level, x, y, neighbours_of(level, x, y), seen, smoothness);
  const int at = 4 * level.field + y * level.width + x;
  AT(terms, at) = own.x;
  AT(terms, at + plane) = own.y;
  AT(terms, at + 2 * plane) = own.z;
  AT(terms, at + 3 * plane) = own.w;
}

// `next` holds the flow of two steps ago, unless there is no momentum.
KERNEL(relax_flow, GROUP(32, 8), READS(FlowLevel, levels), READS(float, terms), READS(float, flow),
       WRITES(float, next), VALUE(float, momentum)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  if (GLOBAL_X >= level.width || GLOBAL_Y >= level.height) return;
  const int pixel = GLOBAL_Y * level.width + GLOBAL_X;
  const int u = 2 * level.field + pixel;
  const int v = u + level.width * level.height;
  float4 result = relaxed(terms, flow, level, pixel, neighbours_of(level, GLOBAL_X, GLOBAL_Y));
  if (momentum > 0.0f) {
    result.x = accelerated(result.x, AT(next, u), momentum);
    result.y = accelerated(result.y, AT(next, v), momentum);
  }
  AT(next, u) = result.x;
  AT(next, v) = result.y;
}

KERNEL(judge_flow_patches, GROUP(16, 4), READS(FlowLevel, levels), READS(float, contrasts),
       READS(float, flow), WRITES(float, confidences), VALUE(int, checks_backward), WORK(3000)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int column = GLOBAL_X;
  const int row = GLOBAL_Y;
  if (column >= patches_along(level.width) || row >= patches_along(level.height)) return;
  const float4 shift =
      flow_at(flow, level.field, level.width, level.height, patch_centre(column), patch_centre(row));
  AT(confidences, level.patches + row * patches_along(level.width) + column) =
      confidence_of(level, flow, column, row, shift, patch_moments(contrasts, level, column, row).w,
                    patch_errors(contrasts, level, column, row, shift), checks_backward != 0);
}

// Scales one pair's result up to the size of its pictures.
KERNEL(store_flow, GROUP(32, 8), READS(FlowLevel, levels), READS(float, flow), READS(float, confidences),
       WRITES(float, vectors), WRITES(float, confidence), VALUE(int, width), VALUE(int, height),
       VALUE(int, vectors_pitch), VALUE(int, confidence_pitch)) {
  if (GLOBAL_X >= width || GLOBAL_Y >= height) return;
  const float4 result = result_at(AT(levels, 0), flow, confidences, GLOBAL_X, GLOBAL_Y);
  AT(vectors, GLOBAL_Y * vectors_pitch + 2 * GLOBAL_X) = result.x;
  AT(vectors, GLOBAL_Y * vectors_pitch + 2 * GLOBAL_X + 1) = result.y;
  AT(confidence, GLOBAL_Y * confidence_pitch + GLOBAL_X) = result.z;
}
