// A rig's inverse warp, as a coarse mesh that is interpolated bilinearly.
//
// The panorama is made in blocks of 2 x 2 pixels, which share their chroma. A layer is a rectangle of blocks
// that is warped from one camera. Its mesh has a node at every fourth block each way. A node holds the
// position in the camera's frame (x, y), the camera's lead (z), and the gain that corrects vignetting (w).
// The lead is the camera's seam weight minus the highest of the other cameras', so it is 0 on a seam and
// positive where the camera is shown.
#pragma once

#include "colour/video_format.shared.h"
#include "stitch/blend/blend.shared.h"
#include "stitch/photometry/tone.shared.h"
#include "stitch/warp/device_map.shared.h"

BEGIN_SHARED

CONSTANT int node_spacing = 4;

RECORD(RigCamera) {
  DeviceMap map;
  Tone tone;  // for the vignetting and the response; its offset is on the scale of limited-range luma
  // A signed distance field: 128 on a seam, plus 8 for each of its cells towards this camera's side.
  Component seam;
  int is_shown;
  int taps;  // the box filter's samples along each axis of a pixel
};
BUFFER_OF(RigCamera)

RECORD(RigLayer) {
  Patch area;  // in blocks of the panorama
  int camera;
  int first_node;
  int nodes_across;
  int nodes_down;
  int first_line;  // the index of its nodes' columns (see surface.shared.h), which their rows follow
};
BUFFER_OF(RigLayer)

// Projects a direction into the frame, and returns a node whose lead is 0.
FUNCTION float4 project_to_frame(RigCamera camera, IN(float) displacements, float4 towards) {
  const float4 pixel = pixel_at(camera.map, map_direction(camera.map, displacements, towards));
  return float4(pixel.x, pixel.y, 0.0f, falloff_gain(camera.tone, pixel.z));
}

// How far inside the usable part of its frame a place lies, in cells of the camera's seam field.
FUNCTION float cells_inside(RigCamera camera, float4 place) {
  return edge_distance(camera.map, place.x, place.y) * camera.seam.scale_y;
}

// The camera with the highest seam weight is shown. The weight falls to 0 at the frame's edge whatever the
// seam mask says, so a neighbour takes over where a camera has moved or is missing.
FUNCTION float rig_seam_weight(IN(u8) seams, RigCamera camera, float4 place) {
  const float cells = cells_inside(camera, place);
  return max(-64.0f, min(64.0f * cells,
                         16.0f + 0.05f * cells + sample_component(seams, camera.seam, place.x, place.y)));
}

FUNCTION float4 make_node(IN(RigCamera) cameras, int count, IN(u8) seams, IN(float) displacements, int own,
                          float4 column, float4 row) {
  const float4 towards = surface_direction(AT(cameras, own).map.projection, column, row);
  float rival = -64.0f;
  for (int i = 0; i < count; ++i) {
    if (i != own && AT(cameras, i).is_shown != 0)
      rival = max(rival, rig_seam_weight(seams, AT(cameras, i),
                                         project_to_frame(AT(cameras, i), displacements, towards)));
  }
  float4 node = project_to_frame(AT(cameras, own), displacements, towards);
  node.z = rig_seam_weight(seams, AT(cameras, own), node) - rival;
  return node;
}

// Layers hold limited-range luma from 16 to 235, and chroma centred on 128. colour_channel() returns both
// without those offsets.
CONSTANT float video_black = 16.0f;
CONSTANT float video_white = 235.0f;
// The blend mask is 0.5 + lead * weight_per_lead, so it goes from 0 to 1 over half a cell of the seam mask.
CONSTANT float weight_per_lead = 0.125f;

// The mask of a block that is only partly inside its frame. Whole blocks have odd masks and a higher
// priority, so a partial block is shown only where no camera has a whole one.
CONSTANT int partial_mask = 2;
FUNCTION int block_priority(uint block) { return top_byte(block) == partial_mask ? 1 : 2 * top_byte(block); }

// Luma with the response's offset added, which makes a gain in linear light a plain factor on it.
FUNCTION float power_law_luma(Tone tone, float luma) { return luma + offset_at(tone, luma); }

END_SHARED
