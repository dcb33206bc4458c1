// find_nearest on integer tensor cores. It takes the same arguments, and its groups have the bits 1 and 8.
#include "features/matching/match.shared.h"

#define BRIEF_KERNELS

// Adds a 16 x 32 by 32 x 8 product of bytes. A lane holds 8 bytes of rows r and r + 8 (`upper`, `lower`) and
// of one column, and receives two neighbouring columns of both rows.
FUNCTION void multiply_add(int (&sums)[4], uint2 upper, uint2 lower, uint2 column) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
#else
  const auto quarter = [](int& left, int& right, uint a, uint b) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(left), "+r"(right)
        : "r"(a), "r"(b));
  };
  quarter(sums[0], sums[1], upper.x, column.x);
  quarter(sums[0], sums[1], upper.y, column.y);
  quarter(sums[2], sums[3], lower.x, column.x);
  quarter(sums[2], sums[3], lower.y, column.y);
#endif
}

// Loads a lane's quarter of a descriptor. The order of a dot product's terms does not matter, so each of the
// four lanes takes two runs of 16 bytes, whatever layout the instruction documents.
FUNCTION void load_share(uint2 (&share)[4], IN(uint4) bank, int descriptor, int lane) {
  const uint4 low = bank[descriptor * 8 + lane];
  const uint4 high = bank[descriptor * 8 + 4 + lane];
  share[0] = make_uint2(low.x, low.y);
  share[1] = make_uint2(low.z, low.w);
  share[2] = make_uint2(high.x, high.y);
  share[3] = make_uint2(high.z, high.w);
}

// In plain C++, the compiler would add each key's index anew for every query.
FUNCTION int key_of(int dot, int train_key) {
  int key;
  asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(key) : "r"(dot), "n"(-2 * MATCH_TILE), "r"(train_key));
  return key;
}

// A lane sees a quarter of the train descriptors, so the 7 bits beside a distance can count a run of this
// many.
#define RUN (4 * MATCH_TILE)

// Each warp keeps 64 queries in registers. Within a run, distance and index share one integer, so that
// keeping the best two takes only minima and maxima. After it, each of four lanes takes the results of two
// queries.
KERNEL(find_nearest_on_tensor_cores, GROUP(128, 1), SHARED(Nearest, nearest, MATCH_QUERIES),
       READS(uint4, bank), READS(int, norms), READS(int, sizes), READS(MatchJob, jobs),
       WRITES(Nearest, results), VALUE(int, splits), WORK()) {
  const MatchJob job = jobs[GROUP_Z];
  const int query_count = sizes[job.query_set];
  const int train_count = sizes[job.train_set];
  const int first_query = GROUP_X * MATCH_QUERIES + LOCAL_X / 32 * 64;
  if (first_query >= query_count) return;
  const int quad = LOCAL_X % 32 / 4;
  const int lane = LOCAL_X % 4;

  uint2 queries[8][4];
  UNROLL
  for (int row = 0; row < 8; ++row)
    load_share(queries[row], bank, job.first_query + first_query + row * 8 + quad, lane);
  nearest[LOCAL_X] = nearest[128 + LOCAL_X] = nothing_near();

  const int begin = GROUP_Y * split_length(train_count, splits);
  const int end = min(train_count, begin + split_length(train_count, splits));
  for (int run = begin; run < end; run += RUN) {
    int best[8];
    int second[8];
    UNROLL
    for (int row = 0; row < 8; ++row) best[row] = second[row] = no_distance * MATCH_TILE;
    const int steps = (min(RUN, end - run) + 15) / 16;
    const uint4* trains = bank + (job.first_train + run + quad) * 8;
    const int2* train_norms = reinterpret_cast<const int2*>(norms + job.first_train + run) + lane;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, trains += 16 * 8, train_norms += 8) {
      uint2 train[2][4];
      int keys[2][2];
      UNROLL
      for (int i = 0; i < 2; ++i) {
        load_share(train[i], trains, 8 * i, lane);
        const int2 norm = train_norms[4 * i];
        keys[i][0] = norm.x * MATCH_TILE + 4 * step + 2 * i;
        keys[i][1] = norm.y * MATCH_TILE + 4 * step + 2 * i + 1;
      }
      UNROLL
      for (int pair = 0; pair < 8; pair += 2) {
        int dots[2][4] = {};
        UNROLL
        for (int k = 0; k < 8; ++k)
          multiply_add(dots[k % 2], queries[pair][k / 2], queries[pair + 1][k / 2], train[k % 2][k / 2]);
        UNROLL
        for (int k = 0; k < 2; ++k) {
          const auto key = [&](int i, int side) { return key_of(dots[i][2 * k + side], keys[i][side]); };
          const int nearest_of_four = min(min(min(key(0, 0), key(0, 1)), key(1, 0)), key(1, 1));
          second[pair + k] = min(second[pair + k], max(best[pair + k], nearest_of_four));
          best[pair + k] = min(best[pair + k], nearest_of_four);
        }
      }
    }
    UNROLL
    for (int row = 0; row < 8; ++row) {
      static_assert(MATCH_TILE == 1 << 7);
      const int index = run + 4 * (best[row] & 126) + 2 * lane + (best[row] & 1);
      Nearest own = make_nearest(index, best[row] >> 7, second[row] >> 7);
      UNROLL
      for (int other = 1; other <= 2; ++other) {
        own = merge_nearest(own, make_nearest(__shfl_xor_sync(~0u, own.index, other),
                                              __shfl_xor_sync(~0u, own.distance, other),
                                              __shfl_xor_sync(~0u, own.second, other)));
      }
      Nearest& kept = nearest[row / 4 * 128 + LOCAL_X];
      if (lane == row % 4) kept = merge_nearest(kept, own);
    }
  }

  UNROLL
  for (int i = 0; i < 2; ++i) {
    const int query = first_query + (4 * i + lane) * 8 + quad;
    if (query < query_count)
      results[result_at(job.first_result + query, GROUP_Y, splits)] = nearest[i * 128 + LOCAL_X];
  }
}
