KERNEL(fill_masked, GROUP(256, 1), READS(int, fills), WRITES(u8, frames), VALUE(int, count),
       VALUE(int, pitch)) {
  const int index = GLOBAL_Y * pitch + GLOBAL_X;
  if (GLOBAL_X < pitch && index < count)
    AT(frames, AT(fills, 2 * index)) = AT(frames, AT(fills, 2 * index + 1));
}
