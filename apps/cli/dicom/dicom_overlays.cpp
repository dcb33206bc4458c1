// Loads what the flags lay over a series: a second series, and segments.
#include <fmt/format.h>

#include "cli/dicom/dicom_choice.h"
#include "cli/outputs.h"

namespace pixmoor::cli {
namespace {

viewer::SecondSeries load_second_series(Stream& stream, const DicomSeries& under, const CommonFlags& common,
                                        const VolumeFlags& flags, const std::string& output) {
  VolumeFlags own;
  own.path = flags.overlay;
  own.series = flags.overlay_series;
  const std::vector<DicomSeries> found = find_dicom_series(own.path);
  claim_dicom_outputs(common, found, output);
  DicomSeries series = found[choose_series(found, own)];
  if (series.modality == "PT" || under.modality != "PT") own.units = flags.units;
  series = in_chosen_units(series, own);
  // NIfTI and NRRD files name no frame of reference.
  const std::array references{frame_of_reference(series), frame_of_reference(under)};
  if (references[0] != references[1] && std::ranges::none_of(references, &std::string::empty)) {
    warn({"frame_of_reference",
          fmt::format("{}: it has another frame of reference, so it may not line up", own.path)});
  }
  const Volume volume = load_volume(stream, series);
  DisplayOptions display =
      windowed(stream, volume, series.time_points[0], "--overlay-window", flags.overlay_window);
  display.invert = false;
  display.nearest = series.modality == "SEG" || flags.display.nearest;
  display.colour_map = flags.overlay_map.value_or(ColourMap::hot);
  return {volume, display, series.unit};
}

}  // namespace

std::vector<Segment> load_segments(const CommonFlags& common, const std::string& path,
                                   const DicomSeries& under, int time_point, const std::string& output) {
  Segmentation found = read_segments(path, under, time_point);
  claim_outputs(common, found.files, {{output}});
  for (const std::string& warning : found.warnings) warn({"segments", fmt::format("{}: {}", path, warning)});
  return std::move(found.segments);
}

viewer::Overlays load_overlays(Stream& stream, const DicomSeries& under, int time_point,
                               const CommonFlags& common, const VolumeFlags& flags,
                               const std::string& output) {
  viewer::Overlays overlays(under);
  overlays.settings = {.opacity = flags.overlay_opacity, .shows_graphics = !flags.no_graphics};
  std::vector<Segment> segments;
  const auto add_segments = [&](const std::string& path) {
    std::ranges::move(load_segments(common, path, under, time_point, output), std::back_inserter(segments));
  };
  const bool asks_for_values = flags.overlay_series > 0 || flags.overlay_map || !flags.overlay_window.empty();
  if (!flags.overlay.empty() && !asks_for_values && holds_segments(flags.overlay)) {
    add_segments(flags.overlay);
  } else if (!flags.overlay.empty()) {
    overlays.second = load_second_series(stream, under, common, flags, output);
  }
  if (!flags.segments.empty()) add_segments(flags.segments);
  if (under.modality == "SEG" && segments.empty() && !overlays.second) {
    segments = own_segments(under);
    overlays.settings.opacity = 1;
  }
  overlays.set_segments(stream, std::move(segments), time_point);
  return overlays;
}

}  // namespace pixmoor::cli
