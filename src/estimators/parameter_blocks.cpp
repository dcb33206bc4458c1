#include "estimators/parameter_blocks.h"

#include <algorithm>

namespace pixmoor {
namespace {

std::vector<Intrinsic> refined_intrinsics(const Camera& camera, const BundleOptions& options) {
  using enum Intrinsic;
  const RefineMask& refine = options.refine;
  std::vector<Intrinsic> chosen;
  if (refine.focal && !camera.is_flat) chosen.push_back(focal);
  if (refine.distortion) chosen.push_back(distortion);
  if (refine.odd_distortion) chosen.insert(chosen.end(), {linear_distortion, cubic_distortion});
  if (refine.centre) chosen.insert(chosen.end(), {centre_x, centre_y});
  if (camera.is_flat && options.flat.has_shared_tilt) chosen.insert(chosen.end(), {tilt_x, tilt_y});
  return chosen;
}

std::vector<int> sharing_of(Intrinsic intrinsic, const SharedIntrinsics& shared, int camera_count) {
  if (intrinsic >= Intrinsic::tilt_x) return std::vector<int>(camera_count);
  if (intrinsic == Intrinsic::focal) return shared.focal;
  return intrinsic >= Intrinsic::centre_x ? shared.centre : shared.distortion;
}

/// For each camera, whether it has a block to itself.
std::vector<bool> unshared(const std::vector<int>& sharing, int camera_count) {
  std::vector<bool> is_alone(camera_count, true);
  for (int camera = 0; camera < std::ssize(sharing); ++camera) {
    if (sharing[camera] != camera) is_alone[camera] = is_alone[sharing[camera]] = false;
  }
  return is_alone;
}

std::vector<Term> terms_of(const ParameterBlocks& blocks, const ControlPoints& pair) {
  const PairUnknowns own = blocks.unknowns_of(pair);
  std::vector<Term> terms;
  terms.reserve(own.pose_steps + own.count());
  for (int i = 0; i < own.pose_steps; ++i) {
    terms.push_back({i, blocks.pose[pair.a][i], 1});
    terms.push_back({i, blocks.pose[pair.b][i], -1});
  }
  for (int i = 0; i < std::ssize(blocks.intrinsics); ++i) {
    terms.push_back({own.index_of(i, 0), blocks.intrinsic[pair.a][i]});
    if (own.index_of(i, 1) != own.index_of(i, 0))
      terms.push_back({own.index_of(i, 1), blocks.intrinsic[pair.b][i]});
  }
  std::erase_if(terms, [](const Term& term) { return term.global < 0; });
  std::ranges::sort(terms, {}, &Term::global);
  return terms;
}

}  // namespace

ParameterBlocks::ParameterBlocks(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                                 const BundleOptions& options)
    : intrinsics(refined_intrinsics(cameras[0], options)),
      pose(cameras.size()),
      intrinsic(cameras.size()),
      pose_steps(cameras[0].is_flat ? options.flat.dof : rotation_dof) {
  const int count = static_cast<int>(cameras.size());
  const auto next_unknown = [&](int first_column) {
    first_columns.push_back(first_column);
    return static_cast<int>(first_columns.size()) - 1;
  };
  // A prior on the scales fixes the scale of the whole. Holding the first camera's too would tear it off.
  const bool has_usual_scale =
      cameras[0].is_flat && options.flat.usual_scale > 0 && options.prior_strength > 0;
  const int held_dof = has_usual_scale ? rigid_dof : gauge_dof(cameras[0]);
  std::vector<std::vector<int>> sharings;
  std::vector<std::vector<bool>> is_alone;
  for (const Intrinsic which : intrinsics)
    is_alone.push_back(unshared(sharings.emplace_back(sharing_of(which, options.shared, count)), count));
  std::vector<std::pair<int, int>> edges;
  for (const ControlPoints& pair : pairs) edges.emplace_back(pair.a, pair.b);
  for (const int camera : reverse_cuthill_mckee(count, edges)) {
    const int first = static_cast<int>(first_columns.size());
    pose[camera].fill(-1);
    for (int i = camera == 0 ? held_dof : 0; i < pose_steps; ++i) pose[camera][i] = next_unknown(first);
    intrinsic[camera].fill(-1);
    for (std::size_t i = 0; i < intrinsics.size(); ++i) {
      if (is_alone[i][camera]) intrinsic[camera][i] = next_unknown(first);
    }
  }
  for (int camera = 0; camera < count; ++camera) {
    for (std::size_t i = 0; i < intrinsics.size(); ++i) {
      if (intrinsic[camera][i] >= 0) continue;
      const int owner = sharings[i][camera];
      intrinsic[camera][i] =
          owner == camera ? next_unknown(static_cast<int>(first_columns.size())) : intrinsic[owner][i];
    }
  }
  for (const ControlPoints& pair : pairs) terms.push_back(terms_of(*this, pair));
}

PairUnknowns ParameterBlocks::unknowns_of(const ControlPoints& pair) const {
  PairUnknowns own{pose_steps, intrinsics};
  for (std::size_t i = 0; i < intrinsics.size(); ++i)
    own.shared |= intrinsic[pair.a][i] == intrinsic[pair.b][i] ? 1U << i : 0;
  return own;
}

}  // namespace pixmoor
