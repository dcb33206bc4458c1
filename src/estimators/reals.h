// A vector of doubles that reads like one double, so that the formulas of lens_models.h apply to it. It is
// included once for each of Highway's targets.
#if defined(PIXMOOR_REALS) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_REALS
#undef PIXMOOR_REALS
#else
#define PIXMOOR_REALS
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "base/linear_algebra.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::reals {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
using Mask = hn::Mask<Doubles>;

inline constexpr int lanes = hn::MaxLanes(Doubles());

struct Real {
  Real() = default;
  HWY_INLINE Real(hn::Vec<Doubles> given) : values(given) {}
  HWY_INLINE Real(double value) : values(hn::Set(Doubles(), value)) {}

  hn::Vec<Doubles> values;
};

HWY_INLINE Real load(const double& first) { return hn::LoadU(Doubles(), &first); }
HWY_INLINE void store(Real a, double& first) { hn::StoreU(a.values, Doubles(), &first); }
HWY_INLINE double sum_of(Real a) { return hn::GetLane(hn::SumOfLanes(Doubles(), a.values)); }

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.values, b.values); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.values, b.values); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.values, b.values); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.values, b.values); }
HWY_INLINE Real operator-(Real a) { return hn::Neg(a.values); }
HWY_INLINE Mask operator<(Real a, Real b) { return hn::Lt(a.values, b.values); }
HWY_INLINE bool all_of(Mask mask) { return hn::AllTrue(Doubles(), mask); }
HWY_INLINE Real choose(Mask mask, Real a, Real b) { return hn::IfThenElse(mask, a.values, b.values); }

HWY_INLINE Real min(Real a, Real b) { return hn::Min(a.values, b.values); }
HWY_INLINE Real max(Real a, Real b) { return hn::Max(a.values, b.values); }
HWY_INLINE Real abs(Real a) { return hn::Abs(a.values); }
HWY_INLINE Real sqrt(Real a) { return hn::Sqrt(a.values); }
HWY_INLINE Real log(Real a) { return hn::Log(Doubles(), a.values); }
HWY_INLINE Real tan(Real a) { return Real(hn::Sin(Doubles(), a.values)) / hn::Cos(Doubles(), a.values); }

/// atan2(s, z) for s > 0.
HWY_INLINE Real angle_from_axis(Real s, Real z) {
  const Real acute = hn::Atan(Doubles(), (s / abs(z)).values);
  return choose(z < 0, pi - acute, acute);
}

struct Real2 {
  Real x, y;
};

struct Real3 {
  Real x, y, z;
};

HWY_INLINE Real2 operator+(const Real2& a, const Real2& b) { return {a.x + b.x, a.y + b.y}; }
HWY_INLINE Real2 operator-(const Real2& a, const Real2& b) { return {a.x - b.x, a.y - b.y}; }
HWY_INLINE Real2 operator*(const Real2& a, Real factor) { return {a.x * factor, a.y * factor}; }
HWY_INLINE Real3 operator*(const Real3& a, Real factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
HWY_INLINE Real dot(const Real2& a, const Real2& b) { return a.x * b.x + a.y * b.y; }
HWY_INLINE Real dot(const Real3& a, const Real3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HWY_INLINE Real3 operator*(const Matrix3& matrix, const Real3& a) {
  const std::array<double, 9>& m = matrix.values;
  return {dot(Real3{m[0], m[1], m[2]}, a), dot(Real3{m[3], m[4], m[5]}, a), dot(Real3{m[6], m[7], m[8]}, a)};
}

}  // namespace pixmoor::HWY_NAMESPACE::reals
HWY_AFTER_NAMESPACE();

#endif
