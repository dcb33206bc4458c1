#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// Each pair is for x and then y.
RECORD(FisheyeView) {
  float focal[2];
  float centre[2];
  float k[4];
  float view_focal[2];
  float view_centre[2];
};

RECORD(FisheyePlace) {
  float x;
  float y;
};

// Where the fisheye shows a pixel of the undistorted view.
FUNCTION FisheyePlace fisheye_place(FisheyeView lens, int column, int row) {
  const float x = (float(column) - lens.view_centre[0]) / lens.view_focal[0];
  const float y = (float(row) - lens.view_centre[1]) / lens.view_focal[1];
  const float radius = max(sqrt(x * x + y * y), 1.0e-8f);
  const float angle = atan2(radius, 1.0f);
  const float a2 = angle * angle;
  const float scale =
      angle * (1.0f + a2 * (lens.k[0] + a2 * (lens.k[1] + a2 * (lens.k[2] + a2 * lens.k[3])))) / radius;
  FisheyePlace place;
  place.x = lens.centre[0] + lens.focal[0] * x * scale;
  place.y = lens.centre[1] + lens.focal[1] * y * scale;
  return place;
}

END_SHARED
