// The public Stitcher, and stitch(), which runs its stages in turn.
#include "pixmoor/stitch.h"

#include <numeric>

#include "base/fail.h"
#include "base/warn.h"
#include "imgproc/arguments.h"
#include "io/image/image_reader.h"
#include "io/image/pixel_forms.h"
#include "io/overwrite_rule.h"
#include "pixmoor/photo_files.h"
#include "stitch/clip/clip.h"
#include "stitch/delivery/cube_faces.h"
#include "stitch/delivery/layer_files.h"
#include "stitch/delivery/sphere_view.h"
#include "stitch/delivery/web_folder.h"
#include "stitch/light_plan.h"
#include "stitch/masks.h"
#include "stitch/matching/matching.h"
#include "stitch/matching/stacked_views.h"
#include "stitch/panorama_file.h"
#include "stitch/panorama_metadata.h"
#include "stitch/project/html_report.h"
#include "stitch/project/layout.h"
#include "stitch/stitch_job.h"
#include "stitch/tiles/planes.h"
#include "stitch/views/view_hints.h"

namespace pixmoor {
namespace {

void require_image(const Panorama& panorama, const std::filesystem::path& path) {
  if (panorama.image.shape().empty())
    fail<InputError>("{}: this panorama went straight to a file, and has no image to save", path.string());
}

void require_panorama_file(const std::filesystem::path& path, std::span<const std::filesystem::path> sources,
                           bool is_linear, bool force) {
  const OutputFormat format = require_writable_image(path);
  if (is_linear && format != OutputFormat::exr && format != OutputFormat::tiff)
    fail<InputError>(
        "{}: JPEG and PNG cannot hold a panorama in linear light; write an .exr or a .tif, or leave out "
        "`linear`",
        path.string());
  if (!is_linear && format == OutputFormat::exr)
    fail<InputError>("{}: OpenEXR holds linear light; render the panorama with `linear`", path.string());
  require_not_an_input(path, sources);
  require_replaceable(path, named_or_forced(force));
}

Panorama describe(const Layout& given, const Composition& plan, const PhotoStore& store,
                  const StitchOptions& options) {
  Panorama panorama{plan.layout,
                    {},
                    plan.shape.width,
                    plan.shape.height,
                    plan.canvas.projection,
                    plan.full_circle,
                    plan.layout.photometry.value().exposures,
                    metadata_of(plan, store, options),
                    plan.data_range,
                    store.sources()};
  // Rendering the panorama's layout again, perhaps with other photos, must find anew what this render found.
  panorama.photometry = given.photometry;
  panorama.seams = given.seams;
  panorama.exposure_mode = given.exposure_mode;
  panorama.worst_steps = plan.worst_steps;
  panorama.filled_share = plan.filled_share;
  for (const std::vector<StackedPhoto>& stack : plan.stacks) {
    if (!stack.empty())
      std::ranges::transform(stack, std::back_inserter(panorama.brackets.emplace_back()),
                             &StackedPhoto::position);
  }
  std::ranges::sort(panorama.brackets);
  if (plan.layout.model != Model::flat) return panorama;
  panorama.axes = common_axes(store, plan.originals);
  panorama.is_grey = are_grey(store, plan.originals);
  return panorama;
}

void warn_of_unused_planes(const Panorama& panorama, const PhotoStore& store) {
  for (const PlacedPhoto& photo : panorama.photos) {
    const ImageInfo& info = store.info(photo.index);
    if (info.stack.planes.empty()) continue;
    if (panorama.axes.count() == 1) {
      warn_of_unused(info.name, info.pages, info.unused_channels);
    } else if (info.stack.other_pages > 0) {
      warn("unused_pages", "{}: {} of its pages differ from the first in size or form, and were not taken",
           info.name, info.stack.other_pages);
    }
  }
}

}  // namespace

struct Stitcher::State : StitchJob {
  using StitchJob::StitchJob;

  static std::shared_ptr<State> of_files(const std::vector<std::filesystem::path>& files_or_folders,
                                         const StitchOptions& options) {
    if (is_clip(files_or_folders)) {
      auto state = std::make_shared<State>(options, PhotoStore::deferred({}));
      state->store = state->with_fallback([&] {
        return read_clip(files_or_folders[0], find_masks(options.masks, files_or_folders)[0], state->stages);
      });
      return state;
    }
    const PhotoFiles files = find_photo_files(files_or_folders, Composites::leave_out);
    auto state = std::make_shared<State>(
        options, PhotoStore(files.photos, find_masks(options.masks, files.photos), files.optional));
    for (const auto& [path, reason] : files.refused) state->refused.push_back({path.string(), reason});
    return state;
  }

  Composition plan(const Layout& layout, PlanUpTo last) { return compose(load(layout), options, last); }

  OutputFrame frame_for(const Layout& loaded) const {
    return plan_frame(fitted_layout(store, loaded), options);
  }

  /// Floats stay floats, where the file can hold them.
  StitchOptions options_for(const Layout& loaded, OutputFormat format) const {
    const auto has_floats = [&](const PlacedPhoto& photo) {
      const ImageInfo& info = store.info(photo.index);
      return info.coding.gamma > 0 && !info.is_raw;
    };
    StitchOptions chosen = options;
    chosen.rendering.linear =
        options.rendering.linear || format == OutputFormat::exr ||
        (format == OutputFormat::tiff && std::ranges::all_of(loaded.photos, has_floats));
    return chosen;
  }

  /// Plans and describes a result, and warns of what it leaves out.
  std::pair<Composition, Panorama> prepare(const Layout& given, const Layout& loaded,
                                           const StitchOptions& chosen) {
    Composition composition = compose(loaded, chosen);
    Panorama panorama = describe(given, composition, store, options);
    warn_of_unused_planes(panorama, store);
    has_told_of_location = has_told_of_location || warn_of_location_left_out(panorama, store, options);
    return {std::move(composition), std::move(panorama)};
  }

  Panorama write(const Layout& layout, const std::filesystem::path& path, int jpeg_quality, bool force,
                 Levels levels) {
    const OutputFormat format = require_writable_image(path);
    require_panorama_file(path, store.sources(), options.rendering.linear || format == OutputFormat::exr,
                          force);
    return with_fallback([&] {
      const Layout loaded = load(layout);
      if (const OutputFrame frame = frame_for(loaded); !frame.crop)
        require_writable_size(path, frame.window.width, frame.window.height);
      const auto [first, panorama] = prepare(layout, loaded, options_for(loaded, format));
      const bool has_unit = first.unit && (format == OutputFormat::tiff || format == OutputFormat::exr);
      PanoramaFile file(path, panorama, has_unit ? with_type(first.shape, ElementType::f32) : first.shape,
                        are_planes_grey(store, first.originals), jpeg_quality, levels);
      for_each_plane(first, file.planes(), [&](PhotoStore& photos, const Composition& own) {
        const auto write_on_device = [&](const DeviceArray& band) { file.write(start(), band); };
        if (file.suits(start()) && render_bands_on_device(photos, own, write_on_device)) return;
        render_bands(photos, own,
                     [&](const Image& band) { file.write(has_unit ? in_own_unit(band, own) : band); });
      });
      return panorama;
    });
  }

  WrittenFolder write_folder(const std::filesystem::path& folder, const NamePatterns& names, bool force,
                             const std::function<Panorama(OutputFolder&)>& fill) {
    require_replaceable_folder(folder, names, store.sources(), {}, force);
    return with_fallback([&] {
      OutputFolder files(folder, names);
      return WrittenFolder{fill(files), files.commit()};
    });
  }

  std::vector<LeftOut> refused;
  bool has_told_of_location = false;
};

Stitcher::Stitcher(Stream& stream, std::vector<Photo> photos, const StitchOptions& options)
    : state_(std::make_shared<State>(options, PhotoStore(std::move(photos)))) {
  state_->adopt(stream, false);
}

Stitcher Stitcher::from_arrays(Stream& stream, std::span<const DeviceArray> photos,
                               const StitchOptions& options) {
  Stitcher stitcher;
  stitcher.state_ = std::make_shared<State>(options, PhotoStore(stream, photos));
  stitcher.state_->adopt(stream, false);
  return stitcher;
}

Stitcher::Stitcher(const std::vector<std::filesystem::path>& files_or_folders, const StitchOptions& options,
                   std::string_view device)
    : state_(State::of_files(files_or_folders, options)) {
  state_->open(device);
}

Stitcher Stitcher::from_files(Stream& stream, const std::vector<std::filesystem::path>& files_or_folders,
                              const StitchOptions& options) {
  Stitcher stitcher;
  stitcher.state_ = State::of_files(files_or_folders, options);
  stitcher.state_->adopt(stream, true);
  return stitcher;
}

MatchGraph Stitcher::match() {
  PhotoStore& store = state_->store;
  std::vector<int> all(store.size());
  std::iota(all.begin(), all.end(), 0);
  MatchGraph graph = state_->with_fallback([&] {
    Stream& stream = state_->start(all);
    return store.retry_without_cache([&] {
      MatchGraph matched = match_all(stream, store, state_->brackets, state_->options, state_->stages);
      enlarge_sphere_previews(stream, store, matched);
      add_stacked_views(store, state_->brackets.last_found(), matched);
      return matched;
    });
  });
  for (const int photo : all) {
    if (!store.refusal(photo).empty())
      graph.left_out.push_back({store.name(photo), store.refusal(photo), photo});
  }
  std::ranges::copy(state_->refused, std::back_inserter(graph.left_out));
  return graph;
}

Project Stitcher::align() {
  const MatchGraph graph = state_->store.size() > 0 ? match() : MatchGraph{{}, {}, state_->refused};
  return state_->with_fallback([&] {
    if (graph.photos.size() > 1) state_->stages.begin("align", 0.6);
    return optimise(graph, state_->options);
  });
}

Photometry Stitcher::estimate_photometry(const Layout& layout) {
  Layout without = layout;
  without.photometry.reset();
  return state_->with_fallback(
      [&] { return state_->plan(without, PlanUpTo::photometry).layout.photometry.value(); });
}

Seams Stitcher::find_seams(const Layout& layout) {
  Layout without = layout;
  without.seams.reset();
  return complete(without).seams.value();
}

Layout Stitcher::complete(const Layout& layout) {
  return state_->with_fallback([&] { return state_->plan(layout, PlanUpTo::seams).layout; });
}

Panorama Stitcher::render(const Layout& layout) {
  return state_->with_fallback([&] {
    auto [plan, panorama] = state_->prepare(layout, state_->load(layout), state_->options);
    panorama.image = state_->render_result(state_->store, plan);
    if (plan.measurements) panorama.data_range = plan.measurements->highest;
    if (panorama.axes.count() > 1)
      panorama.planes = state_->render_planes(plan, panorama.axes.count(), panorama.image);
    return panorama;
  });
}

Panorama Stitcher::write(const Layout& layout, const std::filesystem::path& path, int jpeg_quality,
                         bool force) {
  return state_->write(layout, path, jpeg_quality, force, Levels::one);
}

Panorama Stitcher::write_pyramid(const Layout& layout, const std::filesystem::path& path, bool force) {
  if (require_writable_image(path) != OutputFormat::tiff)
    fail<InputError>("{}: only a TIFF can be a pyramid; write a .tif", path.string());
  return state_->write(layout, path, 0, force, Levels::pyramid);
}

WrittenFolder Stitcher::write_layers(const Layout& layout, const std::filesystem::path& folder, bool force) {
  return state_->write_folder(folder, layer_names(), force, [&](OutputFolder& files) {
    Layout loaded = state_->load(layout);
    StitchOptions options = state_->options_for(loaded, OutputFormat::tiff);
    options.fill = false;
    if (loaded.framing) loaded.framing->fill = false;
    const auto [plan, panorama] = state_->prepare(layout, loaded, options);
    if (panorama.axes.count() > 1) {
      warn("unused_channels", "{}: layers hold only the first picture of the tiles' {} channels or pages",
           folder.string(), panorama.axes.count());
    }
    write_layer_files(*state_, plan, panorama.metadata, files);
    return panorama;
  });
}

WrittenFolder Stitcher::write_cube(const Layout& layout, const std::filesystem::path& folder,
                                   const CubeOptions& cube, bool force) {
  const CubeOptions chosen = checked_cube(folder, cube, state_->options.rendering.linear);
  if (layout.model == Model::flat)
    fail<InputError>("{}: a flat scene has no cube faces; use `model` rotation if the camera turned",
                     folder.string());
  return state_->write_folder(folder, cube_names(chosen), force, [&](OutputFolder& files) {
    Layout loaded = state_->load(layout);
    StitchOptions options = state_->options_for(loaded, format_of(chosen));
    if (has_window(loaded, options))
      warn("uncropped_cube", "{}: cube faces show the whole sphere, also what the project crops away",
           folder.string());
    const int size = frame_cube(state_->store, chosen, loaded, options);
    const auto [plan, panorama] = state_->prepare(layout, loaded, options);
    write_cube_faces(*state_, plan, panorama, size, chosen, files);
    return panorama;
  });
}

WrittenFolder Stitcher::write_web(const Layout& layout, const std::filesystem::path& folder, int jpeg_quality,
                                  bool force) {
  require_within(jpeg_quality, 1, 100, "the JPEG quality");
  return state_->write_folder(folder, web_names(), force, [&](OutputFolder& files) {
    Layout loaded = state_->load(layout);
    StitchOptions options = state_->options;
    frame_web(loaded, options);
    const auto [plan, panorama] = state_->prepare(layout, loaded, options);
    write_web_files(*state_, plan, panorama, jpeg_quality, files);
    return panorama;
  });
}

void claim_folder(const std::filesystem::path& folder, FolderKind kind,
                  std::span<const std::filesystem::path> inputs,
                  std::span<const std::filesystem::path> other_outputs, bool force, const CubeOptions& cube) {
  const NamePatterns names = kind == FolderKind::layers ? layer_names()
                             : kind == FolderKind::web  ? web_names()
                                                        : cube_names(checked_cube(folder, cube, false));
  require_replaceable_folder(folder, names, inputs, other_outputs, force);
  OutputBatch::hold(folder);
}

void Stitcher::write_html(const Project& project, const std::filesystem::path& path) {
  constexpr double max_preview_side = 6000;
  constexpr double max_preview_pixels = 12e6;
  require_not_an_input(path, state_->store.sources());
  require_replaceable(path);
  HtmlReport report(project, timings(), device().info());
  for (const Layout& layout : project.layouts) {
    state_->with_fallback([&] {
      Layout loaded = state_->load(layout);
      if (loaded.framing) {
        loaded.framing->window = Framing().window;
        loaded.framing->crop = false;
      }
      const Canvas full = state_->frame_for(loaded).canvas;
      const double scale = std::min({1.0, max_preview_side / std::max(full.width, full.height),
                                     std::sqrt(max_preview_pixels / full.width / full.height)});
      StitchOptions options = state_->options;
      options.width = std::max(1, static_cast<int>(full.width * scale));
      options.crop = options.alpha = options.rendering.linear = false;
      const Composition plan = state_->compose(loaded, options);
      const Image preview = to_host(state_->start(), state_->render(state_->store, plan));
      report.add(describe(layout, plan, state_->store, state_->options), plan,
                 to_8_bits(preview, plan.data_range), scale);
    });
  }
  write_file(path, report.text());
}

StitchJob& job_of(Stitcher& stitcher) { return *stitcher.state_; }

const Device& Stitcher::device() { return state_->device(); }

std::vector<StageTime> Stitcher::timings() const { return state_->stages.finish(); }

StitchResult stitch(Stitcher stitcher) {
  Project project = stitcher.align();
  StitchResult result{{}, std::move(project.left_out), {}};
  for (const Layout& layout : project.layouts) result.panoramas.push_back(stitcher.render(layout));
  result.timings = stitcher.timings();
  return result;
}

StitchResult stitch(Stream& stream, std::vector<Photo> photos, const StitchOptions& options) {
  return stitch(Stitcher(stream, std::move(photos), options));
}

StitchResult stitch(const std::vector<std::filesystem::path>& files_or_folders, const StitchOptions& options,
                    std::string_view device) {
  return stitch(Stitcher(files_or_folders, options, device));
}

void Panorama::save(const std::filesystem::path& path, int jpeg_quality, bool force) const {
  require_image(*this, path);
  Stream stream(image.device());
  save(stream, path, jpeg_quality, force);
}

void Panorama::save(Stream& stream, const std::filesystem::path& path, int jpeg_quality, bool force) const {
  require_image(*this, path);
  require_panorama_file(path, sources, is_float(image.shape().type), force);
  const auto fits = [&](const DeviceArray& plane) {
    const Shape grey{image.width(), image.height(), 1, image.shape().type};
    return plane.shape() == (planes[0].channels() == 1 ? grey : image.shape());
  };
  if (axes.count() > 1 && (std::ssize(planes) != axes.count() || !std::ranges::all_of(planes, fits)))
    fail<InputError>("{}: the panorama's planes do not fit its axes and its image", path.string());
  PanoramaFile file(path, *this, image.shape(), !planes.empty() && planes[0].channels() == 1, jpeg_quality);
  if (file.suits(stream)) return file.write(stream, image);
  for (const DeviceArray& plane : file.planes() > 1 ? planes : std::vector{image})
    file.write(to_host(stream, plane));
}

}  // namespace pixmoor
