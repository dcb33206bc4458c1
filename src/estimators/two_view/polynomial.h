// Small polynomials of one variable, and their real roots.
#pragma once

#include <array>
#include <cstddef>

namespace pixmoor {

/// The coefficients, from the constant up.
template <std::size_t Degree>
using Polynomial = std::array<double, Degree + 1>;

template <std::size_t Size>
double evaluate(const std::array<double, Size>& polynomial, double x) {
  double value = polynomial[Size - 1];
  for (std::size_t i = Size - 1; i-- > 0;) value = value * x + polynomial[i];
  return value;
}

template <std::size_t A, std::size_t B>
std::array<double, A + B - 1> multiply(const std::array<double, A>& a, const std::array<double, B>& b) {
  std::array<double, A + B - 1> product{};
  for (std::size_t i = 0; i < A; ++i) {
    for (std::size_t j = 0; j < B; ++j) product[i + j] += a[i] * b[j];
  }
  return product;
}

/// A list that needs no allocation, since a solver makes thousands.
class Roots {
 public:
  void add(double root) {
    if (count_ < values_.size()) values_[count_++] = root;
  }
  const double* begin() const { return values_.data(); }
  const double* end() const { return values_.data() + count_; }

 private:
  std::array<double, 10> values_{};
  std::size_t count_ = 0;
};

/// The leading coefficient must not be 0.
Roots cubic_roots(const Polynomial<3>& cubic);
/// The roots at which the sign changes.
Roots real_roots(const Polynomial<10>& polynomial);

}  // namespace pixmoor
