#include "video/compose/rig_exposure.h"

#include "video/calibration/rig.h"
#include "video/compose/rig_exposure.launch.h"

namespace pixmoor {
namespace {

using kernels::float4;

static_assert(kernels::SumProbes::group_width == PROBES_PER_PART);
static_assert(max_rig_cameras * (max_rig_cameras - 1) / 2 <= MOST_PAIRS &&
              MOST_PAIRS <= kernels::RelaxExposures::group_width);

// Returns directions that both cameras see. Candidates in a's frame come from the R2 low-discrepancy
// sequence, which covers the frame evenly at any length (Roberts, "The Unreasonable Effectiveness of
// Quasirandom Sequences", 2018).
std::vector<float4> overlap_directions(const Camera& a, const Camera& b) {
  constexpr int tries = 64 * PROBES_PER_PAIR;
  constexpr int first_tries = 2048;
  std::vector<float4> found;
  for (int i = 0; i < (found.empty() ? first_tries : tries) && found.size() < PROBES_PER_PAIR; ++i) {
    const Vector3 ray = normalized(a.ray(
        {std::fmod(i * 0.7548776662, 1) * (a.width - 1), std::fmod(i * 0.5698402910, 1) * (a.height - 1)}));
    if (b.sees(ray))
      found.push_back({static_cast<float>(ray.x), static_cast<float>(ray.y), static_cast<float>(ray.z), 0});
  }
  return found;
}

}  // namespace

ExposureCompensator::ExposureCompensator(Stream& stream, std::span<const WarpMap> maps) {
  std::vector<kernels::CameraPair> pairs;
  std::vector<float4> probes;
  for (int b = 0; b < std::ssize(maps); ++b) {
    for (int a = 0; a < b; ++a) {
      const std::vector<float4> found = overlap_directions(maps[a].camera, maps[b].camera);
      if (found.size() < PROBES_PER_PAIR / 4) continue;
      pairs.push_back({a, b});
      for (std::size_t i = 0; i < PROBES_PER_PAIR; ++i) probes.push_back(found[i % found.size()]);
    }
  }
  pairs_ = Buffer<kernels::CameraPair>(stream, pairs);
  probes_ = Buffer<float4>(stream, probes);
  part_sums_ = Buffer<int>(stream, pairs.size() * PARTS_PER_PAIR * SUMS_PER_PART);
}

void ExposureCompensator::update(Stream& stream, const RigFrames& frames, const RigMap& map,
                                 const Buffer<float4>& exposures, float rate, int sweeps) const {
  const int pair_count = static_cast<int>(pairs_.size());
  if (!is_cpu(stream)) {
    launch(stream, {pair_count * PARTS_PER_PAIR},
           kernels::SumProbes{.frames = frames.bytes,
                              .views = frames.views,
                              .cameras = map.device_cameras,
                              .fields = map.seams,
                              .displacements = map.displacements,
                              .pairs = pairs_,
                              .probes = probes_,
                              .exposures = exposures,
                              .part_sums = part_sums_});
    launch(stream, {1},
           kernels::RelaxExposures{.pairs = pairs_,
                                   .part_sums = part_sums_,
                                   .exposures = exposures,
                                   .pair_count = pair_count,
                                   .camera_count = static_cast<int>(map.device_cameras.size()),
                                   .sweeps = sweeps,
                                   .rate = rate});
    return;
  }
  const auto pairs = pairs_.on_cpu(stream);
  const auto probes = probes_.on_cpu(stream);
  const auto part_sums = part_sums_.on_cpu(stream);
  const auto state = exposures.on_cpu(stream);
  const auto look = [bytes = frames.bytes.on_cpu(stream).data(), views = frames.views.on_cpu(stream),
                     cameras = map.device_cameras.on_cpu(stream), fields = map.seams.on_cpu(stream).data(),
                     nodes = map.displacements.on_cpu(stream).data()](int camera, float4 towards) {
    return kernels::probe(bytes, views[camera], cameras[camera], fields, nodes, towards);
  };
  std::ranges::fill(part_sums, 0);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const kernels::CameraPair pair = pairs[i / PROBES_PER_PAIR];
    const float4 a = look(pair.a, probes[i]);
    const float4 b = look(pair.b, probes[i]);
    const float weight = kernels::probe_weight(a, state[pair.a], b, state[pair.b]);
    const std::array seen{1.0F,         weight * a.x, weight * a.y, weight * a.z,
                          weight * b.x, weight * b.y, weight * b.z};
    for (std::size_t k = 0; k < seen.size() && std::min(a.x, b.x) >= 0; ++k)
      part_sums[i / PROBES_PER_PART * SUMS_PER_PART + k] += static_cast<int>(seen[k]);
  }
  std::array<float4, MOST_PAIRS> differences{};
  for (int i = 0; i < pair_count; ++i) differences[i] = kernels::exposure_difference(part_sums.data(), i);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int i = 0; i < pair_count; ++i) {
      const auto [a, b] = std::pair(state[pairs[i].a], state[pairs[i].b]);
      state[pairs[i].a] = kernels::relaxed_exposure(a, b, differences[i], 1, rate);
      state[pairs[i].b] = kernels::relaxed_exposure(b, a, differences[i], -1, rate);
    }
    for (float4& exposure : state) exposure = kernels::regularised_exposure(exposure, rate);
  }
}

}  // namespace pixmoor
