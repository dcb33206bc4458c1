#include "estimators/linear_solvers.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <numeric>

namespace pixmoor {
namespace {

using RowMajor3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

// Beyond this width, in the root mean square, a sparse factorisation is quicker.
constexpr double widest_skyline = 80;

// The newest entries of a row come last and one by one, since a vector cannot be read straight after a part
// of it was written.
inline double dot_product(const double* a, const double* b, int count) {
  using Four = Eigen::Map<const Eigen::Array4d>;
  Eigen::Array4d sums = Eigen::Array4d::Zero();
  int i = 0;
  for (; i + 5 < count; i += 4) sums += Four(a + i) * Four(b + i);
  double sum = sums.sum();
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

std::vector<std::vector<int>> columns_by_row(std::span<const int> first_columns,
                                             std::span<const std::vector<Term>> blocks) {
  std::vector<std::vector<int>> columns(first_columns.size());
  for (const std::vector<Term>& terms : blocks) {
    for (const Term& row : terms) {
      for (const Term& column : terms) {
        if (column.global < first_columns[row.global]) columns[row.global].push_back(column.global);
      }
    }
  }
  for (int row = 0; row < std::ssize(columns); ++row) {
    std::vector<int>& own = columns[row];
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    for (int column = first_columns[row]; column <= row; ++column) own.push_back(column);
  }
  return columns;
}

/// The work of factorising a skyline, in which each column's entries are all multiplied with each other.
double work_per_row(std::span<const int> first_columns) {
  std::vector<int> beginning(first_columns.size());
  for (const int first : first_columns) ++beginning[first];
  double work = 0;
  double height = 0;
  for (const int rows : beginning) {
    height += rows - 1;
    work += height * height;
  }
  return work / static_cast<double>(std::max<std::size_t>(1, first_columns.size()));
}

}  // namespace

NormalEquations::NormalEquations(std::vector<int> first_columns)
    : rhs(first_columns.size()), first_columns_(std::move(first_columns)) {
  make_skyline();
}

NormalEquations::NormalEquations(const std::vector<int>& first_columns,
                                 std::span<const std::vector<Term>> blocks)
    : rhs(first_columns.size()), first_columns_(first_columns) {
  for (const std::vector<Term>& terms : blocks) {
    if (terms.empty()) continue;
    const int first = std::ranges::min(terms, {}, &Term::global).global;
    for (const Term& term : terms) first_columns_[term.global] = std::min(first_columns_[term.global], first);
  }
  if (work_per_row(first_columns_) <= widest_skyline * widest_skyline) {
    make_skyline();
  } else {
    sparse_ = std::make_shared<SparseCholesky>(columns_by_row(first_columns, blocks));
    matrix_.resize(sparse_->entry_count());
  }
}

void NormalEquations::make_skyline() {
  starts_.resize(rhs.size() + 1);
  for (int row = 0; row < size(); ++row) starts_[row + 1] = starts_[row] + row - first_columns_[row] + 1;
  matrix_.resize(starts_.back());
}

// The Cholesky factor has the same skyline as the matrix, so it is computed in a copy of the same storage.
std::optional<std::vector<double>> NormalEquations::solve(double damping) const {
  if (sparse_) return sparse_->solve(matrix_, rhs, damping);
  // The factor's diagonal holds reciprocals, since each entry of a row waits for the one before.
  std::vector<double> factor = matrix_;
  const auto entry = [&](int row, int column) {
    return factor.data() + (starts_[row] + column - first_columns_[row]);
  };
  std::vector<double> solution = rhs;
  for (int row = 0; row < size(); ++row) {
    const int first = first_columns_[row];
    double* own = entry(row, first);
    for (int column = first; column < row; ++column) {
      const int from = std::max(first, first_columns_[column]);
      const double* other = entry(column, from);
      own[column - first] = (own[column - first] - dot_product(own + (from - first), other, column - from)) *
                            other[column - from];
    }
    const int width = row - first;
    const double pivot = own[width] * (1 + damping) - dot_product(own, own, width);
    if (!(pivot > 0)) return std::nullopt;
    own[width] = 1 / std::sqrt(pivot);
    solution[row] = (solution[row] - dot_product(own, &solution[first], width)) * own[width];
  }
  for (int row = size() - 1; row >= 0; --row) {
    const int first = first_columns_[row];
    const double* own = entry(row, first);
    const double value = solution[row] *= own[row - first];
    if (!std::isfinite(value)) return std::nullopt;
    for (int column = first; column < row; ++column) solution[column] -= value * own[column - first];
  }
  return solution;
}

std::vector<int> reverse_cuthill_mckee(int count, std::span<const std::pair<int, int>> edges) {
  std::vector<std::vector<int>> neighbours(count);
  for (const auto& [a, b] : edges) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  // The second search starts where the first ended, at a pseudo-peripheral node.
  for (int search = 0; search < 2; ++search) {
    std::vector<bool> seen(count);
    std::vector<int> found;
    const auto visit = [&](int node) {
      if (!seen[node]) found.push_back(node);
      seen[node] = true;
    };
    for (const int start : order) {
      std::size_t next = found.size();
      for (visit(start); next < found.size(); ++next) std::ranges::for_each(neighbours[found[next]], visit);
    }
    order.assign(found.rbegin(), found.rend());
  }
  return order;
}

void add_outer_product(Matrix3& sum, Vector3 a, Vector3 b, double weight) {
  sum = Matrix3::from_rows(sum.row(0) + b * (a.x * weight), sum.row(1) + b * (a.y * weight),
                           sum.row(2) + b * (a.z * weight));
}

Matrix3 nearest_rotation(const Matrix3& correlation) {
  const Eigen::JacobiSVD<RowMajor3> svd(RowMajor3(correlation.values.data()),
                                        Eigen::ComputeFullU | Eigen::ComputeFullV);
  RowMajor3 left = svd.matrixU();
  if (left.determinant() * svd.matrixV().determinant() < 0) left.col(2) *= -1;
  Matrix3 rotation;
  Eigen::Map<RowMajor3>(rotation.values.data()) = left * svd.matrixV().transpose();
  return rotation;
}

Vector3 smallest_eigenvector(const Matrix3& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(Eigen::Matrix3d(symmetric.values.data()));
  const Eigen::Vector3d least = solver.eigenvectors().col(0);
  return {least.x(), least.y(), least.z()};
}

}  // namespace pixmoor
