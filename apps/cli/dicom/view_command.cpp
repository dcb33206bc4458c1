#include <utility>

#include <fmt/format.h>

#include "cli/console.h"
#include "cli/dicom/dicom_choice.h"
#include "cli/opening.h"
#include "cli/report.h"
#include "cli/window_module.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

/// Returns the total size of a folder's files, as a cheap way to notice that one was added or has grown.
std::uintmax_t bytes_under(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code unreadable;
  for (const fs::path& entry : entries_of(folder, unreadable))
    bytes += 1 + (is_folder(entry) && !is_link(entry) ? bytes_under(entry) : size_of_file(entry));
  return bytes;
}

/// Appends the parts of the rescanned series `now` that the study does not have yet.
bool append_new(Stream& stream, const DicomSeries& now, viewer::Study& study) {
  bool has_grown = false;
  for (int time = 0; time < std::ssize(now.time_points); ++time) {
    if (time == std::ssize(study.time_points)) {
      study.time_points.push_back(load_volume(stream, now, time));
      has_grown = true;
      continue;
    }
    const Volume& volume = study.time_points[time];
    const std::vector<Slice> known = volume.layout().slices;
    const std::vector<Slice>& slices = now.time_points[time].layout.slices;
    for (int k = 0; k < std::ssize(slices); ++k) {
      if (std::ranges::count(known, slices[k].origin, &Slice::origin) > 0) continue;
      volume.append(stream, upload(stream, read_slice(now, k, time)), slices[k]);
      has_grown = true;
    }
  }
  study.warnings = now.warnings;
  return has_grown;
}

auto follower(const fs::path& folder, const std::vector<DicomSeries>& found) {
  return [folder, &found, last = std::pair<std::uintmax_t, std::size_t>()](Stream& stream, std::size_t index,
                                                                           viewer::Study& study) mutable {
    const std::pair now(bytes_under(folder), index);
    if (std::exchange(last, now) == now) return false;
    try {
      for (const DicomSeries& series : find_dicom_series(folder)) {
        if (continues(series, found[index]))
          return append_new(stream, series.unit == study.unit ? series : in_suv(series), study);
      }
    } catch (const InputError& error) {
      study.warnings = {error.what()};  // most likely a file that is still being written
      return true;
    }
    return false;
  };
}

fs::path unused_screenshot_name() {
  for (int number = 1;; ++number) {
    fs::path path = fmt::format("pixmoor-view-{}.png", number);
    if (!path_exists(path)) return path;
  }
}

std::vector<Mark> saved_marks(const fs::path& path, const DicomSeries& series) {
  return path_exists(path) ? read_marks(path)[series.identifier] : std::vector<Mark>();
}

/// The file is read again first, since it holds other series' marks, which another viewer may have changed.
void save_marks(const fs::path& path, const DicomSeries& series, const std::vector<Mark>& marks) try {
  MarksBySeries all = path_exists(path) ? read_marks(path) : MarksBySeries();
  all[series.identifier] = marks;
  if (const std::string objection = objection_to_replacing(path, Consent::named); !objection.empty())
    throw InputError(fmt::format("{}: {}", path.string(), objection));
  write_marks(path, all);
} catch (const Error& error) {
  warn({"unsaved_marks", fmt::format("the marks are not saved: {}", error.what())});
  throw;
}

viewer::Study load_study(Stream& stream, const DicomSeries& found, const CommonFlags& common,
                         const ViewFlags& flags) {
  // In a folder of several series, --units is for those that are PET.
  const DicomSeries series = found.modality == "PT" ? in_chosen_units(found, flags.volume) : found;
  std::vector<Volume> volumes = load_time_points(stream, series);
  const DisplayOptions display = choose_display(stream, volumes[0], series, 0, flags.volume);
  const TransferFunction transfer = choose_transfer(stream, volumes[0], series, display, flags.volume);
  const auto tags_of = [series, shows_patient = flags.volume.show_patient](int slice, int time) {
    try {
      return read_tags(series, slice, time, shows_patient);
    } catch (const InputError& error) {
      return std::vector<DicomTag>{{0, "", error.what(), ""}};
    }
  };
  return {.time_points = std::move(volumes),
          .display = display,
          .transfer = transfer,
          .overlays = load_overlays(stream, series, 0, common, flags.volume, flags.screenshot),
          .unit = series.unit,
          .has_position = series.has_position,
          .calibration = series.calibration,
          .frame_ms = series.frame_ms,
          .warnings = series.warnings,
          .marks = saved_marks(flags.marks, series),
          .read_tags = tags_of};
}

Json report_of(const viewer::Outcome& outcome) {
  Json result{{"route", outcome.route}, {"present_mode", name_of(outcome.present_mode)}};
  for (const auto& [name, values] : outcome.state)
    result[name] = values.size() == 1 ? Json(values[0]) : Json(values);
  result["unit"] = outcome.unit.empty() ? Json() : Json(outcome.unit);
  result["marks"] = Json::array();
  for (const auto& [kind, quantities] : outcome.marks)
    result["marks"].push_back({{"kind", name_of(kind)}, {"measures", to_json(quantities)}});
  for (const char* name : {"frame_ms", "latency_ms"}) {
    const std::vector<double>& times = outcome.state.at(name);
    result[name] = times.empty() ? Json() : Json{{"p50", times[0]}, {"p99", times[1]}};
  }
  return result;
}

}  // namespace

void run_view(const CommonFlags& common, const ViewFlags& flags) {
  if (!flags.screenshot.empty()) require_writable_image(flags.screenshot);
  StageTimer stages;
  stages.begin("scan", 0);
  const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
  claim_dicom_outputs(common, found, flags.screenshot);
  const bool is_traced = tracing_profiler() != nullptr;
  const auto profiler = is_traced ? tracing_profiler() : std::make_shared<const Profiler>();

  viewer::Request request;
  request.device = device_name(common);
  request.width = flags.size[0];
  request.height = flags.size[1];
  request.present_mode = flags.present_mode;
  request.offscreen_frames = flags.offscreen_frames;
  for (const DicomSeries& series : found) request.series.push_back(summary_of(series));
  request.first_series = choose_series(found, flags.volume);
  request.load = [&](Stream& stream, std::size_t index) {
    return load_study(stream, found[index], common, flags);
  };
  request.save_marks = [&](std::size_t index, const std::vector<Mark>& marks) {
    save_marks(flags.marks, found[index], marks);
  };
  if (flags.follow) request.follow = follower(flags.volume.path, found);
  request.save_screenshot = [&](const Image& picture, bool is_last) {
    const fs::path path = is_last ? fs::path(flags.screenshot) : unused_screenshot_name();
    write_image(path, picture);
    return path.string();
  };
  request.ends_with_screenshot = !flags.screenshot.empty();
  request.kernel_times = [&] { return profiler->new_kernel_times(is_traced); };

  stages.begin("view", 0);
  const viewer::Outcome outcome = window_module("viewer").run(request);
  if (flags.offscreen_frames > 0) {
    const std::vector<double>& times = outcome.state.at("frame_ms");
    say("a frame takes {:.3f} ms, and {:.3f} at p99, on {}\n", times[0], times[1], outcome.device.id);
  }
  write_report(common, outcome.device, outcome.counters, outcome.memory, stages.finish(), report_of(outcome));
}

}  // namespace pixmoor::cli
