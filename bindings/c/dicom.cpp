#include "pixmoor/dicom.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "boundary.h"
#include "medical/render/display.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

struct Series : DicomSeries {
  std::string warning_lines;
};

struct ShownVolume : Volume {
  DisplayOptions display;
};

Vector3 vector_of(const double* xyz) { return {xyz[0], xyz[1], xyz[2]}; }

Plane plane_of(const pixmoor_plane* given) {
  const pixmoor_plane& plane = required(given, "plane");
  return {vector_of(plane.centre), vector_of(plane.right), vector_of(plane.down), plane.width, plane.height,
          plane.pixel_mm};
}

}  // namespace

template <>
struct c::Kind<pixmoor_dicom> {
  using Object = std::vector<Series>;
};
template <>
struct c::Kind<pixmoor_volume> {
  using Object = ShownVolume;
};

pixmoor_status pixmoor_dicom_open(const char* path, pixmoor_dicom* dicom, int32_t* series_count) {
  return make_handle(dicom, [&] {
    std::vector<Series> found;
    for (const DicomSeries& series : find_dicom_series(text(path, "path")))
      found.push_back({series, fmt::to_string(fmt::join(series.warnings, "\n"))});
    required(series_count, "series_count") = static_cast<int32_t>(found.size());
    return found;
  });
}

pixmoor_status pixmoor_dicom_describe(pixmoor_dicom dicom, int32_t series, pixmoor_series_info* info) {
  return guarded([&] {
    const auto all = find(dicom, "dicom");
    const Series& one = element(*all, series, "series");
    const VolumeLayout layout = one.time_points.empty() ? VolumeLayout() : one.time_points[0].layout;
    fill_info(info,
              {0, one.number, one.modality.c_str(), one.description.c_str(), one.warning_lines.c_str(),
               one.problem.c_str(), layout.columns, layout.rows, static_cast<int32_t>(layout.slices.size()),
               static_cast<int32_t>(one.time_points.size())});
  });
}

pixmoor_status pixmoor_volume_load(pixmoor_stream stream, pixmoor_dicom dicom, int32_t series,
                                   int32_t time_point, pixmoor_volume* volume) {
  return make_handle(stream, volume, [&](Stream& on) {
    const auto all = find(dicom, "dicom");
    const Series& one = element(*all, series, "series");
    ShownVolume loaded{load_volume(on, one, time_point), one.time_points.at(time_point).display};
    if (!one.time_points[time_point].has_window && one.channels == 1)
      fit_window(on, loaded, loaded.display.window);
    return loaded;
  });
}

pixmoor_status pixmoor_volume_slice(pixmoor_volume volume, int32_t index, pixmoor_array* stored,
                                    double* slope, double* intercept) {
  return make_handle(stored, [&] {
    const auto found = find(volume, "volume");
    const Slice place = element(found->layout().slices, index, "slice");
    required(slope, "slope") = place.slope;
    required(intercept, "intercept") = place.intercept;
    return found->slice(index);
  });
}

pixmoor_status pixmoor_volume_fit_plane(pixmoor_volume volume, const double normal[3], int32_t width,
                                        int32_t height, pixmoor_plane* plane) {
  return guarded([&] {
    const Plane fit =
        fit_plane(find(volume, "volume")->layout(), vector_of(&required(normal, "normal")), width, height);
    required(plane, "plane") = {{fit.centre.x, fit.centre.y, fit.centre.z},
                                {fit.right.x, fit.right.y, fit.right.z},
                                {fit.down.x, fit.down.y, fit.down.z},
                                fit.width,
                                fit.height,
                                fit.pixel_mm};
  });
}

pixmoor_status pixmoor_volume_reslice(pixmoor_stream stream, pixmoor_volume volume,
                                      const pixmoor_plane* plane, pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const DeviceArray& target) {
    const auto found = find(volume, "volume");
    if (*result == nullptr) return reslice(on, *found, plane_of(plane));
    reslice(on, *found, std::array{plane_of(plane)}, target);
    return target;
  });
}

pixmoor_status pixmoor_volume_render(pixmoor_stream stream, pixmoor_volume volume, const pixmoor_plane* plane,
                                     double window_centre, double window_width, pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const DeviceArray& target) {
    const auto found = find(volume, "volume");
    DisplayOptions display = found->display;
    if (window_width != 0) {
      display.window = {window_centre, window_width, WindowFunction::linear};
      display.lut.clear();
    }
    if (*result == nullptr) return render_plane(on, *found, plane_of(plane), display);
    render_planes(on, *found, std::array{plane_of(plane)}, display, target);
    return target;
  });
}
