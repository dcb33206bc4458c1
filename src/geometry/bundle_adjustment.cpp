#include "geometry/bundle_adjustment.h"

#include <algorithm>
#include <utility>

#include "geometry/solvers.h"
#include "runtime/parallel.h"

namespace pixmoor {
namespace {

constexpr int unknowns = Transfer::unknowns;
constexpr int max_iterations = 60;
// Real errors, such as parallax, are systematic, so more matches do not average them out; and in a sweep
// along one line they easily trade focal length for distortion. So a prior multiplies the cost instead of
// adding to it, by (1 + (departure / tolerance)^2) ^ prior_strength. A true departure cuts the cost by far
// more than that.
constexpr double distortion_tolerance = 0.02;
constexpr double hinted_focal_tolerance = 0.1;  // of its logarithm
constexpr double guessed_focal_tolerance = 10;

/// The cost and normal equations of one direction of one link.
struct Block {
  int from = 0;
  int to = 0;

  double cost = 0;
  std::array<std::array<double, unknowns>, unknowns> matrix{};
  std::array<double, unknowns> right{};
};

Block linearize_link(const std::vector<Camera>& cameras, const Ties& link, bool reversed,
                     const BundleOptions& options) {
  Block block;
  block.from = reversed ? link.b : link.a;
  block.to = reversed ? link.a : link.b;

  const double squared_scale = options.outlier_sigmas * options.outlier_sigmas;
  for (const auto& [point, share] : link.points) {
    const Point seen = reversed ? point.a : point.b;
    const auto moved = transfer(cameras[block.from], cameras[block.to], reversed ? point.b : point.a);
    constexpr double behind_the_camera = 1e12;
    const double variance = point.sigma * point.sigma;
    const double excess =
        (moved ? squared_distance(moved->pixel, seen) : behind_the_camera) / (variance * squared_scale);
    block.cost += share * squared_scale * std::log1p(excess);  // Cauchy's loss
    if (!moved) continue;
    const double weight = share / (variance * (1 + excess));
    for (int i = 0; i < unknowns; ++i) {
      const Point weighted{moved->derivatives[i].x * weight, moved->derivatives[i].y * weight};
      block.right[i] += weighted.x * (seen.x - moved->pixel.x) + weighted.y * (seen.y - moved->pixel.y);
      for (int k = 0; k <= i; ++k) {
        block.matrix[i][k] += weighted.x * moved->derivatives[k].x + weighted.y * moved->derivatives[k].y;
      }
    }
  }
  return block;
}

/// Where each camera's unknowns lie in the whole system; -1 for what is held fixed.
struct Layout {
  explicit Layout(const BundleOptions& options) {
    for (std::size_t i = 0; i < options.focal_of.size(); ++i) {
      const auto shared = [&](const std::vector<int>& owners, std::vector<int>& slots) {
        slots.push_back(owners[i] == static_cast<int>(i) ? size++ : slots[owners[i]]);
      };
      rotation.push_back(i == 0 ? -1 : std::exchange(size, size + 3));
      shared(options.focal_of, focal);
      shared(options.distortion_of, distortion);
    }
  }

  int size = 0;
  std::vector<int> rotation;
  std::vector<int> focal;
  std::vector<int> distortion;
};

void add_block(NormalEquations& equations, const Block& block, const Layout& layout) {
  struct Term {
    int local;
    int global;
    double sign;
  };
  std::vector<Term> terms{{3, layout.focal[block.from], 1},
                          {4, layout.focal[block.to], 1},
                          {5, layout.distortion[block.from], 1},
                          {6, layout.distortion[block.to], 1}};
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.rotation[block.from] >= 0) terms.push_back({axis, layout.rotation[block.from] + axis, 1});
    if (layout.rotation[block.to] >= 0) terms.push_back({axis, layout.rotation[block.to] + axis, -1});
  }
  for (const Term& row : terms) {
    equations.right[row.global] += row.sign * block.right[row.local];
    for (const Term& column : terms) {
      equations.at(row.global, column.global) +=
          row.sign * column.sign *
          block.matrix[std::max(row.local, column.local)][std::min(row.local, column.local)];
    }
  }
}

struct Linearization {
  NormalEquations equations;
  double cost = 0;
  double cost_of_ties = 0;
};

Linearization linearize(const std::vector<Camera>& cameras, std::span<const Ties> links, const Layout& layout,
                        const BundleOptions& options) {
  std::vector<Block> blocks(2 * links.size());
  parallel_for(static_cast<int>(blocks.size()),
               [&](int i) { blocks[i] = linearize_link(cameras, links[i / 2], i % 2 == 1, options); });
  Linearization result{NormalEquations(layout.size), 1};  // never 0, so that the priors always count

  for (const Block& block : blocks) {
    add_block(result.equations, block, layout);
    result.cost += block.cost;
  }
  result.cost_of_ties = result.cost;

  const auto add_prior = [&](int slot, double error, double tolerance) {
    const double power = options.prior_strength / static_cast<double>(cameras.size());
    const double weight = result.cost_of_ties * power / (tolerance * tolerance + error * error);
    result.equations.at(slot, slot) += weight;
    result.equations.right[slot] -= weight * error;
    result.cost *= std::pow(1 + error * error / (tolerance * tolerance), power);
  };
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const double hint = options.focal_hints[i];
    add_prior(layout.focal[i], std::log(cameras[i].focal / (hint > 0 ? hint : cameras[i].diagonal())),
              hint > 0 ? hinted_focal_tolerance : guessed_focal_tolerance);
    add_prior(layout.distortion[i], cameras[i].distortion, distortion_tolerance);
  }
  return result;
}

std::vector<Camera> stepped(std::vector<Camera> cameras, const std::vector<double>& step,
                            const Layout& layout) {
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    Camera& camera = cameras[i];
    if (const int at = layout.rotation[i]; at >= 0) {
      camera.rotation = rotation_about({step[at], step[at + 1], step[at + 2]}) * camera.rotation;
    }
    camera.focal *= std::exp(std::clamp(step[layout.focal[i]], -1.0, 1.0));
    camera.distortion = std::clamp(camera.distortion + step[layout.distortion[i]], Camera::min_distortion,
                                   Camera::max_distortion);
  }
  return cameras;
}

}  // namespace

std::optional<Transfer> transfer(const Camera& from, const Camera& to, Point pixel) {
  const Vector3 source = from.local_ray(pixel);
  const Vector3 world = from.rotation * source;
  const Vector3 target = to.rotation.transposed() * world;
  if (!(target.z > 1e-3 * from.focal)) return std::nullopt;

  const double magnification = to.focal / target.z;
  const Point ideal{target.x * magnification, target.y * magnification};
  const double full_radius = squared_distance(ideal, {}) / to.squared_half_diagonal();
  const double radius = std::min(full_radius, Camera::max_squared_radius);
  const double scale = 1 + to.distortion * radius;
  const double slope = full_radius == radius ? 2 * to.distortion / to.squared_half_diagonal() : 0;
  // How the pixel moves with the ideal point, and with the ray in the panorama's frame.
  const auto distorted = [&](Point move) {
    const double outwards = slope * (ideal.x * move.x + ideal.y * move.y);
    return Point{scale * move.x + outwards * ideal.x, scale * move.y + outwards * ideal.y};
  };
  const Vector3 along_x = to.rotation * Vector3{magnification, 0, -ideal.x / target.z};
  const Vector3 along_y = to.rotation * Vector3{0, magnification, -ideal.y / target.z};
  const auto seen = [&](Vector3 move) { return distorted({dot(along_x, move), dot(along_y, move)}); };

  const double source_radius = (source.x * source.x + source.y * source.y) / from.squared_half_diagonal();
  const double shrink = -source_radius / (1 + 3 * from.distortion * source_radius);
  return Transfer{{to.centre().x + ideal.x * scale, to.centre().y + ideal.y * scale},
                  {seen({0, -world.z, world.y}), seen({world.z, 0, -world.x}), seen({-world.y, world.x, 0}),
                   seen(from.axis() * from.focal), distorted(ideal),
                   seen(from.rotation * Vector3{source.x * shrink, source.y * shrink, 0}),
                   Point{ideal.x * radius, ideal.y * radius}}};
}

double adjust_bundle(std::vector<Camera>& cameras, std::span<const Ties> links,
                     const BundleOptions& options) {
  const Layout layout(options);
  Linearization current = linearize(cameras, links, layout, options);
  // Focal lengths trade against rotations along a narrow valley, which all but the lightest damping blocks.
  double damping = 1e-8;
  for (int iteration = 0; iteration < max_iterations && damping < 1e4; ++iteration) {
    if (const auto step = current.equations.solve(damping)) {
      std::vector<Camera> moved = stepped(cameras, *step, layout);
      Linearization next = linearize(moved, links, layout, options);
      const double gain = current.cost - next.cost;
      if (gain > 0) {
        cameras = std::move(moved);
        current = std::move(next);
        damping = std::max(damping / 10, 1e-10);
      }
      if (std::abs(gain) < options.tolerance * current.cost) break;
      if (gain > 0) continue;
    }
    damping *= 30;
  }
  return current.cost_of_ties;
}

}  // namespace pixmoor
