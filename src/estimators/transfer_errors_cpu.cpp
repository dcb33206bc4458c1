#include "base/integer_math.h"
#include "estimators/transfer_errors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "estimators/transfer_errors_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "estimators/reals.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace reals {
namespace {

/// A vector of matches under a homography. Errors are multiplied by the depth, which spares a division.
struct Transfer {
  HWY_INLINE Transfer(const Matrix3& homography, const MatchColumns& matches, std::size_t i,
                      double squared_limit)
      : a{load(matches.ax[i]), load(matches.ay[i])}, b{load(matches.bx[i]), load(matches.by[i])} {
    const Real3 mapped = homography * Real3{a.x, a.y, 1};
    const Real2 offset = Real2{mapped.x, mapped.y} - b * mapped.z;
    depth = mapped.z;
    error = dot(offset, offset);
    limit = squared_limit * depth * depth;
    is_near = hn::And(0 < depth, error < limit);
  }

  Real2 a, b;
  Real depth;
  Real error;  ///< Squared, as `limit` is.
  Real limit;
  Mask is_near;
};

TransferCost cost_of(const Matrix3& homography, const MatchColumns& matches, double squared_threshold) {
  // Outliers are only counted, so that models that explain nothing more tie exactly.
  Real cost = 0;
  std::size_t inliers = 0;
  for (std::size_t i = 0; i < matches.ax.size(); i += lanes) {
    const Transfer one(homography, matches, i, squared_threshold);
    cost = cost + choose(one.is_near, one.error / (one.error + one.limit * (1.0 / 9)), 0);
    inliers += hn::CountTrue(Doubles(), one.is_near);
  }
  return {sum_of(cost) + 0.9 * static_cast<double>(matches.ax.size() - inliers), static_cast<int>(inliers)};
}

struct Moments {
  HWY_INLINE Moments() : sum{0, 0}, squares(0) {}

  HWY_INLINE void add(Mask counts, const Real2& point) {
    const Real2 taken{choose(counts, point.x, 0), choose(counts, point.y, 0)};
    sum = sum + taken;
    squares = squares + dot(taken, taken);
  }

  HWY_INLINE Matrix3 normalisation(int count) const {
    const Point mean{sum_of(sum.x) / count, sum_of(sum.y) / count};
    const double scale = 1 / std::sqrt(sum_of(squares) / count - squared_distance(mean, {}));
    return {{scale, 0, -scale * mean.x, 0, scale, -scale * mean.y, 0, 0, 1}};
  }

  Real2 sum;
  Real squares;
};

HWY_INLINE Real2 normalised(const Matrix3& by, const Real2& point, Mask counts) {
  return {choose(counts, by.values[0] * point.x + by.values[2], 0),
          choose(counts, by.values[4] * point.y + by.values[5], 0)};
}

DltSums sums_of(const Matrix3& homography, const MatchColumns& matches, double squared_cutoff) {
  DltSums result;
  Moments in_a;
  Moments in_b;
  for (std::size_t i = 0; i < matches.ax.size(); i += lanes) {
    const Transfer one(homography, matches, i, squared_cutoff);
    result.count += static_cast<int>(hn::CountTrue(Doubles(), one.is_near));
    in_a.add(one.is_near, one.a);
    in_b.add(one.is_near, one.b);
  }
  if (result.count == 0) return result;
  result.from_a = in_a.normalisation(result.count);
  result.from_b = in_b.normalisation(result.count);
  std::array<Real, 24> sums;
  for (Real& sum : sums) sum = 0;
  for (std::size_t i = 0; i < matches.ax.size(); i += lanes) {
    const Transfer one(homography, matches, i, squared_cutoff);
    // Dividing each equation by its depth turns the algebraic error into an approximate geometric one.
    const Real root = one.limit / (one.depth * load(matches.sigmas[i]) * (one.limit + 4 * one.error));
    const Real weight = choose(one.is_near, root * root, 0);
    const Real2 a = normalised(result.from_a, one.a, one.is_near);
    const Real2 b = normalised(result.from_b, one.b, one.is_near);
    const std::array<Real, 6> square{a.x * a.x, a.y * a.x, a.y * a.y, a.x, a.y, 1};
    const std::array<Real, 4> factors{weight, -weight * b.x, -weight * b.y, weight * dot(b, b)};
    for (int block = 0; block < 4; ++block) {
      for (int k = 0; k < 6; ++k) sums[6 * block + k] = sums[6 * block + k] + factors[block] * square[k];
    }
  }
  for (int k = 0; k < 24; ++k) result.blocks[k / 6][k % 6] = sum_of(sums[k]);
  return result;
}

}  // namespace
}  // namespace reals

using reals::cost_of, reals::sums_of;

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(cost_of);
HWY_EXPORT(sums_of);

MatchColumns::MatchColumns(std::span<const Correspondence> matches) {
  constexpr int most_lanes = 8;
  for (std::vector<double>* column : {&ax, &ay, &bx, &by, &sigmas})
    column->resize(round_up(matches.size(), most_lanes), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < matches.size(); ++i) {
    ax[i] = matches[i].a.x;
    ay[i] = matches[i].a.y;
    bx[i] = matches[i].b.x;
    by[i] = matches[i].b.y;
    sigmas[i] = matches[i].sigma;
  }
}

TransferCost transfer_cost(const Matrix3& homography, const MatchColumns& matches, double squared_threshold) {
  return HWY_DYNAMIC_DISPATCH(cost_of)(homography, matches, squared_threshold);
}

DltSums dlt_sums(const Matrix3& homography, const MatchColumns& matches, double squared_cutoff) {
  return HWY_DYNAMIC_DISPATCH(sums_of)(homography, matches, squared_cutoff);
}

}  // namespace pixmoor
#endif
