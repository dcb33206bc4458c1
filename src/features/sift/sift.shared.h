// SIFT's arithmetic for one point, which all back ends share. sift.cpp describes the algorithm.
#pragma once

#include "features/sift/scale_space.shared.h"

BEGIN_SHARED

// An extremum of the difference of Gaussians, refined.
RECORD(Extremum) {
  float response;  // negative if it was rejected
  int place;       // the pyramid index of the nearest sample, which identifies the extremum
  int layer;
  float x;  // in pixels of its octave
  float y;
  float layer_offset;
};
BUFFER_OF(Extremum)

// The same layout as Keypoint.
RECORD(StoredKeypoint) {
  float x;
  float y;
  float size;
  float angle;
  float response;
  int octave;
};
BUFFER_OF(StoredKeypoint)

RECORD(SiftLimits) {
  float least_difference;  // the least |DoG| worth refining, where white is 255
  float least_response;
  float edge_ratio;
};

// Offsets into the buffer of counters that the kernels keep. The first two are FeatureSet::counts.
CONSTANT int tally_stored = 0;
CONSTANT int tally_capacity_needed = 1;
CONSTANT int tally_refined = 2;  // also those for which there was no room
CONSTANT int tally_repeats = 3;
// For the sort, the buffer next holds the number of extrema in each of 4096 buckets of response.
CONSTANT int tally_buckets = 4;
CONSTANT int bucket_count = 4096;
// It ends with the number of keypoints from each run of 256 sorted extrema.
CONSTANT int tally_runs = tally_buckets + bucket_count;

// In a batch, each picture has its own run of each buffer, and GROUP_Z selects it. These are the runs'
// lengths.
RECORD(SiftLayout) {
  Octave first;  // of the first picture
  int levels;
  int tally;  // a multiple of 4
  int candidates;
  int keypoints;
};

FUNCTION Octave first_octave(SiftLayout runs, int picture) {
  Octave octave = runs.first;
  octave.offset = picture * runs.levels;
  return octave;
}

#define TALLY(index) AT(tally, GROUP_Z* runs.tally + (index))
#define CANDIDATE(buffer, index) AT(buffer, GROUP_Z* runs.candidates + (index))
#define EXTREMA_KEPT min(TALLY(tally_refined), runs.candidates)

#define ORIENTATION_BINS 36
// Two peaks are never in neighbouring bins, so at most half the bins are peaks.
CONSTANT int max_orientations = 18;

// A workgroup of the search covers this many columns, in two strips of at most this many rows.
#define SEARCH_WIDTH 128
#define MOST_SEARCH_ROWS 12
// The search starts at this column, so that its loads of four floats are aligned.
CONSTANT int search_left = sift_border / 4 * 4;

FUNCTION int search_tiles_across(Octave octave) {
  return (octave.width - sift_border - search_left + SEARCH_WIDTH - 1) / SEARCH_WIDTH;
}

FUNCTION int search_tiles(Octave octave, int rows) {
  return search_tiles_across(octave) * ((octave.height - 2 * sift_border + 2 * rows - 1) / (2 * rows));
}

FUNCTION bool comes_before(float response, int place, Extremum other) {
  return response > other.response || (response == other.response && place < other.place);
}

FUNCTION float difference_at(IN(float) levels, Octave octave, int place) {
  return AT(levels, place + octave.level_size) - AT(levels, place);
}

// Fits a quadratic to the difference of Gaussians round a sample, moving to a nearer sample for up to five
// fits. Then it tests the contrast and the ratio of principal curvatures (Lowe, section 4).
FUNCTION Extremum refine_extremum(IN(float) levels, Octave octave, int start, SiftLimits limits) {
  Extremum result;
  result.response = -1.0f;
  result.place = start;
  result.layer = (start - octave.offset) / octave.level_size;
  result.x = 0.0f;
  result.y = 0.0f;
  result.layer_offset = 0.0f;
  const int within_level = start - place_of(octave, result.layer, 0, 0);
  int y = within_level / octave.pitch;
  int x = within_level - y * octave.pitch;
  const int down = octave.pitch;
  const int up_scale = octave.level_size;

  for (int attempt = 0; attempt < 5; ++attempt) {
    const int at = place_of(octave, result.layer, x, y);
#define DOG(offset) difference_at(levels, octave, at + (offset))
#define CROSS(a, b) (0.25f * (DOG(a + b) - DOG(a - b) - DOG(b - a) + DOG(-a - b)))
    const float centre = DOG(0);
    const float gx = 0.5f * (DOG(1) - DOG(-1));
    const float gy = 0.5f * (DOG(down) - DOG(-down));
    const float gs = 0.5f * (DOG(up_scale) - DOG(-up_scale));
    const float xx = DOG(1) + DOG(-1) - 2.0f * centre;
    const float yy = DOG(down) + DOG(-down) - 2.0f * centre;
    const float ss = DOG(up_scale) + DOG(-up_scale) - 2.0f * centre;
    const float xy = CROSS(down, 1);
    const float xs = CROSS(up_scale, 1);
    const float ys = CROSS(up_scale, down);
#undef CROSS
#undef DOG
    // The Hessian's cofactors.
    const float c_xx = yy * ss - ys * ys;
    const float c_xy = xs * ys - xy * ss;
    const float c_xs = xy * ys - xs * yy;
    const float c_yy = xx * ss - xs * xs;
    const float c_ys = xy * xs - xx * ys;
    const float c_ss = xx * yy - xy * xy;
    const float determinant = xx * c_xx + xy * c_xy + xs * c_xs;
    const float scale = determinant != 0.0f ? -1.0f / determinant : 0.0f;
    const float dx = (c_xx * gx + c_xy * gy + c_xs * gs) * scale;
    const float dy = (c_xy * gx + c_yy * gy + c_ys * gs) * scale;
    const float ds = (c_xs * gx + c_ys * gy + c_ss * gs) * scale;

    if (fabs(dx) < 0.5f && fabs(dy) < 0.5f && fabs(ds) < 0.5f) {
      const float response = fabs(centre + 0.5f * (gx * dx + gy * dy + gs * ds)) * (1.0f / 255.0f);
      const float edge = limits.edge_ratio;
      const bool is_corner = (xx + yy) * (xx + yy) * edge < (edge + 1.0f) * (edge + 1.0f) * c_ss;
      if (response >= limits.least_response && is_corner) result.response = response;
      result.place = at;
      result.x = float(x) + dx;
      result.y = float(y) + dy;
      result.layer_offset = ds;
      break;
    }
    if (!(fabs(dx) + fabs(dy) + fabs(ds) < 1e6f)) break;  // also NaN
    x += int(rint(dx));
    y += int(rint(dy));
    result.layer += int(rint(ds));
    if (result.layer < 1 || result.layer > sift_layers || min(x, y) < sift_border ||
        x >= octave.width - sift_border || y >= octave.height - sift_border) {
      break;
    }
  }
  return result;
}

// The scale of an extremum, in pixels of its octave.
FUNCTION float extremum_sigma(Extremum extremum) {
  return sift_sigma * exp2((float(extremum.layer) + extremum.layer_offset) / float(sift_layers));
}

// A rectangle of samples, relative to an extremum. It is clipped to those that have a central difference.
RECORD(Window) {
  int left;
  int top;
  int width;
  int height;
};

FUNCTION Window window_round(Octave octave, Extremum extremum, int radius) {
  const int within_level = extremum.place - place_of(octave, extremum.layer, 0, 0);
  const int y = within_level / octave.pitch;
  const int x = within_level - y * octave.pitch;
  Window window;
  window.left = max(-radius, 1 - x);
  window.top = max(-radius, 1 - y);
  window.width = min(radius, octave.width - 2 - x) - window.left + 1;
  window.height = min(radius, octave.height - 2 - y) - window.top + 1;
  return window;
}

FUNCTION int orientation_radius(float sigma) { return int(rint(4.5f * sigma)); }

// The factor of a squared distance in the exponent of a sample's weight.
FUNCTION float orientation_falloff(float sigma) { return -1.0f / (2.0f * 1.5f * 1.5f * sigma * sigma); }

// An odd polynomial for atan on [0, 1], in turns; good to 0.005 degrees.
#define ATAN_1 0.1590299f
#define ATAN_3 -0.0511171f
#define ATAN_5 0.0232790f
#define ATAN_7 -0.0062049f

FUNCTION int bin_after(int bin, int steps) { return (bin + steps + ORIENTATION_BINS) % ORIENTATION_BINS; }

FUNCTION float smooth_bins(float far_before, float before, float centre, float after, float far_after) {
  return (far_before + far_after) + 4.0f * (before + after) + 6.0f * centre;
}

FUNCTION bool is_orientation(float before, float centre, float after, float highest) {
  return centre > before && centre >= after && centre >= 0.8f * highest;
}

// Refines a histogram's peak by a parabola through three bins, and returns its angle in degrees clockwise.
FUNCTION float orientation_angle(int bin, float before, float centre, float after) {
  const float vertex = float(bin) + 0.5f * (before - after) / ((before - centre) + (after - centre));
  const float angle = (vertex <= 0.0f ? 0.0f : 360.0f) - vertex * (360.0f / float(ORIENTATION_BINS));
  return angle < 360.0f ? angle : 0.0f;
}

// The rotation and scale that take pixel offsets to the descriptor's 4 x 4 cells.
RECORD(DescriptorFrame) {
  float cosine;
  float sine;
  float turns;  // the keypoint's angle, in turns anticlockwise
  float cell_width;
  int radius;
};

FUNCTION DescriptorFrame descriptor_frame(float sigma, float angle) {
  DescriptorFrame frame;
  frame.turns = 1.0f - angle / 360.0f;
  frame.cell_width = 3.0f * sigma;
  // Shifted by half a turn, since Vulkan's sine is precise only from -pi to pi.
  const float shifted = (frame.turns - 0.5f) * 6.2831853f;
  frame.cosine = -cos(shifted) / frame.cell_width;
  frame.sine = -sin(shifted) / frame.cell_width;
  frame.radius = int(2.5f * frame.cell_width * frame.cell_width * (fabs(frame.cosine) + fabs(frame.sine)));
  return frame;
}

// All that a GPU needs to describe a keypoint.
RECORD(DescriptorArea) {
  int place;
  int pitch;
  Window window;
  DescriptorFrame frame;
};
BUFFER_OF(DescriptorArea)

FUNCTION DescriptorArea descriptor_area(Octave octave, Extremum extremum, float angle) {
  DescriptorArea area;
  area.place = extremum.place;
  area.pitch = octave.pitch;
  area.frame = descriptor_frame(extremum_sigma(extremum), angle);
  area.window = window_round(octave, extremum, area.frame.radius);
  return area;
}

// A descriptor is clipped at this share of its length, and then scaled to a length of 512.
CONSTANT float descriptor_clip = 0.2f;

FUNCTION uint descriptor_byte(float clipped, float clipped_length) {
  return uint(clamp(rint(clipped * (512.0f / max(clipped_length, 1e-7f))), 0.0f, 255.0f));
}

// RootSIFT (Arandjelovic and Zisserman, "Three things everyone should know to improve object retrieval", CVPR
// 2012).
FUNCTION uint root_descriptor_byte(float clipped, float clipped_sum) {
  return descriptor_byte(sqrt(clipped), sqrt(clipped_sum));
}

FUNCTION StoredKeypoint make_keypoint(Octave octave, Extremum extremum, float angle, int doubled) {
  const float scale = float(1 << octave.index) * (doubled != 0 ? 0.5f : 1.0f);
  const float shift = doubled != 0 ? -0.25f : 0.0f;
  StoredKeypoint keypoint;
  keypoint.x = extremum.x * scale + shift;
  keypoint.y = extremum.y * scale + shift;
  keypoint.size = 2.0f * extremum_sigma(extremum) * scale;
  keypoint.angle = angle;
  keypoint.response = extremum.response;
  keypoint.octave = ((octave.index - doubled) & 255) + (extremum.layer << 8) +
                    (int(rint((extremum.layer_offset + 0.5f) * 255.0f)) << 16);
  return keypoint;
}

// Whether the mask lets a keypoint lie at the pixel nearest to an extremum.
FUNCTION bool is_unmasked(IN(u8) mask, int start, int pitch, Octave octave, Extremum extremum, int doubled) {
  const StoredKeypoint keypoint = make_keypoint(octave, extremum, 0.0f, doubled);
  return int(AT(mask, start + int(keypoint.y + 0.5f) * pitch + int(keypoint.x + 0.5f))) != 0;
}

END_SHARED
