// Sorts the frames of a series into slices, by their position along the normal, and into time points: first
// by what was measured, then by when, and only then by their numbers. It also detects duplicates.
#include <set>

#include "base/fail.h"
#include "medical/series/dicom_frames.h"

namespace pixmoor::dicom {
namespace {

auto order_in_time(const FrameOfFile& one) {
  return std::tuple(one.frame().times, one.header().instance_number, one.file, one.index);
}

/// Groups the frames by their position along the normal. Each group is in order of time.
std::vector<Frames> group_by_position(Frames frames) {
  const auto depth = [normal = normal_of(frames)](const FrameOfFile& one) {
    return depth_along(normal, one);
  };
  // Positions are often written to a hundredth of a millimetre.
  const double tolerance = std::min(0.02, frames[0].frame().column_spacing / 10);
  std::ranges::stable_sort(frames, {}, depth);
  std::vector<Frames> positions;
  for (const FrameOfFile& one : frames) {
    if (positions.empty() || depth(one) - depth(positions.back()[0]) > tolerance) positions.emplace_back();
    positions.back().push_back(one);
  }
  for (Frames& position : positions) std::ranges::stable_sort(position, {}, order_in_time);
  return positions;
}

/// Numbers that say what a frame measured: its Frame::counters, and then its weighting.
using Condition = std::vector<double>;

Condition condition_of(const FrameOfFile& one) {
  const Frame& frame = one.frame();
  const auto [b_value, gradient] = frame.diffusion.value_or(Diffusion());
  Condition condition = frame.counters;
  // They are rounded, since the last digits differ from slice to slice.
  for (const double part :
       {frame.inversion_ms, b_value, 1e3 * gradient.x, 1e3 * gradient.y, 1e3 * gradient.z})
    condition.push_back(std::round(part));
  return condition;
}

/// The parts of a Condition that tell whole volumes apart. Such a part varies, and some position has all its
/// values; one that changes from slice to slice has more values than any position.
std::vector<std::size_t> telling_parts(const std::vector<Frames>& positions) {
  std::map<std::size_t, std::set<double>> everywhere;
  std::map<std::size_t, std::size_t> most_at_one;
  std::set<std::size_t> sizes;
  for (const Frames& position : positions) {
    std::map<std::size_t, std::set<double>> here;
    for (const FrameOfFile& one : position) {
      const Condition condition = condition_of(one);
      sizes.insert(condition.size());
      for (std::size_t part = 0; part < condition.size(); ++part) here[part].insert(condition[part]);
    }
    for (auto& [part, values] : here) {
      most_at_one[part] = std::max(most_at_one[part], values.size());
      everywhere[part].merge(values);
    }
  }
  std::vector<std::size_t> parts;
  for (const auto& [part, values] : everywhere) {
    if (sizes.size() == 1 && values.size() > 1 && values.size() == most_at_one[part]) parts.push_back(part);
  }
  return parts;
}

void warn_of_duplicate(const FrameOfFile& kept, const FrameOfFile& extra,
                       std::vector<std::string>& warnings) {
  const auto [x, y, z] = extra.frame().slice.origin;
  warnings.push_back(fmt::format("{} duplicates {} at ({:.2f}, {:.2f}, {:.2f}) mm, and is left out",
                                 extra.name(), kept.name(), x, y, z));
}

/// Drops second copies of one instance.
void drop_copies(Frames& position, std::vector<std::string>& warnings) {
  // Anonymisers can give all files one UID, so the instance number, frame index and times must agree too.
  std::map<std::tuple<std::string_view, int, int, std::array<double, 4>, Condition>, FrameOfFile> seen;
  std::erase_if(position, [&](const FrameOfFile& one) {
    const Header& header = one.header();
    const auto [first, is_new] = seen.try_emplace(
        {header.instance_uid, header.instance_number, one.index, one.frame().times, condition_of(one)}, one);
    const bool is_copy = !is_new && !header.instance_uid.empty();
    if (is_copy) warn_of_duplicate(first->second, one, warnings);
    return is_copy;
  });
}

/// Splits frames into time points by the value of a key. A frame with the same position and key as an earlier
/// one is a duplicate.
struct TimePartition {
  TimePartition(const std::vector<Frames>& positions, const std::function<double(const FrameOfFile&)>& key) {
    std::map<double, Frames> by_key;
    for (const Frames& position : positions) {
      std::set<double> seen;
      for (const FrameOfFile& one : position) {
        Frames& time_point = by_key[key(one)];
        seen.insert(key(one)).second ? time_point.push_back(one)
                                     : warn_of_duplicate(time_point.back(), one, duplicates);
      }
    }
    for (auto& [value, time_point] : by_key) time_points.push_back(std::move(time_point));
  }

  /// True if at least half of each time point's extent overlaps the largest one. They are then repeated scans
  /// of one region, and not consecutive parts of a longer scan.
  bool are_repeats() const {
    const Frames& largest = *std::ranges::max_element(time_points, {}, &Frames::size);
    const auto depth = [normal = normal_of(largest)](const FrameOfFile& one) {
      return depth_along(normal, one);
    };
    return time_points.size() > 1 && std::ranges::all_of(time_points, [&](const Frames& one) {
             const double shared = std::min(depth(one.back()), depth(largest.back())) -
                                   std::max(depth(one[0]), depth(largest[0]));
             return shared + 0.02 >= (depth(one.back()) - depth(one[0])) / 2;
           });
  }

  std::vector<Frames> time_points;
  std::vector<std::string> duplicates;
};

/// True if most positions hold one frame and are evenly spaced. Interleaved acquisitions that fill each
/// other's gaps in this way make one volume, not several time points.
bool is_single_even_stack(const std::vector<Frames>& positions) {
  const Vector3 normal = normal_of(positions[0]);
  const auto gap = [&](std::size_t k) {
    return depth_along(normal, positions[k][0]) - depth_along(normal, positions[k - 1][0]);
  };
  std::size_t faults = 0;
  for (std::size_t k = 0; k < positions.size(); ++k)
    faults += positions[k].size() > 1 || (k > 1 && std::abs(gap(k) / gap(k - 1) - 1) > 0.1) ? 1 : 0;
  return 4 * faults < positions.size();
}

/// Splits frames into time points by the first attribute that tells them apart. It is empty if none does.
std::vector<Frames> split_by_attribute(const std::vector<Frames>& positions, std::size_t count,
                                       std::vector<std::string>& warnings) {
  if (is_single_even_stack(positions)) return {};
  double first_number = INFINITY;
  for (const Frames& position : positions) {
    for (const FrameOfFile& one : position)
      first_number = std::min<double>(first_number, one.header().instance_number);
  }
  const std::size_t times = Frame().times.size();
  // The keys tried are Frame::times, then instance numbers in which the slice varies fastest, and then
  // instance numbers in which the time varies fastest.
  const std::size_t keys = times + (positions[0][0].header().has_arbitrary_instance_numbers ? 0 : 2);
  for (std::size_t which = 0; which < keys; ++which) {
    TimePartition partition(positions, [&](const FrameOfFile& one) {
      const double number = one.header().instance_number - first_number;
      return which < times    ? one.frame().times[which]
             : which == times ? std::floor(number / static_cast<double>(positions.size()))
                              : std::fmod(number, count);
    });
    const bool is_a_counter = which < 2;
    const bool fits =
        is_a_counter ? partition.are_repeats() : count > 1 && partition.time_points.size() == count;
    if (!fits || partition.duplicates.size() > (is_a_counter ? positions.size() / 2 : 0)) continue;
    warnings.insert(warnings.end(), partition.duplicates.begin(), partition.duplicates.end());
    return std::move(partition.time_points);
  }
  return {};
}

/// Whether instance numbers count the volumes one after another, or else the positions one after another.
bool are_numbered_in_order(const std::vector<Frames>& positions, std::size_t count) {
  const auto are_apart = [](std::vector<std::vector<int>> groups) {
    for (std::vector<int>& group : groups) std::ranges::sort(group);
    std::ranges::sort(groups);
    return std::ranges::adjacent_find(
               groups, [](const auto& a, const auto& b) { return a.back() >= b[0]; }) == groups.end();
  };
  std::vector<std::vector<int>> by_rank(count);
  std::vector<std::vector<int>> by_position(positions.size());
  for (std::size_t k = 0; k < positions.size(); ++k) {
    for (std::size_t rank = 0; rank < count; ++rank)
      by_rank[rank].push_back(by_position[k].emplace_back(positions[k][rank].header().instance_number));
  }
  return are_apart(by_rank) || are_apart(by_position);
}

/// Why the nth frame at each position may not belong to the nth time point. It is empty if it does.
std::string doubt_about_ranks(const std::vector<Frames>& positions, std::size_t count) {
  if (count == 1 || positions.size() == 1) return {};
  const FrameOfFile* only_numbered = nullptr;
  for (const Frames& position : positions) {
    if (position.size() != count) {
      return fmt::format(
          "the place of {} has {} images and most have {}, and nothing says which volume each is of",
          position[0].name(), position.size(), count);
    }
    for (std::size_t rank = 1; rank < count; ++rank) {
      const FrameOfFile& a = position[rank - 1];
      const FrameOfFile& b = position[rank];
      if (a.file == b.file || a.frame().times != b.frame().times) continue;
      if (a.header().instance_number == b.header().instance_number)
        return fmt::format("{} and {} lie in one place, and nothing says which is first", a.name(), b.name());
      only_numbered = &a;
    }
  }
  // Slices of equal weighting, such as those of several b = 0 volumes, measure the same thing.
  if (only_numbered == nullptr || only_numbered->frame().diffusion) return {};
  if (!only_numbered->header().has_arbitrary_instance_numbers && are_numbered_in_order(positions, count))
    return {};
  return fmt::format(
      "only instance numbers tell {} from the others in its place, and they follow no order in time",
      only_numbered->name());
}

/// The fallback when no attribute tells time points apart: the nth frame at each position goes to the nth.
std::vector<Frames> split_by_rank(const std::vector<Frames>& positions, std::size_t count,
                                  std::vector<std::string>& warnings) {
  std::vector<Frames> time_points(count);
  for (const Frames& position : positions) {
    for (std::size_t rank = 0; rank < position.size(); ++rank)
      rank < count ? time_points[rank].push_back(position[rank])
                   : warn_of_duplicate(position[count - 1], position[rank], warnings);
  }
  return time_points;
}

/// Splits frames that measured the same thing.
std::vector<Frames> split_repeats(const std::vector<Frames>& positions, std::vector<std::string>& warnings,
                                  std::string& problem) {
  std::vector<std::size_t> counts;
  for (const Frames& position : positions) counts.push_back(position.size());
  std::ranges::sort(counts);
  const std::size_t count = counts[counts.size() / 2];
  if (std::vector<Frames> found = split_by_attribute(positions, count, warnings); !found.empty())
    return found;
  if (const std::string doubt = doubt_about_ranks(positions, count); !doubt.empty()) {
    problem = fmt::format("{}: the order of its series cannot be told: {}",
                          positions[0][0].file->path().parent_path().string(), doubt);
  }
  return split_by_rank(positions, count, warnings);
}

}  // namespace

std::string FrameOfFile::name() const {
  const std::string own = file->path().filename().string();
  return header().frames.size() > 1 ? fmt::format("{}, frame {}", own, index + 1) : own;
}

bool differ_at_one_position(Frames frames, std::size_t variant) {
  const auto name = [&](const FrameOfFile& one) { return one.frame().variants[variant]; };
  return std::ranges::any_of(group_by_position(std::move(frames)), [&](const Frames& position) {
    return std::ranges::adjacent_find(position, std::not_equal_to(), name) != position.end();
  });
}

std::vector<Frames> sort_into_time_points(Frames frames, std::vector<std::string>& warnings,
                                          std::string& problem) {
  std::vector<Frames> positions = group_by_position(std::move(frames));
  for (Frames& position : positions) drop_copies(position, warnings);
  const std::vector<std::size_t> parts =
      is_single_even_stack(positions) ? std::vector<std::size_t>() : telling_parts(positions);
  const auto key_of = [&](const FrameOfFile& one, bool counters_only) {
    const Condition condition = condition_of(one);
    Condition key;
    for (const std::size_t part : parts) {
      if (!counters_only || part < one.frame().counters.size()) key.push_back(condition[part]);
    }
    return key;
  };
  std::map<Condition, Frames> by_condition;
  for (const Frames& position : positions) {
    for (const FrameOfFile& one : position) by_condition[key_of(one, false)].push_back(one);
  }
  std::vector<Frames> time_points;
  for (auto& [condition, alike] : by_condition)
    std::ranges::move(split_repeats(group_by_position(std::move(alike)), warnings, problem),
                      std::back_inserter(time_points));
  if (by_condition.size() > 1) {
    std::ranges::stable_sort(time_points, {}, [&](const Frames& slices) {
      return std::pair(key_of(slices[0], true), order_in_time(std::ranges::min(slices, {}, order_in_time)));
    });
  }
  const std::size_t most = std::ranges::max_element(time_points, {}, &Frames::size)->size();
  for (std::size_t time = 0; time < time_points.size(); ++time) {
    if (const std::size_t found = time_points[time].size(); found < most)
      warnings.push_back(
          fmt::format("slices are missing from time point {}: it has {} of {}", time + 1, found, most));
  }
  for (const Frames& slices : time_points) {
    if (&slices == time_points.data() || slices.size() != time_points[0].size())
      warn_of_gaps(slices, warnings);
  }
  return time_points;
}

}  // namespace pixmoor::dicom
