#include <fmt/format.h>

#include "cli/console.h"
#include "cli/device_choice.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/stitch/stitch_folders.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

bool is_pto(const fs::path& path) { return has_extension(path, ".pto"); }

/// Returns the paths of all the files that are written for panorama `index`.
Paths numbered_outputs(const StitchFlags& flags, std::size_t index) {
  Paths outputs{numbered(flags.output, index)};
  for (const std::string& project : flags.saved_projects) {
    if (is_pto(project)) outputs.push_back(numbered(project, index));
  }
  return outputs;
}

void claim_all(const CommonFlags& common, const StitchFlags& flags, Paths inputs, std::size_t panoramas) {
  Outputs outputs{{flags.output, flags.html}};
  std::ranges::copy(flags.saved_projects, std::back_inserter(outputs.named));
  if (std::ranges::count(outputs.named, "-") > 0)
    throw InputError("-: of this command's outputs, only --report and --trace can go to standard output");
  for (std::size_t i = 1; i < panoramas; ++i)
    std::ranges::copy(numbered_outputs(flags, i), std::back_inserter(outputs.derived));
  inputs.emplace_back(flags.project);
  if (!flags.options.masks.empty())
    std::ranges::copy(find_photo_files({&flags.options.masks, 1}).photos, std::back_inserter(inputs));
  Paths files{common.report, common.trace};
  for (const Paths& some : {outputs.named, outputs.derived})
    std::ranges::copy(some, std::back_inserter(files));
  std::erase(files, fs::path());
  claim_folders(common, flags, inputs, files, panoramas);
  claim_outputs(common, inputs, outputs);
}

// Warns of numbered outputs left by an earlier run, which could be mistaken for results of this one.
void warn_of_stale_outputs(const StitchFlags& flags, std::size_t panoramas) {
  for (bool has_found = true; has_found; ++panoramas) {
    has_found = false;
    for (const fs::path& path : numbered_outputs(flags, panoramas)) {
      if (!is_file(path) || !objection_to_replacing(path, Consent::derived_name).empty()) continue;
      warn({"stale_output", fmt::format("{}: it is from an earlier run; this one has no panorama {}",
                                        path.string(), panoramas + 1)});
      has_found = true;
    }
  }
}

/// Substitutes `files` for the project's photos, unless there are none. Returns the paths for a Stitcher.
Paths use_photos(Project& project, PhotoFiles files) {
  std::size_t places = 0;
  for (const Layout& layout : project.layouts) places += layout.photos.size();
  // With more files than cameras, drop the unreadable ones first, so that none displaces a good photo.
  if (files.photos.size() > places) refuse_unreadable(files);
  for (const auto& [path, reason] : files.refused) warn_of_left_out(path.string(), reason);
  Paths photos = project.use_photos(files.photos);
  for (const auto& [path, reason] : files.refused) project.left_out.push_back({path.string(), reason});
  return photos;
}

Json to_json(const Panorama& panorama, const fs::path& output) {
  Json images = Json::array();
  for (std::size_t i = 0; i < panorama.photos.size(); ++i) {
    Json image = cli::to_json(panorama.photos[i], panorama.model);
    image.update({{"shown", panorama.photos[i].is_shown},
                  {"gain", panorama.exposures[i].gain},
                  {"local_gain", panorama.exposures[i].local_gain},
                  {"vignetting", panorama.exposures[i].vignetting}});
    images.push_back(image);
  }
  Json seams = Json::array();
  for (const auto& [x, y, step_px] : panorama.worst_steps)
    seams.push_back({{"x", x}, {"y", y}, {"step_px", step_px}});
  return {{"output", output.empty() ? Json() : Json(output.string())},
          {"width", panorama.width},
          {"height", panorama.height},
          {"model", name_of(panorama.model)},
          {"projection", name_of(panorama.projection)},
          {"rms_px", panorama.overlaps.empty() ? Json() : Json(panorama.rms_px)},
          {"full_circle", panorama.full_circle},
          {"filled_share", panorama.filled_share},
          {"images", images},
          {"brackets", panorama.brackets},
          {"seams", seams}};
}

/// What was written of one layout.
struct Result {
  Panorama panorama;
  std::vector<FolderResult> folders;
};

/// Checks the output's name, and returns the options that suit it.
StitchOptions options_for(const StitchFlags& flags, const std::optional<Project>& project) {
  StitchOptions options = flags.options;
  options.exposure = flags.exposure.value_or(options.exposure);
  if (project && options.projection == Projection::automatic && !options.full_sphere)
    options.projection = project->projection;
  if (flags.pyramid && (flags.output.empty() || require_writable_image(flags.output) != OutputFormat::tiff))
    throw InputError("--pyramid: only a TIFF can be a pyramid; name a .tif with --output");
  if (flags.output.empty()) return options;
  const OutputFormat format = require_writable_image(flags.output);
  require_writable_size(flags.output, options.width, 1);
  options.rendering.linear = options.rendering.linear || format == OutputFormat::exr;
  const auto is_cropped = [](const Layout& layout) { return layout.framing && layout.framing->crop; };
  options.alpha = format != OutputFormat::jpeg && !options.crop &&
                  !(project && std::ranges::all_of(project->layouts, is_cropped));
  return options;
}

Work work_of(const StitchOptions& options, const Paths& inputs) {
  // A video's length is not known yet. A panorama of a given width is taken to be a third as high.
  constexpr double per_megapixel = 16;
  constexpr double per_photo = 90;
  const double output = per_megapixel * options.width * options.width / 3e6;
  return {per_photo, per_megapixel, is_clip(inputs) ? std::numeric_limits<double>::infinity() : output};
}

/// Writes all that is wanted of panorama `index`, and leaves the layout as a project should keep it.
Result write_all(const CommonFlags& common, const StitchFlags& flags, Stitcher& stitcher, Layout& layout,
                 std::size_t index) {
  if (flags.exposure) layout.set_exposure_mode(*flags.exposure);
  const std::optional<Framing> framing = layout.framing;
  if (has_folders(flags) || !flags.html.empty() || !flags.saved_projects.empty())
    layout = stitcher.complete(layout);
  // Each folder lays the options over the framing in its own way.
  Layout unframed = layout;
  unframed.framing = framing;
  Result result;
  if (const fs::path output = numbered(flags.output, index); !output.empty()) {
    result.panorama = flags.pyramid ? stitcher.write_pyramid(layout, output)
                                    : stitcher.write(layout, output, flags.quality);
    layout = static_cast<const Layout&>(result.panorama);
  }
  result.folders = write_folders(common, flags, stitcher, unframed, index);
  if (flags.output.empty()) result.panorama = result.folders.front().written.panorama;
  return result;
}

void save_projects(const Project& project, const StitchFlags& flags, const StitchOptions& options) {
  for (const std::string& path : flags.saved_projects) {
    if (!is_pto(path)) project.save(path);
    for (std::size_t i = 0; i < project.layouts.size() && is_pto(path); ++i) {
      const double miss = write_pto(project.layouts[i], numbered(path, i), options);
      if (miss > 1)
        warn({"inexact_pto", fmt::format("{}: Hugin can place these photos only to within {:.1f} pixels",
                                         numbered(path, i).string(), miss)});
    }
  }
}

void tell(const CommonFlags& common, const StitchFlags& flags, Stitcher& stitcher,
          const std::vector<Result>& results, const std::vector<LeftOut>& left_out) {
  Json report{{"panoramas", Json::array()}, {"left_out", Json::array()}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [panorama, folders] = results[i];
    const fs::path output = numbered(flags.output, i);
    Json& entry = report["panoramas"].emplace_back(to_json(panorama, output));
    say("{}: {}x{}, {}, {} photos{}{}, on {}\n", (output.empty() ? folders.front().folder : output).string(),
        panorama.width, panorama.height,
        panorama.model == Model::flat ? "flat" : name_of(panorama.projection),
        std::ranges::count(panorama.photos, true, &PlacedPhoto::is_shown),
        panorama.overlaps.empty() ? "" : fmt::format(", error {:.2f} px", panorama.rms_px),
        panorama.filled_share > 0 ? fmt::format(", {:.1f}% filled", 100 * panorama.filled_share) : "",
        stitcher.device().info().id);
    for (const FolderResult& folder : folders) tell_of(folder, entry);
  }
  for (const LeftOut& photo : left_out) {
    report["left_out"].push_back({{"path", photo.name}, {"reason", photo.reason}});
    warn_of_left_out(photo.name, photo.reason);
  }
  warn_of_stale_outputs(flags, results.size());
  warn_of_stale_folders(flags, results.size());
  write_report(common, stitcher.device(), stitcher.timings(), report);
}

}  // namespace

void run_stitch(const CommonFlags& common, const StitchFlags& given) {
  StitchFlags flags = given;
  if (flags.output.empty() && !has_folders(flags))
    throw InputError("--output is required, unless --layers, --cube or --web is given; see --help");
  std::vector<fs::path> inputs(flags.inputs.begin(), flags.inputs.end());
  if (inputs.empty() && flags.project.empty())
    throw InputError("name the photos, or a --project; see --help");
  if (is_clip(inputs) && !(flags.project.empty() && flags.saved_projects.empty())) {
    throw InputError(fmt::format(
        "{}: a project names photo files, so a video cannot be used with {}; save its frames as photos first",
        inputs[0].string(), flags.project.empty() ? "--save-project" : "--project"));
  }
  const PhotoFiles files = find_photo_files(inputs, Composites::leave_out);
  Paths photos = files.photos;
  std::optional<Project> project;
  if (!flags.project.empty()) {
    project = Project::load(flags.project);
    inputs = use_photos(*project, files);
    std::ranges::copy(inputs, std::back_inserter(photos));
  }
  StitchOptions options = options_for(flags, project);
  flags.cube_options.jpeg_quality = flags.quality;
  if (flags.cube_options.format.empty() && options.rendering.linear) flags.cube_options.format = "tif";
  require_cube_possible(flags, options.model, options.rendering.linear);
  claim_all(common, flags, photos, 1);

  Progress progress(common.quiet);
  options.progress = [&](std::string_view stage, double done) { progress.show(stage, done); };
  const Paths& stitched = project ? inputs : photos;
  Stitcher stitcher(inputs, options, with_device_for(common, stitched, work_of(options, inputs)).device);
  if (!project) project = stitcher.align();
  for (const Layout& layout : project->layouts)
    require_cube_possible(flags, layout.model, options.rendering.linear);
  claim_all(common, flags, photos, project->layouts.size());

  std::vector<Result> results;
  for (Layout& layout : project->layouts)
    results.push_back(write_all(common, flags, stitcher, layout, results.size()));
  if (!flags.html.empty()) stitcher.write_html(*project, flags.html);
  progress.clear();
  save_projects(*project, flags, options);
  tell(common, flags, stitcher, results, project->left_out);
}

}  // namespace pixmoor::cli
