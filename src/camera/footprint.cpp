#include "camera/footprint.h"

#include <algorithm>

#include "base/parallel.h"

namespace pixmoor {

Point within_circle(const Camera& camera, Point on_frame) {
  const Point centre = camera.centre();
  const double share = camera.usable_radius() / std::sqrt(squared_distance(on_frame, centre));
  return share < 1 ? Point{std::lerp(centre.x, on_frame.x, share), std::lerp(centre.y, on_frame.y, share)}
                   : on_frame;
}

std::vector<Vector3> outline_of(const WarpMap& map) {
  const Camera& camera = map.camera;
  constexpr int steps = 64;
  std::vector<Vector3> rays;
  rays.reserve(std::size_t{4} * (steps + 1));
  for (int i = 0; i <= steps; ++i) {
    const double x = camera.width * (1.0 * i / steps) - 0.5;
    const double y = camera.height * (1.0 * i / steps) - 0.5;
    for (const Point pixel :
         {Point{x, -0.5}, Point{x, camera.height - 0.5}, Point{-0.5, y}, Point{camera.width - 0.5, y}}) {
      rays.push_back(map.ray(within_circle(camera, pixel)));
    }
  }
  return rays;
}

AngularBox footprint_of(const WarpMap& map) {
  const double middle = longitude_of(map.camera.axis());
  // Inverse trigonometry is slow, so the outermost rays are found by keys that are monotonic in the angles.
  const double sine = std::sin(middle);
  const double cosine = std::cos(middle);
  const auto longitude_key = [&](Vector3 ray) {
    const double aside = ray.x * cosine - ray.z * sine;
    const double ahead = ray.x * sine + ray.z * cosine;
    return std::copysign(1 - ahead / std::max(1e-300, std::abs(aside) + std::abs(ahead)), aside);
  };
  const auto latitude_key = [](Vector3 ray) { return ray.y * std::abs(ray.y) / dot(ray, ray); };
  const auto longitude = [&](Vector3 ray) {
    return middle + std::remainder(longitude_of(ray) - middle, 2 * pi);
  };
  const std::vector<Vector3> outline = outline_of(map);
  const auto [west, east] = std::ranges::minmax(outline, {}, longitude_key);
  const auto [top, bottom] = std::ranges::minmax(outline, {}, latitude_key);
  AngularBox box{std::min(middle, longitude(west)), std::max(middle, longitude(east)), latitude_of(top),
                 latitude_of(bottom)};
  if (map.sees({0, -1, 0})) box = {-pi, pi, -pi / 2, box.bottom};
  if (map.sees({0, 1, 0})) box = {-pi, pi, box.top, pi / 2};
  return box;
}

std::optional<double> middle_longitude(std::span<const Camera> cameras) {
  std::vector<AngularBox> boxes(cameras.size());
  parallel_for(static_cast<int>(cameras.size()), [&](int i) { boxes[i] = footprint_of({cameras[i]}); });
  // Each interval is repeated over three revolutions, so that a gap across 180 degrees appears in one piece.
  std::vector<std::pair<double, double>> spans;
  for (const AngularBox& box : boxes) {
    for (const double turn : {-2 * pi, 0.0, 2 * pi}) spans.emplace_back(box.west + turn, box.east + turn);
  }
  std::ranges::sort(spans);
  double widest = 1e-9;
  std::optional<double> middle;
  double reached = spans.front().second;
  for (const auto& [west, east] : spans) {
    const double gap_middle = (west + reached) / 2;
    if (west - reached > widest && std::abs(gap_middle) <= pi + 1e-9) {
      widest = west - reached;
      middle = std::remainder(gap_middle + pi, 2 * pi);
    }
    reached = std::max(reached, east);
  }
  return middle;
}

Camera quarter_turned(Camera camera, int quarters) {
  const Matrix3 turn = rotation_about({0, 0, quarters * pi / 2});
  const Vector3 offset = turn.transposed() * Vector3{camera.centre_offset.x, camera.centre_offset.y, 0};
  if (quarters % 2 != 0) std::swap(camera.width, camera.height);
  camera.pose = camera.pose * turn;
  camera.centre_offset = {offset.x, offset.y};
  return camera;
}

}  // namespace pixmoor
