// The few decompositions that geometry needs. Eigen stays behind this header.
#pragma once

#include <optional>
#include <vector>

#include "geometry/linear.h"

namespace pixmoor {

/// The normal equations of a linear least-squares problem.
struct NormalEquations {
  explicit NormalEquations(int unknowns)
      : size(unknowns), matrix(static_cast<std::size_t>(unknowns) * unknowns), right(unknowns) {}

  double& at(int row, int column) { return matrix[static_cast<std::size_t>(row) * size + column]; }
  /// Reads the lower triangle, whose diagonal it first raises by the share `damping`. Empty if it is
  /// singular.
  std::optional<std::vector<double>> solve(double damping = 0) const;

  int size;
  std::vector<double> matrix;
  std::vector<double> right;
};

/// Adds weight * a * transpose(b).
void add_outer_product(Matrix3& sum, Vector3 a, Vector3 b, double weight = 1);

/// The rotation R that best takes each b to its a, from the sum of their outer products.
Matrix3 nearest_rotation(const Matrix3& correlation);

/// The unit eigenvector of a symmetric matrix's smallest eigenvalue.
Vector3 least_eigenvector(const Matrix3& symmetric);

}  // namespace pixmoor
