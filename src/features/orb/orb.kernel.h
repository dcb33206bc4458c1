// The kernels of ORB, which orb.cpp describes. GROUP_Z selects a picture of the batch. Each has its own run
// of every buffer, and its own levels, which say where its pixels and corners lie.
#include "features/orb/orb.shared.h"
#include "imgproc/to_grey.shared.h"
#include "runtime/group_scan.device.h"

#define BRIEF_KERNELS

// In the next two kernels an invocation takes four rows, since with one, starting the workgroups takes longer
// than their work. The first also clears the tally, which saves a launch.
KERNEL(start_orb_pyramid, GROUP(64, 4), VARIANTS(PIXEL, u8, u16, f32), READS(PIXEL, image),
       WRITES(u8, pyramid), WRITES(int, tally), VALUE(int, width), VALUE(int, height), VALUE(int, channels),
       VALUE(int, image_pitch), VALUE(int, pitch), VALUE(int, pyramid_length), VALUE(int, tally_length),
       VALUE(float, scale), WORK(200)) {
  const int top = 4 * GLOBAL_Y;
  if (GLOBAL_X >= width || top >= height) return;
  const int next = channels > 1 ? 1 : 0;
  int lumas[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int at = (GROUP_Z * height + min(top + i, height - 1)) * image_pitch + GLOBAL_X * channels;
    lumas[i] = whole_luma(to_level(float(AT(image, at)), scale), to_level(float(AT(image, at + next)), scale),
                          to_level(float(AT(image, at + 2 * next)), scale));
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (top + i < height) AT(pyramid, GROUP_Z * pyramid_length + (top + i) * pitch + GLOBAL_X) = u8(lumas[i]);
  }
  for (int i = GLOBAL_Y * width + GLOBAL_X; i < tally_length; i += (height + 3) / 4 * width)
    AT(tally, GROUP_Z * tally_length + i) = 0;
}

KERNEL(shrink_orb_level, GROUP(64, 4), READS(u8, fine), WRITES(u8, coarse), VALUE(int, width),
       VALUE(int, height), VALUE(int, fine_pitch), VALUE(int, pitch), VALUE(int, pyramid_length),
       VALUE(uint, stride), WORK(200)) {
  const int top = 4 * GLOBAL_Y;
  if (GLOBAL_X >= width || top >= height) return;
  const int x = finer_position(GLOBAL_X, stride);
  int values[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    const int y = finer_position(min(top + i, height - 1), stride);
    const int at = GROUP_Z * pyramid_length + (y >> 7) * fine_pitch + (x >> 7);
    const int left = int(AT(fine, at)) * (128 - (y & 127)) + int(AT(fine, at + fine_pitch)) * (y & 127);
    const int right =
        int(AT(fine, at + 1)) * (128 - (y & 127)) + int(AT(fine, at + fine_pitch + 1)) * (y & 127);
    values[i] = (left * (128 - (x & 127)) + right * (x & 127) + 8192) >> 14;
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (top + i < height) AT(coarse, GROUP_Z * pyramid_length + (top + i) * pitch + GLOBAL_X) = u8(values[i]);
  }
}

// A tile's 38 rows are loaded as whole words, of which this many cover a row wherever it starts.
#define TILE_WORDS 11
#define TILE_PITCH (4 * TILE_WORDS)

// FAST-9 with non-maximum suppression, for all levels in one launch. A corner's score is the least contrast
// with the centre along its best arc of nine pixels. An invocation takes eight pixels of a column, which
// share much of what they read.
KERNEL(find_corners, GROUP(32, 4), SHARED(uint, pixels, 38 * TILE_PITCH), SHARED(int, scores, 32 * 32),
       SHARED(int, found, ORB_TILE* ORB_TILE / 4), SHARED(int, slots, 2), READS(uint, pyramid),
       READS(OrbLevel, levels), READS(u8, mask), WRITES(Corner, corners), WRITES(int, tally),
       VALUE(int, level_count), VALUE(int, tile_count), VALUE(int, tally_length), VALUE(int, mask_pitch),
       VALUE(int, mask_stride), VALUE(int, threshold), WORK(1200)) {
  int index = 0;
  while (index + 1 < level_count && GROUP_INDEX >= AT(levels, GROUP_Z * level_count + index + 1).first_tile)
    ++index;
  const OrbLevel level = AT(levels, GROUP_Z * level_count + index);
  const int tile = min(GROUP_INDEX, tile_count - 1) - level.first_tile;
  const int tile_row = tile / orb_tiles(level.width);
  const int left = orb_border - 1 + (tile - tile_row * orb_tiles(level.width)) * ORB_TILE;
  const int top = orb_border - 1 + tile_row * ORB_TILE;
  const int first_row = LOCAL_INDEX / TILE_WORDS;
  const int word_column = LOCAL_INDEX - first_row * TILE_WORDS;
  // A row's last few pixels lie in the border, so their word, which padding may complete, is not read.
  uint words[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    words[i] = AT(pyramid,
                  ((level.offset + min(top - 3 + first_row + 10 * i, level.height - 1) * level.pitch) >> 2) +
                      min(((left - 3) >> 2) + word_column, (level.width >> 2) - 1));
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (first_row >= 10 || first_row + 10 * i >= 38) continue;
    UNROLL
    for (int k = 0; k < 4; ++k) {
      // The inverted pixel goes in the upper 16 bits, so that one search finds both bright arcs and dark
      // ones.
      pixels[10 * i * TILE_PITCH + 4 * LOCAL_INDEX + k] =
          0xFF0000u - ((words[i] >> (8 * k)) & 255u) * 0xFFFFu;
    }
  }
  if (LOCAL_INDEX == 0) slots[0] = 0;
  BARRIER();

  int own_scores[8];
  UNROLL
  for (int row = 0; row < 8; ++row) {
    const int centre = (8 * LOCAL_Y + row + 3) * TILE_PITCH + ((left - 3) & 3) + LOCAL_X + 3;
    uint ring[16];
    UNROLL
    for (int i = 0; i < 16; ++i) ring[i] = pixels[centre + ring_y(i) * TILE_PITCH + ring_x(i)];
    uint pairs[8];
    UNROLL
    for (int i = 0; i < 8; ++i) pairs[i] = min_halves(ring[2 * i], ring[2 * i + 1]);
    uint best = 0u;
    UNROLL
    for (int i = 0; i < 8; ++i) {
      const uint eight = min_halves(min_halves(pairs[i], pairs[(i + 1) & 7]),
                                    min_halves(pairs[(i + 2) & 7], pairs[(i + 3) & 7]));
      best = max_halves(best, min_halves(eight, max_halves(ring[(2 * i + 15) & 15], ring[(2 * i + 8) & 15])));
    }
    const uint contrasts = max_halves(best, pixels[centre]) - pixels[centre];
    own_scores[row] = int(max(contrasts >> 16, contrasts & 65535u));
  }
  UNROLL
  for (int row = 0; row < 8; ++row) scores[(8 * LOCAL_Y + row) * 32 + LOCAL_X] = own_scores[row];
  BARRIER();

  // The tile's outer pixels are only neighbours. The arrays start a row above the invocation's first.
  const int x = clamp(LOCAL_X, 1, ORB_TILE);
  int lefts[10];
  int middles[10];
  int rights[10];
  UNROLL
  for (int i = 0; i < 10; ++i) {
    const int at = (i == 0   ? max(8 * LOCAL_Y - 1, 0)
                    : i == 9 ? min(8 * LOCAL_Y + 8, 31)
                             : 8 * LOCAL_Y + i - 1) *
                       32 +
                   x;
    lefts[i] = scores[at - 1];
    middles[i] = i == 0 || i == 9 ? scores[at] : own_scores[clamp(i - 1, 0, 7)];
    rights[i] = scores[at + 1];
  }
  int peaks = 0;
  UNROLL
  for (int i = 1; i <= 8; ++i) {
    const int before = max(max(max(max(lefts[i - 1], middles[i - 1]), rights[i - 1]), lefts[i]), threshold);
    const int after = max(max(max(lefts[i + 1], middles[i + 1]), rights[i + 1]), rights[i]);
    peaks |= middles[i] > before && middles[i] >= after ? 1 << (i - 1) : 0;
  }
  if (x != LOCAL_X || left + x >= level.width - orb_border || GROUP_INDEX >= tile_count) peaks = 0;
  for (; peaks != 0; peaks &= peaks - 1) {
    const int row = 8 * LOCAL_Y + int(count_bits(uint((peaks & -peaks) - 1)));
    if (row < 1 || row > ORB_TILE || top + row >= level.height - orb_border) continue;
    if (mask_pitch > 0 && !is_unmasked(mask, GROUP_Z * mask_stride, mask_pitch, level, left + x, top + row))
      continue;
    const int slot = ATOMIC_ADD(slots[0], 1);
    found[slot] = row * 32 + x;
  }
  BARRIER();
  if (LOCAL_INDEX == 0 && slots[0] > 0)
    slots[1] = ATOMIC_ADD(AT(tally, GROUP_Z * tally_length + orb_tally_corners + index), slots[0]);
  BARRIER();
  for (int i = LOCAL_INDEX; i < slots[0]; i += 128) {
    const int at = found[i];
    const Corner corner = make_corner(left + (at & 31), top + (at >> 5), scores[at], scores[at - 1],
                                      scores[at + 1], scores[at - 32], scores[at + 32]);
    AT(corners, level.first_corner + slots[1] + i) = corner;
    ATOMIC_ADD(AT(tally, GROUP_Z * tally_length + orb_tally_scores + index * 256 + scores[at]), 1);
    if (level.cell_side > 0)
      ATOMIC_MAX(AT(tally, GROUP_Z * tally_length + orb_tally_cells + cell_of(level, corner)),
                 cell_priority(level, corner));
  }
}

// Computes the Harris response of a shortlist on each level: the best corners by FAST's score, up to twice
// the quota plus any ties, and the best corner of each cell.
KERNEL(shortlist_corners, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(u8, pyramid),
       READS(OrbLevel, levels), READS(Corner, corners), WRITES(RankedCorner, shortlist), WRITES(int, tally),
       VALUE(int, level_count), VALUE(int, tally_length), WORK(100 + 100 * COUNT(corners) / INVOCATIONS)) {
  const OrbLevel level = AT(levels, GROUP_Z * level_count + GROUP_Y);
  GROUP_SCAN(sums, AT(tally, GROUP_Z * tally_length + orb_tally_scores + GROUP_Y * 256 + 255 - LOCAL_X));
  for (int i = GLOBAL_X; i < AT(tally, GROUP_Z * tally_length + orb_tally_corners + GROUP_Y);
       i += GROUPS_X * 256) {
    RankedCorner ranked;
    ranked.corner = AT(corners, level.first_corner + i);
    ranked.leads_cell = 0;
    if (level.cell_side > 0 &&
        AT(tally, GROUP_Z * tally_length + orb_tally_cells + cell_of(level, ranked.corner)) ==
            cell_priority(level, ranked.corner))
      ranked.leads_cell = 1;
    const int bin = 255 - (ranked.corner.detail & 255);
    if (ranked.leads_cell == 0 && sums[bin] + sums[256 + bin / 16] >= 2 * level.quota) continue;
    ranked.response = harris_response(pyramid, pixel_of(level, ranked.corner), level.pitch);
    const int slot = ATOMIC_ADD(AT(tally, GROUP_Z * tally_length + orb_tally_shortlist + GROUP_Y), 1);
    AT(shortlist, level.first_corner + slot) = ranked;
  }
}

// A rank sort: sixteen invocations count the corners that outrank a given one. `chosen` receives the
// shortlist indices of each level's best, in order.
KERNEL(rank_corners, GROUP(16, 16), SHARED(int, ranks, 16), READS(OrbLevel, levels),
       READS(RankedCorner, shortlist), READS(int, tally), WRITES(int, chosen), WRITES(int, stored),
       VALUE(int, level_count), VALUE(int, tally_length), VALUE(int, capacity),
       WORK(1.0 * COUNT(shortlist) * capacity / INVOCATIONS)) {
  const OrbLevel level = AT(levels, GROUP_Z * level_count + GROUP_Y);
  const int count = AT(tally, GROUP_Z * tally_length + orb_tally_shortlist + GROUP_Y);
  int start = 0;
  for (int i = 0; i < GROUP_Y; ++i)
    start += min(AT(levels, GROUP_Z * level_count + i).quota,
                 AT(tally, GROUP_Z * tally_length + orb_tally_shortlist + i));
  if (GROUP_Y == level_count - 1 && GROUP_X == 0 && LOCAL_INDEX == 0) {
    AT(stored, 2 * GROUP_Z) = start + min(level.quota, count);
    AT(stored, 2 * GROUP_Z + 1) = 0;
  }
  for (int first = GROUP_X * 16; first < count; first += GROUPS_X * 16) {
    const int own = level.first_corner + min(first + LOCAL_X, count - 1);
    const RankedCorner corner = AT(shortlist, own);
    if (LOCAL_Y == 0) ranks[LOCAL_X] = 0;
    BARRIER();
    int rank = 0;
    for (int i = LOCAL_Y; i < count && rank < level.quota; i += 8 * 16) {
      UNROLL
      for (int k = 0; k < 8 * 16; k += 16) {
        // Past the end, a corner meets itself, which it does not outrank.
        rank += outranks(AT(shortlist, i + k < count ? level.first_corner + i + k : own), corner) ? 1 : 0;
      }
    }
    ATOMIC_ADD(ranks[LOCAL_X], rank);
    BARRIER();
    if (LOCAL_Y == 0 && ranks[LOCAL_X] < level.quota)
      AT(chosen, GROUP_Z * capacity + start + ranks[LOCAL_X]) = own;
  }
}

#define ORB_PATCH 43

// Computes angles and descriptors, with one workgroup for each keypoint. Blurring only the keypoints' patches
// is less work than blurring the pyramid.
KERNEL(describe_corners, GROUP(256, 1), SHARED(int, pixels, ORB_PATCH* ORB_PATCH),
       SHARED(int, columns, 37 * ORB_PATCH), SHARED(int, words, 10), READS(u8, pyramid),
       READS(OrbLevel, levels), READS(RankedCorner, shortlist), READS(int, chosen), READS(int, stored),
       READS(float4, pattern), WRITES(OrbKeypoint, keypoints), WRITES(uint, descriptors),
       VALUE(int, level_count), VALUE(int, capacity), WORK(60000 * COUNT(chosen) / INVOCATIONS)) {
  for (int item = GROUP_X; item < AT(stored, 2 * GROUP_Z); item += GROUPS_X) {
    int index = 0;
    for (int i = 1; i < level_count; ++i)
      index = AT(chosen, GROUP_Z * capacity + item) >= AT(levels, GROUP_Z * level_count + i).first_corner
                  ? i
                  : index;
    const OrbLevel level = AT(levels, GROUP_Z * level_count + index);
    const RankedCorner ranked = AT(shortlist, AT(chosen, GROUP_Z * capacity + item));
    const int origin = pixel_of(level, ranked.corner) - orb_border * (level.pitch + 1);
    BARRIER();
    const int first_row = LOCAL_X / ORB_PATCH;
    const int column = LOCAL_X - first_row * ORB_PATCH;
    UNROLL
    for (int i = 0; i < ORB_PATCH; i += 5) {
      if (first_row < 5 && first_row + i < ORB_PATCH)
        pixels[i * ORB_PATCH + LOCAL_X] = int(AT(pyramid, origin + (first_row + i) * level.pitch + column));
    }
    if (LOCAL_X < 10) words[LOCAL_X] = 0;
    BARRIER();
    int moment_x = 0;
    int moment_y = 0;
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const int x = (LOCAL_X & 31) - orb_disc_radius;
      const int y = (LOCAL_X >> 5) + 8 * i - orb_disc_radius;
      const int value = is_in_disc(x, y) ? pixels[(orb_border + y) * ORB_PATCH + orb_border + x] : 0;
      moment_x += x * value;
      moment_y += y * value;
    }
    ATOMIC_ADD(words[8], moment_x);
    ATOMIC_ADD(words[9], moment_y);
    if (first_row < 5) {
      // Five runs of eight rows cover the 37, so the last overlaps the one before and leaves it three.
      const int at = min(8 * first_row, 37 - 8) * ORB_PATCH + column;
      int run[8 + 6];
      UNROLL
      for (int i = 0; i < 8 + 6; ++i) run[i] = pixels[at + i * ORB_PATCH];
      UNROLL
      for (int i = 0; i < 8; ++i) {
        int sum = 0;
        UNROLL
        for (int k = 0; k < 7; ++k) sum += orb_blur_tap(k) * run[i + k];
        if (first_row < 4 || i >= 3) columns[at + i * ORB_PATCH] = sum;
      }
    }
    BARRIER();
    const Heading heading = heading_of(words[8], words[9]);
    const float4 test = AT(pattern, LOCAL_X);
    const int first = turned_index(heading, test.x, test.y, ORB_PATCH);
    const int second = turned_index(heading, test.z, test.w, ORB_PATCH);
    int rise = 0;
    UNROLL
    for (int k = 0; k < 7; ++k)
      rise += (orb_blur_tap(k) * columns[second + k] >> 8) - (orb_blur_tap(k) * columns[first + k] >> 8);
    if (rise > 0) ATOMIC_ADD(words[LOCAL_X >> 5], 1 << (LOCAL_X & 31));
    BARRIER();
    if (LOCAL_X < 8) AT(descriptors, (GROUP_Z * capacity + item) * 8 + LOCAL_X) = uint(words[LOCAL_X]);
    if (LOCAL_X == 0) AT(keypoints, GROUP_Z * capacity + item) = make_keypoint(level, index, ranked, heading);
  }
}
