#include "stitch/project/hugin_photometry.h"

#include <algorithm>

namespace pixmoor {
namespace {

constexpr double shoulder_step = 0.4;
/// Least-squares fits of the Empirical Model of Response (Grossberg and Nayar, 2003) to the sRGB curve, with
/// shoulders of 0, 0.4 and so on. They miss by about 3 levels of 255, and the last by 5.
constexpr std::array<std::array<double, 5>, 5> srgb_responses{{{-0.119, -1.089, -0.214, -0.089, -0.020},
                                                               {-1.617, -1.147, -0.274, -0.131, -0.033},
                                                               {-3.454, -1.547, -0.320, -0.163, -0.065},
                                                               {-5.643, -2.555, -0.575, -0.232, -0.081},
                                                               {-8.049, -4.395, -1.522, -0.777, -0.419}}};

std::array<double, 5> response_with(double shoulder) {
  const double place = std::min(shoulder / shoulder_step, srgb_responses.size() - 1.0);
  const std::size_t row = std::min(static_cast<std::size_t>(place), srgb_responses.size() - 2);
  std::array<double, 5> weights{};
  std::ranges::transform(
      srgb_responses[row], srgb_responses[row + 1], weights.begin(),
      [&](double a, double b) { return std::lerp(a, b, place - static_cast<double>(row)); });
  return weights;
}

/// The power of the value that the light follows, at mid-grey.
double exponent_of(const ResponseCurve& curve) { return curve.gamma * 0.5 / (0.5 + curve.offset); }

/// The cubic in r^2 that meets exp(a r^2 + b r^4) at the centre and at three radii.
std::array<double, 3> falloff_polynomial(double a, double b) {
  const auto powers = [](double s) { return Vector3{s, s * s, s * s * s}; };
  const auto change = [&](double s) { return std::expm1(a * s + b * s * s); };
  const Vector3 at{0.25, 0.65, 0.95};
  const Vector3 terms = inverse(Matrix3::from_rows(powers(at.x), powers(at.y), powers(at.z))) *
                        Vector3{change(at.x), change(at.y), change(at.z)};
  return {terms.x, terms.y, terms.z};
}

}  // namespace

HuginPhotometry hugin_photometry_of(const Exposure& exposure, const ResponseCurve& response) {
  const bool is_linear = response.gamma == 1;
  // Hugin is given the sRGB curve, so factors on the light of another curve are raised to keep their effect.
  const double power = is_linear ? 1 : exponent_of({}) / exponent_of(response);
  const auto [red, green, blue] = exposure.gain;
  return {power * std::log2(green),
          {std::pow(green / red, power), std::pow(green / blue, power)},
          falloff_polynomial(power * exposure.vignetting[0], power * exposure.vignetting[1]),
          is_linear ? std::array<double, 5>{} : response_with(response.shoulder),
          is_linear};
}

}  // namespace pixmoor
