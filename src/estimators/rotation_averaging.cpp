// Rotation averaging by chordal relaxation (Martinec and Pajdla, "Robust Rotation and Translation Estimation
// in Multiview Reconstruction", CVPR 2007). With R_ab the relative rotation of a pair, it minimises
//   sum of w_ab |R_a R_ab - R_b|^2
// over any 3 x 3 matrices, which is linear and needs no first guess, and then takes the nearest rotations.
// Iteratively reweighted least squares, with a Geman-McClure loss that narrows, discounts false pairs.
#include "estimators/rotation_averaging.h"

#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

/// The rows of the matrices are three separate problems with one system matrix.
class ChordalProblem {
 public:
  ChordalProblem(std::span<const Camera> cameras, std::span<const ControlPoints> pairs)
      : first_unknown_(cameras.size()) {
    std::vector<std::pair<int, int>> edges;
    for (const ControlPoints& pair : pairs) {
      edges.emplace_back(pair.a, pair.b);
      relative.push_back(relative_rotation(cameras[pair.a], cameras[pair.b], pair.points));
    }
    std::vector<int> first_columns;
    for (const int camera : reverse_cuthill_mckee(static_cast<int>(cameras.size()), edges)) {
      first_unknown_[camera] = static_cast<int>(first_columns.size());
      first_columns.insert(first_columns.end(), 3, first_unknown_[camera]);
    }
    for (const auto& [a, b] : edges) terms_.push_back(terms_of(a, b));
    zeros_ = {first_columns, terms_};
  }

  /// The first camera of the heaviest pair fixes the gauge.
  void solve(std::span<const WeightedEdge> edges, std::vector<Camera>& cameras) const {
    NormalEquations equations = zeros_;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      std::array<std::array<double, 6>, 6> block{};
      for (int k = 0; k < 6; ++k) block[k][k] = edges[i].weight;
      for (int k = 0; k < 9; ++k) block[3 + k % 3][k / 3] = -edges[i].weight * relative[i].values[k];
      add_block(equations, terms_[i], block, {});
    }
    const WeightedEdge heaviest = std::ranges::max(edges, {}, &WeightedEdge::weight);
    const int anchor = first_unknown_[heaviest.a];
    for (int k = 0; k < 3; ++k) equations.at(anchor + k, anchor + k) += heaviest.weight;
    std::vector<Matrix3> relaxed(cameras.size());
    for (int row = 0; row < 3; ++row) {
      std::ranges::fill(equations.rhs, 0);
      equations.rhs[anchor + row] = heaviest.weight;
      const std::optional<std::vector<double>> solution = equations.solve();
      if (!solution) return;
      for (std::size_t i = 0; i < cameras.size(); ++i)
        std::copy_n(&(*solution)[first_unknown_[i]], 3, &relaxed[i].values[std::size_t{3} * row]);
    }
    for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i].pose = nearest_rotation(relaxed[i]);
  }

  std::vector<Matrix3> relative;

 private:
  std::vector<Term> terms_of(int a, int b) const {
    std::vector<Term> terms;
    for (int k = 0; k < 3; ++k)
      terms.insert(terms.end(), {{k, first_unknown_[a] + k}, {3 + k, first_unknown_[b] + k}});
    return terms;
  }

  std::vector<int> first_unknown_;
  std::vector<std::vector<Term>> terms_;  // for each pair
  NormalEquations zeros_{0};
};

/// About how far a wrong rotation of a camera moves its picture, in diagonals.
double displacement_by(const Matrix3& error, const Camera& camera) {
  const double swing = length(error.column(2) - Vector3{0, 0, 1}) * camera.focal / camera.diagonal();
  return std::hypot(swing, length(error.column(0) - Vector3{1, 0, 0}) / 4);
}

}  // namespace

std::vector<WeightedEdge> average_rotations(std::vector<Camera>& cameras,
                                            std::span<const ControlPoints> pairs) {
  const ChordalProblem problem(cameras, pairs);
  // A pair's errors are mostly systematic, so its vote grows more slowly than its matches.
  const auto vote = [](const ControlPoints& pair) { return std::sqrt(pair.strength) + 1e-3; };
  std::vector<WeightedEdge> edges;
  for (const ControlPoints& pair : pairs) edges.push_back({pair.a, pair.b, vote(pair)});
  for (const double scale : {0.4, 0.2, 0.1, 0.05, 0.05}) {  // in diagonals
    problem.solve(edges, cameras);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Camera& b = cameras[pairs[i].b];
      const double error =
          displacement_by(b.pose.transposed() * cameras[pairs[i].a].pose * problem.relative[i], b);
      edges[i].weight = vote(pairs[i]) / std::pow(1 + std::pow(std::min(error / scale, 30.0), 2), 2);
    }
  }
  return edges;
}

}  // namespace pixmoor
