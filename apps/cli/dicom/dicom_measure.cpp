// The commands that print values: `dicom probe` and `dicom measure`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.h"
#include "cli/dicom/dicom_job.h"

namespace pixmoor::cli {
namespace {

/// Prints the statistics, and returns them for the report.
Json tell(const Statistics& found, const DicomSeries& series) {
  if (found.count == 0) {
    say("no voxels\n");
    return {{"count", 0}};
  }
  const std::string unit = series.unit.empty() ? "" : " " + series.unit;
  // A picture with no place in the patient has no thickness either, and an uncalibrated one has no size.
  const bool has_volume = series.calibration.scale == Scale::patient &&
                          (series.has_position || series.time_points[0].layout.slices.size() > 1);
  say("{} voxels{}: mean {:.6g}{}, deviation {:.6g}, from {:.7g} to {:.7g}{}\n", found.count,
      has_volume ? fmt::format(", {:.6g} mm3", found.volume_mm3) : "", found.mean, unit, found.deviation,
      found.min, found.max, unit);
  return {{"count", found.count}, {"volume_mm3", found.volume_mm3},
          {"mean", found.mean},   {"deviation", found.deviation},
          {"min", found.min},     {"max", found.max}};
}

Json measure_line(const DicomJob& job, const std::vector<double>& ends) {
  const VolumeLayout& layout = job.series.time_points[job.time].layout;
  const Mark ruler{.points = {layout.position(ends[0], ends[1], 0), layout.position(ends[2], ends[3], 0)}};
  const std::vector<Quantity> found = measure_mark(ruler, layout, job.series.calibration);
  say("{}\n", describe_quantities(found));
  return {{"length", to_json(found)}};
}

Json measure_segments(const CommonFlags& common, DicomJob& job, const Volume& volume,
                      const std::string& path) {
  Json listed = Json::array();
  for (const Segment& segment : load_segments(common, path, job.series, job.time, {})) {
    say("{}: ", segment.name);
    Json& entry = listed.emplace_back(Json{{"name", segment.name}, {"colour", segment.colour}});
    entry.update(tell(segment_statistics(*job.stream, volume, segment), job.series));
  }
  return {{"segments", listed}};
}

Json measure_region(DicomJob& job, const Volume& volume, const std::optional<Roi>& roi,
                    const DicomFlags& flags) {
  const Statistics found = statistics(*job.stream, volume, roi);
  if (found.count == 0) throw NoAnswerError(fmt::format("{}: the region holds no voxel", flags.volume.path));
  Json result = tell(found, job.series);
  const ValueRange range{found.min,
                         found.max > found.min ? found.max : found.min + std::max(1.0, std::abs(found.min))};
  const std::vector<std::uint64_t> counts =
      flags.bins > 0 ? histogram(*job.stream, volume, range, flags.bins, roi) : std::vector<std::uint64_t>();
  for (int bin = 0; bin < flags.bins; ++bin)
    say("{:.7g}\t{}\n", std::lerp(range.low, range.high, 1.0 * bin / flags.bins), counts[bin]);
  result["histogram"] = counts;
  return result;
}

}  // namespace

void run_dicom_probe(const CommonFlags& common, const DicomFlags& flags) {
  std::vector<Vector3> points;
  for (const std::string& text : flags.points) points.push_back(parse_vector("--at", text));
  DicomJob job(common, flags);
  const Volume volume = job.load();
  job.stages.begin("probe", 0);
  const std::vector<float> values = probe(*job.stream, volume, points);
  const std::size_t channels = job.series.channels;
  // Standard output holds numbers alone, for the programs that read it.
  if (!job.series.unit.empty() && !common.quiet) fmt::print(stderr, "values in {}:\n", job.series.unit);
  for (std::size_t i = 0; i < points.size(); ++i) {
    say("{:.7g}\n", fmt::join(std::span(values).subspan(i * channels, channels), " "));
  }
  job.report(common, {{"values", values}});
}

void run_dicom_measure(const CommonFlags& common, const DicomFlags& flags) {
  std::optional<Roi> roi;
  if (!flags.points.empty()) {
    const auto [x, y, z] = parse_vector("--radii", flags.radii);
    if (std::min({x, y, z}) <= 0)
      throw InputError(fmt::format("--radii {}: each must be more than 0", flags.radii));
    roi = {flags.form, parse_vector("--at", flags.points[0]), {x, 0, 0}, {0, y, 0}, {0, 0, z}};
  }
  const std::vector<double> line =
      flags.line.empty() ? std::vector<double>() : parse_numbers("--line", flags.line, 4);
  DicomJob job(common, flags);
  if (!line.empty()) return job.report(common, measure_line(job, line));
  const Volume volume = job.load();
  job.stages.begin("measure", 0);
  job.report(common, flags.volume.segments.empty()
                         ? measure_region(job, volume, roi, flags)
                         : measure_segments(common, job, volume, flags.volume.segments));
}

}  // namespace pixmoor::cli
