#pragma once

#include <cstdint>
#include <vector>

#include "estimators/two_view/model.h"

namespace pixmoor {

/// Steele, Lea and Flood's SplitMix64. The standard library's distributions differ between systems.
class SeededRandom {
 public:
  explicit SeededRandom(std::uint64_t seed) : state_(seed) {}

  /// A number in [0, count), where `count` is less than 2^32.
  std::size_t below(std::size_t count) {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return (bits >> 32) * count >> 32;
  }

 private:
  std::uint64_t state_;
};

struct RansacOptions {
  double threshold = 0;
  double confidence = 0;
  int max_samples = 0;
};

struct Hypothesis {
  Matrix3 matrix;
  double support = 0;  ///< The sum over the matches of 1 less Tukey's loss; 0 if there is no matrix.
  int inliers = 0;
};

struct RansacResult {
  Hypothesis best;
  int samples = 0;
};

/// The matches must be in random order, so that any run of them is a fair sample.
RansacResult ransac(const TwoViewModel& model, MatchSpan matches, const RansacOptions& options,
                    SeededRandom& random);

/// Refines a rough matrix on the matches near it, which are in random order too.
Matrix3 optimise_locally(const TwoViewModel& model, const Matrix3& start, MatchSpan matches,
                         double threshold);

/// There must be at least one match.
double support_of(const TwoViewModel& model, const Matrix3& matrix, MatchSpan matches, double threshold);

}  // namespace pixmoor
