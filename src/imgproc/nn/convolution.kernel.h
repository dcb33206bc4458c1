#include "imgproc/geometry/sampling.device.h"
#include "imgproc/nn/convolution.shared.h"

// In these kernels, a NUMBER of u16 holds the bits of an f16.
#define NUMBER_AT(buffer, index) \
  (IS_FLOAT(NUMBER) ? float(AT(buffer, index)) : from_half(uint(AT(buffer, index))))
#define TO_NUMBER(value) NUMBER(IS_FLOAT(NUMBER) ? (value) : float(to_half(value)))
#define STAGED 64

// An invocation makes 4 pixels of 16 planes in registers. For each tap, the workgroup stages the weights of
// 64 input planes at a time, which all its invocations then read together.
KERNEL(convolve, GROUP(128, 1), VARIANTS(NUMBER, u16, f32), SHARED(float, staged, 64 * 16),
       READS(NUMBER, source), READS(NUMBER, weights), READS(NUMBER, bias), READS(NUMBER, residual),
       WRITES(NUMBER, target), VALUE(ConvolutionAxis, across), VALUE(ConvolutionAxis, down),
       VALUE(Finish, finish), VALUE(int, inputs), VALUE(int, outputs), VALUE(int, source_pitch),
       VALUE(int, weights_pitch), VALUE(int, target_pitch),
       WORK(2.0 * convolved_pixels * convolved_planes * inputs * across.taps * down.taps)) {
  const int first_plane = GROUP_Z * outputs + GROUP_Y * convolved_planes;
  const int planes = min(outputs - GROUP_Y * convolved_planes, convolved_planes);
  const int taps = across.taps * down.taps;
  const int plane_size = down.size * source_pitch;
  int xs[convolved_pixels];
  int ys[convolved_pixels];
  float sums[convolved_pixels * convolved_planes];
  UNROLL
  for (int p = 0; p < convolved_pixels; ++p) {
    const int pixel = (GROUP_X * convolved_pixels + p) * 128 + LOCAL_X;
    ys[p] = pixel / across.result_size;
    xs[p] = pixel - ys[p] * across.result_size;
    UNROLL
    for (int o = 0; o < convolved_planes; ++o) sums[p * convolved_planes + o] = 0.0f;
  }
  const int batches = (inputs + STAGED - 1) / STAGED;
  for (int turn = 0; turn < taps * batches; ++turn) {
    const int tap = turn / batches;
    const int first = turn % batches * STAGED;
    BARRIER();
    UNROLL
    for (int part = 0; part < STAGED * convolved_planes / 128; ++part) {
      const int i = LOCAL_X / convolved_planes + part * (128 / convolved_planes);
      const int o = LOCAL_X % convolved_planes;
      const float weight = NUMBER_AT(weights, (first_plane + min(o, planes - 1)) * weights_pitch +
                                                  min(first + i, inputs - 1) * taps + tap);
      staged[part * 128 + LOCAL_X] = first + i < inputs ? weight : 0.0f;
    }
    BARRIER();
    int places[convolved_pixels];
    bool is_inside[convolved_pixels];
    UNROLL
    for (int p = 0; p < convolved_pixels; ++p) {
      const int x = input_under(across, xs[p], tap % across.taps);
      const int y = input_under(down, ys[p], tap / across.taps);
      is_inside[p] = x >= 0 && x < across.size && y >= 0 && y < down.size;
      places[p] = GROUP_Z * inputs * plane_size + (is_inside[p] ? y * source_pitch + x : 0);
    }
    for (int four = 0; four < min(inputs - first, STAGED); four += 4) {
      float values[4 * convolved_pixels];
      UNROLL
      for (int i = 0; i < 4 * convolved_pixels; ++i) {
        const int plane = min(first + four + i / convolved_pixels, inputs - 1);
        const float value = NUMBER_AT(source, places[i % convolved_pixels] + plane * plane_size);
        values[i] = is_inside[i % convolved_pixels] ? value : 0.0f;
      }
      UNROLL
      for (int i = 0; i < convolved_planes; ++i) {
        const float4 weight = SHARED_LOAD4(staged, four * convolved_planes + 4 * i);
        UNROLL
        for (int p = 0; p < convolved_pixels; ++p) {
          const float value = values[i / 4 * convolved_pixels + p];
          const int at = p * convolved_planes + i % 4 * 4;
          sums[at] += value * weight.x;
          sums[at + 1] += value * weight.y;
          sums[at + 2] += value * weight.z;
          sums[at + 3] += value * weight.w;
        }
      }
    }
  }
  if (finish.residual_pitch != 0) {
    UNROLL
    for (int i = 0; i < convolved_pixels * convolved_planes; ++i) {
      const int p = i / convolved_planes;
      const int row = (first_plane + min(i % convolved_planes, planes - 1)) * down.result_size +
                      min(ys[p], down.result_size - 1);
      sums[i] += NUMBER_AT(residual, row * finish.residual_pitch + xs[p]);
    }
  }
  UNROLL
  for (int o = 0; o < convolved_planes; ++o) {
    float own_bias = 0.0f;
    if ((finish.flags & adds_bias) != 0) own_bias = NUMBER_AT(bias, first_plane + min(o, planes - 1));
    UNROLL
    for (int p = 0; p < convolved_pixels; ++p) {
      if (o < planes && ys[p] < down.result_size) {
        AT(target, ((first_plane + o) * down.result_size + ys[p]) * target_pitch + xs[p]) =
            TO_NUMBER(activated(finish, sums[p * convolved_planes + o] + own_bias));
      }
    }
  }
}

// An invocation makes 8 pixels of a column. With a SIDE of 3, the filter is 3x3 with no stride or dilation,
// and those pixels share the rows that they read. A SIDE of 0 takes any filter.
KERNEL(convolve_depthwise, GROUP(64, 2), VARIANTS(NUMBER, u16, f32), VARIANTS(SIDE, 0, 3),
       READS(NUMBER, source), READS(NUMBER, weights), READS(NUMBER, bias), READS(NUMBER, residual),
       WRITES(NUMBER, target), VALUE(ConvolutionAxis, across), VALUE(ConvolutionAxis, down),
       VALUE(Finish, finish), VALUE(int, inputs), VALUE(int, outputs), VALUE(int, source_pitch),
       VALUE(int, weights_pitch), VALUE(int, target_pitch), WORK(100 + 60.0 * across.taps * down.taps)) {
  const int top = GLOBAL_Y * 8;
  if (GLOBAL_X >= across.result_size || top >= down.result_size) return;
  const int first_row = GROUP_Z / outputs * down.size;
  float own_bias = 0.0f;
  if ((finish.flags & adds_bias) != 0) own_bias = NUMBER_AT(bias, GROUP_Z);
  float sums[8];
  UNROLL
  for (int i = 0; i < 8; ++i) {
    const int row = GROUP_Z * down.result_size + min(top + i, down.result_size - 1);
    sums[i] = own_bias;
    if (finish.residual_pitch != 0) sums[i] += NUMBER_AT(residual, row * finish.residual_pitch + GLOBAL_X);
  }
#if SIDE == 3
  UNROLL
  for (int tap = 0; tap < 3; ++tap) {
    const int x = GLOBAL_X + tap - across.padding;
    float column[10];
    UNROLL
    for (int i = 0; i < 10; ++i) {
      const int y = top + i - down.padding;
      column[i] = 0.0f;
      if (uint(x) < uint(across.size) && uint(y) < uint(down.size))
        column[i] = NUMBER_AT(source, (first_row + y) * source_pitch + x);
    }
    UNROLL
    for (int row = 0; row < 3; ++row) {
      const float weight = NUMBER_AT(weights, GROUP_Z * weights_pitch + row * 3 + tap);
      UNROLL
      for (int i = 0; i < 8; ++i) sums[i] += weight * column[i + row];
    }
  }
#else
  for (int tap = 0; tap < across.taps * down.taps; ++tap) {
    const float weight = NUMBER_AT(weights, GROUP_Z * weights_pitch + tap);
    const int x = input_under(across, GLOBAL_X, tap % across.taps);
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const int y = input_under(down, top + i, tap / across.taps);
      if (uint(x) < uint(across.size) && uint(y) < uint(down.size))
        sums[i] += weight * NUMBER_AT(source, (first_row + y) * source_pitch + x);
    }
  }
#endif
  UNROLL
  for (int i = 0; i < 8; ++i) {
    if (top + i < down.result_size)
      AT(target, (GROUP_Z * down.result_size + top + i) * target_pitch + GLOBAL_X) =
          TO_NUMBER(activated(finish, sums[i]));
  }
}

KERNEL(make_tensor, GROUP(32, 8), VARIANTS(PIXEL, u8, u16, f32), VARIANTS(NUMBER, u16, f32),
       VARIANTS(PLANES, 1, 3), READS(PIXEL, source), WRITES(NUMBER, target), VALUE(Pixels, from),
       VALUE(Pixels, size), VALUE(int, channels), VALUE(int, reverses), VALUE(BorderRule, border_rule),
       VALUE(PlaneScales, scales)) {
  if (GLOBAL_X >= size.width || GLOBAL_Y >= size.height) return;
  const float x = scaled_place(2, GLOBAL_X, from.width, size.width, float(from.width) / float(size.width));
  const float y =
      scaled_place(2, GLOBAL_Y, from.height, size.height, float(from.height) / float(size.height));
  float sums[PLANES];
  SAMPLE_SOURCE(sums, PLANES, channels, 2, x, y)
  UNROLL
  for (int plane = 0; plane < PLANES; ++plane) {
    const float value =
        (reverses != 0 ? sums[PLANES - 1 - plane] : sums[plane]) * scales.scale[plane] + scales.offset[plane];
    AT(target, ((GROUP_Z * PLANES + plane) * size.height + GLOBAL_Y) * size.pitch + GLOBAL_X) =
        TO_NUMBER(value);
  }
}
