// Display-referred conversion of HDR to SDR. The signal becomes light by the PQ or HLG function of ITU-R
// BT.2100, with the reference white of BT.2408 as 1. The primaries become those of BT.709 by the matrix of
// BT.2407. Above a knee, each pixel's largest channel is compressed as by Reinhard et al. ("Photographic Tone
// Reproduction for Digital Images", 2002). The curve is fixed, so that all frames of a video still agree.
#include "stitch/clip/tone_mapping.h"

#include <algorithm>
#include <limits>

#include "base/linear_algebra.h"
#include "base/parallel.h"
#include "colour/hdr_curves.h"

namespace pixmoor {
namespace {

constexpr double hlg_peak_nits = 1000;
constexpr double knee = 0.5;
constexpr Matrix3 bt2020_to_bt709{
    {1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187}};
constexpr Vector3 bt2020_luminance{0.2627, 0.6780, 0.0593};

/// A function from 0 to 1, at a finer step than video of 10 bits has.
class Table {
 public:
  explicit Table(double (*function)(double)) {
    for (int i = 0; i <= steps; ++i) values_[i] = static_cast<float>(function(1.0 * i / steps));
  }
  double operator()(double x) const {
    return values_[(static_cast<int>(std::clamp(x, 0.0, 1.0) * 2 * steps) + 1) / 2];
  }

 private:
  static constexpr int steps = 4095;
  std::array<float, steps + 1> values_{};
};

// These two take square roots, which spaces their tables more finely near black.
double hlg_display_gain(double root) { return hlg_peak_nits / white_nits * std::pow(root * root, 0.2); }
double srgb_signal(double root) {
  return root * root < 0.0031308 ? 12.92 * root * root : 1.055 * std::pow(root * root, 1 / 2.4) - 0.055;
}

template <class Sample>
void convert(const Image& picture, const ColourEncoding& encoding) {
  constexpr double full = std::numeric_limits<Sample>::max();
  const bool is_hlg = encoding.transfer == TransferCurve::hlg;
  const Table to_light(is_hlg ? hlg_to_scene_light : pq_to_light);
  const Table display_gain(hlg_display_gain);
  const Table to_signal(srgb_signal);
  const Matrix3 to_bt709 = encoding.primaries == ColourPrimaries::bt709 ? Matrix3() : bt2020_to_bt709;
  parallel_for(picture.height(), [&](int y) {
    auto* pixel = picture.row<Sample>(y);
    for (int x = 0; x < picture.width(); ++x) {
      Vector3 light{to_light(pixel[0] / full), to_light(pixel[1] / full), to_light(pixel[2] / full)};
      if (is_hlg) light = light * display_gain(std::sqrt(dot(light, bt2020_luminance)));
      light = to_bt709 * light;
      if (const double top = std::max({light.x, light.y, light.z}); top > knee)
        light = light * ((knee + (1 - knee) * (top - knee) / (top - knee + 1 - knee)) / top);
      for (const double channel : {light.x, light.y, light.z})
        *pixel++ = static_cast<Sample>(std::lround(full * to_signal(std::sqrt(std::max(0.0, channel)))));
    }
  });
}

}  // namespace

void tone_map_to_srgb(const Image& picture, const ColourEncoding& encoding) {
  picture.shape().type == ElementType::u8 ? convert<std::uint8_t>(picture, encoding)
                                          : convert<std::uint16_t>(picture, encoding);
}

}  // namespace pixmoor
