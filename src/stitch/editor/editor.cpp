// A PanoramaEditor's changes and their history.
#include "base/fail.h"
#include "imgproc/arguments.h"
#include "stitch/editor/editor_state.h"
#include "stitch/editor/point_refinement.h"
#include "stitch/editor/realignment.h"
#include "stitch/project/layout.h"

namespace pixmoor {
namespace {

constexpr std::size_t longest_history = 200;

/// How far the second camera's picture is turned against the first's, at a pixel of the first.
std::optional<double> turn_between(const Camera& a, const Camera& b, Point pixel) {
  const std::optional<Point> here = b.project(a.ray(pixel));
  const std::optional<Point> beside = b.project(a.ray({pixel.x + 1, pixel.y}));
  if (!here || !beside) return std::nullopt;
  return std::atan2(beside->y - here->y, beside->x - here->x);
}

/// The smallest rotation between two unit vectors that do not oppose each other.
Matrix3 tilt_between(Vector3 from, Vector3 to) {
  const Vector3 axis = cross(from, to);
  return length(axis) > 0 ? rotation_about(normalized(axis) * std::atan2(length(axis), dot(from, to)))
                          : Matrix3();
}

}  // namespace

PanoramaEditor::PanoramaEditor(Stitcher stitcher, Project project, std::size_t panorama)
    : state_(std::make_shared<State>(std::move(stitcher), std::move(project), panorama)) {}

const std::vector<PlacedPhoto>& PanoramaEditor::photos() const { return state_->all_photos; }
int PanoramaEditor::placed_count() const { return static_cast<int>(state_->now.layout.photos.size()); }
Model PanoramaEditor::model() const { return state_->now.layout.model; }
const Framing& PanoramaEditor::framing() const { return state_->now.layout.framing.value(); }
const std::vector<PhotoPair>& PanoramaEditor::control_points() const {
  return state_->now.layout.control_points;
}
ExposureMode PanoramaEditor::exposure() const { return state_->now.layout.exposure_mode; }
double PanoramaEditor::stops() const { return state_->now.layout.stops; }

void PanoramaEditor::set_framing(const Framing& wanted) {
  const Framing before = framing();
  if (wanted == before) return;
  require_valid(wanted);
  Framing turned = before;
  std::tie(turned.yaw, turned.pitch, turned.roll) = std::tie(wanted.yaw, wanted.pitch, wanted.roll);
  state_->now.layout.framing = wanted;
  try {
    state_->changed(turned == wanted ? State::Outdates::angles : State::Outdates::frame);
  } catch (const Error&) {
    state_->now.layout.framing = before;
    throw;
  }
}

void PanoramaEditor::drag(Vector3 direction, Vector2 place) {
  if (model() == Model::flat) return;
  Framing turned = framing();
  const Matrix3 to_view = orientation_of(turned).transposed();
  set_orientation(
      turned, orientation_of(turned) * rotation_between(to_view * direction_at(place), to_view * direction));
  set_framing(turned);
}

void PanoramaEditor::level(Vector2 from, Vector2 to) {
  const Vector3 normal = normalized(cross(direction_at(from), direction_at(to)));
  if (!std::isfinite(length(normal))) return;
  const bool is_upright = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  Framing turned = framing();
  const Matrix3 orientation = orientation_of(turned);
  const Vector3 old_down = orientation.column(1);
  const std::optional<Vector3> before = state_->last_upright;
  // Two uprights meet at the nadir, unless they are too close together to say where.
  constexpr double least_sine = 0.25;
  Vector3 down = !is_upright ? normal
                 : before && length(cross(*before, normal)) > least_sine
                     ? cross(*before, normal)
                     : old_down - normal * dot(old_down, normal);
  if (model() == Model::flat) {
    const Vector3 along = direction_at(to) - direction_at(from);
    down = is_upright ? along : cross(along, {0, 0, 1});
  }
  down = normalized(down * (dot(down, old_down) < 0 ? -1 : 1));
  set_orientation(turned, tilt_between(old_down, down) * orientation);
  if (model() == Model::flat) turned.yaw = turned.pitch = 0;
  set_framing(turned);
  if (is_upright) state_->last_upright = normal;
}

void PanoramaEditor::set_exposure(ExposureMode mode, double new_stops) {
  require_within(new_stops, -10, 10, "stops");
  if (mode == exposure() && new_stops == stops()) return;
  state_->now.layout.set_exposure_mode(mode);
  state_->now.layout.stops = new_stops;
  state_->changed(State::Outdates::tones);
}

void PanoramaEditor::set_shown(int photo, bool is_shown) {
  PlacedPhoto& own = state_->placed(photo);
  if (own.is_shown == is_shown) return;
  if (!is_shown && std::ranges::count(state_->now.layout.photos, true, &PlacedPhoto::is_shown) == 1)
    fail<InputError>("{}: it is the last photo that is shown", own.name);
  own.is_shown = is_shown;
  // A photo that was hidden when the exposures were found has none.
  state_->changed(is_shown ? State::Outdates::photometry : State::Outdates::seams);
}

void PanoramaEditor::begin_stroke(int photo, MaskKind kind, Vector2 pixel, double radius_px) {
  state_->scene();
  PlacedPhoto& own = state_->placed(photo);
  require_within(radius_px, 0.01, 1e9, "radius_px");
  own.masks.push_back({kind, {pixel}, std::min(radius_px, std::hypot(own.width, own.height))});
  state_->relabel();
}

void PanoramaEditor::extend_stroke(int photo, Vector2 pixel) {
  std::vector<PhotoMask>& masks = state_->placed(photo).masks;
  if (masks.empty() || masks.back().radius_px == 0)
    fail<InputError>("no stroke has begun on photo {}", photo);
  // Points that lie closer than this would only make the project long.
  if (squared_distance(pixel, masks.back().points.back()) < std::pow(masks.back().radius_px / 8, 2)) return;
  masks.back().points.push_back(pixel);
  state_->relabel();
}

void PanoramaEditor::clear_masks(int photo) {
  if (!std::exchange(state_->placed(photo).masks, {}).empty()) state_->changed(State::Outdates::seams);
}

bool PanoramaEditor::add_point(int a, Vector2 in_a, int b, Vector2 in_b) {
  State& state = *state_;
  Layout& layout = state.now.layout;
  const int count = placed_count();
  require_valid_pairs(std::array{PhotoPair{a, b, {{in_a, in_b}}}}, photos());
  if (std::min(a, b) >= count) fail<InputError>("one of the two photos must be in the panorama already");
  const std::optional<double> turn =
      std::max(a, b) < count ? turn_between(state.cameras[a], state.cameras[b], in_a) : std::nullopt;
  const PhotoPoint first{photos()[a].index, in_a};
  const PhotoPoint second{photos()[b].index, in_b};
  std::optional<Point> refined = refine_point(state.job.start(), state.job.store, first, second, turn);
  // A photo that was placed by one point may be turned quite otherwise.
  if (!refined && turn)
    refined = refine_point(state.job.start(), state.job.store, first, second, std::nullopt);
  in_b = refined.value_or(in_b);
  if (a > b) {
    std::swap(a, b);
    std::swap(in_a, in_b);
  }
  if (b >= count) {
    place_beside(layout, state.now.unplaced[b - count], in_b, a, in_a);
    state.now.unplaced.erase(state.now.unplaced.begin() + b - count);
    b = count;
  }
  auto pair = std::ranges::find_if(layout.control_points, [&](const PhotoPair& one) {
    return std::minmax(one.a, one.b) == std::minmax(a, b);
  });
  if (pair == layout.control_points.end()) pair = layout.control_points.insert(pair, {a, b});
  pair->points.push_back(pair->a == a ? ControlPoint{in_a, in_b} : ControlPoint{in_b, in_a});
  realign(layout, b, state.job.options);
  state.changed(State::Outdates::photometry);
  return refined.has_value();
}

void PanoramaEditor::remove_points(std::size_t pair, std::span<const std::size_t> points) {
  std::vector<PhotoPair>& pairs = state_->now.layout.control_points;
  if (pair >= pairs.size()) fail<InputError>("there is no pair {} among {}", pair, pairs.size());
  std::vector<ControlPoint> kept;
  for (std::size_t i = 0; i < pairs[pair].points.size(); ++i) {
    if (std::ranges::count(points, i) == 0) kept.push_back(pairs[pair].points[i]);
  }
  const int photo = pairs[pair].a;
  pairs[pair].points = std::move(kept);
  std::erase_if(pairs, [](const PhotoPair& one) { return one.points.empty(); });
  realign(state_->now.layout, photo, state_->job.options);
  state_->changed(State::Outdates::photometry);
}

bool PanoramaEditor::commit() {
  State& state = *state_;
  if (!state.is_changed) return false;
  try {
    if (state.is_scene_rough) state.changed(State::Outdates::seams);
    state.plan_frame_round_window();
    state.scene();
  } catch (const Error&) {
    state.planned.reset();
    state.restore(state.position);
    throw;
  }
  state.now.revision = ++state.revisions;
  state.history.resize(state.position + 1);
  if (state.history.size() == longest_history) state.history.erase(state.history.begin());
  state.history.push_back(state.now);
  state.position = state.history.size() - 1;
  state.is_changed = false;
  return true;
}

bool PanoramaEditor::can_undo() const { return state_->position > 0 || state_->is_changed; }
bool PanoramaEditor::can_redo() const { return state_->position + 1 < state_->history.size(); }

void PanoramaEditor::undo() {
  if (can_undo()) state_->restore(state_->position - (state_->is_changed ? 0 : 1));
}

void PanoramaEditor::redo() {
  if (can_redo()) state_->restore(state_->position + 1);
}

std::uint64_t PanoramaEditor::revision() const { return state_->history[state_->position].revision; }

Project PanoramaEditor::project() const {
  const EditedPanorama& step = state_->history[state_->position];
  Project project = state_->project;
  project.layouts[state_->panorama] = step.layout;
  // Each of the Stitcher's photos is either placed, or listed as left out under its present index.
  const auto is_placed = [&](const std::string& name) {
    return std::ranges::any_of(project.layouts, [&](const Layout& layout) {
      return std::ranges::count(layout.photos, name, &PlacedPhoto::name) > 0;
    });
  };
  std::erase_if(project.left_out, [&](const LeftOut& photo) { return is_placed(photo.name); });
  for (const PlacedPhoto& photo : step.unplaced) {
    if (is_placed(photo.name)) continue;
    const auto listed = std::ranges::find(project.left_out, photo.name, &LeftOut::name);
    (listed != project.left_out.end() ? *listed
                                      : project.left_out.emplace_back(photo.name, "it has not been placed"))
        .index = photo.index;
  }
  return project;
}

Panorama PanoramaEditor::write(const std::filesystem::path& path, int jpeg_quality, bool force) {
  State& state = *state_;
  const Layout layout = state.history[state.position].layout;
  // The render plans a scene of its own, whose derived photos take the place of this one's.
  state.planned.reset();
  state.job.options.alpha =
      require_writable_image(path) != OutputFormat::jpeg && !layout.framing.value().crop;
  return state.stitcher.write(layout, path, jpeg_quality, force);
}

}  // namespace pixmoor
