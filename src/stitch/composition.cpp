#include "stitch/composition.h"

#include "base/awake_cores.h"
#include "base/fail.h"
#include "base/warn.h"
#include "stitch/blend/blend.h"
#include "stitch/development/photo_masks.h"
#include "stitch/light_plan.h"
#include "stitch/parallax/seam_search.h"
#include "stitch/parallax/worst_steps.h"
#include "stitch/project/checksums.h"
#include "stitch/project/layout.h"
#include "stitch/seams/fine_seams.h"
#include "stitch/seams/given_seams.h"
#include "stitch/seams/seams.h"
#include "stitch/warp/crop.h"

namespace pixmoor {
namespace {

// A requested width is that of the cropped result, so the canvas grows until its crop is that wide.
void crop(Composition& plan, const LowResWarps& low_res, std::span<const ImageInfo* const> photos,
          int width) {
  const Canvas first = plan.canvas;
  const Rect limit = plan.window;
  const auto largest = [&] {
    return largest_covered(low_res, photos, plan.maps, plan.canvas, in_pixels(limit, first, plan.canvas));
  };
  for (plan.window = largest(); plan.window.width < width; plan.window = largest()) {
    const double factor = std::ceil(1.0 * plan.canvas.width * width / plan.window.width) / first.width;
    plan.canvas = first.resampled(static_cast<int>(std::lround(first.width * factor)),
                                  static_cast<int>(std::lround(first.height * factor)));
  }
  if (width > 0)
    plan.window = {plan.window.x + (plan.window.width - width) / 2, plan.window.y, width, plan.window.height};
}

std::vector<Camera> framed_cameras(const Composition& plan) {
  // A lone bracket keeps its reference's pixels.
  if (plan.positions.size() == 1) return {cameras_of(plan.layout)[plan.positions[0]]};
  return shown_cameras(plan.layout);
}

ViewSources sources_of(Stream& stream, PhotoStore& store, const Scene& scene, std::uint64_t working_bytes) {
  return {stream,       store, scene.plan.photos, scene.seam_tones, store.data_range(scene.plan.photos),
          working_bytes};
}

/// Drops a stored result that was made from other photos or cameras.
template <class Result>
void drop_if_stale(std::optional<Result>& result, std::uint32_t checksum, const Layout& layout,
                   std::string_view cause) {
  if (!result || result->checksum == 0 || result->checksum == checksum) return;
  warn("stale_project", "the panorama of {}: {}", layout.photos[0].name, cause);
  result.reset();
}

PairMatches matches_of(const Composition& plan) {
  std::vector<int> view_at(plan.layout.photos.size(), -1);
  for (int view = 0; view < std::ssize(plan.positions); ++view) view_at[plan.positions[view]] = view;
  PairMatches matches;
  for (const PhotoPair& pair : plan.layout.control_points) {
    const int a = view_at[pair.a];
    const int b = view_at[pair.b];
    if (std::min(a, b) < 0) continue;
    for (const ControlPoint& point : pair.points)
      matches[std::minmax(a, b)].push_back(a < b ? Correspondence{point.a, point.b}
                                                 : Correspondence{point.b, point.a});
  }
  return matches;
}

Seams find_seams(const Composition& plan, const ViewSources& sources, const LowResWarps& low_res,
                 const StitchOptions& options) {
  // Tiles are measurements with no parallax, so they need neither flow nor warps.
  if (are_shifted_only(cameras_of(plan.maps)))
    return to_seams(cut_seams(low_res, options.seams), plan.grid, plan.positions);
  // A caller's own displacements are left as they are.
  const bool bends =
      options.parallax == Parallax::automatic && std::ranges::none_of(plan.maps, &WarpMap::is_displaced);
  FoundSeams found = search_seams(sources, plan.maps, low_res, matches_of(plan), options.seams, bends);
  Seams seams = to_seams(found.labels, plan.grid, plan.positions);
  if (!found.warps.empty()) seams.warps.resize(plan.layout.photos.size());
  for (std::size_t i = 0; i < found.warps.size(); ++i)
    seams.warps[plan.positions[i]] = std::move(found.warps[i]);
  return seams;
}

/// Gives the plan's maps the seams' warps.
void bend(Composition& plan, const Seams& seams, std::span<const ImageInfo* const> photos,
          LowResWarps& low_res) {
  std::vector<DisplacementGrid> warps;
  for (const int position : plan.positions) warps.push_back(seams.warps[position]);
  plan.maps = with_warps(plan.maps, warps);
  follow_displacements(low_res, photos, plan.maps);
}

void plan_blend(Composition& plan, const LowResWarps& low_res) {
  const int margin = blend_margin(plan.bands);
  const int overhang = plan.canvas.wraps ? margin : 0;
  plan.area = {-overhang, 0, plan.canvas.width + 2 * overhang, plan.canvas.height};
  plan.layers = plan_layers(plan.labels, low_res, plan.canvas, plan.area, margin);
}

}  // namespace

std::vector<const ImageInfo*> infos_of(const Composition& plan, const PhotoStore& store) {
  std::vector<const ImageInfo*> photos;
  for (const int photo : plan.photos) photos.push_back(&store.info(photo));
  return photos;
}

std::vector<Camera> cameras_of(std::span<const WarpMap> maps) {
  std::vector<Camera> cameras;
  for (const WarpMap& map : maps) cameras.push_back(map.camera);
  return cameras;
}

Composition plan_plane(Stream& stream, PhotoStore& store, Composition plan, StitchOptions options) {
  for (std::size_t i = 0; i < plan.originals.size(); ++i) {
    const ImageInfo& photo = store.info(plan.originals[i]);
    if (photo.shape.width != plan.maps[i].camera.width || photo.shape.height != plan.maps[i].camera.height)
      fail<InputError>("{}: the file changed while it was being stitched", photo.name);
  }
  const bool has_floats = plan.shape.type == ElementType::f16 || plan.unit;
  develop_plane(stream, store, plan, plan.layout, has_floats);
  if (!has_floats && plan.measurements)
    fail<InputError>(
        "{}: some of the tiles' planes have negative or very large values, and the first has none; save them "
        "as floats",
        store.name(plan.originals[0]));
  options.rendering.linear = has_floats && plan.display;
  options.exposure = plan.layout.exposure_mode;
  if (plan.unit) plan.unit = {0, 1};
  LowResWarps low_res = warp_thumbnails(infos_of(plan, store), plan.maps, plan.canvas);
  plan.layout.photometry.reset();
  plan_photometry(plan, store, low_res, 0, options);
  plan_tones(stream, store, plan, low_res, options);
  plan_pixels(plan, store, options);
  return plan;
}

// The coarsest band fades over about a quarter of a photo's shorter side. With more than 8 bands, the halos
// of tiles would be larger than the tiles.
int choose_bands(std::span<const WarpMap> maps, const Canvas& canvas) {
  double mean_side = 0;
  for (const auto& [camera, displacement] : maps) {
    mean_side += std::min(camera.width, camera.height) / camera.pixels_per_unit() / canvas.step.x /
                 static_cast<double>(maps.size());
  }
  return std::clamp(static_cast<int>(std::lround(std::log2(mean_side / 16))), 1, 8);
}

Layout fitted_layout(const PhotoStore& store, const Layout& layout) {
  require_valid(layout);
  std::vector<Size> sizes;
  for (const PlacedPhoto& placed : layout.photos) {
    const ImageInfo& photo = store.info(placed.index);
    const auto [width, height] = sizes.emplace_back(photo.shape.width, photo.shape.height);
    if (std::abs(1.0 * width * placed.height - 1.0 * height * placed.width) >
        std::max(1.0 * width + height, 1.0 * placed.width + placed.height)) {
      fail<InputError>("{} is {}x{} when upright, but the project has a photo of {}x{} there", photo.name,
                       width, height, placed.width, placed.height);
    }
  }
  Layout fitted = resized(layout, sizes);
  for (PlacedPhoto& photo : fitted.photos) photo.name = store.name(photo.index);
  return fitted;
}

std::vector<const PlacedPhoto*> views_of(const Composition& plan) {
  std::vector<const PlacedPhoto*> views;
  for (const int position : plan.positions) views.push_back(&plan.layout.photos[position]);
  return views;
}

Scene plan_scene(Stream& stream, PhotoStore& store, BracketFinder& brackets, const Layout& layout,
                 StitchOptions options, std::uint64_t working_bytes, StageTimer& stages, PlanUpTo last) {
  stages.begin("exposure", 0.65);
  const AwakeCores awake;
  Scene scene;
  Composition& plan = scene.plan;
  LowResWarps& low_res = scene.low_res;
  plan.layout = fitted_layout(store, layout);
  plan.layout.framing = framing_of(plan.layout, options);
  if (options.exposure != ExposureMode::automatic) plan.layout.set_exposure_mode(options.exposure);
  options.exposure = plan.layout.exposure_mode;
  plan.full_circle = is_full_circle(shown_cameras(plan.layout));
  static_cast<Development&>(plan) = develop(stream, store, brackets, plan.layout, options.rendering.linear);
  options.rendering.linear = options.rendering.linear && !plan.measurements;
  // The width bounds only the size here, for photos whose whole panorama would be over the limit.
  const StitchOptions whole{.width = options.width > 0 ? std::max(options.width, 1 << 14) : 0};
  plan.canvas = plan_canvas(framed_cameras(plan), plan.layout.framing ? whole : options);
  const std::vector<WarpMap> maps = warp_maps_of(plan.layout, plan.canvas);
  for (const int position : plan.positions) plan.maps.push_back(maps[position]);
  low_res = warp_thumbnails(infos_of(plan, store), plan.maps, plan.canvas);
  plan.grid = low_res.grid;
  const Checksums checksums = checksums_of(plan.layout, store);
  drop_if_stale(plan.layout.photometry, checksums.of_photos, plan.layout,
                "its photos or masks have changed, so its photometry is found anew");
  plan_photometry(plan, store, low_res, checksums.of_photos, options);
  if (last == PlanUpTo::photometry) return scene;
  scene.seam_tones = plan_tones(stream, store, plan, low_res, options);

  stages.begin("seams", 0.7);
  const ViewSources sources = sources_of(stream, store, scene, working_bytes);
  std::optional<Seams>& seams = plan.layout.seams;
  drop_if_stale(seams, checksums.with_cameras, plan.layout,
                "its photos, masks or cameras have changed, so its seams are found anew");
  apply_masks(low_res, views_of(plan));
  if (!seams) seams.emplace(find_seams(plan, sources, low_res, options)).checksum = checksums.with_cameras;
  if (last == PlanUpTo::seams) return scene;

  stages.begin("fine_seams", 0.73);
  if (options.parallax == Parallax::automatic && !seams->warps.empty())
    bend(plan, *seams, infos_of(plan, store), low_res);
  scene.labels = labels_from(*seams, low_res, plan.positions);
  scene.seam_points = find_seam_points(plan.grid, scene.labels, plan.maps);
  scene.steps = find_worst_steps(sources, plan.maps, scene.seam_points, plan.grid);
  plan_seam_gains(plan, store, scene.seam_tones, scene.seam_points, options);
  plan_pixels(plan, store, options);
  return scene;
}

OutputFrame frame_of(const Scene& scene, const StitchOptions& options) {
  const Composition& plan = scene.plan;
  if (!plan.layout.framing) return {plan.canvas, plan.canvas.whole(), options.crop, options.fill};
  return plan_frame(framed_cameras(plan), plan.layout.framing, options);
}

std::vector<WarpMap> maps_on(const Scene& scene, const Canvas& canvas) {
  std::vector<WarpMap> maps = scene.plan.maps;
  const std::vector<Camera> cameras = cameras_of(scene.plan.layout);
  for (std::size_t view = 0; view < maps.size(); ++view)
    maps[view].camera = canvas.local(cameras[scene.plan.positions[view]]);
  return maps;
}

Composition plan_view(Stream& stream, PhotoStore& store, const Scene& scene, const OutputFrame& frame,
                      StitchOptions options, std::uint64_t working_bytes) {
  const AwakeCores awake;
  Composition plan = scene.plan;
  options.rendering.linear = options.rendering.linear && !plan.measurements;
  const std::vector<const ImageInfo*> photos = infos_of(plan, store);
  const bool is_own_canvas = frame.canvas == plan.canvas;
  plan.canvas = frame.canvas;
  plan.window = frame.window;
  LowResWarps turned;
  std::vector<int> turned_labels;
  if (!is_own_canvas) {
    plan.maps = maps_on(scene, plan.canvas);
    turned = warp_thumbnails(photos, plan.maps, plan.canvas);
    apply_masks(turned, views_of(plan));
    turned_labels = labels_from(plan.layout.seams.value(), turned, plan.positions);
    plan.grid = turned.grid;
    plan.full_circle =
        plan.full_circle && (plan.canvas.wraps || plan.layout.framing.value_or(Framing()).fov[0] == 0);
  }
  const LowResWarps& low_res = is_own_canvas ? scene.low_res : turned;
  const std::vector<int>& labels = is_own_canvas ? scene.labels : turned_labels;
  if (frame.crop) crop(plan, low_res, photos, options.width);
  plan.labels = cut_fine_seams(sources_of(stream, store, scene, working_bytes), plan.maps, low_res, labels,
                               plan.canvas);
  plan.worst_steps = steps_within(scene.steps, plan.canvas, plan.window);
  plan.bands = choose_bands(plan, store, scene.seam_points, plan.canvas, options);
  plan.shape = {plan.window.width, plan.window.height, options.alpha ? 4 : 3, plan.encoding.type};
  plan_blend(plan, low_res);
  return plan;
}

}  // namespace pixmoor
