#include "stitch/editor/realignment.h"

#include "base/fail.h"
#include "base/warn.h"
#include "camera/footprint.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

/// The photos that pairs of two or more points lead to from one, in their order.
std::vector<int> connected_with(const Layout& layout, int photo) {
  std::vector<int> found{photo};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const PhotoPair& pair : layout.control_points) {
      if (pair.points.size() < 2 || (pair.a != found[next] && pair.b != found[next])) continue;
      const int other = pair.a + pair.b - found[next];
      if (std::ranges::count(found, other) == 0) found.push_back(other);
    }
  }
  std::ranges::sort(found);
  return found;
}

/// Its photos' indices are places in the layout.
MatchGraph graph_of(const Layout& layout, std::span<const int> members) {
  MatchGraph graph;
  std::vector<int> places(layout.photos.size(), -1);
  for (const int member : members) {
    places[member] = static_cast<int>(graph.photos.size());
    graph.photos.emplace_back(layout.photos[member]).index = member;
  }
  for (const PhotoPair& pair : layout.control_points) {
    if (places[pair.a] >= 0 && places[pair.b] >= 0)
      graph.pairs.push_back({places[pair.a], places[pair.b], pair.points, pair.photometric_score});
  }
  return graph;
}

/// Takes the cameras of `found`, in the frame in which its first photo has not moved.
void adopt_cameras(Layout& layout, const Layout& found) {
  const bool is_flat = layout.model == Model::flat;
  const auto pose = is_flat ? &PlacedPhoto::homography : &PlacedPhoto::rotation;
  const PlacedPhoto& anchor = found.photos[0];
  const Matrix3 to_old_frame = Matrix3{layout.photos[anchor.index].*pose} * inverse({anchor.*pose});
  for (PlacedPhoto moved : found.photos) {
    PlacedPhoto& own = layout.photos[moved.index];
    moved.*pose = (to_old_frame * Matrix3{moved.*pose}).values;
    moved.index = own.index;
    moved.displacement = own.displacement;
    moved.masks = own.masks;
    moved.is_shown = own.is_shown;
    own = std::move(moved);
  }
}

}  // namespace

Matrix3 rotation_between(Vector3 from, Vector3 to) {
  const Matrix3 sideways = rotation_about({0, longitude_of(to) - longitude_of(from), 0});
  const Vector3 axis = cross(normalized(sideways * from), normalized(to));
  return length(axis) < 1e-12
             ? sideways
             : rotation_about(normalized(axis) * std::abs(latitude_of(to) - latitude_of(from))) * sideways;
}

void place_beside(Layout& layout, PlacedPhoto photo, Vector2 pixel, int beside, Vector2 beside_pixel) {
  const PlacedPhoto& neighbour = layout.photos[beside];
  const Camera anchor = cameras_of(layout)[beside];
  Camera camera = prior_camera_of(photo);
  const double scale = camera.diagonal() / anchor.diagonal();
  const bool has_same_lens = camera.focal == 0 || std::abs(camera.focal / (anchor.focal * scale) - 1) < 0.15;
  if (layout.model == Model::flat) {
    const Matrix3 shift{{1, 0, beside_pixel.x - pixel.x, 0, 1, beside_pixel.y - pixel.y, 0, 0, 1}};
    photo.homography = (Matrix3{neighbour.homography} * shift).values;
  } else {
    if (has_same_lens) {
      const bool has_same_size = camera.width == anchor.width && camera.height == anchor.height;
      camera = has_same_size ? anchor
                             : Camera{camera.width, camera.height, anchor.focal * scale, anchor.distortion,
                                      {},           anchor.lens};
    }
    camera.pose = anchor.pose;
    camera.pose = rotation_between(camera.ray(pixel), anchor.ray(beside_pixel)) * anchor.pose;
    place(photo, camera);
  }
  layout.photos.push_back(std::move(photo));
}

void realign(Layout& layout, int photo, const StitchOptions& options) {
  const std::vector<int> members = connected_with(layout, photo);
  if (members.size() < 2) return;
  MatchGraph graph = graph_of(layout, members);
  StitchOptions chosen{
      .model = layout.model, .lens = graph.photos[0].lens, .optimisation = options.optimisation};
  std::size_t points = 0;
  for (const PhotoPair& pair : graph.pairs) points += pair.points.size();
  // A few points, or a part of the photos, say less about the lens than what is known already.
  constexpr std::size_t least_for_a_lens = 8;
  if (points < least_for_a_lens || members.size() < layout.photos.size())
    chosen.optimisation.refine = {false, false, false, false};
  if (layout.model == Model::flat) {
    for (PlacedPhoto& one : graph.photos) one.focal_px = 0;
  }
  try {
    const Layout found = optimise(graph, chosen).layouts[0];
    adopt_cameras(layout, found);
    if (found.photos.size() < layout.photos.size()) return;
    layout.overlaps = found.overlaps;
    layout.rms_px = found.rms_px;
  } catch (const NoAnswerError& error) {
    warn("control_point_conflict", "the photos were not moved, since {}", error.what());
  }
}

}  // namespace pixmoor
