#include "stitch/development/conversion.shared.h"

KERNEL(convert_space, GROUP(32, 8), VARIANTS(FROM, u8, u16), VARIANTS(TO, u8, u16), READS(FROM, source),
       READS(float, tables), READS(Conversion, parameters), WRITES(TO, target), WORK(200)) {
  const Conversion conversion = AT(parameters, 0);
  if (GLOBAL_X >= conversion.width || GLOBAL_Y >= conversion.height) return;
  const int at = GLOBAL_Y * conversion.pitch + GLOBAL_X * conversion.channels;
  const int next = conversion.channels / 3;
  const float4 colour = converted_colour(
      conversion, tables,
      float4(float(AT(source, at)), float(AT(source, at + next)), float(AT(source, at + 2 * next)), 0.0f));
  const int first = 3 * (GLOBAL_Y * conversion.width + GLOBAL_X);
  AT(target, first) = TO(uint(colour.x));
  AT(target, first + 1) = TO(uint(colour.y));
  AT(target, first + 2) = TO(uint(colour.z));
}
