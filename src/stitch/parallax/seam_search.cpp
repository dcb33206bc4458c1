// Parallax-tolerant stitching (after Zhang and Liu, "Parallax-Tolerant Image Stitching", CVPR 2014): the
// photos need to agree only along their seams. Seams are cut where optical flow explains the overlap, the
// flow is read along them, and each photo is bent half way. Then the result is measured in the photos
// themselves. Stretches that stay bad are made dear and cut again, and what else remains corrects the warps.
#include "stitch/parallax/seam_search.h"

#include <Eigen/LU>

#include "base/parallel.h"
#include "stitch/parallax/local_warps.h"
#include "stitch/parallax/seam_steps.h"
#include "stitch/parallax/visibility.h"
#include "stitch/seams/islands.h"

namespace pixmoor {
namespace {

void read_flow(const ComparedOverlap& overlap, double step, SeamPoint& point) {
  const int index = overlap.cell_midway(point.direction);
  if (index < 0 || overlap.cells.cells[index].confidence <= 0) return;
  const kernels::ComparedCell& cell = overlap.cells.cells[index];
  Eigen::Matrix2d tensor = Eigen::Matrix2d::Zero();
  // A cell that was compared is never at the edge.
  for (int i = 0; i < 9; ++i) {
    const kernels::ComparedCell& near =
        overlap.cells.cells[index + (i / 3 - 1) * overlap.cells.width + i % 3 - 1];
    tensor += (Eigen::Matrix2d() << near.xx, near.xy, near.xy, near.yy).finished() / 9;
  }
  point.shift = Eigen::Vector2d(cell.shift_x, cell.shift_y) * overlap.canvas.step.x / step;
  point.weight = weight_of_detail(tensor) * std::pow(std::clamp((cell.confidence - 0.3) / 0.45, 0.0, 1.0), 2);
}

/// Sets the shifts of each seam to 0 unless a few of them would show. Returns whether any are left.
bool keep_parallax(std::span<SeamPoint> points) {
  constexpr double least_photo_pixels = 0.7;
  constexpr double least_working_pixels = 0.25;
  std::map<ViewPair, std::pair<double, int>> evidence;  // and the number of points
  for (const SeamPoint& point : points) {
    const double least = std::max(least_working_pixels,
                                  least_photo_pixels / std::sqrt(std::abs(point.to_photo[0].determinant())));
    const double times = visible_length(point.shift, point.weight) / least;
    evidence[point.views].first += times > 1 ? std::min(times, 3.0) : 0;
    ++evidence[point.views].second;
  }
  bool has_any = false;
  for (SeamPoint& point : points) {
    const auto [sum, count] = evidence[point.views];
    const bool shows = sum > 3 + 0.02 * count;
    if (!shows) point.shift.setZero();
    has_any = has_any || shows;
  }
  return has_any;
}

// A warp that suits the ground would lean whatever stands on it. So the photo that shows more near or moving
// things by the seam bends less. The share is the same all along, or it would bend the photos by itself.
double share_of_first(ViewPair pair, const PairDifferences& differences, const LowResWarps& low_res,
                      std::span<const int> labels) {
  constexpr int least_difference = 70;
  constexpr double few_cells = 30;
  constexpr double least_share = 0.1;
  std::array counts{few_cells, few_cells};
  const Rect& area = differences.area;
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      if (differences.cells[y * area.width + x] < least_difference) continue;
      const int label = labels[(area.y + y) * low_res.grid.width + low_res.wrapped(area.x + x)];
      if (label == pair.first || label == pair.second) ++counts[label == pair.first ? 0 : 1];
    }
  }
  return std::clamp(counts[1] / (counts[0] + counts[1]), least_share, 1 - least_share);
}

class SeamSearch {
 public:
  SeamSearch(const ViewSources& sources, std::span<const WarpMap> maps, const LowResWarps& low_res,
             const PairMatches& matches, const SeamOptions& options, bool bends)
      : sources_(sources),
        maps_(maps),
        low_res_(low_res),
        options_(options),
        comparer_(sources, maps, matches, bends),
        found_{central_labels(low_res), {}} {
    cut_new_seams();
    if (!bends) return;
    for (int round = 0;; ++round) {
      compare_new_neighbours();
      std::vector<SeamPoint> points = read_points();
      const std::vector<Upright> uprights = find_uprights(low_res_, found_.labels, maps_);
      std::vector<SeamPoint> bent = points;
      found_.warps =
          keep_parallax(bent) ? fit_local_warps(maps_, bent, uprights) : std::vector<DisplacementGrid>();
      const std::vector<MeasuredStep> steps =
          measure_steps(sources_, with_warps(maps_, found_.warps), points);
      if (round < options.max_repairs && repair(points, bent, steps)) continue;
      correct(points, steps);
      found_.warps =
          keep_parallax(points) ? fit_local_warps(maps_, points, uprights) : std::vector<DisplacementGrid>();
      return;
    }
  }

  FoundSeams result() && { return std::move(found_); }

 private:
  /// Returns the pairs that were not compared before.
  std::vector<ViewPair> compare_new_neighbours() {
    std::vector<ViewPair> fresh = neighbouring_labels(low_res_.grid, found_.labels);
    std::erase_if(fresh, [&](ViewPair pair) { return overlaps_.contains(pair); });
    std::vector<ViewPair> in_order = fresh;
    std::ranges::stable_sort(in_order, {}, [&](ViewPair pair) { return place_along(low_res_, pair); });
    std::vector<ComparedOverlap> compared = comparer_.compare(in_order, low_res_, found_.labels);
    std::vector<PairDifferences> differences(compared.size());
    parallel_for(static_cast<int>(compared.size()), [&](int i) {
      differences[i] = on_grid(seam_visibility(compared[i]), compared[i], in_order[i], low_res_);
    });
    for (std::size_t i = 0; i < compared.size(); ++i) {
      overlaps_.emplace(in_order[i], std::move(compared[i]));
      differences_.emplace(in_order[i], std::move(differences[i]));
    }
    return fresh;
  }

  void cut_new_seams() {
    for (int pass = 0; pass < options_.max_passes; ++pass) {
      const std::vector<ViewPair> fresh = compare_new_neighbours();
      if (fresh.empty()) return;
      cut_pairs(low_res_, differences_, fresh, SeamReach::compared, options_, found_.labels);
      remove_islands(low_res_, found_.labels);
    }
  }

  std::vector<SeamPoint> read_points() const {
    std::vector<SeamPoint> points = find_seam_points(low_res_.grid, found_.labels, maps_);
    const double step = working_step(maps_);
    std::map<ViewPair, double> shares;
    for (const SeamPoint& point : points) shares.emplace(point.views, 0);
    std::vector<ViewPair> pairs;
    for (const auto& share : shares) pairs.push_back(share.first);
    parallel_for(static_cast<int>(pairs.size()), [&](int i) {
      shares.at(pairs[i]) = share_of_first(pairs[i], differences_.at(pairs[i]), low_res_, found_.labels);
    });
    parallel_strips(static_cast<int>(points.size()), 256, [&](int begin, int end) {
      for (SeamPoint& point : std::span(points).subspan(begin, end - begin)) {
        read_flow(overlaps_.at(point.views), step, point);
        point.first_share = shares.at(point.views);
      }
    });
    return points;
  }

  /// Makes the places dear where a step remains, and cuts their seams again. Returns false if there are none.
  bool repair(std::span<const SeamPoint> points, std::span<const SeamPoint> bent,
              std::span<const MeasuredStep> steps) {
    constexpr double least_step = 2;  // in working pixels; the correction closes smaller ones
    std::map<ViewPair, int> bad;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const MeasuredStep& step = steps[i];
      const double size = step.is_matched() ? visible_length(step.shift, step.weight)
                                            : std::max(visible_length(bent[i].shift, bent[i].weight),
                                                       step.is_cut() ? 3.0 : 0.0);
      if (size < least_step) continue;
      differences_.at(points[i].views)
          .raise(points[i].cell, static_cast<int>(std::min(10 * size, 60.0)), low_res_);
      ++bad[points[i].views];
    }
    std::vector<ViewPair> pairs;
    for (const auto& [pair, count] : bad) {
      if (count > 1) pairs.push_back(pair);
    }
    if (options_.max_passes == 0 || pairs.empty()) return false;
    cut_pairs(low_res_, differences_, pairs, SeamReach::overlap, options_, found_.labels);
    remove_islands(low_res_, found_.labels);
    return true;
  }

  /// Puts the measured shifts, together with what the warps did, in the place of the flow's.
  void correct(std::span<SeamPoint> points, std::span<const MeasuredStep> steps) const {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!steps[i].is_matched()) continue;
      points[i].shift = steps[i].shift - shift_by(found_.warps, maps_, points[i]);
      points[i].weight =
          steps[i].weight * std::min(1.0, 0.25 + 5 * (steps[i].likeness - MeasuredStep::good_likeness));
    }
  }

  const ViewSources& sources_;
  std::span<const WarpMap> maps_;
  const LowResWarps& low_res_;
  const SeamOptions& options_;
  OverlapComparer comparer_;
  FoundSeams found_;
  std::map<ViewPair, ComparedOverlap> overlaps_;
  std::map<ViewPair, PairDifferences> differences_;
};

}  // namespace

FoundSeams search_seams(const ViewSources& sources, std::span<const WarpMap> maps, const LowResWarps& low_res,
                        const PairMatches& matches, const SeamOptions& options, bool bends) {
  return SeamSearch(sources, maps, low_res, matches, options, bends).result();
}

}  // namespace pixmoor
