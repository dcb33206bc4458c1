// Which frame belongs to which slice and time point.
#include <set>

#include "medical/dicom_frames.h"
#include "runtime/fail.h"

namespace pixmoor::dicom {
namespace {

double depth_along(Vector3 normal, const FrameOfFile& one) { return dot(one.frame().slice.origin, normal); }

Vector3 normal_of(const Frames& frames) {
  return normalized(cross(frames[0].frame().along_row, frames[0].frame().along_column));
}

/// The frames at each position, in order of time.
std::vector<Frames> by_place(Frames frames) {
  const auto depth = [normal = normal_of(frames)](const FrameOfFile& one) {
    return depth_along(normal, one);
  };
  // Positions are often written to a hundredth of a millimetre.
  const double tolerance = std::min(0.02, frames[0].frame().column_spacing / 10);
  std::ranges::stable_sort(frames, {}, depth);
  std::vector<Frames> places;
  for (const FrameOfFile& one : frames) {
    if (places.empty() || depth(one) - depth(places.back()[0]) > tolerance) places.emplace_back();
    places.back().push_back(one);
  }
  for (Frames& place : places) {
    std::ranges::stable_sort(place, {}, [](const FrameOfFile& one) {
      return std::tuple(one.frame().times, one.header().instance_number, one.file, one.index);
    });
  }
  return places;
}

void warn_of_duplicate(const FrameOfFile& kept, const FrameOfFile& extra,
                       std::vector<std::string>& warnings) {
  const auto [x, y, z] = extra.frame().slice.origin;
  warnings.push_back(fmt::format("{} duplicates {} at ({:.2f}, {:.2f}, {:.2f}) mm, and is left out",
                                 extra.name(), kept.name(), x, y, z));
}

/// Drops second copies of one instance.
void drop_copies(Frames& place, std::vector<std::string>& warnings) {
  // Anonymisers can give all files one UID, so more must agree.
  std::map<std::tuple<std::string_view, int, int, std::array<double, 4>>, FrameOfFile> seen;
  std::erase_if(place, [&](const FrameOfFile& one) {
    const Header& header = one.header();
    const auto [first, is_new] =
        seen.try_emplace({header.instance_uid, header.instance_number, one.index, one.frame().times}, one);
    const bool is_copy = !is_new && !header.instance_uid.empty();
    if (is_copy) warn_of_duplicate(first->second, one, warnings);
    return is_copy;
  });
}

/// By an attribute that has one value for each of `count` time points; empty if none has.
std::vector<Frames> by_attribute(const std::vector<Frames>& places, std::size_t count,
                                 std::vector<std::string>& warnings) {
  for (std::size_t which = 0; which < Frame().times.size(); ++which) {
    std::map<double, Frames> moments;
    std::vector<std::string> duplicates;
    for (const Frames& place : places) {
      std::set<double> seen;
      for (const FrameOfFile& one : place) {
        Frames& moment = moments[one.frame().times[which]];
        seen.insert(one.frame().times[which]).second ? moment.push_back(one)
                                                     : warn_of_duplicate(moment.back(), one, duplicates);
      }
    }
    const bool fits = moments.size() == count || (moments.size() == count + 1 && which == 0);
    if (!fits || duplicates.size() > places.size() / 2) continue;
    warnings.insert(warnings.end(), duplicates.begin(), duplicates.end());
    std::vector<Frames> time_points;
    for (auto& [time, moment] : moments) time_points.push_back(std::move(moment));
    return time_points;
  }
  return {};
}

std::vector<Frames> by_rank(const std::vector<Frames>& places, std::size_t count,
                            std::vector<std::string>& warnings) {
  std::vector<Frames> time_points(count);
  for (const Frames& place : places) {
    for (std::size_t rank = 0; rank < place.size(); ++rank)
      rank < count ? time_points[rank].push_back(place[rank])
                   : warn_of_duplicate(place[count - 1], place[rank], warnings);
    if (place.size() < count) {
      warnings.push_back(
          fmt::format("images are missing at the place of {}: it has {} of {}, so their times are unsure",
                      place[0].name(), place.size(), count));
    }
  }
  return time_points;
}

/// A gap that is a whole multiple of one beside it has lost slices, unless the scanner changed its step
/// there.
void warn_of_gaps(const Frames& slices, std::vector<std::string>& warnings) {
  const Vector3 normal = normal_of(slices);
  const auto gap = [&](std::size_t k) {
    return k >= 1 && k < slices.size() ? depth_along(normal, slices[k]) - depth_along(normal, slices[k - 1])
                                       : 0;
  };
  const auto numbers_apart = [&](std::size_t k) {
    return std::abs(std::int64_t{slices[k].header().instance_number} -
                    slices[k - 1].header().instance_number);
  };
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.05 * b; };
  std::vector<double> sorted;
  for (std::size_t k = 1; k < slices.size(); ++k) sorted.push_back(gap(k));
  std::ranges::sort(sorted);
  for (std::size_t k = 1; k < slices.size(); ++k) {
    const bool goes_on = is_near(gap(k - 1), gap(k)) || is_near(gap(k + 1), gap(k));
    if (goes_on && numbers_apart(k) <= 1) continue;
    const double lower_third = sorted[(sorted.size() - 1) / 3];
    const auto is_usual = [&](double step) {
      const auto alike =
          std::ranges::lower_bound(sorted, 1.05 * step) - std::ranges::lower_bound(sorted, 0.95 * step);
      return step > 0 && (alike > 1 || sorted.size() < 4) && !(goes_on && is_near(gap(k), lower_third));
    };
    for (const double step : {gap(k - 1), gap(k + 1)}) {
      const double steps = is_usual(step) ? gap(k) / step : 0;
      if (steps < 1.5 || std::abs(steps - std::round(steps)) > 0.05) continue;
      warnings.push_back(
          fmt::format("{:.0f} slice{} missing between {} and {}, at {:.2f} and {:.2f} mm along the normal; "
                      "views interpolate there",
                      steps - 1, steps < 2.5 ? " is" : "s are", slices[k - 1].name(), slices[k].name(),
                      depth_along(normal, slices[k - 1]), depth_along(normal, slices[k])));
      break;
    }
  }
}

}  // namespace

std::string FrameOfFile::name() const {
  const std::string own = file->path.filename().string();
  return header().frames.size() > 1 ? fmt::format("{}, frame {}", own, index + 1) : own;
}

bool repeats_a_place(Frames frames) {
  const std::size_t count = frames.size();
  return by_place(std::move(frames)).size() < count;
}

std::vector<Frames> arrange(Frames frames, std::vector<std::string>& warnings) {
  std::vector<Frames> places = by_place(std::move(frames));
  std::vector<std::size_t> counts;
  for (Frames& place : places) {
    drop_copies(place, warnings);
    counts.push_back(place.size());
  }
  std::ranges::sort(counts);
  const std::size_t count = counts[counts.size() / 2];
  std::vector<Frames> time_points = count > 1 ? by_attribute(places, count, warnings) : std::vector<Frames>();
  if (time_points.empty()) time_points = by_rank(places, count, warnings);
  for (std::size_t time = 0; time < time_points.size(); ++time) {
    const std::size_t found = time_points[time].size();
    if (found < places.size()) {
      warnings.push_back(fmt::format("slices are missing from time point {}: it has {} of {}", time + 1,
                                     found, places.size()));
    }
    if (time == 0 || found < places.size()) warn_of_gaps(time_points[time], warnings);
  }
  return time_points;
}

}  // namespace pixmoor::dicom
