// Brute-force matching of descriptors. For each query it finds the two nearest train descriptors exactly, by
// Euclidean distance, or by Hamming distance for binary ones. A match must pass the ratio test, d1 < ratio *
// d2 (Lowe, "Distinctive Image Features from Scale-Invariant Keypoints", IJCV 2004, section 7.1), and
// optionally a cross-check, in which both are each other's nearest neighbour.
//
// The search of bytes uses |q - t|^2 = |q|^2 + |t|^2 - 2 q.t, so its inner loop is an integer dot product.
// That of floats is in float_match.cpp.
#include "features/matching/match.h"

#include <algorithm>
#include <array>
#include <limits>

#include "backends/vulkan/cooperative_matrices.h"
#include "base/fail.h"
#include "features/matching/float_match.h"
#include "features/matching/match.launch.h"
#include "features/matching/match_cuda.launch.h"
#include "features/matching/match_vulkan.launch.h"
#include "runtime/profiling/section.h"
#include "runtime/state.h"

namespace pixmoor {
namespace {

using kernels::MatchJob;
using kernels::StoredMatch;
using kernels::uint4;

constexpr int max_pairs = backend::max_groups / 2;
// Up to this many queries, it is quicker to download a slot for each and drop the rejected ones on the host
// than to compact them on the device and wait for their number.
constexpr int small_batch = 8192;

/// The number of 16-byte words in a descriptor.
int parts_of(const MatchBatch& batch) {
  return (batch.is_binary ? binary_descriptor_bytes : descriptor_bytes) / static_cast<int>(sizeof(uint4));
}

SearchPlan plan_search(const MatchBatch& batch) {
  std::vector<bool> used(batch.features.size());
  for (const FeaturePair& pair : batch.pairs) used[pair.query] = used[pair.train] = true;
  SearchPlan plan;
  plan.starts = {0};
  for (std::size_t i = 0; i < used.size(); ++i) {
    const int capacity =
        used[i] ? round_up(std::max(1, FeatureSet::of(batch.features[i]).size_bound()), MATCH_QUERIES) : 0;
    plan.starts.push_back(plan.starts.back() + capacity);
    plan.largest_set = std::max(plan.largest_set, capacity);
    checked_count(std::int64_t{plan.starts.back()} * descriptor_bytes, "the batch of descriptors");
  }
  const auto add_job = [&](int query, int train) {
    plan.jobs.push_back({query, train, plan.starts[query], plan.starts[train], plan.query_room});
    plan.query_room =
        checked_count(std::int64_t{plan.query_room} + plan.room_of(query), "the batch of pairs");
  };
  for (const FeaturePair& pair : batch.pairs) add_job(pair.query, pair.train);
  plan.match_room = plan.query_room;
  if (batch.options.cross_check) {
    for (const FeaturePair& pair : batch.pairs) add_job(pair.train, pair.query);
  }
  return plan;
}

/// The descriptors of a batch in one allocation.
struct Bank {
  Buffer<uint4> descriptors;
  Buffer<int> norms;
  Buffer<int> sizes;
};

/// Fills the bank, two sets a launch, and brings the jobs to the device.
Buffer<MatchJob> pack(Stream& stream, const MatchBatch& batch, const SearchPlan& plan, const Bank& bank) {
  const std::span<const MatchJob> list = plan.jobs;
  const bool is_one_pair = batch.pairs.size() == 1;
  Buffer<MatchJob> jobs =
      is_one_pair ? Buffer<MatchJob>(stream, list.size()) : Buffer<MatchJob>(stream, list);
  const auto pack_two = [&](const MatchJob& two) {
    const FeatureSet& query = FeatureSet::of(batch.features[two.query_set]);
    const FeatureSet& train = FeatureSet::of(batch.features[two.train_set]);
    Grid grid = linear_grid(std::max(plan.room_of(two.query_set), plan.room_of(two.train_set)) /
                            kernels::PackDescriptors::group_width);
    grid.z = two.query_set == two.train_set ? 1 : 2;
    launch(stream, grid,
           kernels::PackDescriptors{parts_of(batch), query.descriptors, query.counts, train.descriptors,
                                    train.counts, bank.descriptors, bank.norms, bank.sizes, jobs, two,
                                    list.back(), is_one_pair ? static_cast<int>(list.size()) : 0});
  };
  if (is_one_pair) {
    pack_two(list.front());
    return jobs;
  }
  std::vector<int> used;
  for (int set = 0; set < std::ssize(batch.features); ++set) {
    if (plan.room_of(set) > 0) used.push_back(set);
  }
  for (std::size_t i = 0; i < used.size(); i += 2) {
    const int other = used[std::min(i + 1, used.size() - 1)];
    pack_two({used[i], other, plan.starts[used[i]], plan.starts[other], 0});
  }
  return jobs;
}

// Chooses how many workgroups share a train set: enough to fill a large card, and to keep each one short.
int choose_splits(int query_room, int largest_set) {
  constexpr int wanted_groups = 512;
  constexpr int longest_split = 16384;
  const int to_fill = std::min(wanted_groups / (query_room / MATCH_QUERIES), largest_set / MATCH_TILE);
  return std::clamp(std::max(to_fill, largest_set / longest_split), 1, kernels::most_splits);
}

/// Chooses how the descriptors are compared. Empty sets go with any others.
void choose_metric(MatchBatch& batch) {
  const auto is_bits = [](const Shape& shape) {
    return shape.type == ElementType::u8 && shape.width == binary_descriptor_bytes;
  };
  const auto unit = [](const Shape& shape) { return shape.type == ElementType::u8 ? "bytes" : "floats"; };
  Shape first;
  for (const FeaturePair& pair : batch.pairs) {
    for (const int index : {pair.query, pair.train}) {
      const Shape& shape = FeatureSet::of(batch.features[index]).descriptors.shape();
      if (shape.empty()) continue;
      if (first.empty()) first = shape;
      if (shape.width != first.width || is_bits(shape) != is_bits(first)) {
        fail<InputError>("descriptors of {} {} cannot be matched together with those of {} {}", shape.width,
                         unit(shape), first.width, unit(first));
      }
      if (shape.type == ElementType::f32) batch.float_length = shape.width;
    }
  }
  batch.is_binary = is_bits(first);
}

Searched search_bytes(Stream& stream, const MatchBatch& batch, const SearchPlan& plan) {
  const Bank bank{Buffer<uint4>(stream, std::int64_t{plan.starts.back()} * parts_of(batch)),
                  Buffer<int>(stream, plan.starts.back()), Buffer<int>(stream, batch.features.size())};
  const int largest_set = plan.largest_set;
  const int splits = choose_splits(plan.query_room, largest_set);
  const Buffer<MatchJob> jobs = pack(stream, batch, plan, bank);
  const Buffer<kernels::Nearest> results(
      stream, checked_count(std::int64_t{plan.query_room} * splits, "the batch of pairs"));
  const Grid grid{largest_set / MATCH_QUERIES, splits, static_cast<int>(plan.jobs.size())};
  // The comparisons made by an invocation with two queries.
  const double pairs_each = 2.0 * largest_set / splits;
  kernels::GroupBits groups{};
  if (batch.use_tensor_cores && stream.device().info().api == Api::vulkan) {
    groups = {8, 16};
    launch(stream, grid,
           kernels::FindNearestOnMatrices{bank.descriptors, bank.norms, bank.sizes, jobs, results, splits,
                                          32 * pairs_each});
  } else if (batch.use_tensor_cores) {
    groups = {1, 8};
    launch(stream, grid,
           kernels::FindNearestOnTensorCores{bank.descriptors, bank.norms, bank.sizes, jobs, results, splits,
                                             32 * pairs_each});
  } else {
    launch(stream, {largest_set / 128 / QUERIES_EACH(parts_of(batch)), grid.y, grid.z},
           kernels::FindNearest{parts_of(batch), bank.descriptors, bank.norms, bank.sizes, jobs, results,
                                splits, (batch.is_binary ? 20 : 150) * pairs_each});
  }
  return {jobs,
          bank.sizes,
          bank.norms,
          results,
          splits,
          stored_ratio(batch.options, batch.is_binary),
          bank.descriptors,
          groups};
}

void enqueue(Stream& stream, MatchBatch& batch) {
  const SearchPlan plan = plan_search(batch);
  const int pair_count = static_cast<int>(batch.pairs.size());
  const int match_room = plan.match_room;
  batch.versions.clear();
  for (const Features& features : batch.features) batch.versions.push_back(FeatureSet::of(features).version);
  batch.starts.clear();
  for (int i = 0; i < pair_count; ++i) batch.starts.push_back(plan.jobs[i].first_result);
  const auto [jobs, sizes, norms, results, splits, squared_ratio, bank, groups] =
      (batch.float_length > 0 ? search_floats : search_bytes)(stream, batch, plan);

  const Buffer<StoredMatch> survivors(stream, match_room);
  const Buffer<int> survivor_counts(stream, match_room / kernels::FilterMatches::group_width);
  launch_over(stream, plan.largest_set, pair_count,
              kernels::FilterMatches{.results = results,
                                     // Some drivers load through a null address.
                                     .bank = bank.size() > 0 ? bank : Buffer<uint4>(results),
                                     .norms = norms,
                                     .sizes = sizes,
                                     .jobs = jobs,
                                     .survivors = survivors,
                                     .survivor_counts = survivor_counts,
                                     .splits = splits,
                                     .reverse_jobs = batch.options.cross_check ? pair_count : 0,
                                     .squared_ratio = squared_ratio,
                                     .groups = groups});
  const bool is_small = match_room <= small_batch;
  batch.matches = is_small ? survivors : Buffer<StoredMatch>(stream, match_room);
  batch.counts = Buffer<int>(stream, is_small ? 0 : pair_count);
  if (is_small) return;
  launch_over(stream, plan.largest_set, pair_count,
              kernels::GatherMatches{.survivors = survivors,
                                     .survivor_counts = survivor_counts,
                                     .sizes = sizes,
                                     .jobs = jobs,
                                     .matches = batch.matches,
                                     .match_counts = batch.counts});
}

bool has_tensor_cores(const Device& device) {
  // A build has no code for the matrices if its glslang lacks them.
  return device.info().api == Api::cuda ||
         (backend::vulkan::multiplies_byte_matrices(*runtime::Access::state(device).context) &&
          !kernels::FindNearestOnMatrices::code().spirv.empty());
}

MatchBatch checked_batch(std::span<const Features> features, std::span<const FeaturePair> pairs,
                         const MatchOptions& options) {
  if (!(options.ratio > 0 && options.ratio <= 1)) {
    fail<InputError>("ratio is {}; expected more than 0 and at most 1", options.ratio);
  }
  if (pairs.size() > max_pairs) {
    fail<InputError>("{} pairs are more than a batch's {}", pairs.size(), max_pairs);
  }
  for (const FeaturePair& pair : pairs) {
    if (std::min(pair.query, pair.train) < 0 || std::max(pair.query, pair.train) >= std::ssize(features)) {
      fail<InputError>("the pair ({}, {}) is not among {} sets of features", pair.query, pair.train,
                       features.size());
    }
  }
  MatchBatch batch;
  batch.features.assign(features.begin(), features.end());
  batch.pairs.assign(pairs.begin(), pairs.end());
  batch.options = options;
  choose_metric(batch);
  return batch;
}

Matches start(Stream& stream, std::span<const Features> features, std::span<const FeaturePair> pairs,
              const MatchOptions& options, bool use_tensor_cores) {
  MatchBatch batch = checked_batch(features, pairs, options);
  const Section section("nearest");
  batch.use_tensor_cores = use_tensor_cores && !batch.is_binary;
  if (is_cpu(stream)) {
    std::vector<Image> descriptors;
    for (const Features& set : features) descriptors.push_back(on_cpu(stream, set.descriptors(stream)));
    batch.on_host = match_cpu(descriptors, batch);
  } else if (!pairs.empty()) {
    enqueue(stream, batch);
  }
  return MatchBatch::handle(stream, std::move(batch));
}

std::vector<std::vector<StoredMatch>> fetch(Stream& stream, MatchBatch& batch) {
  resolve_sizes(stream, batch.features);
  const auto version_of = [](const Features& features) { return FeatureSet::of(features).version; };
  if (!std::ranges::equal(batch.versions, batch.features, {}, {}, version_of)) enqueue(stream, batch);
  std::vector<int> counts;
  if (batch.counts.size() > 0) {
    counts = batch.counts.read(stream);
  } else {
    for (const FeaturePair& pair : batch.pairs) counts.push_back(batch.features[pair.query].size(stream));
  }
  std::vector<Buffer<StoredMatch>> slots;
  for (std::size_t i = 0; i < counts.size(); ++i)
    slots.push_back(batch.matches.slice(batch.starts[i], counts[i]));
  const auto lists = download_all(stream, slots);
  stream.synchronize();
  for (std::vector<StoredMatch>& list : *lists)
    std::erase_if(list, [](const StoredMatch& slot) { return slot.train.index < 0; });
  return std::move(*lists);
}

float true_distance(int stored, const MatchBatch& batch) {
  if (stored == kernels::no_distance) return std::numeric_limits<float>::infinity();
  if (batch.float_length > 0) return std::sqrt(squared_distance_of(stored));
  return batch.is_binary ? static_cast<float>(stored) : std::sqrt(static_cast<float>(stored));
}

}  // namespace

const std::vector<std::vector<StoredMatch>>& fetched_matches(Stream& stream, const Matches& matches) {
  MatchBatch& batch = MatchBatch::of(matches);
  if (!batch.on_host) batch.on_host = fetch(stream, batch);
  return *batch.on_host;
}

Matches restore_matches(Stream& stream, std::span<const Features> features,
                        std::span<const FeaturePair> pairs, std::vector<std::vector<StoredMatch>> lists) {
  MatchBatch batch = checked_batch(features, pairs, {});
  const auto fits = [&](const FeaturePair& pair, const std::vector<StoredMatch>& list) {
    return std::ranges::all_of(list, [&](const StoredMatch& one) {
      return std::min(one.query, one.train.index) >= 0 && one.query < features[pair.query].size(stream) &&
             one.train.index < features[pair.train].size(stream);
    });
  };
  if (!std::ranges::equal(pairs, lists, fits))
    fail<InputError>("the stored matches are not of these features");
  batch.on_host = std::move(lists);
  return MatchBatch::handle(stream, std::move(batch));
}

std::vector<Match> Matches::read(Stream& stream, int pair) const {
  if (pair < 0 || pair >= std::ssize(batch_->pairs)) {
    fail<InputError>("there is no pair {} in a batch of {}", pair, batch_->pairs.size());
  }
  std::vector<Match> matches;
  for (const auto& [query, train] : fetched_matches(stream, *this)[pair]) {
    matches.push_back(
        {query, train.index, true_distance(train.distance, *batch_), true_distance(train.second, *batch_)});
  }
  return matches;
}

Matches match(Stream& stream, std::span<const Features> features, std::span<const FeaturePair> pairs,
              const MatchOptions& options) {
  return start(stream, features, pairs, options, has_tensor_cores(stream.device()));
}

Matches match(Stream& stream, const Features& query, const Features& train, const MatchOptions& options) {
  return match(stream, std::array{query, train}, std::array{FeaturePair{0, 1}}, options);
}

std::vector<int> count_matches(Stream& stream, const Matches& matches) {
  MatchBatch& batch = MatchBatch::of(matches);
  if (batch.counts.size() > 0) return batch.counts.read(stream);
  std::vector<int> counts;
  for (const auto& list : fetched_matches(stream, matches)) counts.push_back(static_cast<int>(list.size()));
  return counts;
}

KeypointLists read_with_keypoints(Stream& stream, const Matches& matches) {
  MatchBatch& batch = MatchBatch::of(matches);
  if (batch.on_host) return read_keypoints(stream, batch.features);
  const auto keypoints = download_keypoints(stream, batch.features);
  batch.on_host = fetch(stream, batch);
  return std::move(*keypoints);
}

Matches match_portably(Stream& stream, std::span<const Features> features, std::span<const FeaturePair> pairs,
                       const MatchOptions& options) {
  return start(stream, features, pairs, options, false);
}

}  // namespace pixmoor
