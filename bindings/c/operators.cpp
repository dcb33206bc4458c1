#include "operators.h"

#include "pixmoor/compare.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

pixmoor_status measure(double (*how)(Stream&, const DeviceArray&, const DeviceArray&, double),
                       pixmoor_stream stream, pixmoor_array a, pixmoor_array b, double* result) {
  return guarded_on(stream, [&](Stream& on) {
    required(result, "the place for the result") = how(on, *find(a, "a"), *find(b, "b"), 0);
  });
}

pixmoor_status make_pyramid(std::vector<DeviceArray> (*how)(Stream&, const DeviceArray&, int),
                            pixmoor_stream stream, pixmoor_array source, pixmoor_array* levels, int count) {
  return guarded([&] {
    make_handles(list_of(levels, count, "levels"), [&] {
      std::vector<DeviceArray> made;
      with_stream(stream, [&](Stream& on) { made = how(on, *find(source, "source"), count); });
      return made;
    });
  });
}

}  // namespace

Border c::border_of(pixmoor_border_mode border) { return choice(border, Border::wrap, "border"); }

Sampling c::sampling_of(const pixmoor_sampling* sampling) {
  const auto given = options_or(sampling, PIXMOOR_SAMPLING_DEFAULTS, "sampling");
  return {choice(given.interpolation, Interpolation::area, "interpolation"), border_of(given.border),
          std::to_array(given.fill)};
}

Intrinsics c::intrinsics_of(const pixmoor_intrinsics* camera) {
  const auto given = completed(camera, PIXMOOR_INTRINSICS_DEFAULTS, "camera");
  return {given.fx, given.fy, given.cx, given.cy, std::to_array(given.distortion)};
}

pixmoor_status pixmoor_copy(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    if (out.shape().empty()) return copy(on, in);
    copy(on, in, out);
    return out;
  });
}

pixmoor_status pixmoor_convert(pixmoor_stream stream, pixmoor_array source, pixmoor_element_type type,
                               double scale, double offset, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return convert(on, in, choice(type, ElementType::f16, "type"), scale, offset, out);
  });
}

pixmoor_status pixmoor_convert_colours(pixmoor_stream stream, pixmoor_array source, pixmoor_colours from,
                                       pixmoor_colours to, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return convert_colours(on, in, choice(from, Colours::hsv, "from"), choice(to, Colours::hsv, "to"), out);
  });
}

pixmoor_status pixmoor_combine(pixmoor_stream stream, pixmoor_array a, pixmoor_operation operation,
                               pixmoor_array b, double weight_a, double weight_b, double offset,
                               pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    return combine(on, *find(a, "a"), choice(operation, Operation::maximum, "operation"), *find(b, "b"),
                   {weight_a, weight_b, offset}, out);
  });
}

pixmoor_status pixmoor_look_up(pixmoor_stream stream, pixmoor_array source, pixmoor_array table,
                               pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return look_up(on, in, *find(table, "table"), out);
  });
}

pixmoor_status pixmoor_threshold(pixmoor_stream stream, pixmoor_array source, double level, double high,
                                 pixmoor_threshold_kind kind, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return threshold(on, in, level, high, choice(kind, Threshold::to_zero_inverse, "kind"), out);
  });
}

pixmoor_status pixmoor_threshold_at(pixmoor_stream stream, pixmoor_array source, pixmoor_array level,
                                    double high, pixmoor_threshold_kind kind, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return threshold(on, in, *find(level, "level"), high, choice(kind, Threshold::to_zero_inverse, "kind"),
                     out);
  });
}

pixmoor_status pixmoor_histogram(pixmoor_stream stream, pixmoor_array source, int32_t bins, double low,
                                 double high, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return histogram(on, in, bins, low, high, out);
  });
}

pixmoor_status pixmoor_otsu(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result) {
  return run_operator(stream, source, result,
                      [&](Stream& on, const auto& in, const auto& out) { return otsu(on, in, out); });
}

pixmoor_status pixmoor_summarise(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result) {
  return run_operator(stream, source, result,
                      [&](Stream& on, const auto& in, const auto& out) { return summarise(on, in, out); });
}

pixmoor_status pixmoor_resize(pixmoor_stream stream, pixmoor_array source, int32_t width, int32_t height,
                              pixmoor_interpolation interpolation, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return resize(on, in, {width, height}, choice(interpolation, Interpolation::area, "interpolation"), out);
  });
}

pixmoor_status pixmoor_remap(pixmoor_stream stream, pixmoor_array source, pixmoor_array map,
                             const pixmoor_sampling* sampling, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return remap(on, in, *find(map, "map"), sampling_of(sampling), out);
  });
}

pixmoor_status pixmoor_warp_affine(pixmoor_stream stream, pixmoor_array source, const double matrix[6],
                                   int32_t width, int32_t height, const pixmoor_sampling* sampling,
                                   pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return warp_affine(on, in, numbers<6>(matrix, "matrix"), {width, height}, sampling_of(sampling), out);
  });
}

pixmoor_status pixmoor_warp_perspective(pixmoor_stream stream, pixmoor_array source, const double matrix[9],
                                        int32_t width, int32_t height, const pixmoor_sampling* sampling,
                                        pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return warp_perspective(on, in, numbers<9>(matrix, "matrix"), {width, height}, sampling_of(sampling),
                            out);
  });
}

pixmoor_status pixmoor_undistortion_map(pixmoor_stream stream, const pixmoor_intrinsics* camera,
                                        int32_t width, int32_t height, pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    return undistortion_map(on, intrinsics_of(camera), {width, height}, out);
  });
}

pixmoor_status pixmoor_undistort(pixmoor_stream stream, pixmoor_array source,
                                 const pixmoor_intrinsics* camera, const pixmoor_sampling* sampling,
                                 pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return undistort(on, in, intrinsics_of(camera), sampling_of(sampling), out);
  });
}

pixmoor_status pixmoor_gaussian_blur(pixmoor_stream stream, pixmoor_array source, double sigma, int32_t size,
                                     pixmoor_border_mode border, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return gaussian_blur(on, in, sigma, size, border_of(border), out);
  });
}

pixmoor_status pixmoor_box_blur(pixmoor_stream stream, pixmoor_array source, int32_t width, int32_t height,
                                pixmoor_border_mode border, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return box_blur(on, in, {width, height}, border_of(border), out);
  });
}

pixmoor_status pixmoor_median_blur(pixmoor_stream stream, pixmoor_array source, int32_t size,
                                   pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return median_blur(on, in, size, out);
  });
}

pixmoor_status pixmoor_sobel(pixmoor_stream stream, pixmoor_array source, int32_t dx, int32_t dy,
                             int32_t size, pixmoor_border_mode border, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return sobel(on, in, dx, dy, size, border_of(border), out);
  });
}

pixmoor_status pixmoor_unsharp_mask(pixmoor_stream stream, pixmoor_array source, double sigma, double amount,
                                    pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return unsharp_mask(on, in, sigma, amount, out);
  });
}

pixmoor_status pixmoor_morphology(pixmoor_stream stream, pixmoor_array source, pixmoor_morphology_kind kind,
                                  int32_t width, int32_t height, pixmoor_footprint footprint,
                                  pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return morphology(on, in, choice(kind, Morphology::close, "kind"), {width, height},
                      choice(footprint, Footprint::cross, "footprint"), out);
  });
}

pixmoor_status pixmoor_pyramid_down(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result) {
  return run_operator(stream, source, result,
                      [&](Stream& on, const auto& in, const auto& out) { return pyramid_down(on, in, out); });
}

pixmoor_status pixmoor_pyramid_up(pixmoor_stream stream, pixmoor_array source, int32_t width, int32_t height,
                                  pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    return pyramid_up(on, in, {width, height}, out);
  });
}

pixmoor_status pixmoor_gaussian_pyramid(pixmoor_stream stream, pixmoor_array source, pixmoor_array levels[],
                                        int32_t count) {
  return make_pyramid(gaussian_pyramid, stream, source, levels, count);
}

pixmoor_status pixmoor_laplacian_pyramid(pixmoor_stream stream, pixmoor_array source, pixmoor_array levels[],
                                         int32_t count) {
  return make_pyramid(laplacian_pyramid, stream, source, levels, count);
}

pixmoor_status pixmoor_collapse_pyramid(pixmoor_stream stream, const pixmoor_array levels[], int32_t count,
                                        pixmoor_array* result) {
  return run_operator(stream, result, [&](Stream& on, const auto& out) {
    return collapse_pyramid(on, objects_of(levels, count, "levels"), out);
  });
}

pixmoor_status pixmoor_sauvola(pixmoor_stream stream, pixmoor_array source,
                               const pixmoor_sauvola_options* options, pixmoor_array* result) {
  return run_operator(stream, source, result, [&](Stream& on, const auto& in, const auto& out) {
    const auto given = options_or(options, PIXMOOR_SAUVOLA_DEFAULTS);
    return sauvola(on, in, {given.radius, given.k, given.gamma, given.offset, given.data_range}, out);
  });
}

pixmoor_status pixmoor_psnr(pixmoor_stream stream, pixmoor_array a, pixmoor_array b, double* psnr) {
  return measure(pixmoor::psnr, stream, a, b, psnr);
}

pixmoor_status pixmoor_ssim(pixmoor_stream stream, pixmoor_array a, pixmoor_array b, double* ssim) {
  return measure(pixmoor::ssim, stream, a, b, ssim);
}

pixmoor_status pixmoor_similarity(pixmoor_stream stream, pixmoor_array a, pixmoor_array b,
                                  double* similarity) {
  return measure(pixmoor::similarity, stream, a, b, similarity);
}
