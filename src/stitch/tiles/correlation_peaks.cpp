// Normalised cross-correlation at every shift, by FFT and summed-area tables (Lewis, "Fast Normalized
// Cross-Correlation", 1995). Small overlaps correlate well by chance, so peaks are ranked by
//   score = sqrt(correlation) * sum(a b) / sqrt(sum(a^2 b^2)),  summed over the overlap.
// The second factor counts the evidence for a shift, and the first falls with each object that has no
// partner.
#include "stitch/tiles/correlation_peaks.h"

#include <numeric>

#include "base/parallel.h"
#include "imgproc/frequency/cross_correlation.h"
#include "stitch/tiles/correlation_peaks.launch.h"
#include "stitch/tiles/correlation_peaks.shared.h"

namespace pixmoor {
namespace {

constexpr int least_overlap = 5;
// Peaks closer than this are one. Whatever is left of the camera's own marks gives a peak at no shift.
constexpr double peak_radius = 6;
constexpr std::size_t most_peaks = 64;

/// A tile's values and their squares, and the summed-area table of the squares.
class Operand {
 public:
  explicit Operand(const Raster<std::int16_t>& values)
      : pixels({values.width, values.height, 2, ElementType::f32}),
        table_{values.width + 1, values.height + 1} {
    table_.cells.resize(static_cast<std::size_t>(table_.width) * table_.height);
    for (int y = 0; y < values.height; ++y) {
      auto* out = pixels.row<float>(y);
      double in_row = 0;
      for (int x = 0; x < values.width; ++x) {
        const float value = static_cast<float>(values.at(x, y)) * (1 / TileDetail::unit);
        *out++ = value;
        *out++ = value * value;
        in_row += value * value;
        table_.at(x + 1, y + 1) = table_.at(x + 1, y) + in_row;
      }
    }
  }

  double energy(const Rect& area) const {
    const int right = area.x + area.width;
    const int bottom = area.y + area.height;
    return table_.at(right, bottom) - table_.at(area.x, bottom) - table_.at(right, area.y) +
           table_.at(area.x, area.y);
  }
  double mean_energy() const { return table_.cells.back() / pixels.width() / pixels.height(); }

  Image pixels;

 private:
  Raster<double> table_;
};

std::vector<kernels::CellPeak> cell_peaks(Stream& stream, const DeviceArray& sums, double least_variance) {
  const kernels::Surface surface{sums.width(), sums.height(), element_pitch(sums),
                                 static_cast<float>(least_variance)};
  const int columns = divide_up(surface.width, kernels::peak_cell);
  const int rows = divide_up(surface.height, kernels::peak_cell);
  const Buffer<kernels::CellPeak> peaks(stream, static_cast<std::size_t>(columns) * rows);
  if (is_cpu(stream)) {
    const float* values = on_cpu(stream, sums).row<float>(0);
    const std::span<kernels::CellPeak> found = peaks.on_cpu(stream);
    parallel_for(rows, [&](int row) {
      for (int column = 0; column < columns; ++column)
        found[row * columns + column] = kernels::peak_in_cell(values, surface, column, row);
    });
  } else {
    launch_over(stream, columns, rows,
                kernels::FindCellPeaks{
                    .sums = sums, .peaks = peaks, .surface = surface, .columns = columns, .rows = rows});
  }
  return peaks.read(stream);
}

std::vector<CorrelationPeak> best_distinct(std::vector<CorrelationPeak> peaks) {
  std::ranges::stable_sort(peaks, std::greater(), &CorrelationPeak::score);
  std::vector<CorrelationPeak> kept;
  for (const CorrelationPeak& peak : peaks) {
    const auto is_near = [&](const CorrelationPeak& better) {
      return (better.shift - peak.shift).length() < peak_radius;
    };
    if (std::ranges::none_of(kept, is_near)) kept.push_back(peak);
    if (kept.size() == most_peaks) break;
  }
  return kept;
}

// A repeating pattern matches at many shifts, and scores most at the widest overlap. Only its flaws tell the
// true shift, so strong peaks are then ranked by the share of the detail that they leave unexplained.
void rank_repeats(std::vector<CorrelationPeak>& peaks) {
  constexpr double close_correlation = 0.8;
  constexpr double least_unexplained = 0.02;
  const auto is_close = [](const CorrelationPeak& peak) {
    return peak.score >= chance_score && peak.correlation >= close_correlation;
  };
  const std::vector<CorrelationPeak> best = best_distinct(peaks);
  if (best.size() < 2 || best[1].score < std::max(chance_score, best[0].score / clear_ratio) ||
      std::ranges::none_of(peaks, is_close))
    return;
  for (CorrelationPeak& peak : peaks) {
    peak.is_repeated = peak.score >= chance_score;
    if (peak.is_repeated)
      peak.score = chance_score * (1 + least_unexplained) / (1 + least_unexplained - peak.correlation);
  }
}

double breadth_of(const TileDetail& a, const TileDetail& b, Shift shift) {
  constexpr int slices = 8;
  const Rect area = overlap_in(a.size(), b.size(), shift);
  std::array<double, slices> sums{};
  std::array<double, slices> squares{};
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) {
      const int slice =
          area.width > area.height ? (x - area.x) * slices / area.width : (y - area.y) * slices / area.height;
      const double product =
          a.values.at(x, y) * b.values.at(x - static_cast<int>(shift.x), y - static_cast<int>(shift.y));
      sums[slice] += product;
      squares[slice] += product * product;
    }
  }
  int strongest = 0;
  for (int i = 1; i + 1 < slices; ++i) {
    if (sums[i] + sums[i + 1] > sums[strongest] + sums[strongest + 1]) strongest = i;
  }
  sums[strongest] = sums[strongest + 1] = squares[strongest] = squares[strongest + 1] = 0;
  return std::accumulate(sums.begin(), sums.end(), 0.0) /
         std::sqrt(std::accumulate(squares.begin(), squares.end(), 1.0));
}

}  // namespace

std::vector<CorrelationPeak> find_peaks(Stream& stream, const TileDetail& a, const TileDetail& b,
                                        const std::function<bool(Shift)>& is_wanted) {
  const Operand first(a.values);
  const Operand second(b.values);
  const DeviceArray sums =
      cross_correlate(stream, upload(stream, first.pixels), upload(stream, second.pixels));
  // This is the variance of 20 typical products, and more than the transform's rounding errors.
  const double least_variance = 20 * first.mean_energy() * second.mean_energy() + 1e-3;
  std::vector<CorrelationPeak> peaks;
  for (const kernels::CellPeak& cell : cell_peaks(stream, sums, least_variance)) {
    const Shift shift{cell.x + 1.0 - b.values.width, cell.y + 1.0 - b.values.height};
    const Rect in_a = overlap_in(a.size(), b.size(), shift);
    if (cell.significance <= 0 || std::min(in_a.width, in_a.height) < least_overlap ||
        shift.length() < peak_radius)
      continue;
    const double energy = first.energy(in_a) * second.energy(overlap_in(b.size(), a.size(), shift * -1));
    const double correlation = std::min(1.0, cell.sum / std::sqrt(std::max(energy, least_variance)));
    peaks.push_back({shift, correlation, cell.significance * std::sqrt(correlation)});
  }
  rank_repeats(peaks);
  if (is_wanted) std::erase_if(peaks, [&](const CorrelationPeak& peak) { return !is_wanted(peak.shift); });
  peaks = best_distinct(std::move(peaks));
  if (!peaks.empty()) peaks[0].breadth = breadth_of(a, b, peaks[0].shift);
  return peaks;
}

}  // namespace pixmoor
