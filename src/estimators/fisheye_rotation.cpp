// RANSAC for a rotation and a shared focal length, from two matches (Brown, Hartley and Nister, "Minimal
// Solutions for Panoramic Stitching", CVPR 2007). A rotation keeps the angle between two rays, which fixes
// the focal length. For a fisheye that has no closed form, so it is looked up in a table of rays. Bundle
// adjustment of the two cameras is the local optimisation.
#include "estimators/fisheye_rotation.h"

#include <random>

#include "estimators/bundle_adjustment.h"

namespace pixmoor {
namespace {

constexpr int focal_steps = 32;
constexpr std::size_t max_tabulated = 64;
constexpr int samples = 150;

/// The two cameras at one focal length, and the unit rays of some matches.
struct Hypothesis {
  std::vector<Camera> cameras;
  std::array<std::vector<Vector3>, 2> rays;
};

std::vector<Hypothesis> tabulate(std::vector<Correspondence> matches, const Camera& a, const Camera& b) {
  // A date stamp has the least ambiguous matches of all, and a homography finds cameras that stood still.
  std::erase_if(matches, is_static);
  std::ranges::stable_sort(matches, {}, &Correspondence::ambiguity);
  matches.resize(std::min(matches.size(), max_tabulated));
  std::array<std::vector<Point>, 2> pixels;
  for (const Correspondence& match : matches) {
    pixels[0].push_back(match.a);
    pixels[1].push_back(match.b);
  }
  // From an action camera's narrowest view to the widest lenses made.
  const double narrowest = radians(a.circle_radius > 0 ? 55 : 40);
  std::vector<Hypothesis> table(focal_steps, {{a, b}, {}});
  for (int step = 0; step < focal_steps; ++step) {
    auto& [cameras, rays] = table[step];
    for (Camera& camera : cameras) {
      if (!is_fisheye(camera.lens)) camera.lens = Lens::fisheye;
      if (camera.circle_radius == 0) camera.circle_radius = camera.diagonal() / 2;
      camera.focal =
          focal_reaching(camera, narrowest * std::pow(radians(125) / narrowest, step / (focal_steps - 1.0)));
    }
    rays = {unit_rays(cameras[0], pixels[0]), unit_rays(cameras[1], pixels[1])};
  }
  return table;
}

/// An orthonormal frame that two unit rays span, as rows.
Matrix3 frame_of(Vector3 first, Vector3 second) {
  const Vector3 middle = normalized(first + second);
  const Vector3 across = normalized(first - second);
  return Matrix3::from_rows(middle, across, cross(middle, across));
}

/// The cameras of the best minimal sample, or none.
std::vector<Camera> search(const std::vector<Hypothesis>& table, double threshold) {
  const std::size_t count = table[0].rays[0].size();
  std::minstd_rand random(1);
  std::vector<Camera> best;
  double best_support = 0.4 * min_inliers;
  for (int sample = 0; sample < samples; ++sample) {
    const std::size_t i = random() % count;
    const std::size_t k = random() % count;
    std::array<double, focal_steps> mismatches{};
    std::ranges::transform(table, mismatches.begin(), [&](const Hypothesis& one) {
      return std::abs(length(one.rays[0][i] - one.rays[0][k]) - length(one.rays[1][i] - one.rays[1][k])) *
             one.cameras[1].focal;
    });
    const auto least = std::ranges::min_element(mismatches);
    const Hypothesis& chosen = table[least - mismatches.begin()];
    const auto& [in_a, in_b] = chosen.rays;
    const double tolerance = threshold / chosen.cameras[1].focal;
    if (*least > threshold || length(in_a[i] - in_a[k]) < 3 * tolerance) continue;
    const Matrix3 b_to_a = frame_of(in_a[i], in_a[k]).transposed() * frame_of(in_b[i], in_b[k]);
    double support = 0;
    for (std::size_t match = 0; match < count; ++match) {
      const Vector3 error = in_a[match] - b_to_a * in_b[match];
      support += std::max(0.0, 1 - dot(error, error) / (tolerance * tolerance));
    }
    if (!(support > best_support)) continue;
    best_support = support;
    best = chosen.cameras;
    best[0].pose = {};
    best[1].pose = b_to_a;
  }
  return best;
}

std::vector<int> inliers_of(std::span<const Camera> cameras, std::span<const Correspondence> matches,
                            double threshold) {
  const std::vector<double> errors = errors_px(cameras[0], cameras[1], matches);
  std::vector<int> inliers;
  for (int i = 0; i < std::ssize(matches); ++i) {
    if (errors[i] < threshold) inliers.push_back(i);
  }
  return inliers;
}

}  // namespace

double focal_reaching(const Camera& camera, double angle) {
  return (camera.circle_radius > 0 ? camera.circle_radius : camera.diagonal() / 2) /
         lens_radius(camera.lens, angle);
}

std::optional<FisheyeRotation> verify_fisheye_overlap(std::span<const Correspondence> matches,
                                                      const Camera& a, const Camera& b, double threshold) {
  if (matches.size() - std::ranges::count_if(matches, is_static) < min_inliers) return std::nullopt;
  std::vector<Camera> cameras = search(tabulate({matches.begin(), matches.end()}, a, b), 2 * threshold);
  if (cameras.empty()) return std::nullopt;
  BundleOptions bundle{.shared = {.distortion = {0, 0}},
                       .prior_strength = 0.02,  // since distortion stands in for the other projections
                       .outlier_sigmas = 8,
                       .solver = {.max_iterations = 8, .tolerance = 1e-2}};
  if (std::abs(cameras[0].focal / cameras[1].focal - 1) < 0.03) {
    cameras[1].focal = cameras[0].focal;
    bundle.shared.focal = {0, 0};
  }
  for (const double widening : {3.0, 2.0, 1.5}) {
    const TwoViewGeometry near{
        0, 1, {matches.begin(), matches.end()}, inliers_of(cameras, matches, widening * threshold)};
    if (near.inliers.size() < min_inliers) return std::nullopt;
    adjust_bundle(cameras, std::array{sample_inliers(near, cameras)}, bundle);
  }
  std::vector<int> inliers = inliers_of(cameras, matches, threshold);
  const auto in_overlap = std::ranges::count_if(matches, [&](const Correspondence& match) {
    return cameras[1].sees(cameras[0].ray(match.a)) && cameras[0].sees(cameras[1].ray(match.b));
  });
  if (!has_enough_inliers(matches, inliers, in_overlap)) return std::nullopt;
  return FisheyeRotation{std::move(cameras), std::move(inliers)};
}

}  // namespace pixmoor
