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

std::vector<Term> terms_of(const ParameterBlocks& blocks, int dof, int from, int to) {
  std::vector<Term> terms;
  for (int i = 0; i < dof; ++i)
    terms.insert(terms.end(), {{i, blocks.pose[from][i], 1}, {i, blocks.pose[to][i], -1}});
  for (int i = 0; i < std::ssize(blocks.intrinsics); ++i)
    terms.insert(terms.end(),
                 {{dof + 2 * i, blocks.intrinsic[from][i]}, {dof + 2 * i + 1, blocks.intrinsic[to][i]}});
  std::erase_if(terms, [](const Term& term) { return term.global < 0; });
  return terms;
}

}  // namespace

ParameterBlocks::ParameterBlocks(std::span<const Camera> cameras, std::span<const ControlPoints> pairs,
                                 const BundleOptions& options)
    : intrinsics(refined_intrinsics(cameras[0], options)), pose(cameras.size()), intrinsic(cameras.size()) {
  const int count = static_cast<int>(cameras.size());
  const int dof = pose_dof(cameras[0]);
  const auto next_unknown = [&](int first_column) {
    first_columns.push_back(first_column);
    return static_cast<int>(first_columns.size()) - 1;
  };
  const int free_dof = cameras[0].is_flat ? options.flat.dof : dof;
  // A prior on the scales fixes the scale of the whole. Holding the first camera's too would tear it off.
  const bool has_usual_scale =
      cameras[0].is_flat && options.flat.usual_scale > 0 && options.prior_strength > 0;
  const int held_dof = has_usual_scale ? rigid_dof : gauge_dof(cameras[0]);
  std::vector<std::vector<int>> sharings;
  for (const Intrinsic which : intrinsics) sharings.push_back(sharing_of(which, options.shared, count));
  std::vector<std::pair<int, int>> edges;
  for (const ControlPoints& pair : pairs) edges.emplace_back(pair.a, pair.b);
  for (const int camera : reverse_cuthill_mckee(count, edges)) {
    const int first = static_cast<int>(first_columns.size());
    pose[camera].fill(-1);
    for (int i = camera == 0 ? held_dof : 0; i < free_dof; ++i) pose[camera][i] = next_unknown(first);
    intrinsic[camera].fill(-1);
    for (std::size_t i = 0; i < intrinsics.size(); ++i) {
      const std::vector<int>& sharing = sharings[i];
      if (sharing.empty() || std::ranges::count(sharing, camera) == 1)
        intrinsic[camera][i] = next_unknown(first);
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
  for (const ControlPoints& pair : pairs) {
    terms.push_back(terms_of(*this, dof, pair.a, pair.b));
    widen_skyline(first_columns, terms.back());
    terms.push_back(terms_of(*this, dof, pair.b, pair.a));
  }
}

}  // namespace pixmoor
