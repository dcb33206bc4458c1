#include "video/sync/motion_match.h"

#include <numeric>

#include "base/checkpoint.h"
#include "base/median.h"
#include "video/capture/coarse_luma.h"

namespace pixmoor {
namespace {

using Index = std::ptrdiff_t;
using Series = std::vector<double>;

constexpr Index steps_a_second = 200;

std::vector<int> cells_seen_by(const Camera& other, const Camera& own, const Raster<float>& grid) {
  std::vector<int> cells;
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const Point pixel{(x + 0.5) * own.width / grid.width, (y + 0.5) * own.height / grid.height};
      if (own.contains(pixel) && other.sees(own.ray(pixel))) cells.push_back(y * grid.width + x);
    }
  }
  return cells;
}

/// The overlap's median change at even steps, less its slow part. Empty if the cameras hardly overlap.
Series activity_of(const Motion& motion, const Camera& own, const Camera& other) {
  constexpr std::size_t fewest_cells = 12;
  // Noise and key frames change a cell by up to this many levels.
  constexpr double noise = 0.5;
  constexpr Index reach = steps_a_second / 4;
  if (motion.times.size() < 2) return {};
  const std::vector<int> cells = cells_seen_by(other, own, motion.changes[0]);
  if (cells.size() < fewest_cells) return {};
  Series medians;
  Series values(cells.size());
  for (const Raster<float>& change : motion.changes) {
    std::ranges::transform(cells, values.begin(), [&](int cell) { return change.cells[cell]; });
    medians.push_back(std::sqrt(std::max(0.0, median_of(values) - noise)));
  }
  Series even(std::lround(motion.times.back() * steps_a_second));
  for (Index i = 0, next = 1; i < std::ssize(even); ++i) {
    const double time = static_cast<double>(i) / steps_a_second;
    while (next + 1 < std::ssize(medians) && motion.times[next] < time) ++next;
    const double share = (time - motion.times[next - 1]) / (motion.times[next] - motion.times[next - 1]);
    even[i] = std::lerp(medians[next - 1], medians[next], std::clamp(share, 0.0, 1.0));
  }
  Series quick = even;
  for (Index i = 0; i < std::ssize(even); ++i) {
    const Index begin = std::max<Index>(0, i - reach);
    const Index end = std::min(std::ssize(even), i + reach + 1);
    quick[i] -= std::reduce(even.begin() + begin, even.begin() + end) / static_cast<double>(end - begin);
  }
  return quick;
}

/// The parts of two series that meet when the second begins `shift` steps into the first.
std::array<std::span<const double>, 2> shared(const Series& first, const Series& second, Index shift) {
  const Index begin = std::max<Index>(0, shift);
  const Index count = std::min(std::ssize(first), shift + std::ssize(second)) - begin;
  return {std::span(first).subspan(begin, count), std::span(second).subspan(begin - shift, count)};
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// One event proves nothing: each camera's lens cap comes off once too.
bool is_convincing(std::span<const double> a, std::span<const double> b) {
  constexpr double least_correlation = 0.7;
  constexpr double most_from_one_event = 0.7;
  constexpr std::size_t event = steps_a_second;
  const double total = dot(a, b);
  if (total <= least_correlation * std::sqrt(dot(a, a) * dot(b, b))) return false;
  for (std::size_t i = 0; i + event <= a.size(); ++i) {
    if (dot(a.subspan(i, event), b.subspan(i, event)) > most_from_one_event * total) return false;
  }
  return true;
}

}  // namespace

Motion watch_motion(VideoSource& source) {
  constexpr double longest = 30;
  Motion motion;
  Raster<float> last;
  double last_time = 0;
  while (const std::optional<DecodedFrame> frame = source.read()) {
    checkpoint();
    const double time = frame->time - source.start_time;
    if (time > longest) break;
    Raster<float> luma = coarse_luma(*frame, source.format);
    if (!last.cells.empty()) {
      for (std::size_t i = 0; i < luma.cells.size(); ++i)
        last.cells[i] = std::abs(luma.cells[i] - last.cells[i]);
      motion.times.push_back((time + last_time) / 2);
      motion.changes.push_back(last);
    }
    last = std::move(luma);
    last_time = time;
  }
  return motion;
}

std::optional<Lag> match_motion(const Motion& first, const Camera& first_camera, const Motion& second,
                                const Camera& second_camera) {
  constexpr Index least_shared = 2 * steps_a_second;
  constexpr Index peak_width = steps_a_second / 4;
  constexpr double least_lead = 1.5;
  const Series a = activity_of(first, first_camera, second_camera);
  const Series b = activity_of(second, second_camera, first_camera);
  if (std::min(std::ssize(a), std::ssize(b)) < least_shared) return std::nullopt;
  const Index earliest = least_shared - std::ssize(b);
  Series scores;
  for (Index shift = earliest; shift <= std::ssize(a) - least_shared; ++shift) {
    const auto [from_a, from_b] = shared(a, b, shift);
    scores.push_back(dot(from_a, from_b));
  }
  const Index best = std::ranges::max_element(scores) - scores.begin();
  for (Index i = 0; i < std::ssize(scores); ++i) {
    if (std::abs(i - best) > peak_width && least_lead * scores[i] >= scores[best]) return std::nullopt;
  }
  const auto [from_a, from_b] = shared(a, b, earliest + best);
  if (!is_convincing(from_a, from_b)) return std::nullopt;
  return Lag{static_cast<double>(earliest + best) / steps_a_second};
}

}  // namespace pixmoor
