#include "colour/colour_space.h"

#include <lcms2.h>

#include <memory>

#include "base/fail.h"
#include "base/parallel.h"
#include "colour/encoding.h"
#include "colour/hdr_curves.h"
#include "colour/primaries.h"

namespace pixmoor {
namespace {

auto open_profile(std::span<const std::uint8_t> bytes) {
  return std::unique_ptr<void, decltype(&cmsCloseProfile)>(
      bytes.empty() ? nullptr : cmsOpenProfileFromMem(bytes.data(), bytes.size()), cmsCloseProfile);
}

Matrix3 diagonal(Vector3 values) { return {{values.x, 0, 0, 0, values.y, 0, 0, 0, values.z}}; }

Matrix3 matrix_of(ColourPrimaries primaries) {
  const Chromaticities xy = chromaticities_of(primaries);
  const auto xyz = [&](int i) {
    return Vector3{xy[i][0] / xy[i][1], 1, (1 - xy[i][0] - xy[i][1]) / xy[i][1]};
  };
  const Matrix3 columns = Matrix3::from_rows(xyz(0), xyz(1), xyz(2)).transposed();
  // Bradford's chromatic adaptation, which ICC profiles use.
  constexpr Matrix3 cones{{0.8951, 0.2664, -0.1614, -0.7502, 1.7135, 0.0367, 0.0389, -0.0685, 1.0296}};
  const Matrix3 adaptation = inverse(cones) * diagonal(cones * Vector3{cmsD50X, cmsD50Y, cmsD50Z}) *
                             inverse(diagonal(cones * xyz(3))) * cones;
  return adaptation * columns * diagonal(inverse(columns) * xyz(3));
}

Curve curve_of(TransferCurve transfer) {
  if (transfer == TransferCurve::pq) return Curve(pq_to_light);
  if (transfer != TransferCurve::hlg) return Curve(response_of(transfer));
  return Curve(
      [](double signal) { return hlg_to_scene_light(signal) / hlg_to_scene_light(hlg_white_signal); });
}

bool are_alike(const Curve& a, const Curve& b) {
  // Roots of light count about as values do, and this is a level of them.
  return std::ranges::equal(a.table, b.table,
                            [](float x, float y) { return std::abs(std::sqrt(x) - std::sqrt(y)) < 0.004F; });
}

}  // namespace

Curve::Curve(const std::function<double(double)>& function) : table(kernels::curve_steps + 1) {
  float last = 0;
  for (int i = 0; i <= kernels::curve_steps; ++i)
    table[i] = last = std::max(last, static_cast<float>(function(1.0 * i / kernels::curve_steps)));
}

Curve::Curve(const ResponseCurve& response)
    : Curve([kernel = to_kernel_response(response)](double x) {
        return kernels::to_linear(kernel, static_cast<float>(x));
      }) {}

Curve Curve::inverse(double root) const {
  return Curve([&](double x) {
    const double light = white() * std::pow(x, root);
    const auto above = std::lower_bound(table.begin() + 1, table.end() - 1, light);
    const double within = *above > above[-1] ? (light - above[-1]) / (*above - above[-1]) : 0;
    return (static_cast<double>(above - table.begin() - 1) + within) / kernels::curve_steps;
  });
}

ColourSpace::ColourSpace(const ColourEncoding& encoding) : to_xyz(matrix_of(encoding.primaries)) {
  to_light.fill(curve_of(encoding.transfer));
}

ColourSpace::ColourSpace(std::span<const std::uint8_t> profile, const ColourEncoding& otherwise)
    : ColourSpace(otherwise) {
  const auto opened = open_profile(profile);
  if (!opened) return;
  const bool is_grey = cmsGetColorSpace(opened.get()) == cmsSigGrayData;
  constexpr std::array curve_tags{cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr std::array colour_tags{cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag};
  ColourSpace own = *this;
  for (int c = 0; c < 3; ++c) {
    const auto* curve = static_cast<const cmsToneCurve*>(
        cmsReadTag(opened.get(), is_grey ? cmsSigGrayTRCTag : curve_tags[c]));
    const auto* colour = static_cast<const cmsCIEXYZ*>(cmsReadTag(opened.get(), colour_tags[c]));
    if (curve == nullptr || (!is_grey && colour == nullptr)) {
      needs_profile = cmsGetColorSpace(opened.get()) == cmsSigRgbData &&
                      cmsIsCLUT(opened.get(), INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) != 0;
      return;
    }
    own.to_light[c] = Curve([&](double x) { return cmsEvalToneCurveFloat(curve, static_cast<float>(x)); });
    for (int row = 0; row < 3 && !is_grey; ++row)
      own.to_xyz.values[3 * row + c] = std::array{colour->X, colour->Y, colour->Z}[row];
  }
  const auto is_sensible = [](const Curve& curve) {
    return curve(0.5) > 1e-3 && curve(0.5) < 0.9 && curve.white() < 2;
  };
  if (std::abs(own.to_xyz.determinant()) > 1e-3 && std::ranges::all_of(own.to_light, is_sensible))
    *this = std::move(own);
}

ResponseCurve ColourSpace::response() const {
  for (const TransferCurve transfer :
       {TransferCurve::srgb, TransferCurve::linear, TransferCurve::gamma22, TransferCurve::bt709}) {
    if (are_alike(to_light[1], curve_of(transfer))) return response_of(transfer);
  }
  return {std::clamp(-std::log2(to_light[1](0.5) / to_light[1].white()), 1.0, 4.0), 0};
}

bool have_like_curves(const ColourSpace& a, const ColourSpace& b) {
  return !a.needs_profile && !b.needs_profile && std::ranges::equal(a.to_light, b.to_light, are_alike);
}

bool have_like_primaries(const ColourSpace& a, const ColourSpace& b) {
  return !a.needs_profile && !b.needs_profile &&
         std::ranges::equal(a.to_xyz.values, b.to_xyz.values,
                            [](double x, double y) { return std::abs(x - y) < 0.003; });
}

ColourPrimaries primaries_holding(std::span<const ColourSpace* const> spaces) {
  using enum ColourPrimaries;
  for (const ColourPrimaries primaries : {bt709, display_p3, adobe_rgb, bt2020}) {
    const Matrix3 from_xyz = inverse(matrix_of(primaries));
    const auto is_held = [&](const ColourSpace* space) {
      return !space->needs_profile && std::ranges::min((from_xyz * space->to_xyz).values) > -0.005;
    };
    if (std::ranges::all_of(spaces, is_held)) return primaries;
  }
  return prophoto;
}

Image convert_by_profiles(const Image& image, std::span<const std::uint8_t> from,
                          std::span<const std::uint8_t> to) {
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(open_profile(from).get(),
                         image.shape().type == ElementType::u8 ? TYPE_RGB_8 : TYPE_RGB_16,
                         open_profile(to).get(), TYPE_RGB_16, INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOCACHE),
      cmsDeleteTransform);
  if (!transform) fail<InputError>("its colour profile is damaged");
  Image result({image.width(), image.height(), 3, ElementType::u16});
  parallel_for(image.height(),
               [&](int y) { cmsDoTransform(transform.get(), image.row(y), result.row(y), image.width()); });
  return result;
}

}  // namespace pixmoor
