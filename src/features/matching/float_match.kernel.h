// The kernels that search float descriptors, which float_match.cpp describes. `elements` is a descriptor's
// length in the bank, which is even.
#include "features/matching/float_match.shared.h"

// Copies a set into its part of the bank, with zeros as padding. `job` is written to `jobs` unless `slot` is
// negative, so that one pair needs no upload.
KERNEL(pack_floats, GROUP(16, 16), VARIANTS(NUMBER, u8, f32), READS(NUMBER, descriptors), READS(int, counts),
       WRITES(float, bank), WRITES(int, sizes), WRITES(MatchJob, jobs), VALUE(int, set_index),
       VALUE(int, first), VALUE(int, width), VALUE(int, elements), VALUE(MatchJob, job), VALUE(int, slot),
       WORK(100 + elements)) {
  const int count = AT(counts, 0);
  const int index = GROUP_INDEX * FLOAT_BLOCK + LOCAL_X;
  if (index == 0 && LOCAL_Y == 0) {
    AT(sizes, set_index) = count;
    if (slot >= 0) AT(jobs, slot) = job;
  }
  if (index - LOCAL_X >= count) return;
  for (int k = LOCAL_Y; k < elements; k += 16) {
    float value = 0.0f;
    if (index < count && k < width) value = float(AT(descriptors, index * width + k));
    AT(bank, (first + index - LOCAL_X) * elements + k * FLOAT_BLOCK + LOCAL_X) = value;
  }
}

#define UNPACK4(values, at, vector) \
  {                                 \
    const float4 four = vector;     \
    values[at] = four.x;            \
    values[at + 1] = four.y;        \
    values[at + 2] = four.z;        \
    values[at + 3] = four.w;        \
  }

// Finds each query's two nearest neighbours in one of `splits` parts of the train set. An invocation compares
// four queries with a block at a time, in registers. All of a workgroup read the same block, so the cache
// serves as shared memory would.
KERNEL(find_nearest_floats, GROUP(64, 1), READS(float4, bank), READS(int, sizes), READS(MatchJob, jobs),
       WRITES(FloatNearest, parts), VALUE(int, elements), VALUE(int, splits), WORK()) {
  const MatchJob job = AT(jobs, GROUP_Z);
  const int query = 4 * GLOBAL_X;
  if (query >= AT(sizes, job.query_set)) return;
  const int train_count = AT(sizes, job.train_set);
  const int share = ((train_count + FLOAT_BLOCK - 1) / FLOAT_BLOCK + splits - 1) / splits * FLOAT_BLOCK;
  const int own = (job.first_query + query) / FLOAT_BLOCK * elements * 4 + GLOBAL_X % 4;
  FloatNearest nearest[4];
  UNROLL
  for (int i = 0; i < 4; ++i) nearest[i] = no_float_near();

  for (int start = GROUP_Y * share; start < min(train_count, (GROUP_Y + 1) * share); start += FLOAT_BLOCK) {
    const int other = (job.first_train + start) / FLOAT_BLOCK * elements * 4;
    float sums[4 * FLOAT_BLOCK];
    UNROLL
    for (int i = 0; i < 4 * FLOAT_BLOCK; ++i) sums[i] = 0.0f;
    for (int k = 0; k < elements; k += 2) {
      UNROLL
      for (int next = 0; next < 2; ++next) {
        float queries[4];
        float trains[FLOAT_BLOCK];
        UNPACK4(queries, 0, AT(bank, own + 4 * (k + next)))
        UNROLL
        for (int j = 0; j < 4; ++j) UNPACK4(trains, 4 * j, AT(bank, other + 4 * (k + next) + j))
        UNROLL
        for (int i = 0; i < 4 * FLOAT_BLOCK; ++i) {
          const float difference = queries[i % 4] - trains[i / 4];
          sums[i] += difference * difference;
        }
      }
    }
    UNROLL
    for (int i = 0; i < 4 * FLOAT_BLOCK; ++i) {
      const int train = start + i / 4;
      nearest[i % 4] =
          with_candidate(nearest[i % 4], train, train < train_count ? sums[i] : no_float_distance);
    }
  }
  UNROLL
  for (int i = 0; i < 4; ++i)
    AT(parts, result_at(job.first_result + query + i, GROUP_Y, splits)) = nearest[i];
}

// Joins the parts of each search, and applies the ratio test to the first `forward_jobs`.
KERNEL(merge_floats, GROUP(256, 1), READS(FloatNearest, parts), READS(int, sizes), READS(MatchJob, jobs),
       WRITES(Nearest, results), VALUE(int, splits), VALUE(int, forward_jobs), VALUE(float, squared_ratio),
       WORK(100 + 20 * splits)) {
  const MatchJob job = AT(jobs, GROUP_Y);
  if (GLOBAL_X >= AT(sizes, job.query_set)) return;
  const int result = job.first_result + GLOBAL_X;
  FloatNearest nearest = no_float_near();
  for (int split = 0; split < splits; ++split) {
    const FloatNearest part = AT(parts, result_at(result, split, splits));
    nearest = with_candidate(with_candidate(nearest, part.index, part.distance), -1, part.second);
  }
  const bool is_kept = GROUP_Y >= forward_jobs || passes_float_ratio(nearest, squared_ratio);
  AT(results, result) =
      make_nearest(is_kept ? nearest.index : -1, float_bits(nearest.distance) - float_key_offset,
                   float_bits(nearest.second) - float_key_offset);
}
