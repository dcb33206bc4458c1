// Brute-force search for the two nearest neighbours among float descriptors, by Euclidean distance. It sums
// the squared differences themselves. The dot product that serves for bytes would take half the work, but in
// floats it loses the small distances, which matter most, to cancellation.
#include "features/matching/float_match.h"

#include <algorithm>

#include "features/matching/float_match.launch.h"
#include "runtime/stream/pieces.h"

namespace pixmoor {
namespace {

using kernels::MatchJob;

// Chooses how many workgroups share a train set: enough to fill a large card, and to keep each one short.
int choose_splits(const SearchPlan& plan, int elements) {
  constexpr int wanted_groups = 2048;
  constexpr int most_to_fill = 128;
  const int blocks = plan.largest_set / FLOAT_BLOCK;
  const int to_fill = std::min({wanted_groups / (plan.query_room / MATCH_QUERIES), blocks, most_to_fill});
  return std::max(to_fill, divide_up(blocks, runtime::max_loop_iterations / (elements / 2 + 1)));
}

}  // namespace

Searched search_floats(Stream& stream, const MatchBatch& batch, const SearchPlan& plan) {
  const int elements = round_up(batch.float_length, 2);
  const int room = plan.starts.back();
  const Buffer<float> bank(stream, checked_count(std::int64_t{room} * elements, "the batch of descriptors"));
  const bool is_one_pair = batch.pairs.size() == 1;
  Searched searched{
      .jobs = is_one_pair ? Buffer<MatchJob>(stream, plan.jobs.size()) : Buffer<MatchJob>(stream, plan.jobs),
      .sizes = Buffer<int>(stream, batch.features.size()),
      .norms = Buffer<int>(stream, room),
      .results = Buffer<kernels::Nearest>(stream, plan.query_room)};
  searched.norms.clear(stream);

  const auto pack = [&](int index, int slot) {
    const FeatureSet& set = FeatureSet::of(batch.features[index]);
    launch(stream, linear_grid(plan.room_of(index) / FLOAT_BLOCK),
           kernels::PackFloats{set.descriptors.shape().type, set.descriptors, set.counts, bank,
                               searched.sizes, searched.jobs, index, plan.starts[index],
                               set.descriptors.width(), elements, plan.jobs[std::max(slot, 0)], slot});
  };
  if (is_one_pair) {
    pack(batch.pairs[0].query, 0);
    pack(batch.pairs[0].train, batch.options.cross_check ? 1 : -1);
  }
  for (int index = 0; index < std::ssize(batch.features) && !is_one_pair; ++index) {
    if (plan.room_of(index) > 0) pack(index, -1);
  }

  const int splits = choose_splits(plan, elements);
  const int job_count = static_cast<int>(plan.jobs.size());
  const Buffer<kernels::FloatNearest> parts(
      stream, checked_count(std::int64_t{plan.query_room} * splits, "the batch of pairs"));
  launch(stream, {plan.largest_set / MATCH_QUERIES, splits, job_count},
         kernels::FindNearestFloats{Buffer<kernels::float4>(bank), searched.sizes, searched.jobs, parts,
                                    elements, splits, 12.0 * elements * plan.largest_set / splits});
  launch_over(stream, plan.largest_set, job_count,
              kernels::MergeFloats{parts, searched.sizes, searched.jobs, searched.results, splits,
                                   static_cast<int>(batch.pairs.size()), stored_ratio(batch.options, false)});
  return searched;
}

}  // namespace pixmoor
