#include "stitch/seams.h"

#include "geometry/levelling.h"
#include "stitch/seams.launch.h"

namespace pixmoor {
namespace {

using kernels::Overlap;
using kernels::Seam;

// Two photos are neighbours unless a third lies clearly nearer to the point between them.
bool are_neighbours(std::span<const Camera> cameras, int a, int b) {
  const Vector3 middle = normalized(cameras[a].axis() + cameras[b].axis());
  const double own_gap = 1 - dot(middle, cameras[a].axis());
  return std::ranges::none_of(
      cameras, [&](const Camera& other) { return 1 - dot(middle, other.axis()) < 0.7 * own_gap; });
}

Overlap swapped(Overlap overlap) {
  std::swap(overlap.a, overlap.b);
  std::swap(overlap.a_offset, overlap.b_offset);
  std::swap(overlap.a_pitch, overlap.b_pitch);
  return overlap;
}

struct SeamPlan {
  std::vector<Seam> seams;
  int costs = 0;
  int steps = 0;
  int most_steps = 0;
  int most_positions = 0;
};

SeamPlan plan_seams(const Sketch& sketch, std::span<const Camera> cameras) {
  SeamPlan plan;
  for (Overlap overlap : sketch.overlaps) {
    if (!are_neighbours(cameras, overlap.a, overlap.b)) continue;
    const Vector3 a = cameras[overlap.a].axis();
    const Vector3 b = cameras[overlap.b].axis();
    const double eastward = std::remainder(longitude_of(b) - longitude_of(a), 2 * pi) *
                            std::cos((latitude_of(a) + latitude_of(b)) / 2);
    const double downward = latitude_of(b) - latitude_of(a);
    const bool runs_down = std::abs(eastward) >= std::abs(downward);
    if ((runs_down ? eastward : downward) < 0) overlap = swapped(overlap);
    const int steps = runs_down ? overlap.height : overlap.width;
    const int positions = runs_down ? overlap.width : overlap.height;
    // Round a pole there is no left and right of a path, so the first claims stand.
    const auto circles_pole = [&](int photo) {
      return sketch.grid.wraps && sketch.thumbnails[photo].width == sketch.grid.width;
    };
    if (positions > MAX_SEAM_POSITIONS ||
        (runs_down && (circles_pole(overlap.a) || circles_pole(overlap.b)))) {
      continue;
    }

    plan.seams.push_back({overlap, runs_down ? 1 : 0, steps, positions, plan.costs, plan.steps});
    plan.costs = checked_count(plan.costs + std::int64_t{steps} * positions, "the panorama's overlaps");
    plan.steps += steps;
    plan.most_steps = std::max(plan.most_steps, steps);
    plan.most_positions = std::max(plan.most_positions, positions);
  }
  return plan;
}

}  // namespace

Ownership find_seams(Stream& stream, const Sketch& sketch, std::span<const Camera> cameras) {
  const SeamPlan plan = plan_seams(sketch, cameras);
  const int width = sketch.grid.width;
  const int height = sketch.grid.height;
  const Buffer<int> owners(stream, static_cast<std::size_t>(width) * height);
  if (is_cpu(stream)) {
    find_seams_cpu(sketch.pixels.on_cpu(stream).data(), sketch, plan.seams, owners.on_cpu(stream));
    return {owners, width};
  }

  const int count = static_cast<int>(plan.seams.size());
  const Buffer<kernels::Claimants> claimants(stream, owners.size());
  const Buffer<Seam> seams(stream, plan.seams);
  const Buffer<int> costs(stream, plan.costs);
  const Buffer<int> paths(stream, plan.steps);
  launch_over(stream, width, height,
              kernels::ClaimCells{.pixels = sketch.pixels,
                                  .thumbnails = Buffer<kernels::Thumbnail>(stream, sketch.thumbnails),
                                  .claimants = claimants,
                                  .owners = owners,
                                  .count = static_cast<int>(sketch.thumbnails.size()),
                                  .width = width,
                                  .height = height});
  launch_over(stream, plan.most_positions, plan.most_steps, count,
              kernels::PriceSeams{.pixels = sketch.pixels,
                                  .claimants = claimants,
                                  .seams = seams,
                                  .costs = costs,
                                  .grid_width = width});
  launch(stream, {count}, kernels::SearchSeams{.seams = seams, .costs = costs, .paths = paths});
  launch_along(stream, count,
               kernels::TraceSeams{.seams = seams, .turns = costs, .paths = paths, .count = count});
  launch_over(
      stream, plan.most_positions, plan.most_steps, count,
      kernels::ApplySeams{
          .claimants = claimants, .seams = seams, .paths = paths, .owners = owners, .grid_width = width});
  return {owners, width};
}

}  // namespace pixmoor
