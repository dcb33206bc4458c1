// Cubics are solved by Cardano's and Viete's formulas. For higher degrees, the roots of the derivative divide
// the line into monotonic pieces, in which Newton's method is safe (Yuksel, "High-Performance Polynomial Root
// Finding for Graphics", HPG 2022).
#include "estimators/two_view/polynomial.h"

#include <algorithm>
#include <cmath>

#include "base/linear_algebra.h"

namespace pixmoor {
namespace {

/// Newton's method within a bracket, which is halved where a step would leave it.
template <std::size_t Size>
double root_between(const std::array<double, Size>& polynomial,
                    const std::array<double, Size - 1>& derivative, double low, double high, bool rises,
                    double tolerance) {
  double x = (low + high) / 2;
  for (int i = 0; i < 60; ++i) {
    const double value = evaluate(polynomial, x);
    ((value > 0) == rises ? high : low) = x;
    const double next = x - value / evaluate(derivative, x);
    if (!(next >= low && next <= high)) {
      x = (low + high) / 2;
    } else if (std::abs(next - x) < tolerance) {
      return next;
    } else {
      x = next;
    }
  }
  return x;
}

/// The roots between -1 and 1, in ascending order.
template <std::size_t Size>
Roots small_roots(const std::array<double, Size>& polynomial, double tolerance) {
  Roots roots;
  if constexpr (Size == 2) {
    if (std::abs(polynomial[0]) < std::abs(polynomial[1])) roots.add(-polynomial[0] / polynomial[1]);
  } else {
    std::array<double, Size - 1> derivative;
    for (std::size_t i = 1; i < Size; ++i) derivative[i - 1] = polynomial[i] * static_cast<double>(i);
    // The value changes little near a turning point, so a rough one serves.
    Roots ends = small_roots(derivative, 1e-3);
    ends.add(1);
    double low = -1;
    bool was_positive = evaluate(polynomial, low) > 0;
    for (const double high : ends) {
      const bool is_positive = evaluate(polynomial, high) > 0;
      if (is_positive != was_positive)
        roots.add(root_between(polynomial, derivative, low, high, is_positive, tolerance));
      low = high;
      was_positive = is_positive;
    }
  }
  return roots;
}

}  // namespace

Roots cubic_roots(const Polynomial<3>& cubic) {
  // With x = t - shift, it becomes t^3 + 3 p t + 2 q.
  const double shift = cubic[2] / (3 * cubic[3]);
  const double p = cubic[1] / (3 * cubic[3]) - shift * shift;
  const double q = cubic[0] / (2 * cubic[3]) - shift * (1.5 * p + 0.5 * shift * shift);
  const double discriminant = q * q + p * p * p;
  Roots roots;
  if (discriminant > 0) {
    const double u = std::cbrt(-q - std::copysign(std::sqrt(discriminant), q));
    roots.add(u - p / u - shift);
  } else if (p < 0) {
    const double radius = std::sqrt(-p);
    const double angle = std::acos(std::clamp(q / (p * radius), -1.0, 1.0)) / 3;
    for (const double turn : {0.0, 2 * pi / 3, -2 * pi / 3})
      roots.add(2 * radius * std::cos(angle + turn) - shift);
  }
  return roots;
}

// The large roots are the reciprocals of the reversed polynomial's small ones.
Roots real_roots(const Polynomial<10>& polynomial) {
  constexpr double tolerance = 1e-8;
  Roots roots = small_roots(polynomial, tolerance);
  Polynomial<10> reversed;
  std::ranges::reverse_copy(polynomial, reversed.begin());
  for (const double root : small_roots(reversed, tolerance)) roots.add(1 / root);
  return roots;
}

}  // namespace pixmoor
