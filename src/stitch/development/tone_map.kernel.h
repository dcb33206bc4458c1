#include "stitch/development/tone_map.shared.h"

KERNEL(map_tones, GROUP(32, 8), VARIANTS(PIXEL, u8, u16), READS(u16, source), READS(float, numbers),
       READS(ToneMap, parameters), WRITES(PIXEL, target), WORK(300)) {
  const ToneMap map = AT(parameters, 0);
  if (GLOBAL_X >= map.width || GLOBAL_Y >= map.height) return;
  const int at = GLOBAL_Y * map.pitch + GLOBAL_X * map.channels;
  const int next = map.channels / 3;
  const float4 colour = mapped_colour(
      map, numbers, float(GLOBAL_X), float(GLOBAL_Y),
      float4(float(AT(source, at)), float(AT(source, at + next)), float(AT(source, at + 2 * next)), 0.0f));
  const int first = 3 * (GLOBAL_Y * map.width + GLOBAL_X);
  AT(target, first) = PIXEL(uint(colour.x));
  AT(target, first + 1) = PIXEL(uint(colour.y));
  AT(target, first + 2) = PIXEL(uint(colour.z));
}
