// Video stabilisation for a rig. ORB features are matched between each input's successive frames, and the
// rays of all cameras give one rotation, by RANSAC and the orthogonal Procrustes problem. The view follows
// the sum of these rotations as a critically damped spring with a velocity of its own (an alpha-beta filter),
// so a steady pan leaves no lag.
#include "video/calibration/steadier.h"

#include <random>

#include "estimators/linear_solvers.h"
#include "features/matching/match.h"
#include "runtime/profiling/section.h"
#include "video/calibration/rig.h"
#include "video/calibration/tracker.h"

namespace pixmoor {
namespace {

constexpr DetectorOptions steadying_detector{1.0e6, 400, 0, 10};

struct RayPair {
  Vector3 now;
  Vector3 before;
};

/// The rotation that takes most rays to where they were, to within `threshold` radians. None if too few
/// agree.
Matrix3 dominant_rotation(std::span<const RayPair> pairs, double threshold) {
  constexpr int trials = 64;
  constexpr std::ptrdiff_t least_inliers = 12;
  if (std::ssize(pairs) < least_inliers) return {};
  const auto fits = [&](const Matrix3& rotation, const RayPair& pair) {
    return dot(rotation * pair.now, pair.before) > 1 - threshold * threshold / 2;
  };
  Matrix3 best;
  std::ptrdiff_t most = 0;
  std::minstd_rand random(pairs.size());
  for (int trial = 0; trial < trials; ++trial) {
    Matrix3 correlation{{}};
    for (int i = 0; i < 2; ++i) {
      const RayPair& pair = pairs[random() % pairs.size()];
      add_outer_product(correlation, pair.before, pair.now);
    }
    const Matrix3 rotation = nearest_rotation(correlation);
    const auto count =
        std::ranges::count_if(pairs, [&](const RayPair& pair) { return fits(rotation, pair); });
    if (count > most) best = rotation;
    most = std::max(most, count);
  }
  if (most < least_inliers) return {};
  for (int round = 0; round < 3; ++round) {
    Matrix3 correlation{{}};
    for (const RayPair& pair : pairs) {
      if (fits(best, pair)) add_outer_product(correlation, pair.before, pair.now);
    }
    best = nearest_rotation(correlation);
  }
  return best;
}

/// The inverse of rotation_about(), for less than half a turn.
Vector3 rotation_vector(const Matrix3& rotation) {
  const auto& m = rotation.values;
  const Vector3 sine{(m[7] - m[5]) / 2, (m[2] - m[6]) / 2, (m[3] - m[1]) / 2};
  const double length = std::sqrt(dot(sine, sine));
  return length > 0 ? sine * (std::atan2(length, (m[0] + m[4] + m[8] - 1) / 2) / length) : sine;
}

}  // namespace

void SmoothedView::follow(const Matrix3& step, double seconds) {
  constexpr double natural_frequency = 2 * pi * 0.15;
  constexpr double lag_frequency = 2 * pi * 1.2;
  // The filter is stable only in steps that are short beside its own swing.
  seconds = std::min(seconds, 0.1);
  turn_ = rotation_about(velocity_ * -seconds) * turn_ * step;
  lag_ = lag_ + (rotation_vector(turn_) + lag_ * -1) * (1 - std::exp(-lag_frequency * seconds));
  // The spring stiffens towards the limit, so that the view seldom strikes it.
  const double frequency = natural_frequency * (1 + 3 * dot(lag_, lag_) / (largest_turn_ * largest_turn_));
  velocity_ = velocity_ + lag_ * (frequency * frequency * seconds);
  const Vector3 left = rotation_vector(rotation_about(lag_ * (-2 * frequency * seconds)) * turn_);
  turn_ = rotation_about(left * std::min(1.0, largest_turn_ / std::sqrt(dot(left, left) + 1e-30)));
}

Steadier::Steadier(const Rig& rig, FrameSet frames, std::vector<Image> masks, double largest_turn)
    : cameras_(cameras_of(rig)),
      inputs_(inputs_of(rig)),
      frames_(std::move(frames)),
      masks_(std::move(masks)),
      view_(largest_turn) {}

// The rim of a disc and the edge of a mask stand still however the rig turns, so features on them are left
// out.
std::optional<Vector3> Steadier::ray_at(int input, Point pixel) const {
  for (std::size_t i = 0; i < cameras_.size(); ++i) {
    const Camera& camera = cameras_[i];
    const Image& mask = masks_[i];
    const double margin = 0.01 * camera.diagonal();
    const auto is_clear = [&](Point side) {
      const Point at{pixel.x + margin * side.x, pixel.y + margin * side.y};
      if (!camera.contains(at)) return false;
      const auto cell = [](double place, int pixels, int cells) {
        return std::min(static_cast<int>((place + 0.5) * cells / pixels), cells - 1);
      };
      return mask.shape().empty() ||
             mask.row(cell(at.y, camera.height, mask.height()))[cell(at.x, camera.width, mask.width())] != 0;
    };
    if (inputs_[i] == input &&
        std::ranges::all_of(std::array<Point, 4>{{{-1, -1}, {1, -1}, {-1, 1}, {1, 1}}}, is_clear))
      return normalized(camera.ray(pixel));
  }
  return std::nullopt;
}

Matrix3 Steadier::update(Stream& stream, const std::vector<bool>& shown, double time) {
  const Section section("steady");
  const int count = frames_.size();
  std::vector<PhotoFeatures> found = detect_in_frames(stream, frames_, cameras_, inputs_, steadying_detector);
  if (last_.empty()) last_ = found;
  std::vector<Features> features;
  std::vector<FeaturePair> pairs;
  for (int i = 0; i < count; ++i) {
    features.insert(features.end(), {found[i].features, last_[i].features});
    pairs.push_back({2 * i, 2 * i + 1});
  }
  const Matches matches = match(stream, features, pairs);
  KeypointLists keypoints = read_with_keypoints(stream, matches);
  std::vector<RayPair> rays;
  for (int i = 0; i < count; ++i) {
    found[i].keypoints = std::move(keypoints[2 * i]);
    last_[i].keypoints = std::move(keypoints[2 * i + 1]);
    for (const Correspondence& pair : correspondences(matches.read(stream, i), found[i], last_[i])) {
      const std::optional<Vector3> now = ray_at(i, pair.a);
      const std::optional<Vector3> before = ray_at(i, pair.b);
      if (shown[i] && now && before) rays.push_back({*now, *before});
    }
  }
  const double threshold = 2 * std::max(1.0, found[0].finest_pixel) / cameras_[0].focal;
  view_.follow(dominant_rotation(rays, threshold), std::max(0.0, time - last_time_));
  last_ = std::move(found);
  last_time_ = time;
  return view_.turn().transposed();
}

}  // namespace pixmoor
