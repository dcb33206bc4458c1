#include "geometry/solvers.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace pixmoor {
namespace {

using RowMajor3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

}  // namespace

std::optional<std::vector<double>> NormalEquations::solve(double damping) const {
  // Eigen is column-major, so our lower triangle is its upper.
  Eigen::MatrixXd damped = Eigen::Map<const Eigen::MatrixXd>(matrix.data(), size, size);
  damped.diagonal() *= 1 + damping;
  const Eigen::LLT<Eigen::MatrixXd, Eigen::Upper> cholesky(damped);
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  const Eigen::VectorXd solution = cholesky.solve(Eigen::Map<const Eigen::VectorXd>(right.data(), size));
  if (!solution.allFinite()) return std::nullopt;
  return std::vector<double>(solution.begin(), solution.end());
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

Vector3 least_eigenvector(const Matrix3& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(Eigen::Matrix3d(symmetric.values.data()));
  const Eigen::Vector3d least = solver.eigenvectors().col(0);
  return {least.x(), least.y(), least.z()};
}

}  // namespace pixmoor
