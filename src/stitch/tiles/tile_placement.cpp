// Globally optimal placement of tiles (Preibisch, Saalfeld and Tomancak, "Globally Optimal Stitching of Tiled
// 3D Microscopic Image Acquisitions", Bioinformatics 2009): the positions p that minimise
//   sum over the links of |p_b - p_a - shift|^2 / sigma^2.
#include "stitch/tiles/tile_placement.h"

#include <numeric>
#include <set>

#include "estimators/linear_solvers.h"

namespace pixmoor {

DisjointSets::DisjointSets(int tiles) : parents_(tiles) { std::iota(parents_.begin(), parents_.end(), 0); }

int DisjointSets::first_of(int tile) {
  while (parents_[tile] != tile) tile = parents_[tile] = parents_[parents_[tile]];
  return tile;
}

void DisjointSets::join(const TileLink& link) {
  const auto [first, second] = std::minmax({first_of(link.a), first_of(link.b)});
  parents_[second] = first;
}

std::vector<int> groups_of(int tiles, std::span<const TileLink> links) {
  DisjointSets sets(tiles);
  for (const TileLink& link : links) sets.join(link);
  std::vector<int> groups(tiles);
  for (int tile = 0; tile < tiles; ++tile) groups[tile] = sets.first_of(tile);
  return groups;
}

Placement place_tiles(int tiles, std::span<const TileLink> links) {
  Placement placement{std::vector<Shift>(tiles), groups_of(tiles, links)};
  std::vector<std::pair<int, int>> edges;
  for (const TileLink& link : links) edges.emplace_back(link.a, link.b);
  std::vector<int> unknown_of(tiles);
  for (int next = 0; const int tile : reverse_cuthill_mckee(tiles, edges)) unknown_of[tile] = next++;
  std::vector<std::vector<Term>> terms;
  for (const TileLink& link : links)
    terms.push_back({{0, unknown_of[link.a], -1}, {0, unknown_of[link.b], 1}});
  std::vector<int> diagonal(tiles);
  std::iota(diagonal.begin(), diagonal.end(), 0);
  const NormalEquations zeros(diagonal, terms);
  for (const auto axis : {&Shift::x, &Shift::y}) {
    NormalEquations equations = zeros;
    for (std::size_t i = 0; i < links.size(); ++i) {
      const double weight = 1 / (links[i].sigma * links[i].sigma);
      add_block<1>(equations, terms[i], {{{weight}}}, {weight * links[i].shift.*axis});
    }
    // The first tile of each group is its origin.
    for (int tile = 0; tile < tiles; ++tile) {
      if (placement.groups[tile] == tile) equations.at(unknown_of[tile], unknown_of[tile]) += 1;
    }
    const std::vector<double> solved = equations.solve().value();
    for (int tile = 0; tile < tiles; ++tile) placement.positions[tile].*axis = solved[unknown_of[tile]];
  }
  return placement;
}

void remove_inconsistent(int tiles, std::vector<TileLink>& links, double tolerance) {
  while (true) {
    // A false link can have a sharp peak, so all weigh the same here.
    std::vector<TileLink> unweighted = links;
    for (TileLink& link : unweighted) link.sigma = 1;
    const Placement placement = place_tiles(tiles, unweighted);
    // The links of a single loop share its error equally, and then the one that correlates least is blamed.
    const auto blame = [&](const TileLink& link) {
      const double error = (placement.between(link.a, link.b) - link.shift).length();
      return error > tolerance ? error * (2 - link.correlation) : 0;
    };
    const auto worst = std::ranges::max_element(links, {}, blame);
    if (worst == links.end() || blame(*worst) == 0) return;
    links.erase(worst);
  }
}

std::vector<TileLink> side_neighbours(std::span<const Tile> tiles, const Placement& placement) {
  // In tiles. A control point may lie a tenth of its photo outside it, which bridges a small gap.
  constexpr double widest_gap = 0.1;
  constexpr double least_shared_side = 0.3;
  const int count = static_cast<int>(tiles.size());
  std::set<std::pair<int, int>> pairs;
  for (int a = 0; a < count; ++a) {
    std::array<std::pair<double, int>, 4> nearest;
    nearest.fill({0, -1});
    for (int b = 0; b < count && tiles[a].is_readable(); ++b) {
      if (b == a || !placement.relates(a, b) || !tiles[b].is_readable()) continue;
      const Shift shift = placement.between(a, b);
      const Rect shared = overlap_in(tiles[a].size, tiles[b].size, shift);
      const double across = 1.0 * shared.width / std::min(tiles[a].size.width, tiles[b].size.width);
      const double down = 1.0 * shared.height / std::min(tiles[a].size.height, tiles[b].size.height);
      if (std::min(across, down) < -widest_gap || std::max(across, down) < least_shared_side) continue;
      auto& best = nearest[across < down ? (shift.x > 0 ? 0 : 1) : (shift.y > 0 ? 2 : 3)];
      if (best.second < 0 || shift.length() < best.first) best = {shift.length(), b};
    }
    for (const auto& [distance, b] : nearest) {
      if (b >= 0) pairs.insert(std::minmax(a, b));
    }
  }
  std::vector<TileLink> links;
  for (const auto& [a, b] : pairs) links.push_back({a, b, placement.between(a, b)});
  return links;
}

}  // namespace pixmoor
