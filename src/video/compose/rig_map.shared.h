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
  // The same for the edge of what its mask hides, if it has any columns. It lies in the same buffer.
  Component mask;
  // The pixels past its edges that may be shown where no camera sees anything. They repeat the edge.
  float overreach;
  float turn[9];  // from the canvas's frame to the one that the rig stands still in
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

// Samples stay so many pixels inside a disc, so that the black round it does not enter the blend.
CONSTANT float rim_margin = 2.0f;

// The step that brings a place back to a camera's disc; 0 inside it, or without one.
FUNCTION float4 step_into_disc(DeviceMap map, float4 place) {
  if (map.circle == 0.0f) return float4(0.0f, 0.0f, 0.0f, 0.0f);
  const float across = (place.x - map.centre_x) / map.half_diagonal_x;
  const float down = (place.y - map.centre_y) / map.half_diagonal_y;
  const float radius = map.circle - rim_margin / map.half_diagonal_y;
  const float share = min(radius / sqrt(across * across + down * down + 1.0e-12f) - 1.0f, 0.0f);
  return float4((place.x - map.centre_x) * share, (place.y - map.centre_y) * share, 0.0f, 0.0f);
}

// How many of its frame's pixels a place lies clear of what the camera's mask hides.
FUNCTION float mask_distance(IN(u8) fields, RigCamera camera, float4 place) {
  if (camera.mask.width == 0) return 1.0e9f;
  return (sample_component(fields, camera.mask, place.x, place.y) - 128.0f) / (8.0f * camera.mask.scale_y);
}

// How far inside the usable part of its frame a place lies, in cells of the camera's seam field.
FUNCTION float cells_inside(IN(u8) fields, RigCamera camera, float4 place) {
  return min(edge_distance(camera.map, place.x, place.y), mask_distance(fields, camera, place)) *
         camera.seam.scale_y;
}

// The camera with the highest seam weight is shown. The weight falls to 0 at the frame's edge whatever the
// seam mask says, so a neighbour takes over where a camera has moved or is missing.
FUNCTION float rig_seam_weight(IN(u8) seams, RigCamera camera, float4 place) {
  const float cells = cells_inside(seams, camera, place);
  return max(-64.0f, min(64.0f * cells,
                         16.0f + 0.05f * cells + sample_component(seams, camera.seam, place.x, place.y)));
}

FUNCTION float4 node_direction(RigCamera camera, float4 column, float4 row) {
  const float4 on = surface_direction(camera.map.projection, column, row);
  return float4(camera.turn[0] * on.x + camera.turn[1] * on.y + camera.turn[2] * on.z,
                camera.turn[3] * on.x + camera.turn[4] * on.y + camera.turn[5] * on.z,
                camera.turn[6] * on.x + camera.turn[7] * on.y + camera.turn[8] * on.z, 0.0f);
}

FUNCTION float4 make_node(IN(RigCamera) cameras, int count, IN(u8) seams, IN(float) displacements, int own,
                          float4 column, float4 row) {
  const float4 towards = node_direction(AT(cameras, own), column, row);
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

// A block's colour where no camera sees anything.
CONSTANT uint no_colour = 0x808000u;

// A level of a block. With two words, the second has 8 bits after the point.
FUNCTION int joined_level(uint first, uint second, int channel, int words) {
  return words == 1 ? channel_of(first, channel)
                    : channel_of(first, channel) << 8 | channel_of(second, channel);
}

// Packs the low (0) or the high (1) bytes of the first three u16 in two words.
FUNCTION uint bytes_of_halves(uint first, uint second, int byte) {
  return uint(channel_of(first, byte) | channel_of(first, byte + 2) << 8 | channel_of(second, byte) << 16);
}

FUNCTION int stored_level(int level, int words, int quantum) {
  return words == 1 ? level : ((level + 32) >> 6) * quantum;
}

// A pixel's stored luma, from its own camera's and the blend's change to the block's mean.
FUNCTION int luma_sample(int own, int change, int words, int quantum) {
  const int unit = words == 1 ? 1 : 256;
  return stored_level(
      min(max((own + change) & (own == 0 ? 0 : -1), int(video_black) * unit), int(video_white) * unit), words,
      quantum);
}

// How much of a correction may darken or tint a luma. What was burnt out had at least that light, so it stays
// white.
CONSTANT float nearly_burnt_luma = 190.0f;
CONSTANT float burnt_per_luma = 1.0f / 29.0f;  // so that white, at 219, is wholly burnt
FUNCTION float unburnt_share(float luma) {
  const float burnt = clamp((luma - nearly_burnt_luma) * burnt_per_luma, 0.0f, 1.0f);
  return 1.0f - burnt * burnt;
}

// Luma with the response's offset added, which makes a gain in linear light a plain factor on it.
FUNCTION float power_law_luma(Tone tone, float luma) { return luma + offset_at(tone, luma); }

END_SHARED
