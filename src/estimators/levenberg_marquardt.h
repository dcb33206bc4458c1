// The Levenberg-Marquardt loop (Marquardt, "An Algorithm for Least-Squares Estimation of Nonlinear
// Parameters", 1963). Each step solves (J'WJ + damping * diag(J'WJ)) step = -J'W r. A step that lowers the
// cost is taken and lowers the damping; any other is dropped and raises it.
#pragma once

#include "estimators/linear_solvers.h"

namespace pixmoor {

struct LmOptions {
  int max_iterations = 60;
  double tolerance = 1e-6;     ///< It stops when a step changes the cost by less than this fraction,
  double sufficient_cost = 0;  ///< or when the cost is no more than this,
  double max_damping = 1e4;    ///< or when even a step with this damping fails.
  double initial_damping = 1e-8;
  double min_damping = 1e-10;
  double damping_decrease = 10;
  double damping_increase = 30;
};

/// A problem's cost and its normal equations, at one point.
struct Linearisation {
  NormalEquations equations;
  double cost = 0;
  double data_cost = 0;  ///< The part of the cost that is not due to priors.
};

struct LmSummary {
  int iterations = 0;
  double initial_cost = 0;
  double final_cost = 0;
  double final_data_cost = 0;
};

/// Improves `state` in place. `linearise(state)` returns a Linearisation or its like, and `retract(state,
/// step)` the state after a step, which need not be a plain sum.
template <class State, class Linearise, class Retract>
LmSummary levenberg_marquardt(State& state, const Linearise& linearise, const Retract& retract,
                              const LmOptions& options = {}) {
  auto current = linearise(state);
  const double initial_cost = current.cost;
  double damping = options.initial_damping;
  int iterations = 0;
  while (iterations < options.max_iterations && damping < options.max_damping &&
         current.cost > options.sufficient_cost) {
    ++iterations;
    if (const std::optional<std::vector<double>> step = current.equations.solve(damping)) {
      State moved = retract(state, *step);
      auto next = linearise(moved);
      const double gain = current.cost - next.cost;
      if (gain > 0) {
        state = std::move(moved);
        current = std::move(next);
        damping = std::max(damping / options.damping_decrease, options.min_damping);
      }
      if (std::abs(gain) < options.tolerance * current.cost) break;
      if (gain > 0) continue;
    }
    damping *= options.damping_increase;
  }
  return {iterations, initial_cost, current.cost, current.data_cost};
}

}  // namespace pixmoor
