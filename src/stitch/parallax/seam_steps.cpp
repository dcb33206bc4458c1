// Block matching by normalised cross-correlation, with one Lucas-Kanade step for the fraction of a pixel. Of
// shifts that fit about as well, the shortest is taken, so that an edge is measured across itself.
#include "stitch/parallax/seam_steps.h"

#include <Eigen/LU>
#include <cstring>

#include "base/parallel.h"
#include "stitch/parallax/block_samples.h"

namespace pixmoor {
namespace {

constexpr int block_side = 16;
constexpr int reach = 12;
constexpr int margin = reach + 1;
constexpr int window_side = block_side + 2 * margin;
static_assert(window_side <= max_block_side);
constexpr int block_area = block_side * block_side;
constexpr int samples_per_point = block_area + window_side * window_side;

/// The distance between samples in working pixels: the photos' own pixels, but no less than a half.
double spacing_at(const SeamPoint& point) {
  return std::clamp(1 / std::sqrt(std::abs(point.to_photo[0].determinant())), 0.5, 1.0);
}

BlockRequest request_for(const SeamPoint& point, int side, const WarpMap& map) {
  const auto read_at = [&](double across, double down) {
    const Eigen::Vector2d offset = point.to_photo[side] * Eigen::Vector2d(across, down) * spacing_at(point);
    const Point pixel{point.pixels[side].x + offset.x(), point.pixels[side].y + offset.y()};
    return map.is_displaced() ? map.displaced(pixel) : pixel;
  };
  constexpr double half = block_side / 2.0;
  const auto slope = [](Point before, Point after) {
    return Point{(after.x - before.x) / block_side, (after.y - before.y) / block_side};
  };
  return {point.view(side), side == 0 ? block_side : window_side, read_at(0, 0),
          slope(read_at(-half, 0), read_at(half, 0)), slope(read_at(0, -half), read_at(0, half))};
}

class BlockMatcher {
 public:
  explicit BlockMatcher(const std::uint8_t* samples)
      : block_(samples), middle_(samples + block_area + margin * window_side + margin) {
    for (int i = 0; i < block_area; ++i) {
      sum_ += block_[i];
      squares_ += block_[i] * block_[i];
    }
  }

  MeasuredStep measure() const {
    for (int y = 0; y < block_side; ++y) {
      if (std::memchr(block_ + y * block_side, 0, block_side) != nullptr ||
          std::memchr(middle_ + y * window_side, 0, block_side) != nullptr)
        return {};
    }
    constexpr double least_deviation = 3;
    if (variance(sum_, squares_) < least_deviation * least_deviation) return {};
    Match best{0, 0, compare(0, 0)};
    search(1, best);
    constexpr double sure = 0.85;
    if (best.fit.likeness < sure || best.x != 0 || best.y != 0)
      search(best.fit.likeness < sure ? reach : 4, best);
    return refined(best);
  }

 private:
  struct Fit {
    double likeness;
    double mean;  // of the window there
    double gain;  // that gives it the block's contrast
  };
  struct Match {
    int x;
    int y;
    Fit fit;

    double score() const { return fit.likeness - 0.012 * (std::abs(x) + std::abs(y)); }
  };

  static double variance(double sum, double squares) {
    return (squares - sum * sum / block_area) / block_area;
  }

  Fit compare(int shift_x, int shift_y) const {
    int sum = 0;
    int squares = 0;
    int products = 0;
    for (int y = 0; y < block_side; ++y) {
      const std::uint8_t* row = middle_ + (y + shift_y) * window_side + shift_x;
      const std::uint8_t* own = block_ + y * block_side;
#pragma GCC unroll 1
      for (int x = 0; x < block_side; ++x) {
        const std::int16_t value = row[x];
        sum += value;
        squares += value * value;
        products += value * static_cast<std::int16_t>(own[x]);
      }
    }
    const double own = variance(sum_, squares_);
    const double other = variance(sum, squares) + 1e-3;
    const double covariance = (products - 1.0 * sum * sum_ / block_area) / block_area;
    return {covariance / std::sqrt(own * other), 1.0 * sum / block_area, std::sqrt(own / other)};
  }

  // Far from the middle every other shift is tried, and then those round the best.
  void search(int radius, Match& best) const {
    const auto attempt = [&](int x, int y) {
      if (std::max(std::abs(x), std::abs(y)) > reach || Match{x, y, {1, 0, 0}}.score() <= best.score())
        return;
      if (const Match match{x, y, compare(x, y)}; match.score() > best.score()) best = match;
    };
    for (int y = -radius; y <= radius && radius > 1; y += 2) {
      for (int x = -radius; x <= radius; x += 2) attempt(x, y);
    }
    const Match rough = best;
    for (int i = 0; i < 9; ++i) {
      if (i != 4) attempt(rough.x + i % 3 - 1, rough.y + i / 3 - 1);
    }
  }

  MeasuredStep refined(const Match& match) const {
    std::array<float, 5> sums{};
    const auto gain = static_cast<float>(match.fit.gain);
    const auto offset = static_cast<float>(1.0 * sum_ / block_area - match.fit.gain * match.fit.mean);
    for (int i = 0; i < block_area; ++i) {
      const std::uint8_t* at = middle_ + (i / block_side + match.y) * window_side + i % block_side + match.x;
      const auto slope = [&](int step) {
        return std::min(at[step], at[-step]) == 0 ? 0 : gain / 2 * static_cast<float>(at[step] - at[-step]);
      };
      const float across = slope(1);
      const float down = slope(window_side);
      const float error = static_cast<float>(block_[i]) - gain * static_cast<float>(*at) - offset;
      sums = {sums[0] + across * across, sums[1] + across * down, sums[2] + down * down,
              sums[3] + across * error, sums[4] + down * error};
    }
    Eigen::Matrix2d tensor;
    tensor << sums[0], sums[1], sums[1], sums[2];
    const Eigen::Matrix2d damped = tensor + (1 + 0.05 * tensor.trace()) * Eigen::Matrix2d::Identity();
    const Eigen::Vector2d fraction =
        (damped.inverse() * Eigen::Vector2d(sums[3], sums[4])).cwiseMax(-1).cwiseMin(1);
    constexpr double three_channels = 9;
    return {Eigen::Vector2d(match.x, match.y) + fraction,
            weight_of_detail(tensor * three_channels / block_area), match.fit.likeness};
  }

  const std::uint8_t* block_;
  const std::uint8_t* middle_;  // the window's sample that lies under the block's first
  int sum_ = 0;
  int squares_ = 0;
};

}  // namespace

std::vector<MeasuredStep> measure_steps(const ViewSources& sources, std::span<const WarpMap> maps,
                                        std::span<const SeamPoint> points) {
  std::vector<MeasuredStep> steps(points.size());
  const std::size_t batch = std::max<std::size_t>(1, sources.working_bytes / samples_per_point);
  for (std::size_t first = 0; first < points.size(); first += batch) {
    const std::span part = points.subspan(first, std::min(batch, points.size() - first));
    std::vector<BlockRequest> requests(2 * part.size());
    parallel_strips(static_cast<int>(requests.size()), 64, [&](int begin, int end) {
      for (int i = begin; i < end; ++i)
        requests[i] = request_for(part[i / 2], i % 2, maps[part[i / 2].view(i % 2)]);
    });
    const std::vector<std::uint8_t> samples =
        sample_blocks(sources, maps, requests, 1, Resolution::reduced).read(sources.stream);
    parallel_strips(static_cast<int>(part.size()), 8, [&](int begin, int end) {
      for (int i = begin; i < end; ++i) {
        steps[first + i] = BlockMatcher(&samples[static_cast<std::size_t>(i) * samples_per_point]).measure();
        steps[first + i].shift *= spacing_at(part[i]);
      }
    });
  }
  return steps;
}

double visible_length(const Eigen::Vector2d& shift, const Eigen::Matrix2d& weight) {
  constexpr double faint = 0.05;
  constexpr double plain = 0.2;
  const double strongest = weight.trace() / 2 + std::hypot((weight(0, 0) - weight(1, 1)) / 2, weight(0, 1));
  if (strongest <= faint) return 0;
  return (weight * shift).norm() / strongest * std::min(1.0, (strongest - faint) / (plain - faint));
}

}  // namespace pixmoor
