// The command `dicom render`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.h"
#include "cli/dicom/dicom_job.h"

namespace pixmoor::cli {
namespace {

Vector3 parse_normal(const DicomFlags& flags, Vector3 otherwise) {
  const Vector3 normal = flags.normal.empty() ? otherwise : parse_vector("--normal", flags.normal);
  if (length(normal) < 1e-9) throw InputError(fmt::format("--normal {}: it has no direction", flags.normal));
  return normal;
}

Plane choose_plane(const DicomFlags& flags, const VolumeLayout& layout) {
  const std::optional<Vector3> point =
      flags.points.empty() ? std::nullopt : std::optional(parse_vector("--at", flags.points[0]));
  Plane plane;
  if (flags.view == DicomView::slice) {
    const int side = flags.size > 0 ? flags.size : std::min(std::max(layout.columns, layout.rows), 16384);
    plane = slice_plane(layout, nearest_slice(layout, point.value_or(layout.centre())), side, side);
  } else {
    const int side = flags.size > 0 ? flags.size : 512;
    const Vector3 normal = flags.view == DicomView::axial      ? axial
                           : flags.view == DicomView::coronal  ? coronal
                           : flags.view == DicomView::sagittal ? sagittal
                           : flags.view == DicomView::volume   ? parse_normal(flags, coronal)
                                                               : parse_normal(flags, layout.normal());
    plane = fit_plane(layout, normal, side, side);
    // A volume rendering depends on the side it is seen from, so the camera must look along the normal.
    if (flags.view == DicomView::volume && dot(plane.forward(), normal) < 0) plane.right = plane.right * -1;
  }
  plane.centre = point.value_or(plane.centre);
  if (flags.pixel_mm > 0) plane.pixel_mm = flags.pixel_mm;
  plane.thickness_mm = flags.slab_mm;
  plane.slab = flags.slab;
  return plane;
}

/// Draws a contact sheet: a square grid of every slice, or of every frame of a cine clip.
DeviceArray draw_sheet(
    DicomJob& job, const DicomFlags& flags, const std::vector<Volume>& volumes,
    const std::function<void(int volume, std::span<const Plane>, const DeviceArray&)>& draw) {
  const VolumeLayout layout = volumes[0].layout();
  const int count = static_cast<int>(std::max(volumes.size(), layout.slices.size()));
  const int across = static_cast<int>(std::ceil(std::sqrt(count)));
  const int side = std::max((flags.size > 0 ? flags.size : 2048) / across, 1);
  std::vector<Plane> planes;
  for (int slice = 0; slice < std::ssize(layout.slices); ++slice)
    planes.push_back(slice_plane(layout, slice, side, side));
  DeviceArray sheet(*job.stream, {across * side, (count + across - 1) / across * side, 4});
  if (volumes.size() == 1) {
    draw(0, planes, sheet);
    return sheet;
  }
  const Image blank(sheet.shape());
  std::fill(blank.row(0), blank.row(blank.height()), 0);
  upload(*job.stream, blank, sheet);
  for (int i = 0; i < count; ++i)
    draw(i, planes, sheet.region(i % across * side, i / across * side, side, side));
  return sheet;
}

RayOptions choose_rays(const DicomFlags& flags, const DisplayOptions& display) {
  RayOptions options{.shade = !flags.flat};
  if (flags.mip) options.mip = display;
  for (const std::string& clip : flags.clips) {
    const std::vector<double> n = parse_numbers("--clip", clip, 6);
    options.clips.push_back({{n[0], n[1], n[2]}, {n[3], n[4], n[5]}});
  }
  return options;
}

/// Drops the alpha channel. The result is grey if no pixel has colour, and otherwise RGB.
Image without_alpha(const Image& rgba) {
  const std::span values(rgba.row(0), rgba.row(rgba.height()));
  bool is_grey = true;
  for (std::size_t i = 0; i < values.size() && is_grey; i += 4)
    is_grey = values[i] == values[i + 1] && values[i] == values[i + 2];
  Image result({rgba.width(), rgba.height(), is_grey ? 1 : 3});
  std::uint8_t* out = result.row(0);
  for (std::size_t i = 0; i < values.size(); i += 4) out = std::copy_n(&values[i], result.channels(), out);
  return result;
}

void refuse_unused(const DicomFlags& flags) {
  const bool is_volume = flags.view == DicomView::volume;
  const auto refuse = [&](bool is_unused, std::string_view flag) {
    if (is_unused) throw InputError(fmt::format("{} does not apply to --view {}", flag, name_of(flags.view)));
  };
  refuse(!flags.normal.empty() && !is_volume && flags.view != DicomView::oblique, "--normal");
  refuse(!is_volume && flags.mip, "--mip");
  refuse(!is_volume && !flags.clips.empty(), "--clip");
  refuse((is_volume || flags.view == DicomView::sheet) && flags.slab_mm > 0, "--slab-mm");
}

}  // namespace

void run_dicom_render(const CommonFlags& common, const DicomFlags& flags) {
  require_writable_image(flags.output);
  refuse_unused(flags);
  DicomJob job(common, flags);
  Stream& stream = *job.stream;
  const TimePoint& time = job.series.time_points[job.time];
  const Plane plane = choose_plane(flags, time.layout);
  const bool shows_frames =
      flags.view == DicomView::sheet && time.layout.slices.size() == 1 && flags.volume.time.empty();
  const std::vector<Volume> volumes =
      shows_frames ? load_time_points(stream, job.series) : std::vector{job.load()};
  viewer::Overlays overlays = load_overlays(stream, job.series, job.time, common, flags.volume, flags.output);
  if (flags.view == DicomView::volume && overlays.second)
    throw InputError("--overlay: a second series does not apply to --view volume; only segments do");

  job.stages.begin("render", 0);
  const DisplayOptions display = choose_display(stream, volumes[0], job.series, job.time, flags.volume);
  const auto draw = [&](int volume, std::span<const Plane> planes, const DeviceArray& target) {
    render_planes(stream, volumes[volume], planes, display, target);
    overlays.draw(stream, job.time + volume, planes, target);
  };
  DeviceArray picture;
  if (flags.view == DicomView::sheet) {
    picture = draw_sheet(job, flags, volumes, draw);
  } else if (flags.view == DicomView::volume) {
    const RayCaster caster(stream, volumes[0],
                           choose_transfer(stream, volumes[0], job.series, display, flags.volume));
    picture = DeviceArray(stream, {plane.width, plane.height, 4});
    overlays.draw_volume(stream, caster, plane, choose_rays(flags, display), picture);
  } else {
    picture = DeviceArray(stream, {plane.width, plane.height, 4});
    draw(0, {&plane, 1}, picture);
  }
  const Image pixels = to_host(stream, picture);
  job.stages.begin("write", 0);
  write_image(flags.output, without_alpha(pixels));
  say("{}: {}x{}, on {}\n", flags.output, pixels.width(), pixels.height(), stream.device().info().id);
  Json result{{"output", flags.output}, {"width", pixels.width()}, {"height", pixels.height()}};
  for (const Segment& segment : overlays.segments()) {
    say("  #{:02x} {}\n", fmt::join(segment.colour, ""), segment.name);
    result["segments"].push_back({{"name", segment.name}, {"colour", segment.colour}});
  }
  if (flags.view != DicomView::sheet) {
    result.update({{"pixel_mm", plane.pixel_mm},
                   {"centre", to_json(plane.centre)},
                   {"right", to_json(plane.right)},
                   {"down", to_json(plane.down)}});
  }
  job.report(common, result);
}

}  // namespace pixmoor::cli
