#include "medical/elastography/blocks.shared.h"

KERNEL(reduce_envelope, GROUP(256, 1), READS(float, envelope), WRITES(float, cells), VALUE(RfShape, shape),
       VALUE(Blocks, blocks), WORK(50 + 10.0 * blocks.cell_samples * blocks.cell_lines)) {
  if (GLOBAL_X >= blocks.cells.samples) return;
  AT(cells, GLOBAL_Y * blocks.cells.samples + GLOBAL_X) =
      reduced_envelope(envelope, shape, blocks, GLOBAL_Y, GLOBAL_X);
}

// Matches the blocks of one depth, with a workgroup for each block and an invocation for each shift.
KERNEL(match_blocks, GROUP(128, 1), SHARED(float, pattern, 16 * 48), SHARED(float, scores, 129 * 25),
       SHARED(int, best, 1), READS(float, before), READS(float, after), READS(BlockMatch, previous),
       WRITES(BlockMatch, found), VALUE(Blocks, blocks), VALUE(int, depth), VALUE(int, direction),
       WORK((2.0 * blocks.wide_axial_radius + 1) *
            (2 * min(wide_lateral_radius, blocks.cells.lines / 4) + 1) / 128 * block_length *
            min(block_lines, blocks.cells.lines) * 4)) {
  const int channel = GROUP_Y;
  const BlockSearch search = plan_search(previous, blocks, channel, GROUP_X, depth, direction);
  for (int i = LOCAL_X; i < search.lines * block_length; i += 128)
    pattern[i] = block_element(before, blocks, search, channel, i);
  if (LOCAL_X == 0) best[0] = 0;
  BARRIER();
  for (int shift = LOCAL_X; shift < search.axial_count * search.lateral_count; shift += 128) {
    const int line = search.first_line + search.least_lateral + shift / search.axial_count;
    const int top = search.top + search.least_axial + shift % search.axial_count;
    float a = 0.0f;
    float b = 0.0f;
    float aa = 0.0f;
    float bb = 0.0f;
    float ab = 0.0f;
    for (int first = 0; first < search.lines * block_length; first += 16) {
      UNROLL
      for (int i = 0; i < 16; ++i) {
        const float p = pattern[first + i];
        const float q =
            envelope_at(after, blocks, channel, line + first / block_length, top + first % block_length + i);
        a += p;
        b += q;
        aa += p * p;
        bb += q * q;
        ab += p * q;
      }
    }
    scores[shift] = zncc_from_sums(float(search.lines * block_length), a, b, aa, bb, ab);
    ATOMIC_MAX(best[0], rank_of_shift(search, shift, scores[shift]));
  }
  BARRIER();
  if (LOCAL_X > 0) return;
  const int shift = best[0] % 4096;
  BlockMatch matched = accept_match(
      search, shift, scores[shift],
      float4(scores[shift_beside(search, shift, -1, 0)], scores[shift_beside(search, shift, 1, 0)],
             scores[shift_beside(search, shift, 0, -1)], scores[shift_beside(search, shift, 0, 1)]));
  const int own = channel * blocks.bands + GROUP_X;
  if (direction < 0) matched = better_match(AT(found, own), matched);
  AT(found, own) = matched;
}

KERNEL(gather_blocks, GROUP(256, 1), READS(BlockMatch, matches), WRITES(Motion, nodes), VALUE(Blocks, blocks),
       VALUE(int, count)) {
  if (LINEAR_INDEX < count) AT(nodes, LINEAR_INDEX) = motion_of_blocks(matches, blocks, LINEAR_INDEX);
}
