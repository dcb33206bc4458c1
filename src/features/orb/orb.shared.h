// The records and arithmetic of ORB that all back ends share; orb.cpp describes the algorithm. All but the
// response and the angle is computed in integers, and so is the same on every back end.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

CONSTANT int orb_test_reach = 18;
CONSTANT int orb_blur_reach = 3;
CONSTANT int orb_border = 21;  // the pattern's radius plus the blur's
CONSTANT int orb_disc_radius = 15;
CONSTANT int orb_harris_reach = 3;

// A level of the pyramid. Its lists of corners can hold a quarter of its pixels, which is the most that
// non-maximum suppression can leave.
RECORD(OrbLevel) {
  int offset;
  int width;
  int height;
  int pitch;
  float scale;  // the side of one of its pixels, in pixels of the image
  int quota;
  int first_tile;
  int first_corner;
  int cell_side;  // the side of the grid's cells that spread keypoints evenly, or 0 for no grid
  int first_cell;
};
BUFFER_OF(OrbLevel)

RECORD(Corner) {
  uint place;  // y in the high half, and x in the low
  int detail;  // from the low byte up: FAST's score, then 128 + 256 times the peak's offset in x and in y
};
BUFFER_OF(Corner)

RECORD(RankedCorner) {
  Corner corner;
  float response;
  int leads_cell;
};
BUFFER_OF(RankedCorner)

RECORD(OrbKeypoint) {
  float x;
  float y;
  float size;
  float angle;
  float response;
  int level;
};
BUFFER_OF(OrbKeypoint)

FUNCTION int column_of(Corner corner) { return int(corner.place & 0xFFFFu); }
FUNCTION int row_of(Corner corner) { return int(corner.place >> 16); }
FUNCTION int pixel_of(OrbLevel level, Corner corner) {
  return level.offset + row_of(corner) * level.pitch + column_of(corner);
}

// Where a pixel's centre lies in the finer level, in 128ths of a pixel. `stride` is the scale factor, in
// 16.16 fixed point.
FUNCTION int finer_position(int pixel, uint stride) {
  return int((uint(pixel) * stride + stride / 2u - 32768u) >> 9);
}

// The offsets of the 16 pixels of FAST's circle, clockwise from the top.
FUNCTION int ring_x(int i) { return (i < 8 ? 1 : -1) * min(3, min(i & 7, 8 - (i & 7))); }
FUNCTION int ring_y(int i) { return ring_x((i + 12) & 15); }

// The sub-pixel offset of the vertex of a parabola through three scores, of which the middle is highest. It
// is returned as 128 + 256 * offset.
FUNCTION int peak_offset(int before, int score, int after) {
  const int curve = max(1, 2 * score - before - after);
  return min(255, (128 * (after - before) + 128 * curve) / curve);
}

FUNCTION Corner make_corner(int x, int y, int score, int left, int right, int above, int below) {
  Corner corner;
  corner.place = uint(y) << 16 | uint(x);
  corner.detail = score | peak_offset(left, score, right) << 8 | peak_offset(above, score, below) << 16;
  return corner;
}

FUNCTION bool is_unmasked(IN(u8) mask, int start, int pitch, OrbLevel level, int x, int y) {
  return int(AT(mask, start + int((float(y) + 0.5f) * level.scale) * pitch +
                          int((float(x) + 0.5f) * level.scale))) != 0;
}

FUNCTION int cell_of(OrbLevel level, Corner corner) {
  return level.first_cell + row_of(corner) / level.cell_side * (level.width / level.cell_side + 1) +
         column_of(corner) / level.cell_side;
}

// A key that is highest for the best corner of a cell. The position breaks ties, so no two in a cell are
// equal.
FUNCTION int cell_priority(OrbLevel level, Corner corner) {
  return (corner.detail & 255) << 22 | (row_of(corner) % level.cell_side) << 11 |
         column_of(corner) % level.cell_side;
}

// Harris's measure over 7 x 7 pixels, on OpenCV's scale.
FUNCTION float harris_response(IN(u8) pyramid, int centre, int pitch) {
  int xx = 0;
  int yy = 0;
  int xy = 0;
  UNROLL
  for (int y = -orb_harris_reach; y <= orb_harris_reach; ++y) {
    int smoothed[9];
    int rise[9];
    UNROLL
    for (int i = 0; i < 9; ++i) {
      const int at = centre + y * pitch + i - 4;
      smoothed[i] = int(AT(pyramid, at - pitch)) + 2 * int(AT(pyramid, at)) + int(AT(pyramid, at + pitch));
      rise[i] = int(AT(pyramid, at + pitch)) - int(AT(pyramid, at - pitch));
    }
    UNROLL
    for (int i = 0; i < 7; ++i) {
      const int dx = smoothed[i + 2] - smoothed[i];
      const int dy = rise[i] + 2 * rise[i + 1] + rise[i + 2];
      xx += dx * dx;
      yy += dy * dy;
      xy += dx * dy;
    }
  }
  const float unit = 1.0f / (7140.0f * 7140.0f);
  return (float(xx) * float(yy) - float(xy) * float(xy) - 0.04f * float(xx + yy) * float(xx + yy)) * unit *
         unit;
}

FUNCTION bool outranks(RankedCorner a, RankedCorner b) {
  const bool is_earlier = a.corner.place < b.corner.place;
  const bool is_stronger = a.response == b.response ? is_earlier : a.response > b.response;
  return a.leads_cell == b.leads_cell ? is_stronger : a.leads_cell > b.leads_cell;
}

// Whether an offset lies in the disc whose intensity centroid gives the angle.
FUNCTION bool is_in_disc(int x, int y) { return x * x + y * y <= orb_disc_radius * (orb_disc_radius + 1); }

// The seven taps of a Gaussian with a sigma of 2 pixels, in 256ths.
FUNCTION int orb_blur_tap(int i) { return i == 3 ? 54 : i == 2 || i == 4 ? 49 : i == 1 || i == 5 ? 34 : 18; }

RECORD(Heading) {
  float cosine;
  float sine;
};

FUNCTION Heading heading_of(int moment_x, int moment_y) {
  const float x = moment_x == 0 && moment_y == 0 ? 1.0f : float(moment_x);
  const float unit = 1.0f / sqrt(x * x + float(moment_y) * float(moment_y));
  Heading heading;
  heading.cosine = x * unit;
  heading.sine = float(moment_y) * unit;
  return heading;
}

// Rotates a point of the pattern to the keypoint's orientation, and returns its index in a patch that starts
// orb_test_reach pixels above and to the left of the keypoint.
FUNCTION int turned_index(Heading heading, float x, float y, int pitch) {
  const float middle = float(orb_test_reach) + 0.5f;
  return int(x * heading.sine + y * heading.cosine + middle) * pitch +
         int(x * heading.cosine - y * heading.sine + middle);
}

FUNCTION OrbKeypoint make_keypoint(OrbLevel level, int index, RankedCorner ranked, Heading heading) {
  const float angle = atan2(heading.sine, heading.cosine) * 57.29577951f;
  OrbKeypoint keypoint;
  keypoint.x =
      (float(column_of(ranked.corner)) + float(ranked.corner.detail >> 8 & 255) / 256.0f) * level.scale -
      0.5f;
  keypoint.y =
      (float(row_of(ranked.corner)) + float(ranked.corner.detail >> 16) / 256.0f) * level.scale - 0.5f;
  keypoint.size = float(2 * orb_disc_radius + 1) * level.scale;
  keypoint.angle = angle < 0.0f ? min(angle + 360.0f, 359.9999f) : angle;
  keypoint.response = ranked.response;
  keypoint.level = index;
  return keypoint;
}

// The side of the tile in which one workgroup looks for corners.
#define ORB_TILE 30
FUNCTION int orb_tiles(int side) { return (side - 2 * orb_border + ORB_TILE - 1) / ORB_TILE; }

// Offsets into the buffer of counters. It holds each level's number of corners, the length of each level's
// shortlist, each level's histogram of scores, and then the highest cell_priority() key in each cell.
CONSTANT int orb_max_levels = 16;
CONSTANT int orb_tally_corners = 0;
CONSTANT int orb_tally_shortlist = 16;
CONSTANT int orb_tally_scores = 32;
CONSTANT int orb_tally_cells = 32 + 16 * 256;

END_SHARED
