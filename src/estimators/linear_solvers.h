// The few decompositions that geometry needs. Eigen stays behind this header.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/linear_algebra.h"
#include "estimators/sparse_cholesky.h"

namespace pixmoor {

/// Maps an unknown of one block's small system to an unknown of the whole system, with a sign.
struct Term {
  int local;
  int global;
  double sign = 1;
};

/// The normal equations of a linear least-squares problem, in skyline (envelope) storage: each row of the
/// lower triangle is kept from its first non-zero column to the diagonal. Banded systems therefore solve
/// quickly.
class NormalEquations {
 public:
  /// Makes a dense system.
  explicit NormalEquations(int unknowns) : NormalEquations(std::vector<int>(unknowns)) {}
  /// `first_columns` gives the skyline: for each row, the first column that may be non-zero.
  explicit NormalEquations(std::vector<int> first_columns);
  /// Also has the entries between every two unknowns of each block. If that makes the skyline wide, only
  /// these entries are stored. Copies share the plan for their factorisation, which is slow to make.
  NormalEquations(const std::vector<int>& first_columns, std::span<const std::vector<Term>> blocks);

  int size() const { return static_cast<int>(rhs.size()); }
  /// `column` is at most `row`. The entries of consecutive columns are adjacent.
  double& at(int row, int column) {
    return matrix_[sparse_ ? sparse_->index_of(row, column) : starts_[row] + column - first_columns_[row]];
  }
  /// Solves by Cholesky factorisation, with the diagonal scaled by 1 + `damping` as in Levenberg-Marquardt.
  /// Returns nothing if the matrix is not positive definite.
  std::optional<std::vector<double>> solve(double damping = 0) const;

  std::vector<double> rhs;

 private:
  void make_skyline();

  std::vector<int> first_columns_;
  std::vector<std::size_t> starts_;
  std::vector<double> matrix_;
  std::shared_ptr<const SparseCholesky> sparse_;
};

/// Accumulates one block's normal equations into the whole system. Only the lower triangle of `matrix` is
/// read.
template <std::size_t Size>
void add_block(NormalEquations& equations, std::span<const Term> terms,
               const std::array<std::array<double, Size>, Size>& matrix,
               const std::array<double, Size>& rhs) {
  for (const Term& row : terms) {
    equations.rhs[row.global] += row.sign * rhs[row.local];
    for (const Term& column : terms) {
      if (column.global > row.global) continue;
      equations.at(row.global, column.global) +=
          row.sign * column.sign *
          matrix[std::max(row.local, column.local)][std::min(row.local, column.local)];
    }
  }
}

/// Orders a graph's nodes so that its matrix has a narrow band, by reversed breadth-first search (Cuthill and
/// McKee, "Reducing the Bandwidth of Sparse Symmetric Matrices", 1969). Neighbours are not sorted by degree.
std::vector<int> reverse_cuthill_mckee(int count, std::span<const std::pair<int, int>> edges);

/// Adds weight * a * transpose(b).
void add_outer_product(Matrix3& sum, Vector3 a, Vector3 b, double weight = 1);

/// Solves the orthogonal Procrustes problem by SVD: the rotation that best takes each b to its a, given the
/// sum of a * transpose(b).
Matrix3 nearest_rotation(const Matrix3& correlation);

/// The unit eigenvector of a symmetric matrix's smallest eigenvalue.
Vector3 smallest_eigenvector(const Matrix3& symmetric);

}  // namespace pixmoor
