// Time-delay estimation on companded RF (Chaturvedi, Insana and Hall, "2-D companding for noise reduction in
// strain imaging", IEEE TUFFC, 1998). The second frame is warped back by a guide, which undoes the strain
// within each window. The shift that remains maximises the zero-mean normalised cross-correlation (ZNCC), and
// is refined by a cosine fit (Cespedes et al., "Methods for estimation of subsample time delays of digitized
// echo signals", Ultrasonic Imaging, 1995).
#include "medical/elastography/windows.h"

#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/rows.h"
#include "medical/elastography/windows.launch.h"

namespace pixmoor {
namespace {

using kernels::Motion;
using kernels::Peak;
using kernels::Windows;

/// The prefix sums of a line's values and of their squares.
struct PrefixSums {
  explicit PrefixSums(std::span<const float> values) : sums(values.size() + 1), squares(values.size() + 1) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      sums[i + 1] = sums[i] + values[i];
      squares[i + 1] = squares[i] + 1.0 * values[i] * values[i];
    }
  }

  std::vector<double> sums;
  std::vector<double> squares;
};

/// `padded` is the second frame's line, after `windows.search` zeros and before more of them.
void correlate_line(const Windows& windows, const float* before, const rows::Row& padded, Peak* peaks) {
  const int samples = windows.shape.samples;
  const int length = windows.length_of_one;
  const PrefixSums a({before, before + samples});
  const PrefixSums b({&padded[windows.search], &padded[windows.search + samples]});
  const int shifts = 2 * windows.search + 1;
  rows::Row scores(round_up(shifts, 16));
  std::vector<const float*> terms(length);
  for (int position = 0; position < windows.positions; ++position) {
    const int start = position * windows.stride;
    for (int i = 0; i < length; ++i) terms[i] = &padded[start + i];
    rows::weigh(terms, before + start, scores.data(), static_cast<int>(scores.size()));
    for (int i = 0, shift = -windows.search; i < shifts; ++i, ++shift) {
      const int first = std::max(start, -shift);
      const int end = std::min(start + length, samples - shift);
      const auto over = [&](const std::vector<double>& totals, int moved) {
        return static_cast<float>(totals[end + moved] - totals[first + moved]);
      };
      scores[i] =
          4 * (end - first) < 3 * length
              ? 0
              : kernels::zncc_from_sums(static_cast<float>(end - first), over(a.sums, 0), over(b.sums, shift),
                                        over(a.squares, 0), over(b.squares, shift), scores[i]);
    }
    int best = windows.search;
    for (int i = 0; i < shifts; ++i) best = scores[i] > scores[best] ? i : best;
    peaks[position] = kernels::cosine_fit_peak(scores[kernels::mirror(best - 1, shifts)], scores[best],
                                               scores[kernels::mirror(best + 1, shifts)]);
    peaks[position].shift += static_cast<float>(best - windows.search);
  }
}

}  // namespace

Windows windows_of(const kernels::RfShape& shape, int length, int stride, int search) {
  length = std::min(length, shape.samples);
  return {shape, shape.samples > 0 ? (shape.samples - length) / stride + 1 : 0, length, stride,
          std::min(search, kernels::largest_residual)};
}

Buffer<Peak> track_windows(Stream& stream, const Echoes& before, const Echoes& after,
                           const MotionField& guide, const Windows& windows) {
  const kernels::RfShape& shape = windows.shape;
  const int lines = shape.lines * shape.channels;
  Buffer<Peak> peaks(stream, std::size_t{1} * windows.positions * lines);
  if (!is_cpu(stream)) {
    const Buffer<float> warped(stream, after.rf.size());
    launch_over(stream, shape.samples, lines,
                kernels::WarpEchoes{after.rf, guide.nodes, warped, shape, guide.grid});
    launch(stream, {divide_up(windows.positions, kernels::windows_per_group), lines},
           kernels::CorrelateWindows{before.rf, warped, peaks, windows});
    return peaks;
  }
  const float* first = before.rf.on_cpu(stream).data();
  const float* second = after.rf.on_cpu(stream).data();
  const Motion* nodes = guide.nodes.on_cpu(stream).data();
  Peak* found = peaks.on_cpu(stream).data();
  parallel_for(lines, [&](int row) {
    rows::Row padded(shape.samples + round_up(2 * windows.search + 1, 16));
    for (int x = 0; x < shape.samples; ++x)
      padded[windows.search + x] = kernels::warped_echo(second, shape, nodes, guide.grid, row, x);
    correlate_line(windows, first + row * shape.samples, padded, found + row * windows.positions);
  });
  return peaks;
}

MotionField refine_guide(Stream& stream, const MotionField& guide, const Windows& windows,
                         const Buffer<Peak>& peaks) {
  const int lines = windows.shape.lines * windows.shape.channels;
  const int depths = windows.positions;
  const Buffer<Motion> corrected(stream, peaks.size());
  MotionField refined{{depths, windows.shape.lines, kernels::centre_of_window(windows, 0),
                       static_cast<float>(windows.stride), 0, 1},
                      Buffer<Motion>(stream, peaks.size())};
  if (!is_cpu(stream)) {
    launch_over(stream, depths, lines,
                kernels::CorrectGuide{peaks, guide.nodes, corrected, windows, guide.grid});
    launch_along(stream, depths * lines,
                 kernels::SmoothGuide{corrected, refined.nodes, depths, depths * lines});
    return refined;
  }
  const Peak* shifts = peaks.on_cpu(stream).data();
  const Motion* nodes = guide.nodes.on_cpu(stream).data();
  Motion* rough = corrected.on_cpu(stream).data();
  Motion* smoothed = refined.nodes.on_cpu(stream).data();
  parallel_for(lines, [&](int row) {
    for (int i = 0; i < depths; ++i)
      rough[row * depths + i] = kernels::corrected_motion(windows, shifts, nodes, guide.grid, row, i);
    for (int i = row * depths; i < (row + 1) * depths; ++i)
      smoothed[i] = kernels::smoothed_motion(rough, depths, i);
  });
  return refined;
}

}  // namespace pixmoor
