// Keyframe-based tracking of a translation, by normalised cross-correlation of very small pictures, as in the
// "small blurry images" of Klein and Murray ("Improving the Agility of Keyframe-based SLAM", ECCV 2008). At
// that size motion blur hardly shows, and so it follows a pan through frames in which features would fail.
#include "stitch/clip/pan_tracker.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace pixmoor {
namespace {

using Texture = Raster<std::int16_t>;

constexpr double texture_diagonal = 92;
// These three are in the texture's pixels.
constexpr int contrast_radius = 3;
constexpr int search_radius = 4;
constexpr double keyframe_spacing = 4;
// Correlations: a frame is lost below the first, and renews its keyframe below the second.
constexpr double min_score = 0.35;
constexpr double good_score = 0.7;
constexpr std::size_t shots_remembered = 4;

Raster<float> shrunk(const Raster<float>& luma) {
  const int factor =
      std::clamp(static_cast<int>(std::lround(std::hypot(luma.width, luma.height) / texture_diagonal)), 1,
                 std::min(luma.width, luma.height));
  Raster<float> small{luma.width / factor, luma.height / factor};
  small.cells.resize(static_cast<std::size_t>(small.width) * small.height);
  for (int y = 0; y < small.height * factor; ++y) {
    for (int x = 0; x < small.width; ++x) {
      const float* first = &luma.at(x * factor, y);
      small.at(x, y / factor) += std::reduce(first, first + factor) / static_cast<float>(factor * factor);
    }
  }
  return small;
}

// Local contrast normalisation gives every part of the scene the same vote, whatever the exposure, and so a
// bright caption or a passer-by cannot outvote the rest.
Texture texture_of(const Raster<float>& small) {
  constexpr double noise_variance = 2;
  Texture texture{small.width, small.height};
  for (int y = 0; y < small.height; ++y) {
    for (int x = 0; x < small.width; ++x) {
      // A window that stays centred at the edges gives no response to vignetting or to a sky's gradient.
      const int across = std::min({contrast_radius, x, small.width - 1 - x});
      const int down = std::min({contrast_radius, y, small.height - 1 - y});
      double sum = 0;
      double squares = 0;
      for (int v = y - down; v <= y + down; ++v) {
        for (int u = x - across; u <= x + across; ++u) {
          const double level = small.at(u, v);
          sum += level;
          squares += level * level;
        }
      }
      const double count = (2 * across + 1) * (2 * down + 1);
      const double mean = sum / count;
      texture.cells.push_back(static_cast<std::int16_t>(
          64 * (small.at(x, y) - mean) / std::sqrt(squares / count - mean * mean + noise_variance)));
    }
  }
  return texture;
}

/// How well `frame` agrees with `reference` if its corner lies at (dx, dy) of that.
double correlation(const Texture& reference, const Texture& frame, int dx, int dy) {
  const int left = std::max(0, -dx);
  const int width = frame.width - std::abs(dx);
  // The floor keeps a small or a blank overlap from scoring by chance.
  const double floor = 40.0 * static_cast<double>(frame.cells.size());
  std::array<double, 3> sums{0, floor, floor};
  for (int y = std::max(0, -dy); y < std::min(frame.height, frame.height - dy) && width > 0; ++y) {
    const std::int16_t* a = &reference.at(left + dx, y + dy);
    const std::int16_t* b = &frame.at(left, y);
    int ab = 0;
    int aa = 0;
    int bb = 0;
    for (int x = 0; x < width; ++x) {
      ab += a[x] * b[x];
      aa += a[x] * a[x];
      bb += b[x] * b[x];
    }
    sums = {sums[0] + ab, sums[1] + aa, sums[2] + bb};
  }
  return sums[0] / std::sqrt(sums[1] * sums[2]);
}

struct Peak {
  Point at;
  double score = 0;
};

/// The best shift within `radius` of `expected`. Its score is 0 if the correlation still rises beyond that.
Peak best_shift(const Texture& reference, const Texture& frame, Point expected, int radius_x, int radius_y) {
  const auto score_at = [&](int dx, int dy) { return correlation(reference, frame, dx, dy); };
  const auto middle_x = static_cast<int>(std::lround(expected.x));
  const auto middle_y = static_cast<int>(std::lround(expected.y));
  std::tuple<double, int, int> best{0, middle_x, middle_y};
  for (int dy = middle_y - radius_y; dy <= middle_y + radius_y; ++dy) {
    for (int dx = middle_x - radius_x; dx <= middle_x + radius_x; ++dx) {
      if (const double score = score_at(dx, dy); score > std::get<0>(best)) best = {score, dx, dy};
    }
  }
  const auto [score, x, y] = best;
  const std::array around{score_at(x - 1, y), score_at(x + 1, y), score_at(x, y - 1), score_at(x, y + 1)};
  if (std::ranges::max(around) > score) return {};
  const auto vertex = [peak = score](double before, double after) {
    return 0.5 * (after - before) / std::max(1e-9, 2 * peak - before - after);
  };
  return {{x + vertex(around[0], around[1]), y + vertex(around[2], around[3])}, score};
}

}  // namespace

// Returns false if the frame continues neither the nearest keyframe nor the previous frame.
bool PanTracker::follow(Keyframe& frame) {
  const Keyframe& previous = last_of_shots_.back();
  const Point expected{previous.position.at.x + velocity_.x, previous.position.at.y + velocity_.y};
  const auto search = [&](const Keyframe& reference, Point around, int radius_x, int radius_y) {
    const Point origin = reference.position.at;
    const Peak peak = best_shift(reference.texture, frame.texture, {around.x - origin.x, around.y - origin.y},
                                 radius_x, radius_y);
    return Peak{{origin.x + peak.at.x, origin.y + peak.at.y}, peak.score};
  };
  Keyframe& nearest = *std::ranges::min_element(keyframes_, {}, [&](const Keyframe& keyframe) {
    return std::pair(keyframe.position.shot != previous.position.shot,
                     squared_distance(keyframe.position.at, expected));
  });
  Peak peak = search(nearest, expected, search_radius, search_radius);
  const bool is_stale = peak.score < good_score;
  if (peak.score < min_score) peak = search(previous, expected, search_radius, search_radius);
  if (peak.score < min_score)
    peak = search(previous, previous.position.at, frame.texture.width / 3, frame.texture.height / 3);
  if (peak.score < min_score) return false;

  frame.position = {previous.position.shot, peak.at};
  velocity_ = {peak.at.x - previous.position.at.x, peak.at.y - previous.position.at.y};
  if (squared_distance(peak.at, nearest.position.at) > keyframe_spacing * keyframe_spacing) {
    keyframes_.push_back(frame);
  } else if (is_stale) {
    nearest = frame;
  }
  return true;
}

// A flash, or a hand before the lens, only interrupts a shot.
bool PanTracker::resume_earlier_shot(Keyframe& frame) const {
  for (const Keyframe& last : std::span(last_of_shots_).first(last_of_shots_.size() - 1)) {
    const Peak peak = best_shift(last.texture, frame.texture, {}, 2 * search_radius, 2 * search_radius);
    if (peak.score < min_score) continue;
    frame.position = {last.position.shot, {last.position.at.x + peak.at.x, last.position.at.y + peak.at.y}};
    return true;
  }
  return false;
}

PanPosition PanTracker::track(const Raster<float>& luma) {
  Keyframe frame{texture_of(shrunk(luma)), {}};
  if (correlation(frame.texture, frame.texture, 0, 0) < 1.5 * min_score) return {PanPosition::blank, {}};
  if (last_of_shots_.empty() || !follow(frame)) {
    velocity_ = {};
    if (last_of_shots_.empty() || !resume_earlier_shot(frame)) {
      frame.position.shot = shot_count_++;
      keyframes_.push_back(frame);
    }
  }
  const auto [shot, at] = frame.position;
  const PanPosition position{shot, {at.x / frame.texture.width, at.y / frame.texture.height}};
  std::erase_if(last_of_shots_, [&](const Keyframe& last) { return last.position.shot == position.shot; });
  last_of_shots_.push_back(std::move(frame));
  if (last_of_shots_.size() > shots_remembered) {
    const int forgotten = last_of_shots_.front().position.shot;
    std::erase_if(keyframes_, [&](const Keyframe& keyframe) { return keyframe.position.shot == forgotten; });
    last_of_shots_.erase(last_of_shots_.begin());
  }
  return position;
}

}  // namespace pixmoor
