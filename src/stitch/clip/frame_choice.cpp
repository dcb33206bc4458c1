// Keyframe selection by greedy non-maximum suppression. The sharpest frames are taken first, and each
// suppresses those that look nearly the same way. Time plays no part, so a pause adds nothing, and of a place
// that is passed twice the sharper pass is taken.
#include "stitch/clip/frame_choice.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace pixmoor {
namespace {

// Distances are in frames. Neighbours lie from one to two radii apart.
constexpr double radius = 0.22;
// Two sharp frames can be matched across a blurred stretch that is this long.
constexpr double max_bridge = 0.78;
// A frame is blurred below the first share of a neighbour's sharpness, and as good above the second.
constexpr double blurred_share = 0.6;
constexpr double sharp_share = 0.75;
// An end of the pan gets a frame of its own if that adds so much. At its sides, it must be more than a hand
// shakes.
constexpr double min_extension = 0.04;
constexpr double min_widening = 0.12;
// Two moves go the same way if the cosine between them is above this.
constexpr double min_cosine = 0.7;

/// The squared differences between pixels that are (dx, dy) apart, as a mean over every other row.
double difference_energy(const Raster<float>& luma, int dx, int dy) {
  double sum = 0;
  double count = 1e-9;
  for (int y = 0; y + dy < luma.height && dx < luma.width; y += 2) {
    const float* row = &luma.at(0, y);
    sum += std::transform_reduce(row, row + luma.width - dx, &luma.at(dx, y + dy), 0.0F, std::plus(),
                                 [](float a, float b) { return (a - b) * (a - b); });
    count += luma.width - dx;
  }
  return sum / count;
}

/// Chooses among the frames of one shot.
class Shot {
 public:
  Shot(std::span<const FrameRecord> frames, std::vector<int> members)
      : frames_(frames), members_(std::move(members)) {
    std::ranges::stable_sort(members_, std::greater(), [&](int frame) { return frames[frame].sharpness; });
  }

  std::vector<int> choose() {
    for (const int frame : members_) add_unless_within(radius, frame);
    for (const int frame : std::vector(chosen_)) bridge_if_blurred(frame);
    for (const int frame : std::vector(chosen_)) {
      for (const Point way : {Point{1, 0}, Point{-1, 0}, Point{0, 1}, Point{0, -1}}) extend(frame, way);
    }
    return chosen_;
  }

 private:
  Point at(int frame) const { return frames_[frame].position.at; }
  double sharpness(int frame) const { return frames_[frame].sharpness; }
  double distance(int a, int b) const { return std::sqrt(squared_distance(at(a), at(b))); }

  /// How far `frame` lies from `from` along a unit vector; 0 unless it lies that way and overlaps it.
  double advance(int from, Point way, int frame) const {
    const double along = (at(frame).x - at(from).x) * way.x + (at(frame).y - at(from).y) * way.y;
    return along > min_cosine * distance(frame, from) && along < 1 ? along : 0;
  }

  void add_unless_within(double reach, int frame) {
    if (std::ranges::none_of(chosen_, [&](int other) { return distance(frame, other) < reach; }))
      chosen_.push_back(frame);
  }

  /// Adds the nearest sharp frame on each side of a blurred one, which is dropped if those two overlap
  /// enough.
  void bridge_if_blurred(int frame) {
    double best = 0;
    for (const int other : chosen_)
      best = std::max(best, distance(frame, other) < max_bridge ? sharpness(other) : 0);
    if (sharpness(frame) >= blurred_share * best) return;
    std::vector<int> sharp;
    std::ranges::copy_if(members_, std::back_inserter(sharp),
                         [&](int other) { return sharpness(other) >= sharp_share * best; });
    std::ranges::stable_sort(sharp, {}, [&](int other) { return distance(frame, other); });
    const int nearer = sharp.front();
    const double gap = std::max(1e-9, distance(frame, nearer));
    const Point onwards{(at(frame).x - at(nearer).x) / gap, (at(frame).y - at(nearer).y) / gap};
    const auto farther =
        std::ranges::find_if(sharp, [&](int other) { return advance(frame, onwards, other) > 0; });
    if (gap < min_extension || (farther != sharp.end() && distance(nearer, *farther) < max_bridge))
      std::erase(chosen_, frame);
    add_unless_within(min_extension / 2, nearer);
    if (farther != sharp.end()) add_unless_within(min_extension / 2, *farther);
  }

  /// If no chosen frame lies that way from `from`, adds a sharp one from as far that way as can be.
  void extend(int from, Point way) {
    const auto has_neighbour = [&](Point towards) {
      return std::ranges::any_of(chosen_, [&](int frame) { return advance(from, towards, frame) > 0; });
    };
    if (has_neighbour(way)) return;
    const auto gain = [&](int frame) {
      return sharpness(frame) < sharp_share * sharpness(from) ? 0 : advance(from, way, frame);
    };
    const double most = gain(std::ranges::max(members_, {}, gain));
    const bool is_side = has_neighbour({way.y, way.x}) || has_neighbour({-way.y, -way.x});
    if (most < (is_side ? min_widening : min_extension)) return;
    const auto is_near_the_end = [&](int frame) { return gain(frame) > most - min_extension / 4; };
    add_unless_within(min_extension / 2, *std::ranges::find_if(members_, is_near_the_end));
  }

  std::span<const FrameRecord> frames_;
  std::vector<int> members_;  // the sharpest first
  std::vector<int> chosen_;
};

}  // namespace

// The energy of fine differences over that of coarse ones, which blur lowers far less. The constant keeps the
// noise of a blank frame from passing for detail.
double sharpness_of(const Raster<float>& luma) {
  constexpr int coarse = 4;
  constexpr double noise_energy = 20;
  const auto ratio = [&](int dx, int dy) {
    return difference_energy(luma, dx, dy) /
           (difference_energy(luma, coarse * dx, coarse * dy) + noise_energy);
  };
  return std::sqrt(ratio(1, 0) * ratio(0, 1));
}

std::vector<int> choose_frames(std::span<const FrameRecord> frames) {
  std::map<int, std::vector<int>> shots;
  for (int i = 0; i < std::ssize(frames); ++i) shots[frames[i].position.shot].push_back(i);
  shots.erase(PanPosition::blank);
  std::vector<int> chosen;
  for (auto& [shot, members] : shots)
    std::ranges::copy(Shot(frames, std::move(members)).choose(), std::back_inserter(chosen));
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace pixmoor
