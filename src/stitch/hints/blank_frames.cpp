// Places photos without features by hypothesis and test. Gimbal angles or the shooting pattern propose poses,
// and the previews of the photos that a pose would overlap refute it or let it stand.
#include "stitch/hints/blank_frames.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/median.h"
#include "base/warn.h"
#include "io/natural_order.h"
#include "stitch/hints/gimbal.h"
#include "stitch/hints/preview.h"
#include "stitch/hints/shooting_pattern.h"
#include "stitch/project/layout.h"
#include "stitch/registration/levelling.h"

namespace pixmoor {
namespace {

// Grey levels of the previews. A step between pixels that are `stride` apart is an edge from `edge_step` on.
constexpr int stride = 3;
constexpr int edge_step = 12;
constexpr double max_edge_share = 0.1;
constexpr double lens_cap_level = 20;
// Automatic exposure darkens a frame of sky by up to three stops, and vignetting adds to what is left after
// that.
constexpr double max_gain = 2.6;
constexpr double max_shading = 1.3;
// A pose is a few degrees off, so that a little of what the neighbours show may be missing from the frame.
constexpr double max_conflict_share = 0.1;
constexpr std::size_t min_samples = 20;

/// Whether a preview is nearly free of edges, and yet not black.
bool is_blank(const Raster<std::uint8_t>& grey) {
  double count = 0;
  double edges = 0;
  double sum = 0;
  for (int y = 0; y + stride < grey.height; ++y) {
    for (int x = 0; x + stride < grey.width; ++x) {
      const auto [low, high] = std::minmax({grey.at(x, y), grey.at(x + stride, y), grey.at(x, y + stride)});
      if (low == 0) continue;
      ++count;
      edges += high - low >= edge_step ? 1 : 0;
      sum += low;
    }
  }
  return edges < max_edge_share * count && sum > lens_cap_level * count;
}

struct Comparison {
  double samples = 0;
  double conflicts = 0;
};

/// Counts the points of the overlap at which two previews differ in level or in slope, once their gains are
/// equal.
void compare(const Preview& blank, const Preview& other, Comparison& total) {
  const Raster<std::uint8_t>& grey = blank.grey();
  std::vector<std::array<double, 4>> samples;  // each preview's level at a point, and at the next
  std::vector<double> gains;
  for (int y = 0; y + stride < grey.height; y += stride) {
    for (int x = 0; x + stride < grey.width; x += stride) {
      const std::optional<int> level = other.level_towards(blank.ray({1.0 * x, 1.0 * y}));
      if (!level) continue;
      const std::optional<int> next = other.level_towards(blank.ray({1.0 * x + stride, 1.0 * y + stride}));
      const double own = grey.at(x, y);
      const double own_next = grey.at(x + stride, y + stride);
      if (!next || own == 0 || own_next == 0) continue;
      samples.push_back({own, own_next, 1.0 * *level, 1.0 * *next});
      gains.push_back(*level / own);
    }
  }
  if (samples.size() < min_samples) return;
  const double gain = std::clamp(median_of(gains), 1 / max_gain, max_gain);
  for (const auto& [own, own_next, level, next] : samples) {
    const double shading = level / (gain * own);
    const bool agrees = shading < max_shading && shading > 1 / max_shading &&
                        std::abs(next - level - gain * (own_next - own)) < edge_step;
    ++total.samples;
    total.conflicts += agrees ? 0 : 1;
  }
}

/// The graph's photos by their times if all have one, and otherwise by their names.
std::vector<int> shooting_order(const MatchGraph& graph) {
  const bool has_times = std::ranges::none_of(graph.hints, &std::string::empty, &ViewHints::taken);
  std::vector<std::pair<std::string, std::string>> keys;
  for (std::size_t i = 0; i < graph.photos.size(); ++i)
    keys.emplace_back(has_times ? graph.hints[i].taken : "", natural_order_key(graph.photos[i].name));
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int photo) -> const auto& { return keys[photo]; });
  return order;
}

/// One panorama as it takes in blank frames. Photos are numbered by their places in the order of shooting.
class Sequence {
 public:
  Sequence(const MatchGraph& graph, std::span<const int> order, const std::map<int, int>& place_of_index,
           const Layout& layout)
      : graph_(graph), order_(order), matched_poses_(order.size()) {
    const std::vector<Camera> cameras = cameras_of(layout);
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      const int place = place_of_index.at(layout.photos[i].index);
      matched_.emplace(place, cameras[i]);
      matched_poses_[place] = cameras[i].pose;
      add(place, cameras[i]);
    }
    has_gimbal_ = gimbal_frame(cameras, hints_).has_value();
  }

  bool has(int place) const { return matched_.contains(place); }

  /// Returns false if the photo has no pose, or more than one, that the previews allow.
  bool try_to_place(int place) {
    std::optional<Camera> camera = like_camera(place);
    if (!camera) return false;
    const auto& gimbal = hints_at(place).gimbal_degrees;
    const bool by_gimbal = has_gimbal_ && gimbal;
    std::vector<Camera> allowed;
    for (const Matrix3& pose : by_gimbal ? std::vector{pose_by_gimbal(gimbal_pose(*gimbal))}
                                         : poses_by_pattern(matched_poses_, place)) {
      camera->pose = pose;
      if (fits({*camera, hints_at(place).preview})) allowed.push_back(*camera);
    }
    if (allowed.size() != 1) return false;
    add(place, allowed[0]);
    warn("blank_frame",
         "{}: it has too little detail to match, and was placed by {}; it may be a few degrees off",
         photo_at(place).name, by_gimbal ? "its gimbal angles" : "the pattern of the photos around it");
    return true;
  }

  /// Adds the frames that were placed to the layout, which is levelled and centred again.
  void extend(Layout& layout) const {
    if (previews_.size() == matched_.size()) return;
    std::vector<Camera> cameras;
    cameras.reserve(previews_.size());
    for (const Preview& preview : previews_) cameras.push_back(preview.camera());
    level(cameras, hints_);
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      const PlacedPhoto& given = photo_at(places_[i]);
      place(i < matched_.size() ? layout.photos[i]
                                : layout.photos.emplace_back(PlacedPhoto{given.name, given.index}),
            cameras[i]);
    }
    sort_photos(layout);
  }

 private:
  const PlacedPhoto& photo_at(int place) const { return graph_.photos[order_[place]]; }
  const ViewHints& hints_at(int place) const { return graph_.hints[order_[place]]; }

  void add(int place, const Camera& camera) {
    places_.push_back(place);
    hints_.push_back(&hints_at(place));
    previews_.emplace_back(camera, hints_at(place).preview);
  }

  /// The camera of the nearest photo in the sequence that has the same size and the same focal length in its
  /// tags.
  std::optional<Camera> like_camera(int place) const {
    const PlacedPhoto& photo = photo_at(place);
    std::optional<int> nearest;
    for (const auto& [other, camera] : matched_) {
      const bool is_like = camera.width == photo.width && camera.height == photo.height &&
                           std::abs(photo_at(other).focal_px - photo.focal_px) <= 0.01 * photo.focal_px;
      if (is_like && (!nearest || std::abs(other - place) < std::abs(*nearest - place))) nearest = other;
    }
    return nearest ? std::optional(matched_.at(*nearest)) : std::nullopt;
  }

  /// A compass errs differently at each heading, so the pose is taken relative to the photo that points
  /// nearest.
  Matrix3 pose_by_gimbal(const Matrix3& recorded) const {
    Matrix3 pose;
    double best = -2;
    for (const auto& [place, camera] : matched_) {
      const Matrix3 own = gimbal_pose(hints_at(place).gimbal_degrees.value_or(std::array<double, 3>()));
      const double closeness = dot(own.column(2), recorded.column(2));
      if (closeness <= best) continue;
      best = closeness;
      pose = camera.pose * own.transposed() * recorded;
    }
    return pose;
  }

  bool fits(const Preview& blank) const {
    Comparison total;
    for (const Preview& other : previews_) {
      if (blank.may_overlap(other)) compare(blank, other, total);
    }
    return total.conflicts < max_conflict_share * total.samples;
  }

  static void sort_photos(Layout& layout) {
    const std::vector<PlacedPhoto> unsorted = layout.photos;
    std::ranges::sort(layout.photos, {}, &PlacedPhoto::index);
    const auto renumber = [&](auto& pair) {
      for (int* photo : {&pair.a, &pair.b}) {
        *photo = static_cast<int>(
            std::ranges::lower_bound(layout.photos, unsorted[*photo].index, {}, &PlacedPhoto::index) -
            layout.photos.begin());
      }
    };
    std::ranges::for_each(layout.overlaps, renumber);
    std::ranges::for_each(layout.control_points, renumber);
  }

  const MatchGraph& graph_;
  std::span<const int> order_;
  std::map<int, Camera> matched_;
  std::vector<std::optional<Matrix3>> matched_poses_;
  bool has_gimbal_ = false;
  // The layout's photos, and then the frames that were placed.
  std::vector<int> places_;
  std::vector<const ViewHints*> hints_;
  std::vector<Preview> previews_;
};

/// The places of the photos that were left out, are blank, and have no verified pair.
std::vector<int> blank_places(const MatchGraph& graph, const Project& project, std::span<const int> order) {
  std::vector<bool> is_paired(graph.photos.size());
  for (const PhotoPair& pair : graph.pairs) {
    if (std::ranges::any_of(pair.points,
                            [](const ControlPoint& point) { return point.kind != PointKind::candidate; }))
      is_paired[pair.a] = is_paired[pair.b] = true;
  }
  std::vector<int> places;
  for (int place = 0; place < std::ssize(order); ++place) {
    const int photo = order[place];
    if (!is_paired[photo] &&
        std::ranges::count(project.left_out, graph.photos[photo].index, &LeftOut::index) > 0 &&
        is_blank(Preview(prior_camera_of(graph.photos[photo]), graph.hints[photo].preview).grey()))
      places.push_back(place);
  }
  return places;
}

}  // namespace

void place_blank_frames(const MatchGraph& graph, Project& project) {
  if (project.left_out.empty() || graph.hints.size() != graph.photos.size()) return;
  const std::vector<int> order = shooting_order(graph);
  std::map<int, int> place_of_index;
  for (int place = 0; place < std::ssize(order); ++place)
    place_of_index[graph.photos[order[place]].index] = place;
  if (place_of_index.size() < order.size()) return;  // files that hold several views follow no such pattern
  std::vector<int> blanks = blank_places(graph, project, order);
  std::set<int> matched;
  for (const Layout& layout : project.layouts) {
    for (const PlacedPhoto& photo : layout.photos) matched.insert(place_of_index.at(photo.index));
  }

  for (Layout& layout : project.layouts) {
    if (blanks.empty() || layout.model != Model::rotation) continue;
    Sequence sequence(graph, order, place_of_index, layout);
    const auto is_placed = [&](int place) {
      // One sky looks like another, so a frame joins only the panorama that was taken just before or after
      // it.
      const auto next = matched.lower_bound(place);
      const bool adjoins = (next != matched.end() && sequence.has(*next)) ||
                           (next != matched.begin() && sequence.has(*std::prev(next)));
      if (!adjoins || !sequence.try_to_place(place)) return false;
      std::erase_if(project.left_out,
                    [&](const LeftOut& photo) { return photo.index == graph.photos[order[place]].index; });
      return true;
    };
    // A frame may overlap only other blank ones, and then has to wait for those.
    for (bool has_grown = true; has_grown;) has_grown = std::erase_if(blanks, is_placed) > 0;
    sequence.extend(layout);
  }
}

}  // namespace pixmoor
