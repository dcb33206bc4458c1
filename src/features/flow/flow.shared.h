// The records of dense inverse search (see flow.cpp), and the steps that the kernels and the CPU share.
#pragma once

#include "imgproc/pixels.shared.h"
#include "imgproc/to_grey.shared.h"

BEGIN_SHARED

// One picture at one level of its pyramid. Offsets count pixels or patches from the start of a batch's
// buffer.
RECORD(FlowLevel) {
  int width;  // 0 above the picture's coarsest level
  int height;
  int grey;
  int contrast;  // of the pixel (0, 0), which has a border of hidden pixels round it
  int other_contrast;
  int field;  // of its flow, which has a plane for x and one for y, and of its four planes of terms
  int other_field;
  int patches;
  int coarse_width;  // of the level above
  int coarse_height;
  int reach;  // every whole shift up to this is tried
  int seeds;
  int seed_columns;  // 0 without matches
  int seed_rows;
  int scale;  // the size of its pixels in the picture's
};
BUFFER_OF(FlowLevel)

// A hidden pixel is so large that any interpolation or difference with it is recognised.
CONSTANT float hidden_pixel = 1.0e12f;
CONSTANT float largest_visible = 1.0e3f;
CONSTANT int contrast_radius = 2;
CONSTANT int contrast_border = 10;
CONSTANT int patch_side = 8;
CONSTANT int patch_stride = 4;
CONSTANT int seed_cell = 32;
CONSTANT int descent_steps = 8;
// The squared difference at which a pixel counts as wholly unlike.
CONSTANT float largest_error = 2.0f;
// A pixel that leaves the picture costs this share of its energy: less than a false match, more than a true
// one.
CONSTANT float unseen_error = 0.6f;

FUNCTION int contrast_pitch(FlowLevel level) { return level.width + 2 * contrast_border; }
FUNCTION int patches_along(int side) { return (side + patch_stride - 1) / patch_stride + 1; }
FUNCTION int patch_corner(int index) { return patch_stride * index - patch_stride; }
FUNCTION float patch_centre(int index) { return float(patch_stride * index) - 0.5f; }
FUNCTION bool is_visible(float value) { return fabs(value) < largest_visible; }
FUNCTION float slope_between(float before, float after) {
  return is_visible(after - before) ? 0.5f * (after - before) : 0.0f;
}

// The mean of some pixels, unless most of them are hidden.
FUNCTION float visible_mean(float sum, float visible, float all) {
  return 2.0f * visible >= all ? sum / visible : hidden_pixel;
}

// The variance that noise is taken to have at a level. Each halving averages some away.
FUNCTION float noise_variance(FlowLevel level) { return 0.05f + 4.0f / float(level.scale * level.scale); }

// A pixel's departure from its neighbourhood, in standard deviations. Noise is not amplified.
FUNCTION float local_contrast(float value, float count, float sum, float squares, float noise) {
  const float share = 1.0f / max(count, 1.0f);
  const float mean = sum * share;
  const float variance = max(squares * share - mean * mean, 0.0f);
  return is_visible(value) ? (value - mean) / sqrt(variance + noise) : hidden_pixel;
}

FUNCTION float mix_four(float upper_left, float upper_right, float lower_left, float lower_right,
                        float across, float down) {
  return (upper_left * (1.0f - across) + upper_right * across) * (1.0f - down) +
         (lower_left * (1.0f - across) + lower_right * across) * down;
}

FUNCTION float interpolate_at(IN(float) plane, int at, int pitch, float across, float down) {
  return mix_four(AT(plane, at), AT(plane, at + 1), AT(plane, at + pitch), AT(plane, at + pitch + 1), across,
                  down);
}

// Keeps a position within the border, so that a patch can be read there.
FUNCTION float near_picture(float position, int side) {
  return min(max(position, float(1 - contrast_border)), float(side));
}

FUNCTION float other_picture_at(IN(float) contrasts, FlowLevel level, float x, float y) {
  const float column = near_picture(x, level.width) + float(contrast_border);
  const float row = near_picture(y, level.height) + float(contrast_border);
  const int at = (int(row) - contrast_border) * contrast_pitch(level) + int(column) - contrast_border;
  return interpolate_at(contrasts, level.other_contrast + at, contrast_pitch(level),
                        column - float(int(column)), row - float(int(row)));
}

// Bilinear interpolation in a plane with no border, clamped to its edge.
FUNCTION float plane_at(IN(float) plane, int first, int width, int height, float x, float y) {
  const float column = min(max(x, 0.0f), float(width - 1));
  const float row = min(max(y, 0.0f), float(height - 1));
  const int at = first + int(row) * width + int(column);
  const int right = int(column) + 1 < width ? 1 : 0;
  const int below = int(row) + 1 < height ? width : 0;
  return mix_four(AT(plane, at), AT(plane, at + right), AT(plane, at + below), AT(plane, at + below + right),
                  column - float(int(column)), row - float(int(row)));
}

FUNCTION float4 flow_at(IN(float) flow, int field, int width, int height, float x, float y) {
  return float4(plane_at(flow, 2 * field, width, height, x, y),
                plane_at(flow, 2 * field + width * height, width, height, x, y), 0.0f, 0.0f);
}

// A patch's first search tries the coarser flow here and nearby, a match's shift, and whole shifts within
// reach. The second tries what its neighbours found.
FUNCTION int candidate_count(FlowLevel level, bool is_first) {
  return is_first ? 6 + (level.reach > 0 ? (2 * level.reach + 1) * (2 * level.reach + 1) : 0) : 9;
}

FUNCTION int neighbour_x(int k) { return (k & 3) == 1 ? 1 : (k & 3) == 3 ? -1 : 0; }
FUNCTION int neighbour_y(int k) { return (k & 3) == 2 ? 1 : (k & 3) == 0 && k > 0 ? -1 : 0; }

FUNCTION float4 first_candidate(FlowLevel level, IN(float) flow, IN(float) seeds, int column, int row, int k,
                                float4 start) {
  if (k > 5) {
    const int side = 2 * level.reach + 1;
    const int right = (k - 6) % side - level.reach;
    const int down = (k - 6) / side - level.reach;
    return float4(start.x + float(right), start.y + float(down), 0.0f, 0.0f);
  }
  if (level.seed_columns > 0 && (k == 5 || level.coarse_width == 0)) {
    const int x = min(patch_stride * column * level.scale / seed_cell, level.seed_columns - 1);
    const int y = min(patch_stride * row * level.scale / seed_cell, level.seed_rows - 1);
    const int at = 2 * (level.seeds + y * level.seed_columns + x);
    // At the coarsest level, standing still comes first.
    const float scale = k == 0 ? 0.0f : 1.0f / float(level.scale);
    return float4(AT(seeds, at) * scale, AT(seeds, at + 1) * scale, 0.0f, 0.0f);
  }
  if (k == 5 || level.coarse_width == 0) return start;
  // A patch's middle lies between four of the coarser pixels, and one diagonal of them is near enough.
  const int x = 2 * (column + 3 * neighbour_x(k));
  const int y = 2 * (row + 3 * neighbour_y(k));
  const int plane = level.coarse_width * level.coarse_height;
  const int upper = 2 * level.field + clamp(y - 1, 0, level.coarse_height - 1) * level.coarse_width +
                    clamp(x - 1, 0, level.coarse_width - 1);
  const int lower = 2 * level.field + clamp(y, 0, level.coarse_height - 1) * level.coarse_width +
                    clamp(x, 0, level.coarse_width - 1);
  return float4(AT(flow, upper) + AT(flow, lower), AT(flow, upper + plane) + AT(flow, lower + plane), 0.0f,
                0.0f);
}

FUNCTION float4 second_candidate(FlowLevel level, IN(float4) found, int column, int row, int k) {
  const int distance = k > 4 ? 3 : 1;
  const int columns = patches_along(level.width);
  return AT(found, level.patches +
                       clamp(row + distance * neighbour_y(k), 0, patches_along(level.height) - 1) * columns +
                       clamp(column + distance * neighbour_x(k), 0, columns - 1));
}

FUNCTION float shift_distance(float4 a, float4 b) { return fabs(a.x - b.x) + fabs(a.y - b.y); }

// The descent would reach such a candidate anyway.
FUNCTION bool is_tried(float4 candidate, float4 start, float4 best) {
  return min(shift_distance(candidate, start), shift_distance(candidate, best)) < 0.5f;
}

// A patch with less energy than this is blank, and keeps the coarser flow.
CONSTANT float least_energy = 3.0f;

// A leap must pay, so that a blank patch or a straight edge stays with the coarser flow.
FUNCTION float leap_cost(float4 candidate, float4 start) {
  return 0.5f * min(shift_distance(candidate, start), 4.0f);
}

// The damped Gauss-Newton step of inverse compositional alignment. `moments` are the sums of the patch's
// products of slopes xx, xy and yy. `errors` has the sums of the errors times the slopes in x and y.
FUNCTION float4 descended(float4 shift, float4 moments, float4 errors) {
  const float damping = 0.3f + 0.05f * (moments.x + moments.z);
  const float xx = moments.x + damping;
  const float yy = moments.z + damping;
  const float scale = 0.8f / (xx * yy - moments.y * moments.y);
  return float4(shift.x - scale * (yy * errors.x - moments.y * errors.y),
                shift.y - scale * (xx * errors.y - moments.y * errors.x), 0.0f, 0.0f);
}
CONSTANT float least_step = 0.04f;

CONSTANT float least_square = 0.05f;

// A patch's say in the flow of one pixel. `cost` is that of the whole patch.
FUNCTION float patch_weight(float error, float cost) {
  return 1.0f / ((least_square + (is_visible(error) ? error * error : 1.0f)) * (4.0f + cost) * (4.0f + cost));
}

// The offsets of a pixel's four neighbours, which are 0 at the edge.
RECORD(Neighbours) {
  int left;
  int right;
  int up;
  int down;
};

FUNCTION Neighbours neighbours_of(FlowLevel level, int x, int y) {
  Neighbours near;
  near.left = x > 0 ? -1 : 0;
  near.right = x + 1 < level.width ? 1 : 0;
  near.up = y > 0 ? -level.width : 0;
  near.down = y + 1 < level.height ? level.width : 0;
  return near;
}

// Linearises both robust terms of the variational energy at a pixel, with `seen` its flow's end in the other
// picture. The data term becomes (x u + y v - z)^2, and w is the weight of the differences to its neighbours.
FUNCTION float4 linearised(IN(float) contrasts, IN(float) flow, FlowLevel level, int x, int y,
                           Neighbours near, float seen, float smoothness) {
  const int pitch = contrast_pitch(level);
  const int own = level.contrast + y * pitch + x;
  const int u = 2 * level.field + y * level.width + x;
  const int v = u + level.width * level.height;
  const bool is_seen = is_visible(seen + AT(contrasts, own));
  const float error = is_seen ? seen - AT(contrasts, own) : 0.0f;
  const float weight = (is_seen ? 1.0f : 0.0f) / sqrt(sqrt(error * error + 0.02f));
  const float across = weight * slope_between(AT(contrasts, own - 1), AT(contrasts, own + 1));
  const float down = weight * slope_between(AT(contrasts, own - pitch), AT(contrasts, own + pitch));
  const float ux = AT(flow, u + near.right) - AT(flow, u + near.left);
  const float uy = AT(flow, u + near.down) - AT(flow, u + near.up);
  const float vx = AT(flow, v + near.right) - AT(flow, v + near.left);
  const float vy = AT(flow, v + near.down) - AT(flow, v + near.up);
  return float4(across, down, across * AT(flow, u) + down * AT(flow, v) - weight * error,
                smoothness / sqrt(ux * ux + uy * uy + vx * vx + vy * vy + 0.04f));
}

// One Jacobi step: the flow that minimises the linearised energy at a pixel, given its neighbours'.
FUNCTION float4 relaxed(IN(float) terms, IN(float) flow, FlowLevel level, int pixel, Neighbours near) {
  const int plane = level.width * level.height;
  const int term = 4 * level.field + pixel;
  const int u = 2 * level.field + pixel;
  const int v = u + plane;
  const float own = AT(terms, term + 3 * plane);
  const float left = own + AT(terms, term + 3 * plane + near.left);
  const float right = own + AT(terms, term + 3 * plane + near.right);
  const float up = own + AT(terms, term + 3 * plane + near.up);
  const float down = own + AT(terms, term + 3 * plane + near.down);
  const float total = left + right + up + down;
  const float share = 1.0f / total;
  const float mean_u = share * (left * AT(flow, u + near.left) + right * AT(flow, u + near.right) +
                                up * AT(flow, u + near.up) + down * AT(flow, u + near.down));
  const float mean_v = share * (left * AT(flow, v + near.left) + right * AT(flow, v + near.right) +
                                up * AT(flow, v + near.up) + down * AT(flow, v + near.down));
  const float x = AT(terms, term);
  const float y = AT(terms, term + plane);
  const float pull =
      (AT(terms, term + 2 * plane) - x * mean_u - y * mean_v) / (0.25f * total + x * x + y * y);
  return float4(mean_u + x * pull, mean_v + y * pull, 0.0f, 0.0f);
}

// Chebyshev acceleration: the step goes past the Jacobi result, away from the flow two steps ago.
FUNCTION float accelerated(float jacobi, float older, float momentum) {
  return jacobi + momentum * (jacobi - older);
}

// The confidence in a patch that has `energy`, and at its final shift `errors`: their cost in z, and in w the
// count of pixels that both pictures show.
FUNCTION float confidence_of(FlowLevel level, IN(float) flow, int column, int row, float4 shift, float energy,
                             float4 errors, bool checks_backward) {
  const float likeness = max(energy - errors.z, 0.0f) / (energy + 2.0f);
  const float shown = min(errors.w * (3.0f / float(patch_side * patch_side)), 1.0f);
  if (!checks_backward) return likeness * shown;
  const float4 back = flow_at(flow, level.other_field, level.width, level.height,
                              patch_centre(column) + shift.x, patch_centre(row) + shift.y);
  const float miss = (back.x + shift.x) * (back.x + shift.x) + (back.y + shift.y) * (back.y + shift.y);
  return likeness * shown / (1.0f + 0.25f * miss * miss);
}

// A pixel of the result: its flow in x and y, and its confidence in z.
FUNCTION float4 result_at(FlowLevel level, IN(float) flow, IN(float) confidences, int x, int y) {
  const float scale = float(level.scale);
  const float column = (float(x) + 0.5f) / scale - 0.5f;
  const float row = (float(y) + 0.5f) / scale - 0.5f;
  const float4 shift = flow_at(flow, level.field, level.width, level.height, column, row);
  return float4(shift.x * scale, shift.y * scale,
                plane_at(confidences, level.patches, patches_along(level.width), patches_along(level.height),
                         (column + 0.5f) / float(patch_stride), (row + 0.5f) / float(patch_stride)),
                0.0f);
}

END_SHARED
