// Display-referred conversion between colour encodings, as in ITU-R BT.2408. A signal becomes the light that
// a display gives: by the PQ or HLG function of BT.2100, or for ordinary video by BT.1886's power of 2.4.
// Ordinary white and HDR's reference white are both 203 nits. Where the target cannot hold the source's peak,
// each pixel's largest channel is compressed above a knee, as by Reinhard et al. ("Photographic Tone
// Reproduction for Digital Images", 2002). The curve is fixed, so that all cameras and frames still agree.
#include "colour/recoding.h"

#include "base/fail.h"
#include "colour/colour_codes.h"
#include "colour/colour_space.h"
#include "colour/encoding.h"
#include "colour/frame_conversion.h"
#include "colour/hdr_curves.h"
#include "colour/recoding.launch.h"
#include "colour/video_format.h"

namespace pixmoor {
namespace {

constexpr double hlg_system_gamma = 1.2;

double peak_nits(TransferCurve transfer) {
  return transfer == TransferCurve::pq ? 10000 : transfer == TransferCurve::hlg ? 1000 : white_nits;
}

/// From a signal to a share of the brightest light, which for HLG is the scene's.
Curve light_curve(TransferCurve transfer) {
  if (transfer == TransferCurve::pq)
    return Curve([](double signal) { return pq_to_light(signal) / pq_to_light(1); });
  if (transfer == TransferCurve::hlg) return Curve(hlg_to_scene_light);
  return Curve(transfer == TransferCurve::bt709 ? ResponseCurve{2.4, 0} : response_of(transfer));
}

Matrix3 to_xyz(ColourEncoding encoding) {
  if (is_hdr(encoding.transfer) && encoding.primaries == ColourPrimaries::unspecified)
    encoding.primaries = ColourPrimaries::bt2020;
  return ColourSpace({encoding.primaries, TransferCurve::linear}).to_xyz;
}

void append_power(std::vector<float>& tables, double exponent) {
  for (int i = 0; i <= kernels::curve_steps; ++i) {
    const double root = std::max(1.0 * i, 0.5) / kernels::curve_steps;
    tables.push_back(static_cast<float>(std::pow(root, kernels::light_root * exponent)));
  }
}

}  // namespace

ColourRecoder::ColourRecoder(Stream& stream, const ColourEncoding& from, const ColourEncoding& to) {
  const double excess = peak_nits(from.transfer) / peak_nits(to.transfer);
  const Matrix3 matrix = Affine{to_xyz(to), {}}.inverse().matrix * to_xyz(from);
  std::ranges::transform(matrix.values, how_.matrix, [&](double value) { return value * excess; });
  how_.knee = excess > 1 ? 0.5F : 1;
  how_.is_from_hlg = from.transfer == TransferCurve::hlg ? 1 : 0;
  how_.is_to_hlg = to.transfer == TransferCurve::hlg ? 1 : 0;
  std::vector<float> tables = light_curve(from.transfer).table;
  append_power(tables, hlg_system_gamma - 1);
  append_power(tables, 1 / hlg_system_gamma - 1);
  std::ranges::copy(light_curve(to.transfer).inverse(kernels::light_root).table, std::back_inserter(tables));
  tables_ = Buffer<float>(stream, tables);
}

void ColourRecoder::run(Stream& stream, const DeviceArray& pixels) const {
  if (is_cpu(stream)) {
    recode_colours_cpu(how_, tables_.on_cpu(stream).data(), on_cpu(stream, pixels));
    return;
  }
  launch_over(
      stream, pixels.width(), pixels.height(),
      kernels::RecodeColours{tables_, pixels, how_, pixels.width(), pixels.height(), element_pitch(pixels)});
}

FrameRecoder::FrameRecoder(Stream& stream, const VideoFormat& from, const VideoFormat& to) {
  if (from.width != to.width || from.height != to.height)
    fail<InputError>("cannot convert a frame of {} to one of {}, which has another size", describe(from),
                     describe(to));
  ColourEncoding common = from.encoding;
  if (!merge_encoding(common, to.encoding)) colours_.emplace(stream, from.encoding, to.encoding);
  if (colours_ || !have_same_samples(from, to))
    rgb_ = DeviceArray(stream, {from.width, from.height, 3, ElementType::u16});
}

void FrameRecoder::run(Stream& stream, const Frame& source, const Frame& target) const {
  if (rgb_.shape().empty()) {
    move_samples(stream, source, target);
    return;
  }
  to_rgb(stream, source, rgb_);
  if (colours_) colours_->run(stream, rgb_);
  from_rgb(stream, rgb_, target);
}

void convert_frame(Stream& stream, const Frame& source, const Frame& target) {
  require_frame(source, "the source");
  require_frame(target, "the target");
  FrameRecoder(stream, source.format, target.format).run(stream, source, target);
}

}  // namespace pixmoor
