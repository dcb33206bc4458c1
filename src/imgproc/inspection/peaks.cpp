// Local maxima, refined by a quadratic fit, and thinned by greedy non-maximum suppression.
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/inspection/peaks.launch.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

using kernels::LocalPeak;

/// In no particular order.
std::vector<LocalPeak> local_peaks(Stream& stream, const DeviceArray& scores, float least) {
  const kernels::Pixels size = pixels_of(scores);
  std::vector<LocalPeak> peaks;
  if (is_cpu(stream)) {
    const float* values = on_cpu(stream, scores).row<float>(0);
    std::mutex mutex;
    parallel_for(size.height, [&](int y) {
      std::vector<LocalPeak> own;
      for (int x = 0; x < size.width; ++x) {
        if (is_local_peak(values, size, x, y, least)) own.push_back(refined_peak(values, size, x, y));
      }
      const std::scoped_lock lock(mutex);
      peaks.insert(peaks.end(), own.begin(), own.end());
    });
    return peaks;
  }
  for (int capacity = 1024; capacity > std::ssize(peaks); capacity = peaks[0].x + 1) {
    const Buffer<LocalPeak> list(stream, capacity);
    list.slice(0, 1).clear(stream);
    launch_over(stream, size.width, size.height,
                kernels::ListLocalPeaks{scores, list, size, least, capacity});
    peaks = list.read(stream);
  }
  return {peaks.begin() + 1, peaks.begin() + 1 + peaks[0].x};
}

void require_options(const PeakOptions& options) {
  require_within(options.least_score, -INFINITY, INFINITY, "least_score");
  require_within(options.max_count, 0, 0x1p31 - 1, "max_count");
  require_within(options.least_distance, 0, 1e9, "least_distance");
}

/// The best peaks that lie at least `apart_x` or `apart_y` from each other.
std::vector<ScorePeak> best_peaks(Stream& stream, const DeviceArray& scores, const PeakOptions& options,
                                  double apart_x, double apart_y) {
  std::vector<LocalPeak> peaks = local_peaks(stream, scores, static_cast<float>(options.least_score));
  std::ranges::sort(peaks, {}, [](const LocalPeak& peak) { return std::tuple(-peak.score, peak.y, peak.x); });
  // A cell of this grid holds at most one of those that are kept.
  std::map<std::pair<int, int>, LocalPeak> cells;
  std::vector<ScorePeak> kept;
  for (const LocalPeak& peak : peaks) {
    const int column = static_cast<int>(peak.x / std::max(apart_x, 1.0));
    const int row = static_cast<int>(peak.y / std::max(apart_y, 1.0));
    bool is_free = true;
    for (int i = 0; i < 9 && is_free; ++i) {
      const auto near = cells.find({column + i % 3 - 1, row + i / 3 - 1});
      is_free = near == cells.end() || std::abs(near->second.x - peak.x) >= apart_x ||
                std::abs(near->second.y - peak.y) >= apart_y;
    }
    if (!is_free) continue;
    cells[{column, row}] = peak;
    kept.push_back({peak.x + double{peak.dx}, peak.y + double{peak.dy}, peak.score});
    if (std::ssize(kept) == options.max_count) break;
  }
  return kept;
}

}  // namespace

std::vector<ScorePeak> find_peaks(Stream& stream, const DeviceArray& scores, const PeakOptions& options) {
  require_shape(scores.shape(), {scores.width(), scores.height(), 1, ElementType::f32}, "scores");
  require_options(options);
  if (scores.shape().empty()) return {};
  return best_peaks(stream, scores, options, options.least_distance, options.least_distance);
}

std::vector<ScorePeak> find_template(Stream& stream, const DeviceArray& image, const DeviceArray& pattern,
                                     const PeakOptions& options) {
  require_options(options);
  const auto apart = [&](int side) {
    return options.least_distance > 0 ? options.least_distance : side / 2.0;
  };
  return best_peaks(stream, match_template(stream, image, pattern), options, apart(pattern.width()),
                    apart(pattern.height()));
}

}  // namespace pixmoor
