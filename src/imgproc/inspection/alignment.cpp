// Rigid registration. Phase correlation of small copies, at several turns, gives a start. Inverse
// compositional Gauss-Newton steps (Baker and Matthews, "Lucas-Kanade 20 Years On", 2004) refine it through a
// pyramid, with a gain and a bias, and with Cauchy's weights so that defects do not pull it.
#include <Eigen/Cholesky>

#include "base/linear_algebra.h"
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/inspection/alignment.launch.h"
#include "imgproc/to_grey.h"
#include "pixmoor/compare.h"

namespace pixmoor {
namespace {

constexpr int coarsest_side = 256;  // the pyramid ends at this longer side, or before a shorter one under 32
constexpr double degrees_a_step = 2;  // phase correlation bears half of this at that size
constexpr int max_iterations = 20;
constexpr double settled_px = 0.004;

using Place = Eigen::Vector2d;

/// Takes p in the reference to R(angle) p + shift in the picture.
struct Motion {
  double angle = 0;
  Place shift{0, 0};

  Place turn(const Place& p) const {
    return {std::cos(angle) * p.x() - std::sin(angle) * p.y(),
            std::sin(angle) * p.x() + std::cos(angle) * p.y()};
  }
  Place operator()(const Place& p) const { return turn(p) + shift; }
  /// This motion after a turn about `centre` and a move.
  Motion after(double turned, const Place& centre, const Place& moved) const {
    return {angle + turned, (*this)(centre + moved - Motion{turned}.turn(centre))};
  }
  Motion inverted() const { return {-angle, Motion{-angle}.turn(shift * -1.0)}; }
  std::array<double, 6> matrix() const {
    return {std::cos(angle), -std::sin(angle), shift.x(), std::sin(angle), std::cos(angle), shift.y()};
  }
};

Place centre_of(const DeviceArray& image) { return {(image.width() - 1) / 2.0, (image.height() - 1) / 2.0}; }

DeviceArray pulled_back(Stream& stream, const DeviceArray& picture, const Motion& motion,
                        const DeviceArray& reference) {
  return warp_affine(stream, picture, motion.inverted().matrix(), {reference.width(), reference.height()},
                     {.border = Border::replicate});
}

kernels::WarpedFrame frame_of(const Motion& motion, const DeviceArray& picture) {
  kernels::WarpedFrame frame{
      {}, static_cast<float>(picture.width() - 1), static_cast<float>(picture.height() - 1)};
  std::ranges::copy(motion.matrix(), frame.matrix);
  return frame;
}

using Normal = Eigen::Matrix<double, 6, 6>;

Normal normal_sums(Stream& stream, const DeviceArray& reference, const DeviceArray& picture,
                   const Motion& motion, const kernels::BrightnessFit& fit) {
  const DeviceArray warped = pulled_back(stream, picture, motion, reference);
  const kernels::Pixels size = pixels_of(reference);
  const kernels::WarpedFrame frame = frame_of(motion, picture);
  const int bands = divide_up(size.height, kernels::summed_rows);
  const Buffer<kernels::NormalSums> parts(stream, static_cast<std::size_t>(bands) * size.width);
  if (is_cpu(stream)) {
    const float* fixed = on_cpu(stream, reference).row<float>(0);
    const float* moved = on_cpu(stream, warped).row<float>(0);
    const std::span sums = parts.on_cpu(stream);
    parallel_strips(bands * size.width, 64, [&](int begin, int end) {
      for (int i = begin; i < end; ++i)
        sums[i] = sum_alignment_column(fixed, moved, size, frame, fit, i % size.width,
                                       i / size.width * kernels::summed_rows);
    });
  } else {
    launch_over(stream, size.width, bands, kernels::SumAlignment{reference, warped, parts, size, frame, fit});
  }
  Normal normal = Normal::Zero();
  for (const kernels::NormalSums& part : parts.read(stream)) {
    for (int row = 0, i = 0; row < 6; ++row) {
      for (int column = 0; column <= row; ++column)
        normal(column, row) = normal(row, column) += part.sum[i++];
    }
  }
  return normal;
}

/// The normalised correlation of the pictures as they overlap; 0 if either is flat there.
double correlation_of(Stream& stream, const DeviceArray& reference, const DeviceArray& picture,
                      const Motion& motion) {
  const Normal sums = normal_sums(stream, reference, picture, motion, {0, 0, 1e18F});
  const auto covariance = [&](int a, int b) { return sums(a, b) - sums(a, 4) * sums(b, 4) / sums(4, 4); };
  const bool has_contrast = covariance(3, 3) > 1e-5 * sums(3, 3) && covariance(5, 5) > 1e-5 * sums(5, 5);
  return has_contrast
             ? std::clamp(covariance(3, 5) / std::sqrt(covariance(3, 3) * covariance(5, 5)), -1.0, 1.0)
             : 0;
}

Motion refined(Stream& stream, const DeviceArray& reference, const DeviceArray& picture, Motion motion,
               bool may_turn) {
  const Place centre = centre_of(reference);
  const double radius = centre.norm();
  kernels::BrightnessFit fit{1, 0, 1e18F};
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const Normal sums = normal_sums(stream, reference, picture, motion, fit);
    // A little damping holds still what the picture leaves open, such as the turn of a disc.
    Eigen::Matrix<double, 5, 5> damped = sums.topLeftCorner<5, 5>();
    const double damping = 1e-5 * (sums(0, 0) + sums(1, 1));
    damped.diagonal().head<3>() += Eigen::Vector3d(1, 1, may_turn ? radius * radius : 1e30) * damping;
    const Eigen::Matrix<double, 5, 1> step = damped.ldlt().solve(sums.col(5).head<5>());
    const double gain = fit.gain + step[3];
    if (!(damping > 0 && gain > 1e-3 && step.allFinite())) break;
    const double moved = (std::hypot(step[0], step[1]) + radius * std::abs(step[2])) / gain;
    const double share = -std::min(1.0, 2 / moved) / gain;
    motion = motion.after(may_turn ? share * step[2] : 0, centre, Place{step[0], step[1]} * share);
    // The scale stays above what a tenth of a pixel causes, so that edges keep their weight on a plain
    // ground.
    const double scale = std::sqrt((9 * sums(5, 5) + 1e3 * damping * gain * gain) / sums(4, 4));
    fit = {static_cast<float>(gain), static_cast<float>(fit.bias + step[4]), static_cast<float>(scale)};
    if (moved < settled_px && iteration > 1) break;
  }
  return motion;
}

/// Tries each turn, the smallest first, and refines the starts that correlate best.
Motion coarse_motion(Stream& stream, const DeviceArray& reference, const DeviceArray& picture,
                     double max_degrees) {
  const Place centre = centre_of(reference);
  const Motion centred{0, centre_of(picture) - centre};
  const int steps = static_cast<int>(std::ceil(max_degrees / degrees_a_step));
  std::vector<std::pair<double, Motion>> starts;
  for (int i = 0; i <= 2 * steps; ++i) {
    const int step = i % 2 == 0 ? i / 2 : -(i + 1) / 2;
    const Motion turned = centred.after(radians(max_degrees) * step / std::max(steps, 1), centre, {0, 0});
    const PhaseShift shift =
        phase_correlate(stream, reference, pulled_back(stream, picture, turned, reference));
    starts.emplace_back(-shift.response, turned.after(0, centre, {shift.x, shift.y}));
  }
  std::ranges::stable_sort(starts, {}, &std::pair<double, Motion>::first);
  // A part that repeats itself, such as a gear, has many good starts, and one detail may tell them apart. If
  // none does, the start that moves nothing wins.
  while (starts.size() > 3 && starts.back().first >= starts.front().first / 2) starts.pop_back();
  starts.insert(starts.begin(), {0, centred});
  Motion best;
  double best_correlation = -2;
  for (const auto& start : starts) {
    const Motion motion = refined(stream, reference, picture, start.second, max_degrees > 0);
    const double correlation = correlation_of(stream, reference, picture, motion);
    if (1 - correlation >= 0.95 * (1 - best_correlation) - 2e-4) continue;
    best = motion;
    best_correlation = correlation;
  }
  return best;
}

}  // namespace

RigidAlignment align_rigidly(Stream& stream, const DeviceArray& reference, const DeviceArray& picture,
                             double max_degrees) {
  require_picture(reference.shape(), "reference");
  require_shape(picture.shape(), with_size(reference.shape(), {picture.width(), picture.height()}),
                "picture");
  require_size({reference.width(), reference.height()}, 16, 1 << 20, "reference");
  require_size({picture.width(), picture.height()}, 16, 1 << 20, "picture");
  require_within(max_degrees, 0, 180, "max_degrees");
  const int shortest = std::min({reference.width(), reference.height(), picture.width(), picture.height()});
  int levels = 1;
  while (std::max(reference.width(), reference.height()) >> (levels - 1) > coarsest_side &&
         shortest >> levels >= 32)
    ++levels;
  const auto pyramid = [&](const DeviceArray& image) {
    return gaussian_pyramid(stream, gaussian_blur(stream, to_grey(stream, image), 0.8), levels);
  };
  const std::vector<DeviceArray> fixed = pyramid(reference);
  const std::vector<DeviceArray> moving = pyramid(picture);
  Motion motion = coarse_motion(stream, fixed.back(), moving.back(), max_degrees);
  for (int level = levels - 2; level >= 0; --level)
    motion =
        refined(stream, fixed[level], moving[level], {motion.angle, motion.shift * 2.0}, max_degrees > 0);
  const Place shift = motion(centre_of(reference)) - centre_of(reference);
  return {shift.x(), shift.y(), std::remainder(motion.angle / radians(1), 360),
          correlation_of(stream, fixed[0], moving[0], motion), motion.inverted().matrix()};
}

}  // namespace pixmoor
