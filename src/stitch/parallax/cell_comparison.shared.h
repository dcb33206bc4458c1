// What two warped photos show in one cell of 4 x 4 pixels, once the flow between them is undone.
#pragma once

#include "imgproc/pixels.shared.h"

BEGIN_SHARED

CONSTANT int cell_side = 4;

// Colours are in levels, summed over the three channels.
RECORD(ComparedCell) {
  float shift_x;  // from the first photo to the second
  float shift_y;
  float confidence;         // -1 unless both photos show the whole cell
  float colour_difference;  // of the cell's means
  float detail_difference;  // the root mean square of what remains
  float xx;                 // the first photo's structure tensor: its mean products of slopes
  float xy;
  float yy;
};
BUFFER_OF(ComparedCell)

FUNCTION ComparedCell unseen_cell(float4 flow) {
  ComparedCell cell;
  cell.shift_x = flow.x;
  cell.shift_y = flow.y;
  cell.confidence = -1.0f;
  cell.colour_difference = cell.detail_difference = cell.xx = cell.xy = cell.yy = 0.0f;
  return cell;
}

// Whether a cell's pixels and their neighbours lie within the layers, both before and after its flow.
FUNCTION bool is_cell_inside(int width, int height, int x, int y, float4 flow) {
  const float left = float(x) + flow.x;
  const float top = float(y) + flow.y;
  return x > 0 && y > 0 && x + cell_side < width && y + cell_side < height && left >= 0.0f && top >= 0.0f &&
         left < float(width - cell_side) && top < float(height - cell_side);
}

// The mask of a pixel that a photo shows is 255, and interpolation with a hidden one lowers that.
CONSTANT float least_mask = 200.0f;

// Adds a channel, from the sums over the cell of its differences and of their squares, and of the products of
// its slopes. Those span two pixels, and a factor 3 makes their roots sums over the channels too.
FUNCTION ComparedCell with_channel(ComparedCell cell, float sum, float squares, float xx, float xy,
                                   float yy) {
  const float mean = sum / 16.0f;
  cell.colour_difference += fabs(mean);
  cell.detail_difference += sqrt(max(squares / 16.0f - mean * mean, 0.0f));
  cell.xx += xx * (3.0f / 64.0f);
  cell.xy += xy * (3.0f / 64.0f);
  cell.yy += yy * (3.0f / 64.0f);
  return cell;
}

// The mean flow of a cell's middle pixels, and the confidence there.
FUNCTION float4 flow_of_cell(IN(float) vectors, int vectors_pitch, IN(float) confidence, int confidence_pitch,
                             int column, int row) {
  const int at = (row * cell_side + 1) * vectors_pitch + 2 * (column * cell_side + 1);
  const int last = at + vectors_pitch + 2;
  return float4(0.5f * (AT(vectors, at) + AT(vectors, last)),
                0.5f * (AT(vectors, at + 1) + AT(vectors, last + 1)),
                AT(confidence, (row * cell_side + 2) * confidence_pitch + column * cell_side + 2), 0.0f);
}

END_SHARED
