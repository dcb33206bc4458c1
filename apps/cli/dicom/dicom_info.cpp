#include <fmt/format.h>

#include "cli/console.h"
#include "cli/dicom/dicom_choice.h"
#include "cli/report.h"

namespace pixmoor::cli {
namespace {

std::string to_text(Vector3 v) {
  return fmt::format("({:.6g}, {:.6g}, {:.6g})", v.x + 0.0, v.y + 0.0, v.z + 0.0);
}

Json voi_of(const TimePoint& time) {
  if (!time.has_window) return nullptr;
  if (!time.display.lut.empty()) return {{"function", "lut"}};
  const auto [centre, width, function] = time.display.window;
  return {{"function", name_of(function)}, {"centre", centre}, {"width", width}};
}

void tell_scales(const DicomSeries& series, Vector3 spacing) {
  constexpr std::array units{", not to scale", " mm at the detector", " mm"};
  say("   spacing {}{}\n", to_text(spacing), units.at(static_cast<std::size_t>(series.calibration.scale)));
  for (const UltrasoundRegion& region : series.calibration.regions) {
    const auto text = [](const Quantity& step) {
      return step.unit.empty() ? "no scale" : describe_quantities({&step, 1});
    };
    say("   from pixel {},{} to {},{}: {} across and {} down\n", region.left, region.top, region.right,
        region.bottom, text(region.across), text(region.down));
  }
  if (!series.unit.empty()) say("   values in {}\n", series.unit);
}

Json describe(const DicomSeries& series) {
  const VolumeLayout& layout = series.time_points[0].layout;
  const SliceSpacing geometry = slice_spacing(layout);
  const Vector3 row = normalized(layout.column_step);
  const Vector3 column = normalized(layout.row_step);
  const Vector3 normal = layout.normal();
  const Vector3 spacing{length(layout.column_step), length(layout.row_step), dot(geometry.step, normal)};
  const auto [least, most] =
      std::ranges::minmax(geometry.gaps.empty() ? std::vector{spacing.z} : geometry.gaps);
  const Json voi = voi_of(series.time_points[0]);

  say("   {} in {}\n", series.photometric, series.transfer_syntax);
  tell_scales(series, spacing);
  if (series.has_position) {
    say("   origin {}, rows along {}, columns along {}\n", to_text(geometry.origin), to_text(row),
        to_text(column));
  } else {
    say("   no position in the patient\n");
  }
  if (!geometry.gaps.empty()) {
    say("   gaps {:.4f} to {:.4f} mm, tilt {:.2f} degrees\n", least, most, geometry.tilt_degrees);
  }
  if (voi.contains("width")) {
    say("   window {:g},{:g}, {}\n", voi["centre"].get<double>(), voi["width"].get<double>(),
        voi["function"].get<std::string>());
  }
  for (const std::string& warning : series.warnings) say("   warning: {}\n", warning);
  if (!series.problem.empty()) say("   cannot be read: {}\n", series.problem);

  Json fields{
      {"number", series.number},
      {"modality", series.modality},
      {"description", series.description},
      {"part", series.part},
      {"columns", layout.columns},
      {"rows", layout.rows},
      {"slices", layout.slices.size()},
      {"time_points", series.time_points.size()},
      {"samples", series.channels},
      {"syntax", series.transfer_syntax},
      {"photometric", series.photometric},
      {"has_position", series.has_position},
      {"has_spacing", series.has_spacing},
      {"scale", name_of(series.calibration.scale)},
      {"unit", unit_for_report(series)},
      {"spacing", to_json(spacing)},
      {"origin", to_json(geometry.origin)},
      {"direction", {row.x, row.y, row.z, column.x, column.y, column.z, normal.x, normal.y, normal.z}},
      {"slice_step", to_json(geometry.step)},
      {"gap_min", least},
      {"gap_max", most},
      {"tilt_deg", geometry.tilt_degrees},
      {"voi", voi},
      {"warnings", series.warnings}};
  if (!series.patient.empty()) fields["patient"] = series.patient;
  for (const TimePoint& time : series.time_points) {
    if (time.diffusion) fields["b_values"].push_back(time.diffusion->b_value);
  }
  return fields;
}

}  // namespace

void run_dicom_info(const CommonFlags& common, const DicomFlags& flags) {
  StageTimer stages;
  stages.begin("scan", 0);
  const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
  claim_dicom_outputs(common, found, {});
  if (flags.volume.series > std::ssize(found)) choose_series(found, flags.volume);
  const Device device = host_device(common);
  Json listed = Json::array();
  std::string problem;
  for (int i = 0; i < std::ssize(found); ++i) {
    if (flags.volume.series > 0 && flags.volume.series != i + 1) continue;
    say("{}  {}\n", i + 1, summary_of(found[i]));
    listed.push_back(describe(found[i]));
    warn_of_series(found[i], flags.volume);
    if (problem.empty()) problem = found[i].problem;
  }
  if (!problem.empty()) throw InputError(problem);
  write_report(common, device, stages.finish(), {{"series", listed}});
}

void run_dicom_tags(const CommonFlags& common, const DicomFlags& flags) {
  StageTimer stages;
  stages.begin("scan", 0);
  const std::vector<DicomSeries> found = find_dicom_series(flags.volume.path, flags.volume.show_patient);
  claim_dicom_outputs(common, found, {});
  const std::size_t index = choose_series(found, flags.volume);
  const int time = choose_time_point(found[index], flags.volume);
  if (const auto count = std::ssize(found[index].time_points[time].layout.slices); flags.slice > count)
    throw InputError(fmt::format("--slice {}: the series has slices 1 to {}", flags.slice, count));
  Json listed = Json::array();
  for (const auto& [depth, number, keyword, value] :
       read_tags(found[index], flags.slice - 1, time, flags.volume.show_patient)) {
    say("{:{}}{:9} {} {}\n", "", 2 * depth, number, keyword, value);
    listed.push_back({{"depth", depth}, {"number", number}, {"keyword", keyword}, {"value", value}});
  }
  write_report(common, host_device(common), stages.finish(), {{"series", index + 1}, {"tags", listed}});
}

}  // namespace pixmoor::cli
