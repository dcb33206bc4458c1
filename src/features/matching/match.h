#pragma once

#include <optional>

#include "features/feature_set.h"
#include "features/matching/match.shared.h"

namespace pixmoor {

/// What a Matches handle points to.
struct MatchBatch {
  static Matches handle(Stream& stream, MatchBatch batch) {
    return Matches(make_result(stream, std::move(batch)));
  }

  static MatchBatch& of(const Matches& matches) { return *matches.batch_; }

  std::vector<Features> features;
  std::vector<FeaturePair> pairs;
  MatchOptions options;
  bool is_binary = false;
  int float_length = 0;  ///< 0 unless the descriptors are compared as floats.
  bool use_tensor_cores = false;

  std::vector<int> versions;  ///< Each FeatureSet's version when the search was enqueued.
  std::vector<int> starts;    ///< Where each pair's matches begin.
  Buffer<kernels::StoredMatch> matches;
  Buffer<int> counts;  ///< Empty in a small batch, where `matches` has a slot for each query.
  std::optional<std::vector<std::vector<kernels::StoredMatch>>> on_host;
};

/// Where a batch's descriptors and results lie on a GPU.
struct SearchPlan {
  int room_of(int set) const { return starts[set + 1] - starts[set]; }

  std::vector<int> starts;  ///< The index of each set's first descriptor in the bank, then the total.
  std::vector<kernels::MatchJob> jobs;  ///< One for each pair, and for a cross-check then their reverses.
  int match_room = 0;                   ///< The queries of the forward jobs, with their padding.
  int query_room = 0;                   ///< Those of all jobs.
  int largest_set = 0;
};

/// What a search leaves on a GPU, and what the filter must still do to it.
struct Searched {
  Buffer<kernels::MatchJob> jobs;
  Buffer<int> sizes;
  Buffer<int> norms;
  Buffer<kernels::Nearest> results;
  int splits = 1;
  float squared_ratio = 1;
  Buffer<kernels::uint4> bank{};  ///< It may be empty if there are no groups.
  kernels::GroupBits groups{};
};

/// Returns matches that were found earlier among these features: a list for each pair, as fetched_matches()
/// gave.
Matches restore_matches(Stream& stream, std::span<const Features> features,
                        std::span<const FeaturePair> pairs,
                        std::vector<std::vector<kernels::StoredMatch>> lists);
/// Returns each pair's matches as they are stored. The first call waits.
const std::vector<std::vector<kernels::StoredMatch>>& fetched_matches(Stream& stream, const Matches& matches);

/// Counts each pair's matches, which is far less to fetch than the matches. The sizes of the features must
/// have been resolved.
std::vector<int> count_matches(Stream& stream, const Matches& matches);

/// Fetches the matches and returns the keypoints of their sets, which share the matches' wait.
KeypointLists read_with_keypoints(Stream& stream, const Matches& matches);

/// As match(), but always with the kernel that all GPUs share.
Matches match_portably(Stream& stream, std::span<const Features> features, std::span<const FeaturePair> pairs,
                       const MatchOptions& options);

/// The ratio test's factor for stored distances, which are squared Euclidean ones or plain Hamming ones.
inline float stored_ratio(const MatchOptions& options, bool is_binary) {
  return is_binary ? options.ratio : options.ratio * options.ratio;
}

std::vector<std::vector<kernels::StoredMatch>> match_cpu(std::span<const Image> descriptors,
                                                         const MatchBatch& batch);

}  // namespace pixmoor
