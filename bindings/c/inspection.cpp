#include "pixmoor/inspection.h"

#include "operators.h"
#include "pixmoor/compare.h"

using namespace pixmoor;
using namespace pixmoor::c;

template <>
struct c::Kind<pixmoor_differences> {
  using Object = Differences;
};

namespace {

PeakOptions peak_options(const pixmoor_peak_options* options) {
  const auto given = options_or(options, PIXMOOR_PEAK_DEFAULTS);
  return {given.least_score, given.max_count, given.least_distance};
}

std::pair<FisheyeIntrinsics, PinholeIntrinsics> fisheye_of(const pixmoor_fisheye_intrinsics* camera) {
  const auto given = completed(camera, PIXMOOR_FISHEYE_INTRINSICS_DEFAULTS, "camera");
  return {{given.fx, given.fy, given.cx, given.cy, std::to_array(given.distortion)},
          {given.view_fx, given.view_fy, given.view_cx, given.view_cy}};
}

void describe(const RigidAlignment& found, pixmoor_alignment* alignment) {
  pixmoor_alignment known{0, found.shift_x, found.shift_y, found.degrees, found.correlation, {}};
  std::ranges::copy(found.matrix, known.matrix);
  fill_info(alignment, known);
}

}  // namespace

pixmoor_status pixmoor_filter_2d(pixmoor_stream stream, pixmoor_array source, pixmoor_array kernel,
                                 const pixmoor_filter_options* options, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    const auto given = options_or(options, PIXMOOR_FILTER_DEFAULTS);
    return filter_2d(
        on, in, *find(kernel, "kernel"),
        {given.anchor_x, given.anchor_y, given.offset, border_of(given.border), given.as_float != 0}, out);
  });
}

pixmoor_status pixmoor_canny(pixmoor_stream stream, pixmoor_array source, double low, double high,
                             int32_t size, pixmoor_bool l2_gradient, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return canny(on, in, low, high, {size, l2_gradient != 0}, out);
  });
}

pixmoor_status pixmoor_connected_components(pixmoor_stream stream, pixmoor_array mask, int32_t connectivity,
                                            pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    return connected_components(on, *find(mask, "mask"), connectivity, out);
  });
}

pixmoor_status pixmoor_component_statistics(pixmoor_stream stream, pixmoor_array labels,
                                            pixmoor_connected_component components[], int32_t capacity,
                                            int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    copy_out(component_statistics(on, *find(labels, "labels")), list_of(components, capacity, "components"),
             count);
  });
}

pixmoor_status pixmoor_match_template(pixmoor_stream stream, pixmoor_array image, pixmoor_array pattern,
                                      pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    return match_template(on, *find(image, "image"), *find(pattern, "pattern"), out);
  });
}

pixmoor_status pixmoor_find_peaks(pixmoor_stream stream, pixmoor_array scores,
                                  const pixmoor_peak_options* options, pixmoor_peak peaks[], int32_t capacity,
                                  int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    copy_out(find_peaks(on, *find(scores, "scores"), peak_options(options)),
             list_of(peaks, capacity, "peaks"), count);
  });
}

pixmoor_status pixmoor_find_template(pixmoor_stream stream, pixmoor_array image, pixmoor_array pattern,
                                     const pixmoor_peak_options* options, pixmoor_peak peaks[],
                                     int32_t capacity, int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    copy_out(find_template(on, *find(image, "image"), *find(pattern, "pattern"), peak_options(options)),
             list_of(peaks, capacity, "peaks"), count);
  });
}

pixmoor_status pixmoor_phase_correlate(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                       pixmoor_bool hann_window, pixmoor_peak* shift) {
  return guarded_on(stream, [&](Stream& on) {
    const PhaseShift found = phase_correlate(on, *find(a, "a"), *find(b, "b"), hann_window != 0);
    required(shift, "shift") = {found.x, found.y, found.response};
  });
}

pixmoor_status pixmoor_align_rigidly(pixmoor_stream stream, pixmoor_array reference, pixmoor_array picture,
                                     double max_degrees, pixmoor_alignment* alignment) {
  return guarded_on(stream, [&](Stream& on) {
    describe(align_rigidly(on, *find(reference, "reference"), *find(picture, "picture"), max_degrees),
             alignment);
  });
}

pixmoor_status pixmoor_find_differences(pixmoor_stream stream, pixmoor_array reference, pixmoor_array picture,
                                        const pixmoor_difference_options* options,
                                        pixmoor_differences* differences) {
  return make_handle(stream, differences, [&](Stream& on) {
    const auto given = options_or(options, PIXMOOR_DIFFERENCE_DEFAULTS);
    return find_differences(on, *find(reference, "reference"), *find(picture, "picture"),
                            {.threshold = given.threshold,
                             .tolerance = given.tolerance,
                             .least_area = given.least_area,
                             .max_degrees = given.max_degrees,
                             .data_range = given.data_range});
  });
}

pixmoor_status pixmoor_differences_alignment(pixmoor_differences differences, pixmoor_alignment* alignment) {
  return guarded([&] { describe(find(differences, "differences")->alignment, alignment); });
}

pixmoor_status pixmoor_differences_regions(pixmoor_differences differences,
                                           pixmoor_connected_component regions[], int32_t capacity,
                                           int32_t* count) {
  return guarded([&] {
    copy_out(find(differences, "differences")->regions, list_of(regions, capacity, "regions"), count);
  });
}

pixmoor_status pixmoor_differences_aligned(pixmoor_differences differences, pixmoor_array* aligned) {
  return make_handle(aligned, [&] { return find(differences, "differences")->aligned; });
}

pixmoor_status pixmoor_differences_labels(pixmoor_differences differences, pixmoor_array* labels) {
  return make_handle(labels, [&] { return find(differences, "differences")->labels; });
}

pixmoor_status pixmoor_fisheye_undistortion_map(pixmoor_stream stream,
                                                const pixmoor_fisheye_intrinsics* camera, int32_t width,
                                                int32_t height, pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    const auto [lens, view] = fisheye_of(camera);
    return fisheye_undistortion_map(on, lens, {width, height}, view, out);
  });
}

pixmoor_status pixmoor_undistort_fisheye(pixmoor_stream stream, pixmoor_array source,
                                         const pixmoor_fisheye_intrinsics* camera,
                                         const pixmoor_sampling* sampling, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    const auto [lens, view] = fisheye_of(camera);
    return undistort_fisheye(on, in, lens, view, sampling_of(sampling), out);
  });
}
