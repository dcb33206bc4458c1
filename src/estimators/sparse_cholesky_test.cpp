#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "estimators/linear_solvers.h"

namespace pixmoor::testing {
namespace {

// Scattered neighbours make the skyline wide. The last unknown is shared by all, and the first by none.
TEST(SparseCholesky, GivesWhatAFullMatrixDoes) {
  constexpr int size = 402;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  std::vector<std::vector<Term>> blocks(600);
  for (std::vector<Term>& terms : blocks) {
    const int a = 1 + 2 * static_cast<int>(random() % 200);
    const int b = 1 + 2 * static_cast<int>(random() % 200);
    terms = {{0, a}, {0, b, -1}, {1, a + 1}, {1, b + 1, -1}, {2, size - 1}};
  }
  std::vector<int> diagonal(size);
  std::iota(diagonal.begin(), diagonal.end(), 0);
  std::array both{NormalEquations(diagonal, blocks), NormalEquations(size)};
  for (const std::vector<Term>& terms : blocks) {
    const std::array<std::array<double, 3>, 3> matrix{{{3}, {any(random), 3}, {any(random), any(random), 3}}};
    const std::array rhs{any(random), any(random), any(random)};
    for (NormalEquations& equations : both) add_block(equations, terms, matrix, rhs);
  }
  for (NormalEquations& equations : both) {
    for (int i = 0; i < size; ++i) equations.at(i, i) += 0.1;
    equations.rhs[0] = 1;
  }
  for (const double damping : {0.0, 0.5}) {
    const std::vector<double> sparse = both[0].solve(damping).value();
    const std::vector<double> full = both[1].solve(damping).value();
    for (int i = 0; i < size; ++i) EXPECT_NEAR(sparse[i], full[i], 1e-10);
  }
  both[0].at(7, 7) = -1;
  EXPECT_FALSE(both[0].solve());
}

}  // namespace
}  // namespace pixmoor::testing
