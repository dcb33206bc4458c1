// The commands that write values to files: `dicom export` for one series, and `dicom convert` for all.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <set>
#include <utility>

#include "cli/console.h"
#include "cli/dicom/dicom_choice.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

void warn_of_export(const std::string& output, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) warn({"dicom_export", fmt::format("{}: {}", output, warning)});
}

/// One NIfTI file, and the texts beside it.
struct Conversion {
  fs::path path(const char* extension) const { return stem.string() + extension; }

  std::size_t index;
  DicomSeries series;
  Sidecars sidecars;
  fs::path stem;
};

bool is_ours(const fs::path& path) { return is_file(path) && is_written_by_pixmoor(path); }

/// The sidecar that an earlier run left under that name, or an empty one.
Json earlier_sidecar(const Conversion& one) {
  const Json found = is_ours(one.path(".json"))
                         ? Json::parse(std::ifstream(system_path(one.path(".json"))), nullptr, false)
                         : Json();
  return found.is_object() ? found : Json::object();
}

/// Finds a name that no other series has, from this run or an earlier one. Two patients scanned by one
/// protocol would otherwise share it. Names differ in more than their case, so that the folder can be copied
/// to any file system.
void choose_name(Conversion& one, const fs::path& folder, std::set<std::string>& used) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? one.sidecars.name : fmt::format("{}-{}", one.sidecars.name, number);
    one.stem = folder / name;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    const bool is_anothers = (is_ours(one.path(".nii.gz")) || is_ours(one.path(".json"))) &&
                             earlier_sidecar(one)["SeriesChecksum"] != one.series.identifier;
    if (!is_anothers && used.insert(name).second) return;
  }
}

Outputs outputs_of(const std::vector<Conversion>& conversions) {
  Outputs outputs;
  for (const Conversion& one : conversions) {
    outputs.derived.insert(outputs.derived.end(), {one.path(".nii.gz"), one.path(".json")});
    if (one.sidecars.bval.empty()) continue;
    // FSL's tables have no room for a mark, so they count as ours if the file that they describe is.
    Paths& tables = is_ours(one.path(".nii.gz")) ? outputs.named : outputs.derived;
    tables.insert(tables.end(), {one.path(".bval"), one.path(".bvec")});
  }
  return outputs;
}

Json write(const Conversion& one, const DicomFlags& flags) {
  const std::string nifti = one.path(".nii.gz").string();
  warn_of_export(nifti,
                 export_series(one.series, nifti, {}, {.resample = flags.resample, .keeps_stored = true}));
  // People add to their sidecars, as BIDS asks them to.
  Json sidecar = earlier_sidecar(one);
  sidecar.update(Json::parse(one.sidecars.json));
  write_file(one.path(".json"), sidecar.dump(2) + "\n");
  if (!one.sidecars.bval.empty()) {
    write_file(one.path(".bval"), one.sidecars.bval);
    write_file(one.path(".bvec"), one.sidecars.bvec);
  }
  say("{}: {}\n", nifti, summary_of(one.series));
  return {{"series", one.index + 1}, {"output", nifti}, {"unit", unit_for_report(one.series)}};
}

}  // namespace

void run_dicom_export(const CommonFlags& common, const DicomFlags& flags) {
  StageTimer stages;
  stages.begin("scan", 0);
  const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
  claim_dicom_outputs(common, found, flags.output);
  const Device device = host_device(common);
  const std::size_t index = choose_series(found, flags.volume);
  const DicomSeries series = in_chosen_units(found[index], flags.volume);
  const bool is_clip = series.time_points[0].layout.slices.size() == 1;
  const bool takes_all = flags.volume.time == "all" || (flags.volume.time.empty() && is_clip);
  stages.begin("export", 0);
  std::vector<std::string> warnings = export_series(
      series, flags.output, takes_all ? std::nullopt : std::optional(choose_time_point(series, flags.volume)),
      {.resample = flags.resample});
  if (!takes_all && flags.volume.time.empty() && series.time_points.size() > 1) {
    warnings.push_back(
        fmt::format("it has the first of {} time points; see --time", series.time_points.size()));
  }
  warn_of_export(flags.output, warnings);
  say("{}: {}{}\n", flags.output, summary_of(series), series.unit.empty() ? "" : ", in " + series.unit);
  write_report(common, device, stages.finish(),
               {{"output", flags.output}, {"series", index + 1}, {"unit", unit_for_report(series)}});
}

void run_dicom_convert(const CommonFlags& common, const DicomFlags& flags) {
  StageTimer stages;
  stages.begin("scan", 0);
  const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
  if (flags.volume.series > 0) choose_series(found, flags.volume);
  // A series that cannot be converted does not hold up the others, but the command fails at the end.
  std::vector<std::string> problems;
  const auto attempt = [&](std::size_t index, const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      problems.push_back(fmt::format("series {}, {}: {}", index + 1, summary_of(found[index]), error.what()));
    }
  };
  std::vector<Conversion> conversions;
  std::set<std::string> names;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const bool is_wanted = flags.volume.series == 0 || std::cmp_equal(flags.volume.series, index + 1);
    attempt(index, [&] {
      if (!is_wanted && !found[index].problem.empty()) return;
      const bool scales = is_wanted && found[index].modality == "PT";
      const DicomSeries series = scales ? in_chosen_units(found[index], flags.volume) : found[index];
      Conversion one{index, series, sidecars_of(series), {}};
      choose_name(one, flags.output, names);
      if (is_wanted) conversions.push_back(one);
    });
  }
  make_folder(flags.output);
  claim_outputs(common, searched_files(found[0]), outputs_of(conversions));
  const Device device = host_device(common);
  stages.begin("export", 0);
  Json written = Json::array();
  for (const Conversion& one : conversions) {
    warn_of_series(one.series, flags.volume);
    attempt(one.index, [&] { written.push_back(write(one, flags)); });
  }
  if (!problems.empty()) {
    OutputBatch::commit();
    throw InputError(fmt::format("{} series written, and {} not:\n  {}", written.size(), problems.size(),
                                 fmt::join(problems, "\n  ")));
  }
  write_report(common, device, stages.finish(), {{"outputs", written}});
}

}  // namespace pixmoor::cli
