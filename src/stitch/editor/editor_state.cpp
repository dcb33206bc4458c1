#include "stitch/editor/editor_state.h"

#include <numeric>

#include "base/fail.h"
#include "stitch/development/photo_masks.h"
#include "stitch/project/layout.h"
#include "stitch/seams/given_seams.h"

namespace pixmoor {
namespace {

constexpr double usual_focal_in_diagonals = 0.8;

/// The store's photos that can be read, and that the layout does not have.
std::vector<PlacedPhoto> others_in(StitchJob& job, const Layout& layout) {
  std::vector<int> others(job.store.size());
  std::iota(others.begin(), others.end(), 0);
  std::erase_if(others,
                [&](int index) { return std::ranges::count(layout.photos, index, &PlacedPhoto::index) > 0; });
  std::vector<int> unknown = others;
  std::erase_if(unknown, [&](int index) { return job.store.is_known(index); });
  job.store.visit(job.start(), unknown, [](int, const DevicePhoto&) {});
  job.start().synchronize();
  std::vector<PlacedPhoto> photos;
  for (const int index : others) {
    const ImageInfo& info = job.store.info(index);
    if (job.store.is_known(index))
      photos.push_back({.name = info.name,
                        .index = index,
                        .width = info.shape.width,
                        .height = info.shape.height,
                        .focal_px = info.focal_px});
  }
  return photos;
}

Layout first_photo_alone(StitchJob& job) {
  const std::vector<PlacedPhoto> all = others_in(job, {});
  if (all.empty()) fail<InputError>("there is no photo to edit");
  PlacedPhoto photo = all[0];
  if (photo.focal_px == 0) photo.focal_px = usual_focal_in_diagonals * std::hypot(photo.width, photo.height);
  photo.rotation = Matrix3().values;
  return {Model::rotation, 0, {photo}, {}};
}

/// The framing that shows the layout as a render with these options would.
Framing explicit_framing(const Layout& layout, const StitchOptions& options) {
  const std::optional<Framing> given = framing_of(layout, options);
  const Canvas canvas = plan_frame(layout, options).canvas;
  Framing framing = given.value_or(Framing());
  framing.projection = canvas.projection;
  if (!given) {
    const bool faces_down = canvas.projection == Projection::stereographic;
    set_orientation(framing, canvas.orientation * rotation_about({faces_down ? -pi / 2 : 0, 0, 0}));
    if (options.full_sphere) framing.fov = {360, 180};
  }
  framing.crop = framing.crop || options.crop;
  framing.fill = framing.fill || options.fill;
  return framing;
}

}  // namespace

PanoramaEditor::State::State(Stitcher given, Project whole, std::size_t index)
    : stitcher(std::move(given)), project(std::move(whole)), panorama(index) {
  job.store.keep_photos(true);
  if (project.layouts.empty()) project.layouts.push_back(first_photo_alone(job));
  if (panorama >= project.layouts.size())
    fail<InputError>("there is no panorama {}; the photos make {}", panorama + 1, project.layouts.size());
  // From here on the project says all that decides the picture, so that it renders the same without these
  // options.
  StitchOptions& options = job.options;
  if (options.projection == Projection::automatic && !options.full_sphere)
    options.projection = project.projection;
  project.projection = Projection::automatic;
  job.with_fallback([&] {
    now.layout = fitted_layout(job.store, job.load(project.layouts[panorama]));
    now.layout.framing = explicit_framing(now.layout, options);
    now.unplaced = others_in(job, now.layout);
  });
  if (options.exposure != ExposureMode::automatic) now.layout.set_exposure_mode(options.exposure);
  options = {.alpha = true,
             .max_memory_bytes = options.max_memory_bytes,
             .optimisation = options.optimisation,
             .keep_location = options.keep_location};
  changed(Outdates::tones);
  plan_frame_again();
  scene();
  history = {now};
  is_changed = false;
}

void PanoramaEditor::State::changed(Outdates what) {
  is_changed = true;
  last_upright.reset();
  exact_plan.reset();
  kept.reset();
  if (what == Outdates::angles) {
    const bool faces_down = frame.canvas.projection == Projection::stereographic;
    frame.canvas.orientation =
        orientation_of(now.layout.framing.value()) * rotation_about({faces_down ? pi / 2 : 0, 0, 0});
  }
  if (what == Outdates::frame) plan_frame_again();
  if (what < Outdates::tones) return;
  if (what >= Outdates::seams) now.layout.seams.reset();
  if (what == Outdates::photometry) now.layout.photometry.reset();
  planned.reset();
  all_photos = now.layout.photos;
  all_photos.insert(all_photos.end(), now.unplaced.begin(), now.unplaced.end());
  cameras = cameras_of(now.layout);
}

void PanoramaEditor::State::restore(std::size_t step) {
  const auto without_framing = [](EditedPanorama& one) {
    return std::tie(one.layout.photos, one.layout.seams, one.layout.photometry, one.layout.exposure_mode,
                    one.layout.stops);
  };
  const bool is_same_scene = without_framing(now) == without_framing(history[step]);
  now = history[position = step];
  changed(is_same_scene ? Outdates::angles : Outdates::tones);
  plan_frame_again();
  is_changed = false;
}

void PanoramaEditor::State::plan_frame_again() { frame = plan_frame(now.layout, job.options); }

void PanoramaEditor::State::plan_frame_round_window() {
  const Canvas before = frame.canvas;
  plan_frame_again();
  std::array<double, 4>& window = now.layout.framing.value().window;
  const auto span_of = [](const Canvas& canvas) {
    return std::array{canvas.corner.x, canvas.corner.y, canvas.width * canvas.step.x,
                      canvas.height * canvas.step.y};
  };
  const std::array from = span_of(before);
  const std::array to = span_of(frame.canvas);
  if (window == Framing().window || from == to) return;
  for (std::size_t side = 0; side < 4; ++side) {
    const std::size_t axis = side % 2;
    window[side] =
        std::clamp((from[axis] + window[side] * from[axis + 2] - to[axis]) / to[axis + 2], 0.0, 1.0);
  }
  if (window[0] >= window[2] || window[1] >= window[3]) window = Framing().window;
  plan_frame_again();
}

Scene& PanoramaEditor::State::scene() {
  if (planned) return *planned;
  drafts = {};
  exact_plan.reset();
  seam_lines.reset();
  is_scene_rough = false;
  job.with_fallback([&] {
    job.ensure_loaded(now.layout);
    planned = job.compose_scene(now.layout, job.options);
  });
  now.layout.photometry = planned.value().plan.layout.photometry;
  now.layout.seams = planned.value().plan.layout.seams;
  return planned.value();
}

void PanoramaEditor::State::relabel() {
  Scene& rough = scene();
  std::vector<const PlacedPhoto*> views;
  for (const int place : rough.plan.positions) views.push_back(&now.layout.photos[place]);
  apply_masks(rough.low_res, views, 0);
  rough.labels = labels_from(rough.plan.layout.seams.value(), rough.low_res, rough.plan.positions);
  std::ranges::copy(now.layout.photos, all_photos.begin());
  seam_lines.reset();
  changed(Outdates::angles);
  is_scene_rough = true;
}

PlacedPhoto& PanoramaEditor::State::placed(int photo) {
  if (photo < 0 || photo >= std::ssize(now.layout.photos))
    fail<InputError>("photo {} is not among the {} that are placed", photo, now.layout.photos.size());
  return now.layout.photos[photo];
}

}  // namespace pixmoor
