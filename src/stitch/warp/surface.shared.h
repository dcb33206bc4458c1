// From a point (u, v) of a projection's surface to its direction; canvas.h lists the projections.
// Trigonometry is slow on the host and inexact in kernels, so each column of a canvas is tabulated as (u, sin
// u, cos u), and each row as v with the sine and the cosine of its latitude. A projection may combine them in
// any way. Panini and transverse Mercator have other functions of u there.
#pragma once

#include "runtime/host_prelude.h"

BEGIN_SHARED

// The values of Projection that need a case of their own.
CONSTANT int planar_surface = 1;
CONSTANT int cylindrical_surface = 2;
CONSTANT int stereographic_surface = 5;
CONSTANT int panini_surface = 6;
CONSTANT int transverse_surface = 7;

ANY_PRECISION FUNCTION REAL4 surface_direction(int projection, REAL4 column, REAL4 row) {
  const REAL u = column.x;
  const REAL v = row.x;
  if (projection == planar_surface) return REAL4(u, v, REAL(1), REAL(0));
  if (projection == transverse_surface) return REAL4(column.y, row.y, row.z, REAL(0));
  if (projection == cylindrical_surface || projection == panini_surface)
    return REAL4(column.y, v, column.z, REAL(0));
  if (projection == stereographic_surface) return REAL4(u, 1.0f - 0.25f * (u * u + v * v), -v, REAL(0));
  return REAL4(column.y * row.z, row.y, column.z * row.z, REAL(0));
}

END_SHARED
