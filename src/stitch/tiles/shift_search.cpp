// A pair's second peak shows how high chance reaches in those two tiles, so the first is judged by their
// ratio (the peak-to-peak ratio of particle image velocimetry; Keane and Adrian, "Optimization of Particle
// Image Velocimeters", 1990).
#include "stitch/tiles/shift_search.h"

#include <limits>

#include "base/checkpoint.h"

namespace pixmoor {
namespace {

// Away from a single spot that matches by chance, an overlap stays below this.
constexpr double chance_breadth = 7;
// Noise alone scores up to about this.
constexpr double noise_score = 3;
constexpr double fair_correlation = 0.5;

// The least downscaling at which the tiles fit 512 x 512 pixels, or as many in a narrower shape.
double working_scale(std::span<const Tile> tiles) {
  Size largest;
  for (const Tile& tile : tiles)
    largest = {std::max(largest.width, tile.size.width), std::max(largest.height, tile.size.height)};
  double scale = std::numeric_limits<double>::infinity();
  for (int width = 64; width <= 4096; width *= 2)
    scale =
        std::min(scale, std::max(1.0 * largest.width / width, 1.0 * largest.height * width / (512 * 512)));
  return std::max(1.0, scale);
}

double peak_ratio(std::span<const CorrelationPeak> peaks) {
  return peaks[0].score / std::max(noise_score, peaks.size() > 1 ? peaks[1].score : 0);
}

bool is_conclusive(std::span<const CorrelationPeak> peaks) {
  return !peaks.empty() && peaks[0].correlation >= 0.3 && peak_ratio(peaks) >= clear_ratio &&
         (peaks[0].score >= chance_score || peaks[0].breadth >= chance_breadth);
}

// A peak of low correlation is fair only if it is clearly the best, as in very noisy tiles.
bool is_fair(std::span<const CorrelationPeak> peaks, std::size_t rank) {
  const CorrelationPeak& peak = peaks[rank];
  if (peak.score < std::max(noise_score, peaks[0].score / 2)) return false;
  return peak.correlation >= fair_correlation || (rank == 0 && peak_ratio(peaks) >= 1.5);
}

}  // namespace

ShiftSearch::ShiftSearch(Stream& stream, PhotoStore& store, std::span<const Tile> tiles)
    : stream_(stream), store_(store), tiles_(tiles), scale_(working_scale(tiles)) {}

const TileDetail& ShiftSearch::detail(int tile) {
  if (details_.empty()) details_ = find_detail(stream_, store_, tiles_, scale_);
  return details_[tile];
}

Shift ShiftSearch::in_pixels(int tile, Shift working) {
  const Size size = tiles_[tile].size;
  return {working.x * size.width / detail(tile).values.width,
          working.y * size.height / detail(tile).values.height};
}

const std::vector<CorrelationPeak>& ShiftSearch::peaks(int a, int b) {
  const auto [entry, is_new] = peaks_.try_emplace({a, b});
  if (!is_new || !tiles_[a].is_readable() || !tiles_[b].is_readable()) return entry->second;
  checkpoint();
  entry->second = find_peaks(stream_, detail(a), detail(b));
  for (CorrelationPeak& peak : entry->second) peak.shift = in_pixels(a, peak.shift);
  // Pages of text lie nearly on each other, and agree in their heading and their lines. Tiles would in
  // everything.
  const auto is_page = [&](const CorrelationPeak& peak) {
    return peak.shift.share_of(tiles_[a].size) < 0.05 && peak.correlation < 0.8;
  };
  if (!entry->second.empty() && is_page(entry->second[0]) && is_conclusive(entry->second))
    entry->second.clear();
  return entry->second;
}

std::vector<Vote> ShiftSearch::votes(int a, int b) {
  constexpr std::size_t most_votes = 3;
  const std::vector<CorrelationPeak>& found = peaks(a, b);
  if (is_conclusive(found)) return {{found[0].shift, Vote::conclusive}};
  // A stage's step has to beat only the peaks that could be steps too.
  std::vector<CorrelationPeak> steps;
  std::ranges::copy_if(found, std::back_inserter(steps), [&](const CorrelationPeak& peak) {
    return axis_of(peak.shift, tiles_[a].size) != Axis::neither;
  });
  std::vector<Vote> votes;
  for (std::size_t rank = 0; rank < std::min(steps.size(), most_votes); ++rank) {
    if (!is_fair(steps, rank) || steps[rank].score < found[0].score / 2) continue;
    // A lone cell hardly stands out from others like it, but only its true shift leaves nothing unmatched.
    const double fit = 0.3 * std::clamp((steps[rank].correlation - 0.6) / 0.2, 0.0, 1.0);
    votes.push_back({steps[rank].shift, rank == 0 ? std::min(fit + peak_ratio(steps) - 1, 1.0) : fit / 3});
  }
  return votes;
}

std::optional<TileLink> ShiftSearch::conclusive(int a, int b) {
  const std::vector<CorrelationPeak>& found = peaks(a, b);
  if (!is_conclusive(found)) return std::nullopt;
  return TileLink{a, b, found[0].shift, scale_, found[0].correlation};
}

std::optional<TileLink> ShiftSearch::near(const TileLink& expected, double tolerance) {
  const int a = expected.a;
  const int b = expected.b;
  const auto is_near = [&](Shift shift) {
    const Shift error = shift - expected.shift;
    return error.share_of(tiles_[a].size) <= tolerance || error.length() <= 3 * scale_;
  };
  const std::vector<CorrelationPeak>& found = peaks(a, b);
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    if (is_near(found[rank].shift) && is_fair(found, rank))
      return TileLink{a, b, found[rank].shift, scale_, found[rank].correlation};
  }
  if (found.empty() || !found[0].is_repeated) return std::nullopt;
  // A repeating pattern has more peaks than were kept.
  const std::vector<CorrelationPeak> nearby =
      find_peaks(stream_, detail(a), detail(b), [&](Shift shift) { return is_near(in_pixels(a, shift)); });
  if (nearby.empty() || nearby[0].score < found[0].score / 2) return std::nullopt;
  return TileLink{a, b, in_pixels(a, nearby[0].shift), scale_, nearby[0].correlation};
}

bool ShiftSearch::is_mere_repeat(const TileLink& link) {
  const std::vector<CorrelationPeak>& found = peaks(link.a, link.b);
  return !found.empty() && found[0].is_repeated && (found[0].shift - link.shift).length() > 3 * scale_;
}

double ShiftSearch::shared_contrast(const TileLink& link) {
  const TileDetail& a = detail(link.a);
  const TileDetail& b = detail(link.b);
  return std::min(a.contrast(overlap_in(a.size(), b.size(), link.shift * (1 / scale_))),
                  b.contrast(overlap_in(b.size(), a.size(), link.shift * (-1 / scale_))));
}

double ShiftSearch::contrast(int tile) { return shared_contrast({tile, tile, {}}); }

}  // namespace pixmoor
