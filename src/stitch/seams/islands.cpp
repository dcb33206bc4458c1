#include "stitch/seams/islands.h"

#include <map>

namespace pixmoor {
namespace {

constexpr std::size_t largest_island = 150;  // in cells
constexpr int widest_sliver = 2;

class IslandFinder {
 public:
  IslandFinder(const LowResWarps& low_res, std::vector<int>& labels)
      : low_res_(low_res), grid_(low_res.grid), labels_(labels), visits_(labels.size(), 0) {}

  void remove_at(int start) {
    if (visits_[start] != 0 || !flood(start)) return;
    const auto covers_all = [&](int label) {
      return std::ranges::all_of(cells_, [&](int cell) {
        const Cell* own = low_res_.find(label, cell % grid_.width, cell / grid_.width);
        return own != nullptr &&
               own->weight >= (low_res_.covers(labels_[cell], cell % grid_.width, cell / grid_.width)
                                   ? Cell::min_covered_weight
                                   : 1);
      });
    };
    std::erase_if(borders_, [&](const auto& border) { return !covers_all(border.first); });
    if (borders_.empty()) return;
    const int heir =
        std::ranges::max_element(borders_, {}, [](const auto& border) { return border.second; })->first;
    for (const int cell : cells_) labels_[cell] = heir;
  }

 private:
  /// Collects the patch and its borders. Returns false if it is large, as is one that an earlier flood has
  /// left.
  bool flood(int start) {
    cells_.assign(1, start);
    borders_.clear();
    visits_[start] = ++visit_;
    for (std::size_t next = 0; next < cells_.size() && cells_.size() <= largest_island; ++next) {
      for (const auto& [right, down] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
        const int cell =
            grid_.index_of(cells_[next] % grid_.width + right, cells_[next] / grid_.width + down);
        if (cell < 0 || labels_[cell] < 0) continue;
        if (labels_[cell] != labels_[start]) {
          ++borders_[labels_[cell]];
        } else if (visits_[cell] == 0) {
          visits_[cells_.emplace_back(cell)] = visit_;
        } else if (visits_[cell] != visit_) {
          return false;
        }
      }
    }
    return cells_.size() <= largest_island;
  }

  const LowResWarps& low_res_;
  const Canvas& grid_;
  std::vector<int>& labels_;
  std::vector<int> visits_;  // the flood that reached each cell
  int visit_ = 0;
  std::vector<int> cells_;
  std::map<int, int> borders_;  // their lengths, by label
};

/// A sliver lies between two other labels. A strip within one label stays: it may be a pole that was kept.
void remove_slivers(const LowResWarps& low_res, std::vector<int>& labels) {
  const Canvas& grid = low_res.grid;
  const auto label_at = [&](int x, int y) {
    const int cell = grid.index_of(x, y);
    return cell < 0 ? -1 : labels[cell];
  };
  for (int y = 0; y < grid.height; ++y) {
    int* row = &labels[y * grid.width];
    const int* above = y > 0 ? row - grid.width : row;
    for (int x = 0; x < grid.width; ++x) {
      int& own = row[x];
      if (x > 0 && own == row[x - 1] && own == above[x]) continue;
      for (const auto& [right, down] : {std::pair(1, 0), {0, 1}}) {
        const int before = label_at(x - right, y - down);
        if (own < 0 || before < 0 || before == own) continue;
        int width = 1;
        while (width <= widest_sliver && label_at(x + width * right, y + width * down) == own) ++width;
        const int after = label_at(x + width * right, y + width * down);
        if (width > widest_sliver || after < 0 || after == before) continue;
        const int heir = low_res.covers(before, x, y) ? before : after;
        if (low_res.covers(heir, x, y)) own = heir;
      }
    }
  }
}

}  // namespace

void remove_islands(const LowResWarps& low_res, std::vector<int>& labels) {
  remove_slivers(low_res, labels);
  IslandFinder finder(low_res, labels);
  const int width = low_res.grid.width;
  // Every patch has a cell whose left and upper neighbours are not of it.
  for (int cell = 0; cell < std::ssize(labels); ++cell) {
    const int label = labels[cell];
    if (label >= 0 && (cell == 0 || labels[cell - 1] != label) &&
        (cell < width || labels[cell - width] != label))
      finder.remove_at(cell);
  }
}

}  // namespace pixmoor
