#pragma once

#include <optional>
#include <span>
#include <vector>

namespace pixmoor {

/// The plan for factorising every symmetric matrix that has one pattern of non-zero entries.
class SparseCholesky {
 public:
  /// `columns` has, for each row, the columns of its entries in ascending order. The last is the diagonal.
  explicit SparseCholesky(std::span<const std::vector<int>> columns);

  std::size_t entry_count() const { return columns_.size(); }
  /// The place of an entry of the pattern among the values.
  std::size_t index_of(int row, int column) const;

  /// Solves with the diagonal scaled by 1 + `damping`. Returns nothing if the matrix is not positive
  /// definite.
  std::optional<std::vector<double>> solve(std::span<const double> values, std::span<const double> rhs,
                                           double damping) const;

 private:
  /// An entry of the lower triangle, in the order of elimination.
  struct Entry {
    int row;
    std::size_t value;
  };
  /// Consecutive columns of the factor that have the same rows below them.
  struct Supernode {
    int first;
    int width;
    std::vector<int> below;
    std::vector<int> children;
  };
  class Factor;

  void find_supernodes();

  std::vector<std::size_t> row_starts_;
  std::vector<int> columns_;
  std::vector<int> order_;                   // the unknown that each step eliminates
  std::vector<std::vector<Entry>> entries_;  // for each step
  std::vector<Supernode> supernodes_;        // children first
};

}  // namespace pixmoor
