// Photographs of a scene whose light is known, by a simulated camera.
#pragma once

#include <random>

#include "synthetic/scene.h"

namespace pixmoor::testing {

inline double srgb_to_light(double value) {
  return value < 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}
inline double light_to_srgb(double light) {
  return light < 0.0031308 ? light * 12.92 : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

/// The linear light that comes from a direction.
using Light = std::function<Vector3(Vector3)>;

/// A painted town, brightened by some stops that depend on the direction.
inline Light town_light(const std::function<double(Vector3)>& stops = [](Vector3) { return 0; }) {
  static const Image town = paint_scene(1536);
  return [stops](Vector3 direction) {
    const Vector3 value = colour_towards(town, direction) * (1 / 255.0);
    return Vector3{srgb_to_light(value.x), srgb_to_light(value.y), srgb_to_light(value.z)} *
           std::exp2(stops(normalized(direction)));
  };
}

struct Shot {
  double stops = 0;
  double contrast = 0;  ///< The strength of the camera's S-curve, from 0 to 1.
  double warmth = 0;    ///< Red gets this share more light, and blue as much less.
  double noise = 0;     ///< In levels.
  bool has_exif = false;
};

inline Photo photograph(const Light& light, const Camera& camera, const Shot& shot = {}) {
  Photo photo{paint_pixels(camera.width, camera.height, [&](int x, int y) {
    // The generator's seed has 32 bits on Windows and 64 on Linux. Reduced first, it gives both the same
    // noise.
    const std::size_t seed =
        std::hash<double>()(x + 1e4 * y + shot.stops / 64 + camera.pose.values[2] / 4096);
    std::minstd_rand random(seed % std::minstd_rand::modulus);
    const auto recorded = [&](double amount) {
      const double value = light_to_srgb(std::clamp(amount * std::exp2(shot.stops), 0.0, 1.0));
      return 255 * std::lerp(value, value * value * (3 - 2 * value), shot.contrast) +
             shot.noise * std::normal_distribution<>()(random);
    };
    const Vector3 seen = light(camera.ray({1.0 * x, 1.0 * y}));
    return Vector3{recorded(seen.x * (1 + shot.warmth)), recorded(seen.y),
                   recorded(seen.z * (1 - shot.warmth))};
  })};
  if (shot.has_exif) photo.metadata.exposure = std::exp2(shot.stops) / 50;
  return photo;
}

}  // namespace pixmoor::testing
