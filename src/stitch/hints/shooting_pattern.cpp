// Recognises a raster or serpentine (boustrophedon) scan by exhaustive search. Each length of line and each
// start is tried. The mean steps along and between the lines are measured, in yaw and pitch, and a scan is
// kept if they explain every move from one known photo to the next.
#include "stitch/hints/shooting_pattern.h"

#include <algorithm>
#include <complex>

#include "camera/footprint.h"
#include "estimators/linear_solvers.h"

namespace pixmoor {
namespace {

constexpr int max_line_length = 64;
// A move may differ from the pattern's by this share of a step, which a steady hand achieves.
constexpr double tolerance = 0.25;
// Photos that are closer than this repeat one view, as in a bracket.
constexpr double min_step = radians(0.2);

/// Yaw to the right as the real part, and pitch downwards as the imaginary.
using Angles = std::complex<double>;

Angles wrapped(Angles move) { return {std::remainder(move.real(), 2 * pi), move.imag()}; }

struct Shot {
  int place;  ///< In the sequence, counted from the photo that is sought.
  Matrix3 pose;
  Angles angles;
};

struct Cell {
  int line;
  int position;
};

struct Scan {
  int length = 0;  ///< Of a line; 0 for a single line that has no end.
  int start = 0;   ///< How many of its line's photos come before the one that is sought.
  bool is_serpentine = false;

  Cell cell_of(int place) const {
    if (length == 0) return {0, place};
    const int count = place + start;
    const int line = (count >= 0 ? count : count - length + 1) / length;
    const int position = count - line * length;
    return {line, is_serpentine && line % 2 != 0 ? length - 1 - position : position};
  }
};

struct Steps {
  Angles along;
  Angles between;

  Angles move(Cell from, Cell to) const {
    return 1.0 * (to.position - from.position) * along + 1.0 * (to.line - from.line) * between;
  }
};

/// The mean steps, or nothing unless each that the scan needs is seen often enough to be checked.
std::optional<Steps> measure_steps(std::span<const Shot> shots, const Scan& scan) {
  std::vector<Angles> along;
  std::vector<std::pair<const Shot*, const Shot*>> breaks;
  for (std::size_t i = 1; i < shots.size(); ++i) {
    const Cell from = scan.cell_of(shots[i - 1].place);
    const Cell to = scan.cell_of(shots[i].place);
    if (to.line == from.line + 1) breaks.emplace_back(&shots[i - 1], &shots[i]);
    if (to.line == from.line && std::abs(to.position - from.position) <= 2)
      along.push_back(wrapped(shots[i].angles - shots[i - 1].angles) / (1.0 * to.position - from.position));
  }
  if (along.size() < 2 || (scan.length > 0 && (breaks.empty() || shots.size() < 5))) return std::nullopt;
  Steps steps;
  for (const Angles step : along) steps.along += step / static_cast<double>(along.size());
  for (const auto& [from, to] : breaks) {
    const double back = scan.cell_of(to->place).position - scan.cell_of(from->place).position;
    steps.between +=
        wrapped(to->angles - from->angles - back * steps.along) / static_cast<double>(breaks.size());
  }
  // Rows and columns are at right angles, which also tells a raster from a serpentine.
  const Angles turn = steps.between * std::conj(steps.along);
  if (std::abs(steps.along) < min_step || (scan.length > 0 && (std::abs(steps.between) < min_step ||
                                                               std::abs(turn.real()) > 0.4 * std::abs(turn))))
    return std::nullopt;
  return steps;
}

bool explains_all_moves(std::span<const Shot> shots, const Scan& scan, const Steps& steps) {
  for (std::size_t i = 1; i < shots.size(); ++i) {
    const Cell from = scan.cell_of(shots[i - 1].place);
    const Cell to = scan.cell_of(shots[i].place);
    const double step = to.line == from.line ? std::abs(steps.along)
                                             : std::max(std::abs(steps.along), std::abs(steps.between));
    if (std::abs(wrapped(shots[i].angles - shots[i - 1].angles - steps.move(from, to))) > tolerance * step)
      return false;
  }
  return true;
}

/// Steps from each of the nearest known photos, and takes the mean.
Matrix3 predict(std::span<const Shot> shots, const Scan& scan, const Steps& steps) {
  const Cell sought = scan.cell_of(0);
  const auto distance = [&](const Shot& shot) {
    const Cell cell = scan.cell_of(shot.place);
    return std::abs(cell.line - sought.line) + std::abs(cell.position - sought.position);
  };
  const int nearest = distance(std::ranges::min(shots, {}, distance));
  Matrix3 sum{{}};
  for (const Shot& shot : shots) {
    if (distance(shot) > nearest) continue;
    const Angles move = steps.move(scan.cell_of(shot.place), sought);
    const Matrix3 pose = rotation_about({0, shot.angles.real() + move.real(), 0}) *
                         rotation_about({-move.imag(), 0, 0}) * rotation_about({0, -shot.angles.real(), 0}) *
                         shot.pose;
    for (int i = 0; i < 9; ++i) sum.values[i] += pose.values[i];
  }
  return nearest_rotation(sum);
}

/// Adds the scan's prediction to `found`, if the scan fits and the pose is a new one.
void try_scan(std::span<const Shot> shots, const Scan& scan, std::vector<Matrix3>& found) {
  const std::optional<Steps> steps = measure_steps(shots, scan);
  if (!steps || !explains_all_moves(shots, scan, *steps)) return;
  const Matrix3 pose = predict(shots, scan, *steps);
  const double step = std::min(std::abs(steps->along), scan.length > 0 ? std::abs(steps->between) : pi);
  const auto is_alike = [&](const Matrix3& other) {
    return length(other.column(2) - pose.column(2)) + length(other.column(0) - pose.column(0)) < step / 2;
  };
  if (std::ranges::none_of(found, is_alike) && std::ranges::none_of(shots, is_alike, &Shot::pose))
    found.push_back(pose);
}

}  // namespace

std::vector<Matrix3> poses_by_pattern(std::span<const std::optional<Matrix3>> poses, int place) {
  std::vector<Shot> shots;
  for (int i = 0; i < std::ssize(poses); ++i) {
    if (const std::optional<Matrix3>& pose = poses[i])
      shots.push_back({i - place, *pose, {longitude_of(pose->column(2)), latitude_of(pose->column(2))}});
  }
  const auto first_after = std::ranges::lower_bound(shots, 0, {}, &Shot::place) - shots.begin();
  const auto window = [&](int before, int after) {
    return std::span<const Shot>(shots.begin() + std::max<std::ptrdiff_t>(0, first_after - before),
                                 shots.begin() + std::min(std::ssize(shots), first_after + after));
  };
  // The widest window that has a pattern decides. A sphere's rows differ in length, and so need narrow ones.
  std::vector<Matrix3> found;
  for (const int reach : {2 * max_line_length, 12, 6}) {
    try_scan(window(reach, reach), {}, found);
    for (int length = 2; length <= std::min<std::ptrdiff_t>({max_line_length, reach, std::ssize(poses)});
         ++length) {
      for (int start = 0; start < length; ++start) {
        for (const bool is_serpentine : {false, true})
          try_scan(window(reach, reach), {length, start, is_serpentine}, found);
      }
    }
    if (!found.empty()) return found;
  }
  // A line that has photos on both sides is surer than one that must be continued.
  for (const int before : {1, 2, 3}) try_scan(window(before, 4 - before), {}, found);
  if (!found.empty()) return found;
  for (const int before : {0, 4}) try_scan(window(before, 4 - before), {}, found);
  return found;
}

}  // namespace pixmoor
