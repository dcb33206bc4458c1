#include "colour/video_format.shared.h"

KERNEL(frame_to_rgb, GROUP(32, 8), VARIANTS(PIXEL, u8, u16), READS(u8, first), READS(u8, second),
       READS(u8, third), READS(FrameView, views), WRITES(PIXEL, target), VALUE(int, pitch),
       VALUE(int, channels), VALUE(float, white)) {
  const FrameView view = AT(views, 0);
  if (GLOBAL_X >= view.components[0].width || GLOBAL_Y >= view.components[0].height) return;
  const float a = sample_component(first, view.components[0], float(GLOBAL_X), float(GLOBAL_Y));
  const float b = sample_component(second, view.components[1], float(GLOBAL_X), float(GLOBAL_Y));
  const float c = sample_component(third, view.components[2], float(GLOBAL_X), float(GLOBAL_Y));
  const int at = GLOBAL_Y * pitch + GLOBAL_X * channels;
  UNROLL
  for (int i = 0; i < 3; ++i)
    AT(target, at + i) = PIXEL(clamp(colour_channel(view, i, a, b, c) + 0.5f, 0.0f, white));
  if (channels == 4) AT(target, at + 3) = PIXEL(white);
}

KERNEL(rgb_to_component, GROUP(32, 8), VARIANTS(PIXEL, u8, u16), READS(PIXEL, source),
       READS(FrameView, views), WRITES(u8, target), VALUE(int, pitch), VALUE(int, channels),
       VALUE(int, index)) {
  const FrameView view = AT(views, 0);
  const Component part = AT(views, 0).components[index];
  if (GLOBAL_X >= part.width || GLOBAL_Y >= part.height) return;
  float4 sum = float4(0.0f, 0.0f, 0.0f, 0.0f);
  UNROLL
  for (int i = 0; i < 9; ++i) {
    const float weight = chroma_weight(part.scale_x, part.shift_x, i % 3 - 1) *
                         chroma_weight(part.scale_y, part.shift_y, i / 3 - 1);
    if (weight == 0.0f) continue;
    const int x =
        clamp((part.scale_x < 1.0f ? 2 : 1) * GLOBAL_X + i % 3 - 1, 0, view.components[0].width - 1);
    const int y =
        clamp((part.scale_y < 1.0f ? 2 : 1) * GLOBAL_Y + i / 3 - 1, 0, view.components[0].height - 1);
    const int from = y * pitch + x * channels;
    sum = sum +
          float4(float(AT(source, from)), float(AT(source, from + 1)), float(AT(source, from + 2)), 0.0f) *
              weight;
  }
  write_sample(target, part, GLOBAL_X, GLOBAL_Y,
               quantised(colour_channel(view, index, sum.x, sum.y, sum.z), view.quantum, view.largest));
}

KERNEL(move_component, GROUP(32, 8), READS(u8, source), WRITES(u8, target), VALUE(SampleMove, move)) {
  if (GLOBAL_X < move.to.width && GLOBAL_Y < move.to.height)
    move_sample(move, source, target, GLOBAL_X, GLOBAL_Y);
}
