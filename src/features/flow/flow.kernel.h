// The GPU kernels of dense inverse search (see flow.cpp). Most take a picture of the batch from GROUP_Z.
#include "features/flow/flow.shared.h"

#define BRIEF_KERNELS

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

// Eight invocations share a patch, a column each, and a workgroup takes eight patches of a row.
#define PATCH_COLUMN (GROUP_X * GROUP_HEIGHT + LOCAL_Y)
#define PATCH_ROW GROUP_Y

// One column of a patch: its pixels and their slopes.
RECORD(Strip) {
  float own[8];
  float across[8];
  float down[8];
};

FUNCTION Strip strip_of(IN(float) contrasts, FlowLevel level, int column, int row, int x) {
  const int pitch = contrast_pitch(level);
  Strip strip;
  UNROLL
  for (int y = 0; y < patch_side; ++y) {
    const int at = level.contrast + (patch_corner(row) + y) * pitch + patch_corner(column) + x;
    strip.own[y] = AT(contrasts, at);
    strip.across[y] = slope_between(AT(contrasts, at - 1), AT(contrasts, at + 1));
    strip.down[y] = slope_between(AT(contrasts, at - pitch), AT(contrasts, at + pitch));
  }
  return strip;
}

// The sums of a strip's products of slopes xx, xy and yy, and of its squares.
FUNCTION float4 strip_moments(Strip strip) {
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int y = 0; y < patch_side; ++y) {
    if (!is_visible(strip.own[y])) continue;
    sums = sums + float4(strip.across[y] * strip.across[y], strip.across[y] * strip.down[y],
                         strip.down[y] * strip.down[y], strip.own[y] * strip.own[y]);
  }
  return sums;
}

// The sums of a shifted strip's errors times its slopes, their cost, and the count of pixels that both show.
FUNCTION float4 strip_errors(IN(float) contrasts, FlowLevel level, Strip strip, int column, int row, int x,
                             float4 shift) {
  const int pitch = contrast_pitch(level);
  const float left = near_picture(float(patch_corner(column)) + shift.x, level.width);
  const float top = near_picture(float(patch_corner(row)) + shift.y, level.height);
  const int other = level.other_contrast + int(floor(top)) * pitch + int(floor(left)) + x;
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int y = 0; y < patch_side; ++y) {
    const float own = strip.own[y];
    const float seen =
        interpolate_at(contrasts, other + y * pitch, pitch, left - floor(left), top - floor(top));
    const bool is_seen = is_visible(seen + own);
    const float error = is_seen ? seen - own : 0.0f;
    const float unseen = is_visible(own) ? unseen_error * own * own : 0.0f;
    sums = sums + float4(error * strip.across[y], error * strip.down[y],
                         is_seen ? min(error * error, largest_error) : unseen, is_seen ? 1.0f : 0.0f);
  }
  return sums;
}

// `parts` has two halves, each with a value for every strip. Each patch has a ninth, against bank conflicts.
#define PARTS_LENGTH (2 * 8 * 9)
#define PART(side, x) parts[((side) * 8 + LOCAL_Y) * 9 + (x)]
#define SUM_OF_PARTS(side)                                               \
  (((PART(side, 0) + PART(side, 1)) + (PART(side, 2) + PART(side, 3))) + \
   ((PART(side, 4) + PART(side, 5)) + (PART(side, 6) + PART(side, 7))))

// Finds each patch's shift, with its cost in z. The first search ignores `found`, and the second `flow`.
// In each round, every patch tries its next candidate, or after those its next step of descent.
KERNEL(search_flow_patches, GROUP(8, 8), VARIANTS(FIRST, 0, 1), SHARED(float4, parts, PARTS_LENGTH),
       SHARED(float4, candidates, 64), SHARED(int, last_busy, 2), READS(FlowLevel, levels),
       READS(float, contrasts), READS(float, flow), READS(float, seeds), READS(float4, found),
       WRITES(float4, patches), WORK(5000)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int column = PATCH_COLUMN;
  const int row = PATCH_ROW;
  const bool exists =
      level.width > 0 && column < patches_along(level.width) && row < patches_along(level.height);
  float4 start = float4(0.0f, 0.0f, 0.0f, 0.0f);
  float4 errors = start;
  Strip strip;
  PART(1, LOCAL_X) = start;
  if (exists) {
    strip = strip_of(contrasts, level, column, row, LOCAL_X);
    start = FIRST == 1 ? first_candidate(level, flow, seeds, column, row, 0, start)
                       : second_candidate(level, found, column, row, 0);
    candidates[LOCAL_INDEX] = FIRST == 1
                                  ? first_candidate(level, flow, seeds, column, row, LOCAL_X + 1, start)
                                  : second_candidate(level, found, column, row, LOCAL_X + 1);
    PART(1, LOCAL_X) = strip_moments(strip);
  }
  if (LOCAL_INDEX < 2) last_busy[LOCAL_INDEX] = -1;
  BARRIER();

  const float4 moments = SUM_OF_PARTS(1);
  const int count = moments.w < least_energy ? 0 : candidate_count(level, FIRST == 1);
  float4 best = start;
  if (FIRST == 0) errors.z = start.z;
  float least = FIRST == 1 ? hidden_pixel : start.z;
  int k = 1 - FIRST;
  int steps_left = 0;
  bool is_busy = true;
  for (int turn = 0; is_busy; ++turn) {
    float4 trial = start;
    for (; k > 0 && k < count; ++k) {
      trial = FIRST == 0 || k <= 8 ? candidates[LOCAL_Y * 8 + min(k, 8) - 1]
                                   : first_candidate(level, flow, seeds, column, row, max(k, 9), start);
      if (!is_tried(trial, start, best) && leap_cost(trial, start) < least) break;
    }
    if (k >= count) {
      trial = descended(best, moments, errors);
      if (shift_distance(trial, best) < least_step) steps_left = 0;
    }
    const bool tries = k < count || steps_left > 0;
    if (tries) {
      PART(turn & 1, LOCAL_X) = strip_errors(contrasts, level, strip, column, row, LOCAL_X, trial);
      if (LOCAL_X == 0) ATOMIC_MAX(last_busy[turn & 1], turn);
    }
    BARRIER();
    is_busy = last_busy[turn & 1] == turn;
    if (tries) {
      const float4 own = SUM_OF_PARTS(turn & 1);
      const float cost = own.z + leap_cost(trial, start);
      if (k < count ? cost < least : own.z < errors.z) {
        least = cost;
        best = trial;
        errors = own;
        steps_left = k < count ? descent_steps : steps_left - 1;
      } else if (k >= count) {
        steps_left = 0;
      }
      ++k;
    }
  }
  if (exists && LOCAL_X == 0)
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

KERNEL(judge_flow_patches, GROUP(8, 8), SHARED(float4, parts, PARTS_LENGTH), READS(FlowLevel, levels),
       READS(float, contrasts), READS(float, flow), WRITES(float, confidences), VALUE(int, checks_backward),
       WORK(500)) {
  const FlowLevel level = AT(levels, GROUP_Z);
  const int column = min(PATCH_COLUMN, patches_along(level.width) - 1);
  const int row = min(PATCH_ROW, patches_along(level.height) - 1);
  const float4 shift =
      flow_at(flow, level.field, level.width, level.height, patch_centre(column), patch_centre(row));
  const Strip strip = strip_of(contrasts, level, column, row, LOCAL_X);
  PART(0, LOCAL_X) = strip_moments(strip);
  PART(1, LOCAL_X) = strip_errors(contrasts, level, strip, column, row, LOCAL_X, shift);
  BARRIER();
  if (LOCAL_X > 0 || column != PATCH_COLUMN || row != PATCH_ROW) return;
  AT(confidences, level.patches + row * patches_along(level.width) + column) = confidence_of(
      level, flow, column, row, shift, SUM_OF_PARTS(0).w, SUM_OF_PARTS(1), checks_backward != 0);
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
