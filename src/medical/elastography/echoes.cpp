// Envelope detection and log compression of RF echoes. The envelope is sqrt(rf^2 + Hilbert(rf)^2). Frames are
// scaled first, since simulators write amplitudes whose squares a float cannot hold.
#include "medical/elastography/echoes.h"

#include "base/parallel.h"
#include "imgproc/rows.h"
#include "medical/elastography/echoes.launch.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using kernels::RfShape;

/// The largest magnitude in each channel, on a GPU.
template <class Values>
Buffer<float> find_amplitudes(Stream& stream, const RfShape& shape, ElementType type, const Values& values,
                              int pitch) {
  const Buffer<int> bits(stream, shape.channels);
  bits.clear(stream);
  launch(stream, {1, shape.lines * shape.channels},
         kernels::FindAmplitudes{type, values, bits, shape, pitch});
  return Buffer<float>(bits);
}

std::vector<float> amplitudes_on_cpu(const RfShape& shape, const float* values) {
  std::vector<float> of_lines(shape.lines * shape.channels);
  parallel_for(shape.lines * shape.channels, [&](int line) {
    float peak = 0;
    for (const float value : std::span(values + line * shape.samples, shape.samples))
      peak = std::max(peak, std::abs(value));
    of_lines[line] = peak;
  });
  std::vector<float> amplitudes(shape.channels);
  for (int channel = 0; channel < shape.channels; ++channel)
    amplitudes[channel] = std::ranges::max(std::span(of_lines).subspan(channel * shape.lines, shape.lines));
  return amplitudes;
}

void find_envelope(std::span<const float> rf, float* envelope) {
  constexpr int radius = kernels::hilbert_radius;
  const int samples = static_cast<int>(rf.size());
  rows::Row padded(samples + 2 * radius);
  std::ranges::copy(rf, &padded[radius]);
  rows::extend(&padded[radius], {samples, 1}, radius, kernels::border_replicate);
  std::vector<const float*> terms;
  rows::Row hilbert_weights;
  rows::Row mean_weights;
  for (int offset = -radius; offset <= radius; offset += 2) {
    terms.push_back(&padded[radius - offset]);
    hilbert_weights.push_back(kernels::hilbert_weight(offset));
    mean_weights.push_back(kernels::mean_weight(offset));
  }
  rows::Row means(samples);
  rows::weigh(terms, mean_weights.data(), means.data(), samples);
  rows::weigh(terms, hilbert_weights.data(), envelope, samples);
  for (int x = 0; x < samples; ++x) {
    const float in_phase = rf[x] - means[x];
    envelope[x] = std::sqrt(in_phase * in_phase + envelope[x] * envelope[x]);
  }
}

}  // namespace

Echoes prepare_echoes(Stream& stream, const DeviceArray& frame, int channels) {
  const auto [samples, lines, one, type] = frame.shape();
  const RfShape shape{samples, lines / channels, channels};
  const std::size_t count = std::size_t{1} * samples * lines;
  Echoes echoes{shape, {stream, count}, {stream, count}};
  if (!is_cpu(stream)) {
    const int pitch = element_pitch(frame);
    launch_over(stream, samples, lines,
                kernels::ScaleEchoes{type, frame, find_amplitudes(stream, shape, type, frame, pitch),
                                     echoes.rf, shape, pitch});
    launch_over(stream, samples, lines, kernels::FindEnvelopes{echoes.rf, echoes.envelope, shape});
    return echoes;
  }
  const Image given = on_cpu(stream, frame);
  const std::span rf = echoes.rf.on_cpu(stream);
  float* envelope = echoes.envelope.on_cpu(stream).data();
  const auto line_of = [&](int line) { return rf.subspan(line * shape.samples, shape.samples); };
  parallel_for(lines, [&](int line) {
    rows::load(given, line, line_of(line).data());
    for (float& value : line_of(line)) value = kernels::finite_or_zero(value);
  });
  const std::vector<float> amplitudes = amplitudes_on_cpu(shape, rf.data());
  parallel_for(lines, [&](int line) {
    if (const float amplitude = amplitudes[line / shape.lines]; amplitude > 0) {
      for (float& value : line_of(line)) value /= amplitude;
    }
    find_envelope(line_of(line), envelope + line * shape.samples);
  });
  return echoes;
}

void draw_b_mode(Stream& stream, const Echoes& echoes, float range_db, const DeviceArray& target) {
  const RfShape& shape = echoes.shape;
  if (!is_cpu(stream)) {
    const Buffer<float> peaks =
        find_amplitudes(stream, shape, ElementType::f32, Buffer<std::byte>(echoes.envelope), shape.samples);
    launch_over(
        stream, shape.samples, target.height(),
        kernels::CompressEnvelopes{echoes.envelope, peaks, target, shape, element_pitch(target), range_db});
    return;
  }
  const Image levels = on_cpu(stream, target);
  const float* envelope = echoes.envelope.on_cpu(stream).data();
  const std::vector<float> peaks = amplitudes_on_cpu(shape, envelope);
  parallel_for(levels.height(), [&](int line) {
    for (int x = 0; x < shape.samples; ++x)
      levels.row(line)[x] =
          kernels::b_mode_level(envelope[line * shape.samples + x], peaks[line / shape.lines], range_db);
  });
}

}  // namespace pixmoor
