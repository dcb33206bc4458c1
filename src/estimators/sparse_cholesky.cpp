// Multifrontal Cholesky factorisation (Liu, "The Multifrontal Method for Sparse Matrix Solution", SIAM Review
// 1992), in approximate minimum degree order (Amestoy, Davis and Duff, 1996). On a grid of n photos it takes
// about n^1.5 steps, where a band takes n^2.
#include "estimators/sparse_cholesky.h"

#include <Eigen/Cholesky>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <utility>

namespace pixmoor {
namespace {

std::vector<int> minimum_degree_order(std::span<const std::vector<int>> columns) {
  const int size = static_cast<int>(columns.size());
  Eigen::SparseMatrix<double> pattern(size, size);
  for (int row = 0; row < size; ++row) {
    pattern.startVec(row);
    for (const int column : columns[row]) pattern.insertBack(column, row) = 1;
  }
  pattern.finalize();
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> order;
  Eigen::AMDOrdering<int>()(pattern, order);
  return {order.indices().data(), order.indices().data() + size};
}

}  // namespace

/// Factorises a supernode at a time, and substitutes forwards as it goes.
class SparseCholesky::Factor {
 public:
  Factor(const SparseCholesky& plan, std::span<const double> rhs)
      : plan_(plan), panels_(plan.supernodes_.size()), updates_(panels_.size()), places_(rhs.size()) {
    for (const int unknown : plan.order_) solution_.push_back(rhs[unknown]);
  }

  bool eliminate(int index, std::span<const double> values, double damping) {
    const Supernode& node = plan_.supernodes_[index];
    assemble(index, values, damping);
    Eigen::Ref<Eigen::MatrixXd> pivots = panels_[index].topRows(node.width);
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(pivots).info() != Eigen::Success) return false;
    auto below = panels_[index].bottomRows(std::ssize(node.below));
    if (!node.below.empty()) {
      pivots.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(below);
      updates_[index].selfadjointView<Eigen::Lower>().rankUpdate(below, -1);
    }
    for (int k = 0; k < node.width; ++k) {
      const double value = solution_[node.first + k] /= pivots(k, k);
      for (int i = k + 1; i < node.width; ++i) solution_[node.first + i] -= pivots(i, k) * value;
      for (int i = 0; i < below.rows(); ++i) solution_[node.below[i]] -= below(i, k) * value;
    }
    return true;
  }

  std::optional<std::vector<double>> substitute_backwards() {
    std::vector<double> result(solution_.size());
    for (int index = static_cast<int>(panels_.size()) - 1; index >= 0; --index) {
      const Supernode& node = plan_.supernodes_[index];
      const Eigen::MatrixXd& panel = panels_[index];
      for (int k = node.width - 1; k >= 0; --k) {
        double value = solution_[node.first + k];
        for (int i = k + 1; i < node.width; ++i) value -= panel(i, k) * solution_[node.first + i];
        for (int i = 0; i < std::ssize(node.below); ++i)
          value -= panel(node.width + i, k) * solution_[node.below[i]];
        value /= panel(k, k);
        if (!std::isfinite(value)) return std::nullopt;
        result[plan_.order_[node.first + k]] = solution_[node.first + k] = value;
      }
    }
    return result;
  }

 private:
  /// Sums the matrix's own entries and the children's updates into the frontal matrix.
  void assemble(int index, std::span<const double> values, double damping) {
    const Supernode& node = plan_.supernodes_[index];
    const int below = static_cast<int>(node.below.size());
    for (int i = 0; i < node.width; ++i) places_[node.first + i] = i;
    for (int i = 0; i < below; ++i) places_[node.below[i]] = node.width + i;
    Eigen::MatrixXd& panel = panels_[index].setZero(node.width + below, node.width);
    Eigen::MatrixXd& update = updates_[index].setZero(below, below);
    for (int k = 0; k < node.width; ++k) {
      for (const auto& [row, value] : plan_.entries_[node.first + k]) panel(places_[row], k) = values[value];
      panel(k, k) *= 1 + damping;
    }
    std::vector<int> rows;
    for (const int child : node.children) {
      rows.clear();
      for (const int row : plan_.supernodes_[child].below) rows.push_back(places_[row]);
      const Eigen::MatrixXd added = std::move(updates_[child]);
      for (int k = 0; k < added.cols(); ++k) {
        const int skipped = rows[k] < node.width ? 0 : node.width;
        double* column = (rows[k] < node.width ? panel : update).col(rows[k] - skipped).data();
        for (int i = k; i < added.rows(); ++i) column[rows[i] - skipped] += added(i, k);
      }
    }
  }

  const SparseCholesky& plan_;
  std::vector<Eigen::MatrixXd> panels_;   // each supernode's columns of the factor
  std::vector<Eigen::MatrixXd> updates_;  // what it adds to the rest, until its parent takes that
  std::vector<int> places_;               // of each row in the current frontal matrix
  std::vector<double> solution_;
};

SparseCholesky::SparseCholesky(std::span<const std::vector<int>> columns)
    : row_starts_{0}, order_(minimum_degree_order(columns)), entries_(columns.size()) {
  std::vector<int> step_of(columns.size());
  for (int step = 0; step < std::ssize(order_); ++step) step_of[order_[step]] = step;
  for (std::size_t row = 0; row < columns.size(); ++row) {
    for (const int column : columns[row]) {
      const auto [first, second] = std::minmax(step_of[row], step_of[column]);
      entries_[first].push_back({second, columns_.size()});
      columns_.push_back(column);
    }
    row_starts_.push_back(columns_.size());
  }
  find_supernodes();
}

// A column of the factor has the rows of the matrix's column, and those of its children in the elimination
// tree. A supernode's parent is its first row below.
void SparseCholesky::find_supernodes() {
  const int size = static_cast<int>(order_.size());
  std::vector<std::vector<int>> children(size);
  std::vector<int> seen_at(size, -1);
  for (int step = 0; step < size; ++step) {
    std::vector<int> below;
    const auto include = [&](int row) {
      if (row > step && std::exchange(seen_at[row], step) != step) below.push_back(row);
    };
    for (const int child : children[step]) std::ranges::for_each(supernodes_[child].below, include);
    for (const Entry& entry : entries_[step]) include(entry.row);
    const int last = static_cast<int>(supernodes_.size()) - 1;
    if (!children[step].empty() && children[step].back() == last &&
        supernodes_[last].below.size() == below.size() + 1) {
      Supernode& node = supernodes_[last];
      ++node.width;
      node.below.erase(node.below.begin());
      node.children.insert(node.children.end(), children[step].begin(), children[step].end() - 1);
    } else {
      std::ranges::sort(below);
      supernodes_.push_back({step, 1, std::move(below), std::move(children[step])});
    }
    if (const std::vector<int>& rest = supernodes_.back().below; !rest.empty())
      children[rest.front()].push_back(static_cast<int>(supernodes_.size()) - 1);
  }
}

std::size_t SparseCholesky::index_of(int row, int column) const {
  const int* first = columns_.data();
  return std::lower_bound(first + row_starts_[row], first + row_starts_[row + 1], column) - first;
}

std::optional<std::vector<double>> SparseCholesky::solve(std::span<const double> values,
                                                         std::span<const double> rhs, double damping) const {
  Factor factor(*this, rhs);
  for (int index = 0; index < std::ssize(supernodes_); ++index) {
    if (!factor.eliminate(index, values, damping)) return std::nullopt;
  }
  return factor.substitute_backwards();
}

}  // namespace pixmoor
