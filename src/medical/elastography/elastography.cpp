// Quasi-static ultrasound elastography: axial strain from RF frames taken before and after a compression
// (Ophir et al., "Elastography: a quantitative method for imaging the elasticity of biological tissues",
// Ultrasonic Imaging, 1991).
// 1. Blocks of the envelopes are followed from the probe downwards, along and across the lines (blocks.cpp).
// 2. Long RF windows correct that motion line by line, and then the caller's windows measure it
// (windows.cpp).
// 3. Strain = -d(displacement)/d(depth), as the slope of a fitted line (Kallel and Ophir, "A least-squares
// strain estimator for elastography", Ultrasonic Imaging, 1997).
#include "pixmoor/elastography.h"

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/rows.h"
#include "medical/elastography/elastography.launch.h"
#include "medical/elastography/elastography.shared.h"
#include "medical/elastography/windows.h"
#include "medical/render/display.h"

namespace pixmoor {
namespace {

kernels::StrainFit fit_of(const Shape& frames, const ElastographyOptions& options) {
  require_within(options.channels, 1, 16, "channels");
  require_within(options.window, 8, 1024, "window");
  require_within(options.step, 1, 1024, "step");
  require_within(options.search, 1, 127, "search");
  require_within(options.strain_window, 2 * options.step, 512 * options.step, "strain_window");
  require_within(options.dynamic_range_db, 1, 200, "dynamic_range_db");
  require_within(options.least_correlation, -1, 1, "least_correlation");
  require_within(frames.height, 0, backend::max_groups, "the number of lines");
  if (frames.height % options.channels != 0)
    fail<InputError>("channels is {}, which does not divide {} lines", options.channels, frames.height);
  const kernels::RfShape shape{frames.width, frames.height / options.channels, options.channels};
  return {windows_of(shape, options.window, options.step, std::max(options.window / 32, 2)),
          options.strain_window / options.step / 2, options.least_correlation};
}

void write_results(Stream& stream, const kernels::StrainFit& fit, const MotionField& guide,
                   const Buffer<kernels::Peak>& peaks, const Elastogram& found) {
  const int positions = fit.windows.positions;
  const int lines = found.strain.height();
  const int pitch = element_pitch(found.displacement);
  if (!is_cpu(stream)) {
    launch_over(stream, positions, lines,
                kernels::WriteMotion{peaks, guide.nodes, found.displacement, found.lateral, found.correlation,
                                     fit.windows, guide.grid, pitch, element_pitch(found.lateral),
                                     element_pitch(found.correlation)});
    launch_over(
        stream, positions, lines,
        kernels::FitStrain{peaks, found.displacement, found.strain, fit, pixels_of(found.strain), pitch});
    return;
  }
  const kernels::Peak* shifts = peaks.on_cpu(stream).data();
  const kernels::Motion* nodes = guide.nodes.on_cpu(stream).data();
  const Image displacement = on_cpu(stream, found.displacement);
  const Image lateral = on_cpu(stream, found.lateral);
  const Image correlation = on_cpu(stream, found.correlation);
  const Image strain = on_cpu(stream, found.strain);
  parallel_for(lines, [&](int row) {
    for (int i = 0; i < positions; ++i) {
      const kernels::Motion motion =
          kernels::motion_of_window(fit.windows, shifts, nodes, guide.grid, row, i);
      displacement.row<float>(row)[i] = motion.axial;
      lateral.row<float>(row)[i] = motion.lateral;
      correlation.row<float>(row)[i] = shifts[row * positions + i].height;
    }
    for (int i = 0; i < positions; ++i)
      strain.row<float>(row)[i] = kernels::strain_at(fit, shifts, displacement.row<float>(0), pitch, row, i);
  });
}

}  // namespace

Elastogram elastography(Stream& stream, const DeviceArray& before, const DeviceArray& after,
                        const ElastographyOptions& options, const Elastogram& target) {
  const auto [samples, lines, channels, type] = before.shape();
  if (channels != 1 || (type != ElementType::i16 && type != ElementType::f32)) {
    fail<InputError>("before is {}; expected one channel of i16 or f32", describe(before.shape()));
  }
  require_shape(after.shape(), before.shape(), "after");
  const kernels::StrainFit fit = fit_of(before.shape(), options);
  const Shape windows{fit.windows.positions, lines, 1, ElementType::f32};
  Elastogram found;
  found.b_mode = make_target(stream, target.b_mode, {samples, lines}, {before, after});
  found.displacement = make_target(stream, target.displacement, windows, {before, after});
  found.correlation = make_target(stream, target.correlation, windows, {before, after, found.displacement});
  found.strain =
      make_target(stream, target.strain, windows, {before, after, found.displacement, found.correlation});
  found.lateral = make_target(stream, target.lateral, windows,
                              {before, after, found.displacement, found.correlation, found.strain});
  if (windows.empty()) return found;
  const Echoes first = prepare_echoes(stream, before, options.channels);
  const Echoes second = prepare_echoes(stream, after, options.channels);
  draw_b_mode(stream, first, options.dynamic_range_db, found.b_mode);
  MotionField guide = track_blocks(stream, first, second, options.window, options.search);
  // Windows of twice the length seldom take the wrong cycle, so they can search further.
  const kernels::Windows longer =
      windows_of(first.shape, 2 * options.window, options.window / 2, std::max(options.window / 8, 4));
  guide = refine_guide(stream, guide, longer, track_windows(stream, first, second, guide, longer));
  write_results(stream, fit, guide, track_windows(stream, first, second, guide, fit.windows), found);
  return found;
}

DeviceArray draw_elastogram(Stream& stream, const Elastogram& elastogram, const ElastographyOptions& options,
                            Size size, float largest_strain, const DeviceArray& target) {
  const DeviceArray& b_mode = elastogram.b_mode;
  const kernels::StrainFit fit = fit_of(b_mode.shape(), options);
  require_shape(b_mode.shape(), {b_mode.width(), b_mode.height()}, "b_mode");
  for (const DeviceArray& array : {elastogram.correlation, elastogram.strain})
    require_shape(array.shape(), {fit.windows.positions, b_mode.height(), 1, ElementType::f32},
                  "correlation or strain");
  require_size(size, 0, b_mode.shape().empty() ? 0 : 16384);
  require_within(std::abs(largest_strain), 1e-6, 1, "largest_strain");
  DeviceArray result = make_target(stream, target, {size.width, size.height * options.channels, 3}, {b_mode});
  const kernels::StrainPicture picture{size.width,
                                       size.height,
                                       element_pitch(b_mode),
                                       element_pitch(elastogram.correlation),
                                       element_pitch(elastogram.strain),
                                       256 / largest_strain};
  const Palette& palette = palette_of(ColourMap::rainbow);
  if (!is_cpu(stream)) {
    launch_over(
        stream, result.width(), result.height(),
        kernels::DrawStrain{b_mode, elastogram.correlation, elastogram.strain,
                            Buffer<std::uint32_t>(stream, palette), result, fit, picture, pixels_of(result)});
    return result;
  }
  const std::uint8_t* levels = on_cpu(stream, b_mode).row(0);
  const float* scores = on_cpu(stream, elastogram.correlation).row<float>(0);
  const float* strains = on_cpu(stream, elastogram.strain).row<float>(0);
  rows::fill(on_cpu(stream, result), [&] {
    return [&](int y, float* values) {
      for (int x = 0; x < size.width; ++x) {
        const std::uint32_t pixel = strain_pixel(fit, picture, levels, scores, strains, palette.data(), x, y);
        for (int c = 0; c < 3; ++c) values[3 * x + c] = static_cast<float>(pixel >> (8 * c) & 255);
      }
    };
  });
  return result;
}

}  // namespace pixmoor
