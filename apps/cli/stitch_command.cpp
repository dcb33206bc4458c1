#include <fmt/core.h>

#include "io/image_writer.h"
#include "io/photo_files.h"
#include "outputs.h"
#include "progress.h"
#include "report.h"
#include "runtime/fail.h"
#include "stitch/layout.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

/// OUT, OUT-2, OUT-3 and so on.
fs::path numbered(fs::path path, std::size_t index) {
  if (index > 0) {
    path.replace_filename(fmt::format("{}-{}{}", path.stem().string(), index + 1, path.extension().string()));
  }
  return path;
}

bool is_pto(const fs::path& path) { return lowercase_extension(path) == ".pto"; }

void require_outputs(const CommonFlags& common, const StitchFlags& flags, std::vector<fs::path> inputs,
                     std::size_t panoramas) {
  std::vector<fs::path> outputs{common.report, common.trace, flags.html};
  for (std::size_t i = 0; i < panoramas; ++i) {
    outputs.push_back(numbered(flags.output, i));
    for (const std::string& project : flags.saved_projects) {
      if (i == 0 || is_pto(project)) outputs.push_back(numbered(project, i));
    }
  }
  std::erase(outputs, "");
  inputs.emplace_back(flags.project);
  if (!flags.options.masks.empty())
    std::ranges::copy(find_photo_files({&flags.options.masks, 1}).photos, std::back_inserter(inputs));
  for (const fs::path& output : outputs) require_output(output, inputs);
  require_distinct(outputs);
}

Json to_json(const Panorama& panorama, const fs::path& output) {
  Json images = Json::array();
  for (std::size_t i = 0; i < panorama.photos.size(); ++i) {
    const PlacedPhoto& photo = panorama.photos[i];
    Json image{{"path", photo.name}};
    image.update(panorama.model == Model::flat
                     ? Json{{"homography", photo.homography}}
                     : Json{{"focal_px", photo.focal_px}, {"rotation", photo.rotation}});
    image.update({{"distortion", photo.distortion},
                  {"gain", panorama.exposures[i].gain},
                  {"vignetting", panorama.exposures[i].vignetting}});
    images.push_back(image);
  }
  return {{"output", output.string()},
          {"width", panorama.width},
          {"height", panorama.height},
          {"model", name_of(panorama.model)},
          {"projection", name_of(panorama.projection)},
          {"rms_px", panorama.rms_px},
          {"full_circle", panorama.full_circle},
          {"images", images}};
}

void save_projects(const Project& project, const StitchFlags& flags, const StitchOptions& options) {
  for (const std::string& path : flags.saved_projects) {
    if (!is_pto(path)) project.save(path);
    for (std::size_t i = 0; i < project.layouts.size() && is_pto(path); ++i) {
      const double miss = write_pto(project.layouts[i], numbered(path, i), options);
      if (miss > 1)
        fmt::print(stderr, "{}: Hugin can place these photos only to within {:.1f} pixels\n",
                   numbered(path, i).string(), miss);
    }
  }
}

void tell(const CommonFlags& common, const StitchFlags& flags, Stitcher& stitcher,
          const std::vector<Panorama>& panoramas, const std::vector<LeftOut>& left_out) {
  Json report{{"panoramas", Json::array()}, {"left_out", Json::array()}};
  for (std::size_t i = 0; i < panoramas.size(); ++i) {
    const Panorama& panorama = panoramas[i];
    const fs::path output = numbered(flags.output, i);
    report["panoramas"].push_back(to_json(panorama, output));
    fmt::print("{}: {}x{}, {}, {} photos, error {:.2f} px, on {}\n", output.string(), panorama.width,
               panorama.height, panorama.model == Model::flat ? "flat" : name_of(panorama.projection),
               panorama.photos.size(), panorama.rms_px, stitcher.device().info().id);
  }
  for (const LeftOut& photo : left_out) {
    report["left_out"].push_back({{"path", photo.name}, {"reason", photo.reason}});
    fmt::print(stderr, "left out {}: {}\n", photo.name, photo.reason);
  }
  write_report(common, stitcher.device(), stitcher.timings(), report);
}

}  // namespace

void run_stitch(const CommonFlags& common, const StitchFlags& flags) {
  std::vector<fs::path> inputs(flags.inputs.begin(), flags.inputs.end());
  if (inputs.empty() && flags.project.empty())
    fail<InputError>("name the photos, or a --project; see --help");
  std::vector<fs::path> photos = find_photo_files(inputs).photos;
  std::optional<Project> project;
  if (!flags.project.empty()) {
    project = Project::load(flags.project);
    inputs = photos = project->use_photos(photos);
  }
  const OutputFormat format = require_writable_image(flags.output);
  require_writable_size(flags.output, flags.options.width, 1);
  require_outputs(common, flags, photos, 1);

  Progress progress(common.quiet);
  StitchOptions options = flags.options;
  options.alpha = format != OutputFormat::jpeg && !options.crop;
  options.progress = [&](std::string_view stage, double done) { progress.show(stage, done); };
  if (project && options.projection == Projection::automatic && !options.full_sphere)
    options.projection = project->projection;
  Stitcher stitcher(inputs, options, common.device);
  if (!project) project = stitcher.align();
  require_outputs(common, flags, photos, project->layouts.size());

  std::vector<Panorama> panoramas;
  for (Layout& layout : project->layouts) {
    panoramas.push_back(stitcher.write(layout, numbered(flags.output, panoramas.size()), flags.quality));
    layout.photos = panoramas.back().photos;
  }
  if (!flags.html.empty()) stitcher.write_html(*project, flags.html);
  progress.clear();
  save_projects(*project, flags, options);
  tell(common, flags, stitcher, panoramas, project->left_out);
}

}  // namespace pixmoor::cli
