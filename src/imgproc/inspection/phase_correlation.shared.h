#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

// The root of Hann's window along one axis, which is what OpenCV's createHanningWindow multiplies.
FUNCTION float faded(int position, int size) {
  return size < 2 ? 1.0f : sin(3.14159265f * float(min(position, size - 1 - position)) / float(size - 1));
}

// The highest point of a correlation surface, with the sum and the first moments of the 5x5 points round it.
RECORD(Summit) {
  float value;
  int x;
  int y;
  float sum;
  float moment_x;
  float moment_y;
};
BUFFER_OF(Summit)

// The surface is the first of two channels, and wraps round.
FUNCTION Summit summit_at(IN(float) surface, Pixels size, int x, int y) {
  Summit summit;
  summit.value = AT(surface, y * size.pitch + 2 * x);
  summit.x = x;
  summit.y = y;
  summit.sum = 0.0f;
  summit.moment_x = 0.0f;
  summit.moment_y = 0.0f;
  const int reach_x = min(2, (size.width - 1) / 2);
  const int reach_y = min(2, (size.height - 1) / 2);
  for (int dy = -reach_y; dy <= reach_y; ++dy) {
    for (int dx = -reach_x; dx <= reach_x; ++dx) {
      const float value = AT(surface, (y + dy + size.height) % size.height * size.pitch +
                                          (x + dx + size.width) % size.width * 2);
      summit.sum += value;
      summit.moment_x += value * float(dx);
      summit.moment_y += value * float(dy);
    }
  }
  return summit;
}

END_SHARED
