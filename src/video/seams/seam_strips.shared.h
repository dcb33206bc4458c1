// The strips in which neighbouring cameras are compared, and how their seams and shifts move the rig's mesh.
//
// A strip is a small picture of an overlap on the pair's own surface (see pair_surface.h). The seam runs
// along it, from left to right, and the first camera is shown below the seam. Strips are divided into cells
// of 2 x 2 pixels.
#pragma once

#include "video/compose/rig_map.shared.h"

BEGIN_SHARED

CONSTANT int most_strip_cells = 128;  // Across a strip.

RECORD(SeamStrip) {
  int a;
  int b;
  float to_surface[9];  // From the canvas's frame.
  int is_flat;
  int wraps;   // The strip goes all the way round.
  float left;  // The surface's coordinates at the first pixel's centre.
  float top;
  float pixel;  // A pixel's size on the surface.
  float fade;   // The pixels outside the strip over which its shifts fade out.
  int columns;  // In cells.
  int rows;
  int first_row;  // Of the first camera's picture in the atlas. The second camera's lies right below it.
  int first_column;
  int first_cell;
  int taps;
};
BUFFER_OF(SeamStrip)

// The state of a column of cells.
RECORD(SeamColumn) {
  float shift_x;  // How far the second camera's detail lies from the first's, in the strip's pixels.
  float shift_y;
  float seam;     // The row of cells.
  float settled;  // How much the cameras differed along the seam when the shift came to rest.
  int unrest;     // For how many more frames the shift may change.
  float broad_x;  // The shift, smoothed far along the seam.
  float broad_y;
};
BUFFER_OF(SeamColumn)

// A direction's place in a strip, in pixels.
FUNCTION float4 place_in_strip(SeamStrip strip, float4 towards) {
  const float x =
      strip.to_surface[0] * towards.x + strip.to_surface[1] * towards.y + strip.to_surface[2] * towards.z;
  const float y =
      strip.to_surface[3] * towards.x + strip.to_surface[4] * towards.y + strip.to_surface[5] * towards.z;
  const float z =
      strip.to_surface[6] * towards.x + strip.to_surface[7] * towards.y + strip.to_surface[8] * towards.z;
  const float u = strip.is_flat != 0 ? x / z : atan2(x, z + 1.0e-20f);
  const float v = strip.is_flat != 0 ? y / z : atan2(y, sqrt(x * x + z * z) + 1.0e-20f);
  return float4((u - strip.left) / strip.pixel, (v - strip.top) / strip.pixel, 0.0f, 0.0f);
}

FUNCTION float4 strip_direction(SeamStrip strip, float column, float row) {
  const float u = strip.left + column * strip.pixel;
  const float v = strip.top + row * strip.pixel;
  const float x = strip.is_flat != 0 ? u : sin(u) * cos(v);
  const float y = strip.is_flat != 0 ? v : sin(v);
  const float z = strip.is_flat != 0 ? 1.0f : cos(u) * cos(v);
  return float4(strip.to_surface[0] * x + strip.to_surface[3] * y + strip.to_surface[6] * z,
                strip.to_surface[1] * x + strip.to_surface[4] * y + strip.to_surface[7] * z,
                strip.to_surface[2] * x + strip.to_surface[5] * y + strip.to_surface[8] * z, 0.0f);
}

FUNCTION int column_index(SeamStrip strip, int column) {
  return strip.first_column + (strip.wraps != 0 ? (column + 8 * strip.columns) % strip.columns
                                                : clamp(column, 0, strip.columns - 1));
}

// The pixels beside a seam over which the exact shift gives way to the broad one, which bows no straight
// line.
CONSTANT float exact_reach = 30.0f;

// At a place of a strip: the faded shift in x and y, and in z how many pixels below the seam it lies. With
// `is_exact`, the shift is the one that a seam would have there.
FUNCTION float4 seam_at(SeamStrip strip, IN(SeamColumn) state, float4 place, bool is_exact) {
  const float along = clamp(0.5f * (place.x - 0.5f), -1.0f, float(strip.columns));
  const float share = along - floor(along);
  const SeamColumn before = AT(state, column_index(strip, int(floor(along))));
  const SeamColumn after = AT(state, column_index(strip, int(floor(along)) + 1));
  const float outside = max(max(-place.y, place.y - float(2 * strip.rows)),
                            strip.wraps != 0 ? 0.0f : max(-place.x, place.x - float(2 * strip.columns)));
  const float near_share = clamp(1.0f - outside / strip.fade, 0.0f, 1.0f);
  const float weight = near_share * near_share * (3.0f - 2.0f * near_share);
  const float slope = after.seam - before.seam;
  const float below = place.y - 0.5f - 2.0f * (before.seam + share * slope);
  const float far_share = is_exact ? 0.0f : min(fabs(below) / exact_reach, 1.0f);
  const float broad = far_share * far_share * (3.0f - 2.0f * far_share);
  const float first_x = before.shift_x + broad * (before.broad_x - before.shift_x);
  const float first_y = before.shift_y + broad * (before.broad_y - before.shift_y);
  const float second_x = after.shift_x + broad * (after.broad_x - after.shift_x);
  const float second_y = after.shift_y + broad * (after.broad_y - after.shift_y);
  return float4(weight * (first_x + share * (second_x - first_x)),
                weight * (first_y + share * (second_y - first_y)), below / sqrt(1.0f + slope * slope), 0.0f);
}

// The direction in which a camera is read, so that it meets each of its neighbours wherever the seam runs.
// Its share of a shift grows from nothing on its own side of the strip to all of it on the other. So things
// lean least where it mostly shows them. In the middle, where they pass to the other camera, it stays near a
// half.
FUNCTION float4 bent_direction(IN(SeamStrip) strips, int strip_count, IN(SeamColumn) state, int camera,
                               float4 towards, bool is_exact) {
  for (int i = 0; i < strip_count; ++i) {
    if (AT(strips, i).a != camera && AT(strips, i).b != camera) continue;
    const SeamStrip strip = AT(strips, i);
    const float4 place = place_in_strip(strip, towards);
    const float4 seam = seam_at(strip, state, place, is_exact);
    const float below =
        clamp((place.y - float(strip.rows)) / max(float(strip.rows), strip.fade), -1.0f, 1.0f);
    const float share = 0.5f * below * fabs(below) + (strip.a == camera ? -0.5f : 0.5f);
    if (seam.x != 0.0f || seam.y != 0.0f)
      towards = strip_direction(strip, place.x + share * seam.x, place.y + share * seam.y);
  }
  return towards;
}

// As rig_seam_weight, for a place that lies so many of a strip's pixels on the camera's own side of a seam.
FUNCTION float moving_seam_weight(IN(u8) fields, RigCamera camera, float4 place, float on_own_side) {
  return max(-64.0f, min(64.0f * cells_inside(fields, camera, place),
                         144.0f + clamp(4.0f * on_own_side, -120.0f, 120.0f)));
}

FUNCTION float radius_in_frame(RigCamera camera, float4 place) {
  const float x = (place.x - camera.map.centre_x) / camera.map.half_diagonal_x;
  const float y = (place.y - camera.map.centre_y) / camera.map.half_diagonal_y;
  return sqrt(x * x + y * y);
}

// As make_node. Between cameras that have no strip, the more central one leads. While a camera is missing,
// its neighbours meet where no strip is, so the fixed seams are used.
FUNCTION float4 make_moving_node(IN(RigCamera) cameras, int count, IN(u8) seams, IN(float) displacements,
                                 IN(SeamStrip) strips, int strip_count, IN(SeamColumn) state, int own,
                                 float4 column, float4 row) {
  for (int i = 0; i < count; ++i) {
    if (AT(cameras, i).is_shown == 0)
      return make_node(cameras, count, seams, displacements, own, column, row);
  }
  const float4 towards = node_direction(AT(cameras, own), column, row);
  float4 node = project_to_frame(AT(cameras, own), displacements,
                                 bent_direction(strips, strip_count, state, own, towards, false));
  float lead = 1000.0f;
  for (int rival = 0; rival < count; ++rival) {
    if (rival == own) continue;
    int shared_strip = -1;
    for (int i = 0; i < strip_count; ++i)
      shared_strip =
          AT(strips, i).a == min(own, rival) && AT(strips, i).b == max(own, rival) ? i : shared_strip;
    const float4 other = project_to_frame(
        AT(cameras, rival), displacements,
        shared_strip < 0 ? towards : bent_direction(strips, strip_count, state, rival, towards, false));
    float on_own_side =
        150.0f * (radius_in_frame(AT(cameras, rival), other) - radius_in_frame(AT(cameras, own), node));
    if (shared_strip >= 0) {
      const SeamStrip strip = AT(strips, shared_strip);
      on_own_side =
          (own < rival ? 1.0f : -1.0f) * seam_at(strip, state, place_in_strip(strip, towards), true).z;
    }
    lead = min(lead, moving_seam_weight(seams, AT(cameras, own), node, on_own_side) -
                         moving_seam_weight(seams, AT(cameras, rival), other, -on_own_side));
  }
  node.z = lead;
  return node;
}

END_SHARED
