// find_nearest on cooperative matrices. It takes the same arguments, and its groups have the bits 8 and 16.
// backends/vulkan/cooperative_matrices.h says which devices can run it.
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_cooperative_matrix : require
#extension GL_NV_integer_cooperative_matrix : require
#include "features/matching/match.shared.h"

#define Queries ucoopmatNV<8, gl_ScopeSubgroup, 16, 32>
#define Trains ucoopmatNV<8, gl_ScopeSubgroup, 32, 8>
#define Table ucoopmatNV<32, gl_ScopeSubgroup, 16, 8>

// Train descriptors pass through shared memory, this many at a time. Each has a ninth word, against bank
// conflicts.
#define STAGE 32
#define STAGED_WORDS 9
// An element of a Table sees every eighth train descriptor, so the 7 bits beside a distance can count a run
// of this many.
#define RUN (8 * MATCH_TILE)

// Each subgroup keeps 64 queries in registers. Which invocation holds which element of a matrix is unknown,
// so each element keeps its own best two, as integers that hold both distance and index. After a run they
// pass through shared memory, to the invocation that keeps that query's result.
KERNEL(find_nearest_on_matrices, GROUP(128, 1), SHARED(uint4, staged, 2 * STAGE * STAGED_WORDS),
       SHARED(uint, staged_keys, 2 * STAGE), READS(uint4, bank), READS(int, norms), READS(int, sizes),
       READS(MatchJob, jobs), WRITES(Nearest, results), VALUE(int, splits), WORK()) {
  const MatchJob job = AT(jobs, GROUP_Z);
  const int query_count = AT(sizes, job.query_set);
  const int train_count = AT(sizes, job.train_set);
  if (GROUP_X * MATCH_QUERIES >= query_count) return;
  const int subgroup = int(gl_SubgroupID);
  const int lane = int(gl_SubgroupInvocationID);
  const int first_query = GROUP_X * MATCH_QUERIES + subgroup * 64;

  Queries queries[16];
  UNROLL
  for (int i = 0; i < 16; ++i) {
    Queries part;
    coopMatLoadNV(part, bank.at, (job.first_query + first_query + i / 4 * 16) * 8 + i % 4 * 2, 8, false);
    queries[i] = part;
  }
  Nearest nearest[2];
  nearest[0] = nearest[1] = nothing_near();

  const int begin = GROUP_Y * split_length(train_count, splits);
  const int end = min(train_count, begin + split_length(train_count, splits));
  for (int run = begin; run < end; run += RUN) {
    Table best[4];
    Table second[4];
    UNROLL
    for (int i = 0; i < 4; ++i) best[i] = second[i] = Table(uint(no_distance * MATCH_TILE));
    const int stages = (min(RUN, end - run) + STAGE - 1) / STAGE;
    const int first = job.first_train + run;
    uint4 upper = AT(bank, first * 8 + LOCAL_X);
    uint4 lower = AT(bank, first * 8 + 128 + LOCAL_X);
    int norm = AT(norms, first + LOCAL_X % STAGE);
    for (int stage = 0; stage < stages; ++stage) {
      const int side = (stage & 1) * STAGE;
      staged[(side + LOCAL_X / 8) * STAGED_WORDS + LOCAL_X % 8] = upper;
      staged[(side + 16 + LOCAL_X / 8) * STAGED_WORDS + LOCAL_X % 8] = lower;
      if (LOCAL_X < STAGE)
        staged_keys[side + LOCAL_X] = uint(norm * MATCH_TILE + (stage * STAGE + LOCAL_X) / 8);
      BARRIER();
      const int next = first + min(stage + 1, stages - 1) * STAGE;
      upper = AT(bank, next * 8 + LOCAL_X);
      lower = AT(bank, next * 8 + 128 + LOCAL_X);
      norm = AT(norms, next + LOCAL_X % STAGE);

      Table nearest_of_four[4];
      UNROLL
      for (int start = 0; start < STAGE; start += 16) {
        Trains trains[8];
        UNROLL
        for (int i = 0; i < 8; ++i) {
          Trains part;
          coopMatLoadNV(part, staged, (side + start + i / 4 * 8) * STAGED_WORDS + i % 4 * 2, STAGED_WORDS,
                        true);
          trains[i] = part;
        }
        Table left_keys;
        Table right_keys;
        coopMatLoadNV(left_keys, staged_keys, side + start, 0, false);
        coopMatLoadNV(right_keys, staged_keys, side + start + 8, 0, false);
        UNROLL
        for (int i = 0; i < 4; ++i) {
          Table left_dots = Table(0u);
          Table right_dots = Table(0u);
          UNROLL
          for (int k = 0; k < 4; ++k) {
            left_dots = coopMatMulAddNV(queries[4 * i + k], trains[k], left_dots);
            right_dots = coopMatMulAddNV(queries[4 * i + k], trains[4 + k], right_dots);
          }
          UNROLL
          for (int k = 0; k < left_dots.length(); ++k) {
            const int left = int(left_keys[k]) - 2 * MATCH_TILE * int(left_dots[k]);
            const int right = int(right_keys[k]) - 2 * MATCH_TILE * int(right_dots[k]);
            const int nearer =
                start == 0 ? min(left, right) : min(min(left, right), int(nearest_of_four[i][k]));
            nearest_of_four[i][k] = uint(nearer);
            if (start == 0) continue;
            second[i][k] = uint(min(int(second[i][k]), max(int(best[i][k]), nearer)));
            best[i][k] = uint(min(int(best[i][k]), nearer));
          }
        }
      }
    }

    // A query's row has its eight best in two words, and its eight second best in the next two.
    UNROLL
    for (int i = 0; i < 2; ++i) {
      BARRIER();
      UNROLL
      for (int k = 0; k < 2; ++k) {
        coopMatStoreNV(best[2 * i + k], staged, (subgroup * 32 + k * 16) * 4, 4, false);
        coopMatStoreNV(second[2 * i + k], staged, (subgroup * 32 + k * 16) * 4 + 2, 4, false);
      }
      BARRIER();
      UNROLL
      for (int column = 0; column < 8; ++column) {
        const int at = (subgroup * 32 + lane) * 4 + column / 4;
        const int key = int(staged[at][column % 4]);
        nearest[i] = merge_nearest(nearest[i], make_nearest(run + 8 * (key & 127) + column, key >> 7,
                                                            int(staged[at + 2][column % 4]) >> 7));
      }
    }
    BARRIER();
  }
  UNROLL
  for (int i = 0; i < 2; ++i) {
    const int query = first_query + 32 * i + lane;
    if (query < query_count) AT(results, result_at(job.first_result + query, GROUP_Y, splits)) = nearest[i];
  }
}
