#include "cli/stitch/edit_command.h"

#include "cli/console.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "cli/window_module.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

/// The files of one sitting.
struct Document {
  explicit Document(const EditFlags& flags) : inputs(flags.inputs.begin(), flags.inputs.end()) {
    const fs::path first = inputs[0];
    const bool is_project =
        inputs.size() == 1 && (has_extension(first, ".json") || has_extension(first, ".pto"));
    const bool is_of_folder = inputs.size() == 1 && is_folder(first);
    saved = !flags.project.empty() ? fs::path(flags.project)
            : is_of_folder         ? first / "panorama.json"
            : is_project           ? fs::path(first).replace_extension(".json")
                                   : first.parent_path() / (first.stem().string() + "-panorama.json");
    unsaved = fs::path(saved).replace_extension(".unsaved.json");
    // A project that is there already is opened, since saving would replace it. Hugin's is read only if it is
    // named.
    is_resumed = path_exists(unsaved) && flags.offscreen_frames == 0;
    if (is_project && has_extension(first, ".pto") && flags.project.empty() && path_exists(saved)) {
      throw InputError(fmt::format(
          "{}: it would be saved as {}, which exists; edit that, or name another with --save-project",
          first.string(), saved.string()));
    }
    opened = is_resumed ? unsaved : is_project ? first : path_exists(saved) ? saved : fs::path();
    if (is_project) inputs.clear();
  }

  Paths inputs;  ///< Photos and folders.
  fs::path opened;
  fs::path saved;
  fs::path unsaved;
  bool is_resumed = false;
};

/// Returns their names. A panorama whose photos are all missing is left whole, to fail when it is read.
std::vector<std::string> take_out_missing_photos(Project& project) {
  std::vector<std::string> names;
  for (Layout& layout : project.layouts) {
    const auto can_be_shown = [](const PlacedPhoto& photo) {
      return photo.is_shown && path_exists(photo.name);
    };
    if (std::ranges::none_of(layout.photos, can_be_shown)) continue;
    for (int place = static_cast<int>(layout.photos.size()) - 1; place >= 0; --place) {
      if (path_exists(layout.photos[place].name)) continue;
      names.push_back(layout.photos[place].name);
      layout.photos.erase(layout.photos.begin() + place);
      const auto renumber = [&](auto& pairs) {
        std::erase_if(pairs, [&](const auto& pair) { return pair.a == place || pair.b == place; });
        for (auto& pair : pairs) {
          for (int* photo : {&pair.a, &pair.b}) *photo -= *photo > place ? 1 : 0;
        }
      };
      renumber(layout.overlaps);
      renumber(layout.control_points);
      layout.photometry.reset();
      layout.seams.reset();
    }
  }
  return names;
}

/// The project's photos, then those that it left out, then any others that were named.
Paths photos_for(Project& project, const Paths& inputs) {
  Paths others;
  for (const LeftOut& photo : project.left_out) {
    if (photo.index >= 0 && path_exists(photo.name)) others.emplace_back(photo.name);
  }
  PhotoFiles named = find_photo_files(inputs, Composites::leave_out);
  refuse_unreadable(named);
  std::ranges::copy(named.photos, std::back_inserter(others));
  Paths photos = project.use_photos({});
  for (const fs::path& other : others) {
    if (std::ranges::none_of(photos, [&](const fs::path& photo) { return is_same_file(photo, other); }))
      photos.push_back(other);
  }
  return photos;
}

Project align_or_start_alone(Stitcher& stitcher) try {
  return stitcher.align();
} catch (const NoAnswerError& error) {
  warn({"left_out", fmt::format("{}; join them by control points", error.what())});
  return {};
}

/// Only the project that is being edited is replaced.
void save_project(const Project& project, const fs::path& path, const Document& document) {
  if (!has_extension(path, ".json"))
    throw InputError(fmt::format("{}: a project's name ends in .json", path.string()));
  if (path_exists(path) && !is_same_file(path, document.saved))
    throw InputError(fmt::format("{}: it exists already; choose another name", path.string()));
  project.save(path);
}

}  // namespace

void run_edit(const CommonFlags& common, const EditFlags& flags) {
  forbid_second_run();
  Document document(flags);
  if (is_clip(document.inputs))
    throw InputError(
        fmt::format("{}: a video cannot be edited; save its frames as photos first", flags.inputs[0]));
  std::optional<Project> project;
  if (!document.opened.empty()) project = Project::load(document.opened);
  const std::vector<std::string> missing =
      project ? take_out_missing_photos(*project) : std::vector<std::string>();
  const Paths sources = project ? photos_for(*project, document.inputs) : document.inputs;
  if (!flags.output.empty()) require_writable_image(flags.output);
  claim_picture(common, find_photo_files(sources, Composites::leave_out).photos, flags.screenshot);

  editor::Request request;
  request.device = device_name(common);
  request.width = flags.size[0];
  request.height = flags.size[1];
  request.offscreen_frames = flags.offscreen_frames;
  request.open = [&](Stream& stream) {
    Stitcher stitcher = Stitcher::from_files(stream, sources, flags.options);
    if (!project) project = align_or_start_alone(stitcher);
    PanoramaEditor editor(stitcher, *project, flags.panorama - 1);
    if (project->layouts.size() > 1) {
      warn({"left_out", fmt::format("this is panorama {} of {}; --panorama opens another", flags.panorama,
                                    project->layouts.size())});
    }
    for (const std::string& name : missing) {
      warn({"left_out",
            fmt::format("{}: it is missing, and saving takes it out of {}", name, document.saved.string())});
    }
    return editor;
  };
  request.project_path = document.saved.string();
  request.export_path =
      flags.output.empty()
          ? numbered(fs::path(document.saved).replace_extension(".jpg"), flags.panorama - 1).string()
          : flags.output;
  request.is_resumed = document.is_resumed;
  request.save = [&](const Project& edited, const std::string& path) {
    save_project(edited, path, document);
    document.saved = path;
  };
  request.keep_unsaved = [&](const Project* edited) {
    std::error_code ignored;
    edited != nullptr ? edited->save(document.unsaved) : remove_entry(document.unsaved, ignored);
  };
  if (!flags.screenshot.empty())
    request.save_screenshot = [&](const Image& picture) { write_image(flags.screenshot, picture); };

  StageTimer stages;
  stages.begin("edit", 0);
  const editor::Outcome outcome = window_module("editor").edit(request);
  Json report{{"route", outcome.route}, {"project", document.saved.string()}};
  for (const auto& [name, times] : outcome.times_ms) {
    report[name] = {{"p50", times[0]}, {"p99", times[1]}};
    if (flags.offscreen_frames > 0)
      say("{}: {:.2f}, and {:.2f} at p99, on {}\n", name, times[0], times[1], outcome.device.id);
  }
  write_report(common, outcome.device, outcome.counters, outcome.memory, stages.finish(), report);
}

}  // namespace pixmoor::cli
