// The GPU's multiplanar reconstruction, which reslice.cpp describes.
#include "medical/render/reslice.shared.h"

// The cell of eight voxels round a point: the element index and the slice of its first corner, and the
// point's fractional position within it.
RECORD(VoxelCell) {
  int at;
  int slice;
  Vec3f fraction;
};

RECORD(VoxelSample) {
  float value;
  int state;
};
#define OUTSIDE 0
#define IN_PADDING 1
#define MEASURED 2

FUNCTION VoxelCell cell_at(Stack stack, Vec3f indices, int nearest) {
  const int x = clamp(int(indices.x), 0, max(stack.columns - 2, 0));
  const int y = clamp(int(indices.y), 0, max(stack.rows - 2, 0));
  VoxelCell cell;
  cell.slice = clamp(int(indices.z), 0, max(stack.slices - 2, 0));
  cell.at = (cell.slice * stack.rows + y) * stack.pitch + x * stack.channels;
  cell.fraction = make_vec3f(clamp(indices.x - float(x), 0.0f, 1.0f), clamp(indices.y - float(y), 0.0f, 1.0f),
                             clamp(indices.z - float(cell.slice), 0.0f, 1.0f));
  if (nearest != 0) {
    cell.fraction = make_vec3f(floor(cell.fraction.x + 0.5f), floor(cell.fraction.y + 0.5f),
                               floor(cell.fraction.z + 0.5f));
  }
  return cell;
}

FUNCTION float bilinear(float4 four, Vec3f fraction) {
  return lerp(lerp(four.x, four.y, fraction.x), lerp(four.z, four.w, fraction.x), fraction.y);
}

FUNCTION float4 measured_mask(Stack stack, float4 four) {
  return float4(is_padding(stack, four.x) ? 0.0f : 1.0f, is_padding(stack, four.y) ? 0.0f : 1.0f,
                is_padding(stack, four.z) ? 0.0f : 1.0f, is_padding(stack, four.w) ? 0.0f : 1.0f);
}

FUNCTION VoxelSample interpolate(IN(StackSlice) table, Stack stack, VoxelCell cell, float4 below,
                                 float4 above) {
  const Vec3f fraction = cell.fraction;
  VoxelSample sampled;
  sampled.state = MEASURED;
  float low = bilinear(below, fraction);
  float high = bilinear(above, fraction);
  float low_weight = 1.0f;
  float high_weight = 1.0f;
  if (stack.padding_low <= stack.padding_high) {
    // Padding must not bleed into measured values, so its weight is shared among the other voxels.
    const float4 low_mask = measured_mask(stack, below);
    const float4 high_mask = measured_mask(stack, above);
    const float low_sum = bilinear(low_mask, fraction);
    const float high_sum = bilinear(high_mask, fraction);
    const float total = lerp(low_sum, high_sum, fraction.z);
    if (total < 0.5f) {
      sampled.state = IN_PADDING;
    } else if (total < 1.0f) {
      low = bilinear(below * low_mask, fraction) / total;
      high = bilinear(above * high_mask, fraction) / total;
      low_weight = low_sum / total;
      high_weight = high_sum / total;
    }
  }
  if (stack.is_regular != 0) {
    sampled.value = lerp(low, high, fraction.z) * stack.slope + stack.intercept;
  } else {
    const int k = cell.slice;
    sampled.value =
        lerp(low * AT(table, k).slope + low_weight * AT(table, k).intercept,
             high * AT(table, k + 1).slope + high_weight * AT(table, k + 1).intercept, fraction.z);
  }
  return sampled;
}

#define FOUR_VOXELS(at)                                                                                    \
  float4(float(AT(voxels, at)), float(AT(voxels, (at) + next_column)), float(AT(voxels, (at) + next_row)), \
         float(AT(voxels, (at) + next_row + next_column)))

// Samples the volume at a point of its frame. This is a macro because a function cannot take a buffer whose
// element type varies.
#define SAMPLE_VOLUME(sampled, place, channel)                                           \
  sampled.state = OUTSIDE;                                                               \
  sampled.value = 0.0f;                                                                  \
  if (place.z >= stack.low_z && place.z <= stack.high_z) {                               \
    const Vec3f indices = to_indices(table, stack, place);                               \
    if (is_scanned(table, stack, indices)) {                                             \
      const VoxelCell cell = cell_at(stack, indices, tiling.nearest);                    \
      const int next_column = stack.columns > 1 ? stack.channels : 0;                    \
      const int next_row = stack.rows > 1 ? stack.pitch : 0;                             \
      const int below = cell.at + (channel);                                             \
      const int above = below + (stack.slices > 1 ? stack.rows * stack.pitch : 0);       \
      sampled = interpolate(table, stack, cell, FOUR_VOXELS(below), FOUR_VOXELS(above)); \
    }                                                                                    \
  }

FUNCTION Vec3f place_of(CutPlane cut, Tiling tiling, float x, float y) {
  return add_scaled(add_scaled(cut.centre, cut.across, x - 0.5f * float(tiling.width - 1)), cut.down,
                    y - 0.5f * float(tiling.height - 1));
}

// True in the common case: evenly spaced slices with one rescale and no padding, interpolated and shown
// through a linear window with no gamma or GSDF.
FUNCTION bool is_usual(Stack stack, DisplayParams display, Tiling tiling) {
  return stack.is_regular != 0 && stack.padding_low > stack.padding_high && stack.columns > 1 &&
         tiling.nearest == 0 && display.voi.function == voi_linear && display.exponent == 1.0f &&
         display.first_jnd == 0.0f;
}

// The fast path for what a viewer draws most: pictures of thin planes of a grey volume, without sharpening.
KERNEL(show_planes, GROUP(8, 16), VARIANTS(VOXEL, u8, u16, i16, f32), READS(VOXEL, voxels),
       READS(StackSlice, table), READS(CutPlane, cuts), READS(DisplayParams, displays), READS(float, voi_lut),
       READS(uint, palette), WRITES(uint, target), VALUE(Stack, given_stack), VALUE(Tiling, given_tiling),
       WORK()) {
  const CutPlane cut = AT(cuts, GROUP_Z);
  const int y = GLOBAL_Y;
  if (y >= given_tiling.height) return;
  // Unrolling this loop specialises its body: in the second copy the common settings are constants, so the
  // compiler drops the branches on them. Only one of the two copies runs.
  UNROLL
  for (int usual = 0; usual < 2; ++usual) {
    Stack stack = given_stack;
    Tiling tiling = given_tiling;
    DisplayParams display = AT(displays, 0);
    if (is_usual(stack, display, tiling) != (usual == 1)) continue;
    stack.channels = 1;
    if (usual == 1) {
      stack.is_regular = 1;
      stack.padding_low = 1.0f;
      stack.padding_high = 0.0f;
      stack.columns = max(stack.columns, 2);
      tiling.nearest = 0;
      display.voi.function = voi_linear;
      display.exponent = 1.0f;
      display.first_jnd = 0.0f;
    }
    UNROLL
    for (int i = 0; i < pixels_per_invocation; ++i) {
      // The invocations that run together cover a compact patch, whose voxels lie in few cache lines.
      const int x = (GLOBAL_X / 8 * pixels_per_invocation + i) * 8 + GLOBAL_X % 8;
      if (x < tiling.width) {
        const Vec3f place = place_of(cut, tiling, float(x), float(y));
        VoxelSample sampled;
        SAMPLE_VOLUME(sampled, place, 0);
        AT(target, (cut.target_y + y) * cut.target_pitch + cut.target_x + x) =
            sampled.state == MEASURED && cut.samples > 0 && !isnan(sampled.value)
                ? AT(palette, display_level(display, apply_voi(display.voi, voi_lut, sampled.value)))
                : opaque_black;
      }
    }
  }
}

// The general path, which also handles slabs, colour, sharpening, overlays and the output of raw values.
KERNEL(reslice_planes, GROUP(8, 16), VARIANTS(VOXEL, u8, u16, i16, f32), READS(VOXEL, voxels),
       READS(StackSlice, table), READS(CutPlane, cuts), READS(DisplayParams, displays), READS(float, voi_lut),
       READS(uint, palette), WRITES(uint, target), VALUE(Stack, stack), VALUE(Tiling, tiling), WORK()) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= tiling.width || y >= tiling.height) return;
  const CutPlane cut = AT(cuts, GROUP_Z);
  const DisplayParams display = AT(displays, 0);
  const int row = (cut.target_y + y) * cut.target_pitch;
  const int least_state = tiling.writes == writes_values && cut.samples == 1 ? IN_PADDING : MEASURED;
  uint pixel = opaque_black;
  bool shows = false;
  for (int channel = 0; channel < stack.channels; ++channel) {
    float middle = 0.0f;
    float detail = 0.0f;
    bool is_found = false;
    // Tap 0 is the pixel itself. Sharpening adds its neighbours to the right, left, below and above.
    for (int tap = 0; tap < (is_found && display.sharpen > 0.0f ? 5 : tap == 0 ? 1 : 0); ++tap) {
      const Vec3f centre = place_of(cut, tiling,
                                    float(x) + (tap == 1   ? cut.sharpen_radius
                                                : tap == 2 ? -cut.sharpen_radius
                                                           : 0.0f),
                                    float(y) + (tap == 3   ? cut.sharpen_radius
                                                : tap == 4 ? -cut.sharpen_radius
                                                           : 0.0f));
      float value = 0.0f;
      int count = 0;
      for (int i = 0; i < cut.samples; ++i) {
        const Vec3f place = add_scaled(centre, cut.through, float(i) - 0.5f * float(cut.samples - 1));
        VoxelSample sampled;
        SAMPLE_VOLUME(sampled, place, channel);
        if (sampled.state >= least_state && !isnan(sampled.value)) {
          value = count == 0               ? sampled.value
                  : cut.slab == slab_mip   ? max(value, sampled.value)
                  : cut.slab == slab_minip ? min(value, sampled.value)
                                           : value + sampled.value;
          ++count;
        }
      }
      if (count > 0) {
        if (cut.slab == slab_mean) value /= float(count);
        if (tap == 0) middle = value;
        detail += middle - value;
        is_found = true;
      }
    }
    if (tiling.writes == writes_values) {
      AT(target, row + (cut.target_x + x) * stack.channels + channel) =
          is_found ? uint(float_bits(middle)) : 0x7FC00000u;
    } else if (is_found) {
      const float windowed = apply_voi(display.voi, voi_lut, middle + 0.25f * display.sharpen * detail);
      const int level = display_level(display, windowed);
      pixel |= stack.channels == 1 ? AT(palette, level) : uint(level) << (8 * channel);
      shows = shows || windowed > 0.0f;
    }
  }
  const int at = row + cut.target_x + x;
  if (tiling.writes == writes_picture) AT(target, at) = pixel;
  if (tiling.writes == writes_overlay && shows)
    AT(target, at) = alpha_blend(AT(target, at), pixel, display.opacity);
}
