#include "video/compose/rig_map.shared.h"

// Box-filters a component over a square of the panorama, with taps x taps bilinear samples. The x and y of
// `across` and `down` are the square's sides in the frame's pixels.
FUNCTION float sample_box(IN(u8) frames, Component part, float4 centre, float4 across, float4 down,
                          int taps) {
  if (taps == 1) return sample_component(frames, part, centre.x, centre.y);
  const float share = 1.0f / float(taps);
  float sum = 0.0f;
  for (int i = 0; i < taps; ++i) {
    for (int k = 0; k < taps; ++k) {
      const float4 place =
          centre + across * ((float(k) + 0.5f) * share - 0.5f) + down * ((float(i) + 0.5f) * share - 0.5f);
      sum += sample_component(frames, part, place.x, place.y);
    }
  }
  return sum * share * share;
}

// The three components of a block's four pixels, row by row.
RECORD(BlockSamples) { float4 pixels[4]; };

// The pixels share one sample of each kind of chroma.
FUNCTION BlockSamples sample_block(IN(u8) frames, FrameView view, float4 centre, float4 across, float4 down,
                                   int taps) {
  float4 colour = float4(0.0f, 0.0f, 0.0f, 0.0f);
  if (view.is_rgb == 0) {
    colour.y = sample_box(frames, view.components[1], centre, across * 2.0f, down * 2.0f, taps);
    colour.z = sample_box(frames, view.components[2], centre, across * 2.0f, down * 2.0f, taps);
  }
  BlockSamples block;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const float4 place = centre + across * (float(i & 1) - 0.5f) + down * (float(i >> 1) - 0.5f);
    colour.x = sample_box(frames, view.components[0], place, across, down, taps);
    if (view.is_rgb != 0) {
      colour.y = sample_box(frames, view.components[1], place, across, down, taps);
      colour.z = sample_box(frames, view.components[2], place, across, down, taps);
    }
    block.pixels[i] = colour;
  }
  return block;
}

// The upper left of the four samples round a place, and the place's distance from it.
RECORD(SamplePlace) {
  int at;
  float across;
  float down;
};

FUNCTION SamplePlace place_in(Component part, float4 pixel) {
  const float x = clamp(pixel.x * part.scale_x + part.shift_x, 0.0f, float(part.width - 1));
  const float y = clamp(pixel.y * part.scale_y + part.shift_y, 0.0f, float(part.height - 1));
  const int column = min(int(x), part.width - 2);
  const int row = min(int(y), part.height - 2);
  SamplePlace place;
  place.at = row * part.pitch + column * part.stride;
  place.across = x - float(column);
  place.down = y - float(row);
  return place;
}

FUNCTION float interpolate_bytes(IN(u8) frames, Component part, int offset, SamplePlace place) {
  const int at = offset + place.at;
  const float top_left = float(int(AT(frames, at)));
  const float bottom_left = float(int(AT(frames, at + part.pitch)));
  const float top = top_left + place.across * (float(int(AT(frames, at + part.stride))) - top_left);
  const float bottom =
      bottom_left + place.across * (float(int(AT(frames, at + part.pitch + part.stride))) - bottom_left);
  return top + place.down * (bottom - top);
}

// sample_block with one tap, for a frame of bytes whose components have at least 2 x 2 samples. Those of RGB
// differ only in their offsets, as do the two of chroma. No branch lies between the loads, so they overlap.
FUNCTION BlockSamples sample_plain_block(IN(u8) frames, FrameView view, float4 centre, float4 across,
                                         float4 down) {
  const Component first = view.components[0];
  const Component second = view.components[1];
  SamplePlace places[4];
  BlockSamples block;
  UNROLL
  for (int i = 0; i < 4; ++i)
    places[i] = place_in(first, centre + across * (float(i & 1) - 0.5f) + down * (float(i >> 1) - 0.5f));
  if (view.is_rgb != 0) {
    UNROLL
    for (int i = 0; i < 4; ++i) {
      block.pixels[i] = float4(interpolate_bytes(frames, first, first.offset, places[i]),
                               interpolate_bytes(frames, first, second.offset, places[i]),
                               interpolate_bytes(frames, first, view.components[2].offset, places[i]), 0.0f);
    }
    return block;
  }
  const SamplePlace middle = place_in(second, centre);
  const float blue = interpolate_bytes(frames, second, second.offset, middle);
  const float red = interpolate_bytes(frames, second, view.components[2].offset, middle);
  UNROLL
  for (int i = 0; i < 4; ++i)
    block.pixels[i] = float4(interpolate_bytes(frames, first, first.offset, places[i]), blue, red, 0.0f);
  return block;
}

// A level with so many bits after the point.
FUNCTION uint to_level(float value, float high, int fraction_bits) {
  return uint(clamp(value, video_black, high) * float(1 << fraction_bits) + 0.5f);
}

// Warps one block of 2 x 2 pixels of one layer. `means` gets the block's mean luma, Cb, Cr and blend mask, a
// byte each, for the blender. `lumas` gets its four lumas, with 0 for a pixel outside the frame. For ten
// bits, each has a second word with the levels' fractions. IS_PLAIN says that sample_plain_block suits every
// camera.
KERNEL(warp_rig, GROUP(32, 4), VARIANTS(WORDS, 1, 2), VARIANTS(IS_PLAIN, 0, 1), READS(u8, frames),
       READS(FrameView, views), READS(RigCamera, cameras), READS(RigLayer, layers), READS(u8, fields),
       READS(float4, nodes), READS(float4, exposures), WRITES(uint, means), WRITES(uint, lumas), WORK(400)) {
  const int fraction_bits = 8 * (WORDS - 1);
  const RigLayer layer = AT(layers, GROUP_Z);
  if (GLOBAL_X >= layer.area.width || GLOBAL_Y >= layer.area.height) return;
  const int first = layer.first_node + (GLOBAL_Y >> 2) * layer.nodes_across + (GLOBAL_X >> 2);
  const float right = 0.25f * float(GLOBAL_X & 3);
  const float below = 0.25f * float(GLOBAL_Y & 3);
  const float4 left_rise = AT(nodes, first + layer.nodes_across) - AT(nodes, first);
  const float4 right_rise = AT(nodes, first + layer.nodes_across + 1) - AT(nodes, first + 1);
  const float4 left = AT(nodes, first) + left_rise * below;
  const float4 across = (AT(nodes, first + 1) + right_rise * below - left) * 0.125f;
  const float4 down = (left_rise + (right_rise - left_rise) * right) * 0.125f;
  const float4 centre = left + across * (8.0f * right);

  const FrameView view = AT(views, layer.camera);
  const RigCamera camera = AT(cameras, layer.camera);
  const float4 exposure = AT(exposures, layer.camera);
  const float gain = exposure.w * centre.w;
  const float4 sampled = centre + step_into_disc(camera.map, centre);
  const BlockSamples block = IS_PLAIN != 0 ? sample_plain_block(frames, view, sampled, across, down)
                                           : sample_block(frames, view, sampled, across, down, camera.taps);
  // No pixel is further from the block's centre than this.
  const float reach = 0.5f * (fabs(across.x) + fabs(across.y) + fabs(down.x) + fabs(down.y));
  int outside = camera.is_shown != 0 && mask_distance(fields, camera, centre) >= -camera.overreach ? 0 : 15;
  if (camera.map.circle != 0.0f || distance_to_frame(camera.map, centre.x, centre.y) < reach + 0.01f) {
    for (int i = 0; i < 4; ++i) {
      const float4 place = centre + across * (float(i & 1) - 0.5f) + down * (float(i >> 1) - 0.5f);
      outside |= edge_distance(camera.map, place.x, place.y) < -camera.overreach ? 1 << i : 0;
    }
  }
  float4 sums = float4(0.0f, 0.0f, 0.0f, 0.0f);
  uint four = 0u;
  uint fractions = 0u;
  uint total = 2u;
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const float4 own = block.pixels[i];
    const float luma = colour_channel(view, 0, own.x, own.y, own.z);
    const float light = power_law_luma(camera.tone, luma);
    const float unburnt = light * unburnt_share(luma);
    const uint level = to_level(video_black + luma + (gain - 1.0f) * (gain < 1.0f ? unburnt : light),
                                video_white, fraction_bits);
    sums = sums + float4(own.x, own.y, own.z, unburnt) * 0.25f;
    total += level;
    if ((outside & (1 << i)) != 0) continue;
    four |= (level >> fraction_bits) << (8 * i);
    fractions |= (level & 255u) << (8 * i);
  }
  const uint blue =
      to_level(128.0f + gain * (colour_channel(view, 1, sums.x, sums.y, sums.z) + exposure.y * sums.w),
               240.0f, fraction_bits);
  const uint red =
      to_level(128.0f + gain * (colour_channel(view, 2, sums.x, sums.y, sums.z) + exposure.z * sums.w),
               240.0f, fraction_bits);
  const uint whole_mask = uint(1.5f + 254.0f * clamp(0.5f + centre.z * weight_per_lead, 0.0f, 1.0f)) | 1u;
  const uint mask = outside == 0 ? whole_mask : outside != 15 ? uint(partial_mask) : 0u;
  const int at = WORDS * (layer.area.offset + GLOBAL_Y * layer.area.width + GLOBAL_X);
  AT(means, at) =
      total >> (2 + fraction_bits) | (blue >> fraction_bits) << 8 | (red >> fraction_bits) << 16 | mask << 24;
  AT(lumas, at) = four;
  if (WORDS == 1) return;
  AT(means, at + 1) = ((total >> 2) & 255u) | (blue & 255u) << 8 | (red & 255u) << 16;
  AT(lumas, at + 1) = fractions;
}

// Writes the output frame. Each block gets the blended colour, plus the luma detail within the block (the
// finest band) from the camera with the highest mask there.
KERNEL(finish_rig, GROUP(32, 8), VARIANTS(WORDS, 1, 2), READS(RigLayer, layers), READS(uint, means),
       READS(uint, lumas), READS(uint, blended), READS(FrameView, views), WRITES(u8, target),
       VALUE(int, count), WORK(200 + 8.0 * count)) {
  FrameView view = AT(views, 0);
  UNROLL
  for (int i = 0; i < 3; ++i) view.components[i].is_wide = WORDS - 1;
  if (GLOBAL_X >= view.components[1].width || GLOBAL_Y >= view.components[1].height) return;
  uint mean = 0u;
  int from = 0;
  for (int i = 0; i < count; ++i) {
    const Patch area = AT(layers, i).area;
    if (!contains(area, GLOBAL_X, GLOBAL_Y)) continue;
    const int at = WORDS * (row_start_in(area, GLOBAL_Y) + GLOBAL_X - area.x);
    if (block_priority(AT(means, at)) <= block_priority(mean)) continue;
    mean = AT(means, at);
    from = at;
  }
  uint four = 0u;
  uint fractions = 0u;
  uint colour = no_colour;
  uint colour_fractions = 0u;
  int change = 0;
  if (mean != 0u) {
    const int at = WORDS * (GLOBAL_Y * view.components[1].width + GLOBAL_X);
    four = AT(lumas, from);
    fractions = AT(lumas, from + WORDS - 1);
    colour = WORDS == 1 ? AT(blended, at) : bytes_of_halves(AT(blended, at), AT(blended, at + WORDS - 1), 1);
    colour_fractions = bytes_of_halves(AT(blended, at), AT(blended, at + WORDS - 1), 0);
    change = joined_level(colour, colour_fractions, 0, WORDS) -
             joined_level(mean, AT(means, from + WORDS - 1), 0, WORDS);
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int x = 2 * GLOBAL_X + (i & 1);
    const int y = 2 * GLOBAL_Y + (i >> 1);
    if (x < view.components[0].width && y < view.components[0].height)
      write_sample(target, view.components[0], x, y,
                   luma_sample(joined_level(four, fractions, i, WORDS), change, WORDS, view.quantum));
  }
  UNROLL
  for (int i = 1; i < 3; ++i)
    write_sample(target, view.components[i], GLOBAL_X, GLOBAL_Y,
                 stored_level(joined_level(colour, colour_fractions, i, WORDS), WORDS, view.quantum));
}
