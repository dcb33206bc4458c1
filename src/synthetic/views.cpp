// Renders the photos that known cameras would take of an equirectangular scene.
#include <fmt/format.h>

#include "base/parallel.h"
#include "camera/footprint.h"
#include "pixmoor/samples.h"
#include "synthetic/scene.h"

namespace pixmoor {
namespace {

// The four weights of Catmull-Rom interpolation at the fraction t.
std::array<double, 4> cubic_weights(double t) {
  return {t * (t * (1 - 0.5 * t) - 0.5), 1 + t * t * (1.5 * t - 2.5), t * (0.5 + t * (2 - 1.5 * t)),
          0.5 * t * t * (t - 1)};
}

double apply_exposure(double srgb, double factor) {
  const double light =
      factor * (srgb > 10.31 ? std::pow((srgb / 255 + 0.055) / 1.055, 2.4) : srgb / 255 / 12.92);
  return 255 * (light > 0.0031308 ? 1.055 * std::pow(light, 1 / 2.4) - 0.055 : 12.92 * light);
}

}  // namespace

Vector3 colour_towards(const Image& sphere, Vector3 direction) {
  const double x = (longitude_of(direction) / (2 * pi) + 0.5) * sphere.width() - 0.5;
  const double y = (latitude_of(direction) / pi + 0.5) * sphere.height() - 0.5;
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const std::array<double, 4> across = cubic_weights(x - left);
  const std::array<double, 4> down = cubic_weights(y - top);
  Vector3 sum;
  for (int i = 0; i < 4; ++i) {
    const std::uint8_t* row = sphere.row(std::clamp(top + i - 1, 0, sphere.height() - 1));
    for (int k = 0; k < 4; ++k) {
      const std::uint8_t* pixel = row + 3 * ((left + k - 1 + sphere.width()) % sphere.width());
      sum = sum + Vector3{1.0 * pixel[0], 1.0 * pixel[1], 1.0 * pixel[2]} * (across[k] * down[i]);
    }
  }
  return sum;
}

Image paint_pixels(int width, int height, const std::function<Vector3(int, int)>& colour_at) {
  Image image({width, height, 3});
  parallel_for(height, [&](int y) {
    std::uint8_t* out = image.row(y);
    for (int x = 0; x < width; ++x) {
      const Vector3 colour = colour_at(x, y);
      for (const double value : {colour.x, colour.y, colour.z}) {
        *out++ = static_cast<std::uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
      }
    }
  });
  return image;
}

Image render_view(const Image& sphere, const Camera& camera, double exposure, double falloff) {
  return paint_pixels(camera.width, camera.height, [&](int x, int y) {
    const Point pixel{1.0 * x, 1.0 * y};
    const Vector3 colour = colour_towards(sphere, camera.ray(pixel));
    const double factor =
        exposure * (1 - falloff * squared_distance(pixel, camera.centre()) / camera.squared_half_diagonal());
    return factor == 1 ? colour
                       : Vector3{apply_exposure(colour.x, factor), apply_exposure(colour.y, factor),
                                 apply_exposure(colour.z, factor)};
  });
}

Matrix3 rotation_from(double yaw, double pitch, double roll) {
  return rotation_about({0, radians(yaw), 0}) * rotation_about({radians(pitch), 0, 0}) *
         rotation_about({0, 0, radians(roll)});
}

std::vector<Camera> sweep(const Camera& first, int count, double step) {
  std::vector<Camera> cameras(count, first);
  for (int i = 0; i < count; ++i) {
    cameras[i].pose = rotation_from(i * step, 2 * std::sin(2.4 * i), std::sin(4.1 * i)) * first.pose;
  }
  return cameras;
}

std::vector<Image> sample_photos() {
  const Image scene = paint_scene(4096);
  std::vector<Image> photos;
  for (const Camera& camera : sweep({800, 600, 650}, 9, 40))
    photos.push_back(
        render_view(scene, camera, 0.92 + 0.08 * std::sin(1.7 * static_cast<double>(photos.size()))));
  return photos;
}

std::vector<Photo> render_views(const Image& sphere, const std::vector<Camera>& cameras) {
  std::vector<Photo> photos;
  photos.reserve(cameras.size());
  for (const Camera& camera : cameras) {
    photos.push_back({render_view(sphere, camera), fmt::format("view-{:02}", photos.size())});
  }
  return photos;
}

}  // namespace pixmoor
