// The steps of moving_seams.cpp that the kernels and the CPU share. Costs are in levels of luma and chroma.
#pragma once

#include "video/seams/seam_strips.shared.h"

BEGIN_SHARED

CONSTANT int steepest_seam = 4;  // Rows for each column.
CONSTANT int shift_radius = 14;  // The columns on each side over which shifts are smoothed.

CONSTANT int broad_radius = 48;  // The same for the broad shifts.
CONSTANT int frames_to_settle = 8;
// The most that a shift may change for each pixel along the seam. Parallax lies across a seam, and that of
// level ground grows by the cameras' distance apart over their height. Anything steeper would melt what it
// bends.
CONSTANT float steepest_shift_along = 0.1f;
CONSTANT float steepest_shift_across = 0.3f;

// What is known of a cell.
RECORD(SeamCell) {
  float difference;  // Between the two cameras, as they are shown. It is negative if either lacks the cell.
  float motion;      // It fades over a few frames.
  uint last[2];      // Each camera's mean colour in the last frame.
};
BUFFER_OF(SeamCell)

// A pixel of the atlas: Cb, luma and Cr, and 255 if the camera has it. Flow takes that for RGBA, and so
// weighs luma most.
FUNCTION uint strip_pixel(IN(u8) frames, IN(FrameView) views, IN(RigCamera) cameras, IN(u8) fields,
                          IN(float) displacements, IN(float4) exposures, IN(SeamStrip) strips,
                          int strip_count, IN(SeamColumn) state, int which, int x, int y) {
  const SeamStrip strip = AT(strips, which);
  const int index = y < 2 * strip.rows ? strip.a : strip.b;
  const float4 towards = strip_direction(strip, float(x), float(y % (2 * strip.rows)));
  const float4 place = project_to_frame(AT(cameras, index), displacements,
                                        bent_direction(strips, strip_count, state, index, towards, true));
  if (AT(cameras, index).is_shown == 0 || cells_inside(fields, AT(cameras, index), place) < 0.5f) return 0u;
  const FrameView view = AT(views, index);
  float first = 0.0f;
  for (int i = 0; i < strip.taps * strip.taps; ++i) {
    const int across = 2 * (i % strip.taps) + 1 - strip.taps;
    const int down = 2 * (i / strip.taps) + 1 - strip.taps;
    first += sample_component(frames, view.components[0], place.x + float(across), place.y + float(down));
  }
  first /= float(strip.taps * strip.taps);
  const float second = sample_component(frames, view.components[1], place.x, place.y);
  const float third = sample_component(frames, view.components[2], place.x, place.y);
  const float4 exposure = AT(exposures, index);
  const float gain = exposure.w * place.w;
  const float luma = colour_channel(view, 0, first, second, third);
  const float light = power_law_luma(AT(cameras, index).tone, luma);
  const float blue = 128.5f + gain * (colour_channel(view, 1, first, second, third) + exposure.y * light);
  const float red = 128.5f + gain * (colour_channel(view, 2, first, second, third) + exposure.z * light);
  return uint(clamp(blue, 0.0f, 255.0f)) |
         uint(clamp(0.5f + luma + (gain - 1.0f) * light, 0.0f, 255.0f)) << 8 |
         uint(clamp(red, 0.0f, 255.0f)) << 16 | 255u << 24;
}

FUNCTION float colour_distance(uint a, uint b) {
  return fabs(float(channel_of(a, 0) - channel_of(b, 0))) + fabs(float(channel_of(a, 1) - channel_of(b, 1))) +
         fabs(float(channel_of(a, 2) - channel_of(b, 2)));
}

FUNCTION SeamCell compared_cell(IN(uint) atlas, int pitch, SeamStrip strip, SeamCell before, int x, int y,
                                int is_first) {
  SeamCell cell;
  cell.difference = 0.0f;
  uint seen = 255u << 24;
  UNROLL
  for (int side = 0; side < 2; ++side) cell.last[side] = 0u;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int at = (strip.first_row + 2 * y + i / 2) * pitch + 2 * x + i % 2;
    const uint a = AT(atlas, at);
    const uint b = AT(atlas, at + 2 * strip.rows * pitch);
    seen &= a & b;
    cell.difference += 0.25f * colour_distance(a, b);
    cell.last[0] += (a >> 2) & 0x3F3F3Fu;
    cell.last[1] += (b >> 2) & 0x3F3F3Fu;
  }
  cell.motion = 0.0f;
  if (seen == 0u) cell.difference = -1.0f;
  if (seen != 0u && is_first == 0 && before.difference >= 0.0f) {
    const float change =
        max(colour_distance(cell.last[0], before.last[0]), colour_distance(cell.last[1], before.last[1]));
    // Less than this is noise.
    cell.motion = max(clamp(change - 10.0f, 0.0f, 40.0f), 0.6f * before.motion - 1.0f);
  }
  return cell;
}

// The cost of a seam in a cell. Differences count over the width of the blend, and motion from much further
// away, so that the seam steps aside before a thing reaches it.
FUNCTION float seam_cost(IN(SeamCell) cells, SeamStrip strip, int x, int y) {
  float cost = 0.0f;
  for (int dx = -2; dx <= 2; ++dx) {
    const int column = strip.first_cell + clamp(x + dx, 0, strip.columns - 1) * strip.rows;
    UNROLL
    for (int dy = -12; dy <= 12; ++dy) {
      const int at = column + clamp(y + dy, 0, strip.rows - 1);
      cost += AT(cells, at).motion * (13.0f - fabs(float(dy))) * (2.0f / 845.0f);
      if (dy < -3 || dy > 3) continue;
      const float difference = AT(cells, at).difference;
      cost += (difference < 0.0f || y + dy < 0 || y + dy >= strip.rows
                   ? 100.0f
                   : difference + difference * difference / 16.0f) *
              (4.0f - fabs(float(dy))) / 80.0f;
    }
  }
  return cost;
}

// Leaving the last frame's place has a price, so that noise never moves a seam.
FUNCTION float price_of_moving(SeamColumn before, int y, int is_first) {
  const float away = fabs(float(y) - before.seam);
  return is_first != 0 || away == 0.0f ? 0.0f : 4.0f + 0.05f * away;
}

// The cost of reaching a cell of that cost from `rows` rows away in the column before.
FUNCTION float cost_of_step(float cost, int rows) { return cost + fabs(float(rows)) * (1.5f + 0.6f * cost); }

// A column's new state. Its shift follows the flow that remains along the seam, where that can be trusted.
// Flow never quite settles on a pattern or a depth edge, so the shift rests unless the cameras' difference
// has changed.
FUNCTION SeamColumn followed_column(SeamStrip strip, IN(SeamColumn) state, IN(int) path, IN(SeamCell) cells,
                                    IN(float) flows, IN(float) confidences, int pitch, int x, int is_first) {
  SeamColumn column = AT(state, strip.first_column + x);
  float sum_x = 0.0f;
  float sum_y = 0.0f;
  float total = 0.0f;
  float difference = 0.0f;
  for (int dx = -shift_radius; dx <= shift_radius; ++dx) {
    if (strip.wraps == 0 && (x + dx < 0 || x + dx >= strip.columns)) continue;
    const int index = column_index(strip, x + dx);
    const SeamColumn other = AT(state, index);
    const int at = (strip.first_row + 2 * AT(path, index)) * pitch + 2 * (index - strip.first_column);
    const float closeness = 1.0f - float(dx * dx) / float((shift_radius + 1) * (shift_radius + 1));
    const float trust = AT(confidences, at) * AT(confidences, at);
    // Without trust, a shift drifts towards its neighbours'.
    const float weight = closeness * closeness * (trust + 0.01f);
    sum_x += weight * (other.shift_x - column.shift_x) + closeness * closeness * trust * AT(flows, 2 * at);
    sum_y +=
        weight * (other.shift_y - column.shift_y) + closeness * closeness * trust * AT(flows, 2 * at + 1);
    total += weight;
    const int cell = strip.first_cell + (index - strip.first_column) * strip.rows + AT(path, index);
    difference += max(AT(cells, cell).difference, 0.0f) * closeness * (0.75f / float(shift_radius + 1));
  }
  if (column.unrest == 0 &&
      fabs(difference - column.settled) > 1.5f + 0.25f * min(difference, column.settled))
    column.unrest = frames_to_settle;
  const bool may_change = is_first != 0 || column.unrest > 0;
  if (may_change) column.settled = difference;
  column.unrest = is_first != 0 ? 0 : max(column.unrest - 1, 0);
  // A shift that is nearly right stays as it is, and a wrong one changes by at most two pixels a frame.
  const float error = sqrt(sum_x * sum_x + sum_y * sum_y) / total;
  const float change = is_first != 0 ? max(error - 0.1f, 0.0f) : min(0.6f * max(error - 0.3f, 0.0f), 2.0f);
  const float share = may_change ? change / max(error * total, 1.0e-9f) : 0.0f;
  const float largest = 0.8f * float(strip.rows);
  column.shift_x = clamp(column.shift_x + share * sum_x, -largest, largest);
  column.shift_y = clamp(column.shift_y + share * sum_y, -largest, largest);
  column.seam = float(AT(path, strip.first_column + x));
  return column;
}

// Limits the slope of the shifts. Each becomes the mean of the lowest and the highest curve of that slope
// that enclose them (McShane's extension), which leaves shifts that are gentle enough as they are. It also
// finds the broad shift.
FUNCTION SeamColumn gentle_column(SeamStrip strip, IN(SeamColumn) state, int x) {
  SeamColumn column = AT(state, strip.first_column + x);
  float4 bounds = float4(column.shift_x, column.shift_x, column.shift_y, column.shift_y);
  column.broad_x = 0.0f;
  column.broad_y = 0.0f;
  for (int dx = -broad_radius; dx <= broad_radius; ++dx) {
    const SeamColumn other = AT(state, column_index(strip, x + dx));
    // Past an end, the shifts are mirrored about the last one, so that a steady slope stays as it is.
    const int end = strip.wraps != 0 ? x + dx : clamp(x + dx, 0, strip.columns - 1);
    const SeamColumn mirrored = AT(state, column_index(strip, 2 * end - x - dx));
    const float weight =
        (float(broad_radius + 1) - fabs(float(dx))) / float((broad_radius + 1) * (broad_radius + 1));
    column.broad_x += weight * (2.0f * other.shift_x - mirrored.shift_x);
    column.broad_y += weight * (2.0f * other.shift_y - mirrored.shift_y);
    const float pixels = 2.0f * fabs(float(dx));
    bounds = float4(max(bounds.x, other.shift_x - steepest_shift_along * pixels),
                    min(bounds.y, other.shift_x + steepest_shift_along * pixels),
                    max(bounds.z, other.shift_y - steepest_shift_across * pixels),
                    min(bounds.w, other.shift_y + steepest_shift_across * pixels));
  }
  column.shift_x = 0.5f * (bounds.x + bounds.y);
  column.shift_y = 0.5f * (bounds.z + bounds.w);
  return column;
}

END_SHARED
