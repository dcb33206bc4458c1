// A PanoramaEditor's pictures, and where things lie in them.
#include "base/fail.h"
#include "camera/footprint.h"
#include "imgproc/geometry/shrink.h"
#include "pixmoor/imgproc.h"
#include "stitch/editor/editor_state.h"
#include "stitch/light_plan.h"
#include "stitch/warp/extent.h"

namespace pixmoor {
namespace {

Box box_of(const Canvas& canvas, const Rect& area) {
  const auto corner = [&](int x, int y) {
    return Point{canvas.corner.x + x * canvas.step.x, canvas.corner.y + y * canvas.step.y};
  };
  return {corner(area.x, area.y), corner(area.x + area.width, area.y + area.height)};
}

/// The pixels of a canvas that touch a box.
Rect pixels_in(const Canvas& canvas, const Box& box) {
  const auto column = [&](double u) {
    return std::clamp((u - canvas.corner.x) / canvas.step.x, 0.0, 1.0 * canvas.width);
  };
  const auto row = [&](double v) {
    return std::clamp((v - canvas.corner.y) / canvas.step.y, 0.0, 1.0 * canvas.height);
  };
  const int left = static_cast<int>(column(box.low.x));
  const int top = static_cast<int>(row(box.low.y));
  return {left, top, static_cast<int>(std::ceil(column(box.high.x))) - left,
          static_cast<int>(std::ceil(row(box.high.y))) - top};
}

Box box_of(const Viewport& viewport) {
  return {viewport.place_of({}), viewport.place_of({1.0 * viewport.width, 1.0 * viewport.height})};
}

/// The canvas with pixels of about that size, but none finer than its own.
Canvas at_step(const Canvas& canvas, double step) {
  const double scale = canvas.step.x / step;
  if (scale > 0.999) return canvas;
  const auto side = [scale](int pixels) {
    return std::max(1, static_cast<int>(std::lround(pixels * scale)));
  };
  return canvas.resampled(side(canvas.width), side(canvas.height));
}

DeviceArray to_screen(Stream& stream, const DeviceArray& pixels, double white) {
  if (pixels.shape().type == ElementType::u8) return pixels;
  return convert(stream, pixels, ElementType::u8, 255 / white);
}

/// All that a view can show: its field of view if it has one, and otherwise the whole surface.
Box domain_of(const Canvas& canvas, const Framing& framing) {
  if (framing.fov[0] > 0) return box_of(canvas, canvas.whole());
  Point reach{infinity, infinity};
  if (Surface{canvas.projection}.has_longitudes())
    reach.x = std::max({pi, -canvas.corner.x, canvas.corner.x + canvas.width * canvas.step.x});
  if (canvas.projection == Projection::spherical) reach.y = pi / 2;
  if (canvas.projection == Projection::transverse_mercator) reach.y = pi;
  return {{-reach.x, -reach.y}, reach};
}

}  // namespace

EditorPicture PanoramaEditor::draft(const Viewport& viewport, int coarseness) {
  State& state = *state_;
  const Scene& scene = state.scene();
  Canvas canvas = state.frame.canvas;
  const Box domain = domain_of(canvas, framing());
  const double step = std::max(viewport.step * std::max(coarseness, 1), canvas.step.x);
  const Box seen = box_of(viewport);
  canvas.corner = {std::max(seen.low.x, domain.low.x), std::max(seen.low.y, domain.low.y)};
  canvas.width = static_cast<int>(std::ceil((std::min(seen.high.x, domain.high.x) - canvas.corner.x) / step));
  canvas.height =
      static_cast<int>(std::ceil((std::min(seen.high.y, domain.high.y) - canvas.corner.y) / step));
  canvas.step = {step, step};
  canvas.wraps = false;
  if (canvas.whole().empty()) return {};
  StitchJob& job = state.job;
  const int bands = choose_bands(scene.plan, job.store, scene.seam_points, canvas, job.options);
  const DeviceArray pixels = state.drafts.render(job.start(), job.store, scene, canvas, bands);
  return {to_screen(job.start(), pixels, scene.plan.encoding.layer_range), box_of(canvas, canvas.whole())};
}

EditorPicture PanoramaEditor::exact(const Viewport& viewport) {
  commit();
  State& state = *state_;
  StitchJob& job = state.job;
  const Scene& scene = state.scene();
  const Canvas canvas = at_step(state.frame.canvas, viewport.step);
  const Rect part = pixels_in(canvas, box_of(viewport));
  if (part.empty()) return {};
  return job.with_fallback([&]() -> EditorPicture {
    job.options.alpha = true;
    if (!state.exact_plan || state.exact_plan->canvas != canvas)
      state.exact_plan = job.compose_view(
          scene, {canvas, canvas.whole(), false, framing().fill && !framing().crop}, job.options);
    Composition& plan = state.exact_plan.value();
    plan.window = part;
    plan.shape = {part.width, part.height, 4, plan.shape.type};
    return {to_screen(job.start(), job.render(job.store, plan), plan.encoding.layer_range),
            box_of(canvas, part)};
  });
}

EditorPicture PanoramaEditor::picture_of(int photo, const Viewport& viewport) {
  if (photo < 0 || photo >= std::ssize(photos()))
    fail<InputError>("there is no photo {} among {}", photo, photos().size());
  const PlacedPhoto& own = photos()[photo];
  const Canvas pixels{Projection::planar, own.width, own.height, {}, {1, 1}};
  const Rect part = pixels_in(pixels, box_of(viewport));
  if (part.empty()) return {};
  const auto side = [&](int count) {
    return std::clamp(static_cast<int>(std::lround(count / viewport.step)), 1, count);
  };
  Stream& stream = state_->job.start();
  PhotoStore& store = state_->job.store;
  DeviceArray small;
  store.visit(stream, {&own.index, 1}, [&](int, const DevicePhoto& whole) {
    small = shrink(stream, whole.pixels.region(part.x, part.y, part.width, part.height),
                   {side(part.width), side(part.height), 3, whole.pixels.shape().type});
  });
  return {convert_colours(stream, to_screen(stream, small, store.data_range({&own.index, 1})), Colours::rgb,
                          Colours::rgba),
          box_of(pixels, part)};
}

Box PanoramaEditor::bounds() const { return box_of(state_->frame.canvas, state_->frame.canvas.whole()); }

Box PanoramaEditor::kept_bounds() {
  State& state = *state_;
  const OutputFrame& frame = state.frame;
  if (!frame.crop || state.is_changed) return box_of(frame.canvas, frame.window);
  if (!state.kept) {
    // The rectangle is found on a small canvas, to within a pixel of a screen.
    const Canvas canvas = at_step(frame.canvas, frame.canvas.step.x * frame.canvas.width / 1500);
    state.kept = box_of(frame.canvas, frame.window);
    state.kept = box_of(
        canvas,
        state.job
            .compose_view(state.scene(), {canvas, pixels_in(canvas, *state.kept), true}, state.job.options)
            .window);
  }
  return state.kept.value();
}

double PanoramaEditor::full_size_step() const { return state_->frame.canvas.step.x; }

Vector3 PanoramaEditor::direction_at(Vector2 place) const {
  const Canvas& canvas = state_->frame.canvas;
  return canvas.orientation * canvas.direction((place.x - canvas.corner.x) / canvas.step.x - 0.5,
                                               (place.y - canvas.corner.y) / canvas.step.y - 0.5);
}

std::optional<Vector2> PanoramaEditor::place_of(Vector3 direction) const {
  const Canvas& canvas = state_->frame.canvas;
  const Point place =
      Surface{canvas.projection, canvas.compression}.place_of(canvas.orientation.transposed() * direction);
  return std::isfinite(place.x + place.y) ? std::optional(place) : std::nullopt;
}

Vector3 PanoramaEditor::direction_of(int photo, Vector2 pixel) const {
  state_->placed(photo);
  return state_->cameras[photo].ray(within_circle(state_->cameras[photo], pixel));
}

std::optional<Vector2> PanoramaEditor::pixel_of(int photo, Vector3 direction) const {
  WarpMap map{{}, state_->placed(photo).displacement};
  map.camera = state_->cameras[photo];
  const std::optional<Seams>& seams = state_->now.layout.seams;
  if (!map.is_displaced() && seams && !seams->warps.empty()) map.displacement = seams->warps[photo];
  const std::optional<Point> pixel = map.project(direction);
  // Far outside a photo, its lens's formula means nothing.
  const bool is_near =
      pixel && squared_distance(*pixel, map.camera.centre()) < 4 * map.camera.squared_half_diagonal();
  return is_near ? pixel : std::nullopt;
}

int PanoramaEditor::photo_at(Vector3 direction) {
  const Scene& scene = state_->scene();
  const int view = view_towards(scene, direction);
  return view < 0 ? -1 : scene.plan.positions[view];
}

const std::vector<std::array<Vector3, 2>>& PanoramaEditor::seam_lines() {
  const Scene& scene = state_->scene();
  if (state_->seam_lines) return *state_->seam_lines;
  std::vector<std::array<Vector3, 2>>& lines = state_->seam_lines.emplace();
  const Canvas& grid = scene.low_res.grid;
  const auto corner = [&](int x, int y) { return grid.orientation * grid.direction(x - 0.5, y - 0.5); };
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const int* label = &scene.labels[y * grid.width + x];
      const auto differs = [&](int other) { return other != *label && std::min(other, *label) >= 0; };
      if (x > 0 && differs(label[-1])) lines.push_back({corner(x, y), corner(x, y + 1)});
      if (y > 0 && differs(label[-grid.width])) lines.push_back({corner(x, y), corner(x + 1, y)});
    }
  }
  return lines;
}

std::vector<WorstPlace> PanoramaEditor::worst_places() {
  const Canvas& canvas = state_->frame.canvas;
  std::vector<WorstPlace> places;
  for (const auto& [x, y, step_px] : steps_within(state_->scene().steps, canvas, canvas.whole()))
    places.push_back({canvas.orientation * canvas.direction(x, y), step_px});
  return places;
}

}  // namespace pixmoor
