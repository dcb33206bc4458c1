// The portable kernels of brute-force matching, which match.cpp describes. PARTS is the number of 16-byte
// words in a descriptor: 8 for SIFT, and 2 for binary ones.
#include "features/matching/match.shared.h"
#include "runtime/group_scan.device.h"

#define BRIEF_KERNELS

FUNCTION uint add_dot_16(uint sum, uint4 a, uint4 b) {
  return add_dot_bytes(add_dot_bytes(add_dot_bytes(add_dot_bytes(sum, a.x, b.x), a.y, b.y), a.z, b.z), a.w,
                       b.w);
}

FUNCTION uint carry_of(uint a, uint b, uint c) { return (a & b) | (c & (a | b)); }

// The population count of a & b over 256 bits. Counting bits is slow, so seven of the eight words first pass
// through carry-save adders (the Harley-Seal method), which leave words of ones, twos and fours.
FUNCTION uint common_bits(uint4 a_low, uint4 a_high, uint4 b_low, uint4 b_high) {
  const uint4 low = uint4(a_low.x & b_low.x, a_low.y & b_low.y, a_low.z & b_low.z, a_low.w & b_low.w);
  const uint4 high =
      uint4(a_high.x & b_high.x, a_high.y & b_high.y, a_high.z & b_high.z, a_high.w & b_high.w);
  const uint low_ones = low.x ^ low.y ^ low.z;
  const uint high_ones = high.x ^ high.y ^ high.z;
  const uint low_twos = carry_of(low.x, low.y, low.z);
  const uint high_twos = carry_of(high.x, high.y, high.z);
  const uint twos = carry_of(low_ones, high_ones, low.w);
  return count_bits(high.w) + count_bits(low_ones ^ high_ones ^ low.w) +
         2u * count_bits(low_twos ^ high_twos ^ twos) + 4u * count_bits(carry_of(low_twos, high_twos, twos));
}

// Adds the dot product of 32 bytes of two arrays. For bits, the square of the Euclidean distance is the
// Hamming distance, so nothing else differs.
#define ADD_DOT(sum, a, i, b, k)                                            \
  (PARTS == 8 ? add_dot_16(add_dot_16(sum, a[i], b[k]), a[i + 1], b[k + 1]) \
              : sum + common_bits(a[i], a[i + 1], b[k], b[k + 1]))

// Copies the two sets of `job` into their parts of the bank, with norms and padding. The first `job_count` of
// that job and its reverse are written to `jobs`, so that one pair needs no upload.
KERNEL(pack_descriptors, GROUP(64, 1), VARIANTS(PARTS, 2, 8), SHARED(uint, squares, 64 * PARTS),
       READS(uint4, queries), READS(int, query_counts), READS(uint4, trains), READS(int, train_counts),
       WRITES(uint4, bank), WRITES(int, norms), WRITES(int, sizes), WRITES(MatchJob, jobs),
       VALUE(MatchJob, job), VALUE(MatchJob, reverse), VALUE(int, job_count)) {
  const int index = GROUP_INDEX * 64 + LOCAL_X;
  const bool is_query = GROUP_Z == 0;
  const int count = is_query ? AT(query_counts, 0) : AT(train_counts, 0);
  if (index == 0) AT(sizes, is_query ? job.query_set : job.train_set) = count;
  if (is_query && index == 0 && job_count > 0) AT(jobs, 0) = job;
  if (is_query && index == 0 && job_count > 1) AT(jobs, 1) = reverse;
  // Neighbouring invocations copy neighbouring words. The padding ends with a workgroup.
  const bool is_used = index < split_length(count, 1);
  const int first = is_query ? job.first_query : job.first_train;
  uint4 parts[PARTS];
  UNROLL
  for (int i = 0; i < PARTS; ++i) {
    const int word = (GROUP_INDEX * PARTS + i) * 64 + LOCAL_X;
    parts[i] = uint4(0u, 0u, 0u, 0u);
    if (word < count * PARTS && is_query) parts[i] = AT(queries, word);
    if (word < count * PARTS && !is_query) parts[i] = AT(trains, word);
  }
  UNROLL
  for (int i = 0; i < PARTS; ++i) {
    const uint4 part = parts[i];
    if (is_used) AT(bank, first * PARTS + (GROUP_INDEX * PARTS + i) * 64 + LOCAL_X) = part;
    squares[i * 64 + LOCAL_X] =
        PARTS == 8 ? add_dot_16(0u, part, part)
                   : count_bits(part.x) + count_bits(part.y) + count_bits(part.z) + count_bits(part.w);
  }
  BARRIER();
  uint norm = 0u;
  UNROLL
  for (int i = 0; i < PARTS; ++i) norm += squares[LOCAL_X * PARTS + i];
  if (is_used) AT(norms, first + index) = index < count ? int(norm) : no_distance;
}

#define EACH QUERIES_EACH(PARTS)

// Finds each query's two nearest neighbours. An invocation keeps its queries in registers, while train
// descriptors pass through shared memory, 64 at a time. Within those 64, distance and index are packed into
// one integer, so keeping the best two takes only minima and maxima.
KERNEL(find_nearest, GROUP(128, 1), VARIANTS(PARTS, 2, 8), SHARED(uint4, staged, 64 * 8),
       SHARED(int, staged_keys, 64), READS(uint4, bank), READS(int, norms), READS(int, sizes),
       READS(MatchJob, jobs), WRITES(Nearest, results), VALUE(int, splits), WORK()) {
  const MatchJob job = AT(jobs, GROUP_Z);
  const int query_count = AT(sizes, job.query_set);
  const int query = GROUP_X * 128 * EACH + LOCAL_X;
  const int train_count = GROUP_X * 128 * EACH < query_count ? AT(sizes, job.train_set) : 0;
  uint4 own[EACH * PARTS];
  UNROLL
  for (int i = 0; i < EACH * PARTS; ++i) {
    const int index = query + i / PARTS * 128;
    own[i] = uint4(0u, 0u, 0u, 0u);
    if (index < query_count) own[i] = AT(bank, (job.first_query + index) * PARTS + i % PARTS);
  }

  Nearest nearest[2];
  nearest[0] = nearest[1] = nothing_near();
  const int begin = GROUP_Y * split_length(train_count, splits);
  const int end = min(train_count, begin + split_length(train_count, splits));
  for (int start = begin; start < end; start += 64) {
    BARRIER();
    UNROLL
    for (int i = 0; i < PARTS / 2; ++i) {
      staged[i * 128 + LOCAL_X] = AT(bank, (job.first_train + start) * PARTS + i * 128 + LOCAL_X);
    }
    if (LOCAL_X < 64) staged_keys[LOCAL_X] = AT(norms, job.first_train + start + LOCAL_X) * 64 + LOCAL_X;
    BARRIER();
    int best[2];
    int second[2];
    best[0] = best[1] = second[0] = second[1] = no_distance * 64;
    for (int run = 0; run < 64; run += 8 / EACH) {
      UNROLL
      for (int k = 0; k < 8; ++k) {
        const int train = run + k / EACH;
        uint product = 0u;
        UNROLL
        for (int i = 0; i < PARTS; i += 2)
          product = ADD_DOT(product, own, k % EACH * PARTS + i, staged, train * PARTS + i);
        const int key = staged_keys[train] - 128 * int(product);
        second[k % EACH] = min(second[k % EACH], max(best[k % EACH], key));
        best[k % EACH] = min(best[k % EACH], key);
      }
    }
    UNROLL
    for (int k = 0; k < EACH; ++k)
      nearest[k] =
          merge_nearest(nearest[k], make_nearest(start + (best[k] & 63), best[k] >> 6, second[k] >> 6));
  }
  UNROLL
  for (int k = 0; k < EACH; ++k) {
    if (query + 128 * k < query_count)
      AT(results, result_at(job.first_result + query + 128 * k, GROUP_Y, splits)) = nearest[k];
  }
}

FUNCTION Nearest merge_splits(IN(Nearest) results, int result, int splits) {
  Nearest nearest = nothing_near();
  UNROLL
  for (int i = 0; i < most_splits; ++i) {
    // An unrolled loop that always loads is quicker than one that stops at `splits`.
    const Nearest part = AT(results, result_at(result, min(i, splits - 1), splits));
    if (i < splits) nearest = merge_nearest(nearest, part);
  }
  return nearest;
}

// The least distance from a query to the other three of a train descriptor's group, less the query's norm.
// Both indices are into the bank.
FUNCTION int nearest_in_group(IN(uint4) bank, IN(int) norms, int query, int train, GroupBits groups) {
  int least = no_distance;
  UNROLL
  for (int k = 1; k < 4; ++k) {
    const int other = train ^ ((k & 1) * groups.low + k / 2 * groups.high);
    uint product = 0u;
    UNROLL
    for (int i = 0; i < 8; ++i)
      product = add_dot_16(product, AT(bank, query * 8 + i), AT(bank, other * 8 + i));
    least = min(least, AT(norms, other) - 2 * int(product));
  }
  return least;
}

// Applies the ratio test and the cross-check, and packs each workgroup's survivors at the front of its 256
// slots; the other slots get a train index of -1. With a cross-check, the reverse of job i is job i +
// reverse_jobs.
KERNEL(filter_matches, GROUP(256, 1), SHARED(int, sums, SCAN_LENGTH), READS(Nearest, results),
       READS(uint4, bank), READS(int, norms), READS(int, sizes), READS(MatchJob, jobs),
       WRITES(StoredMatch, survivors), WRITES(int, survivor_counts), VALUE(int, splits),
       VALUE(int, reverse_jobs), VALUE(float, squared_ratio), VALUE(GroupBits, groups), WORK(500)) {
  const MatchJob job = AT(jobs, GROUP_Y);
  const int query_count = AT(sizes, job.query_set);
  StoredMatch found;
  found.query = GLOBAL_X;
  found.train = nothing_near();
  if (found.query < query_count) {
    found.train = with_query_norm(merge_splits(results, job.first_result + found.query, splits),
                                  AT(norms, job.first_query + found.query));
  }
  bool keep = passes_ratio(found.train, squared_ratio);
  // A nearer second could only make the test fail, so it is sought only where the test has passed.
  if (keep && groups.low != 0) {
    const int query = job.first_query + found.query;
    const int nearest = nearest_in_group(bank, norms, query, job.first_train + found.train.index, groups);
    found.train.second = min(found.train.second, nearest + AT(norms, query));
    keep = passes_ratio(found.train, squared_ratio);
  }
  if (keep && reverse_jobs > 0) {
    const int reverse = AT(jobs, GROUP_Y + reverse_jobs).first_result + found.train.index;
    keep = merge_splits(results, reverse, splits).index == found.query;
  }
  GROUP_SCAN(sums, keep ? 1 : 0);
  const int run = job.first_result / 256 + GROUP_X;
  const int slot = keep ? SCAN_BEFORE(sums) : SCAN_TOTAL(sums) + LOCAL_X - SCAN_BEFORE(sums);
  if (!keep) found.train.index = -1;
  if (found.query < query_count) AT(survivors, run * 256 + slot) = found;
  if (LOCAL_X == 0 && found.query < query_count) AT(survivor_counts, run) = SCAN_TOTAL(sums);
}

// Compacts the runs of survivors that filter_matches left into one list for each pair.
KERNEL(gather_matches, GROUP(256, 1), READS(StoredMatch, survivors), READS(int, survivor_counts),
       READS(int, sizes), READS(MatchJob, jobs), WRITES(StoredMatch, matches), WRITES(int, match_counts),
       WORK(100 + COUNT(survivor_counts) / COUNT(match_counts))) {
  const MatchJob job = AT(jobs, GROUP_Y);
  const int runs = (AT(sizes, job.query_set) + 255) / 256;
  if (runs == 0 && GLOBAL_X == 0) AT(match_counts, GROUP_Y) = 0;
  if (GROUP_X >= runs) return;
  const int first_run = job.first_result / 256;
  int before = 0;
  for (int i = 0; i < GROUP_X; ++i) before += AT(survivor_counts, first_run + i);
  const int own = AT(survivor_counts, first_run + GROUP_X);
  if (LOCAL_X < own) {
    AT(matches, job.first_result + before + LOCAL_X) = AT(survivors, job.first_result + GLOBAL_X);
  }
  if (LOCAL_X == 0 && GROUP_X == runs - 1) AT(match_counts, GROUP_Y) = before + own;
}
