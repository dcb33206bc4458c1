// Each rim is unrolled to a straight band by a polar transform. So every feature is spent on the overlap, and
// none describes the dark edge.
#include "stitch/matching/rim_matching.h"

#include "base/fail.h"
#include "base/warn.h"
#include "estimators/fisheye_rotation.h"
#include "imgproc/geometry/shrink.h"
#include "io/natural_order.h"
#include "pixmoor/imgproc.h"
#include "stitch/matching/photo_features.h"
#include "stitch/matching/verification.h"
#include "stitch/views/overlap_agreement.h"

namespace pixmoor {
namespace {

/// Columns run round the circle, and rows inwards from its edge.
class Band {
 public:
  explicit Band(const Camera& camera)
      : camera_(camera), step_(std::max(1.0, camera.circle_radius / max_radius)) {}

  Point in_photo(Point pixel) const {
    const double angle = pixel.x * step_ / (middle_share * camera_.circle_radius);
    const double radius = camera_.circle_radius - pixel.y * step_;
    return {camera_.centre().x + radius * std::cos(angle), camera_.centre().y + radius * std::sin(angle)};
  }
  double step() const { return step_; }

  DeviceArray unroll(Stream& stream, const DeviceArray& photo) const {
    const auto in_steps = [&](double pixels) {
      return std::max(1, static_cast<int>(std::lround(pixels / step_)));
    };
    const Shape shrunk{in_steps(photo.width()), in_steps(photo.height()), photo.channels() == 1 ? 1 : 3,
                       photo.shape().type};
    Image map({in_steps(2 * pi * middle_share * camera_.circle_radius),
               in_steps(depth_share * camera_.circle_radius), 2, ElementType::f32});
    for (int y = 0; y < map.height(); ++y) {
      auto* place = reinterpret_cast<float*>(map.row(y));
      for (int x = 0; x < map.width(); ++x) {
        const Point source = in_photo({1.0 * x, 1.0 * y});
        *place++ = static_cast<float>(rescaled(source.x, 1.0 * shrunk.width / camera_.width));
        *place++ = static_cast<float>(rescaled(source.y, 1.0 * shrunk.height / camera_.height));
      }
    }
    return remap(stream, shrink(stream, photo, shrunk), upload(stream, map),
                 {Interpolation::cubic, Border::replicate});
  }

 private:
  static constexpr double max_radius = 750;
  static constexpr double depth_share = 0.3;    // of the radius; enough for a lens of 220 degrees
  static constexpr double middle_share = 0.93;  // where the band's pixels are square

  const Camera& camera_;
  double step_;  // in the photo's pixels
};

std::vector<Correspondence> match_rims(Stream& stream, const View& a, const View& b,
                                       const PixelSource& pixels) {
  constexpr DetectorOptions detector{5e6, 8000, 0.005F};
  const std::array bands{Band(a.camera), Band(b.camera)};
  std::vector<PhotoFeatures> features;
  for (int i = 0; i < 2; ++i) {
    pixels(i == 0 ? a.photo : b.photo, [&](const DeviceArray& photo) {
      features.push_back(
          detect_features(stream, bands[i].unroll(stream, photo), FeatureKind::sift, detector));
      features[i].keypoints = features[i].features.keypoints(stream);
    });
  }
  std::vector<Correspondence> matches =
      match_photos(stream, features, std::array{FeaturePair{0, 1}}, {.cross_check = true})[0].matches;
  for (Correspondence& match : matches)
    match = {bands[0].in_photo(match.a), bands[1].in_photo(match.b), match.sigma * bands[1].step(),
             match.ambiguity};
  std::erase_if(matches, [&](const Correspondence& match) {
    return !a.camera.contains(match.a) || !b.camera.contains(match.b);
  });
  return matches;
}

TwoViewGeometry assumed_back_to_back(int a, int b, Camera first, Camera second) {
  constexpr int count = 48;
  for (Camera* camera : {&first, &second}) camera->focal = focal_reaching(*camera, radians(95));
  second.pose = rotation_about({0, pi, 0});
  TwoViewGeometry geometry{a, b, {}, {}};
  for (int i = 0; i < count; ++i) {
    const Vector3 ray{std::cos(2 * pi * i / count), std::sin(2 * pi * i / count), 0.05 * (i % 3 - 1)};
    if (!first.sees(ray) || !second.sees(ray)) continue;
    geometry.inliers.push_back(static_cast<int>(geometry.matches.size()));
    geometry.matches.push_back({first.project(ray).value(), second.project(ray).value()});
  }
  return geometry;
}

/// Whether two discs show the same, as those of a stereo camera do.
bool are_alike(const View& a, const View& b) {
  const Point from = a.camera.centre();
  const Point to = b.camera.centre();
  const auto shifted = [&](Point pixel) {
    return std::optional(Point{pixel.x - from.x + to.x, pixel.y - from.y + to.y});
  };
  return total_of(compare_overlap(a.camera, a.hints.preview, b.camera, b.hints.preview, shifted))
             .correlation() > 0.5;
}

std::vector<std::pair<int, int>> pairs_to_try(std::span<const View> views, std::span<const std::string> names,
                                              std::span<const TwoViewGeometry> geometries) {
  const int count = static_cast<int>(views.size());
  std::vector<std::pair<int, int>> pairs;
  std::vector<std::pair<std::string, int>> by_name;
  for (int i = 0; i < count; ++i) {
    if (i > 0 && views[i].photo == views[i - 1].photo) pairs.emplace_back(i - 1, i);
    if (!views[i].is_half && views[i].camera.circle_radius > 0)
      by_name.emplace_back(natural_order_key(names[i]), i);
  }
  std::ranges::sort(by_name);
  const std::vector<std::vector<int>> groups = connected_groups(count, geometries);
  for (std::size_t i = 1; i < by_name.size(); ++i) {
    const auto [a, b] = std::minmax(by_name[i - 1].second, by_name[i].second);
    // Two alone may be joined by a few matches, to which the rims add many.
    const auto joins = [&](const std::vector<int>& group) {
      return group.size() > 2 && std::ranges::binary_search(group, a) && std::ranges::binary_search(group, b);
    };
    if (std::ranges::none_of(groups, joins)) pairs.emplace_back(a, b);
  }
  return pairs;
}

}  // namespace

void join_rims(Stream& stream, std::span<const View> views, std::span<const std::string> names, Lens lens,
               const PixelSource& pixels, std::vector<TwoViewGeometry>& geometries, bool may_assume) {
  for (const auto& [a, b] : pairs_to_try(views, names, geometries)) {
    if (views[a].is_half && are_alike(views[a], views[b]))
      fail<NoAnswerError>("{}: its two discs show the same view, as a stereo camera's do", names[a]);
    TwoViewGeometry rims{a, b, match_rims(stream, views[a], views[b], pixels), {}};
    verify(rims, views[a], views[b], lens);
    const auto is_same_pair = [&](const TwoViewGeometry& pair) {
      return std::minmax(pair.a, pair.b) == std::minmax(rims.a, rims.b);
    };
    const auto known = std::ranges::find_if(geometries, is_same_pair);
    const std::size_t known_inliers = known == geometries.end() ? 0 : known->inliers.size();
    const bool must_join = views[a].is_half || (lens == Lens::dual_fisheye && views.size() == 2);
    if (may_assume && must_join && rims.inliers.empty() && known_inliers == 0) {
      warn("assumed_lenses",
           "{}: its rims show nothing to match, so the lenses are taken to be back to back and to see 190 "
           "degrees",
           names[a]);
      rims = assumed_back_to_back(a, b, views[a].camera, views[b].camera);
    }
    if (rims.inliers.size() <= known_inliers) continue;
    std::erase_if(geometries, is_same_pair);
    geometries.push_back(std::move(rims));
  }
}

}  // namespace pixmoor
