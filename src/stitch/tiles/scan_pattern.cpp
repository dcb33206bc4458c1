// The stage model of MIST (Chalfoun and others, "MIST: Accurate and Scalable Microscopy Image Stitching Tool
// with Stage Modeling and Error Minimization", Scientific Reports 2017): a stage repeats one step along a
// line, and another between lines. Here the order is unknown too. Each possible order says which pairs share
// each step, those pairs vote on it, and the order with the most support wins.
#include "stitch/tiles/scan_pattern.h"

#include <numeric>

#include "base/median.h"

namespace pixmoor {
namespace {

// Shifts within this fraction of a tile are the same step.
constexpr double step_tolerance = 0.04;
// One conclusive pair is enough for a step, and one lesser pair is not.
constexpr double least_support = 1.2;

using Ballots = std::vector<std::vector<Vote>>;

struct Step {
  Shift shift;
  double support = 0;
  bool is_proven = false;        ///< By a conclusive vote.
  std::vector<double> errors{};  ///< Of the votes for it, as fractions of a tile.
};

struct Order {
  int line_length = 0;
  bool is_snake = false;
  Step along{};
  Step across{};

  int line_of(int tile) const { return tile / line_length; }
  bool is_reversed(int tile) const { return is_snake && line_of(tile) % 2 == 1; }
  int place_of(int tile) const {
    return is_reversed(tile) ? line_length - 1 - tile % line_length : tile % line_length;
  }
  int in_next_line(int tile) const {
    return is_snake ? 2 * line_length * (line_of(tile) + 1) - 1 - tile : tile + line_length;
  }
  double support() const { return along.support + across.support; }
};

/// The step that the votes near `seed` agree on. Each pair counts once.
Step gather(const Ballots& ballots, Shift seed, Size size) {
  Step step;
  std::vector<double> across;
  std::vector<double> down;
  for (const std::vector<Vote>& votes : ballots) {
    const auto vote = std::ranges::find_if(
        votes, [&](const Vote& one) { return (one.shift - seed).share_of(size) <= step_tolerance; });
    if (vote == votes.end()) continue;
    step.support += vote->weight;
    step.is_proven = step.is_proven || vote->weight == Vote::conclusive;
    across.push_back(vote->shift.x);
    down.push_back(vote->shift.y);
  }
  for (std::size_t i = 0; i < across.size(); ++i)
    step.errors.push_back((Shift{across[i], down[i]} - seed).share_of(size));
  step.shift = across.empty() ? seed : Shift{median_of(across), median_of(down)};
  return step;
}

/// The step with the most support, along an axis other than `taken`. It has none unless it clearly wins.
Step elect(const Ballots& ballots, Size size, Axis taken) {
  constexpr std::size_t most_seeds = 16;
  std::vector<Vote> seeds;
  for (const std::vector<Vote>& votes : ballots) {
    std::ranges::copy_if(votes, std::back_inserter(seeds), [&](const Vote& vote) {
      const Axis axis = axis_of(vote.shift, size);
      return axis != Axis::neither && axis != taken;
    });
  }
  std::ranges::stable_sort(seeds, std::greater(), &Vote::weight);
  std::vector<Step> steps;
  for (const Vote& seed : std::span(seeds).first(std::min(seeds.size(), most_seeds)))
    steps.push_back(gather(ballots, gather(ballots, seed.shift, size).shift, size));
  if (steps.empty()) return {};
  const Step& best = *std::ranges::max_element(steps, {}, &Step::support);
  const bool has_rival = std::ranges::any_of(steps, [&](const Step& other) {
    return (other.shift - best.shift).share_of(size) > 2 * step_tolerance &&
           1.5 * other.support > best.support;
  });
  return has_rival || best.support < least_support ? Step() : best;
}

std::vector<Order> possible_orders(int tiles, std::array<int, 2> grid) {
  constexpr int longest_line = 256;
  std::vector<Order> orders;
  for (int length = 2; length <= tiles; ++length) {
    if (grid[0] > 0 ? length != grid[0] && length != grid[1] : length > longest_line && length < tiles)
      continue;
    orders.push_back({length, false});
    if (length < tiles) orders.push_back({length, true});
  }
  return orders;
}

Step step_along(const Order& order, Ballots consecutive, Size size) {
  for (int tile = 0; tile < std::ssize(consecutive); ++tile) {
    if (order.line_of(tile) != order.line_of(tile + 1)) consecutive[tile].clear();
    for (Vote& vote : consecutive[tile]) vote.shift = vote.shift * (order.is_reversed(tile) ? -1 : 1);
  }
  return elect(consecutive, size, Axis::neither);
}

/// Correlates pairs in neighbouring lines until their step is plain. Tiles that matched the next file have
/// detail, so they go first.
Step step_across(const Order& order, const Ballots& consecutive, Size size, std::size_t most_pairs,
                 const std::function<std::vector<Vote>(int, int)>& votes) {
  const int tiles = static_cast<int>(consecutive.size()) + 1;
  const auto promise = [&](int tile) {
    const auto weight = [&](int pair) {
      return pair < 0 || pair >= tiles - 1 || consecutive[pair].empty() ? 0 : consecutive[pair][0].weight;
    };
    return std::max(weight(tile - 1), weight(tile));
  };
  std::vector<int> firsts(tiles);
  std::iota(firsts.begin(), firsts.end(), 0);
  std::erase_if(firsts, [&](int tile) { return order.in_next_line(tile) >= tiles; });
  std::ranges::stable_sort(firsts, std::greater(),
                           [&](int tile) { return promise(tile) + promise(order.in_next_line(tile)); });
  Ballots ballots;
  Step step;
  for (const int tile : firsts) {
    ballots.push_back(votes(tile, order.in_next_line(tile)));
    step = elect(ballots, size, axis_of(order.along.shift, size));
    if (step.support >= 4 * Vote::conclusive || ballots.size() == most_pairs) break;
  }
  return step;
}

ScanPattern pattern_of(const Order& order, int tiles) {
  ScanPattern pattern{{}, order.line_length};
  for (int tile = 0; tile < tiles; ++tile) {
    pattern.placement.positions.push_back(order.along.shift * order.place_of(tile) +
                                          order.across.shift * order.line_of(tile));
    pattern.placement.groups.push_back(order.across.support > 0 ? 0
                                                                : order.line_of(tile) * order.line_length);
  }
  std::vector<double> errors = order.along.errors;
  errors.insert(errors.end(), order.across.errors.begin(), order.across.errors.end());
  if (errors.size() >= 6) pattern.scatter = std::max(1e-4, std::ranges::max(errors));
  return pattern;
}

}  // namespace

std::optional<ScanPattern> find_scan_pattern(int tiles, Size size, std::array<int, 2> grid,
                                             const std::function<std::vector<Vote>(int, int)>& votes) {
  constexpr std::size_t most_orders = 8;
  Ballots consecutive;
  for (int tile = 0; tile + 1 < tiles; ++tile) consecutive.push_back(votes(tile, tile + 1));
  std::vector<Order> orders = possible_orders(tiles, grid);
  for (Order& order : orders) order.along = step_along(order, consecutive, size);
  std::erase_if(orders, [](const Order& order) { return order.along.support == 0; });
  // Most scans are whole rectangles.
  const auto merit = [&](const Order& order) {
    return order.support() + (tiles % order.line_length == 0 ? 1 : 0);
  };
  std::ranges::stable_sort(orders, std::greater(), merit);
  orders.resize(std::min(orders.size(), most_orders));
  for (Order& order : orders) {
    order.across = step_across(order, consecutive, size, grid[0] > 0 ? 48 : 12, votes);
    if (order.across.support >= 3 * Vote::conclusive && order.along.support >= orders[0].along.support) break;
  }
  // Lesser peaks now and then agree on one step by chance, but not on two, nor twice as strongly.
  std::erase_if(orders, [](const Order& order) {
    return !order.along.is_proven && order.support() < 2 * least_support;
  });
  if (orders.empty()) return std::nullopt;
  std::ranges::stable_sort(orders, std::greater(), merit);
  ScanPattern pattern = pattern_of(orders[0], tiles);
  pattern.is_unique = orders.size() == 1 || merit(orders[0]) > merit(orders[1]) + 0.5;
  return pattern;
}

}  // namespace pixmoor
