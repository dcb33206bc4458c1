// Reading the samples of a video frame, whatever its format, from a buffer of bytes.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// The samples of luma, of one kind of chroma, or of one of red, green and blue. Distances are in bytes.
RECORD(Component) {
  int offset;
  int stride;
  int pitch;
  int is_wide;  // 1 if a sample is two bytes, little-endian
  int width;
  int height;
  float scale_x;  // sample coordinate = pixel coordinate * scale + shift
  float scale_y;
  float shift_x;
  float shift_y;
};

RECORD(FrameView) {
  Component components[3];
  float colour[12];  // a 3 x 4 affine colour transform, row by row
  int is_rgb;
  int quantum;  // stored samples are multiples of this
  int largest;  // the largest stored sample
};
BUFFER_OF(FrameView)

FUNCTION float read_sample(IN(u8) bytes, int at, int is_wide) {
  return float(is_wide != 0 ? int(AT(bytes, at)) + 256 * int(AT(bytes, at + 1)) : int(AT(bytes, at)));
}

// Interpolates a component bilinearly at pixel coordinates of the frame, replicating the edge.
FUNCTION float sample_component(IN(u8) bytes, Component part, float pixel_x, float pixel_y) {
  const float x = clamp(pixel_x * part.scale_x + part.shift_x, 0.0f, float(part.width - 1));
  const float y = clamp(pixel_y * part.scale_y + part.shift_y, 0.0f, float(part.height - 1));
  const int at = part.offset + int(y) * part.pitch + int(x) * part.stride;
  const float across = x - floor(x);
  const float down = y - floor(y);
  const int right = across > 0.0f ? part.stride : 0;
  const int below = down > 0.0f ? at + part.pitch : at;
  const float top_left = read_sample(bytes, at, part.is_wide);
  const float bottom_left = read_sample(bytes, below, part.is_wide);
  const float top = top_left + across * (read_sample(bytes, at + right, part.is_wide) - top_left);
  const float bottom = bottom_left + across * (read_sample(bytes, below + right, part.is_wide) - bottom_left);
  return top + down * (bottom - top);
}

FUNCTION float colour_channel(FrameView view, int channel, float first, float second, float third) {
  return view.colour[4 * channel] * first + view.colour[4 * channel + 1] * second +
         view.colour[4 * channel + 2] * third + view.colour[4 * channel + 3];
}

// The filter that subsamples chroma along one axis: (1, 2, 1) / 4 for co-sited samples, and (0, 1, 1) / 2 for
// centred ones. `tap` runs from -1 to 1, and 0 is the first pixel that the sample covers.
FUNCTION float chroma_weight(float scale, float shift, int tap) {
  if (scale == 1.0f) return tap == 0 ? 1.0f : 0.0f;
  if (shift == 0.0f) return tap == 0 ? 0.5f : 0.25f;
  return tap < 0 ? 0.0f : 0.5f;
}

FUNCTION int quantised(float value, int quantum, int largest) {
  return int(clamp(value, 0.0f, float(largest)) / float(quantum) + 0.5f) * quantum;
}

FUNCTION void write_sample(OUT(u8) bytes, Component part, int x, int y, int value) {
  const int at = part.offset + y * part.pitch + x * part.stride;
  AT(bytes, at) = u8(value & 255);
  if (part.is_wide != 0) AT(bytes, at + 1) = u8(value >> 8);
}

// A copy of one component to another layout, depth or range.
RECORD(SampleMove) {
  Component from;
  Component to;
  float scale;
  float shift;
  int quantum;
  int largest;
};

FUNCTION void move_sample(SampleMove move, IN(u8) source, OUT(u8) target, int x, int y) {
  const float value =
      read_sample(source, move.from.offset + y * move.from.pitch + x * move.from.stride, move.from.is_wide);
  write_sample(target, move.to, x, y, quantised(value * move.scale + move.shift, move.quantum, move.largest));
}

END_SHARED
