// Seam finding by graph cuts (Kwatra, Schodl, Essa, Turk and Bobick, "Graphcut Textures", SIGGRAPH 2003).
// Each cell starts with the label of the photo in which it is most central. Each pair of adjacent labels then
// gets one alpha-beta swap (Boykov, Veksler and Zabih, "Fast Approximate Energy Minimization via Graph Cuts",
// PAMI 2001), which lowers
//   E = sum of C(p) + C(q) over neighbouring cells p and q with different labels,
// plus a small cost for each clipped or coarse cell that is used. C is the two photos' difference, plus local
// means of that difference, since blending spreads it, plus a cost for leaving the middle of the overlap.
#include "stitch/seams/seams.h"

#include <cstring>
#include <set>

#include "base/parallel.h"
#include "stitch/seams/coarse_to_fine_cut.h"

namespace pixmoor {
namespace {

constexpr int rows_in_a_strip = 8;

// The cost grows faster than the difference, so that a long seam round an object is cheaper than a short one
// through it.
int cost_of(int difference) { return difference + difference * difference / 32; }

// A cell that is burnt in all its channels has no detail left at all. A coarse photo has lost less.
int lost_detail_cost(const WarpedImage& image, const Cell& cell, int clipped_cost) {
  constexpr int coarse_cost = 8;
  return std::array{0, 1, 1, 24}[cell.clipped_channels] * clipped_cost + (image.is_coarse ? coarse_cost : 0);
}

// A cut moves a seam only so far, so a coarse photo, or one inside a wide burnt area, starts with less claim
// than one that has the detail.
std::uint8_t claim_of(const WarpedImage& image, int x, int y) {
  constexpr int reach = 5;
  const Rect& area = image.area;
  const auto is_burnt = [&](int across, int down) {
    return image
               .cells[std::clamp(y + down, 0, area.height - 1) * area.width +
                      std::clamp(x + across, 0, area.width - 1)]
               .clipped_channels == 3;
  };
  const Cell& cell = image.cells[y * area.width + x];
  if (!cell.is_covered()) return cell.weight;
  if (cell.clipped_channels == 3 && is_burnt(-reach, 0) && is_burnt(reach, 0) && is_burnt(0, -reach) &&
      is_burnt(0, reach))
    return Cell::min_covered_weight + cell.weight / 8;
  return image.is_coarse ? Cell::min_covered_weight + cell.weight / 4 : cell.weight;
}

// Keeps the seam midway between the photos where their colours agree.
int off_centre_cost(const Cell* a, const Cell* b, int edge_cost) {
  if (a == nullptr || b == nullptr || !a->is_covered() || !b->is_covered()) return edge_cost;
  const int imbalance = 64 * (a->weight - b->weight) / (a->weight + b->weight);
  return 2 + imbalance * imbalance / 128;
}

/// The box round the cells of a pair's overlap that may change their label, with a margin.
Rect area_to_cut(const LowResWarps& low_res, const std::vector<int>& labels, LabelPair pair,
                 const PairDifferences* known) {
  constexpr int margin = 4;
  const Rect overlap = low_res.overlap(pair.first, pair.second);
  int left = overlap.width;
  int right = 0;
  int top = overlap.height;
  int bottom = 0;
  for (int y = 0; y < overlap.height; ++y) {
    const int* row = &labels[(overlap.y + y) * low_res.grid.width];
    for (int x = 0; x < overlap.width; ++x) {
      if (known != nullptr && known->cells[y * overlap.width + x] == PairDifferences::unknown) continue;
      if (const int label = row[low_res.wrapped(overlap.x + x)]; label != pair.first && label != pair.second)
        continue;
      left = std::min(left, x);
      right = std::max(right, x + 1);
      top = std::min(top, y);
      bottom = y + 1;
    }
  }
  if (left >= right) return {};
  return Rect{overlap.x + left, overlap.y + top, right - left, bottom - top}.grown(margin).intersection(
      overlap);
}

/// One alpha-beta swap: the graph over the cells that both photos cover and that have the label of either.
/// Coordinates count from the corner of the photos' overlap.
class GraphCut {
 public:
  GraphCut(const LowResWarps& low_res, const std::map<LabelPair, PairDifferences>& differences,
           const std::vector<int>& labels, LabelPair pair, SeamReach reach, const SeamOptions& options)
      : options_(options),
        low_res_(low_res),
        differences_(differences),
        labels_(labels),
        a_(pair.first),
        b_(pair.second),
        area_(area_to_cut(low_res, labels, pair,
                          reach == SeamReach::compared ? differences_of(a_, b_) : nullptr)),
        problem_{area_.width, area_.height, std::vector<CutProblem::Cell>(area_.area())},
        costs_(area_.area()),
        integral_image_(static_cast<std::size_t>(area_.width + 1) * (area_.height + 1)) {
    if (const PairDifferences* own = differences_of(a_, b_)) usual_cost_ = cost_of(3 * own->usual / 2);
    for_each_row([&](int y) { compare_row(y); });
    for (std::size_t i = area_.width + 1; i < integral_image_.size(); ++i)
      integral_image_[i] += integral_image_[i - area_.width - 1];
    for_each_row([&](int y) {
      for (int x = 0; x < area_.width; ++x) {
        if (is_active(x, y)) costs_[y * area_.width + x] += neighbourhood_cost(x, y);
      }
    });
    for_each_row([&](int y) {
      for (int x = 0; x < area_.width; ++x) {
        if (is_active(x, y)) set_cell_costs(x, y);
      }
    });
  }

  /// Returns the grid index and the new label of each cell whose label changes.
  std::vector<std::pair<int, int>> solve() const {
    const std::vector<std::uint8_t> is_first = cut_coarse_to_fine(problem_);
    std::vector<std::pair<int, int>> changes;
    for (int y = 0; y < area_.height; ++y) {
      for (int x = 0; x < area_.width; ++x) {
        const int label = is_first[y * area_.width + x] != 0 ? a_ : b_;
        if (is_active(x, y) && label != label_at(x, y)) changes.emplace_back(grid_index(x, y), label);
      }
    }
    return changes;
  }

 private:
  template <class Body>
  void for_each_row(const Body& body) const {
    parallel_strips(area_.height, rows_in_a_strip, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) body(y);
    });
  }

  void compare_row(int y) {
    std::uint32_t sum = 0;
    const PairDifferences* own = differences_of(a_, b_);
    for (int x = 0; x < area_.width; ++x) {
      const Cell* in_a = cell_of(a_, x, y);
      const Cell* in_b = cell_of(b_, x, y);
      if (in_a != nullptr && in_b != nullptr && in_a->is_covered() && in_b->is_covered()) {
        const int here = colour_cost(in_a, in_b, difference_at(own, x, y));
        sum += here;
        costs_[y * area_.width + x] = here + off_centre_cost(in_a, in_b, options_.edge_cost);
        if (const int label = label_at(x, y); label == a_ || label == b_) {
          problem_.cells[y * area_.width + x] = {
              true, lost_detail_cost(low_res_.images[a_], *in_a, options_.clipped_cost),
              lost_detail_cost(low_res_.images[b_], *in_b, options_.clipped_cost)};
        }
      }
      integral_image_[(y + 1) * (area_.width + 1) + x + 1] = sum;
    }
  }

  void set_cell_costs(int x, int y) {
    CutProblem::Cell& cell = problem_.cells[y * area_.width + x];
    // Returns the cost of the edge to an active neighbour. Any other neighbour has a fixed label, so the cost
    // of a seam against it goes into this cell's unary costs.
    const auto visit_neighbour = [&](int next_x, int next_y) {
      if (low_res_.grid.wraps) next_x = low_res_.wrapped(next_x);
      if (next_x >= 0 && next_x < area_.width && next_y >= 0 && next_y < area_.height &&
          is_active(next_x, next_y))
        return costs_[y * area_.width + x] + costs_[next_y * area_.width + next_x];
      if (!low_res_.grid.whole().holds(low_res_.grid.wraps ? 0 : area_.x + next_x, area_.y + next_y))
        return 0;
      const int label = label_at(next_x, next_y);
      const auto border_cost = [&](int photo) {
        return label < 0 || label == photo
                   ? 0
                   : cost_between(photo, label, x, y) + cost_between(photo, label, next_x, next_y);
      };
      cell.first_cost += border_cost(a_);
      cell.second_cost += border_cost(b_);
      return 0;
    };
    visit_neighbour(x - 1, y);
    visit_neighbour(x, y - 1);
    cell.right_edge_cost = visit_neighbour(x + 1, y);
    cell.down_edge_cost = visit_neighbour(x, y + 1);
  }

  bool is_active(int x, int y) const { return problem_.cells[y * area_.width + x].is_active; }
  int grid_index(int x, int y) const {
    return (area_.y + y) * low_res_.grid.width + low_res_.wrapped(area_.x + x);
  }
  int label_at(int x, int y) const { return labels_[grid_index(x, y)]; }
  const Cell* cell_of(int photo, int x, int y) const {
    return low_res_.find(photo, low_res_.wrapped(area_.x + x), area_.y + y);
  }

  const PairDifferences* differences_of(int first, int second) const {
    const auto found = differences_.find(std::minmax(first, second));
    return found == differences_.end() ? nullptr : &found->second;
  }
  const std::int16_t* difference_at(const PairDifferences* pair, int x, int y) const {
    return pair == nullptr ? nullptr : pair->find(low_res_.wrapped(area_.x + x), area_.y + y, low_res_);
  }

  // `known` is the pair's difference there, or null. A place that had no closer look is taken to be
  // worse than most, or seams would run along the photos' edges, where no warp can help them.
  int colour_cost(const Cell* a, const Cell* b, const std::int16_t* known) const {
    if (a == nullptr || b == nullptr) return options_.edge_cost + usual_cost_;
    if (known != nullptr && *known >= 0) return cost_of(*known);
    int difference = 0;
    for (int c = 0; c < 3; ++c) difference += std::abs(a->colour[c] - b->colour[c]);
    if (differences_.empty()) return cost_of(difference);
    const bool has_no_overlap = known != nullptr && *known == PairDifferences::no_overlap;
    return cost_of(difference) + usual_cost_ + options_.edge_cost / (has_no_overlap ? 1 : 4);
  }

  int neighbourhood_cost(int x, int y) const {
    const auto sum = [&](int column, int row) { return integral_image_[row * (area_.width + 1) + column]; };
    const auto mean = [&](int radius) {
      const Rect box = Rect{x, y, 1, 1}.grown(radius).intersection({0, 0, area_.width, area_.height});
      if (box.empty()) return 0U;
      const int right = box.x + box.width;
      const int bottom = box.y + box.height;
      return (sum(right, bottom) - sum(box.x, bottom) - sum(right, box.y) + sum(box.x, box.y)) /
             (box.width * box.height);
    };
    return static_cast<int>(mean(1) + (mean(options_.blend_radius) + mean(2 * options_.blend_radius)) / 2);
  }

  int cost_between(int first, int second, int x, int y) const {
    const Cell* in_first = cell_of(first, x, y);
    const Cell* in_second = cell_of(second, x, y);
    const int here = colour_cost(in_first, in_second, difference_at(differences_of(first, second), x, y));
    const bool is_own_pair = std::minmax(first, second) == std::minmax(a_, b_);
    return here + (is_own_pair ? neighbourhood_cost(x, y) : 2 * here) +
           off_centre_cost(in_first, in_second, options_.edge_cost);
  }

  const SeamOptions& options_;
  const LowResWarps& low_res_;
  const std::map<LabelPair, PairDifferences>& differences_;
  const std::vector<int>& labels_;
  int a_;
  int b_;
  int usual_cost_ = 0;
  Rect area_;
  CutProblem problem_;
  std::vector<int> costs_;  // the cost C of a seam at each active cell
  // Of the colour costs; overflows cancel in the sum over a box.
  std::vector<std::uint32_t> integral_image_;
};

}  // namespace

const std::int16_t* PairDifferences::find(int x, int y, const LowResWarps& low_res) const {
  if (x < area.x) x += low_res.grid.width;
  return area.holds(x, y) ? &cells[(y - area.y) * area.width + x - area.x] : nullptr;
}

void PairDifferences::raise(Point cell, int amount, const LowResWarps& low_res) {
  constexpr int radius = 3;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      const std::int16_t* known =
          find(low_res.wrapped(static_cast<int>(cell.x) + x), static_cast<int>(cell.y) + y, low_res);
      if (known == nullptr || *known < 0) continue;
      const int raised = *known + amount * (radius + 1 - std::max(std::abs(x), std::abs(y))) / (radius + 1);
      cells[known - cells.data()] = static_cast<std::int16_t>(std::min(raised, 765));
    }
  }
}

int place_along(const LowResWarps& low_res, LabelPair pair) {
  const Rect area = low_res.overlap(pair.first, pair.second);
  return low_res.grid.width > low_res.grid.height ? area.x + area.width / 2 : area.y + area.height / 2;
}

std::vector<LabelPair> neighbouring_labels(const Canvas& grid, const std::vector<int>& labels) {
  std::map<LabelPair, int> lengths;
  const auto count_border = [&](int a, int b) {
    if (a != b && a >= 0 && b >= 0) ++lengths[std::minmax(a, b)];
  };
  const auto count_borders_along = [&](const int* cell, const int* end, const int* other) {
    constexpr int run = 16;  // compared at once, since nearly all are equal
    for (; end - cell >= run; cell += run, other += run) {
      if (std::memcmp(cell, other, run * sizeof(int)) == 0) continue;
      for (int i = 0; i < run; ++i) count_border(cell[i], other[i]);
    }
    while (cell < end) count_border(*cell++, *other++);
  };
  for (int y = 0; y < grid.height; ++y) {
    const int* row = &labels[y * grid.width];
    count_borders_along(row, row + grid.width - 1, row + 1);
    if (y + 1 < grid.height) count_borders_along(row, row + grid.width, row + grid.width);
    if (grid.wraps) count_border(row[0], row[grid.width - 1]);
  }
  std::vector<LabelPair> pairs;
  for (const auto& border : lengths) pairs.push_back(border.first);
  std::ranges::stable_sort(pairs, std::greater(), [&](LabelPair pair) { return lengths[pair]; });
  return pairs;
}

// Pairs that share no photo are cut at the same time.
void cut_pairs(const LowResWarps& low_res, const std::map<LabelPair, PairDifferences>& differences,
               std::vector<LabelPair> waiting, SeamReach reach, const SeamOptions& options,
               std::vector<int>& labels) {
  while (!waiting.empty()) {
    std::vector<bool> busy(low_res.images.size());
    std::vector<LabelPair> now;
    std::vector<LabelPair> later;
    for (const auto& [a, b] : waiting) {
      (busy[a] || busy[b] ? later : now).emplace_back(a, b);
      if (!busy[a] && !busy[b]) busy[a] = busy[b] = true;
    }
    std::vector<std::vector<std::pair<int, int>>> results(now.size());
    parallel_for(static_cast<int>(now.size()), [&](int i) {
      results[i] = GraphCut(low_res, differences, labels, now[i], reach, options).solve();
    });
    for (const auto& result : results) {
      for (const auto& [cell, label] : result) labels[cell] = label;
    }
    waiting = std::move(later);
  }
}

std::vector<int> central_labels(const LowResWarps& low_res) {
  const int width = low_res.grid.width;
  std::vector<int> labels(low_res.grid.whole().area(), -1);
  parallel_for(low_res.grid.height, [&](int y) {
    std::vector<std::uint8_t> best_weights(width);
    for (int photo = 0; photo < std::ssize(low_res.images); ++photo) {
      const Rect& area = low_res.images[photo].area;
      for (int i = 0; i < area.width && area.holds(area.x, y); ++i) {
        const int x = low_res.wrapped(area.x + i);
        const std::uint8_t weight = claim_of(low_res.images[photo], i, y - area.y);
        if (weight <= best_weights[x]) continue;
        best_weights[x] = weight;
        labels[y * width + x] = photo;
      }
    }
  });
  return labels;
}

std::vector<int> cut_seams(const LowResWarps& low_res, const SeamOptions& options) {
  std::vector<int> labels = central_labels(low_res);
  std::set<LabelPair> already_cut;
  for (int pass = 0; pass < options.max_passes; ++pass) {
    std::vector<LabelPair> fresh;
    std::ranges::copy_if(neighbouring_labels(low_res.grid, labels), std::back_inserter(fresh),
                         [&](LabelPair pair) { return already_cut.insert(pair).second; });
    if (fresh.empty()) break;
    cut_pairs(low_res, {}, std::move(fresh), SeamReach::overlap, options, labels);
  }
  return labels;
}

}  // namespace pixmoor
