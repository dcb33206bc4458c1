// The workgroups of one row take its bytes in turn.
KERNEL(copy_rows, GROUP(256, 1), READS(u8, source), WRITES(u8, target), VALUE(int, row_bytes),
       VALUE(int, source_pitch), VALUE(int, target_pitch)) {
  for (int x = GLOBAL_X; x < row_bytes; x += GROUPS_X * GROUP_WIDTH) {
    AT(target, GROUP_Y * target_pitch + x) = AT(source, GROUP_Y * source_pitch + x);
  }
}
